"""A column of any library as a Polars column of codes, unit ids or keys, with null where a cell has none.

Each cell is converted alone, and none can raise. Ids stay exact: two people are never taken for one.
"""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl

from inlier._domains.arrays import object_array
from inlier._domains.scalars import to_code
from inlier._domains.value_type import DIGITS_IN_128_BITS, TEMPORAL_KINDS, Kind, ValueType
from inlier._query.keys import WHOLE_NUMERAL, canonical_cell, key_of_code
from inlier._query.terms import Read
from inlier._readers.memory.cells import declared_type, detect_type, read_as
from inlier._readers.memory.dtypes import Typed, arrow_typed, numpy_typed, pandas_typed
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


class MemoryColumn(Protocol):
    @property
    def own_type(self) -> ValueType | None:
        """The type that the dtype declares, or None if there is no dtype. TypeError if it has no order."""

    def codes(self, value_type: ValueType) -> pl.Series: ...

    def ids(self) -> pl.Series:
        """Equal exactly where the tidied ids are."""

    def keys(self) -> pl.Series:
        """Integers, or text as `canonical_key` gives it."""


def column_of(cells: Any) -> MemoryColumn:
    if isinstance(cells, pl.Series):
        return CellColumn(cells) if cells.dtype == pl.Object else PolarsColumn(cells)
    if isinstance(cells, np.ndarray):
        return CellColumn(cells) if cells.dtype.kind == "O" else NumpyColumn(cells)
    # A library that was never imported cannot have made the column.
    if (pa := sys.modules.get("pyarrow")) and isinstance(cells, pa.Array | pa.ChunkedArray):
        return ArrowColumn(cells)
    if (pd := sys.modules.get("pandas")) and isinstance(
        cells, pd.Series | pd.Index | pd.api.extensions.ExtensionArray
    ):
        if hasattr(array := getattr(cells, "array", cells), "_pa_array"):
            return ArrowColumn(array.__arrow_array__())
        untyped = cells.dtype == object or isinstance(cells.dtype, pd.PeriodDtype | pd.IntervalDtype)
        return CellColumn(cells) if untyped else PandasColumn(pd.Series(cells, copy=False))
    return CellColumn(cells)


def cells_of(column: MemoryColumn, read: Read, types: Mapping[Read, ValueType]) -> pl.Series:
    if read.role == "value":
        return column.codes(types[read])
    if read.role == "key":
        return column.keys()
    ids = column.ids()
    if ids.dtype != pl.String or read.kind == "text" or not ids.str.contains(".0", literal=True).any():
        return ids
    return ids.str.replace("[.]0+$", "").zip_with(ids.str.contains(WHOLE_NUMERAL).fill_null(False), ids)


def value_type_for(column: MemoryColumn, kind: Kind | None) -> tuple[ValueType, bool]:
    """The type of a column of values, and whether it had to be detected from them."""
    if not isinstance(column, CellColumn):
        assert column.own_type is not None
        if isinstance(column, PandasColumn) and kind is None:
            pandas_typed(column.cells)  # Refuses categories with no order, which do serve as keys.
        return read_as(column.own_type, kind), False
    return (detect_type(list(column.cells)), True) if kind is None else (declared_type(kind), False)


def key_type(column: MemoryColumn, name: str, *, is_unit: bool) -> ValueType | None:
    """The type that the keys or ids have, if the dtype tells. Refuses a column that can hold none."""
    try:
        own = column.own_type
    except TypeError:
        pass
    else:
        if isinstance(column, PandasColumn) and own and own.categories and column.cells.dtype == "category":
            return own if column.cells.dtype.ordered else None  # pandas takes them from the cells
        return None if _has_no_type(column) else own
    raise TypeError(
        f"column {name!r} cannot identify {'units' if is_unit else 'groups or rows'}: "
        "convert it to text, numbers, dates or booleans"
    )


def _has_no_type(column: MemoryColumn) -> bool:
    """Whether the dtype is the one that holds only nulls."""
    if isinstance(column, ArrowColumn):
        return str(column.cells.type) == "null"
    return isinstance(column, PolarsColumn) and column.cells.dtype == pl.Null


def _spelled(cells: Sequence[Any]) -> pl.Series:
    return pl.Series(list(map(canonical_cell, cells)), dtype=pl.String)


def _keys_from_codes(codes: pl.Series, own: ValueType) -> pl.Series:
    if own.kind == "integer":
        return codes
    if own.kind == "category":
        return _spelled(own.categories).gather(codes)

    def keys(distinct: pl.Series) -> pl.Series:
        return pl.Series(
            [key_of_code(code, own) for code in as_array(distinct, own).tolist()], dtype=pl.String
        )

    return by_distinct_value(codes, keys)


class CellColumn:
    """Python objects, with no dtype."""

    own_type = None

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    def codes(self, value_type: ValueType) -> pl.Series:
        return as_series([to_code(cell, value_type) for cell in self.cells], value_type)

    def ids(self) -> pl.Series:
        return self.keys()

    def keys(self) -> pl.Series:
        return _spelled(self.cells)


class PolarsColumn:
    def __init__(self, cells: pl.Series) -> None:
        self.cells = cells

    @property
    def own_type(self) -> ValueType:
        return value_type_of(self.cells.dtype)

    def codes(self, value_type: ValueType) -> pl.Series:
        return code_series(self.cells, value_type)

    def ids(self) -> pl.Series:
        if self.cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            return tidied_text(self.cells)
        return (
            self.cells.to_physical()
            if self.cells.dtype in (pl.Binary, pl.Time)
            else self.codes(self.own_type)
        )

    def keys(self) -> pl.Series:
        if self.cells.dtype in (pl.String, pl.Categorical):
            return tidied_text(self.cells)
        return _keys_from_codes(self.codes(self.own_type), self.own_type)


class _TypedColumn:
    """A column whose codes are those of the one-column functions, put back in their rows."""

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    def _typed(self) -> Typed:
        raise NotImplementedError

    def _present(self) -> Any:
        """A mask of the cells that `_typed` gives a code for."""
        raise NotImplementedError

    def _text(self) -> MemoryColumn:
        raise NotImplementedError

    @property
    def own_type(self) -> ValueType:
        return self._typed().value_type

    def _own_codes(self) -> pl.Series:
        own = self.own_type
        if own.kind in ("text", "bytes"):
            return self._text().codes(own)
        found = self._typed().codes()
        codes = as_series(found.tolist(), own) if found.dtype.kind == "O" else pl.Series(found)
        if own.precision is not None and own.precision <= DIGITS_IN_128_BITS:
            codes = codes.cast(pl.Int128, strict=False)
        if len(codes) == len(self.cells):
            return codes
        present = self._present()
        return codes.gather(pl.Series(np.cumsum(present) - 1).set(pl.Series(~present), None))

    def codes(self, value_type: ValueType) -> pl.Series:
        return converted(self._own_codes(), self.own_type, value_type)

    def ids(self) -> pl.Series:
        own = self.own_type
        if own.kind == "category":
            return CellColumn(own.categories).ids().gather(self._own_codes())
        return self._text().ids() if own.kind in ("text", "bytes") else self._own_codes()

    def keys(self) -> pl.Series:
        own = self.own_type
        return self._text().keys() if own.kind == "text" else _keys_from_codes(self._own_codes(), own)


class CodedColumn(_TypedColumn):
    """The codes that an engine worked out, with text as its bytes."""

    def __init__(self, cells: pl.Series, own: ValueType) -> None:
        self.cells, self._own = cells, own

    @property
    def own_type(self) -> ValueType:
        return self._own

    def _own_codes(self) -> pl.Series:
        return super()._own_codes() if self.cells.dtype == pl.Binary else self.cells

    def _text(self) -> MemoryColumn:
        return PolarsColumn(self.cells) if self._own.kind == "bytes" else _Utf8Column(self.cells)

    def ids(self) -> pl.Series:
        if self._own.kind not in TEMPORAL_KINDS:
            return super().ids()
        # Times beyond the limits share a code, but their owners are not one person.
        return only(self.cells, self.cells.is_between(*self._own.limits() or ()))


class NumpyColumn(_TypedColumn):
    def _typed(self) -> Typed:
        cells = self.cells
        return numpy_typed(cells.dtype, lambda: cells.compressed() if np.ma.isMaskedArray(cells) else cells)

    def _present(self) -> Any:
        plain = np.ma.getdata(self.cells)
        return (plain == plain) & ~np.ma.getmaskarray(self.cells)

    def _text(self) -> MemoryColumn:
        cells, missing = np.ma.getdata(self.cells), np.ma.getmaskarray(self.cells)
        if cells.dtype.kind == "U" and cells.itemsize:
            # NumPy stores any 32 bits as a character, and fails to make a str of one that is no code point.
            cells = np.ascontiguousarray(cells, cells.dtype.newbyteorder("="))
            points = cells.view(np.uint32).reshape(len(cells), cells.itemsize // 4)
            missing = missing | (points.max(axis=1) > sys.maxunicode)
        found = np.full(len(cells), None)
        found[~missing] = object_array(cells[~missing].tolist())
        return CellColumn(found)


class PandasColumn(_TypedColumn):
    def _typed(self) -> Typed:
        typed = pandas_typed(self.cells, needs_order=False)
        assert typed is not None
        return typed

    def _present(self) -> Any:
        if self.own_type.kind != "number":
            return np.asarray(self.cells.notna())
        # A nullable column can hold NaN as well as NA.
        with np.errstate(all="ignore"):
            return ~np.isnan(self.cells.to_numpy(dtype=np.float64, na_value=np.nan))

    def _text(self) -> MemoryColumn:
        return CellColumn(self.cells.tolist())


class ArrowColumn(_TypedColumn):
    @property
    def own_type(self) -> ValueType:
        dtype = self.cells.type
        return ValueType("bytes") if _is_uuid(dtype) else arrow_typed(self.cells).value_type

    @cached_property
    def _plain(self) -> Any:
        """The cells in chunks, with no encoding, and with text as its bytes."""
        import pyarrow as pa

        dtype, kind = self.cells.type, self.own_type.kind
        chunks = self.cells.chunks if isinstance(self.cells, pa.ChunkedArray) else [self.cells]
        is_encoded = pa.types.is_dictionary(dtype) and not dtype.ordered
        # Decoded text could outgrow 32-bit offsets.
        storage = (
            pa.large_binary() if kind in ("text", "bytes") else dtype.value_type if is_encoded else dtype
        )
        if is_encoded:
            chunks = [chunk.dictionary.cast(storage).take(chunk.indices) for chunk in chunks]
        elif kind in ("text", "bytes"):
            chunks = [(chunk.storage if _is_uuid(dtype) else chunk).cast(storage) for chunk in chunks]
        return pa.chunked_array(chunks, storage)

    def _typed(self) -> Typed:
        return arrow_typed(self._plain)

    def _present(self) -> Any:
        def present(chunk: Any) -> Any:
            missing = getattr(chunk, "indices", chunk).is_null(nan_is_null=True)
            return ~missing.to_numpy(zero_copy_only=False)

        return np.concatenate([present(chunk) for chunk in self._plain.chunks])

    def _text(self) -> MemoryColumn:
        raw = pl.Series(self._plain)
        return PolarsColumn(raw) if self.own_type.kind == "bytes" else _Utf8Column(raw)


def _is_uuid(dtype: Any) -> bool:
    return getattr(dtype, "extension_name", None) == "arrow.uuid"


class _Utf8Column(PolarsColumn):
    """Arrow's text, as its bytes: nothing has checked that they are UTF-8."""

    def codes(self, value_type: ValueType) -> pl.Series:
        return super().codes(self.own_type)

    def ids(self) -> pl.Series:
        return self.keys()

    def keys(self) -> pl.Series:
        return tidied_text(self.cells)
