"""The share of records at or below each of many round values (docs/proofs/summaries.md)."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, pairwise

from inlier._domains.ruler import Ruler
from inlier._domains.scalars import EXACT
from inlier._domains.space import Space
from inlier._domains.value_type import Code
from inlier._mechanisms import noise
from inlier._mechanisms.quantile import quantiles
from inlier._mechanisms.records import Records
from inlier._questions import Asking, Rank
from inlier._random import Randomness

_LEVELS = [Fraction(k, 8) for k in range(1, 8)]
_QUANTILES = Fraction(4, 25)
# For each level below the first: the most parts that a cell is cut into, and the noisy count, in
# multiples of the noise's scale, that makes it worth cutting.
_CUTS = ((16, 8), (25, 8), (50, 12))
_PER_LEVEL = (1 - _QUANTILES) / (len(_CUTS) + 1)
_CLEARLY_FILLED, _CLEARLY_BEYOND = 10, 15
_HEAVIEST_GAP = (
    0.4  # the share of the records in one cell, if they are not equal, of a curve that has a shape
)
_FINEST_STEP = 0.001
_ENOUGH = 1000


@dataclass(frozen=True)
class NoisyCdf:
    points: list[tuple[Code, float]]  # (value, share of records at or below it), both rising; or none
    count: int  # noisy, at least 0
    count_noise: float


@dataclass
class _HistogramCell:
    """The records between two codes; None is an open end. `low` is left out unless it equals `high`."""

    low: Code | None
    high: Code | None
    ranks: tuple[int, int]  # exact, and so never looked at except to count the parts
    noisy: float = 0
    variance: float = 1
    parts: "list[_HistogramCell]" = field(default_factory=list)


def records_needed(epsilon: Fraction) -> Fraction:
    return _ENOUGH / epsilon


def private_cdf(space: Space, count: int, epsilon: Fraction, random: Randomness) -> Asking[NoisyCdf]:
    ruler, rate = Ruler(space), _PER_LEVEL * epsilon
    scale = float(1 / rate)
    found = yield from quantiles(Records(space.domain, count), _LEVELS, _QUANTILES * epsilon, random)
    anchors = sorted({ruler.finite(code) for code in found})
    ranks = yield [Rank(code) for code in anchors]
    root = _HistogramCell(None, None, (0, count), variance=math.inf)
    twice = [code for code in anchors for _ in range(2)]
    level = _count_parts(root, twice, [rank for pair in ranks for rank in pair], rate, random)
    for most, worthwhile in _CUTS:
        heavy = [cell for cell in level if cell.noisy >= worthwhile * scale]
        plans = [(cell, cuts) for cell in heavy if (cuts := _cuts(cell, ruler, most))]
        answers = iter((yield [Rank(code) for _, cuts in plans for code in cuts]))
        level = []
        for cell, cuts in plans:
            _count_parts(cell, cuts, [next(answers)[1] for _ in cuts], rate, random)
            if cell.low is None or cell.high is None:
                cell.parts = _filled_run(cell.parts, scale)
            level += [part for part in cell.parts if part.low is not None and part.high is not None]
    _pool(root)
    total = max(root.noisy, 0)
    count_noise = noise.standard_deviation(rate) * math.sqrt(root.variance)
    if total < records_needed(epsilon):
        return NoisyCdf([], round(total), count_noise)
    return NoisyCdf(_curve(_leaves(root, total), total, scale, ruler), round(total), count_noise)


def _count_parts(
    cell: _HistogramCell, cuts: list[Code], ranks: list[int], rate: Fraction, random: Randomness
) -> list[_HistogramCell]:
    ranges = list(pairwise([cell.ranks[0], *ranks, cell.ranks[1]]))
    counts = noise.noisy_counts([stop - start for start, stop in ranges], rate, random)
    parts = zip(pairwise([cell.low, *cuts, cell.high]), ranges, counts, strict=True)
    cell.parts = [_HistogramCell(low, high, between, noisy) for (low, high), between, noisy in parts]
    return cell.parts


def _cuts(cell: _HistogramCell, ruler: Ruler, most: int) -> list[Code]:
    """Rising codes strictly inside the cell: a ladder toward an open end, or else an even grid."""
    if cell.low is not None and cell.high is not None:
        return ruler.grid(cell.low, cell.high, most) if cell.low < cell.high else []
    end, direction = (cell.high, -1) if cell.low is None else (cell.low, 1)
    codes = {ruler.away(ruler.number(end), direction, rung) for rung in ruler.coarse_rungs}
    return sorted(code for code in codes if (code > end if direction > 0 else code < end))


def _filled_run(parts: list[_HistogramCell], scale: float) -> list[_HistogramCell]:
    """A ladder is nearly all empty: keep the cells that clearly are not, and one more each way."""
    filled = [index for index, part in enumerate(parts) if part.noisy >= _CLEARLY_FILLED * scale]
    return parts[max(filled[0] - 1, 0) : filled[-1] + 2] if filled else []


def _pool(cell: _HistogramCell) -> None:
    """Average each count with the sum of its parts, weighted by precision."""
    if not cell.parts:
        return
    for part in cell.parts:
        _pool(part)
    variance = sum(part.variance for part in cell.parts)
    pooled = 1 / (1 / cell.variance + 1 / variance)
    cell.noisy = pooled * (cell.noisy / cell.variance + sum(part.noisy for part in cell.parts) / variance)
    cell.variance = pooled


def _leaves(cell: _HistogramCell, total: float) -> list[tuple[Code | None, float]]:
    """Share the total among the parts, as near their own counts as can be with none negative."""
    if not cell.parts:
        return [(cell.high, total)]
    kept = cell.parts
    while True:
        excess = (sum(part.noisy for part in kept) - total) / sum(part.variance for part in kept)
        positive = [part for part in kept if part.noisy > excess * part.variance]
        if len(positive) in (0, len(kept)):
            break
        kept = positive
    return [
        leaf for part in cell.parts for leaf in _leaves(part, max(part.noisy - excess * part.variance, 0))
    ]


def _curve(
    leaves: list[tuple[Code | None, float]], total: float, scale: float, ruler: Ruler
) -> list[tuple[Code, float]]:
    codes, sizes = zip(*leaves, strict=True)
    gaps = [size for size, code, last in zip(sizes, codes, [math.nan, *codes], strict=False) if code != last]
    edges = [
        (code, reached) for code, reached in zip(codes, accumulate(sizes), strict=True) if code is not None
    ]
    least = next((code for code, reached in edges if reached >= _CLEARLY_BEYOND * scale), None)
    most = next((code for code, reached in edges[::-1] if total - reached >= _CLEARLY_BEYOND * scale), None)
    if least is None or most is None or max(gaps) > _HEAVIEST_GAP * total:
        return []
    # A cut that missed the data can lie anywhere, so keep near those that clearly have records beyond them.
    low, high = ruler.number(least), ruler.number(most)
    reach = EXACT.max(EXACT.subtract(high, low), int(ruler.integral))
    first, last = ruler.code(EXACT.subtract(low, reach)), ruler.code(EXACT.add(high, reach))
    shares = {code: min(round(reached / total, 5), 1.0) for code, reached in edges if first <= code <= last}
    # Within the noise of either end, a point may lie far outside the data.
    margin = 4 * scale / total
    points: list[tuple[Code, float]] = []
    for code, share in shares.items():
        if share >= (points[-1][1] + _FINEST_STEP if points else margin):
            points.append((code, share))
            if share > 1 - margin:
                break
    return points
