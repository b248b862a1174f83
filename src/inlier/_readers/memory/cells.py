"""Cells with no dtype, such as a list's: what kind they are, and their codes."""

import numbers
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import pairwise
from typing import Any

import numpy as np

from inlier._domains.arrays import Array, object_array
from inlier._domains.exact_values import is_numeral
from inlier._domains.scalars import to_code, zone_of
from inlier._domains.value_type import BOOLEAN, NUMERIC_KINDS, TEMPORAL_KINDS, Kind, ValueType

_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})
_FAMILIES: tuple[tuple[Any, str], ...] = (
    (Enum, "enum members"),
    (np.timedelta64 | timedelta, "durations"),
    (numbers.Integral | np.bool_, "integers"),
    (Decimal, "decimals"),
    (numbers.Real, "floats"),
    (str, "text"),
    (bytes | bytearray, "bytes"),
    (datetime | np.datetime64, "times"),
    (date, "dates"),
    (time, "times of day"),
)
# The families that may share a list. The first match wins, so a list of nothing is of numbers.
_TYPES: tuple[tuple[set[str], ValueType], ...] = (
    ({"integers", "floats", "numerals"}, ValueType("number")),
    ({"integers", "decimals"}, ValueType("decimal")),
    ({"text"}, ValueType("text")),
    ({"bytes"}, ValueType("bytes")),
    ({"dates"}, ValueType("date")),
    ({"times"}, ValueType("datetime")),
    ({"zoned times"}, ValueType("datetime", zone="UTC")),
    ({"times of day"}, ValueType("time")),
    ({"durations"}, ValueType("duration")),
)
_MOST_UNEVEN_CATEGORIES = 20


def declared_type(kind: Kind) -> ValueType:
    return ValueType(kind, zone="UTC" if kind == "datetime" else None)


def read_as(own: ValueType, kind: Kind | None) -> ValueType:
    """The type of a column whose dtype gives `own`, or a refusal."""
    if kind is None and _are_values(own.categories):
        raise TypeError(
            "the categories look taken from the column's own values, as read_stata takes them, and could "
            "publish one person's: pass kind='number', or declare categories that are all text"
        )
    if kind is None or kind == own.kind:
        return own
    has_labels = own.kind == "category" and own != BOOLEAN and kind in (*NUMERIC_KINDS, "text")
    kinds = {own.kind, kind}
    if not (own.kind == "text" or has_labels or kinds <= {*NUMERIC_KINDS} or kinds == {"date", "datetime"}):
        raise TypeError(
            f"this {own.kind} column cannot be read as {kind}: leave out kind, or convert it first"
        )
    zone_of(own)  # An unknown zone is refused now, whether or not there is a cell to convert.
    return declared_type(kind)


def _are_values(categories: Sequence[Any]) -> bool:
    """Whether they are numbers among labels, or more numbers than a scale has, at uneven steps."""
    numerical = (each for each in categories if isinstance(each, numbers.Real | Decimal))
    figures = [to_code(each, ValueType("number")) or 0.0 for each in numerical]
    if len(figures) < len(categories):
        return bool(figures)
    steps = {f"{high - low:.6g}" for low, high in pairwise(figures)}
    return len(figures) > _MOST_UNEVEN_CATEGORIES and len(steps) > 1


def detect_type(cells: Sequence[Any]) -> ValueType:
    """The one family that the cells belong to, missing ones aside. Messages name types, never values."""
    classes = {cls for cls in set(map(type, cells)) if cls.__name__ not in _MISSING_TYPES}
    families = set()
    for cls in classes:
        family = next((name for base, name in _FAMILIES if issubclass(cls, base)), None)
        if family is None:
            raise TypeError(
                f"values of type {cls.__name__} have no order that inlier knows: "
                "convert them, or pass kind= to count them as missing"
            )
        if family in _REFINERS and (len(classes) > 1 or family != "floats"):
            families |= _REFINERS[family]([cell for cell in cells if type(cell) is cls])
        else:
            families.add(family)
    if families == {"enum members"} and len(enums := [cls for cls in classes if issubclass(cls, Enum)]) == 1:
        return ValueType("category", categories=tuple(enums[0]))
    for allowed, value_type in _TYPES:
        if families <= allowed:
            return value_type
    raise TypeError(
        f"the values are a mix ({', '.join(sorted(families))}): "
        "pass kind= to say which is meant, and the rest count as missing"
    )


def _unless_all_nan(family: str) -> Callable[[list[Any]], set[str]]:
    # NaN marks a missing cell among values of any kind.
    def refine(cells: list[Any]) -> set[str]:
        return {family} if any(cell == cell for cell in cells) else set()

    return refine


def _text_family(cells: list[str]) -> set[str]:
    # By majority, so that one stray cell does not change the kind.
    filled = [cell for cell in cells if cell and not cell.isspace()]
    return {"numerals" if 2 * sum(map(is_numeral, filled)) > len(filled) else "text"}


def _time_families(cells: list[Any]) -> set[str]:
    def family(cell: Any) -> str:
        if isinstance(cell, np.datetime64):
            return "dates" if np.datetime_data(cell.dtype)[0] in ("Y", "M", "W", "D") else "times"
        return "times" if cell.tzinfo is None else "zoned times"

    return {family(cell) for cell in cells if cell == cell}


_REFINERS: dict[str, Callable[[list[Any]], set[str]]] = {
    "floats": _unless_all_nan("floats"),
    "durations": _unless_all_nan("durations"),
    "text": _text_family,
    "times": _time_families,
}


def cell_codes(cells: Sequence[Any], value_type: ValueType) -> Array:
    """The codes of the cells that fit, each converted alone."""
    if value_type == ValueType("number") and set(map(type, cells)) <= {float, int, type(None)}:
        try:
            floats = np.array(cells, dtype=np.float64)
        except OverflowError:
            pass
        else:
            return floats[~np.isnan(floats)]
    if value_type.kind == "text":
        # A list may hold one long string many times over, and its code need not be copied either.
        distinct = {id(cell): cell for cell in cells}
        encoded = {key: to_code(cell, value_type) for key, cell in distinct.items()}
        return object_array([code for cell in cells if (code := encoded[id(cell)]) is not None])
    codes = [code for cell in cells if (code := to_code(cell, value_type)) is not None]
    if value_type.kind == "number":
        return np.array(codes, dtype=np.float64)
    if value_type.kind in (*TEMPORAL_KINDS, "category"):
        return np.array(codes, dtype=np.int64)
    return object_array(codes)
