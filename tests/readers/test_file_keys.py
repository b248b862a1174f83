"""Ids, group keys, labels, and the files that --keys names."""

import polars as pl
import pytest
from readers.reading import SECRET, as_csv, as_json_lines, as_xlsx, read
from support.command import run

import inlier
from inlier._readers.files.key_list import read_keys


def units(path):
    """How many people there are: each keeps one row."""
    return len(read(path, unit="id").values)


def test_long_ids_and_leading_zeros_survive_beside_a_blank_id(save):
    rows = [[2**53, 1], [2**53 + 1, 1], [None, 1], ["007", 1], ["7", 1]]
    assert units(save(as_csv([["id", "x"], *rows]))) == 4
    assert units(save(as_json_lines(["id", "x"], rows), "data.jsonl")) == 4


@pytest.mark.parametrize(
    "spellings",
    [
        ["7", " 7 ", "7.0", '="7"', "7\0", "\ufeff7", "7\u200b"],
        ["Zoë", "Zoe\u0308"],
        ["한", "\u1112\u1161\u11ab"],
    ],
)
def test_one_person_or_group_has_one_spelling(save, spellings):
    path = save(as_csv([["id", "x"], *([each, 1] for each in spellings)]))
    assert units(path) == 1
    assert read(path, by=("id",)).groups == {(spellings[0],): [1] * len(spellings)}


def test_a_number_cell_and_a_text_cell_are_the_same_id(save):
    assert units(save(as_xlsx([["id", "x"], [7, 1], ["7", 1], [12345678901234, 1]]), "data.xlsx")) == 2


def test_na_and_none_may_be_keys(save):
    assert set(read(save("g,x\nNA,1\nNone,2\n#N/A,3\n,4\n"), by=("g",)).groups) == {("NA",), ("None",)}


@pytest.mark.parametrize(
    ("key", "selection", "remark"),
    [
        ("NORTH", {"by": ("g",)}, "1 spelling differed"),
        ("North.", {"by": ("g",)}, "1 spelling differed"),
        ("Ｎｏｒｔｈ", {"by": ("g",), "keys": (("North",),)}, "1 spelling differed"),
        ("007", {"by": ("g",), "keys": (("7",),)}, "1 spelling differed"),
        (SECRET, {"where": (("g", ("South",)),)}, "1 listed value matched no row: 'South'"),
        ("", {"by": ("g",)}, "1 row had a value but nothing here"),
        ("", {"unit": "g"}, "1 row had a value but nothing here"),
        ("1.23457E+15", {"unit": "g"}, "rounded by a spreadsheet"),
        ("TRUE", {"label": "g"}, "1 row had a label in neither class"),
    ],
)
def test_rows_that_their_keys_set_apart_draw_a_remark(save, key, selection, remark):
    notes = read(save(f"g,x\nNorth,1\n,\n{key},2\n"), **selection).notes
    assert remark in notes and SECRET not in notes


def test_the_value_may_also_be_a_key_or_a_filter(save):
    assert read(save("x\n1\n2\n2.0\n"), by=("x",), where=(("X", ("2",)),)).groups == {("2",): [2, 2]}


@pytest.mark.parametrize(
    "content",
    [
        "site\nZürich\nParis, TX\nConfidential",
        "Zürich\r\nParis, TX\r\n\r\nZürich \r\nConfidential\r\nZürich\r\n",
        'Sites\n\n SITE \nZu\u0308rich\n"Paris, TX"\nConfidential\n\nSource: the office\n',
        "code;site\n1;Zürich\n2;Paris, TX\n3;Confidential\n".encode("cp1252"),
        "site\nZürich\nParis, TX\nConfidential\n".encode("utf-16"),
        as_xlsx([["site"], ["Zürich"], ["Paris, TX"], ["Confidential"]]),
        as_json_lines(["site"], [["Zürich"], ["Paris, TX"], ["Confidential"]]),
    ],
    ids=range(7),
)
def test_a_list_of_keys(save, content):
    assert read_keys(save(content), ["site"]) == (("Zürich",), ("Paris, TX",), ("Confidential",))


def test_keys_of_two_columns(save, tmp_path):
    expected = (("a", "2023"), ("Total", "2024"))
    assert read_keys(save("year;site\n2023;a\n2024.0;Total\n"), ["site", "year"]) == expected
    assert read_keys(save("a,2023\nTotal,2024\n"), ["site", "year"]) == expected
    pl.DataFrame({"year": [2023, 2024], "site": ["a", "Total"]}).write_parquet(tmp_path / "keys")
    assert read_keys(tmp_path / "keys", ["site", "year"]) == expected


@pytest.mark.parametrize(
    ("content", "by", "problem"),
    [
        ("", ["site"], "lists no keys"),
        ("site\n", ["site"], "lists no keys"),
        ("place\n1\n9\n", ["site"], "needs a header that names 'site'"),
        ("a\nb\n", ["site", "year"], "needs a header"),
        ("site,year\na,\nb,1\n", ["site", "year"], "empty part"),
    ],
)
def test_a_bad_list_of_keys_is_refused(save, content, by, problem):
    with pytest.raises(ValueError, match=problem):
        read_keys(save(content), by)


def test_the_command_releases_every_listed_group(save):
    data, keys = save("g,x\n" + "01,5\n" * 99), save("g\r\n01\r\n02\r\n", "keys.csv")
    release = run(
        "median", data, "x", "--by", "g", "--keys", keys, "--epsilon", "1e6", "--format", "json"
    ).json()
    assert [(row["group"]["g"], row["estimate"]) for row in release["results"]] == [("01", 5), ("02", None)]


def test_a_key_that_is_the_columns_name_hides_no_keys_above_it(save):
    with pytest.raises(ValueError, match="put the header first"):
        read_keys(save("North\nSouth\nRegion\nWest\n"), ["region"])
    assert read_keys(save("Our regions\n\nRegion\nWest\n"), ["region"]) == (("West",),)
    assert read_keys(save("sep=,\nRegion\nWest\n"), ["region"]) == (("West",),)


def test_a_record_read_whole_under_the_wrong_separator_is_not_quoted(save):
    table = inlier.file(save(f"{SECRET},31\nBo,45\n"), strict=True, separator=";")
    with pytest.raises(ValueError, match="check --separator") as refusal:
        inlier.protect(table).median("age", epsilon=1)
    assert SECRET not in str(refusal.value)
