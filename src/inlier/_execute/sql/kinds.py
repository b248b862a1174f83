"""Reading a column as another kind, inside the engine."""

from inlier._domains.value_type import TICKS_PER_SECOND, Kind, ValueType
from inlier._execute.sql.dialect import Dialect, SqlColumn, clamp
from inlier._readers.memory.cells import declared_type

_NUMERAL = "^[+-]?(([0-9]+([.][0-9]*)?|[.][0-9]+)(e[+-]?[0-9]{1,9})?|inf|infinity)$"
_LONGEST_NUMERAL = 1000
_DAY = 86_400 * 10**6


def as_kind(column: SqlColumn, kind: Kind | None, dialect: Dialect) -> SqlColumn:
    own = column.value_type
    if kind is None or kind == own.kind:
        return column
    return SqlColumn(declared_type(kind), _converted(column, kind, dialect))


def _converted(column: SqlColumn, kind: Kind, dialect: Dialect) -> str:
    own, text = column.value_type, column.text or ""
    match own.kind, kind:
        case "integer", "number":
            return f"CAST({column.code} AS {dialect.types['float']})"
        case "decimal", "number":
            return tidy_zero(dialect.nearest_float(text))
        case "text", "number":
            numeral = f"lower({dialect.trimmed(text)})"
            fits = f"length({text}) <= {_LONGEST_NUMERAL} AND {dialect.matches(numeral, _NUMERAL)}"
            return f"CASE WHEN {fits} THEN {tidy_zero(dialect.nearest_float(numeral))} END"
        case "category", "text" if text:
            return dialect.utf8(text)
        case "text", "bytes":
            return column.code
        case "datetime", "date":
            # An instant past the limits is past the calendar, in every zone.
            code, (least, greatest) = column.code, ValueType("datetime", unit=own.unit).limits() or (0, 0)
            first, last = ValueType("date").limits() or (0, 0)
            seconds = dialect.floored(code, TICKS_PER_SECOND[own.unit])
            local = wall_clock(seconds, str(own.zone or "UTC"), dialect)
            ends = f"WHEN {code} < {least} THEN {first} WHEN {code} > {greatest} THEN {last}"
            return f"CASE {ends} ELSE {dialect.floored(local, 86_400)} END"
        case "date", "datetime":
            return f"({clamp(column.code, *ValueType('date').limits() or (None, None))}) * {_DAY}"
    raise TypeError(
        f"{dialect.name} cannot read this {own.kind} column as {kind}: "
        "leave out kind (--kind), or cast the column in a query"
    )


def wall_clock(seconds: str, zone: str, dialect: Dialect) -> str:
    """Seconds since 1970 on the clocks of a zone that `known_zone` gave."""
    if zone[0] in "+-":
        return f"({seconds} {zone[0]} {int(zone[1:3]) * 3600 + int(zone[4:6]) * 60})"
    return seconds if zone == "UTC" else dialect.wall_clock(seconds, zone)


def tidy_zero(number: str) -> str:
    return f"CASE WHEN {number} = 0 THEN 0 ELSE {number} END"
