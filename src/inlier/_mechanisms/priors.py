"""Priors fitted to values that are already released (docs/proofs/core.md, section 5).

Nothing here sees a record. Privacy needs only that a prior is fixed before the draw that uses it.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from inlier._domains.ruler import Ruler
from inlier._domains.scalars import EXACT
from inlier._domains.space import Space
from inlier._domains.value_type import MEASURABLE_KINDS

_ROUGH = Context(prec=6, Emax=EXACT.Emax, Emin=EXACT.Emin, traps=[])
# Shells end this many scales away. Mass falls like (1 + d) ** -3 up to 64, and more slowly beyond.
_TAIL_STEPS = tuple(Decimal(2) ** power for power in (*range(-2, 6), *range(6, 21, 2)))
_TAIL_SHARES = (
    576_000,
    313_000,
    311_000,
    222_000,
    114_000,
    44_200,
    14_200,
    4070,
    1090,
    256,
    64,
    16,
    8,
    4,
    2,
    1,
    1,
)
_TIE_SHARES = (15, 1)
_NEAR_GUESS = Decimal("0.125")  # of the distance between the two released values
# No fitted prior gives a position less than this much of its share under the domain's own.
LEAST_SHARE = Fraction(1, 1 + sum(_TAIL_SHARES))


class Prior:
    """Each position from one edge to the next has a whole number of units of mass, numbered in order."""

    def __init__(self, edges: Sequence[int], masses: Sequence[int]) -> None:
        self._starts, self._masses = edges[:-1], masses
        totals = [(end - start) * mass for (start, end), mass in zip(pairwise(edges), masses, strict=True)]
        self._below = list(accumulate(totals[:-1], initial=0))

    def units_below(self, position: int) -> int:
        cell = bisect_right(self._starts, position) - 1
        return self._below[cell] + (position - self._starts[cell]) * self._masses[cell]

    def position_of(self, unit: int) -> int:
        cell = bisect_right(self._below, unit) - 1
        return self._starts[cell] + (unit - self._below[cell]) // self._masses[cell]


def shared_out(edges: Sequence[int], shares: Sequence[int]) -> Prior:
    """Give each cell that is not empty about its share. Every position has a mass of at least 1."""
    length = edges[-1] - edges[0]
    cells = [(*ends, share) for ends, share in zip(pairwise(edges), shares, strict=True) if ends[0] < ends[1]]
    masses = [1 + share * length // (end - start) for start, end, share in cells]
    return Prior([edges[0], *(end for _, end, _ in cells)], masses)


class Released(NamedTuple):
    level: Fraction
    number: Decimal


class Guide:
    """Fits priors on the positions start .. end - 1, for the kinds that have distances."""

    def __init__(self, space: Space) -> None:
        self._ruler, self._domain = Ruler(space), space.domain

    def released(self, level: Fraction, position: int) -> Released:
        return Released(level, self._ruler.number(self._ruler.finite(self._domain.decode(position))))

    def between(self, start: int, end: int, low: Released, high: Released, level: Fraction) -> Prior:
        """Half of the mass lies near where a straight line through two values puts a level between them."""
        width = _ROUGH.subtract(high.number, low.number)
        guess = EXACT.add(low.number, _times(width, (level - low.level) / (high.level - low.level)))
        near = _ROUGH.multiply(width, _NEAR_GUESS)
        edges = [self._edge(guess, near, -1), self._edge(guess, near, 1)]
        return shared_out(_within(start, end, edges), (0, 1, 0))

    def beyond(self, start: int, end: int, root: Released, parent: Released) -> Prior:
        """Mass falls with the distance from `parent`, on the side that faces away from `root`."""
        side = 1 if parent.level > root.level else -1
        width = _ROUGH.subtract(parent.number, root.number).copy_abs()
        steps, shares = (_TAIL_STEPS, _TAIL_SHARES) if width else ((width,), _TIE_SHARES)
        # Two levels that are close together say little about a wide tail, so their distance is scaled up.
        tail = (1 - parent.level if side > 0 else parent.level) / abs(parent.level - root.level)
        scale = _times(width, max(tail, Fraction(1)) / 4)
        edges = [self._edge(parent.number, _ROUGH.multiply(scale, step), side) for step in steps]
        return shared_out(_within(start, end, edges), shares[::side])

    def _edge(self, origin: Decimal, distance: Decimal, side: int) -> int:
        """The far end of the span of the value at this distance below (-1) or above (+1) the origin."""
        return self._domain.span(self._ruler.code(EXACT.fma(distance, side, origin)))[side > 0]


def guide_for(space: Space) -> Guide | None:
    return Guide(space) if space.value_type.kind in MEASURABLE_KINDS else None


def _times(number: Decimal, factor: Fraction) -> Decimal:
    return _ROUGH.multiply(number, _ROUGH.divide(factor.numerator, factor.denominator))


def _within(start: int, end: int, edges: Iterable[int]) -> list[int]:
    return [start, *sorted(min(max(edge, start), end) for edge in edges), end]
