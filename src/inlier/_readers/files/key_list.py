"""The public list of groups that --keys names."""

import os
from collections.abc import Collection, Sequence

import polars as pl

from inlier._query.keys import canonical_key
from inlier._query.source import folded
from inlier._questions import Key
from inlier._readers.files.formats import open_table
from inlier._readers.files.layout import TextRow, is_wordy
from inlier._readers.files.options import Options
from inlier._readers.files.parts import FilePart, parts_of
from inlier._readers.files.tags import tags


def read_keys(
    path: str | os.PathLike[str], by: Sequence[str], codes: Collection[str] = ()
) -> tuple[Key, ...]:
    """The distinct keys that a file lists, under a header naming the `by` columns or under none.

    The columns in `codes` are declared as text, and so keep their own spelling.
    """
    pattern = os.fsdecode(path)
    if not by:
        raise ValueError("--keys lists groups, so it needs --by")
    keys: dict[Key, None] = {}
    for listing in parts_of(pattern):
        for row in _rows(listing, by, codes):
            key = tuple(part for cell in row if (part := canonical_key(cell)) is not None)
            if len(key) == len(by):
                keys[key] = None
            elif key:
                raise ValueError(
                    f"{listing.name} has a key with an empty part: fill in each of {', '.join(by)}"
                )
    if not keys:
        raise ValueError(f"{pattern} lists no keys: put one on each row")
    return tuple(keys)


def _rows(part: FilePart, by: Sequence[str], codes: Collection[str]) -> list[tuple[object, ...]]:
    # Any row that names the columns is the header. With none, a list as wide as `by` is all keys.
    with open_table(part, Options(header_optional=True), by) as (_, table):
        if table.header_row != 0:
            columns = by
        elif len(table.names) == len(by) and not _has_other_header(table.first_rows):
            columns = table.names
        else:
            raise ValueError(f"{table.name} needs a header that names {', '.join(map(repr, by))}")
        rows: list[tuple[object, ...]] = []
        for batch in table.read(columns):
            cells: list[pl.Series] = [
                each.cells if table.typed else tags(each.cells, is_code=folded(name) in map(folded, codes))
                for name, each in zip(by, batch, strict=True)
            ]
            rows += zip(*(column.to_list() for column in cells), strict=True)
        return rows


def _has_other_header(rows: Sequence[TextRow]) -> bool:
    wordy = [is_wordy(row) for row in rows if any(row)]
    return len(wordy) > 1 and wordy[0] and not any(wordy[1:])
