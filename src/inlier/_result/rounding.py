"""Released values as a person reads them, in every table alike. JSON and CSV keep every digit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from statistics import median_low
from typing import Any, NamedTuple, Self

from inlier._domains.scalars import EXACT, clamped, from_code, to_json_value
from inlier._domains.value_type import MEASURABLE_KINDS, NUMERIC_KINDS, TICKS_PER_SECOND, ValueType
from inlier._result.document import code_of
from inlier._text import printable

CLOCK_KINDS = ("datetime", "duration", "time")
SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
DOWN, NEAREST, UP = -1, 0, 1

_ONE, _MINUTE, _HOUR = Decimal(1), Decimal(60), Decimal(3600)
_TENTH_OF_A_PERCENT = Decimal("0.001")
_WHOLE_MINUTE = re.compile(r"(?<=\d\d:\d\d):00(?=$|[-+])")


class Mark(NamedTuple):
    """A released value and the ends of its interval, as in the JSON."""

    low: Any
    value: Any
    high: Any

    def known(self) -> list[Any]:
        return [each for each in self if each is not None]


class ShownValue(NamedTuple):
    text: str
    value: Any = None  # the Decimal, date or time that `text` spells, if it spells one


def magnitude(value: Any, value_type: ValueType) -> Decimal:
    """A value of a measured kind as an exact number: dates in days, and times in seconds."""
    if value_type.kind in NUMERIC_KINDS:
        return Decimal(str(value))
    code: Any = code_of(value, value_type)
    return EXACT.divide(code, _ticks(value_type))


def _ticks(value_type: ValueType) -> int:
    return TICKS_PER_SECOND[value_type.unit] if value_type.kind in CLOCK_KINDS else 1


@dataclass(frozen=True)
class Rounding:
    """One step for all the values of a table, so that they can be compared at a glance."""

    value_type: ValueType
    step: Decimal | None = None  # None keeps every digit
    is_fixed: bool = False  # otherwise a value far smaller than the rest gets a finer step
    is_share: bool = False
    has_commas: bool = False
    is_lossy: bool = False

    @classmethod
    def of(
        cls,
        value_type: ValueType,
        marks: Sequence[Mark],
        *,
        step: float | None = None,
        is_exact: bool = False,
        is_share: bool = False,
    ) -> Self:
        """By `step` if there is one, or else to the digits that mean something."""
        if value_type.kind not in MEASURABLE_KINDS:
            return cls(value_type)
        found = [Mark(*(_finite(each, value_type) for each in mark)) for mark in marks]
        found = [mark for mark in found if mark.value is not None]
        sizes = [each for mark in found for each in mark.known()]
        if is_fixed := step is not None or is_share:
            chosen: Decimal | None = _TENTH_OF_A_PERCENT if step is None else Decimal(repr(step))
        else:
            chosen = None if is_exact or not found else _suited_step(found, value_type.kind)
        has_commas = any(size.copy_abs() >= 10_000 for size in sizes)  # smaller numbers may be years
        is_lossy = any(_rounded(size, chosen, UP) != size for size in sizes)
        return cls(value_type, chosen, is_fixed, is_share, has_commas, is_lossy)

    def cells(self, mark: Mark, direction: int = NEAREST) -> list[ShownValue | None]:
        """The low end, the value and the high end. Ends move outwards, so an interval keeps its coverage."""
        if self.value_type.kind not in MEASURABLE_KINDS:
            return [None if each is None else ShownValue(printable(str(each))) for each in mark]
        sizes = [None if each is None else magnitude(each, self.value_type) for each in mark]
        step = self.step
        largest = max((size.copy_abs() for size in sizes if size and size.is_finite()), default=None)
        if (
            step
            and largest
            and largest < 10 * step
            and not self.is_fixed
            and self.value_type.kind in NUMERIC_KINDS
        ):
            step = min(step, max(_digit(largest, 2), _last_digit(sizes)))
        return [
            None if size is None else self._cell(_rounded(size, step, way), step)
            for size, way in zip(sizes, (DOWN, direction, UP), strict=True)
        ]

    def _cell(self, size: Decimal, step: Decimal | None) -> ShownValue:
        value_type = self.value_type
        if size.is_infinite():
            return ShownValue("inf" if size > 0 else "-inf")
        if value_type.kind in NUMERIC_KINDS:
            return ShownValue(self._numeral(size, step), size)
        code = clamped(int(EXACT.multiply(size, _ticks(value_type))), value_type)
        if value_type.kind == "duration":
            return ShownValue(_duration(size, step), from_code(code, value_type))
        text = str(to_json_value(code, value_type)).replace("T", " ")
        return ShownValue(
            _WHOLE_MINUTE.sub("", text) if _in_minutes(step) else text, from_code(code, value_type)
        )

    def _numeral(self, size: Decimal, step: Decimal | None) -> str:
        if size and self.value_type.kind != "integer" and not -10 < size.adjusted() < 16:
            return f"{size.normalize(EXACT):e}"
        places = _places(step or size)
        if self.is_share:
            return f"{size.scaleb(2, EXACT):z.{max(places - 2, 0)}f}%"
        return f"{size:z{',' * self.has_commas}.{places if size or places < 10 else 0}f}"


def _finite(value: Any, value_type: ValueType) -> Decimal | None:
    return size if value is not None and (size := magnitude(value, value_type)).is_finite() else None


def _digit(size: Decimal, place: int) -> Decimal:
    """The worth of a number's first, second or later significant digit."""
    return _ONE.scaleb(size.adjusted() + 1 - place, EXACT)


def _last_digit(sizes: Sequence[Decimal | None]) -> Decimal:
    """The worth of the finest decimal place that any of them uses, or 1."""
    exponents = [size.normalize(EXACT).as_tuple().exponent for size in sizes if size and size.is_finite()]
    return _ONE.scaleb(min([0, *map(int, exponents)]), EXACT)


@lru_cache(maxsize=64)
def _places(number: Decimal) -> int:
    return -_last_digit([number]).adjusted()


def _suited_step(marks: list[Mark], kind: str) -> Decimal:
    """Two digits of a narrow interval's width, or else four of a typical value and all its whole ones."""
    values = sorted(mark.value for mark in marks)
    typical = median_low([value.copy_abs() for value in values if value] or [_ONE])
    ends = [(mark.low, mark.high) for mark in marks if mark.low is not None and mark.high is not None]
    widths = sorted(EXACT.subtract(high, low) for low, high in ends if low < high)
    narrow, spread = widths[len(widths) // 4] if widths else None, EXACT.subtract(values[-1], values[0])
    if kind in CLOCK_KINDS:
        # Only a duration has a size of its own: an instant's is its distance from an arbitrary origin.
        size = typical if kind == "duration" else _HOUR
        if min(filter(None, [narrow and 6 * narrow, spread, size])) >= _HOUR:
            return _MINUTE
        step = min(_digit(size, 4), _digit(narrow or size, 2), _ONE)
    elif narrow and kind != "date":
        step = max(min(_digit(typical, 6), _ONE), min(_digit(narrow, 2), _digit(typical, 2)))
    else:
        step = min(_digit(typical, 4), _ONE)
    if spread:
        step = min(step, _digit(spread, 2))
    return max(step, _last_digit([each for mark in marks for each in mark]))


def _rounded(size: Decimal, step: Decimal | None, direction: int) -> Decimal:
    if step is None or size.is_infinite():
        return size
    steps, rest = EXACT.divmod(size, step)  # towards zero
    away = 1 if size > 0 else -1
    if rest and (direction == away or (direction == NEAREST and EXACT.add(rest, rest).copy_abs() >= step)):
        steps = EXACT.add(steps, away)
    return EXACT.multiply(steps, step)


def _in_minutes(step: Decimal | None) -> bool:
    return step is not None and not EXACT.remainder(step, _MINUTE)


def _duration(size: Decimal, step: Decimal | None) -> str:
    whole, seconds = EXACT.divmod(size.copy_abs(), _MINUTE)
    hours, minutes = divmod(int(whole), 60)
    days, hours = divmod(hours, 24)
    parts = [f"{days:,} d", f"{hours} h", f"{minutes} min"][0 if days else 1 if hours else 2 :]
    if not _in_minutes(step):
        parts = [*(parts if whole else []), f"{seconds.normalize(EXACT):f} s"]
    return "-" * (size < 0) + " ".join(parts)
