"""Priors for dates, times and durations: whole calendar units before their parts."""

import calendar
import math
from collections.abc import Sequence
from datetime import date

from inlier._domains.pieces import Bands, Grids, Signed, heavy_tailed, without_trailing_zeros
from inlier._domains.value_type import TimeUnit

EPOCH_ORDINAL = date(1970, 1, 1).toordinal()

# Constants, not the clock: the prior must be the same on every day.
_LIKELIEST_YEAR, _YEAR_WIDTH = 2010, 40
_CLOCK_PLACES: dict[TimeUnit | None, int] = {None: 0, "s": 3, "ms": 4, "us": 5, "ns": 6}
_CLOCK_RADICES = (24, 60, 60, 1000, 1000, 1000)
_DAY_DIGITS = 9


def _split(number: int, radices: Sequence[int]) -> tuple[int, list[int]]:
    """What is left above the given places, and the digit in each."""
    digits = []
    for radix in reversed(radices):
        number, digit = divmod(number, radix)
        digits.append(digit)
    return number, digits[::-1]


def _join(number: int, digits: Sequence[int], radices: Sequence[int]) -> int:
    for place, radix in enumerate(radices):
        number = number * radix + (digits[place] if place < len(digits) else 0)
    return number


class CalendarDomain:
    """Ticks of `unit` in years 1 to 9999, or days if there is no unit. Every month has 31 slots."""

    def __init__(self, unit: TimeUnit | None) -> None:
        self._clock = _CLOCK_RADICES[: _CLOCK_PLACES[unit]]
        grids = Grids((1, 12, 31, *self._clock), (1, 1, 4, *[2] * len(self._clock)))
        weights = heavy_tailed(range(1, 10_000), _LIKELIEST_YEAR, _YEAR_WIDTH)
        self._years = Bands(weights, lambda _: grids, grids.size)
        self.size = self._years.size

    def span(self, code: int) -> tuple[int, int]:
        days, clock = _split(code, self._clock)
        day = date.fromordinal(days + EPOCH_ORDINAL)
        return self._years.span(day.year - 1, without_trailing_zeros([0, day.month - 1, day.day - 1, *clock]))

    def decode(self, position: int) -> int:
        band, digits = self._years.decode(position)
        _, month, day, *clock = digits + [0] * (3 - len(digits))
        last_day = calendar.monthrange(band + 1, month + 1)[1] - 1
        if day > last_day:
            day, clock = last_day, [radix - 1 for radix in self._clock]
        return _join(date(band + 1, month + 1, day + 1).toordinal() - EPOCH_ORDINAL, clock, self._clock)

    def shortest_span(self, start: int, end: int) -> int:
        return self._years.shortest_span(start, end)


class ClockDomain:
    """Microseconds since midnight. Every hour is as likely as another."""

    def __init__(self) -> None:
        self._radices = _CLOCK_RADICES[: _CLOCK_PLACES["us"]]
        grids = Grids(self._radices, (2, 4, 2, 1, 1))
        self._day = Bands([1], lambda _: grids, grids.size)
        self.size = self._day.size

    def span(self, code: int) -> tuple[int, int]:
        return self._day.span(0, without_trailing_zeros(_split(code, self._radices)[1]))

    def decode(self, position: int) -> int:
        return _join(0, self._day.decode(position)[1], self._radices)

    def shortest_span(self, start: int, end: int) -> int:
        return self._day.shortest_span(start, end)


class DurationDomain:
    """A sign, the largest unit that is not zero (1,000 days, hours, microseconds, ...), then its parts."""

    def __init__(self, unit: TimeUnit) -> None:
        self._radices = (10,) * _DAY_DIGITS + _CLOCK_RADICES[: _CLOCK_PLACES[unit]]
        places = len(self._radices)
        grids = [Grids(self._radices[-length:], [1] * length, least=1) for length in range(1, places + 1)]
        hours = _CLOCK_PLACES[unit] - 1
        bands = Bands(
            heavy_tailed(range(places), hours, 3), grids.__getitem__, math.lcm(*(g.size for g in grids))
        )
        self._line = Signed(bands)
        self.size = self._line.size

    def span(self, code: int) -> tuple[int, int]:
        if not code:
            return self._line.zero
        _, digits = _split(abs(code), self._radices)
        while not digits[0]:
            del digits[0]
        return self._line.span(code < 0, len(digits) - 1, without_trailing_zeros(digits))

    def decode(self, position: int) -> int:
        sign, band, digits = self._line.decode(position)
        return sign * _join(0, digits, self._radices[-band - 1 :])

    def shortest_span(self, start: int, end: int) -> int:
        return self._line.shortest_span(start, end)
