"""The workbook, read back by another library."""

import io
import re
from datetime import datetime, time, timedelta

import openpyxl
import pytest
from support.command import run
from support.results import AWKWARD, awkward, preview, published, quartiles, release, result

import inlier
from inlier._result import workbook as workbooks
from inlier._result.workbook import release_workbook, workbook


def opened(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def table_of(sheet):
    """The rows from the headings down."""
    first = sheet[sheet.freeze_panes].row - 1
    return [[cell for cell in row if cell.value is not None] for row in sheet.iter_rows(min_row=first)]


def words(sheet):
    return " ".join(str(value) for row in sheet.values for value in row if value is not None)


def test_a_table_is_wide_with_totals_in_place_and_intervals_rounded_outwards():
    book = opened(workbook(published({"pay": quartiles()}, table={"round": 100})))
    assert book.sheetnames == ["pay", "Notes"]
    headings, north, south, total = table_of(book["pay"])
    assert [cell.value for cell in headings[:5]] == [
        "site",
        "Lower quartile",
        "Lower quartile, 90% low",
        "Lower quartile, 90% high",
        "Upper quartile",
    ]
    assert [cell.value for cell in north] == ["North", 30_000, 29_900, 30_200, 52_400, 51_000, "[open]", 1200]
    assert [cell.value for cell in south] == ["South", "[x]", "[x]", "[x]", 41_000, 20_000, 90_000, 9]
    assert (total[0].value, total[1].font.b, north[1].font.b) == ("All", True, False)
    assert north[1].number_format == "#,##0"
    assert all(phrase in words(book["pay"]) for phrase in ("[x] marks", "[open] marks", "nearest 100"))


@pytest.mark.parametrize(
    ("kind", "written", "value", "pattern"),
    [
        ("number", 35.38516, 35.39, "0.00"),
        ("number", 1.5e300, 1.5e300, "0.0E+00"),
        ("decimal", "12.25", 12.25, "0.00"),
        ("date", "2024-12-31", datetime(2024, 12, 31), "yyyy-mm-dd"),
        ("datetime", "2024-12-31T18:00:10", datetime(2024, 12, 31, 18), "yyyy-mm-dd hh:mm"),
        ("time", "08:30:00", time(8, 30), "hh:mm"),
        ("duration", "P2DT30M", timedelta(days=2, minutes=30), "[h]:mm"),
        # A spreadsheet would change these, so they stay text.
        ("number", "-inf", "-inf", "General"),
        ("integer", str(2**60), f"{2**60:,}", "General"),
        ("date", "1850-01-02", "1850-01-02", "General"),
        ("duration", "-PT2H", "-2 h 0 min", "General"),
        ("text", "x" * 40_000, "x" * 32_766 + "…", "General"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_values_are_real_numbers_and_dates(kind, written, value, pattern):
    cell = table_of(opened(release_workbook(release(result(written, q=0.5), kind=kind)))["Table"])[1][0]
    assert (cell.value, cell.number_format) == (value, pattern)


def test_a_time_in_a_zone_is_local_and_names_the_zone():
    document = release(result("2024-06-03T09:00:00+02:00"), kind="datetime", type={"zone": "Europe/Paris"})
    sheet = opened(release_workbook(document))["Table"]
    assert table_of(sheet)[1][0].value == datetime(2024, 6, 3, 9)
    assert "Europe/Paris" in words(sheet)


def test_a_clipping_range_is_exact_unless_a_step_widens_it():
    rows = [result(1.23456789, bound="lower"), result(8.12345678, bound="upper")]
    for step, values in ((None, [1.23456789, 8.12345678]), (2, [0, 10])):
        book = opened(workbook(published({"t": release(*rows, statistic="bounds")}, table={"round": step})))
        assert [cell.value for cell in table_of(book["t"])[1][:2]] == values


def test_a_total_is_told_from_a_group_of_the_same_name():
    rows = [result(1.0, group={"site": name}) for name in ("All", None)]
    sheet = opened(release_workbook(release(*rows, margins=True)))["Table"]
    assert [row[0].value for row in table_of(sheet)[1:]] == ["All", "(All)"]


def test_users_text_stays_text():
    book = opened(workbook(awkward()))
    headings, *lines = table_of(book.worksheets[0])
    assert [headings[0].value, *(line[0].value for line in lines)] == [AWKWARD[1], *AWKWARD]
    assert book["Notes"]["A1"].value.startswith(AWKWARD[3])
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n"}


def test_any_name_makes_a_sheet_that_the_notes_link_to():
    names = [
        "a/b",
        "a:b",
        "notes",
        "History",
        "'it's!'",
        "?",
        "x" * 40,
        "X" * 41,
        "😀" * 20,
        "a\x00",
        "x" * 30 + "'y",
    ]
    book = opened(workbook(published(dict.fromkeys(names, release()))))
    assert book.sheetnames[:6] == ["a b", "a b (2)", "notes (2)", "History (2)", "it's!", "Table"]
    assert all(len(name.encode("utf-16-le")) <= 62 for name in book.sheetnames)
    links = [cell.hyperlink.location for cell in book["Notes"]["A"] if cell.hyperlink]
    assert [re.fullmatch("'(.*)'!A1", link)[1].replace("''", "'") for link in links] == book.sheetnames[:-1]


def test_a_preview_marks_every_sheet_and_gives_the_accuracy():
    book = opened(workbook(preview()))
    for sheet in book:
        assert sheet["A1"].value == "Preview: not for publication"
        assert "not for publication" in sheet.oddHeader.center.text
    assert ("20 to 49", 7, 0.625, 1230, 0.031) in book["Notes"].values
    assert "Preview" not in words(opened(workbook(published({"pay": quartiles()})))["pay"])


def test_the_same_publication_gives_the_same_bytes():
    content = workbook(preview())
    assert content == workbook(preview())
    assert opened(content).properties.created == datetime(2025, 3, 4)


def test_one_release_from_python_and_from_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("x\n" + "7\n" * 200)
    command = ("median", "t.csv", "x", "--epsilon", "10", "-o", "a.xlsx")
    made = inlier.protect("t.csv").median("x", epsilon=10)
    made.to_excel("b.xlsx")
    assert run(*command).status == 0
    for book in map(openpyxl.load_workbook, ("a.xlsx", "b.xlsx")):
        assert table_of(book["Table"])[1][0].value == 7
        assert "epsilon 10" in words(book["Notes"])
    with pytest.raises(ValueError, match=r"\.xlsx"):
        made.to_excel("b.xls")
    monkeypatch.setattr(workbooks, "tabulate", None)
    outcome = run(*command)
    assert outcome.status == 1
    assert inlier.Release.from_json(outcome.out).to_dict()["results"][0]["estimate"] == 7
