"""Arrow's columns as those of Polars. No cell can make this raise, or change a type."""

from types import SimpleNamespace
from typing import Any

import polars as pl
import pyarrow as pa

from inlier._domains.value_type import TICKS_PER_SECOND
from inlier._query.keys import canonical_key
from inlier._readers.files.typed import thousandfold
from inlier._readers.memory.polars_codes import as_text

_types = pa.types
_AS_BYTES = {
    pa.string(): pa.binary(),
    pa.large_string(): pa.large_binary(),
    pa.string_view(): pa.binary_view(),
}
_POLARS_DIGITS = 38


def polars_dtype(field: Any) -> pl.DataType:
    """What `as_series` gives for this column, or a refusal."""
    dtype = field.type
    while isinstance(dtype, pa.BaseExtensionType) or _types.is_dictionary(dtype):
        dtype = dtype.value_type if _types.is_dictionary(dtype) else dtype.storage_type
    if _types.is_nested(dtype) or _types.is_interval(dtype) or _types.is_run_end_encoded(dtype):
        raise TypeError(
            f"column {field.name!r} is of the type {str(dtype).partition('<')[0]}, which inlier cannot order "
            "or group by: convert it to numbers, times or text"
        )
    try:
        return as_series(pa.nulls(0, dtype)).dtype
    except pl.exceptions.PolarsError:
        raise ValueError(
            f"column {field.name!r} is in the zone {getattr(dtype, 'tz', '?')!r}, which a file cannot have: "
            "convert it to a named zone, or protect the Arrow table"
        ) from None


def as_series(cells: Any) -> pl.Series:
    dtype = cells.type
    if isinstance(dtype, pa.BaseExtensionType):
        return as_series(cells.storage)
    if _types.is_dictionary(dtype):
        return as_series(cells.dictionary).gather(as_series(cells.indices))
    if dtype in _AS_BYTES:  # Nothing has checked that it is UTF-8.
        return as_text(as_series(cells.view(_AS_BYTES[dtype])))
    if _types.is_temporal(dtype):
        return _times(as_series(cells.view(pa.int32() if dtype.bit_width == 32 else pa.int64())), dtype)
    if _types.is_decimal(dtype):
        return _decimals(cells)
    cells.validate(full=True)  # Polars trusts the offsets of a damaged file.
    # By Arrow's C interface. Given the array itself, Polars imports all of Arrow's functions first.
    return pl.Series(SimpleNamespace(__arrow_c_array__=cells.__arrow_c_array__))


def _times(ticks: pl.Series, dtype: Any) -> pl.Series:
    if _types.is_date(dtype):
        days = ticks if _types.is_date32(dtype) else (ticks // 86_400_000).clip(-(2**30), 2**30)
        return days.cast(pl.Int32).cast(pl.Date)
    ticks, unit = ticks.cast(pl.Int64), dtype.unit
    if _types.is_time(dtype):
        per_second = TICKS_PER_SECOND[unit]
        nanoseconds = ticks.clip(0, 86_400 * per_second) * (10**9 // per_second)
        return nanoseconds.clip(0, 86_400 * 10**9 - 1).cast(pl.Time)
    if unit == "s":
        ticks, unit = thousandfold(ticks), "ms"
    return ticks.cast(pl.Duration(unit) if _types.is_duration(dtype) else pl.Datetime(unit, dtype.tz))


def _decimals(cells: Any) -> pl.Series:
    """Those too wide for Polars become numerals, spelled as keys are."""
    precision, scale = cells.type.precision, cells.type.scale
    if 0 <= scale <= precision <= _POLARS_DIGITS:
        return pl.Series(cells.cast(pa.decimal128(precision, scale), safe=False))
    return pl.Series(list(map(canonical_key, cells.to_pylist())), dtype=pl.String)
