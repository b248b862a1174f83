"""Under --strict, one hostile row changes nothing but the noisy values."""

import gzip
import io
import zipfile
from collections import Counter

import pytest
from readers.reading import SECRET, as_xlsx, read, refusal
from support.command import run

from inlier import _progress
from inlier._readers.files.options import MAX_FIELD_BYTES

NOISY = ("estimate", "low", "high", "count", "status", "advice")
CELLS = [
    *(SECRET.encode(), b"", b"1.5", b'"1,5"', b'"1.234,5"', b"NaN", b"-inf", b"1e999999999", b"9" * 5000),
    *(
        b"25/04/2024",
        b"04/25/2024",
        b"2023-02-30",
        b"9999-12-31T23:59:59-23:59",
        b"0001-01-01T00:00:00+23:59",
    ),
    *(b"999999999999999 weeks", b"\xff\xfe\xc3", b"\0\0\0", b'5"', b'"5"x', b'"a\nb,c,7\n"', b"1\r2,a,3"),
]
ROWS = [
    *(b"p,a,%b" % cell for cell in CELLS),
    *(b"p,a,1,2,3", b"p", b"", b"p;a;1", b"id,g,x", b"Total,,5", b"\xff,\xe9,1", b"p," * 200_000, b"\x1a"),
    *(b"p,0001-01-01T00:00:00+23:59,1", b"\xef\xbb\xbfp,a,1", b"%PDF-1,a,1", b"PK\3\4,a,1", b"\x1f\x8b,a,1"),
    *(b"\xff\xfep,a,1", b'{"x": 1}', b"<html>", b"sep=;"),
]
GOOD = {
    "number": "{}.25",
    "integer": "{}",
    "decimal": "{}.10",
    "date": "2024-04-{:02d}",
    "datetime": "2024-04-03 10:{:02d}:00",
    "duration": "1:{:02d}",
    "text": "word{}",
    "bytes": "word{}",
}


def good_rows(kind="number"):
    return [f"{n},{'ab'[n % 2]},{GOOD[kind].format(n)}".encode() for n in range(1, 21)]


def lines(*rows):
    return b"".join(row + b"\n" for row in rows)


@pytest.fixture
def observe(save, capfd, monkeypatch):
    """All that an observer sees of a strict release but its noisy values, progress included."""
    keys, reports = save("a\nb\n", "keys.csv"), []
    monkeypatch.setattr(_progress, "report", lambda *report: reports.append(report))

    def observed(path, *flags, names=("x", "g", "id")):
        reports.clear()
        selection = [names[0], "--by", names[1], "--keys", keys, "--unit", names[2]]
        outcome = run("median", path, *selection, "--strict", "--epsilon", "1", "--format", "json", *flags)
        release = outcome.json()
        assert (outcome.err, capfd.readouterr().err, release["schema"]) == ("", "", "declared")
        release["results"] = [row | dict.fromkeys(NOISY) for row in release["results"]]
        return release, [report for report in reports if report[0] == "Reading"]

    return observed


def assert_neighbours(smaller, larger):
    """Every record is still there, and at most one is new."""
    before, after = (
        Counter((key, x) for key in read.groups for x in read.groups[key]) for read in (smaller, larger)
    )
    assert before.total() == 20 and before <= after and after.total() <= 21


def test_the_command_shows_nothing_of_a_hostile_row(save, observe):
    usual = observe(save(lines(b"id,g,x", *good_rows())))
    for row in ROWS:
        assert observe(save(lines(b"id,g,x", row, *good_rows()))) == usual, row[:40]


@pytest.mark.parametrize("kind", GOOD)
def test_hostile_cells_change_nothing_for_any_kind(save, observe, kind):
    hostile = [b"p,a,%b" % cell for cell in CELLS]
    usual = observe(save(lines(b"id,g,x", *good_rows(kind))), "--kind", kind)
    for rows in ([], hostile, hostile + good_rows(kind)):
        assert observe(save(lines(b"id,g,x", *rows)), "--kind", kind) == usual


@pytest.mark.parametrize("header", [[b"id,g,x"], []], ids=["header", "none"])
@pytest.mark.parametrize("place", [0, 10, 20])
def test_a_hostile_row_changes_no_other_record(save, chunk_bytes, header, place):
    chunk_bytes(150)
    names = {"column": "x", "by": ("g",)} if header else {"column": "3", "by": ("2",), "header_row": 0}
    good = good_rows()
    usual = read(save(lines(*header, *good)), strict=True, **names)
    for row in (row[:2000] for row in ROWS):
        path = save(lines(*header, *good[:place], row, *good[place:]))
        assert_neighbours(usual, read(path, strict=True, **names))


@pytest.mark.parametrize(
    ("quote", "size"), [(b"", MAX_FIELD_BYTES + 1), (b"", 5 * MAX_FIELD_BYTES), (b'"', 5 * MAX_FIELD_BYTES)]
)
def test_a_huge_field_is_only_missing(save, observe, quote, size):
    good = good_rows()
    usual = observe(save(lines(b"id,g,x", *good)))
    path = save(lines(b"id,g,x", *good[:5], b"p,a," + quote + b"0" * size + quote, *good[5:]))
    assert observe(path) == usual
    assert len(read(path, strict=True).values) == 20
    path.unlink()


def test_the_rows_beside_a_field_have_no_say_in_whether_it_is_oversized(save):
    # Each bad byte becomes three, so the field outgrows the limit, which its block of rows may not.
    path = save(lines(b"x", b"a", b"\xff" * (MAX_FIELD_BYTES // 2)))
    assert read(path, kind="text", strict=True).values == ["a"]


def test_hostile_json_lines(save, observe):
    good = [b'{"id": %d, "g": "a", "x": %d}' % (n, n) for n in range(20)]
    values = [
        b'"%b"' % SECRET.encode(),
        b"[1]",
        b"true",
        b'"\\ud800"',
        b'"\xff"',
        b"9" * 5000,
        b"[" * 100_000,
    ]
    hostile = [b'{"id": "\\u0000", "g": "a", "x": %b}' % value for value in values]
    hostile += [b'{"id": {}, "g": "\\udc00", "x": 1, "z": []}', b'{"X": 1}', b'{"x": "', b"[]", *ROWS[-8:]]
    path = save(lines(*good), "data.jsonl")
    usual, records = observe(path), read(path, strict=True)
    for row in hostile:
        assert observe(save(lines(row, *good), "data.jsonl")) == usual, row[:40]
        assert_neighbours(records, read(path, strict=True))
    assert observe(save(b"", "data.jsonl")) == usual
    assert observe(save(gzip.compress(lines(*hostile)), "data.jsonl.gz")) == usual


def with_cell(xml):
    """A workbook whose first value is this cell."""

    def write_day(book, sheet):
        sheet.write_number(1, 2, 424242, book.add_format({"num_format": "yyyy-mm-dd"}))

    rows = [["id", "g", "x"], ["p", "a"], *([n, "a", n] for n in range(20))]
    data, usual = io.BytesIO(), b's="1"><v>424242</v>'
    with zipfile.ZipFile(
        io.BytesIO(as_xlsx(rows, edit=write_day, options={"default_date_format": None}))
    ) as old:
        assert usual in old.read("xl/worksheets/sheet1.xml")
        with zipfile.ZipFile(data, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(usual, xml))
    return data.getvalue()


@pytest.mark.parametrize(
    "xml",
    [
        *(b's="1"><v>%b</v>' % serial for serial in (b"1e300", b"-1e300", b"-5", b"60", b"2958466", b"1e9")),
        *(b't="e"><v>%b</v>' % error for error in (b"#N/A", b"#SPILL!", b"#CALC!", b"#GETTING_DATA")),
        b't="b"><v>1</v>',
        b't="d"><v>2023-02-30</v>',
        b't="str"><v>_xD800_</v>',
        b"><v>1e999</v>",
        b'><v>1</v></c><c r="ZZ2"><v>1</v>',
    ],
)
def test_hostile_cells_in_a_workbook(save, observe, xml):
    path = save(with_cell(b">"), "data.xlsx")
    usual, records = observe(path), read(path, strict=True)
    assert observe(save(with_cell(xml), "data.xlsx")) == usual
    assert_neighbours(records, read(path, strict=True))


def test_strict_detects_nothing(save):
    assert "no column 'x'" in refusal(save("y;x\n1;2\n"), strict=True)
    assert "no column 'x'" in refusal(save("Title\nx\n2\n"), strict=True)
    assert read(save('x\n"1,5"\n2024-04-03\nword\n'), strict=True) == ({(): []}, "number", "")
    assert read(save("x\n25/04/2024\n04/04/2024\n"), kind="date", strict=True).values == []
    assert read(save("g,x\na,1\nTotal,9\n"), strict=True).values == [1, 9]
    assert ".jsonl" in refusal(save(f'{{"{SECRET}": "a", "x": "b"}}\n'), strict=True)


@pytest.mark.parametrize("cell", ['see r="ZZZ999999"', '<c r="ZZZ999999">', 1e10, -1e10, 1e300])
def test_text_like_a_reference_or_an_endless_duration_refuses_no_workbook(save, observe, cell):
    def workbook(*extra):
        def as_duration(book, sheet):
            for value in extra:
                sheet.write(1, 2, value, book.add_format({"num_format": "[h]:mm"}))

        rows = [["id", "g", "x"], ["p", "a"], *([n, "a", n] for n in range(20))]
        return save(as_xlsx(rows, edit=as_duration), "data.xlsx")

    usual, records = observe(workbook()), read(workbook(), strict=True)
    assert observe(workbook(cell)) == usual
    assert_neighbours(records, read(workbook(cell), strict=True))


@pytest.mark.parametrize("encoding", ["iso-2022-jp", "hz", "utf-7", "unicode_escape"])
def test_an_encoding_whose_state_outlives_a_row_is_refused(save, encoding):
    assert "UTF-8" in refusal(save("x\n1\n"), strict=True, encoding=encoding)
    assert read(save("x\n1\n"), encoding=encoding).values == [1]


def test_half_a_character_takes_no_later_row_with_it(save):
    assert read(save(b"x,g\n1,\xa4\xd4\n2\n3\n"), strict=True, encoding="euc-kr").values == [1, 2, 3]
