"""Terms that know their kind, and the arithmetic and calendar on them, lowered to integers and floats."""

from dataclasses import replace
from datetime import timezone
from typing import Any, NamedTuple

from inlier._domains.exact_values import DAY
from inlier._domains.scalars import zone_of
from inlier._domains.value_type import TICKS_PER_SECOND, ValueType
from inlier._query.groups import Naming, Period
from inlier._query.terms import (
    HUGE,
    LARGEST,
    TINY,
    Arithmetic,
    Cast,
    Constant,
    Months,
    Scalar,
    Tamed,
    WallClock,
    Within,
)

INTEGER, FLOAT, DATE = ValueType("integer", bits=64), ValueType("number", bits=64), ValueType("date")
WEEKDAY = ValueType(
    "category", categories=("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
)
CALENDAR_PARTS = ("year", "quarter", "month", "date", "weekday", "hour")

_NUMERIC, _MOMENTS = {"integer", "number"}, {"date", "datetime"}


class Quantity(NamedTuple):
    """A term whose values are codes of `value_type`, or else count a `period`."""

    term: Scalar
    value_type: ValueType
    period: Period | None = None

    @property
    def kind(self) -> str:
        return "condition" if self.term.type == "truth" else self.period or self.value_type.kind

    @property
    def naming(self) -> Naming:
        return Naming(self.value_type, self.period)


def aligned(left: Quantity, right: Quantity) -> tuple[Quantity, Quantity] | None:
    """The two on one scale, if they can be compared."""
    kinds = {left.kind, right.kind}
    if kinds == _NUMERIC:
        return _as_float(left), _as_float(right)
    if kinds == _MOMENTS:
        left, right = _local(left), _local(right)
    if left.kind != right.kind or left.kind == "condition":
        return None
    one, other = left.value_type, right.value_type
    if one.categories != other.categories or (one.zone is None) != (other.zone is None):
        return None
    return _in_one_unit(left, right)


def calculated(operator: Any, left: Quantity, right: Quantity) -> Quantity | None:
    """None if the operator does not apply to these kinds."""
    if {left.kind, right.kind} <= _NUMERIC:
        if left.kind == right.kind == "integer" and operator != "/":
            return Quantity(Arithmetic(operator, left.term, right.term, "integer"), INTEGER)
        return _float_result(operator, left, right)
    if operator in "+*" and (left.kind == "integer" or right.kind in {*_MOMENTS, "time"}):
        left, right = right, left
    match left.kind, operator, right.kind:
        case ("date", "+" | "-", "integer") | ("duration", "*", "integer"):
            return _integer_result(operator, left, right, left.value_type)
        case "date" | "datetime" | "time" | "duration", "+" | "-", "duration":
            left, right = _in_one_unit(_local(left) if left.kind == "date" else left, right)
            return _integer_result(operator, left, right, left.value_type)
        case "duration", "/", "duration":
            return _float_result("/", *_in_one_unit(left, right))
        case "date" | "datetime" | "time", "-", "date" | "datetime" | "time" if pair := aligned(left, right):
            elapsed = ValueType("duration", unit=pair[0].value_type.unit)
            return _integer_result("-", *pair, INTEGER if pair[0].kind == "date" else elapsed)
    return None


def calendar_part(part: str, moment: Quantity) -> Quantity:
    """One of `CALENDAR_PARTS` of a date or a time, on the column's own clock."""
    days = moment.term
    if moment.kind != "date":
        local = _local(moment)
        hours = _by("//", local.term, 3600 * TICKS_PER_SECOND[local.value_type.unit])
        if part == "hour":
            return Quantity(_by("%", hours, 24), INTEGER)
        days = _by("//", hours, 24)
    if part == "date":
        return Quantity(days, DATE)
    if part == "weekday":  # 1970 began on a Thursday
        return Quantity(_by("%", _by("+", days, 3), 7), WEEKDAY)
    if part == "month":
        return Quantity(Months(days), INTEGER, "month")
    if part == "quarter":
        return Quantity(_by("//", Months(days), 3), INTEGER, "quarter")
    return Quantity(_by("//", Months(days), 12), INTEGER)


def _by(operator: Any, term: Scalar, number: int) -> Scalar:
    does_nothing = number == (0 if operator == "+" else 1)
    return term if does_nothing else Arithmetic(operator, term, Constant(number, "integer"), "integer")


def _integer_result(operator: Any, left: Quantity, right: Quantity, value_type: ValueType) -> Quantity:
    term: Scalar = Arithmetic(operator, left.term, right.term, "integer")
    least, greatest = value_type.limits() or (0, 0)
    return Quantity(term if greatest == LARGEST else Within(term, least, greatest), value_type)


def _as_float(number: Quantity) -> Quantity:
    return number if number.term.type == "float" else Quantity(Cast(number.term, "float"), FLOAT)


def _float_result(operator: Any, left: Quantity, right: Quantity) -> Quantity:
    first, second = (_tamed(_as_float(side).term) for side in (left, right))
    return Quantity(Tamed(Arithmetic(operator, first, second, "float")), FLOAT)


def _tamed(term: Scalar) -> Scalar:
    is_modest = (
        isinstance(term, Constant) and isinstance(term.value, float) and TINY <= abs(term.value) <= HUGE
    )
    return term if is_modest or isinstance(term, Tamed | Cast) else Tamed(term)


def _in_one_unit(left: Quantity, right: Quantity) -> tuple[Quantity, Quantity]:
    """Microseconds, if the units differ: unlike nanoseconds, they reach every year."""
    if left.value_type.unit == right.value_type.unit:
        return left, right
    return _in_microseconds(left), _in_microseconds(right)


def _in_microseconds(time: Quantity) -> Quantity:
    per_second = TICKS_PER_SECOND[time.value_type.unit]
    term = _by("//", time.term, 1000) if per_second > 10**6 else _by("*", time.term, 10**6 // per_second)
    return Quantity(term, replace(time.value_type, unit="us"))


def _local(moment: Quantity) -> Quantity:
    """What a clock on the wall shows: a date's midnight, or a time in its zone (to the second, if named)."""
    seconds, value_type = ValueType("datetime", unit="s"), moment.value_type
    if moment.kind == "date":
        return Quantity(_by("*", moment.term, DAY), seconds)
    zone, per_second = zone_of(value_type), TICKS_PER_SECOND[value_type.unit]
    if zone is None:
        return moment
    if isinstance(zone, timezone):
        offset = round(zone.utcoffset(None).total_seconds()) * per_second
        return Quantity(_by("+", moment.term, offset), replace(value_type, zone=None))
    return Quantity(WallClock(_by("//", moment.term, per_second), value_type.zone), seconds)
