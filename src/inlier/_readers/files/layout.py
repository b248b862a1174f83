"""Rows of text, and the names in them."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from inlier._query.keys import composed
from inlier._query.source import folded, match_column
from inlier._query.syntax import operand_names
from inlier._readers.files.options import MAX_COLUMNS, MAX_HEAD_BYTES, MIB, flag

TextRow = list[str]

HEAD_ROWS = 200  # in which a header is looked for
CLUE_ROWS = 100  # below it, whose other columns may show a decimal mark or a date order
CLUE_COLUMNS = 200

_VALUE = re.compile(r"[^\w#]*\d[\d\W]*(?:[eT][\d\W]+Z?)?|NA|N/A|NaN|NULL|#N/A")


class Header(NamedTuple):
    row: int  # counting from 1; 0 if there is none
    names: TextRow
    sure: bool = True  # whether the names can be told from a record's cells
    guessed: bool = False  # whether the rows below had a say in it


def filled(row: TextRow) -> int:
    return sum(map(bool, row))


def is_wordy(row: TextRow) -> bool:
    return not any(len(cell) < 100 and _VALUE.fullmatch(cell) for cell in row)


def holds(row: TextRow, wanted: Sequence[str]) -> int:
    """How many of the wanted names the row has. It has an expression if it has all of its columns."""
    names = set(folded("\0".join(row)).split("\0"))
    return sum(
        folded(name) in names or names >= set(map(folded, operand_names(name) or [name])) for name in wanted
    )


def stacked(lower: TextRow, upper: TextRow) -> TextRow:
    """A header of two rows, in which a name that spans both stands in the upper one."""
    return [below or above for below, above in zip_longest(lower, upper, fillvalue="")]


def declared_header(name: str, rows: Sequence[TextRow], number: int, wanted: Sequence[str]) -> Header:
    """The header in a given row. No row below it has a say."""
    if number == 0:
        return numbered_header(name, max(asked_numbers(wanted), default=1))
    if not rows:
        raise empty(name)
    if number > len(rows) or not filled(names := rows[number - 1]):
        raise ValueError(
            f"{name} has no column names in row {number}: pass their row as {flag('header_row')}"
        )
    if number > 1 and holds(names, wanted) < holds(both := stacked(names, rows[number - 2]), wanted):
        names = both if holds(both, wanted) == len(wanted) else names
    return checked_header(name, Header(number, names))


def asked_numbers(wanted: Sequence[str]) -> list[int]:
    names = (name for typed in wanted for name in operand_names(typed) or [typed])
    return [int(name) for name in names if name.isdecimal() and len(name) < 7]


def numbered_header(name: str, width: int) -> Header:
    return checked_header(name, Header(0, [str(n + 1) for n in range(min(width, MAX_COLUMNS + 1))]))


def checked_header(name: str, header: Header) -> Header:
    check_width(name, header.names)
    return header


def check_width(name: str, names: TextRow) -> None:
    if len(names) > MAX_COLUMNS:
        raise ValueError(f"{name} has over {MAX_COLUMNS:,} columns, which is the limit: keep those you need")


def too_long(name: str) -> ValueError:
    return ValueError(
        f"{name} has over {MAX_HEAD_BYTES // MIB} MiB in its first rows, which is the limit for detecting "
        "its layout: pass --strict"
    )


def empty(name: str) -> ValueError:
    return ValueError(f"{name} is empty: it needs at least a row of column names")


def column_index(name: str, typed: str, names: TextRow, *, sure: bool) -> int:
    """`match_column`, but never listing a row that may be data."""
    if not holds(names, [typed]) and not is_wordy(names) and names != [str(n + 1) for n in range(len(names))]:
        raise ValueError(
            f"{name} has no column {typed!r}, and the row taken for its header looks like data: "
            f"pass {flag('header_row')}, with 0 if there is none and the columns are 1, 2, ..."
        )
    is_unsplit_record = len(names) == 1 and not is_wordy(re.split(r"[,;|\t]", names[0]))
    if (is_unsplit_record or max(map(len, names), default=0) > 200) and not holds(names, [typed]):
        raise ValueError(
            f"{name} has no column {typed!r}: check {flag('separator')} and {flag('header_row')}"
        )
    if not sure and not holds(names, [typed]):
        raise ValueError(
            f"{name} has no column {typed!r}: list them with inlier inspect, or pass {flag('header_row')}"
        )
    return named_column(name, typed, names)


def named_column(name: str, typed: str, names: TextRow) -> int:
    try:
        return match_column(composed(typed), list(map(composed, names)))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
