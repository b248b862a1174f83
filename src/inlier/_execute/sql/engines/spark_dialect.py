"""Spark's types as codes, and its SQL. Nothing here depends on ANSI mode."""

from typing import Any

from inlier._domains.value_type import BOOLEAN, MAX_BYTES, ValueType
from inlier._execute.sql.dialect import Dialect, SqlColumn, storage_of, unordered
from inlier._query.keys import BLANKS
from inlier._query.terms import LARGEST

_INTEGER_BITS = {"ByteType": 8, "ShortType": 16, "IntegerType": 32, "LongType": 64}


class SparkDialect(Dialect):
    name = "Spark"
    types = {"float": "DOUBLE", "integer": "BIGINT", "wide": "DECIMAL(38, 0)", "bytes": "BINARY"}  # noqa: RUF012
    string = "STRING"
    random = "rand()"

    def composed(self, text: str) -> str:
        # Spark has no function for it, but ships with ICU. Only text beyond ASCII pays for the call.
        needs_it = f"octet_length({text}) > length({text}) AND is_valid_utf8({text})"
        nfc = f"reflect('com.ibm.icu.text.Normalizer', 'compose', {text}, false)"
        return f"CASE WHEN {needs_it} THEN {nfc} ELSE {text} END"

    def trimmed(self, text: str) -> str:
        # Spark's strings may hold any bytes. Those that are not UTF-8 have no spelling, and are missing.
        return f"nullif(btrim(try_validate_utf8({text}), CAST(X'{BLANKS.encode().hex()}' AS STRING)), '')"

    def utf8(self, text: str) -> str:
        return f"CAST({text} AS BINARY)"

    def decoded(self, data: str) -> str:
        return f"CAST({data} AS STRING)"

    def sealed(self, relation: str, spare_name: str) -> str:
        # No filter is pushed through a projection that is not deterministic.
        marked = f"SELECT *, spark_partition_id() AS {spare_name} FROM {relation} AS cells"
        return f"(SELECT * FROM ({marked}) AS cells WHERE {spare_name} >= 0)"

    def cut(self, data: str) -> str:
        return f"substring({data}, 1, {MAX_BYTES})"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} RLIKE '{pattern}'"

    def hashed(self, *parts: str) -> str:
        return f"xxhash64({', '.join(parts)})"

    def word(self, hashed: str) -> str:
        return f"shiftrightunsigned({hashed}, 32)"

    def quotient(self, dividend: str, divisor: str) -> str:
        return f"{dividend} DIV {divisor}"

    def divided(self, dividend: str, divisor: int | str) -> str:
        return f"({dividend} DIV {divisor})"

    def wall_clock(self, instant: str, zone: str) -> str:
        return f"unix_seconds(from_utc_timestamp(timestamp_seconds({instant}), '{zone}'))"

    def nearest_float(self, numeral: str) -> str:
        return f"TRY_CAST({numeral} AS DOUBLE)"

    def truncated(self, number: str) -> str:
        return f"CAST({number} AS BIGINT)"

    def checksum(self, code: str) -> str:
        # 48 bits of each record's hash, in halves whose sums cannot overflow below 1e12 records.
        high, low = (f"sum(shiftright(shiftleft(xxhash64({code}), {skip}), 40))" for skip in (0, 24))
        return f"CAST({high} AS DECIMAL(19, 0)) * {2**24} + {low}"


class UnreflectingDialect(SparkDialect):
    """For a cluster whose administrator forbids `reflect`."""

    composes, composed = False, Dialect.composed


SPARK = SparkDialect()


def spark_column(name: str, cell: str, dtype: Any, zone: str) -> SqlColumn:
    """The column that the expression `cell`, of a Spark type, holds."""
    kind, text = type(dtype).__name__, f"CAST({cell} AS STRING)"
    if kind in ("FloatType", "DoubleType"):
        code = f"CASE WHEN {cell} = 0 THEN 0D WHEN NOT isnan({cell}) THEN CAST({cell} AS DOUBLE) END"
        return SqlColumn(ValueType("number", bits=32 if kind == "FloatType" else 64), code)
    if kind in _INTEGER_BITS:
        return SqlColumn(ValueType("integer", bits=_INTEGER_BITS[kind]), f"CAST({cell} AS BIGINT)")
    if kind == "DecimalType":
        value_type = ValueType("decimal", precision=dtype.precision, scale=dtype.scale)
        return SqlColumn(value_type, _scaled(cell, value_type), text)
    if kind in ("StringType", "VarcharType", "CharType"):
        # By way of bytes, which sheds the collation.
        return SqlColumn(ValueType("text"), SPARK.utf8(cell), f"CAST({SPARK.utf8(cell)} AS STRING)")
    if kind == "BinaryType":
        return SqlColumn(ValueType("bytes"), cell)
    if kind == "BooleanType":
        return SqlColumn(BOOLEAN, f"CAST({cell} AS BIGINT)")
    if kind == "NullType":
        return SqlColumn(ValueType("number"), "CAST(NULL AS DOUBLE)")
    if kind == "DateType":
        return SqlColumn(ValueType("date"), _days(cell))
    if kind == "TimestampType":
        return SqlColumn(ValueType("datetime", zone=zone), f"unix_micros({cell})")
    if kind == "TimestampNTZType":
        # From its fields: a cast to TIMESTAMP would bring in the session's zone.
        code = (
            f"CASE WHEN {cell} < TIMESTAMP_NTZ '0000-01-01' THEN -{LARGEST} "
            f"WHEN {cell} > TIMESTAMP_NTZ '+10001-01-01' THEN {LARGEST} ELSE {_ticks(_days(cell), cell)} END"
        )
        return SqlColumn(ValueType("datetime"), code)
    if kind == "TimeType":
        return SqlColumn(ValueType("time"), _ticks("0L", cell))
    if kind == "DayTimeIntervalType":
        interval = f"CAST({cell} AS INTERVAL DAY TO SECOND)"
        return SqlColumn(
            ValueType("duration"), _ticks(f"CAST(extract(DAY FROM {interval}) AS BIGINT)", interval)
        )
    raise unordered(name, dtype.typeName())


def _scaled(cell: str, value_type: ValueType) -> str:
    if storage_of(value_type) == "integer":
        return f"CAST({cell} * {10 ** (value_type.scale or 0)}BD AS BIGINT)"
    # A product could need more than 38 digits.
    return f"CAST(translate(format_number({cell}, {value_type.scale}), ',.', '') AS DECIMAL(38, 0))"


def _days(cell: str) -> str:
    return f"CAST(unix_date(CAST({cell} AS DATE)) AS BIGINT)"


def _ticks(days: str, cell: str) -> str:
    minutes = f"({days} * 24 + extract(HOUR FROM {cell})) * 60 + extract(MINUTE FROM {cell})"
    return f"({minutes}) * 60000000 + CAST(extract(SECOND FROM {cell}) * 1000000 AS BIGINT)"
