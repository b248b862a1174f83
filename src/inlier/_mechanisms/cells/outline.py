"""A rough picture of where records lie, drawn through a few released quantiles. All is post-processing."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from itertools import pairwise
from typing import Self

from inlier._domains.domain import Domain
from inlier._domains.ruler import Ruler, ruler_for
from inlier._domains.scalars import EXACT
from inlier._domains.space import Space
from inlier._domains.value_type import Code
from inlier._mechanisms.priors import Prior
from inlier._mechanisms.status import WHOLE_TIE, Cut

_ROUGH = Context(prec=20, Emin=EXACT.Emin, Emax=EXACT.Emax)
_WIDEST_OUTER_GAP = 3  # times the gap beside it: a wider one is taken for a draw that left the data
_DISTANCES = 14
_ODDS_ON_THE_OUTLINE = 15  # against the prior that knows nothing


@dataclass(frozen=True)
class Grid:
    """Cuts between cells, and the step of the outline at which each lies."""

    outline: "Outline"
    cuts: Sequence[Cut]
    steps: Sequence[int]
    ties: Sequence[bool]  # for each cell, whether it can hold only one value

    @property
    def cells(self) -> int:
        return len(self.cuts) + 1


@dataclass(frozen=True)
class Outline:
    """Ascending codes, one for each step. Every step stands for the same share of the records."""

    codes: Sequence[Code]

    @classmethod
    def through(cls, knots: Sequence[Code], space: Space, steps: int) -> Self:
        """From three or more quantiles at even levels. The parts they make must divide `steps`."""
        each = steps // (len(knots) + 1)
        ruler = ruler_for(space)
        first, *inner, last = knots
        if ruler is not None and _are_finite(ruler, *knots[:3], *knots[-3:]):
            first, last = _tamed(ruler, *knots[:3]), _tamed(ruler, *knots[:-4:-1])
        # The outermost gap is the least certain, so a tail goes by two halvings of the records where it can.
        halvings, back = (2, 2) if len(inner) > 1 else (1, 0)
        codes = _tail(ruler, first, inner[back], halvings, each)[::-1]
        for low, high in pairwise([first, *inner, last]):
            codes += _between(ruler, low, high, each)
        return cls(sorted([*codes, last, *_tail(ruler, last, inner[-1 - back], halvings, each)[:-1]]))

    def expects(self, code: Code) -> bool:
        return bool(self.codes[0] <= code <= self.codes[-1])

    def distances(self, ruler: Ruler) -> list[Decimal]:
        """How far a group's quartiles may lie from its centre: from the whole's own spread down to 0."""
        low, high = (ruler.number(ruler.finite(self.codes[len(self.codes) * part // 4])) for part in (1, 3))
        spread = _ROUGH.subtract(high, low)
        return [
            *(_ROUGH.multiply(spread, Decimal.from_float(0.5 ** (step / 2))) for step in range(_DISTANCES)),
            Decimal(0),
        ]

    def grid(self, cells: int, outer_levels: Iterable[float] = ()) -> Grid:
        """About this many cells of equal share, cut at `outer_levels` too. A large tie gets its own."""
        count = len(self.codes)
        steps: dict[Cut, int] = {}
        for level in [*(part / cells for part in range(1, cells)), *outer_levels]:
            code = self.codes[min(round(level * count), count - 1)]
            start, stop = bisect_left(self.codes, code), bisect_right(self.codes, code)
            is_large = 2 * cells * (stop - start) >= count and stop - start > 1
            if is_large or start + stop >= 2 * level * count:
                steps[Cut(code, 0)] = start
            if is_large or start + stop < 2 * level * count:
                steps[Cut(code, WHOLE_TIE)] = stop
        # Nothing lies between one integer and the next, and an empty cell would only add noise.
        cuts = sorted(cut for cut in steps if _same_cut_from_below(cut) not in steps)
        ties = [
            high.eighths == WHOLE_TIE and low in (Cut(high.code, 0), _same_cut_from_below(Cut(high.code, 0)))
            for low, high in pairwise(cuts)
        ]
        return Grid(self, cuts, [steps[cut] for cut in cuts], [False, *ties, False])

    def prior(self, domain: Domain) -> Domain:
        """Most of the mass spread evenly over the steps, and the rest left as it was."""
        shares = Counter(self.codes)
        spans = [domain.span(code) for code in shares]
        weights = {0: 0}  # by the position at which a part starts
        for (start, end), share in zip(spans, shares.values(), strict=True):
            # A code that fills several steps is a tie, and keeps all but the last for itself.
            weights |= {start: share - 1, end: 1} if share > 1 else {start: 1}
        weights[spans[-1][1]] = 0
        weights.pop(domain.size, None)
        edges, mass = [*weights, domain.size], _ODDS_ON_THE_OUTLINE * domain.size // len(self.codes)
        parts = zip(weights.values(), pairwise(edges), strict=True)
        masses = [1 + mass * weight // (end - start) for weight, (start, end) in parts]
        return _Stretched(domain, Prior(edges, masses))


class _Stretched:
    """A domain whose positions are the units of mass of a prior on another."""

    def __init__(self, whole: Domain, prior: Prior) -> None:
        self._whole, self._prior, self.size = whole, prior, prior.units_below(whole.size)

    def span(self, code: Code) -> tuple[int, int]:
        start, end = self._whole.span(code)
        return self._prior.units_below(start), self._prior.units_below(end)

    def decode(self, position: int) -> Code:
        return self._whole.decode(self._prior.position_of(position))

    def shortest_span(self, start: int, end: int) -> int:
        return self._whole.shortest_span(self._prior.position_of(start), self._prior.position_of(end - 1) + 1)


def around(centre: Code, distance: Decimal, ruler: Ruler) -> tuple[Code, Code]:
    origin = ruler.number(ruler.finite(centre))
    low, high = (ruler.code(EXACT.fma(distance, side, origin)) for side in (-1, 1))
    return min(low, centre), max(high, centre)


def _same_cut_from_below(cut: Cut) -> Cut | None:
    return Cut(cut.code - 1, WHOLE_TIE) if isinstance(cut.code, int) and not cut.eighths else None


def _are_finite(ruler: Ruler, *codes: Code) -> bool:
    return all(ruler.finite(code) == code for code in codes)


def _tamed(ruler: Ruler, outer: Code, middle: Code, inner: Code) -> Code:
    origin = ruler.number(middle)
    gap, beside = EXACT.subtract(ruler.number(outer), origin), EXACT.subtract(origin, ruler.number(inner))
    widest = EXACT.multiply(beside, _WIDEST_OUTER_GAP)
    return ruler.code(EXACT.add(origin, widest)) if 0 < widest.copy_abs() < gap.copy_abs() else outer


def _between(ruler: Ruler | None, low: Code, high: Code, steps: int) -> list[Code]:
    """`low`, then evenly spaced round codes that stop short of `high`."""
    if ruler is None or low == high or not _are_finite(ruler, low, high):
        return [low if 2 * step <= steps else high for step in range(steps)]
    start = ruler.number(low)
    stride = _ROUGH.divide(EXACT.subtract(ruler.number(high), start), steps)
    codes = (_rounded(ruler, EXACT.fma(stride, step, start), stride) for step in range(1, steps))
    return [low, *(min(max(code, low), high) for code in codes)]


def _tail(ruler: Ruler | None, outer: Code, inner: Code, between: int, steps: int) -> list[Code]:
    """Codes going outward from the last knot. Each gap's width halves the records beyond, `between` times."""
    if ruler is None or outer == inner or not _are_finite(ruler, outer, inner):
        return [outer] * steps
    start, before = ruler.number(outer), ruler.number(inner)
    gap = EXACT.subtract(start, before)
    halvings = [math.log2(steps / max(steps - step, 0.5)) / between for step in range(1, steps + 1)]
    # Values that shrink toward zero, such as low pay, are taken not to cross it.
    if 1e-9 < (ratio := float(_ROUGH.divide(start, before)) if before else 0) < 0.999:
        numbers = [EXACT.multiply(start, Decimal.from_float(ratio**count)) for count in halvings]
    else:
        numbers = [EXACT.fma(gap, Decimal.from_float(count), start) for count in halvings]
    return [
        _rounded(ruler, number, EXACT.subtract(number, previous))
        for previous, number in pairwise([start, *numbers])
    ]


def _rounded(ruler: Ruler, number: Decimal, stride: Decimal) -> Code:
    exponent = max(stride.adjusted(), 0) if ruler.integral else stride.adjusted()
    return ruler.code(
        number.scaleb(-exponent, EXACT).to_integral_value(context=EXACT).scaleb(exponent, EXACT)
    )
