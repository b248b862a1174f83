"""DuckDB's types as codes. No cell makes one of these expressions raise."""

from typing import Any

from inlier._domains.value_type import BOOLEAN, TimeUnit, ValueType
from inlier._execute.sql.dialect import SqlColumn, clamp, storage_of, unordered
from inlier._query.terms import LARGEST

ZONED = ("timestamp with time zone", "timestamptz_ns")

_INTEGER_BITS = {"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64, "hugeint": 128}


def duck_column(name: str, cell: str, dtype: Any, zone: str) -> SqlColumn:
    """The column that the expression `cell`, of a DuckDB type, holds."""
    kind = dtype.id
    if kind in ("float", "double"):
        code = f"CASE WHEN NOT isnan({cell}) THEN {cell} END"
        return SqlColumn(ValueType("number", bits=32 if kind == "float" else 64), code)
    if kind != "uhugeint" and (bits := _INTEGER_BITS.get(kind.removeprefix("u"))):
        return SqlColumn(ValueType("integer", bits=bits, signed=not kind.startswith("u")), cell)
    if kind == "decimal":
        value_type = ValueType("decimal", **dict(dtype.children))
        return SqlColumn(value_type, _scaled(cell, value_type))
    if kind in ("varchar", "uuid"):
        # As bytes: DuckDB takes Arrow's text unchecked, and a string function can then invalidate it.
        return SqlColumn(ValueType("text"), f"encode(CAST({cell} AS VARCHAR))")
    if kind == "blob":
        return SqlColumn(ValueType("bytes"), cell)
    if kind == "boolean":
        return SqlColumn(BOOLEAN, cell)
    if kind == "enum":
        value_type = ValueType("category", categories=tuple(dict(dtype.children)["values"]))
        return SqlColumn(value_type, f"enum_code({cell})")
    if kind == "null":
        return SqlColumn(ValueType("number"), "NULL")
    if kind == "date":
        return SqlColumn(ValueType("date"), _days(cell))
    if kind.startswith("timestamp"):
        return _timestamps(cell, kind, zone)
    if kind in ("time", "time_ns"):
        return SqlColumn(ValueType("time"), f"epoch_us({cell})")
    if kind == "interval":
        return SqlColumn(ValueType("duration"), _microseconds(cell))
    raise unordered(name, kind.upper())


def _scaled(cell: str, value_type: ValueType) -> str:
    integer = "HUGEINT" if storage_of(value_type) == "wide" else "BIGINT"
    estimate = f"CAST({cell} AS DOUBLE) * 1e{value_type.scale}"
    # Below 1e14 a float is within 0.1 of the integer, and much quicker to reach than its digits.
    return (
        f"CASE WHEN abs({estimate}) < 1e14 THEN CAST(CAST({estimate} AS BIGINT) AS {integer}) "
        f"ELSE CAST(replace(CAST({cell} AS VARCHAR), '.', '') AS {integer}) END"
    )


def _days(date: str) -> str:
    return (
        f"CASE WHEN isfinite({date}) THEN {date} - DATE '1970-01-01' "
        f"WHEN {date} > DATE '1970-01-01' THEN {LARGEST} WHEN {date} IS NOT NULL THEN -{LARGEST} END"
    )


def _timestamps(cell: str, kind: str, zone: str) -> SqlColumn:
    unit: TimeUnit = "ns" if kind.endswith("_ns") else "ms" if kind == "timestamp_ms" else "us"
    unit = "s" if kind == "timestamp_s" else unit
    is_zoned, cast = kind in ZONED, kind.upper()
    # Far from the present, converting a unit or a zone may overflow. Nanoseconds never reach that far.
    first, last = ("-infinity", "infinity") if unit == "ns" else ("0002-01-01 (BC)", "10001-01-01")
    ticks = f"epoch_ns({cell})" if unit == "ns" else f"epoch_us({cell})"
    if unit in ("s", "ms"):
        ticks = f"epoch_us(CAST({cell} AS TIMESTAMP)) // {10**6 if unit == 's' else 10**3}"
    code = (
        f"CASE WHEN {cell} <= CAST('{first}' AS {cast}) THEN -{LARGEST} "
        f"WHEN {cell} >= CAST('{last}' AS {cast}) THEN {LARGEST} ELSE {ticks} END"
    )
    return SqlColumn(ValueType("datetime", unit=unit, zone=zone if is_zoned else None), code)


def _microseconds(interval: str) -> str:
    # A month is 30 days, as when DuckDB compares intervals.
    seconds = {"year": 360 * 86_400, "month": 30 * 86_400, "day": 86_400, "hour": 3600, "minute": 60}
    parts = [f"date_part('{part}', {interval})::HUGEINT * {size * 10**6}" for part, size in seconds.items()]
    total = f"({' + '.join(parts)} + date_part('microseconds', {interval}))"
    return f"CAST({clamp(total, -LARGEST, LARGEST)} AS BIGINT)"
