"""The least number of records, or the least epsilon, that passes a test."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple


class Ladder(NamedTuple):
    """The candidates value(0) < value(1) < ... < value(last)."""

    value: Callable[[int], Fraction]
    last: int


def whole_numbers(most: int) -> Ladder:
    return Ladder(lambda index: Fraction(index + 1), most - 1)


def rounded(digits: int, least_exponent: int, greatest_exponent: int) -> Ladder:
    """The numbers with this many significant digits, between two powers of ten."""
    first: int = 10 ** (digits - 1)

    def value(index: int) -> Fraction:
        decade, step = divmod(index, 9 * first)
        return Fraction(first + step, first) * Fraction(10) ** (least_exponent + decade)

    return Ladder(value, 9 * first * (greatest_exponent - least_exponent))


def rounded_counts(most: int) -> Ladder:
    """The whole numbers with two significant digits, up to a power of ten."""
    tens = rounded(2, 1, len(str(most)) - 1)
    return Ladder(lambda index: Fraction(index + 1) if index < 9 else tens.value(index - 9), tens.last + 9)


def first_passing(passes: Callable[[Fraction], bool], ladder: Ladder, low: int = -1, high: int = -1) -> int:
    """The first index that passes, or last + 1. Index `low` is known to fail, and any `high` to pass."""
    high = ladder.last + 1 if high < 0 else high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(ladder.value(middle)) else (middle, high)
    return high


def least(passes: Callable[[Fraction], bool], ladder: Ladder) -> Fraction | None:
    index = first_passing(passes, ladder)
    return ladder.value(index) if index <= ladder.last else None


def least_from_below(passes: Callable[[Fraction], bool], ladder: Ladder, start: Fraction) -> Fraction | None:
    """As `least`, for a test that is slow on large values: double from `start`, then narrow down."""

    def index_of(value: Fraction) -> int:
        return min(first_passing(lambda candidate: candidate >= value, ladder), ladder.last)

    low, high = -1, index_of(start)
    while not passes(ladder.value(high)):
        if high == ladder.last:
            return None
        low, high = high, index_of(2 * ladder.value(high))
    return ladder.value(first_passing(passes, ladder, low, high))
