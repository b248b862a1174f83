"""The pool, and then the groups (docs/proofs/cells.md, sections 1 and 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Self

from inlier._accounting.events import Approximate, Composed, Dearest, Event, PerGroup, Pooled, Pure
from inlier._domains.value_type import MEASURABLE_KINDS, Code
from inlier._mechanisms import methods, noise
from inlier._mechanisms.cells import sizing
from inlier._mechanisms.cells.grids import OwnGrids, PooledGrids, SharedGrid
from inlier._mechanisms.cells.histograms import noisy_fullest
from inlier._mechanisms.cells.medians import COUNT_SHARE, LONE_COUNT_SHARE, Medians
from inlier._mechanisms.cells.outline import Outline
from inlier._mechanisms.cells.probed import Probed
from inlier._mechanisms.cells.routes import Counted, Draws, Goal, Known, Route
from inlier._mechanisms.estimates import Cell, Estimator
from inlier._parameters import Privacy
from inlier._questions import Asking, Snapshot, drive
from inlier._random import Randomness

_TOTAL_SHARE = Fraction(1, 100)
_POOL_SHARES = [Fraction(percent, 100) for percent in (1, 2, 4, 8, 16, 32)]
_MOST_FOR_MEDIANS = Fraction(8, 100)


class Branch(NamedTuple):
    """A division of what is left once the total is counted: the pool, a probe of the table, and a route."""

    for_pool: Privacy  # all zero for no pool
    probe_rate: Fraction  # 0 if there is only one route
    routes: Sequence[Route]  # in the order of `sizing.likeness`; the last needs no outline, margins aside


@dataclass(frozen=True)
class TableQuantiles:
    """Every rate is for adding or removing one copy of a record."""

    goal: Goal
    epsilon: Fraction
    total_rate: Fraction  # 0 if there is never a pool
    branches: Sequence[Branch]  # from the least spent on the pool to the most

    @classmethod
    def within(cls, privacy: Privacy, goal: Goal, pool_scale: Fraction, *, is_counted: bool) -> Self:
        """`pool_scale`, from 0 to 1, scales the pool's share. `is_counted` promises `run` a `Counted`."""
        epsilon, delta, zero = privacy.epsilon, privacy.delta, Fraction(0)
        may_pool = goal.margins or goal.space.value_type.kind in MEASURABLE_KINDS
        total_rate = epsilon * _TOTAL_SHARE * pool_scale * may_pool
        left = Privacy(epsilon - total_rate, delta)
        branches = [] if goal.margins else [Branch(Privacy(zero), zero, [_alone(goal, left, is_counted)])]
        for share in _POOL_SHARES if total_rate else ():
            for_pool = Privacy(epsilon * share * pool_scale, delta / 2)
            rest = Privacy(left.epsilon - for_pool.epsilon, delta / 2)
            if goal.margins:
                branches.append(Branch(for_pool, zero, [SharedGrid(goal, rest.epsilon)]))
            elif not goal.is_plain_median:
                rest = Privacy(rest.epsilon - total_rate, rest.delta)
                routes = [Probed(goal, rest, grids) for grids in (PooledGrids, OwnGrids, None)]
                branches.append(Branch(for_pool, total_rate, routes))
            elif share <= _MOST_FOR_MEDIANS:
                branches.append(Branch(for_pool, zero, [Medians(goal, rest, COUNT_SHARE * (not is_counted))]))
        return cls(goal, epsilon, total_rate, branches)

    def event(self, copies: int, groups: int) -> Event:
        """For a unit with up to `copies` in any group, and `groups` times that in all."""
        in_all = copies * groups
        if self.goal.replacing and in_all == 1 and not self.total_rate:
            return self.branches[0].routes[0].event
        branches = [
            # The pool's draws, to whatever depth, cost no more than this.
            Composed(
                [
                    Pooled(Approximate(*for_pool[:2]), in_all),
                    Pooled(Pure(probe_rate), in_all),
                    PerGroup(Dearest([route.event for route in routes]), copies, groups),
                ]
            )
            for for_pool, probe_rate, routes in self.branches
        ]
        return Composed([Pooled(Pure(self.total_rate), in_all), Dearest(branches)])

    def run(
        self, snapshot: Snapshot, groups: Sequence[int], counted: Counted | None, random: Randomness
    ) -> list[Cell]:
        """A cell for each of these distinct groups and then, with margins, for each of their totals."""
        goal, known = self.goal, Known(groups, counted, self.goal.space)
        if not groups:
            return []
        if not self.total_rate:
            return self.branches[0].routes[0].run(snapshot, known, random)
        count = sum(snapshot.groups[index].counts[0] for index in groups)
        (total,) = noise.noisy_counts([count], self.total_rate, random)
        shares = [branch.for_pool.epsilon / self.epsilon for branch in self.branches]
        for_pool, probe_rate, routes = self.branches[
            sizing.pool_share(shares, self.epsilon * total, len(groups), goal.large_size)
        ]
        if not for_pool.epsilon:
            return routes[-1].run(snapshot, known, random)
        (knots,) = drive(snapshot.pool(groups), {0: self._knots(count, total, for_pool, random)})
        if knots is None:
            return routes[-1].run(snapshot, known, random)
        outline = Outline.through(knots, goal.space, sizing.outline_steps(goal.q, len(knots) + 1))
        space = goal.space if goal.margins else goal.space._replace(domain=outline.prior(goal.space.domain))
        likeness = 0
        if probe_rate:
            fullest = noisy_fullest(snapshot, groups, outline.grid(sizing.PROBE_CELLS), probe_rate, random)
            likeness = sizing.likeness(fullest, total)
        return routes[likeness].run(snapshot, Known(groups, counted, space, outline, total), random)

    def _knots(
        self, count: int, total: int, for_pool: Privacy, random: Randomness
    ) -> Asking[list[Code] | None]:
        """Evenly spaced quantiles of the pool, or None if even its quartiles may have left the data."""
        space, parts = self.goal.space, sizing.pool_parts(for_pool.epsilon, total, margins=self.goal.margins)
        levels = [Fraction(part, parts) for part in range(1, parts)]
        if self.goal.margins:  # The grand total's histogram vouches for these.
            return (yield from methods.private_quantiles(space, count, levels, for_pool, random))
        found = (yield from Estimator(space, levels, for_pool).run(count, random)).estimates
        while None in found and len(found) > 3:
            found = found[1::2]
        return None if None in found else [each.code for each in found if each]


def _alone(goal: Goal, privacy: Privacy, is_counted: bool) -> Route:
    """The route with no pool. To propose ends that allow for sampling error takes a group's size."""
    if goal.is_plain_median:
        return Medians(goal, privacy, LONE_COUNT_SHARE * (not is_counted))
    return Probed(goal, privacy, None) if goal.coverage and goal.coverage.sampling else Draws(goal, privacy)
