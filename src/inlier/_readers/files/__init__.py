"""Files as people save them. Polars is imported only when one is read."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from inlier._readers.files.options import Options, checked_options
from inlier._readers.reader import Reader


@dataclass(frozen=True)
class FileSource:
    path: str
    options: Options

    def reader(self, wanted: Sequence[str]) -> AbstractContextManager[Reader]:
        from inlier._readers.files.source import reader

        return reader(self.path, self.options, wanted)


def file(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | Mapping[str, str] | None = None,
    date_order: str | Mapping[str, str] | None = None,
    latest_year: int | Mapping[str, int] | None = None,
    clock: str | Mapping[str, str] | None = None,
    censored: str | Mapping[str, str] | None = None,
    row_names: bool | None = None,
    skip_totals: str | None = None,
    strict: bool = False,
) -> FileSource:
    """A text, workbook, Parquet, Arrow, Stata, SPSS or SAS file, for `inlier.protect`.

    `path` may be compressed, a folder of parts, a glob, or "-" for standard input.
    Each release reads it afresh.
    Whatever is left out is detected, and a file that could be read in two ways is refused.

    sheet: a workbook's sheet, by name or by number from 1.
    encoding: a text encoding that Python knows, such as "windows-1252".
    separator: one character, "tab", or "none" for a lone column.
    header_row: the row of column names, from 1; 0 if there is none, and the columns are "1", "2", ...
    decimal: the decimal mark, "." or ",".
    date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2024.
    latest_year: the last of the hundred years that two-digit years stand for; 2068 by default.
    clock: "h:mm" or "m:ss", for durations such as 55:06.
    censored: for cells such as <0.5 and 90+, "limit" to rank each at its limit, or "missing".
        These five take one value for all columns, or a mapping from columns to values.
    row_names: whether each row starts with a name that the header has no cell for, as R writes tables.
    skip_totals: which rows of totals and notes are left out: "none", the "clear" ones, or "likely" ones too.
    strict: detect nothing from the rows, so that only the private result depends on a cell.
        The defaults are then UTF-8, commas, a header first, a decimal point and numbers.
    """
    options = checked_options(
        sheet,
        encoding,
        separator,
        header_row,
        row_names,
        skip_totals,
        strict,
        decimal=decimal,
        date_order=date_order,
        latest_year=latest_year,
        clock=clock,
        censored=censored,
    )
    return FileSource(os.fsdecode(path), options)
