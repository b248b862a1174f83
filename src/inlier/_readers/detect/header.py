"""The header is the first row that has all of the wanted names and is no title."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from inlier._query.source import folded
from inlier._readers.detect.guesses import guessed_header
from inlier._readers.files.layout import (
    HEAD_ROWS,
    Header,
    TextRow,
    asked_numbers,
    checked_header,
    declared_header,
    empty,
    filled,
    holds,
    is_wordy,
    numbered_header,
    stacked,
)
from inlier._readers.files.options import Options, flag

# A title is narrower than this many of the next rows. One fewer is a doubt, so that no one row can make one.
_WIDER_ROWS, _NEXT_ROWS = 4, 8
_MOST_RECORDS_ABOVE = 12
_FIGURE = re.compile(r"(?:[A-Z]{3}\s?)?[^\w#]*\d[\d\W]*(?:[A-Z]{3})?")
_THREE_FIELDS = re.compile(r"([;|]|,(?! ))[^;|,]*\1")
_GROUPED_NUMBER = re.compile(r"\D*\d{1,3}(?:,\d{2,3})+(?:\.\d+)?\D*")
_SETTING = re.compile(r"sep=|# |\w[\w ]*:")
_YEAR = re.compile(r"(?:19|20)\d\d")


def find_header(name: str, rows: Sequence[TextRow], options: Options, wanted: Sequence[str]) -> Header:
    """`rows` are the file's first."""
    if options.strict:
        return declared_header(name, rows, 1 if options.header_row is None else options.header_row, wanted)
    if options.header_row == 0 or (options.header_optional and not any(holds(row, wanted) for row in rows)):
        width = max(map(len, rows), default=1)
        asked = [] if options.header_optional else asked_numbers(wanted)
        return numbered_header(name, min(width, max(asked, default=width)))
    if options.header_row is not None:
        return declared_header(name, rows, options.header_row, wanted)
    rows = rows[:HEAD_ROWS]
    if (header := _by_names(name, rows, wanted)) is not None:
        _refuse_doubts(name, rows, header, wanted, lists_keys=options.header_optional)
    elif (index := guessed_header(rows, wanted)) is not None:
        header = Header(index + 1, rows[index], guessed=any(map(any, rows[:index])))
    else:
        raise empty(name)
    # Any row above that is more than a title may be the true header.
    margin = header.names.index(next(filter(None, header.names)))
    above = filter(any, rows[: header.row - 1])
    sure = all(filled(header.names) > 1 and filled(row) == 1 and any(row[: margin + 1]) for row in above)
    return checked_header(name, header._replace(sure=sure and not any(map(_FIGURE.fullmatch, header.names))))


def holders(rows: Sequence[TextRow], wanted: Sequence[str]) -> Iterator[Header]:
    """The rows that have all of the wanted names, alone or with the row above."""
    for index, row in enumerate(rows if wanted else ()):
        if (held := holds(row, wanted)) == len(wanted):
            yield Header(index + 1, row)
        elif held and index and holds(both := stacked(row, rows[index - 1]), wanted) == len(wanted):
            yield Header(index + 1, both)


def is_title(name: str, rows: Sequence[TextRow], holder: Header) -> bool:
    """Whether the rows below reach far beyond its last cell. Refuses where one row would decide that."""
    end = max(at for at, cell in enumerate(holder.names) if cell) + 1
    wider = sum(
        filled(row[end:]) >= filled(holder.names) or (len(holder.names) == 1 and _has_fields(row[0][:1000]))
        for row in islice(filter(any, rows[holder.row :]), _NEXT_ROWS)
    )
    if wider == _WIDER_ROWS - 1:
        raise too_narrow(name, holder)
    return wider >= _WIDER_ROWS


def _has_fields(cell: str) -> bool:
    return bool(_THREE_FIELDS.search(cell)) and not _GROUPED_NUMBER.fullmatch(cell)


def too_narrow(name: str, holder: Header) -> ValueError:
    return ValueError(
        f"{name} has rows with more fields than its header, if that is row {holder.row} and no title: "
        f"name every column, or pass {flag('header_row')} and {flag('separator')}"
    )


def _by_names(name: str, rows: Sequence[TextRow], wanted: Sequence[str]) -> Header | None:
    found, titles = list(holders(rows, wanted)), 0
    while titles < len(found) and is_title(name, rows, found[titles]):
        titles += 1
    if not found:
        return None
    if titles == len(found) or any(
        filled(each.names) >= filled(found[titles].names) for each in found[:titles]
    ):
        raise too_narrow(name, found[0])
    header = found[titles]
    for other in found[titles + 1 :]:
        starts_table = filled(other.names) > 1 and is_wordy(other.names) and not any(rows[other.row - 2])
        if filled(other.names) > filled(header.names) or (
            starts_table and _places(other.names, wanted) != _places(header.names, wanted)
        ):
            raise two_headers(name, wanted, header, other)
    return header


def two_headers(name: str, wanted: Sequence[str], first: Header, second: Header) -> ValueError:
    return ValueError(
        f"{name} names {wanted[0]!r} in row {first.row}, and in another column in row {second.row}: "
        f"pass {flag('header_row')}, or if they are two tables, save each alone"
    )


def _places(row: TextRow, wanted: Sequence[str]) -> list[list[int]]:
    return [[at for at, cell in enumerate(row) if folded(cell) == folded(typed)] for typed in wanted]


def _refuse_doubts(
    name: str, rows: Sequence[TextRow], header: Header, wanted: Sequence[str], *, lists_keys: bool
) -> None:
    above = rows[: header.row - 1]
    if lists_keys:
        if above and filled(above[-1]) >= filled(header.names) and not _SETTING.match(above[-1][0]):
            raise ValueError(
                f"{name} names a column in row {header.row}, below what may be keys: put the header first"
            )
        return
    for typed in wanted:
        if typed in header.names and typed in map(str, range(1, len(header.names) + 1)):
            raise ValueError(
                f"{name}: {typed!r} may be a column's number, or a name in row {header.row}: "
                f"pass {flag('header_row')} with {header.row}, or with 0 if there is no header"
            )
    if sum(filled(row) >= filled(header.names) and not is_wordy(row) for row in above) > _MOST_RECORDS_ABOVE:
        raise ValueError(
            f"{name} has no column {wanted[0]!r} above row {header.row}, where many rows look like records: "
            f"check the name with inlier inspect, or pass {flag('header_row')}"
        )
    if _has_second_row(header.names, rows[header.row : header.row + _NEXT_ROWS]):
        raise ValueError(
            f"{name} seems to have more column names in row {header.row + 1}: to use those, pass "
            f"{flag('header_row')} with {header.row + 1}, or with {header.row} if that row is a record"
        )


def _has_second_row(names: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether the next row lacks the label that records have, and has years or fills gaps between names."""
    first, *rest = below or [[]]
    label = names.index(next(filter(None, names)))
    records = [row for row in rest if any(row)]
    if not records or is_wordy(first) or not all(any(row[label : label + 1]) for row in records):
        return False
    pairs = list(zip_longest(names, first, fillvalue=""))[label:]
    if pairs[0][1] not in ("", pairs[0][0]):
        return False
    figures = [cell for _, cell in pairs if not is_wordy([cell])]
    return any(cell and not above for above, cell in pairs) or (
        len(figures) > 1 and all(map(_YEAR.fullmatch, figures))
    )


def header_notes(
    name: str, rows: Sequence[TextRow], header: Header, options: Options, wanted: Sequence[str]
) -> list[str]:
    """Remarks on titles above the header, and on another table below it."""
    if options.strict or not header.row:
        return []
    notes = []
    if options.header_row is None and any(map(any, rows[: header.row - 1])):
        notes.append(
            f"{name}: took row {header.row} for the header; pass {flag('header_row')} if that is wrong"
        )
    for other in holders(rows[:HEAD_ROWS], wanted):
        if other.row > header.row and filled(other.names) > 1 and not any(rows[other.row - 2]):
            return [*notes, f"{name} has another header in row {other.row}: the rows below both are records"]
    return notes
