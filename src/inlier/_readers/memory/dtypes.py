"""Typed columns of NumPy, pandas, Arrow and Polars: the type of a dtype, and a way to read codes."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from inlier._domains.arrays import Array, object_array
from inlier._domains.scalars import EXACT
from inlier._domains.value_type import BOOLEAN, TICKS_PER_SECOND, Kind, ValueType
from inlier._readers.memory.cells import cell_codes, read_as

_SECONDS_IN = {"W": 604_800, "D": 86_400, "h": 3600, "m": 60}
_NAT = -(2**63)


class RowCodes(NamedTuple):
    """A code for each row, not yet clamped. Where `missing` is true, it may be anything."""

    codes: Array
    missing: Array | None = None

    def without(self, missing: Array) -> "RowCodes":
        if not missing.any():
            return self
        return RowCodes(self.codes, missing if self.missing is None else self.missing | missing)


class Typed(NamedTuple):
    """`read` gives `RowCodes`, but for a Polars column, which is as it was, and for text and bytes.

    Their codes are cut short and ids must not be, so they come whole: in a list, or as Arrow's bytes.
    """

    value_type: ValueType
    read: Callable[[], Any]
    has_order: bool = True  # if not, its categories were taken from the cells, as pandas takes them

    def type_as(self, kind: Kind | None) -> ValueType:
        """The type of its values, read as `kind` if one is given, or a refusal."""
        if kind is None and not self.has_order:
            raise TypeError(
                "the categories have no order: pass kind='text' or 'number', or declare one with "
                "pd.CategoricalDtype([...], ordered=True). "
                "Categories are public, so list every possible one rather than taking them from the data"
            )
        return read_as(self.value_type, kind)

    def codes(self) -> Array:
        """Those of the cells that have one, not yet clamped. Either a view, or a fresh array."""
        cells = self.read()
        if isinstance(cells, RowCodes):
            return cells.codes if cells.missing is None else cells.codes[~cells.missing]
        if isinstance(cells, list):
            return cell_codes(cells, self.value_type)
        if _library_of(cells) == "arrow":
            return cell_codes(cells.to_pylist(), ValueType("bytes"))
        from inlier._readers.memory.polars_codes import code_array

        return code_array(cells, self.value_type)


def typed_of(x: Any) -> tuple[str, Typed | None]:
    """The column's library, and its type unless it holds Python objects. TypeError if that has no order."""
    library = _library_of(x)
    readers = {"numpy": _numpy_typed, "pandas": _pandas_typed, "arrow": _arrow_typed, "polars": _polars_typed}
    return library, readers[library](x) if library in readers else None


def _library_of(x: Any) -> str:
    if isinstance(x, np.ndarray):
        return "numpy"
    # A library that was never imported cannot have made the column.
    if (pl := sys.modules.get("polars")) and isinstance(x, pl.Series):
        return "polars"
    if (pa := sys.modules.get("pyarrow")) and isinstance(x, pa.Array | pa.ChunkedArray):
        return "arrow"
    pd = sys.modules.get("pandas")
    is_pandas = pd and isinstance(x, pd.Series | pd.Index | pd.api.extensions.ExtensionArray)
    return "pandas" if is_pandas else "python"


def _unordered(dtype: object) -> TypeError:
    return TypeError(
        f"the column's type, {dtype}, has no order that inlier knows: "
        "convert it to numbers, times, text or ordered categories"
    )


def _numpy_typed(x: Any) -> Typed | None:
    def read() -> RowCodes:
        rows = RowCodes(np.asarray(x))
        return rows.without(np.ma.getmaskarray(x)) if hasattr(x, "compressed") else rows

    return None if x.dtype.kind == "O" else _stored_as(x.dtype, read)


def _stored_as(dtype: np.dtype[Any], read: Callable[[], RowCodes]) -> Typed:
    """A column whose cells `read` gives in a NumPy dtype."""

    def cast(target: Any) -> RowCodes:
        cells, missing = read()
        with np.errstate(all="ignore"):
            return RowCodes(cells.view().astype(target, copy=False), missing)

    def floats() -> RowCodes:
        rows = cast(np.float32 if dtype.itemsize <= 4 else np.float64)
        with np.errstate(all="ignore"):
            # The minimum is NaN if any value is, and finding it allocates nothing.
            return rows.without(np.isnan(rows.codes)) if np.isnan(rows.codes.min(initial=0)) else rows

    if dtype.kind == "f":
        return Typed(ValueType("number", bits=min(8 * dtype.itemsize, 64)), floats)
    if dtype.kind in "iu":
        value_type = ValueType("integer", bits=8 * dtype.itemsize, signed=dtype.kind == "i")
        return Typed(value_type, lambda: cast(dtype.newbyteorder("=")))
    if dtype.kind == "b":
        return Typed(BOOLEAN, lambda: cast(np.int8))
    if dtype.kind in "UTS":
        return Typed(ValueType("bytes" if dtype.kind == "S" else "text"), lambda: _strings(read()))
    if dtype.kind in "Mm":
        return _numpy_times(dtype, lambda: cast(dtype.newbyteorder("=")))
    raise _unordered(dtype)


def _strings(rows: RowCodes) -> list[Any]:
    cells = rows.codes
    if cells.dtype.kind == "U" and cells.itemsize:
        # NumPy stores any 32 bits as a character, and fails to make a str of one that is no code point.
        cells = np.ascontiguousarray(cells, cells.dtype.newbyteorder("="))
        points = cells.view(np.uint32).reshape(len(cells), cells.itemsize // 4)
        rows = rows.without(points.max(axis=1) > sys.maxunicode)
    if rows.missing is None:
        return list(cells.tolist())
    present = iter(cells[~rows.missing].tolist())
    return [None if is_missing else next(present) for is_missing in rows.missing]


def _numpy_times(dtype: np.dtype[Any], read: Callable[[], RowCodes]) -> Typed:
    unit: Any
    unit, step = np.datetime_data(dtype)
    factor = step
    if dtype.kind == "M" and unit in ("Y", "M", "W", "D"):
        value_type = ValueType("date")
        factor *= 7 if unit == "W" else 1
    elif unit in TICKS_PER_SECOND or unit in _SECONDS_IN:
        value_type = ValueType("datetime" if dtype.kind == "M" else "duration")
        value_type = replace(value_type, unit=unit if unit in TICKS_PER_SECOND else "s")
        factor *= _SECONDS_IN.get(unit, 1)
    else:
        raise TypeError(f"{dtype} has no fixed length from seconds to nanoseconds: convert it with astype")

    def codes() -> RowCodes:
        rows = read()
        ticks = rows.codes.view(np.int64)
        if ticks.min(initial=0) == _NAT:
            rows = rows.without(ticks == _NAT)
        # Clamped first, so that changing the unit cannot overflow.
        if unit in ("Y", "M"):
            months: Array = ticks.clip(-(10**6), 10**6) * (step * 12 if unit == "Y" else step)
            return RowCodes(months.view("M8[M]").astype("M8[D]").view(np.int64), rows.missing)
        most = (2**63 - 1) // factor
        return RowCodes(ticks if factor == 1 else ticks.clip(-most, most) * factor, rows.missing)

    return Typed(value_type, codes)


def _pandas_typed(x: Any) -> Typed | None:
    import pandas as pd

    dtype = x.dtype
    if isinstance(dtype, np.dtype):
        return None if dtype.kind == "O" else _stored_as(dtype, lambda: RowCodes(np.asarray(x)))
    array = getattr(x, "array", x)
    if isinstance(dtype, pd.CategoricalDtype):
        value_type = ValueType("category", categories=tuple(dtype.categories))
        return Typed(value_type, lambda: RowCodes(array.codes, array.codes < 0), bool(dtype.ordered))
    if isinstance(dtype, pd.DatetimeTZDtype):
        naive = _stored_as(dtype.base, lambda: RowCodes(np.asarray(array.tz_convert(None))))
        return Typed(replace(naive.value_type, zone=dtype.tz), naive.read)
    if isinstance(array, pd.arrays.ArrowExtensionArray):  # the default strings too
        return _arrow_typed(array.__arrow_array__())
    if isinstance(dtype, pd.StringDtype):
        return Typed(ValueType("text"), array.tolist)
    is_sparse = isinstance(dtype, pd.SparseDtype) and dtype.subtype.kind in "fiu"
    if not is_sparse and not hasattr(dtype, "numpy_dtype"):
        raise _unordered(dtype)
    plain = dtype.subtype if is_sparse else dtype.numpy_dtype

    def nullable() -> RowCodes:
        missing = np.asarray(array.isna())
        filled = array.fillna(np.zeros(1, plain)[0]) if missing.any() else array
        return RowCodes(np.asarray(filled, dtype=plain)).without(missing)

    return _stored_as(plain, nullable)


def _arrow_typed(x: Any) -> Typed:
    import pyarrow as pa

    dtype, types = x.type, pa.types
    chunks = x.chunks if isinstance(x, pa.ChunkedArray) else [x]
    if types.is_dictionary(dtype):
        return _arrow_dictionary(dtype, chunks)

    def stored(convert: Callable[[Array], Array] = np.ndarray.view) -> RowCodes:
        """The cells' bits, as signed integers or booleans."""
        is_boolean = types.is_boolean(dtype)
        storage = dtype if is_boolean else pa.type_for_alias(f"int{dtype.bit_width}")
        cells = pa.chunked_array([chunk.view(storage) for chunk in chunks], storage)
        if not cells.null_count:
            return RowCodes(convert(cells.to_numpy()))
        filled = cells.fill_null(False if is_boolean else 0)
        return RowCodes(convert(filled.to_numpy()), cells.is_null().to_numpy())

    def microseconds(ticks: Array) -> Array:
        per_second = TICKS_PER_SECOND[dtype.unit]
        # Clamped first, so that changing the unit cannot overflow.
        whole: Array = ticks.astype(np.int64).clip(0, 86_400 * per_second) * (10**9 // per_second) // 1000
        return whole

    def decimals() -> RowCodes:
        codes = [None if cell is None else int(cell.scaleb(dtype.scale, EXACT)) for cell in x.to_pylist()]
        return RowCodes(object_array(codes)).without(np.array([code is None for code in codes]))

    if types.is_null(dtype):
        return Typed(ValueType("number"), lambda: RowCodes(np.zeros(len(x)), np.ones(len(x), np.bool_)))
    if types.is_floating(dtype) or types.is_integer(dtype) or types.is_boolean(dtype):
        plain = pa.array([], dtype).to_numpy(zero_copy_only=False).dtype
        return _stored_as(plain, lambda: stored(lambda bits: bits.view(plain)))
    if types.is_date32(dtype):
        return Typed(ValueType("date"), stored)
    if types.is_date64(dtype):
        return Typed(ValueType("date"), lambda: stored(lambda ticks: ticks // 86_400_000))
    if types.is_timestamp(dtype):
        return Typed(ValueType("datetime", unit=dtype.unit, zone=dtype.tz), stored)
    if types.is_duration(dtype):
        return Typed(ValueType("duration", unit=dtype.unit), stored)
    if types.is_time(dtype):
        return Typed(ValueType("time"), lambda: stored(microseconds))
    if types.is_decimal(dtype):
        return Typed(ValueType("decimal", precision=dtype.precision, scale=dtype.scale), decimals)
    if dtype == pa.uuid():
        return _arrow_typed(pa.chunked_array([chunk.storage for chunk in chunks], dtype.storage_type))
    is_text = dtype in (pa.string(), pa.large_string(), pa.string_view())
    is_bytes = dtype in (pa.binary(), pa.large_binary(), pa.binary_view())
    if is_text or is_bytes or types.is_fixed_size_binary(dtype):
        # Text is read as its bytes, so that a cell that is not UTF-8 cannot raise.
        return Typed(ValueType("text" if is_text else "bytes"), lambda: x.cast(pa.large_binary()))
    raise _unordered(dtype)


def _arrow_dictionary(dtype: Any, chunks: list[Any]) -> Typed:
    import pyarrow as pa

    if not dtype.ordered:
        # Only an encoding: the values have their own order.
        value_type = _arrow_typed(pa.chunked_array([], dtype.value_type)).value_type
        # Decoded text could outgrow 32-bit offsets.
        storage = pa.large_binary() if value_type.kind in ("text", "bytes") else dtype.value_type

        def read() -> Any:
            decoded = [chunk.dictionary.cast(storage).take(chunk.indices) for chunk in chunks]
            return _arrow_typed(pa.chunked_array(decoded, storage)).read()

        return Typed(value_type, read)
    if any(not chunk.dictionary.equals(chunks[0].dictionary) for chunk in chunks):
        raise TypeError("the chunks list different categories: give every chunk the same dictionary")
    categories = tuple(chunks[0].dictionary.to_pylist()) if chunks else ()
    if None in categories:
        raise TypeError("one of the categories is null: mark missing cells with null indices instead")
    indices = _arrow_typed(pa.chunked_array([chunk.indices for chunk in chunks], dtype.index_type))
    return Typed(ValueType("category", categories=categories), indices.read)


def _polars_typed(x: Any) -> Typed | None:
    import polars as pl

    from inlier._readers.memory.polars_codes import value_type_of

    return None if x.dtype == pl.Object else Typed(value_type_of(x.dtype), lambda: x)
