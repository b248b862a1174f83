"""PostgreSQL's types as codes, and its SQL. Only CASE fixes an order of evaluation, so every guard is one."""

from collections.abc import Sequence

from inlier._domains.value_type import BOOLEAN, DECIMAL_DIGITS, DECIMAL_MAX_EXPONENT, MAX_BYTES, ValueType
from inlier._execute.sql.dialect import Dialect, SqlColumn, clamp, storage_of
from inlier._query.keys import BLANKS
from inlier._query.terms import LARGEST

TEXT_TYPES = frozenset({"text", "varchar", "bpchar", "name", "citext", "uuid"})

_INTEGER_BITS = {"int2": 16, "int4": 32, "int8": 64}
# Well-formed UTF-8 (RFC 3629, section 4). Each # starts a byte, and T is any trailing byte.
_UTF8 = (
    (
        "^(?:[#01-#7f]|[#c2-#df]T|#e0[#a0-#bf]T|[#e1-#ec#ee#ef]TT|#ed[#80-#9f]T"
        "|#f0[#90-#bf]TT|[#f1-#f3]TTT|#f4[#80-#8f]TT)*$"
    )
    .replace("T", "[#80-#bf]")
    .replace("#", "\\\\x")
)


class PostgresDialect(Dialect):
    name = "PostgreSQL"
    types = {  # noqa: RUF012
        "float": "float8",
        "integer": "int8",
        "wide": "numeric",
        "decimal": "numeric",
        "bytes": "bytea",
    }
    fence = "OFFSET 0"
    rescans = True
    _blanks = BLANKS

    def trimmed(self, text: str) -> str:
        return f"nullif(btrim({text}, {' || '.join(f'chr({ord(blank)})' for blank in self._blanks)}), '')"

    def composed(self, text: str) -> str:
        return f"CASE WHEN octet_length({text}) = length({text}) THEN {text} ELSE normalize({text}, NFC) END"

    def utf8(self, text: str) -> str:
        return f"convert_to({text}, 'UTF8')"

    def decoded(self, data: str) -> str:
        return f"convert_from({data}, 'UTF8')"

    def cut(self, data: str) -> str:
        return f"substring({data} FROM 1 FOR {MAX_BYTES})"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ '{pattern}'"

    def hashed(self, *parts: str) -> str:
        return f"sha256(record_send(ROW({', '.join(parts)})))"

    def word(self, hashed: str) -> str:
        return f"('x' || encode(substring({hashed} FROM 1 FOR 4), 'hex'))::bit(32)::int8"

    def quotient(self, dividend: str, divisor: str) -> str:
        return f"div({dividend}, {divisor})"

    def divided(self, dividend: str, divisor: int | str) -> str:
        return f"({dividend} / {divisor})"

    def wall_clock(self, instant: str, zone: str) -> str:
        # Not AT TIME ZONE, which takes CET and the like for abbreviations with no summer time. The zone is
        # the session's, as that is the only one that a column can have.
        return f"extract(epoch FROM to_timestamp({instant})::timestamp)::int8"

    def nearest_float(self, numeral: str) -> str:
        # A cast raises where a float would overflow or underflow, and so does a numeric far beyond that.
        tamed = f"regexp_replace({numeral}, '(?<=e|e[+-])0*[1-9][0-9]{{4,}}$', '9999')"
        return (
            f"(SELECT CASE WHEN x = 'NaN' THEN NULL WHEN abs(x) >= {2**1024 - 2**970} "
            f"THEN sign(x)::float8 * 'Infinity' WHEN abs(x) * {2**1075} <= 1 THEN 0 "
            f"ELSE x::float8 END FROM (SELECT {tamed}::numeric AS x OFFSET 0) AS parsed)"
        )

    def canonical(self, number: str) -> str:
        half = DECIMAL_DIGITS // 2
        largest = f"{'9' * DECIMAL_DIGITS}e{DECIMAL_MAX_EXPONENT + 1 - DECIMAL_DIGITS}"
        # Scaled to a whole number, a value's length gives its exponent.
        shift = DECIMAL_MAX_EXPONENT + 2
        places = f"{DECIMAL_DIGITS + shift} - length(trunc(abs(x) * 1e{shift})::text)"
        # round() sends a tie away from zero, where it should go to the even digit.
        rounded = (
            "CASE WHEN 2 * x = trunc(x, places) + round(x, places) "
            "AND mod(trunc(x, places) * ('1e' || places)::numeric, 2) = 0 "
            "THEN trunc(x, places) ELSE round(x, places) END"
        )
        return (
            f"CASE WHEN abs({number}) < 1e{half} AND scale({number}) <= {half} THEN {number} "
            f"WHEN {number} IS NOT NULL THEN ("
            f"SELECT CASE WHEN abs(y) < 1e-{DECIMAL_MAX_EXPONENT} THEN 0 ELSE trim_scale(y) END "
            f"FROM (SELECT {rounded} AS y FROM (SELECT x, {places} AS places "
            f"FROM (SELECT {clamp(number, f'-{largest}', largest)} AS x) AS a "
            "OFFSET 0) AS b OFFSET 0) AS c) END"
        )


class Latin1Dialect(PostgresDialect):
    """Its text is composed already, and has few of the blanks."""

    _blanks = BLANKS.encode("latin-1", "ignore").decode("latin-1")
    composed = Dialect.composed


class UnencodedDialect(PostgresDialect):
    """An SQL_ASCII database stores bytes unchecked. They are read as UTF-8, as on the other engines."""

    composes, composed = False, Dialect.composed  # `normalize` needs a UTF8 database.

    def trimmed(self, text: str) -> str:
        blank = "|".join("".join(f"\\\\x{byte:x}" for byte in blank.encode()) for blank in BLANKS)
        trimmed = f"regexp_replace({text}, E'^(?:{blank})+|(?:{blank})+$', '', 'g')"
        return f"CASE WHEN {text} ~ E'{_UTF8}' THEN nullif({trimmed}, '') END"

    def utf8(self, text: str) -> str:
        return f"convert_to({text}, 'SQL_ASCII')"

    def decoded(self, data: str) -> str:
        return f"convert_from({data}, 'SQL_ASCII')"


POSTGRES = PostgresDialect()
# In other encodings some stored bytes have no UTF-8 form, and converting them would raise.
TEXT_DIALECTS = {"UTF8": POSTGRES, "LATIN1": Latin1Dialect(), "SQL_ASCII": UnencodedDialect()}


def postgres_column(
    cell: str, type_name: str, modifier: int, zone: str, dialect: Dialect
) -> SqlColumn | None:
    """The column that the expression `cell` holds, or None if its type has no code."""
    text = as_text(cell)
    if type_name in ("float4", "float8"):
        code = f"(nullif({cell}::float8, 'NaN') + 0)"  # -0 + 0 is 0
        return SqlColumn(ValueType("number", bits=32 if type_name == "float4" else 64), code)
    if type_name in _INTEGER_BITS:
        return SqlColumn(ValueType("integer", bits=_INTEGER_BITS[type_name]), f"{cell}::int8")
    if type_name == "numeric":
        return _numerics(cell, modifier)
    if type_name in TEXT_TYPES:
        return SqlColumn(ValueType("text"), dialect.utf8(text), text)
    if type_name == "bytea":
        return SqlColumn(ValueType("bytes"), f"{cell}::bytea")
    if type_name == "bool":
        return SqlColumn(BOOLEAN, f"{cell}::bool::int4::int8")
    if type_name == "date":
        return SqlColumn(ValueType("date"), _near_present(cell, f"({cell} - DATE '1970-01-01')::int8"))
    if type_name in ("timestamp", "timestamptz"):
        value_type = ValueType("datetime", zone=zone if type_name == "timestamptz" else None)
        return SqlColumn(value_type, _near_present(cell, f"(extract(epoch FROM {cell}) * 1000000)::int8"))
    if type_name == "time":
        return SqlColumn(ValueType("time"), f"(extract(epoch FROM {cell}) * 1000000)::int8")
    if type_name == "interval":
        return SqlColumn(ValueType("duration"), _microseconds(cell))
    return None


def enum_column(cell: str, labels: Sequence[str], dialect: Dialect) -> SqlColumn:
    # The labels are fixed here: ALTER TYPE could otherwise renumber them between passes.
    listed = ", ".join(f"decode('{label.encode().hex()}', 'hex')" for label in labels)
    code = f"(array_position(ARRAY[{listed}]::bytea[], {dialect.utf8(as_text(cell))}) - 1)::int8"
    return SqlColumn(ValueType("category", categories=tuple(labels)), code, as_text(cell))


def as_text(cell: str) -> str:
    return f'({cell}::text COLLATE "C")'


def _numerics(cell: str, modifier: int) -> SqlColumn:
    precision, scale = (modifier - 4) >> 16, (modifier - 4) & 0xFFFF
    number = f"nullif({cell}::numeric, 'NaN')"
    if modifier < 4 or scale > precision:  # A negative scale, too, reads as a large one.
        return SqlColumn(ValueType("decimal"), f"trim_scale({number})", as_text(cell))
    value_type = ValueType("decimal", precision=precision, scale=scale)
    code = f"trunc({number} * 1e{scale})::{POSTGRES.types[storage_of(value_type)]}"
    return SqlColumn(value_type, code, as_text(cell))


def _microseconds(interval: str) -> str:
    """From its stored fields, since `extract` can raise. A month is 30 days, as in comparisons."""
    fields = f"interval_send({interval})"
    time, days, months = (
        f"('x' || encode(substring({fields}, {at}, {size}), 'hex'))::bit({8 * size})::int{size}"
        for at, size in ((1, 8), (9, 4), (13, 4))
    )
    ticks = f"({months}::numeric * 30 + {days}) * {86_400 * 10**6} + {time}"
    return f"CASE WHEN {interval} IS NOT NULL THEN greatest(least({ticks}, {LARGEST}), -{LARGEST})::int8 END"


def _near_present(cell: str, code: str) -> str:
    return (
        f"CASE WHEN {cell} < '0002-01-01 BC' THEN -{LARGEST} "
        f"WHEN {cell} > '10001-01-01' THEN {LARGEST} ELSE {code} END"
    )
