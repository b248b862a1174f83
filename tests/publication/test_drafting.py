import tomllib
from pathlib import Path

import polars as pl
import pytest
from support.command import run

import inlier

EXPORT = 'Export of 2024\n\nPerson ID;Région;hired;"pay ""net"""\n' + "".join(
    f"Q{7000 + row};{('Nürnberg', 'Zwickau')[row % 2]};{13 + row % 15}/03/2021;4.321,{row % 3}5\n"
    for row in range(300)
)


@pytest.fixture
def export(office):
    (office / "export.csv").write_text(EXPORT, encoding="cp1252")
    (office / "drafts").mkdir()


def test_a_draft_declares_the_whole_layout_and_copies_no_value(export):
    outcome = run("init", "export.csv", "-o", "drafts/pay.toml")
    assert (outcome.status, outcome.err[:11]) == (0, "NOT PRIVATE")
    text = Path("drafts/pay.toml").read_text()
    assert [
        value for value in ("Nürnberg", "Zwickau", "Q70", "2021", "321", "Export of") if value in text
    ] == []
    assert tomllib.loads(text)["data"]["source"] == "../export.csv"
    text = (
        text.replace("# strict", "strict")
        .replace("# unit", "unit")
        .replace("epsilon = 1\n", "epsilon = 1e6\n")
    )
    text += '[[table]]\nname = "hired"\nstatistic = "median"\ncolumn = "hired"\nby = "Région"\n'
    Path("drafts/pay.toml").write_text(text)
    pay, hired = (release.to_dict() for release in inlier.publish("drafts/pay.toml").values())
    assert (pay["schema"], pay["privacy"]["unit"]) == ("declared", "Person ID")
    assert [row["estimate"] for row in pay["results"]] == [4321.05, 4321.15, 4321.25]
    assert [(row["group"]["Région"], row["estimate"]) for row in hired["results"]] == [
        ("Nürnberg", "2021-03-20"),
        ("Zwickau", "2021-03-20"),
    ]


def test_a_draft_replaces_nothing(export):
    before = Path("pay.toml").read_text()
    assert "there already" in run("init", "export.csv", "-o", "pay.toml").refusal()
    assert Path("pay.toml").read_text() == before


def test_a_row_of_data_is_not_copied_as_a_header(office):
    Path("bare.csv").write_text("".join(f"Q{7000 + row},North,{31_415 + row}\n" for row in range(50)))
    outcome = run("init", "bare.csv")
    assert not any(value in outcome.out + outcome.err for value in ("Q7000", "North", "31415"))
    assert "header_row = 0" in run("init", "bare.csv", "--header-row", 0).out


@pytest.mark.parametrize("last", ["2020-01-{}", "{} Jan 2020", '"$1,0{}"', "ward {}"])
def test_nor_is_one_that_holds_no_plain_number(office, last):
    Path("bare.csv").write_text("".join(f"Q{row},North,{last.format(row)}\n" for row in range(13, 28)))
    line = run("init", "bare.csv").refusal()
    assert "--header-row 1" in line
    assert "North" not in line


@pytest.mark.parametrize(
    ("first", "others"),
    [
        ("Zoe,refused", "{name},{row}"),
        ("Zoe,North,refused", "{name},North,{row}"),
        ("Zoe,North,refused,refused too", "{name},North,{row},{row}"),
        ("Zoe,refused,moved away", "{name},{row},"),
        ("Zoe7,refused", "{name}{row},{row}"),
        ("Zoe,unknown,-", "{name},{row},{row}"),
        ("Zoe,5,5,refused,withheld", "{name},{row},{row},{row},{row}"),
    ],
)
def test_nor_is_one_with_a_word_for_a_number(office, first, others):
    rows = [others.format(name=f"Ann{chr(97 + row)}", row=row) for row in range(26)]
    Path("bare.csv").write_text("\n".join([first, *rows]))
    line = run("init", "bare.csv").refusal()
    assert "--header-row 1" in line
    assert "Zoe" not in line


@pytest.mark.parametrize(
    ("header", "others"), [("site,pay", "North,{}"), ("code,pay", "Q{0},{0}"), (",q1,q2", "{0},{0},{0}")]
)
def test_two_names_unlike_their_cells_show_a_header(office, header, others):
    Path("short.csv").write_text("\n".join([header, *map(others.format, range(26))]))
    assert tomllib.loads(run("init", "short.csv").out)["data"]["header_row"] == 1


def test_each_column_keeps_its_own_notation(office):
    Path("mixed.csv").write_text("start;end;net;gross\n" + "13/01/2020;01/14/2020;1,25;1.75\n" * 50)
    text = run("init", "mixed.csv").out.replace("epsilon = 1\n", "epsilon = 1e6\n")
    table = '[[table]]\nname = "{0}"\nstatistic = "median"\ncolumn = "{0}"\n'
    text = text[: text.index("# One [[table]]")] + "".join(
        map(table.format, ["start", "end", "net", "gross"])
    )
    Path("mixed.toml").write_text(text.replace("# strict", "strict"))
    found = [each.to_dict()["results"][0]["estimate"] for each in inlier.publish("mixed.toml").values()]
    assert found == ["2020-01-13", "2020-01-14", 1.25, 1.75]


def test_a_draft_declares_no_kind_that_would_change_keys_or_types(office):
    assert tomllib.loads(run("init", "jobs.csv").out)["data"]["kinds"].keys() == {"person", "age", "pay"}
    pl.read_csv("jobs.csv").write_parquet("jobs.parquet")
    assert tomllib.loads(run("init", "jobs.parquet").out)["data"]["kinds"] == {}


def test_the_holder_is_told_of_columns_left_out(office):
    Path("twice.csv").write_text("pay,age,age\n" + "1,2,3\n" * 50)
    outcome = run("init", "twice.csv")
    assert "share their name" in outcome.err
    assert "share their name" not in outcome.out
