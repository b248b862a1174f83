"""Choices of route and of grid, from released counts. They change accuracy, and never privacy."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from inlier._domains.arrays import Floats

# The pool's epsilon times its size: what its quantiles want, without margins and with, and can do with.
_POOL_WANTS, _POOL_WANTS_FOR_MARGINS, _POOL_NEEDS = 500, 1300, 130
_AMPLE_SHARE, _SMALL_SHARE = Fraction(16, 100), Fraction(2, 100)
# For each halving of the pool: so much for each part, and at least enough to find a cluster far from zero.
_NATS_FOR_A_PART, _NATS_FOR_A_HALVING = 5, 160
_DEPTHS, _DEPTHS_FOR_MARGINS = range(2, 6), range(2, 11)
_HUGE_MEAN_SIZE = 4000  # times epsilon

PROBE_CELLS = 8
_CELLS = np.array([8, 12, 18, 27, 40])
_MOST_SHARED_CELLS, _MOST_CELLS_IN_ALL = 1024, 1 << 22
# The share of a group in its fullest cell of the probe is about a quarter if it is like the pool.
_APART, _NARROW = 0.42, 0.9
_CROWDED_DEVIATIONS = 5
_MOST_HALVINGS = 6
_ALWAYS_LARGE = 10_000


def pool_share(shares: Sequence[Fraction], size: Fraction, groups: int, large: float) -> int:
    """Which of the rising shares the pool gets, given epsilon times its size. The first is 0 if it may be."""
    wanted = _POOL_WANTS_FOR_MARGINS if shares[0] else _POOL_WANTS
    enough = (
        index
        for index, share in enumerate(shares)
        if share * size >= (_POOL_NEEDS if share >= _AMPLE_SHARE else wanted)
    )
    index = next(enough, len(shares) - 1)
    # A pool does nothing for large groups, so it is not worth much epsilon, or an engine's long passes.
    mean_size = large if shares[index] > _SMALL_SHARE else max(large, _HUGE_MEAN_SIZE)
    is_wasted = groups == 1 or size > mean_size * groups
    return 0 if not shares[0] and (is_wasted or shares[index] * size < _POOL_NEEDS) else index


def pool_parts(epsilon: Fraction, total: int, *, margins: bool) -> int:
    """By the most halvings of the pool that leave enough records for each draw."""
    depths = _DEPTHS_FOR_MARGINS if margins else _DEPTHS
    fitting = (
        depth
        for depth in depths
        if 2**depth <= total
        and depth * max(_NATS_FOR_A_PART << depth, _NATS_FOR_A_HALVING) <= epsilon * total
    )
    return 1 << max(fitting, default=depths[0])


def outline_steps(levels: Sequence[float], parts: int) -> int:
    """Enough to interpolate within each part, and to reach well past an outer level."""
    return max(4 * parts, 512 if min(levels[0], 1 - levels[-1]) > 1 / 25 else 4096)


def likeness(fullest: int, total: int) -> int:
    """0 if groups are like the pool, 1 if they lie apart, and 2 if the pool says little of any one."""
    return (fullest > _APART * total) + (fullest > _NARROW * total)


def are_crowded(probe: Floats, ties: Sequence[bool], deviation: float) -> NDArray[np.bool_]:
    """Whether each group plainly fills one cell. Records that share a tie are no sign of that."""
    fullest = probe[:, ~np.array(ties)].max(axis=1)
    return np.asarray(fullest > np.maximum(_CROWDED_DEVIATIONS * deviation, _APART * probe.sum(axis=1)))


def large_size(levels: Sequence[float], *, intervals: bool) -> float:
    """Epsilon times the size of a group from which draws are more accurate than a histogram."""
    tail = min(levels[0], 1 - levels[-1])
    for_a_depth, beyond_a_level = (300, 200) if intervals else (150, 75)
    return max(for_a_depth * max(len(levels).bit_length(), 2), min(beyond_a_level / tail, _ALWAYS_LARGE))


def cells_for(sizes: Floats) -> NDArray[np.intp]:
    """Given the rate times each group's size: more cells add noise, and fewer leave more to interpolation."""
    best = 0.6 * np.maximum(sizes, 1) ** (2 / 3)
    return np.asarray(_CELLS[np.searchsorted(np.sqrt(_CELLS[1:] * _CELLS[:-1]), best)])


def shared_cells(size: float, rate: float, groups: int) -> int:
    """For one grid that all groups share, given the size of them all."""
    most = min(_MOST_SHARED_CELLS, _MOST_CELLS_IN_ALL // groups, size)
    return round(max(min(0.35 * (rate * max(size, 0) / groups) ** (2 / 3), most), PROBE_CELLS))


def outer_levels(levels: Sequence[float], cells: int) -> list[float]:
    """Cuts that halve each outer cell, the more often the further out a level lies."""

    def halvings(tail: float) -> list[float]:
        count = min(math.ceil(-math.log2(2 * tail)), _MOST_HALVINGS)
        return [0.5**times / cells for times in range(1, count + 1)]

    return [*halvings(levels[0]), *(1 - level for level in halvings(1 - levels[-1]))]
