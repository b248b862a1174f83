"""A release as plain text, for a terminal and for `repr`."""

from typing import NamedTuple

from inlier._result import notes, wording
from inlier._result.document import OK, TOO_LITTLE_DATA, Document, group_columns
from inlier._result.tabulation import abridged, tabulate
from inlier._text import printable

_MOST_ACROSS = 5


class PlainTable(NamedTuple):
    headings: list[str]
    lines: list[tuple[str, ...]]
    numeric: set[int]  # the columns to set to the right
    keys: int  # how many columns say what a line is about
    remarks: list[str]


def plain_table(document: Document, most_groups: int | None = None) -> PlainTable:
    table = tabulate(
        abridged(document, most_groups), most_across=_MOST_ACROSS * bool(group_columns(document)), terse=True
    )
    flat = table.flat()
    numeric = {place for place, (column, _, _) in enumerate(flat) if not column.is_text}
    headings = [end or column.heading for column, end, _ in flat]
    cells = [["-" if cell is None else cell.text for cell in each] for _, _, each in flat]
    for place in numeric:  # so that a figure can be pasted into a program
        cells[place] = [text.replace(",", "") for text in cells[place]]
    cells.append([TOO_LITTLE_DATA if withheld else OK for withheld in table.withheld])
    rounded = " Values are rounded here; JSON and CSV keep every digit." * table.is_rounded
    return PlainTable(
        [*headings, "status"],
        list(zip(*cells, strict=True)),
        numeric,
        len(table.keys),
        [*notes.advice(document), printable(wording.methods_note(document)) + rounded],
    )
