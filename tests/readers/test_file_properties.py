"""Random tables in random layouts, and random cells. INLIER_FUZZ=20 runs twenty times as many."""

import csv
import gzip
import os
import random
import re
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from readers.reading import as_csv, as_json_lines, as_xlsx, read

import inlier
from inlier._readers.files import numbers, times
from inlier._readers.files.table import RawCells
from inlier._readers.files.values import ValueReader

SCALE = int(os.environ.get("INLIER_FUZZ", "1"))
SITES = ["North", "Zürich", "a,b", "c;d", "e|f", "g\th", 'the "old" mill', "two\nlines", "007", "5 €"]


def number_style(rng):
    mark = rng.choice(".,")
    group = rng.choice(["", "", "," if mark == "." else ".", "\u00a0", "'"])
    plus, minus = rng.choice(
        [
            ("{}", "-{}"),
            ("{}", "({})"),
            ("${}", "-${}"),
            ("{} €", "-{} €"),
            ("EUR {}", "EUR {}-"),
            ("+{}", "–{}"),
        ]
    )
    places = rng.choice([0, 1, 2, 3, 4])

    def cell():
        value = Decimal(rng.randrange(-(10**3), 10 ** rng.randint(3, 9))).scaleb(-places)
        digits = f"{abs(value):,f}".translate({ord(","): group, ord("."): mark})
        return (minus if value < 0 else plus).format(digits), float(value)

    return cell, {"decimal": mark}


def date_style(rng):
    form = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%y", "%d-%b-%Y", "%B %d, %Y"])
    clock = rng.choice(["", "", " %H:%M:%S", " %I:%M:%S %p"])

    def cell():
        moment = datetime(1970, 1, 1, 0, 0, 1) + timedelta(rng.randrange(30_000), 2 * rng.randrange(43_000))
        return moment.strftime(form + clock), moment.isoformat() + "+00:00" if clock else str(moment.date())

    return cell, {"date_order": "mdy" if form.startswith("%m") else "dmy"}


def random_file(rng, header, rows):
    form = rng.choice(["csv"] * 4 + ["xlsx", "jsonl"])
    if form == "jsonl":
        return as_json_lines(header, rows).encode()
    titles = rng.choice([[], [], [["Payroll, 2024"]], [["Report"], ["Made", "today"], []], [[], []]])
    notes = rng.choice([[], [], [[]], [[], ["Source: the office; all rights kept"]]])
    body = [each for row in rows for each in ([row, []] if rng.random() < 0.05 else [row])]
    table = [*titles, header, *body, *notes]
    if form == "xlsx":
        return as_xlsx(table)
    if rng.random() < 0.5:
        table = [row + [""] * (len(header) - len(row)) for row in table]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text = as_csv(table, rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"]), quoting)
    data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if rng.random() < 0.2 else data


@pytest.mark.parametrize("seed", range(4))
def test_a_random_table_in_a_random_layout_is_read_back_or_names_its_flag(save, chunk_bytes, seed):
    rng, asked, tables = random.Random(seed), 0, 50 * SCALE
    for _ in range(tables):
        cell, declared = rng.choice([number_style, date_style])(rng)
        names = rng.sample(["Person", "Site", "Net Value", "Remark"], 4)
        rows, expected = [], {}
        for person in range(rng.choice([6, 20, 250])):
            site = rng.choice(SITES)
            text, value = (rng.choice(["", "n/a", "#N/A"]), None) if rng.random() < 0.1 else cell()
            row = {
                "Person": f"{person:04d}",
                "Site": site,
                "Net Value": text,
                "Remark": rng.choice(["", *SITES]),
            }
            rows.append([row[name] for name in names])
            if value is not None:
                expected.setdefault((site,), []).append(value)
        chunk_bytes(rng.choice([3000, 1 << 20]))
        path, selection = save(random_file(rng, names, rows), "export"), {"by": ("site",), "unit": "PERSON"}
        try:
            found = read(path, "net value", **selection)
        except ValueError as error:
            assert f"{next(iter(declared))}=" in str(error)
            asked += 1
            found = read(path, "net value", **selection, **declared)
        if "own cells do not show" in found.notes:
            found = read(path, "net value", **selection, **declared)
        assert found.groups == {key: sorted(values) for key, values in expected.items()}, path.read_bytes()[
            :400
        ]
    assert asked < tables / 5


def soup(rng, pieces, count, longest):
    return ["".join(rng.choices(pieces, k=rng.randint(1, longest))) for _ in range(count)]


NUMBER_PIECES = [
    *"0123456789" * 2,
    "000",
    "123",
    *".,.,-+eE%$€()' \u00a0\u2212_x\t\0٣５",
    "inf",
    "NaN",
    "NA",
    "kr.",
]
TIME_PIECES = [
    *(
        "2024",
        "0000",
        "9999",
        "1",
        "03",
        "12",
        "31",
        "60",
        "99999",
        "2024-02-29",
        "T",
        "10:30",
        ":00",
        "23:59:60",
    ),
    *(
        *"-/.-/. ,:+Z",
        "+23:59",
        "Feb",
        "mär",
        "pm",
        "th",
        " days ",
        "h",
        "min",
        "P",
        "9" * 15,
        "İ",
        "٣",
        "３",
    ),
]


@pytest.mark.parametrize("mark", ".,")
def test_fuzzed_numbers_keep_their_digits_and_every_path_agrees(mark):
    cells = pl.Series(soup(random.Random(1), NUMBER_PIECES, 100_000 * SCALE, 7)).str.strip_chars()
    values, numerals = numbers.floats(cells, mark), numbers.numerals(cells, mark)
    assert values.count() > len(cells) / 10
    for cell, value, numeral in zip(cells, values, numerals, strict=True):
        assert value == (numeral and float(numeral)), cell
        if numeral and cell.isascii() and re.search("[0-9]", cell):
            assert re.sub(r"\D", "", numeral) == re.sub(r"\D", "", cell) + "2" * ("%" in cell), cell


@pytest.mark.parametrize("kind", ["number", "integer", "decimal", "date", "datetime", "duration", "text"])
def test_no_fuzzed_cell_raises_or_depends_on_its_neighbours(kind):
    rng = random.Random(2)
    cells = soup(rng, NUMBER_PIECES, 5000 * SCALE, 6) + soup(rng, TIME_PIECES, 15_000 * SCALE, 6)
    rng.shuffle(cells)

    def parsed(some):
        reader = ValueReader("x", kind, inlier.file("-", strict=True, date_order="dmy").options)
        values = reader.read(RawCells(pl.Series(some)))
        return [
            each if kind not in ("date", "datetime") or each["local"] is not None else None
            for each in values.cast(reader.storage())
        ]

    together = dict(zip(cells, parsed(cells), strict=True))
    readable = [cell for cell, value in together.items() if value is not None]
    assert len(readable) > 50
    for some in [readable, *([cell] for cell in readable[:20] + cells[:10])]:
        assert parsed(some) == [together[cell] for cell in some]


def test_fuzzed_dates_agree_with_the_calendar():
    rng = random.Random(3)
    parts = [(rng.randrange(10_000), rng.randrange(14), rng.randrange(33)) for _ in range(10_000 * SCALE)]

    def expected(*day):
        try:
            return (date(*day) - date(1970, 1, 1)).days * times.DAY
        except ValueError:
            return None

    for form, order in (
        ("{0:04d}-{1:02d}-{2:02d}", None),
        ("{2}.{1}.{0:04d}", "dmy"),
        ("{1}/{2}/{0:04d}", "mdy"),
    ):
        found = times.moments(pl.Series([form.format(*day) for day in parts]), order)["local"]
        assert found.to_list() == [expected(*day) for day in parts]


@pytest.mark.parametrize("mark", ".,")
def test_the_shortcut_for_plain_numbers_reads_a_cell_as_the_full_parser_does(save, chunk_bytes, mark):
    # Each odd cell comes in a block of its own, after enough plain ones to turn the shortcut on.
    chunk_bytes(64)
    odd = [
        "1.",
        ".5",
        "+1",
        "1e",
        "1e+",
        "1 2",
        " 1",
        "1 ",
        "-",
        "+",
        "-.",
        "0x1",
        "1_0",
        "infinity",
        "-nan",
        "1d3",
    ]
    odd += [str(2**63), str(2**53 + 1), *soup(random.Random(4), NUMBER_PIECES, 50 * SCALE, 3)]
    rows = [row for cell in odd for row in (*[["g" * 70, "7"]] * 3, ["g" * 70, cell])]
    path = save(as_csv([["g", "x"], *rows]))
    found = read(path, strict=True, decimal=mark).values
    chunk_bytes(1 << 23)
    assert found == read(path, strict=True, decimal=mark).values


def test_whole_records_with_stray_quotes_are_read_alike_alone_and_together(save, chunk_bytes):
    rng = random.Random(5)
    bare = [cell for cell in soup(rng, 'ab" \r', 60, 4) if not cell.lstrip(" ").startswith('"')]
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in soup(rng, 'ab,"\n\r', 30, 4)]
    fields = bare + quoted + [f" {cell} " for cell in quoted[:5]] + ['"a"b', '""a"']
    rows = [
        ",".join(rng.choices(fields, k=rng.randint(1, 3))) + rng.choice(["\n", "\r\n"]) for _ in range(60)
    ]

    def records(some):
        return Counter(read(save("g,x\n" + "".join(some)), kind="text", strict=True).values)

    alone = {row: records([row]) for row in rows}
    assert max(found.total() for found in alone.values()) == 1
    for _ in range(40 * SCALE):
        chunk_bytes(rng.choice([20, 1000]))
        some = rng.choices(rows, k=8)
        assert records(some) == sum((alone[row] for row in some), Counter()), some
