"""A column of any library as a Polars column of codes, unit ids or keys, with null where a cell has none.

Each cell is converted alone, and none can raise. Ids stay exact: two people are never taken for one.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from inlier._domains.scalars import to_code
from inlier._domains.value_type import DIGITS_IN_128_BITS, ValueType
from inlier._query.keys import WHOLE_NUMERAL, canonical_cell, key_of_code
from inlier._query.terms import Read
from inlier._readers.memory.dtypes import RowCodes, Typed, typed_of
from inlier._readers.memory.polars_codes import (
    as_array,
    as_series,
    by_distinct_value,
    code_series,
    converted,
    only,
    tidied_text,
    value_type_of,
)

_STRINGS = ("text", "bytes")


class CellColumn:
    """Python objects. They have a type of their `own` if they are an array's text or bytes."""

    def __init__(self, cells: Iterable[Any], own: ValueType | None = None) -> None:
        self._cells, self._own = cells, own

    def codes(self, value_type: ValueType) -> pl.Series:
        own = self._own or value_type
        return converted(as_series([to_code(cell, own) for cell in self._cells], own), own, value_type)

    def ids(self) -> pl.Series:
        return self.keys()

    def keys(self) -> pl.Series:
        return pl.Series(list(map(canonical_cell, self._cells)), dtype=pl.String)


class CodedColumn:
    """Codes of its `own` type. Text and bytes are not cut short, and the text may not be UTF-8."""

    def __init__(self, cells: pl.Series, own: ValueType) -> None:
        self._cells, self._own = cells, own

    def codes(self, value_type: ValueType) -> pl.Series:
        cells = self._cells
        if self._own.kind in _STRINGS:
            cells = code_series(cells, value_type_of(cells.dtype))
        return converted(cells, self._own, value_type)

    def ids(self) -> pl.Series:
        """Equal exactly where the canonical ids are."""
        return self.keys() if self._own.kind in ("text", "category") else self._cells

    def keys(self) -> pl.Series:
        """Integers, or text as `canonical_key` gives it."""
        own = self._own
        if own.kind == "integer":
            return self._cells
        if own.kind == "text":
            return tidied_text(self._cells)
        if own.kind == "category":
            return CellColumn(own.categories).keys().gather(self._cells)

        def keys(distinct: pl.Series) -> pl.Series:
            codes = as_array(distinct, own).tolist()
            return pl.Series([key_of_code(code, own) for code in codes], dtype=pl.String)

        return by_distinct_value(self.codes(own), keys)


def typed_in_table(cells: Any) -> Typed | None:
    """None for Python objects. Periods and intervals have no order here, but serve as keys."""
    is_span = type(getattr(cells, "dtype", None)).__name__ in ("PeriodDtype", "IntervalDtype")
    return None if is_span else typed_of(cells)[1]


def key_type(cells: Any, read: Read) -> ValueType | None:
    """The type that the keys or ids have, if the dtype tells. Refuses a column that can hold none."""
    try:
        typed = typed_in_table(cells)
    except TypeError:
        raise TypeError(
            f"column {read.name!r} cannot identify {'units' if read.role == 'id' else 'groups or rows'}: "
            "convert it to text, numbers, dates or booleans"
        ) from None
    # Only the dtype that holds nothing but nulls gives numbers of no width.
    return typed.value_type if typed and typed.has_order and typed.value_type != ValueType("number") else None


def column_of(cells: Any, read: Read) -> CellColumn | CodedColumn:
    if read.role == "id" and isinstance(cells, pl.Series) and cells.dtype in (pl.Time, pl.Enum):
        # A time's code drops its nanoseconds, and an Enum may list millions of ids.
        cells = cells.cast(pl.Int64 if cells.dtype == pl.Time else pl.String)
    if (typed := typed_in_table(cells)) is None:
        return CellColumn(cells)
    own, cells = typed.value_type, typed.read()
    if isinstance(cells, list):
        return CellColumn(cells, own)
    if isinstance(cells, RowCodes):
        return CodedColumn(_with_nulls(cells, own), own)
    return CodedColumn(pl.Series(cells) if own.kind in _STRINGS else code_series(cells, own), own)


def _with_nulls(rows: RowCodes, own: ValueType) -> pl.Series:
    codes = as_series(rows.codes.tolist(), own) if rows.codes.dtype.kind == "O" else pl.Series(rows.codes)
    if own.precision is not None and own.precision <= DIGITS_IN_128_BITS:
        codes = codes.cast(pl.Int128, strict=False)
    return codes if rows.missing is None else only(codes, pl.Series(~rows.missing))


def cells_of(column: CellColumn | CodedColumn, read: Read, types: Mapping[Read, ValueType]) -> pl.Series:
    if read.role == "value":
        return column.codes(types[read])
    if read.role == "key":
        return column.keys()
    ids = column.ids()
    if ids.dtype != pl.String or read.kind == "text" or not ids.str.contains(".0", literal=True).any():
        return ids
    return ids.str.replace("[.]0+$", "").zip_with(ids.str.contains(WHOLE_NUMERAL).fill_null(False), ids)
