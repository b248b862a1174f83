"""Each group's share of equal bands of all the records (docs/proofs/comparisons.md, section 3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from inlier._accounting.events import Composed, Event, Pure
from inlier._domains.arrays import Floats
from inlier._domains.space import Space
from inlier._mechanisms import methods, noise
from inlier._mechanisms.margins import fitted_counts
from inlier._parameters import Privacy
from inlier._questions import Snapshot, drive
from inlier._random import Randomness

_CUTS_SHARE = Fraction(2, 5)
_LEAST_BAND = 6  # in standard deviations of the noise on one cell's total
_FARTHEST_CUT = 1 / 4  # from the edge of a band, in bands
_RECORDS_PER_CUT = 15  # times the epsilon for each depth of cuts; with fewer, a cut often misses the data
_PARTS = 10**6  # of a band, which is how finely a share is given


class NoisyShares(NamedTuple):
    counts: list[int]  # of each group: noisy, and at least 0
    count_noise: float
    bands: list[list[float] | None]  # each group's share of each band, or None for too little data


@dataclass(frozen=True)
class BandShares:
    """`privacy` is for adding or removing one record, of any group."""

    space: Space
    bands: int
    privacy: Privacy

    @property
    def _levels(self) -> list[Fraction]:
        return [Fraction(edge, self.bands) for edge in range(1, self.bands)]

    @property
    def _for_cuts(self) -> Privacy:
        return Privacy(self.privacy.epsilon * _CUTS_SHARE, self.privacy.delta)

    @property
    def _rate(self) -> Fraction:
        return self.privacy.epsilon - self._for_cuts.epsilon

    @property
    def event(self) -> Event:
        return Composed([methods.draws_event(self.space, self._levels, self._for_cuts), Pure(self._rate)])

    def records_needed(self, groups: int) -> int:
        for_cuts = _RECORDS_PER_CUT * len(self._levels).bit_length() / self._for_cuts.epsilon
        return math.ceil(self.bands * max(float(for_cuts), self._least_band(groups)))

    def _least_band(self, groups: int) -> float:
        return _LEAST_BAND * noise.standard_deviation(self._rate, groups)

    def run(self, snapshot: Snapshot, groups: Sequence[int], random: Randomness) -> NoisyShares:
        """The bands are of these distinct groups together. There is at least one."""
        counts = np.array([snapshot.groups[index].counts[0] for index in groups], np.int64)
        draws = methods.private_quantiles(self.space, int(counts.sum()), self._levels, self._for_cuts, random)
        (cuts,) = drive(snapshot.pool(groups), {0: draws})
        # A group's cells are the gap below the first cut, that cut's tie, the next gap, and so on.
        edges = np.stack(snapshot.tally(sorted(set(cuts)), groups), axis=2).reshape(len(groups), -1)
        cells = noise.noisy_array(np.diff(edges, prepend=0, append=counts[:, None]), self._rate, random)
        return NoisyShares(
            [max(int(count), 0) for count in cells.sum(axis=1)],
            noise.standard_deviation(self._rate, cells.shape[1]),
            _shares(cells, self.bands, self._least_band(len(groups))),
        )


def _shares(cells: Floats, bands: int, least_band: float) -> list[list[float] | None]:
    """From noisy counts alone. A cell that lies in two bands is divided between them, alike in each group."""
    sizes = np.maximum(cells.sum(axis=0), 0)
    if sizes.sum() <= bands * least_band:
        return [None] * bands
    # In bands, so that band b runs from b to b + 1.
    ends = np.cumsum([0, *sizes]) * bands / sizes.sum()
    starts, stops, edges = ends[:-1, None], ends[1:, None], np.arange(1, bands)
    before = np.clip((edges - starts) / np.maximum(stops - starts, 1e-12), 0, 1)
    # A tie may be divided anywhere. A gap has records of unequal values, so only near one of its ends.
    is_sharp = np.minimum(edges - starts, stops - edges)[::2].max(axis=0) <= _FARTHEST_CUT
    by_band = cells @ np.diff(before, prepend=0, append=1)
    return [
        _fractions(counts)
        if counts.sum() > least_band and is_sharp[max(band - 1, 0) : band + 1].all()
        else None
        for band, counts in enumerate(by_band.T)
    ]


def _fractions(counts: Floats) -> list[float]:
    parts = np.diff(np.rint(np.cumsum(counts) / counts.sum() * _PARTS), prepend=0)
    return [part / _PARTS for part in fitted_counts([int(part) for part in parts])]
