"""Open each file that a path names with the reader for its format."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from inlier._query.source import folded
from inlier._readers.files.decoding import Decoded
from inlier._readers.files.delimited import Delimited
from inlier._readers.files.excel import Worksheet
from inlier._readers.files.json_lines import JsonLines
from inlier._readers.files.opening import BINARY_SUFFIXES, JSON_SUFFIXES, Opened, opened
from inlier._readers.files.options import Options, flag
from inlier._readers.files.parts import FilePart
from inlier._readers.files.statistical import READERS, Statistical
from inlier._readers.files.table import FileTable

_OPTIONS = {
    "CSV": ("encoding", "separator", "header_row", "row_names", "skip_totals"),
    "Excel": ("header_row", "skip_totals"),
    "JSON Lines": ("encoding",),
}


@contextmanager
def open_table(part: FilePart, options: Options, wanted: Sequence[str]) -> Iterator[tuple[Opened, FileTable]]:
    """`wanted` are names that the header should hold, which helps to find it."""
    added = set(map(folded, part.partition))
    with opened(part, options) as file:
        table = _table(file, options, [name for name in wanted if folded(name) not in added])
        # The keys of JSON Lines are in its rows, so none of them may hide a partition column from the others.
        own = set() if isinstance(table, JsonLines) else set(map(folded, table.names))
        table.partition = {name: value for name, value in part.partition.items() if folded(name) not in own}
        yield file, table


def each_table(
    parts: Sequence[FilePart], first: FileTable, options: Options, wanted: Sequence[str]
) -> Generator[tuple[Opened, FileTable], None, None]:
    """Parts that are to be read with `first`, each open until the next is asked for."""
    for part in parts:
        with open_table(part, options, wanted) as (file, table):
            if table.typed != first.typed:
                raise ValueError(f"{table.name} and {first.name} are of different formats: narrow the glob")
            yield file, table


def _table(file: Opened, options: Options, wanted: Sequence[str]) -> FileTable:
    if file.format != "Excel" and options.sheet is not None:
        raise ValueError(f"{file.name} is not an Excel workbook: leave out {flag('sheet')}")
    table: FileTable
    if file.format == "text":
        table = _text_table(file, options, wanted)
    elif file.format == "Excel":
        table = Worksheet(file.name, file.seekable(), options, wanted)
    elif file.format in READERS:
        table = Statistical(file.name, file.format, file.seekable(), options)
    else:
        from inlier._readers.files.columnar import Columnar  # Arrow is slow to import.

        table = Columnar(file.name, file.format, file.seekable())
    used = ("encoding",) if file.format in READERS else _OPTIONS.get(table.format, ())
    table.notes += [
        f"{flag(option)} does not apply to a {table.format} file"
        for option in _OPTIONS["CSV"]
        if getattr(options, option) is not None and option not in used
    ]
    return table


@contextmanager
def refusing_quietly(path: str) -> Iterator[None]:
    """Replace Polars' own messages, which quote cells."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise ValueError(f"{path} cannot be read as a table: save it again, as CSV or Parquet") from None


def _text_table(file: Opened, options: Options, wanted: Sequence[str]) -> FileTable:
    is_json = file.suffix in JSON_SUFFIXES
    has_header = not is_json and options.header_row != 0
    text = Decoded(file, options.encoding, strict=options.strict, has_header=has_header)
    is_declared = options.strict or options.header_row == 0
    if is_json or (not is_declared and re.match(rb'\s*(?:\[\s*)?\{\s*"', text.head)):
        return JsonLines(file.name, text, options, wanted)
    if has_header and re.match(rb'\s*\{\s*"', text.head):
        raise ValueError(f"{file.name} looks like JSON Lines: under --strict, its name must end in .jsonl")
    if has_header and text.head and file.suffix in BINARY_SUFFIXES and b"\n" not in text.head:
        raise ValueError(f"{file.name} is truncated, or is not what its name says: copy it again")
    if has_header and re.match(rb"(?i)\s*<(?:!doctype|html|table|\?xml)", text.head):
        raise ValueError(
            f"{file.name} is a web page or XML: open it in a spreadsheet and save it as xlsx or CSV"
        )
    return Delimited(file.name, text, options, wanted)
