"""The optional `lower` and `upper`, rounded inward so that every answer lies within them."""

import math
from datetime import date, datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import Literal

import numpy as np

from inlier._domains.exact_values import DAY, as_decimal, clock_seconds, duration_seconds, instant_seconds
from inlier._domains.numbers import NARROW_FLOATS, nearest_float, shortest_repr
from inlier._domains.scalars import (
    canonical_decimal,
    clamped,
    from_code,
    scaled_integer,
    to_code,
    to_json_value,
    zone_of,
)
from inlier._domains.value_type import DECIMAL_MAX_EXPONENT, TEMPORAL_KINDS, TICKS_PER_SECOND, Code, ValueType

_WALL_CLOCK = ValueType("datetime", unit="s")
_EXPECTED = {
    "date": "a date, such as 2024-12-31",
    "datetime": "a time, such as 2024-12-31T18:00",
    "time": "a time of day, such as 18:00",
    "duration": "a duration, such as P2DT30M",
    "text": "text",
    "bytes": "bytes",
    "category": "one of the column's categories",
}


def hint_code(hint: object, value_type: ValueType, side: Literal["lower", "upper"]) -> Code:
    """The nearest code on the inner side of a hint. Past the type's far limit it is no valid code."""
    code = _rounded(hint, value_type, up=side == "lower")
    if code is None:
        error = ValueError if isinstance(hint, str | float) else TypeError
        expected = _EXPECTED.get(value_type.kind, "a number")
        given = hint.isoformat() if isinstance(hint, date | time) else repr(hint)
        raise error(f"{side} must be {expected}, to match the column, not {given:.60}")
    if (limits := value_type.limits()) is None:
        return code
    return max(code, limits[0]) if side == "lower" else min(code, limits[1])


def _rounded(hint: object, value_type: ValueType, *, up: bool) -> Code | None:
    kind = value_type.kind
    if kind == "category" and isinstance(hint, str) and hint not in value_type.categories:
        names = [to_json_value(code, value_type) for code in range(len(value_type.categories))]
        return names.index(hint) if hint in names else None
    if kind in ("text", "bytes", "category"):
        return to_code(hint.encode() if kind == "bytes" and isinstance(hint, str) else hint, value_type)
    if kind in TEMPORAL_KINDS:
        if (seconds := _seconds(hint, value_type)) is None:
            return None
        ticks = seconds / DAY if kind == "date" else seconds * TICKS_PER_SECOND[value_type.unit]
        return math.ceil(ticks) if up else math.floor(ticks)
    if (number := as_decimal(hint)) is None:
        return None
    if kind == "number":
        return _rounded_float(number, value_type.bits or 64, up=up)
    rounding = ROUND_CEILING if up else ROUND_FLOOR
    if kind == "integer" or value_type.precision is not None:
        return scaled_integer(number, value_type, rounding)
    code = canonical_decimal(number, rounding)
    if not code and number and (number > 0) == up:
        return Decimal((int(not up), (1,), -DECIMAL_MAX_EXPONENT))
    return code


def _rounded_float(number: Decimal, bits: int, *, up: bool) -> float:
    code = nearest_float(number, bits)
    # A float counts as its shortest repr, unless it equals the hint outright (2**60, say) or once widened.
    shown = Decimal(shortest_repr(code, bits))
    if number in (Decimal.from_float(code), Decimal(repr(code))) or (
        shown >= number if up else shown <= number
    ):
        return code
    width = NARROW_FLOATS.get(bits, np.float64)
    with np.errstate(all="ignore"):
        return float(np.nextafter(width(code), width(math.inf if up else -math.inf))) + 0.0


def _seconds(hint: object, value_type: ValueType) -> Fraction | None:
    if value_type.kind == "duration":
        return duration_seconds(hint)
    if value_type.kind == "time":  # 24:00 is the last time of the day, as it is in a cell
        seconds = clock_seconds(hint)
        return seconds and min(seconds, DAY - Fraction(1, 10**6))
    seconds = instant_seconds(hint, local=value_type.kind == "date")
    if seconds is None or (zone := zone_of(value_type)) is None:
        return seconds
    # A hint with no zone of its own is read on the column's clock.
    moment = datetime.fromisoformat(hint.strip()) if isinstance(hint, str) else hint
    if isinstance(moment, np.datetime64):
        moment = from_code(clamped(math.floor(seconds), _WALL_CLOCK), _WALL_CLOCK)
    if isinstance(moment, date) and getattr(moment, "tzinfo", None) is None:
        offset = datetime(*moment.timetuple()[:6], tzinfo=None).replace(tzinfo=zone).utcoffset()
        return seconds - (duration_seconds(offset) or 0)
    return seconds
