"""Estimates, statuses and intervals from noisy histograms. All is post-processing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from inlier._domains.arrays import Floats
from inlier._domains.value_type import Code
from inlier._mechanisms import noise
from inlier._mechanisms.cells.outline import Grid
from inlier._mechanisms.coverage import Coverage, Indexes, leading_passes
from inlier._mechanisms.estimates import Cell, Estimate, records_for
from inlier._mechanisms.tails import noise_bound, noise_bounds

_LOG_GROUP_RISK = math.log(1 / 1000)  # how often noise alone may pass for a whole group
_STRAY_CUT_RISK = 1e-5  # and for records beyond a cut that is not trusted, where an estimate could be absurd
# In records times the rate: the fewest beyond a level, and how near a cut must be to vouch for an estimate.
_LEAST_TAIL, _FURTHEST_MOVE = 2, 2.5
_NEEDED_TAIL = 13  # for a level to be answered nine times in ten


def cumulative(noisy: Floats) -> Floats:
    """For each row, counts before each edge of the grid that rise from 0 to its total."""
    sums = noisy.cumsum(axis=1)
    total = np.maximum(sums[:, -1:], 0)
    return np.hstack([0 * total, np.sort(np.clip(sums[:, :-1], 0, total)), total])


@dataclass(frozen=True)
class Reading:
    """Rows of noisy counts on a grid, with `parts` noises of this rate in each cell."""

    grid: Grid
    noisy: Floats
    rate: float
    parts: int = 1
    cut_risk: float = 1 / 100  # how often noise alone may pass for records beyond a cut
    trusted: Sequence[bool] | None = None  # the cuts that other evidence puts among the data; None for all

    @cached_property
    def _sums(self) -> tuple[Floats, Floats]:
        sums = self.noisy.cumsum(axis=1)
        return sums[:, :-1], sums[:, -1]

    @cached_property
    def _vouched(self) -> tuple[Indexes, Indexes]:
        """For each row, the first cut with evidence of records before it, and the last with some after."""
        (before, total), cells = self._sums, self.grid.cells
        usual, strict = (
            noise_bounds(cells, self.parts, 0.0, self.rate, math.log(risk))
            for risk in (self.cut_risk, _STRAY_CUT_RISK)
        )
        is_trusted = self.trusted is None or np.array(self.trusted)
        has_before = before > np.where(is_trusted, usual, strict)
        has_after = total[:, None] - before > np.where(is_trusted, usual[::-1], strict[::-1])
        exists = total > noise_bound(cells * self.parts, 0, 0.0, self.rate, _LOG_GROUP_RISK)
        return cells - 1 - exists * leading_passes(has_before[:, ::-1]), exists * leading_passes(
            has_after
        ) - 1

    def surrounded(self) -> NDArray[np.bool_]:
        """For each row and cut, whether there is evidence of records on both its sides."""
        (first, last), cuts = self._vouched, np.arange(self.grid.cells - 1)
        return (first[:, None] <= cuts) & (cuts <= last[:, None])

    def cells(
        self,
        levels: Sequence[float],
        coverage: Coverage | None,
        fitted: Floats | None = None,
    ) -> list[Cell]:
        """One for each row. An end is dropped at a cut that is neither trusted nor surrounded.

        Estimates are exactly the quantiles of `fitted`, if it is given in place of `cumulative`.
        """
        codes, rising = self.grid.outline.codes, cumulative(self.noisy) if fitted is None else fitted
        columns: list[list[Estimate | None]] = []
        for q in levels:
            steps = self._steps(q, rising, may_move=fitted is None).tolist()
            if coverage is None:
                columns.append([None if step < 0 else Estimate(codes[step]) for step in steps])
            else:
                ends = self._ends(q, coverage)
                columns.append(
                    [
                        None if step < 0 else _holding(codes[step], low, high)
                        for step, low, high in zip(steps, *ends, strict=True)
                    ]
                )
        deviation = noise.standard_deviation(self.rate, self.grid.cells * self.parts)
        needed = [records_for(_NEEDED_TAIL * math.sqrt(self.parts) / self.rate, q) for q in levels]
        return [
            Cell(round(count), deviation, estimates, needed)
            for count, *estimates in zip(rising[:, -1].tolist(), *columns, strict=True)
        ]

    def _steps(self, q: float, rising: Floats, *, may_move: bool) -> Indexes:
        """Each row's estimate as a step of the outline, or -1 if the counts do not vouch for it."""
        grid, rows, (first, last) = self.grid, np.arange(len(rising)), self._vouched
        last_step = len(grid.outline.codes) - 1
        edges = np.array([0, *grid.steps, last_step + 1])
        target = q * rising[:, -1] * (1 - 1e-12)
        cell = (rising[:, 1:-1] < target[:, None]).sum(axis=1)
        low, high, start, stop = rising[rows, cell], rising[rows, cell + 1], edges[cell], edges[cell + 1]
        share = (target - low) / np.where(high > low, high - low, 1)
        steps = np.maximum(np.minimum(np.rint(start + share * (stop - start)), stop - 1), start)
        # The records of a tie lie on both sides of it.
        is_tie = np.array(grid.ties)[cell]
        is_vouched = (first <= cell - 1 + is_tie) & (cell - is_tie <= last)
        tail = min(q, 1 - q) * rising[:, -1]
        cut = np.clip(np.where(cell <= first, first, last), 0, grid.cells - 2)
        is_near = np.abs(rising[rows, cut + 1] - target) <= np.minimum(tail / 3, _FURTHEST_MOVE / self.rate)
        if may_move:
            at_cuts = edges[1:-1] - [bool(each.eighths) for each in grid.cuts]
            steps = np.where(is_vouched, steps, at_cuts[cut])
        elif self.trusted is not None:  # It stays past the cut, so its whole cell must lie among the data.
            inside = np.array([False, *self.trusted, False])
            is_near &= inside[cell] & inside[cell + 1]
        is_vouched |= is_near & (first <= last)
        is_vouched &= tail > _LEAST_TAIL * math.sqrt(self.parts) / self.rate
        return np.where(is_vouched, np.minimum(steps, last_step), -1).astype(np.intp)

    def _ends(self, q: float, coverage: Coverage) -> tuple[list[Code | None], list[Code | None]]:
        cuts, rows = self.grid.cuts, np.arange(len(self.noisy))
        lows, highs = coverage.certified(*self._sums, q, self.rate, self.parts)
        if self.trusted is not None:
            useful = self.surrounded() | np.array(self.trusted)
            lows, highs = (np.where(useful[rows, ends], ends, -1) for ends in (lows, highs))
        # No value lies between a cut and the tie after it. Index -1 finds None.
        low_codes = [*(cuts[at + self.grid.ties[at + 1]].code for at in range(len(cuts))), None]
        high_codes = [*(cut.code for cut in cuts), None]
        return [low_codes[at] for at in lows.tolist()], [high_codes[at] for at in highs.tolist()]


def _holding(code: Code, low: Code | None, high: Code | None) -> Estimate:
    """Moving an end outward cannot lose coverage."""
    return Estimate(code, None if low is None else min(low, code), None if high is None else max(high, code))
