"""Workbooks: xlsx, xlsb, xls and ods."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, time, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from inlier._query.keys import canonical_key
from inlier._query.source import folded
from inlier._readers.detect.header import find_header, header_notes, holders
from inlier._readers.detect.summaries import Judged, Summaries
from inlier._readers.files import totals
from inlier._readers.files.layout import CLUE_COLUMNS, CLUE_ROWS, HEAD_ROWS, TextRow, holds
from inlier._readers.files.options import Options, flag
from inlier._readers.files.table import FileTable, RawCells, Shortcut
from inlier._readers.files.workbook_guard import WorkbookRefusal, check_workbook, with_password

_JUDGED_ROWS = 10_000  # at a time


class Worksheet(FileTable):
    format = "Excel"
    header_row: int

    def __init__(self, name: str, handle: BinaryIO, options: Options, wanted: Sequence[str]) -> None:
        self.name, self.notes, self._strict = name, [], options.strict
        with _refusing_damage(name), self._hushed():
            check_workbook(name, handle)
            handle.seek(0)
            with CalamineWorkbook.from_filelike(handle) as book:
                self._sheet = self._choose(book, options, wanted)
            head = _head(self._sheet, (options.header_row or HEAD_ROWS) + CLUE_ROWS + 1)
        rows = [_texts(row) for row in head]
        header = find_header(name, rows, options, wanted)
        self.header_row, self.names, self.names_are_sure, self.header_is_guessed = header
        self.notes += header_notes(name, rows, header, options, wanted)
        self._summaries = Summaries(self, options, wanted, sees_all=True)
        self.first_rows = [
            [cell.strip() if isinstance(cell, str) else "" for cell in row[:CLUE_COLUMNS]]
            for row in head[self.header_row :]
        ]

    def settings(self) -> dict[str, str | int]:
        level = self._summaries.level or "clear"
        return {"sheet": self._sheet.name, "header_row": self.header_row, "skip_totals": level}

    def _hushed(self) -> AbstractContextManager[None]:
        return _without_stderr() if self._strict else nullcontext()

    def _choose(self, book: CalamineWorkbook, options: Options, wanted: Sequence[str]) -> CalamineSheet:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if (typed := options.sheet) is not None:
            matches = [name for name in names if name == typed]
            matches = matches or [
                name for name in names if isinstance(typed, str) and folded(name) == folded(typed)
            ]
            matches = matches or [name for number, name in enumerate(names, 1) if str(number) == str(typed)]
            if len(matches) != 1:
                raise WorkbookRefusal(f"{self.name} has no sheet {typed!r}: choose one of {_listed(names)}")
            return book.get_sheet_by_name(matches[0])
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
        if len(names) == 1 or options.strict:
            return book.get_sheet_by_name(names[0])
        # The sheet that has the columns; for want of names to look for, the one that has a table.
        scores: dict[str, int] = {}
        wanted = () if options.header_row == 0 else wanted  # Numbers would be looked for among the cells.
        for name in names:
            sheet = book.get_sheet_by_name(name)
            rows = [_texts(row) for row in _head(sheet, HEAD_ROWS)]
            held = [holds(row, wanted) for row in (*rows, *(each.names for each in holders(rows, wanted)))]
            scores[name] = 4 * max(held, default=0) + bool(rows)
            scores[name] += sheet.height > 1 and sheet.width > 1
            if scores[name] >= max(scores.values()):
                chosen = sheet
        best = [name for name in names if scores[name] == scores[chosen.name]]
        if len(best) > 1 and scores[chosen.name]:
            raise WorkbookRefusal(
                f"{self.name} has several sheets: pass {flag('sheet')} with one of {_listed(best)}"
            )
        self.notes.append(f"{self.name}: read the sheet {chosen.name!r}; pass {flag('sheet')} for another")
        return chosen

    def batches(self, columns: Sequence[int], shortcut: Shortcut | None = None) -> Iterator[list[RawCells]]:
        cells: list[list[Any]] = [[] for _ in columns]
        verdicts, labels = pl.Series(dtype=pl.Int32), pl.Series(dtype=pl.String)
        with _refusing_damage(self.name), self._hushed():
            rows = islice(_rows(self._sheet), self.header_row, None)
            while some := list(islice(rows, _JUDGED_ROWS)):
                for kept, column in zip(cells, columns, strict=True):
                    kept += (row[column] if column < len(row) else "" for row in some)
                if self._summaries.names:
                    labels.append(own := _labels(some))
                    verdicts.append(totals.verdicts(own, self._summaries.names, partial(self._frame, some)))
        # A key merged down several rows belongs to each of them. A merged value is still one value.
        for (top, left), (bottom, _) in () if self._strict else self._sheet.merged_cell_ranges or ():
            first, end = top - self.header_row, bottom + 1 - self.header_row
            for kept, column in islice(zip(cells, columns, strict=True), self._value_count, None):
                if column == left and 0 <= first < len(kept):
                    kept[first:end] = [kept[first]] * len(kept[first:end])
                    self.has_merged_keys |= end - first > 1
        batch = Judged(list(map(self._cells, cells)), (verdicts, labels) if len(labels) else None)
        yield from self._summaries.without([batch])
        self.notes += self._summaries.notes

    def _frame(self, rows: list[list[Any]], places: pl.Series) -> pl.DataFrame:
        width = len(self._summaries.names)
        texts = [(_texts(rows[at][:width]) + [""] * width)[:width] for at in places]
        return pl.DataFrame(texts, schema=dict.fromkeys(map(str, range(width)), pl.String), orient="row")

    def _cells(self, column: list[Any]) -> RawCells:
        texts = [_text(cell) for cell in column]
        numerals = [
            text if type(cell) in (int, float) else None for cell, text in zip(column, texts, strict=True)
        ]
        return RawCells.of_lists(texts, numerals).within_limit(self.name, strict=self._strict)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise with_password(name) from None
    except (WorkbookRefusal, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and not _is_panic(error):
            raise
        raise ValueError(f"{name} is a truncated or damaged workbook: copy or save it again") from None


def _is_panic(error: BaseException) -> bool:
    """A panic in Rust is no Exception, and its class cannot be imported."""
    return type(error).__name__ == "PanicException"


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Rust reports a panic straight to the descriptor, which would show that some cell caused one."""
    try:
        saved = os.dup(2)
    except OSError:
        yield
        return
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Every row from the sheet's first, each from column A."""
    if sheet.start is None or sheet.end is None:
        return
    margin, rows = [""] * sheet.start[1], sheet.iter_rows()
    for _ in range(sheet.end[0] + 1):
        try:
            row = next(rows, [])
        except BaseException as error:
            # Calamine fails on a date or duration format over a number such as -1e300. Only that row is lost.
            if not _is_panic(error) and not isinstance(error, OverflowError | ValueError):
                raise
            row = []
        yield margin + row


def _head(sheet: CalamineSheet, count: int) -> list[list[Any]]:
    return list(islice(_rows(sheet), count))


def _labels(rows: list[list[Any]]) -> pl.Series:
    """As `totals.labels_of`, with 0 for any that is no text."""
    filled = ((cell.strip() if isinstance(cell, str) else "0" for cell in row) for row in rows)
    return pl.Series([next(filter(None, row), None) for row in filled], dtype=pl.String)


def _texts(row: list[Any]) -> TextRow:
    return [_text(cell).strip() for cell in row]


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, timedelta):
        return str(cell)
    return cell.isoformat() if isinstance(cell, datetime | time) else canonical_key(cell) or ""


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
