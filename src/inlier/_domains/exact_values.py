"""Single Python values, or the text that spells them, as exact numbers and exact seconds."""

import numbers
import re
from datetime import date, datetime, time, timedelta
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

import numpy as np

from inlier._domains.times import EPOCH_ORDINAL
from inlier._domains.value_type import MAX_INTEGER_DIGITS

DAY = 86_400
# 08:00, 8:00:30.5, 14h30, 1:02 PM or 1 pm. A bare hour is a time only with its `half`.
CLOCK = (
    r"(?i)^(?P<hour>[0-9]{1,2})(?:[:h](?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?)?)?"
    r"[ \u00a0\u202f]?(?:(?P<half>[ap])\.? ?m\.?|uhr)?$"
)

_NUMERAL = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,9})?|inf|infinity)", re.ASCII | re.I)
_ISO_DURATION = re.compile(
    r"(-?)P(?=.)(?:(\d+)W)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?", re.ASCII
)
_NANOSECONDS = re.compile(r":\d\d[.,]\d{6}(\d{1,3})", re.ASCII)
_BEYOND_ANY_LIMIT = 4 * MAX_INTEGER_DIGITS  # in bits
_SECONDS_IN = {"W": 7 * DAY, "D": DAY, "h": 3600, "m": 60} | {
    unit: Fraction(1, 1000**power) for power, unit in enumerate(("s", "ms", "us", "ns", "ps", "fs", "as"))
}


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text.strip()) is not None


def as_decimal(value: object) -> Decimal | None:
    """The number that a value is, a float being its shortest repr; None for NaN and for anything else."""
    if isinstance(value, str):
        return Decimal(value.strip()) if is_numeral(value) else None
    if isinstance(value, np.timedelta64):  # NumPy counts these as integers
        return None
    if isinstance(value, numbers.Integral | np.bool_):
        whole = int(value)
        if whole.bit_length() > _BEYOND_ANY_LIMIT:
            return Decimal("Infinity" if whole > 0 else "-Infinity")
        return Decimal(whole)
    if isinstance(value, Fraction):
        return Context(prec=80, Emax=MAX_EMAX, Emin=MIN_EMIN).divide(value.numerator, value.denominator)
    if isinstance(value, float):
        value = Decimal(float.__repr__(value))
    elif isinstance(value, np.floating):
        value = Decimal(np.format_float_scientific(value))
    return value if isinstance(value, Decimal) and not value.is_nan() else None


def instant_seconds(value: object, *, local: bool = False) -> Fraction | None:
    """Seconds since 1970 of a date or time, in UTC if it has a zone, unless its `local` reading is wanted."""
    if isinstance(value, np.datetime64):
        if np.datetime_data(value.dtype)[0] in ("Y", "M"):
            value = value.astype("M8[D]")
        return _numpy_seconds(value)
    nanoseconds = getattr(value, "nanosecond", 0)
    if isinstance(value, str):
        if finer := _NANOSECONDS.search(value):
            nanoseconds = int(finer[1].ljust(3, "0"))
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            return None
    if not isinstance(value, date) or value != value:
        return None
    seconds = Fraction((value.toordinal() - EPOCH_ORDINAL) * DAY)
    if isinstance(value, datetime):
        seconds += value.hour * 3600 + value.minute * 60 + value.second
        seconds += Fraction(value.microsecond * 1000 + nanoseconds, 10**9)
        if not local and (offset := value.utcoffset()):
            seconds -= _timedelta_seconds(offset)
    return seconds


def clock_seconds(value: object) -> Fraction | None:
    """Seconds since midnight of a time of day, as its clock reads. 24:00 is the end of the day."""
    if isinstance(value, time):
        return value.hour * 3600 + value.minute * 60 + value.second + Fraction(value.microsecond, 10**6)
    if not isinstance(value, str) or not (parts := re.match(CLOCK, value.strip())):
        return None
    hour, half = int(parts["hour"]), parts["half"]
    if not (1 <= hour <= 12 if half else parts["minute"]):
        return None
    hour = hour % 12 + 12 * (half in "pP") if half else hour
    seconds = Fraction(f"{parts['second'] or 0}.{parts['fraction'] or 0}")
    seconds += hour * 3600 + int(parts["minute"] or 0) * 60
    return seconds if seconds <= DAY else None


def duration_seconds(value: object) -> Fraction | None:
    """The length of a duration, or of ISO 8601 text with no months or years."""
    if isinstance(value, np.timedelta64):
        return _numpy_seconds(value)
    if isinstance(value, timedelta):
        return _timedelta_seconds(value)
    if isinstance(value, str) and len(value) < 100 and (parts := _ISO_DURATION.fullmatch(value.strip())):
        sizes = zip(parts.groups()[1:], (7 * DAY, DAY, 3600, 60, 1), strict=True)
        seconds = sum((Fraction(count) * size for count, size in sizes if count), Fraction(0))
        return -seconds if parts[1] else seconds
    return None


def _timedelta_seconds(value: timedelta) -> Fraction:
    nanoseconds = value.microseconds * 1000 + getattr(value, "nanoseconds", 0)
    return value.days * DAY + value.seconds + Fraction(nanoseconds, 10**9)


def _numpy_seconds(value: np.datetime64 | np.timedelta64) -> Fraction | None:
    unit, step = np.datetime_data(value.dtype)
    if np.isnat(value) or unit not in _SECONDS_IN:
        return None
    return Fraction(int(value.astype(np.int64)) * step * _SECONDS_IN[unit])
