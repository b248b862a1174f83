"""Quantiles and thresholds fit to publish: estimates, then a count, statuses and intervals, on one budget.

See docs/proofs/releases.md, section 6.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from inlier._accounting.events import Composed, Event, Pure
from inlier._domains.ruler import Ruler, ruler_for
from inlier._domains.scalars import EXACT
from inlier._domains.space import Space
from inlier._domains.value_type import Code
from inlier._mechanisms import intervals, methods, noise, status
from inlier._mechanisms.coverage import Coverage
from inlier._mechanisms.quantile import least_tails
from inlier._mechanisms.tails import noise_bound
from inlier._mechanisms.threshold import Threshold, private_stump
from inlier._parameters import Privacy
from inlier._questions import Asking
from inlier._random import Randomness

# Shares of epsilon: the histogram's, and that of the proposed ends. The estimates take the rest.
_PLAIN_SHARES = Fraction(1, 4), Fraction(0)
_LARGE_GROUP_SHARES = Fraction(1, 6), Fraction(0)
_INTERVAL_SHARES = Fraction(3, 10), Fraction(3, 10)
THRESHOLD_HISTOGRAM_SHARE = Fraction(1, 5)
_END_SLACK = 6  # records beyond the noise, times epsilon, that leave room for a proposal to miss
_MOST_BRACKETED = 128  # estimates with ends of their own. More would add noise, and work for every level
_OFF_SCALE = 100
_FAR = 10  # times the other end's distance from the estimate, or the estimate's own size


class Estimate(NamedTuple):
    code: Code
    low: Code | None = None
    high: Code | None = None


class Cell(NamedTuple):
    """A group's noisy count, and for each level an estimate, or None if there is too little data."""

    records: int
    count_noise: float  # its standard deviation
    estimates: list[Estimate | None]
    needed: Sequence[int]  # about how many records each level takes, for advice


class Estimator:
    """Fixed by public parameters. `privacy` is for adding or removing one record.

    The levels are sorted, distinct and strictly between 0 and 1. None asks for an interior point.
    """

    def __init__(
        self,
        space: Space,
        levels: Sequence[Fraction] | None,
        privacy: Privacy,
        coverage: Coverage | None = None,
        *,
        is_large: bool = False,
        replacing: bool = False,
    ) -> None:
        self._space, self._levels, self._coverage, self._replacing = space, levels, coverage, replacing
        self._q = [0.5] if levels is None else [float(level) for level in levels]
        shares = _INTERVAL_SHARES if coverage else _LARGE_GROUP_SHARES if is_large else _PLAIN_SHARES
        self.histogram_rate, for_ends = (privacy.epsilon * share for share in shares)
        delta = privacy.delta if coverage is None else privacy.delta / 2
        self.for_estimates = Privacy(privacy.epsilon - self.histogram_rate - for_ends, delta)
        self._for_ends = Privacy(for_ends, delta)
        enough = status.enough(1, float(self.histogram_rate))
        # With fewer records beyond it, a level is drawn further in than its name says.
        aimed = least_tails(levels or methods.MEDIAN, self.for_estimates.epsilon, replacing)
        self.least_tails = [max(enough, math.ceil(tail)) for tail in aimed]
        self._needed = [
            records_for(max(2 * enough, least), q) for least, q in zip(self.least_tails, self._q, strict=True)
        ]
        self._ruler = ruler_for(space)
        self._proposer = None if coverage is None else self._proposer_for(coverage, 0)

    @property
    def event(self) -> Event:
        draws = methods.draws_event(self._space, self._levels, self.for_estimates, self._replacing)
        ends = [] if self._proposer is None else [self._proposer.event]
        return Composed([draws, *ends, Pure(self.histogram_rate)])

    def run(self, count: int, random: Randomness, size: float = 0) -> Asking[Cell]:
        """`size` is a count already released, which sets how far out to look for sampling error."""
        space, privacy, coverage = self._space, self.for_estimates, self._coverage
        codes = yield from methods.private_draws(space, count, self._levels, privacy, random, self._replacing)
        if coverage is None or self._proposer is None:
            cuts = status.status_cuts(codes, self._q)
        else:
            proposer = self._proposer_for(coverage, size) if coverage.sampling else self._proposer
            distinct = sorted(set(codes))
            bracketed = [*distinct[: -1 : len(distinct) // _MOST_BRACKETED + 1], distinct[-1]]
            cuts = yield from proposer.propose(count, bracketed, random)
        histogram = yield from status.histogram(cuts, [count], self.histogram_rate, random)
        return Cell(
            histogram.records,
            noise.standard_deviation(self.histogram_rate, len(cuts) + 1),
            self._judged(codes, histogram),
            self._needed,
        )

    def _proposer_for(self, coverage: Coverage, size: float) -> intervals.EndProposer:
        half = 3 * min(len(self._q), _MOST_BRACKETED)
        distance = noise_bound(half, half + 1, 0.5, float(self.histogram_rate), coverage.log_risk)
        if coverage.sampling:
            variance = max(size, 0) * max(q * (1 - q) for q in self._q)
            distance = 1.15 * math.sqrt(distance**2 - 1.3 * coverage.log_risk * variance)
        distance += _END_SLACK / self._for_ends.epsilon
        records = math.ceil(distance / coverage.scale)
        return intervals.EndProposer(self._space, self._for_ends, records * coverage.scale)

    def _judged(self, codes: Sequence[Code], histogram: status.Histogram) -> list[Estimate | None]:
        before, total = np.array([histogram.before], float), np.array([histogram.total], float)
        judged: list[Estimate | None] = []
        middle = codes[len(codes) // 2]
        for code, q, least in zip(codes, self._q, self.least_tails, strict=True):
            strength = 1 + (self._ruler is not None and _is_off_scale(code, middle, self._ruler))
            if histogram.total * min(q, 1 - q) < least or not histogram.surrounds(code, strength):
                judged.append(None)
            elif self._coverage is None:
                judged.append(Estimate(code))
            else:
                (low,), (high,) = self._coverage.certified(before, total, q, histogram.rate)
                ends = (
                    None if low < 0 else min(histogram.cuts[low].code, code),
                    None if high < 0 else max(histogram.cuts[high].code, code),
                )
                judged.append(
                    Estimate(code, *(self._useful(*pair, code, histogram) for pair in (ends, ends[::-1])))
                )
        return judged

    def _useful(
        self, end: Code | None, other: Code | None, code: Code, histogram: status.Histogram
    ) -> Code | None:
        """Moving an end outward to read well, or dropping one that left the data, cannot lose coverage."""
        if end is None or (ruler := self._ruler) is None:
            return end
        if _is_far(end, other, code, ruler) and not histogram.surrounds(end, strength=2):
            return None
        return end if ruler.integral else intervals.rounded_outward(end, code, ruler)


def _is_off_scale(code: Code, middle: Code, ruler: Ruler) -> bool:
    """Whether a value is of another order of size than a middle one, as one that left the data is."""
    number, centre = (ruler.number(ruler.finite(each)) for each in (code, middle))
    is_vast = 0 < EXACT.multiply(centre.copy_abs(), _OFF_SCALE) < number.copy_abs()
    return is_vast or (centre > 0 and EXACT.multiply(number, _OFF_SCALE) < centre)


def _is_far(end: Code, other: Code | None, code: Code, ruler: Ruler) -> bool:
    far, near, centre = (
        ruler.number(ruler.finite(code if each is None else each)) for each in (end, other, code)
    )
    width = EXACT.subtract(near, centre).copy_abs()
    scale = min(filter(None, (width, centre.copy_abs())), default=1)
    is_negative_amount = far < 0 <= width < centre
    return is_negative_amount or EXACT.subtract(far, centre).copy_abs() > EXACT.multiply(scale, _FAR)


def records_for(tail: float, q: float) -> int:
    """The size of a group that has this many records beyond a level."""
    return math.ceil(Fraction(tail) / Fraction(min(q, 1 - q)))


def threshold_records(epsilon: Fraction) -> int:
    """About how many records `judged_threshold` needs, if they lie evenly around the threshold."""
    return 4 * status.enough(1, float(THRESHOLD_HISTOGRAM_SHARE * epsilon))


def judged_threshold(
    space: Space, counts: tuple[int, ...], privacy: Privacy, random: Randomness
) -> Asking[tuple[int, Threshold | None]]:
    """A noisy count, and a threshold if there is good evidence of records on both its sides."""
    rate = THRESHOLD_HISTOGRAM_SHARE * privacy.epsilon
    _, found = yield from private_stump([space], counts, Privacy(privacy.epsilon - rate), random)
    histogram = yield from status.histogram([status.Cut(found.code, 0)], counts, rate, random)
    return histogram.records, found if histogram.surrounds(found.code) else None
