"""The routes that read levels off one histogram for each group (docs/proofs/cells.md, sections 3 and 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from inlier._accounting.events import BoundedRange, Composed, Event, Pure
from inlier._domains.ruler import Ruler
from inlier._domains.value_type import Code
from inlier._mechanisms import exponential, methods, status
from inlier._mechanisms.cells import sizing
from inlier._mechanisms.cells.histograms import noisy_histograms
from inlier._mechanisms.cells.outline import Outline, around
from inlier._mechanisms.cells.reading import Reading, cumulative
from inlier._mechanisms.cells.routes import Goal, Known
from inlier._mechanisms.each import on_each
from inlier._mechanisms.estimates import Cell
from inlier._mechanisms.margins import Margins, fitted_counts
from inlier._parameters import Privacy
from inlier._questions import Asking, Rank, Snapshot
from inlier._random import Randomness

_OWN_SHARES = Fraction(6, 25), Fraction(4, 25), Fraction(3, 5)  # the centre, the spread and the histogram
_OWN_STEPS = 64
_OWN_CUT_RISK = 1 / 200  # lower than on the pool's grid, since a small group's own cuts often leave its data


@dataclass(frozen=True)
class _OneHistogram:
    goal: Goal
    rate: Fraction

    @property
    def event(self) -> Event:
        return Pure(self.rate)


class PooledGrids(_OneHistogram):
    """One histogram for each group, on a grid of the pool's that is as fine as the group's size allows."""

    def run(self, snapshot: Snapshot, known: Known, random: Randomness) -> list[Cell]:
        assert known.outline and known.counted  # a probe came first
        q, rate = self.goal.q, float(self.rate)
        found: dict[int, Cell] = {}
        choices = sizing.cells_for(rate * np.array(known.counted.counts, float))
        for cells in np.unique(choices).tolist():
            groups = np.array(known.groups)[choices == cells].tolist()
            grid = known.outline.grid(cells, sizing.outer_levels(q, cells))
            noisy = noisy_histograms(snapshot, groups, grid.cuts, self.rate, random)
            found.update(zip(groups, Reading(grid, noisy, rate).cells(q, self.goal.coverage), strict=True))
        return [found[index] for index in known.groups]


def range_of_half(
    ranges: Sequence[tuple[Code, Code]], count: int, rate: Fraction, random: Randomness
) -> Asking[tuple[Code, Code]]:
    """The public range that holds about half the records. Rate-DP: a record raises each score by 0 or 1."""
    ranks = yield [Rank(code) for ends in ranges for code in ends]
    insides = [through - below for (below, _), (_, through) in zip(ranks[::2], ranks[1::2], strict=True)]
    scores = [min(inside, count - inside) for inside in insides]
    return ranges[(yield from exponential.choose([1] * len(ranges), scores, rate, random))]


@dataclass(frozen=True)
class OwnGrids:
    """Draws of a group's centre and of its spread, and then one histogram on a grid fitted to those."""

    goal: Goal
    epsilon: Fraction

    @cached_property
    def rates(self) -> list[Fraction]:
        return [self.epsilon * share for share in _OWN_SHARES]

    @property
    def event(self) -> Event:
        for_centre, for_spread, for_histogram = self.rates
        return Composed([BoundedRange(for_centre), BoundedRange(for_spread), Pure(for_histogram)])

    def run(self, snapshot: Snapshot, known: Known, random: Randomness) -> list[Cell]:
        assert known.outline and known.counted  # a probe came first
        pool, space, q, ruler = known.outline, known.space, self.goal.q, Ruler(known.space)
        for_centre, for_spread, for_histogram = self.rates
        rate, distances = float(for_histogram), pool.distances(ruler)
        choices = sizing.cells_for(rate * np.array(known.counted.counts, float)).tolist()
        cells = dict(zip(known.groups, choices, strict=True))

        def cell(index: int) -> Asking[Cell]:
            count = snapshot.groups[index].counts[0]
            (centre,) = yield from methods.private_quantiles(
                space, count, methods.MEDIAN, Privacy(for_centre), random
            )
            ranges = [around(centre, distance, ruler) for distance in distances]
            low, high = yield from range_of_half(ranges, count, for_spread, random)
            outline = Outline.through([low, centre, high], space, _OWN_STEPS)
            grid = outline.grid(cells[index], sizing.outer_levels(q, cells[index]))
            histogram = yield from status.histogram(grid.cuts, [count], for_histogram, random)
            noisy = np.diff(np.array([[0, *histogram.before, histogram.total]], float))
            trusted = [pool.expects(cut.code) for cut in grid.cuts]
            return Reading(grid, noisy, rate, 1, _OWN_CUT_RISK, trusted).cells(q, self.goal.coverage)[0]

        return on_each(snapshot, known.groups, cell)


class SharedGrid(_OneHistogram):
    """One histogram for each group, all on one grid, so that they add up to the margins'."""

    def run(self, snapshot: Snapshot, known: Known, random: Randomness) -> list[Cell]:
        assert known.outline  # margins always have a pool
        q, rate = self.goal.q, float(self.rate)
        cells = sizing.shared_cells(known.total, rate, len(known.groups))
        grid = known.outline.grid(cells, sizing.outer_levels(q, cells))
        noisy = noisy_histograms(snapshot, known.groups, grid.cuts, self.rate, random)

        margins = Margins([snapshot.groups[index].key for index in known.groups])
        rising = cumulative(noisy)
        counts = np.array(fitted_counts([round(count) for count in noisy.sum(axis=1).tolist()]), float)
        fitted = margins.summed(rising * (counts / np.maximum(rising[:, -1], 1))[:, None])
        sums = margins.summed(noisy)
        found: dict[int, Cell] = {}
        (trusted,) = Reading(grid, sums[-1:], rate, len(known.groups)).surrounded().tolist()
        for parts in np.unique(margins.parts).tolist():
            rows = np.flatnonzero(margins.parts == parts)
            read = Reading(grid, sums[rows], rate, parts, trusted=trusted).cells(
                q, self.goal.coverage, fitted[rows]
            )
            found.update(zip(rows.tolist(), read, strict=True))
        return [found[row] for row in range(len(found))]
