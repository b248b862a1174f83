"""Which cuts of a noisy histogram may end an interval (docs/proofs/releases.md, section 4).

All is post-processing: coverage rests on this, and privacy does not.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from inlier._domains.arrays import Floats
from inlier._mechanisms.tails import noise_bound, noise_bounds

Indexes = NDArray[np.intp]

_SIZE_RISK = 1 / 25  # the share of the risk that pays for the bound on a group's size
# Ever rarer sampling errors, as multiples of the risk, each with the risk that noise may add to it.
_FIRST_MULTIPLE, _FIRST_NOISE_SHARE = 8, 1 / 12
_STAIRS = (4, 1 / 50), (2, 1 / 20), (1, 1 / 9), (1 / 2, 1 / 4)


@dataclass(frozen=True)
class Coverage:
    """Each end is on the wrong side with probability at most exp(log_risk)."""

    log_risk: float
    sampling: bool = False  # whether of the population's quantile, and not the records' own
    scale: int = 1  # the copies that one whole record is worth

    def certified(
        self, before: Floats, total: Floats, q: float, rate: float, parts: int = 1
    ) -> tuple[Indexes, Indexes]:
        """For each row of noisy counts before the cuts, the cuts that are its ends, or -1 for none.

        Every cell holds `parts` noises.
        """
        cuts = before.shape[1]
        if self.sampling:
            bounds = self._with_sampling(total, cuts + 1, parts, q, rate)
        else:
            bounds = noise_bounds(cuts + 1, parts, q, rate, self.log_risk)
        # Rounding of q, of the counts and of the products below is far less than this.
        slack = 1e-3 + 1e-12 * np.maximum(np.abs(total), np.abs(before).max(axis=1))
        excess, bounds = before - q * total[:, None], bounds + slack[:, None]
        lows = leading_passes(excess + bounds <= -q * self.scale) - 1
        highs = leading_passes((bounds - excess <= (q - 1) * self.scale)[:, ::-1])
        return lows, np.where(highs > 0, cuts - highs, -1)

    def _with_sampling(self, total: Floats, cells: int, parts: int, q: float, rate: float) -> Floats:
        """For each row and cut, a bound on noise and sampling error together."""
        most = total + noise_bound(cells * parts, 0, 0.0, rate, self.log_risk + math.log(_SIZE_RISK))
        sizes, log_risk = np.maximum(most, 0)[:, None], self.log_risk + math.log1p(-_SIZE_RISK)

        def both(multiple: float, log_noise_risk: float) -> Floats:
            sampled = sampling_bound(sizes, q, log_risk + math.log(multiple))
            return sampled + noise_bounds(cells, parts, q, rate, log_noise_risk)

        bounds = both(_FIRST_MULTIPLE, log_risk + math.log(_FIRST_NOISE_SHARE))
        for multiple, noise_risk in _STAIRS:
            bounds = np.maximum(bounds, both(multiple, math.log(noise_risk)))
        return bounds


def leading_passes(passes: NDArray[np.bool_]) -> Indexes:
    """Stopping at a row's first failure makes one test carry all the risk: that of the first wrong cut."""
    return np.asarray(np.logical_and.accumulate(passes, axis=1).sum(axis=1))


def sampling_bound(sizes: Floats, q: float, log_risk: float) -> Floats:
    """What the heads of up to this many coins of bias q stray by, to a given side, with at most that risk."""
    risk = min(math.exp(log_risk), 0.5)
    nats = NormalDist().inv_cdf(risk) ** 2 / 2 if risk > 1e-300 else -log_risk
    return np.asarray(1 + nats / 3 + np.sqrt(nats**2 / 9 + 2 * nats * sizes * q * (1 - q)))
