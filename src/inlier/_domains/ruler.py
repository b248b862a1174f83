"""Distances between codes, for the kinds that have them: numbers, integers, decimals and times."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from inlier._domains.numbers import NARROW_FLOATS, nearest_float, shortest_repr
from inlier._domains.scalars import EXACT, canonical_decimal
from inlier._domains.space import Space
from inlier._domains.value_type import DECIMAL_MAX_EXPONENT, MEASURABLE_KINDS, Code

_ROUND_DISTANCES = (10, 15, 20, 30, 50, 70)
RUNGS_PER_DECADE = len(_ROUND_DISTANCES)


@lru_cache(maxsize=64)
def _coarse_rungs(least: int, greatest: int) -> list[int]:
    """Half a decade apart near 1, and ever wider apart toward the ends."""
    sizes = [0]
    while sizes[-1] < max(greatest, -least):
        sizes.append(sizes[-1] + max(RUNGS_PER_DECADE // 2, sizes[-1] // 8))
    return sorted({min(max(sign * size, least), greatest) for size in sizes for sign in (-1, 1)})


class Ruler:
    """Codes as exact decimals, and a ladder of round distances: rung 0 is 1, then 1.5, 2, 3, 5, 7, 10, ..."""

    def __init__(self, space: Space) -> None:
        value_type = space.value_type
        self._bits = (value_type.bits or 64) if value_type.kind == "number" else None
        self.integral = self._bits is None and (
            value_type.kind != "decimal" or value_type.precision is not None
        )
        self.least: Code = space.lower
        self.greatest: Code = space.upper
        finest = 0 if self.integral else -DECIMAL_MAX_EXPONENT
        if self._bits is not None:
            held = np.finfo(NARROW_FLOATS.get(self._bits, np.float64))
            finest, largest = math.floor(math.log10(held.smallest_subnormal)), float(held.max)
            self.least = -largest if space.lower is None else min(max(space.lower, -largest), largest)
            self.greatest = largest if space.upper is None else min(max(space.upper, -largest), largest)
        width = EXACT.subtract(self.number(self.greatest), self.number(self.least))
        widest = max(width.adjusted(), finest) + 1
        self.coarse_rungs = _coarse_rungs(finest * RUNGS_PER_DECADE, widest * RUNGS_PER_DECADE)

    def finite(self, code: Code) -> Code:
        """The nearest finite code within the hints."""
        return min(max(code, self.least), self.greatest)

    def number(self, code: Code) -> Decimal:
        return Decimal(code if self._bits is None else shortest_repr(code, self._bits))

    def code(self, number: Decimal) -> Code:
        if self._bits is not None:
            return self.finite(nearest_float(number, self._bits))
        # Through a fraction, since int() is slow to write out thousands of zeros.
        return self.finite(int(Fraction(number)) if self.integral else canonical_decimal(number))

    def away(self, origin: Decimal, direction: int, rung: int) -> Code:
        """A round code about one rung's distance above (+1) or below (-1) the origin."""
        decade, step = divmod(rung, RUNGS_PER_DECADE)
        rounding = ROUND_CEILING if direction > 0 else ROUND_FLOOR
        tenths = origin.scaleb(1 - decade, EXACT).to_integral_value(rounding, EXACT)
        return self.code(EXACT.add(tenths, direction * _ROUND_DISTANCES[step]).scaleb(decade - 1, EXACT))

    def grid(self, low: Code, high: Code, most: int) -> list[Code]:
        """Evenly spaced round codes strictly between two finite ones, making about `most` parts or fewer."""
        start, stop = self.number(low), self.number(high)
        width = EXACT.subtract(stop, start)
        decade = width.adjusted() - len(str(most))
        decade = max(decade, 0) if self.integral else decade
        steps = (Decimal(size).scaleb(decade, EXACT) for size in (1, 2, 5, 10, 20, 50, 100))
        step = next(step for step in steps if EXACT.multiply(step, most) >= width)
        first = int(EXACT.divide_int(start, step))
        codes = {self.code(EXACT.multiply(step, first + index)) for index in range(most + 2)}
        return sorted(code for code in codes if low < code < high)


def ruler_for(space: Space) -> Ruler | None:
    return Ruler(space) if space.value_type.kind in MEASURABLE_KINDS else None
