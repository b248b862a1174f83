"""A range that holds nearly all the records, found with no guess (docs/proofs/summaries.md)."""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from inlier._domains.ruler import RUNGS_PER_DECADE, Ruler
from inlier._domains.space import Space
from inlier._domains.value_type import Code
from inlier._mechanisms import noise
from inlier._mechanisms.exponential import choose
from inlier._mechanisms.quantile import quantiles
from inlier._mechanisms.records import Records
from inlier._questions import Asking, Rank, together
from inlier._random import Randomness

_CENTRE, _SCALE, _END, _COUNTS = (Fraction(share, 100) for share in (18, 36, 30, 16))
ENDS_SHARE = _CENTRE + _SCALE + _END
_EMPTY_SIDE_ODDS = 1 << 13
_END_DECADES = 7
_DECAY = 4
# In units of one over the epsilon of `private_bounds`. With fewer records the centre or a scale is often
# missed, and more than this beyond an end is neither noise nor a tail that was meant to be clipped.
_ENOUGH, _TOO_MANY_CLIPPED = 150, 36


@dataclass(frozen=True)
class Bounds:
    lower: Code
    centre: Code
    upper: Code
    count: int  # noisy, at least 0
    count_noise: float
    enough: bool  # whether the noisy counts vouch for the range


def records_needed(epsilon: Fraction) -> Fraction:
    """The noisy count below which `private_bounds` reports too little data."""
    return _ENOUGH / epsilon


def private_bounds(space: Space, count: int, epsilon: Fraction, random: Randomness) -> Asking[Bounds]:
    lower, centre, upper = yield from clipping_range(space, count, epsilon, random)
    is_one_sided = centre in (lower, upper)
    return (yield from vouched(lower, centre, upper, is_one_sided, count, epsilon, random))


def vouched(
    lower: Code,
    centre: Code,
    upper: Code,
    is_one_sided: bool,
    count: int,
    epsilon: Fraction,
    random: Randomness,
) -> Asking[Bounds]:
    """Spends what `clipping_range` left of epsilon. `is_one_sided` says that it found a side empty."""
    (below, _), (before, after), (_, through) = yield [Rank(lower), Rank(centre), Rank(upper)]
    cells = [after - before, before - below + through - after, below + count - through]
    tied, untied, outside = noise.noisy_counts(cells, _COUNTS * epsilon, random)
    total = max(tied + untied + outside, 0)
    # A true median has an empty side only if many records equal it, and then few lie outside the range.
    is_refuted = is_one_sided and (3 * tied < total or outside * epsilon >= _TOO_MANY_CLIPPED)
    enough = min(tied + untied, total) >= records_needed(epsilon) and not is_refuted
    return Bounds(lower, centre, upper, total, noise.standard_deviation(_COUNTS * epsilon, 3), enough)


def clipping_range(
    space: Space, count: int, epsilon: Fraction, random: Randomness
) -> Asking[tuple[Code, Code, Code]]:
    """A finite lower end, centre and upper end. It spends `ENDS_SHARE` of epsilon."""
    ruler = Ruler(space)
    (median,) = yield from quantiles(
        Records(space.domain, count), [Fraction(1, 2)], _CENTRE * epsilon, random
    )
    centre = ruler.finite(median)
    sides = [_RecordsBeside(ruler, centre, direction, count) for direction in (-1, 1)]
    lower, upper = yield from together([_reach(side, epsilon, random) for side in sides])
    return lower, centre, upper


class _RecordsBeside(NamedTuple):
    """The records strictly below (-1) or above (+1) the centre."""

    ruler: Ruler
    centre: Code
    direction: int
    records: int  # on both sides and at the centre

    def ladder(self, rungs: list[int] | range) -> dict[Code, int]:
        """The distinct codes on this side at these rungs, outward, each with its rung."""
        origin = self.ruler.number(self.centre)
        codes: dict[Code, int] = {}
        for rung in rungs:
            code = self.ruler.away(origin, self.direction, rung)
            if code > self.centre if self.direction > 0 else code < self.centre:
                codes.setdefault(code, rung)
        return codes

    def beyond(self, codes: list[Code]) -> Asking[list[int]]:
        ranks = yield [Rank(code) for code in codes]
        return [self.records - through if self.direction > 0 else below for below, through in ranks]


def _reach(side: _RecordsBeside, epsilon: Fraction, random: Randomness) -> Asking[Code]:
    rung = yield from _scale(side, _SCALE * epsilon, random)
    return side.centre if rung is None else (yield from _end(side, rung, _END * epsilon, random))


def _scale(side: _RecordsBeside, epsilon: Fraction, random: Randomness) -> Asking[int | None]:
    """The coarse rung just beyond the side's middle record, or None if the side looks empty."""
    if not (ladder := side.ladder(side.ruler.coarse_rungs)):
        return None
    beyond = yield from side.beyond([side.centre, *ladder])
    depths = [min(beyond[0] - outer, inner) for inner, outer in pairwise(beyond)]
    priors = [1] * len(depths)
    cell = yield from choose([*priors, _EMPTY_SIDE_ODDS * len(priors)], [*depths, 0], epsilon, random)
    return [*ladder.values(), None][cell]


def _end(side: _RecordsBeside, rung: int, epsilon: Fraction, random: Randomness) -> Asking[Code]:
    coarse = side.ruler.coarse_rungs
    inner = coarse[max(bisect_right(coarse, rung) - 2, 0)]
    codes = list(side.ladder(range(inner, rung + _END_DECADES * RUNGS_PER_DECADE)))
    if side.centre and min(side.centre, codes[-1]) < 0 < max(side.centre, codes[-1]):
        # Many columns stop at zero, so it is always a candidate.
        codes = sorted({*codes, type(side.centre)(0)}, reverse=side.direction < 0)
    beyond = yield from side.beyond(codes)
    priors = [_DECAY**steps for steps in reversed(range(len(codes)))]
    return codes[(yield from choose(priors, [-records for records in beyond], epsilon, random))]
