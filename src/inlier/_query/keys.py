"""Canonical keys: one spelling for each id, group key, label and filter value (docs/expressions.md)."""

import numbers
import unicodedata
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum

import numpy as np

from inlier._domains.numbers import shortest_repr
from inlier._domains.scalars import EXACT, clamped, from_code
from inlier._domains.value_type import MAX_INTEGER_DIGITS, Code, ValueType

# Trimmed from both ends of ids and keys. Listed, because engines disagree on what white space is.
BLANKS = " \t\r\n\u00a0\u2009\u200b\u202f\u3000\ufeff"
# An id that was once held as a float. It is the id before its point.
WHOLE_NUMERAL = "^-?[0-9]+[.]0+$"
_SPELLED_BY_STR = frozenset({"UUID", "Interval", "Period"})


def canonical_key(value: object) -> str | None:
    """The text that stands for a key, or None if it is missing. 1, 1.0 and "1 " are all "1"."""
    if isinstance(value, str):
        return value.strip(BLANKS) or None
    if value is None or value != value:
        return None
    if isinstance(value, bool) or type(value).__name__ == "bool":
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real | Decimal):
        number = Decimal(str(value))
        if number.is_infinite():
            return "inf" if number > 0 else "-inf"
        if number and abs(number.adjusted()) > MAX_INTEGER_DIGITS:  # Written out, it could fill the memory.
            return format(number.normalize(EXACT), "e")
        digits = format(number, "f") if number else "0"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(value, datetime) and value.tzinfo is not None:
        return value.astimezone(UTC).isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    raise TypeError(f"a key must be text, a number, a date or a boolean, not {type(value).__name__}")


def composed(text: str) -> str:
    """In Unicode's NFC: macOS writes ü as u and a mark."""
    return unicodedata.normalize("NFC", text)


def canonical_cell(cell: object) -> str | None:
    """As `canonical_key`, but composed, of any object in a table, and None where that would fail."""
    try:
        if isinstance(cell, Enum):
            cell = cell.value if isinstance(cell.value, str) else cell.name
        elif type(cell).__name__ in _SPELLED_BY_STR:
            cell = str(cell)
        elif isinstance(cell, np.datetime64):
            cell = cell.item()
        spelling = canonical_key(cell.hex() if isinstance(cell, bytes) else cell)
        return spelling and composed(spelling).encode().decode()  # A lone surrogate is no text.
    except Exception:  # An arbitrary object can fail in any way, and a failure would reveal it.
        return None


def key_of_code(code: Code, value_type: ValueType) -> str | None:
    """The canonical key of a typed cell, on every source."""
    if value_type.kind == "number":  # A narrow float has fewer digits than its code.
        return canonical_key(float(shortest_repr(code, value_type.bits or 64)))
    if value_type.zone is not None:  # The key is in UTC, and this machine need not even know the zone.
        value_type = replace(value_type, zone="UTC")
    return canonical_cell(from_code(clamped(code, value_type), value_type))
