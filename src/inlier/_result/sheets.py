"""Cells and sheets that a spreadsheet shows as they are meant: text stays text, and numbers are numbers."""

import io
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from xlsxwriter import Workbook

from inlier._domains.scalars import EXACT
from inlier._result import labels
from inlier._result.rounding import ShownValue
from inlier._result.tabulation import WITHHELD, Tabulation
from inlier._text import printable

OPEN_END = "[open]"
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT, _LONGEST_NAME, _DIGITS = (
    1_048_576,
    16_384,
    32_767,
    31,
    15,
)  # Excel's
_FIRST_DAY = date(1900, 3, 1)  # spreadsheets disagree on earlier dates
_NOT_IN_NAMES = re.compile(r"[\[\]:*?/\\]")
_LINE_HEIGHT, _TALLEST = 15, 409  # points

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 15},
    "section": {"bold": True, "font_size": 13},
    "warning": {"bold": True, "font_color": "#B00020", "font_size": 13},
    "heading": {"bold": True, "bg_color": "#DCE6F0", "bottom": 1, "text_wrap": True},
    "wrapped": {"text_wrap": True},
    "bold": {"bold": True},
    "total": {"bold": True, "bg_color": "#F2F5F8"},
    "faint": {"font_color": "#595959"},
    "left": {"align": "left"},
    "right": {"align": "right"},
    "link": {"font_color": "#0B57A4", "underline": 1},
    # Without this, editing a cell such as =1+1 would run it.
    "text": {"quote_prefix": True},
}


class Book:
    def __init__(self, title: str, made: datetime, banner: str = "") -> None:
        """A `banner` heads every sheet and every printed page."""
        self._file, self.banner = io.BytesIO(), banner
        self.workbook = Workbook(self._file, {"in_memory": True, "remove_timezone": True})
        self.workbook.set_properties({"title": _cut(printable(title), 255), "created": made})
        self._formats: dict[tuple[str, ...], Any] = {}

    def style(self, names: Iterable[str], pattern: str = "General") -> Any:
        if (key := (pattern, *names)) not in self._formats:
            properties = {field: value for name in key[1:] for field, value in _STYLES[name].items()}
            self._formats[key] = self.workbook.add_format(
                {"valign": "top", "num_format": pattern} | properties
            )
        return self._formats[key]

    def content(self) -> bytes:
        self.workbook.close()
        return self._file.getvalue()


def sheet_names(wanted: Sequence[str], reserved: Sequence[str]) -> list[str]:
    """As near to those wanted as Excel allows, and different from each other."""
    taken, names = {name.casefold() for name in (*reserved, "History")}, []
    for text in wanted:
        stem = " ".join(_NOT_IN_NAMES.sub(" ", printable(text)).split()).strip("' ") or "Table"
        for suffix in itertools.chain([""], (f" ({number})" for number in itertools.count(2))):
            name = _cut(stem, _LONGEST_NAME - len(suffix)) + suffix
            if name.casefold() not in taken:
                break
        taken.add(name.casefold())
        names.append(name)
    return names


class Sheet:
    """Written from the top down."""

    def __init__(self, book: Book, name: str, widths: Sequence[float]) -> None:
        self._book, self._widths, self._row = book, widths, 0
        self._sheet = sheet = book.workbook.add_worksheet(name)
        for place, width in enumerate(widths):
            sheet.set_column(place, place, width)
        sheet.hide_gridlines(2)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.fit_to_pages(1, 0)
        if sum(widths) > 110:
            sheet.set_landscape()
        sheet.set_footer("&L&A&RPage &P of &N")
        if book.banner:
            sheet.set_header(f"&C&B&KB00020{book.banner}")
            sheet.set_tab_color("#B00020")
            self.paragraph(book.banner, "warning")

    def paragraph(self, text: str, *styles: str) -> None:
        """Across the first columns, as many as fit on a screen."""
        edges = list(itertools.accumulate(self._widths))
        last = min(sum(edge < 90 for edge in edges), len(edges) - 1)
        self._sheet.merge_range(self._row, 0, self._row, last, "", self._book.style(styles))
        self._write(0, ShownValue(text), ["wrapped", *styles])
        size = max([11, *(_STYLES[name].get("font_size", 0) for name in styles)]) / 11
        self._next(size * math.ceil(size * len(text) / edges[last] * (1.1 if styles else 1)))

    def skip(self) -> None:
        self._row += 1

    def fact(self, term: str, text: str, link: str | None = None) -> None:
        """A term and its meaning. With a `link`, the term leads to the sheet of that name."""
        if link is not None:
            self._sheet.write_url(self._row, 0, "internal:'{}'!A1".format(link.replace("'", "''")))
        self._write(0, ShownValue(term), ["wrapped", "bold" if link is None else "link"])
        self._sheet.merge_range(self._row, 1, self._row, len(self._widths) - 1, "", self._book.style([]))
        self._write(1, ShownValue(text), ["wrapped"])
        self._next(math.ceil(max(1.1 * len(term) / self._widths[0], len(text) / sum(self._widths[1:]))))

    def table(self, table: Tabulation, level: str = "", *, is_main: bool = False) -> None:
        """`level` names the intervals. A sheet's main table can be filtered, and its headings stay."""
        sheet, first, columns = self._sheet, self._row, _columns(table, level)
        if first + len(table.totals) >= _MOST_ROWS or len(columns) > _MOST_COLUMNS:
            raise ValueError("this table is too large for a sheet of a workbook: write CSV or JSON")
        for place, (heading, _, styles) in enumerate(columns):
            self._write(place, ShownValue(heading), ["heading", *styles[:1]])
        room = [*self._widths, *[10] * len(columns)]
        lines = max(math.ceil(1.3 * len(each[0]) / room[place]) for place, each in enumerate(columns))
        self._next(lines + is_main)  # the filters' buttons take a line
        for line, total in enumerate(table.totals):
            for place, (_, cells, styles) in enumerate(columns):
                self._write(place, cells[line], [*styles, "total"] if total else styles)
            self._row += 1
        if is_main:
            is_narrow = sum(self._widths[: len(table.keys)]) < 60
            sheet.freeze_panes(first + 1, len(table.keys) * is_narrow)
            sheet.repeat_rows(first)
            if len(table.totals) > 1:
                sheet.autofilter(first, 0, self._row - 1, len(columns) - 1)

    def _next(self, lines: float) -> None:
        # A spreadsheet does not fit a row to merged cells by itself.
        self._sheet.set_row(self._row, min(_LINE_HEIGHT * max(lines, 1) + 2, _TALLEST))
        self._row += 1

    def _write(self, place: int, cell: ShownValue, styles: Sequence[str]) -> None:
        sheet, row = self._sheet, self._row
        if (pattern := _pattern(cell)) is not None:
            write = sheet.write_number if isinstance(cell.value, Decimal) else sheet.write_datetime
            value = float(cell.value) if isinstance(cell.value, Decimal) else cell.value
            write(row, place, value, self._book.style(styles, pattern))
            return
        text, style = _cut(printable(cell.text), _LONGEST_TEXT), self._book.style([*styles, "text"])
        if text.startswith("<r>"):  # XlsxWriter would copy this into the file as markup
            sheet.write_rich_string(row, place, "<", "r", text[2:], style)
        else:
            sheet.write_string(row, place, text, style)


def _columns(table: Tabulation, level: str) -> list[tuple[str, list[ShownValue], list[str]]]:
    """Each column's heading, cells and styles."""
    columns = []
    for place, (column, end, cells) in enumerate(table.flat()):
        heading = column.heading if place < len(table.keys) else labels.capitalized(column.heading)
        marked = [
            cell or ShownValue(WITHHELD if entry.value is None else OPEN_END)
            for cell, entry in zip(cells, column.entries, strict=True)
        ]
        styles = ["left" if column.is_text else "right", *["faint"] * bool(end)]
        columns.append((heading + f", {level}{end}" * bool(end), marked, styles))
    return columns


def widths(table: Tabulation, level: str = "") -> list[float]:
    """Wide enough for each column's cells and its heading's longest word, and together for a paragraph."""
    found = [
        min(max([8, *(len(cell.text) for cell in cells), *(len(word) + 2 for word in heading.split())]), 60)
        + 4.0
        for heading, cells, _ in _columns(table, level)
    ]
    return [*found, 80 - sum(found)] if sum(found) < 75 or len(found) < 2 else found


def _pattern(cell: ShownValue) -> str | None:
    """The number format that shows a value as its text does. None if a spreadsheet cannot hold the value."""
    value, text = cell.value, cell.text
    places = len(fraction[0]) if (fraction := re.search(r"(?<=\.)\d+", text)) else 0
    decimals = "." + "0" * places if places else ""
    if isinstance(value, Decimal):
        if len(value.normalize(EXACT).as_tuple().digits) > _DIGITS or abs(value.adjusted()) > 300:
            return None
        if "e" in text:
            return f"0{decimals}E+00"
        return ("#,##0" if "," in text else "0") + decimals + "%" * text.endswith("%")
    if value is None or places > 3:
        return None
    if isinstance(value, timedelta):
        return None if value < timedelta(0) else "[h]:mm" + f":ss{decimals}" * text.endswith("s")
    clock = "hh:mm" + f":ss{decimals}" * bool(re.search(r"\d\d:\d\d:\d\d", text))
    if isinstance(value, time):
        return clock
    if value.toordinal() < _FIRST_DAY.toordinal():
        return None
    return "yyyy-mm-dd" + f" {clock}" * isinstance(value, datetime)


def _cut(text: str, longest: int) -> str:
    """Excel counts length in UTF-16."""
    units = text.encode("utf-16-le")
    return text if len(units) <= 2 * longest else units[: 2 * longest - 2].decode("utf-16-le", "ignore") + "…"
