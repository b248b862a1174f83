"""Polars columns as codes: the type that a dtype declares, and each cell's code.

In a Polars column, a code is held as its own number, as Binary (text and bytes), or as a String that
spells it (integers and decimals of no fixed width). Null is missing. No cell can make any of this raise.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from inlier._domains.arrays import Array, object_array
from inlier._domains.exact_values import DAY
from inlier._domains.scalars import clamped, from_code, to_code, zone_of
from inlier._domains.value_type import BOOLEAN, MAX_BYTES, TICKS_PER_SECOND, Code, Kind, ValueType
from inlier._query.keys import BLANKS
from inlier._readers.memory.cells import read_as

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Numerals that Polars reads exactly as `to_code` does, so that only the others go through Python.
_PLAIN_NUMERALS = {
    "number": r"^-?[0-9]{1,25}(\.[0-9]{1,25})?$",
    "decimal": r"^-?[0-9]{1,25}(\.[0-9]{1,25})?$",
    "integer": r"^-?[0-9]{1,50}$",
}


def value_type_of(dtype: pl.DataType, kind: Kind | None = None) -> ValueType:
    """The type of a column of this dtype, read as `kind` if one is given."""
    return read_as(_own_type(dtype), kind)


def _own_type(dtype: pl.DataType) -> ValueType:
    if dtype.is_float() or dtype.is_integer():
        bits = int("".join(filter(str.isdigit, str(dtype))))
        if dtype.is_float():
            return ValueType("number", bits=bits)
        return ValueType("integer", bits=bits, signed=dtype.is_signed_integer())
    match dtype:
        case pl.Null():
            return ValueType("number")
        case pl.Decimal():
            return ValueType("decimal", precision=dtype.precision or 38, scale=dtype.scale)
        case pl.Date():
            return ValueType("date")
        case pl.Datetime():
            return ValueType("datetime", unit=dtype.time_unit, zone=dtype.time_zone)
        case pl.Time():
            return ValueType("time")
        case pl.Duration():
            return ValueType("duration", unit=dtype.time_unit)
        case pl.Boolean():
            return BOOLEAN
        case pl.Enum():
            return ValueType("category", categories=tuple(dtype.categories))
        # A Categorical's own list of categories comes from the data, so only its text counts.
        case pl.String() | pl.Categorical():
            return ValueType("text")
        case pl.Binary():
            return ValueType("bytes")
    raise TypeError(
        f"the column's type, {dtype.base_type()}, has no order that inlier knows: "
        "convert it to numbers, times, text or an Enum"
    )


def code_expr(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Each cell's code in the dtype's own type, not yet clamped. NaN is left for `code_series`."""
    own = _own_type(dtype)
    if own.kind == "number":
        return cells.cast(pl.Float32 if own.bits in (16, 32) else pl.Float64)
    if own.kind in ("text", "bytes"):
        cells = cells.cast(pl.String) if own.kind == "text" else cells
        return cells.cast(pl.Binary).bin.slice(0, MAX_BYTES)
    if own.kind == "time":
        return cells.to_physical() // 1000
    return cells.cast(pl.UInt8) if dtype == pl.Boolean else cells.to_physical()


def code_series(cells: pl.Series, value_type: ValueType) -> pl.Series:
    """One code or null for each cell. `value_type` is what `value_type_of` gave for this dtype."""
    codes = cells.to_frame("code").select(code_expr(pl.col("code"), cells.dtype)).to_series()
    if codes.dtype.is_float() and codes.is_nan().any():
        codes = codes.fill_nan(None)
    return converted(codes, _own_type(cells.dtype), value_type)


def code_array(cells: pl.Series, value_type: ValueType) -> Array:
    """The codes of the cells that have one, not yet clamped. It may be a view of the column."""
    return as_array(code_series(cells, value_type).drop_nulls(), value_type)


def as_array(codes: pl.Series, value_type: ValueType, *, narrow: bool = False) -> Array:
    """A column of codes, with no nulls, for NumPy. If `narrow`, wide integers are int64 when all fit."""
    if codes.dtype == pl.Binary:
        return object_array(codes.to_list())
    if codes.dtype == pl.String and value_type.kind == "decimal" and value_type.precision is None:
        return object_array([Decimal(text) or Decimal(0) for text in codes.to_list()])
    if not is_wide(codes.dtype):
        return codes.to_numpy()
    if narrow and not (fitting := codes.cast(pl.Int64, strict=False)).has_nulls():
        return fitting.to_numpy()
    # Through Decimal, since int() refuses very long text.
    return object_array([int(Decimal(code)) for code in codes.to_list()])


def is_wide(dtype: pl.DataType) -> bool:
    """Whether NumPy has no dtype for these codes."""
    return dtype in (pl.Binary, pl.String, pl.Int128, pl.UInt128)


def as_series(codes: list[Code | None], value_type: ValueType) -> pl.Series:
    """Python codes as a column, whose dtype depends on the type alone."""
    if value_type.kind in ("integer", "decimal"):
        return pl.Series([None if code is None else str(Decimal(code)) for code in codes], dtype=pl.String)
    dtypes = {"number": pl.Float64, "text": pl.Binary, "bytes": pl.Binary}
    return pl.Series(codes, dtype=dtypes.get(value_type.kind, pl.Int64))


def converted(codes: pl.Series, own: ValueType, target: ValueType) -> pl.Series:
    """Codes of one type as codes of another, each alone. A misfit becomes null."""
    if own == target or (own.kind, target.kind) == ("text", "bytes"):
        return codes
    if own.kind == "integer" and codes.dtype.is_integer():
        return codes.cast(pl.Float64 if target.kind == "number" else pl.String)
    if own.kind == "decimal" and target.kind == "number" and codes.dtype.is_integer():
        return as_floats(codes, own)
    if (own.kind, target.kind) == ("datetime", "date"):
        seconds = codes.clip(*own.limits() or ()) // TICKS_PER_SECOND[own.unit]
        return (seconds if own.zone is None else seconds + zone_offsets(seconds, own.zone)) // DAY

    def convert(distinct: pl.Series) -> pl.Series:
        values = [from_code(clamped(code, own), own) for code in as_array(distinct, own).tolist()]
        if own.kind == "number" and own.bits in (16, 32):
            values = list(np.array(values, dtype=f"float{own.bits}"))
        return as_series([to_code(value, target) for value in values], target)

    if own.kind != "text" or target.kind not in _PLAIN_NUMERALS:
        return by_distinct_value(codes, convert)
    text = as_text(codes)
    plain = text.str.contains(_PLAIN_NUMERALS[target.kind])
    quick = text.cast(pl.Float64, strict=False) if target.kind == "number" else text
    if plain.fill_null(codes.is_null()).all():
        return quick
    others = pl.select(pl.when(plain).then(None).otherwise(codes)).to_series()
    return pl.select(pl.when(plain).then(quick).otherwise(by_distinct_value(others, convert))).to_series()


def as_floats(codes: pl.Series, own: ValueType) -> pl.Series:
    """The float nearest to each number, integer or decimal."""
    if own.scale:  # Dividing would round twice.
        codes = codes.cast(pl.String) + f"e{-own.scale}"
    return codes.cast(pl.Float64, strict=False)


def zone_offsets(seconds: pl.Series, name: Any) -> pl.Series:
    """By Python's rules for the zone, which reach every year, unlike those of Polars."""
    zone = zone_of(ValueType("datetime", zone=name))

    def offset(instant: int) -> int:
        instant = min(max(instant, -719_161 * DAY), 2_932_896 * DAY - 1)
        return (
            (_EPOCH + timedelta(seconds=instant)).astimezone(zone).utcoffset() or timedelta()
        ) // timedelta(seconds=1)

    def all_day(days: pl.Series) -> pl.Series:
        ends = ((offset(day * DAY), offset(day * DAY + DAY - 1)) for day in days)
        return pl.Series([first if first == last else None for first, last in ends], dtype=pl.Int64)

    steady = by_distinct_value(seconds // DAY, all_day)
    changing = only(seconds, steady.is_null())
    return steady.fill_null(
        by_distinct_value(changing, lambda instants: pl.Series(list(map(offset, instants)), dtype=pl.Int64))
    )


def as_text(codes: pl.Series) -> pl.Series:
    """Null where the bytes are not UTF-8. Polars takes Arrow's text unchecked, and may then fail on it."""
    try:
        return codes.cast(pl.String)
    except pl.exceptions.PolarsError:
        return pl.Series(list(map(_decoded, codes.to_list())), dtype=pl.String)


def _decoded(code: bytes | None) -> str | None:
    try:
        return None if code is None else code.decode()
    except UnicodeDecodeError:
        return None


def tidied_text(cells: pl.Series) -> pl.Series:
    """Text, or its codes, as `keys.canonical_cell` gives it. Null if it is blank, or is not UTF-8."""
    text = as_text(cells if cells.dtype == pl.Binary else cells.cast(pl.String).cast(pl.Binary))
    text = composed(text.str.strip_chars(BLANKS))
    return text.replace("", None) if (text == "").any() else text


def composed(text: pl.Series) -> pl.Series:
    """In Unicode's form NFC. That is slow, and changes nothing below the combining marks."""
    beyond_ascii = text.filter(text.str.len_bytes() > text.str.len_chars())
    return text.str.normalize("NFC") if beyond_ascii.str.contains(r"[^\x00-\u02ff]").any() else text


def only(cells: pl.Series, keep: pl.Series) -> pl.Series:
    """The cells, with null wherever `keep` is not true."""
    return pl.select(pl.when(keep).then(cells)).to_series()


def by_distinct_value(cells: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a slow, cell-by-cell function once to each distinct cell that is not null."""
    distinct = cells.drop_nulls().unique()
    table: dict[str, Any] = {"cell": distinct, "result": function(distinct)}
    joined = cells.to_frame("cell").join(pl.DataFrame(table), on="cell", how="left", maintain_order="left")
    return joined["result"]
