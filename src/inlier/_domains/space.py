"""Where a release's answers may lie: a type, narrowed by the user's hints, with its prior."""

from functools import lru_cache
from typing import NamedTuple

from inlier._domains.domain import Domain, Restricted
from inlier._domains.hints import hint_code
from inlier._domains.numbers import DecimalDomain, FloatDomain, IntegerDomain
from inlier._domains.pieces import ROOM
from inlier._domains.scalars import zone_of
from inlier._domains.strings import StringDomain
from inlier._domains.times import CalendarDomain, ClockDomain, DurationDomain
from inlier._domains.value_type import MAX_INTEGER_DIGITS, Code, Kind, TimeUnit, ValueType


class Space(NamedTuple):
    """Values are clamped to `lower` and `upper`, where those are not None, and answers lie between them."""

    value_type: ValueType
    lower: Code | None
    upper: Code | None
    domain: Domain


class UniformDomain:
    """The codes 0 .. count - 1, equally likely."""

    def __init__(self, count: int) -> None:
        self.size = count * ROOM

    def span(self, code: int) -> tuple[int, int]:
        return code * ROOM, (code + 1) * ROOM

    def decode(self, position: int) -> int:
        return position // ROOM

    def shortest_span(self, start: int, end: int) -> int:
        return ROOM


def space_for(value_type: ValueType, lower: object = None, upper: object = None) -> Space:
    """Check the hints, which are values of the column's kind or text that spells them."""
    if value_type.kind == "category" and not value_type.categories:
        raise ValueError("the column has no categories: declare them in its dtype")
    zone_of(value_type)  # An unknown zone is refused now, not after the charge.
    least, greatest = value_type.limits() or (None, None)
    if lower is not None:
        least = hint_code(lower, value_type, "lower")
    if upper is not None:
        greatest = hint_code(upper, value_type, "upper")
    if least is not None and greatest is not None and least > greatest:
        raise ValueError("no value of the column's type lies from lower to upper: widen or swap them")
    domain = _whole_domain(value_type)
    # Unbounded integers and decimals fill their domain, and their ends are slow to locate.
    fills_domain = value_type.kind in ("integer", "decimal") and not (value_type.bits or value_type.precision)
    if fills_domain:
        ends = (None if lower is None else least, None if upper is None else greatest)
    else:
        ends = (least, greatest)
    return Space(value_type, least, greatest, domain if ends == (None, None) else Restricted(domain, *ends))


def _whole_domain(value_type: ValueType) -> Domain:
    if value_type.kind == "category":
        return UniformDomain(len(value_type.categories))
    return _shared_domain(
        value_type.kind, value_type.bits, value_type.precision, value_type.scale, value_type.unit
    )


@lru_cache(maxsize=64)
def _shared_domain(
    kind: Kind, bits: int | None, precision: int | None, scale: int | None, unit: TimeUnit
) -> Domain:
    if kind == "number":
        return FloatDomain(bits or 64)
    if kind == "integer":
        return IntegerDomain(MAX_INTEGER_DIGITS if bits is None else len(str(1 << bits)))
    if kind == "decimal":
        return DecimalDomain() if precision is None else IntegerDomain(precision, scale or 0)
    if kind == "time":
        return ClockDomain()
    if kind == "duration":
        return DurationDomain(unit)
    if kind in ("date", "datetime"):
        return CalendarDomain(unit if kind == "datetime" else None)
    return StringDomain(text=kind == "text")
