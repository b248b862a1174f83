"""Files in which one row, or one guess, could change how all the others are read."""

import pytest
from readers.reading import as_column, as_csv, as_json_lines, as_xlsx, read, refusal
from support.command import run

import inlier
from inlier._readers.files.survey import layout_of

WEIGHTS = [f"{2 + n % 3}.{n % 1000:03d}" for n in range(5000)]
PAY = [f"${20 + n % 70},{n % 1000:03d}" for n in range(5000)]
DAYS = [f"2024-04-{1 + n % 28:02d}" for n in range(5000)]
FORMS = {
    "csv": as_csv,
    "xlsx": as_xlsx,
    "jsonl": lambda rows: as_json_lines(rows[0], rows[1:]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("cells", "odd", "least"), [(WEIGHTS, "3,25", 2), (PAY, "$52,00", 20_000)])
def test_one_mistyped_amount_is_alone_in_being_odd(save, form, cells, odd, least):
    found = read(save(FORMS[form]([["id", "x"], *enumerate([odd, *cells])]), f"data.{form}"))
    assert (len(found.values), found.values[0]) == (5000, least)
    assert "1 cell would need the other" in found.notes


def test_a_few_amounts_never_make_the_rest_a_thousand_times_larger(save):
    assert "in only 1 cell" in refusal(save(as_column([*WEIGHTS, "3,25"])))
    assert "--decimal" in refusal(save(as_column([*WEIGHTS, *["3,25"] * 20], ",")))


def test_a_landslide_in_the_first_rows_does_not_outlast_the_rest(save, chunk_bytes):
    chunk_bytes(40_000)
    assert "mixes two" in refusal(save(as_column(["1.5"] * 5000 + ["1,5"] * 5000)))
    assert len(read(save(as_column(["1.5"] * 5000 + ["1,5"] * 5))).values) == 5000


def test_one_time_among_dates_leaves_them_dates(save):
    path = save(as_csv([["g", "x"], *(["a", day] for day in DAYS), ["b", "2024-05-01T00:30:00+02:00"]]))
    assert read(path, where=(("g", ("a",)),))[:2] == ({(): sorted(DAYS)}, "date")
    found = read(path)
    assert found.values[-1] == "2024-05-01" and "--kind datetime" in found.notes


def test_between_dates_and_times_lies_a_band_of_one_row(save):
    def path(timed):
        return save(as_column(DAYS[:550] + ["2024-05-01 10:00"] * timed))

    assert (read(path(5)).kind, read(path(7)).kind) == ("date", "datetime")
    assert "--kind date" in refusal(path(6))


@pytest.mark.parametrize("cell", ["2024-04-03", "word", "1:30"])
def test_one_cell_does_not_give_a_blank_column_its_kind(save, cell):
    assert read(save(as_column([""] * 9))).kind == "number"
    assert "too few values" in refusal(save(as_column([""] * 9 + [cell])))


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("below", [0, 1, 300])
def test_notes_and_totals_are_judged_alone(save, form, below):
    rows = [["g", "h", "x"], ["a", "a", 1], ["Total", "", 9], ["Average", "", 5], ["Source: us"]]
    path = save(FORMS[form](rows + [["b", "b", 2]] * below), f"data.{form}")
    assert read(path).values == read(path, strict=True, skip_totals="likely").values == [1] + [2] * below
    assert read(path, skip_totals="clear").values[-1] == 5
    assert read(path, skip_totals="none").values[-2:] == [5, 9]


def test_a_rating_of_average_is_no_total(save, chunk_bytes):
    chunk_bytes(60)
    assert read(save("g,x\n" + "Average,5\nGood,7\n" * 8 + "Total,96\n")).values == [5] * 8 + [7] * 8
    assert "--skip-totals" in refusal(save("g,x\n" + "Average,5\nGood,7\n" * 2))


def test_a_record_that_has_a_value_only_far_to_the_right_is_kept(save):
    assert read(save(as_csv([[f"c{n}" for n in range(60)], [""] * 59 + [7]])), "c59").values == [7]


@pytest.mark.parametrize(
    "row", ['"{0}",{1},{2},""', '"{0}",{1},{2},', "{0},{1},{2},", '"{0}",{1},{2},"seen"', '"{0}",{1},{2},NA']
)
def test_row_names_as_r_writes_them(save, row):
    path = save('"age","x","note"\n' + "".join(row.format(n, 30 + n, n / 2) + "\n" for n in range(1, 31)))
    assert (
        read(path).values == read(path, strict=True, row_names=True).values == [n / 2 for n in range(1, 31)]
    )


def test_rows_that_may_have_names_or_end_in_a_separator(save):
    rows = "".join(f"{n},{n + 30},\n" for n in range(1, 31))
    assert read(save(f"id,x\n{rows}")).values[0] == 31
    path = save(f"x,y\n{rows}")
    assert "--row-names" in refusal(path)
    assert (read(path, row_names=True).values[0], read(path, row_names=False).values[0]) == (31, 1)
    assert "--row-names" in refusal(save("x,y\n" + "Fiat,1,\n" * 50 + "Ford,2,new\n" * 2))


def test_two_parts_beside_three_need_a_clock(save):
    path = save(as_column(["55:06", "58:00", "1:02:00"]))
    assert "--clock" in refusal(path)
    assert read(path, clock="m:ss").values == ["PT55M6S", "PT58M", "PT1H2M"]
    assert "--clock m:ss" in read(save(as_column(["55:06", "58:00"]))).notes
    assert read(save(as_column(["55:06.5"] * 2))).values == ["PT55M6.5S"] * 2


def test_times_with_am_and_pm_are_times_of_day(save):
    assert read(save(as_column(["1:02 PM", "9:15 am"])))[:2] == ({(): ["09:15:00", "13:02:00"]}, "time")


@pytest.mark.parametrize(("cell", "limit"), [("<0.5", 0.5), ("≤ 0.5", 0.5), (">=90", 90), ("90+", 90)])
def test_censored_cells_are_never_dropped_unasked(save, cell, limit):
    path = save(as_column([cell] * 120 + ["1.5"] * 181))
    assert "--censored" in refusal(path)
    assert read(path, censored="limit").values == sorted([limit] * 120 + [1.5] * 181)
    assert read(path, censored="missing") == ({(): [1.5] * 181}, "number", "")


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("names", [["id", "Pay", ""], ["id", "Pay", "Bonus"]])
def test_a_second_header_row_is_no_record(save, form, names):
    path = save(FORMS[form]([names, ["", 2023, 2024], [1, 10, 20], [2, 11, 21]]), f"data.{form}")
    assert "more column names in row 2" in refusal(path, "pay")
    assert read(path, "2023", header_row=2).values == [10, 11]


def test_the_century_can_be_given(save):
    path = save(as_column(["03/15/55", "03/15/25"]))
    assert read(path, latest_year=2025).values == ["1955-03-15", "2025-03-15"]
    assert "--latest-year" in read(path).notes


@pytest.mark.parametrize(
    ("cells", "declared", "setting"),
    [
        (["1,5", "2,5", "3"], {"decimal": "."}, "--decimal ."),
        (["25/04/2024"] * 2, {"date_order": "mdy", "kind": "date"}, "--date-order mdy"),
        (["1,5", "2,5", "3"], {"decimal": ".", "kind": "number"}, "--decimal ."),
    ],
)
def test_a_column_that_is_mostly_not_as_declared_is_refused(save, cells, declared, setting):
    path = save(as_column(cells))
    assert f"mostly cannot be read with {setting}" in refusal(path, **declared)
    assert len(read(path, strict=True, separator=";", **declared).values) < len(cells) / 2


def test_a_declared_kind_makes_missing_all_that_is_not_of_it(save):
    found = read(save(as_column(["not asked", "not asked", "3"])), kind="number")
    assert (found.values, "2 cells could not be read as a number" in found.notes) == ([3], True)


@pytest.mark.parametrize("first", ["utf-8", "cp1252"])
def test_one_row_in_another_encoding_decides_nothing(save, chunk_bytes, first):
    chunk_bytes(64)
    other = "cp1252" if first == "utf-8" else "utf-8"
    rows = "g,x\né,1\n".encode(first) + b"a,1\n" * 50 + "é,2\n".encode(other) * 50
    assert "--encoding" in refusal(save(rows))


def test_a_title_that_is_the_columns_name(save):
    rows = "".join(f"{n},a,{n}\n" for n in range(9))
    assert read(save(f"Pay\n\nid,g,pay\n{rows}"), "pay").values == list(range(9))
    assert "--header-row" in refusal(save("x\nid,x\n1,5\n2,5\n"))


MIXED = [
    ["day", "born", "pay", "weight", "lap", "site"],
    *(
        [
            f"{13 + n}/04/2024",
            f"04/{13 + n}/24",
            f"1.{n:03d},5",
            f"{n}.25",
            f"1:{n:02d}",
            f"Zürich {'ab'[n % 2]}",
        ]
        for n in range(12)
    ),
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "data.csv",
            as_csv([["Report"], [], *MIXED, ["Average", "", "5", "", "", ""]], ";").encode("cp1252"),
        ),
        ("data.xlsx", as_xlsx(About=[["Read me"]], Data=[["Report"], *MIXED, ["Total", "", 5]])),
        ("data.jsonl", as_json_lines(MIXED[0], MIXED[1:])),
    ],
    ids=["csv", "xlsx", "jsonl"],
)
def test_the_whole_layout_makes_strict_read_every_column_alike(save, name, content):
    path = save(content, name)
    layout = layout_of(inlier.file(path))
    assert layout.options["decimal"] == {"pay": ",", "weight": "."}
    assert layout.options["date_order"] == {"day": "dmy", "born": "mdy"}
    assert list(layout.kinds) == MIXED[0]
    for column, kind in layout.kinds.items():
        declared = read(path, column, kind=kind, strict=True, **layout.options)
        assert declared[:2] == read(path, column)[:2] and len(declared.values) == 12


def test_the_command_takes_a_notation_for_each_column(save):
    path = save("a;b\n" + "1.500;1.500\n" * 200)
    flags = ["--epsilon", "1e6", "--format", "json", "--decimal", "a=,"]
    assert run("median", path, "a - b", *flags, "--decimal", "B=.").json()["results"][0]["estimate"] == 1498.5
    assert "no such column" in run("median", path, "a", *flags, "--decimal", "c=.").refusal()
    assert "not both" in run("median", path, "a", *flags, "--decimal", ".").refusal()
