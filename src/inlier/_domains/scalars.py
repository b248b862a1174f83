"""Single values to codes, and codes back to Python values and to JSON."""

import base64
import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

from inlier._domains.exact_values import DAY, as_decimal, clock_seconds, duration_seconds, instant_seconds
from inlier._domains.numbers import nearest_float, shortest_repr
from inlier._domains.strings import valid_text
from inlier._domains.times import EPOCH_ORDINAL
from inlier._domains.value_type import (
    DECIMAL_DIGITS,
    DECIMAL_MAX_EXPONENT,
    MAX_BYTES,
    MAX_INTEGER_DIGITS,
    TICKS_PER_SECOND,
    Code,
    ValueType,
)

# The thread's own decimal context is the caller's business: it may round, or trap.
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])

_LONGEST_NUMERAL = 1000
_OFFSET = re.compile(r"([+-])([01]\d|2[0-3])(?::?([0-5]\d))?")
_EPOCH = datetime(1970, 1, 1)
_CANONICAL = ValueType("decimal")
_SECONDS_OF: dict[str, Callable[[object], Fraction | None]] = {
    "datetime": instant_seconds,
    "time": clock_seconds,
    "duration": duration_seconds,
}


def clamped(code: Code, value_type: ValueType) -> Code:
    limits = value_type.limits()
    return code if limits is None else min(max(code, limits[0]), limits[1])


def canonical_decimal(number: Decimal, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    """Clamp and round to the finite set of decimals that have no fixed scale."""
    number = Context(DECIMAL_DIGITS, rounding, MIN_EMIN, MAX_EMAX, traps=[]).plus(clamped(number, _CANONICAL))
    return number if number and number.adjusted() >= -DECIMAL_MAX_EXPONENT else Decimal(0)


def scaled_integer(number: Decimal, value_type: ValueType, rounding: str = ROUND_HALF_EVEN) -> int:
    """The code of an integer or a fixed-scale decimal; just past any limit if the number is huge."""
    number = number.scaleb(value_type.scale or 0, EXACT)
    if number and (number.is_infinite() or number.adjusted() >= MAX_INTEGER_DIGITS):
        beyond: int = 10**MAX_INTEGER_DIGITS
        return beyond if number > 0 else -beyond
    return int(number.to_integral_value(rounding, EXACT))


def to_code(value: object, value_type: ValueType) -> Code | None:
    """The code of one cell, or None if it is missing or does not fit. No value makes this raise."""
    try:
        code = _convert(value, value_type)
        return None if code is None else clamped(code, value_type)
    except Exception:  # An arbitrary object can fail in any way, and a failure would reveal it.
        return None


def _convert(value: object, value_type: ValueType) -> Code | None:
    kind = value_type.kind
    if kind == "text":
        return (
            value[:MAX_BYTES].encode(errors="surrogatepass")[:MAX_BYTES] if isinstance(value, str) else None
        )
    if kind == "bytes":
        return bytes(value[:MAX_BYTES]) if isinstance(value, bytes | bytearray) else None
    if kind == "category":
        return value_type.categories.index(value)
    if kind == "date":
        seconds = instant_seconds(value, local=True)
        return None if seconds is None else seconds // DAY
    if kind in _SECONDS_OF:
        seconds = _SECONDS_OF[kind](value)
        return None if seconds is None else math.floor(seconds * TICKS_PER_SECOND[value_type.unit])
    if kind == "integer" and type(value) is int:
        return value
    if kind == "number" and type(value) is float and value_type.bits in (None, 64):
        return value + 0.0 if value == value else None
    if isinstance(value, str) and len(value) > (
        MAX_INTEGER_DIGITS + 1 if kind == "integer" else _LONGEST_NUMERAL
    ):
        return None
    if (number := as_decimal(value)) is None:
        return None
    if kind == "number":
        return nearest_float(number, value_type.bits or 64)
    if kind == "decimal" and value_type.precision is None:
        return canonical_decimal(number)
    if kind == "integer" and number != number.to_integral_value(context=EXACT):
        return None
    return scaled_integer(number, value_type)


def zone_of(value_type: ValueType) -> tzinfo | None:
    zone = value_type.zone
    if not isinstance(zone, str):
        return zone
    if offset := _OFFSET.fullmatch(zone):
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return UTC if zone in ("UTC", "Z") else ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"the time zone {zone!r} is not known here: convert the column to UTC, or install tzdata"
        ) from None


def from_code(code: Code, value_type: ValueType) -> Any:
    """A plain Python value. Its times stop at microseconds, and are rounded down to them."""
    kind = value_type.kind
    if kind == "text":
        return valid_text(code)
    if kind == "category":
        return value_type.categories[code]
    if kind == "decimal":
        if value_type.precision is not None:
            return Decimal(code).scaleb(-(value_type.scale or 0), EXACT)
        # One spelling for each value: 100, not 1E+2 or 100.0.
        number = code.normalize(EXACT)
        return Decimal(format(number, "f")) if number.adjusted() < DECIMAL_DIGITS else number
    if kind == "date":
        return date.fromordinal(code + EPOCH_ORDINAL)
    if kind == "time":
        return (_EPOCH + timedelta(microseconds=code)).time()
    if kind in ("datetime", "duration"):
        elapsed = timedelta(microseconds=code * 10**6 // TICKS_PER_SECOND[value_type.unit])
        if kind == "duration":
            return elapsed
        zone = zone_of(value_type)
        return _EPOCH + elapsed if zone is None else (_EPOCH + elapsed).replace(tzinfo=UTC).astimezone(zone)
    return code


def to_json_value(code: Code, value_type: ValueType) -> float | int | str:
    """A JSON value that loses nothing: text wherever a JSON number would."""
    kind = value_type.kind
    if kind == "number":
        return repr(code) if math.isinf(code) else float(shortest_repr(code, value_type.bits or 64))
    if kind == "integer":
        return int(code) if abs(code) <= 2**53 else str(Decimal(code))
    if kind == "bytes":
        return base64.b64encode(code).decode()
    if kind == "duration":
        return _iso_duration(code, TICKS_PER_SECOND[value_type.unit])
    value = from_code(code, value_type)
    if kind == "decimal":
        return format(value, "f" if abs(value.adjusted()) < 100 else "e")
    if kind == "datetime" and value_type.unit == "ns" and code % 1000:
        text: str = value.isoformat(timespec="microseconds")
        return f"{text[:26]}{code % 1000:03}{text[26:]}"
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _iso_duration(ticks: int, per_second: int) -> str:
    seconds, fraction = divmod(abs(ticks), per_second)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    decimals = f".{fraction * 10**9 // per_second:09}".rstrip("0") if fraction else ""
    clock = (f"{hours}H" if hours else "") + (f"{minutes}M" if minutes else "")
    if seconds or fraction or not ticks:
        clock += f"{seconds}{decimals}S"
    return ("-P" if ticks < 0 else "P") + (f"{days}D" if days else "") + (f"T{clock}" if clock else "")
