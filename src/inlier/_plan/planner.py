"""Finds each figure of a plan, and the notes that go with them."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Literal

from inlier._domains.value_type import MEASURABLE_KINDS
from inlier._mechanisms.methods import uses_delta
from inlier._parameters import Privacy, fraction_text
from inlier._plan import ladders, proved, typical
from inlier._plan.goal import AccuracyGoal
from inlier._plan.result import GROUPS, Figure, Figures, Plan, Terms, spelled

MOST_RECORDS = 10**15
_EPSILON_DECADES = -9, 3
_MOST_EPSILON = 10 ** _EPSILON_DECADES[1]
_USUAL_DELTA = Fraction(1, 10**6)
_FIRST_GUESS = 4  # records times epsilon


class Planner:
    """The unknown is epsilon if `records` is given, and else the records."""

    def __init__(self, goal: AccuracyGoal, privacy: Privacy, records: int | None) -> None:
        self._goal, self._privacy, self._records = goal, privacy, records
        self._ladder = (
            ladders.whole_numbers(MOST_RECORDS) if records is None else ladders.rounded(3, *_EPSILON_DECADES)
        )
        self._gaps: dict[str, None] = {}  # why figures are missing, each reason once

    def plan(self, seed: int | None) -> Plan:
        """With no seed, nothing is simulated."""
        goal, privacy, simulation = self._goal, self._privacy, self._simulation(seed)
        column, table = (self._figures(simulation, table=table) for table in (False, True))
        terms = Terms(
            goal,
            privacy.epsilon if self._records is None else None,
            self._records,
            privacy.delta,
            privacy.neighbors,
            "prefix" if privacy.delta and uses_delta(goal.subject.space.value_type) else "pure",
            simulation.terms if simulation and (column.typical or table.typical) else None,
        )
        notes = (*self._gaps, *self._method_notes(column.proved), *_general_notes(terms))
        # Only quantiles of numbers and times have a pool.
        is_pooled = goal.q is not None and goal.subject.space.value_type.kind in MEASURABLE_KINDS
        grouped = (
            self._least(simulation, True, GROUPS) if simulation and is_pooled and table.typical else None
        )
        unknown: Literal["records", "epsilon"] = "records" if self._records is None else "epsilon"
        return Plan(unknown, self._lower_bound(), column, table, notes, terms, self._figure(grouped))

    def _at(self, unknown: Fraction) -> tuple[int, Privacy]:
        if self._records is None:
            return int(unknown), self._privacy
        return self._records, self._privacy._replace(epsilon=unknown)

    def _figure(self, unknown: Fraction | None) -> Figure:
        return None if unknown is None else int(unknown) if self._records is None else float(unknown)

    def _lower_bound(self) -> int | float:
        if self._records is None:
            return proved.lower_bound(self._goal, self._privacy)

        def is_possible(epsilon: Fraction) -> bool:
            records, privacy = self._at(epsilon)
            return proved.lower_bound(self._goal, privacy) <= records

        # Rounded down, as the other figures are rounded up.
        first = ladders.first_passing(is_possible, self._ladder)
        return float(self._ladder.value(first - 1)) if first else 0.0

    def _proved(self, *, table: bool) -> Fraction | None:
        return ladders.least(lambda at: proved.holds(self._goal, *self._at(at), table=table), self._ladder)

    def _simulation(self, seed: int | None) -> typical.Simulation | None:
        if seed is None:
            reason = "The simulation was turned off"
        elif (trials := typical.trials_for(self._goal)) is None:
            reason = "This many quantiles, at this failure probability, would take too long to simulate"
        else:
            return typical.Simulation(self._goal, trials, seed)
        self._gaps[f"{reason}, so there are no typical figures."] = None
        return None

    def _figures(self, simulation: typical.Simulation | None, *, table: bool) -> Figures:
        if table and self._goal.has_extreme:
            self._gaps["A table release gives no estimate for q = 0 or 1: ask for 0.01 or 0.99."] = None
            return Figures(None, None)
        if (sure := self._proved(table=table)) is None:
            self._gaps[self._why_unproved()] = None
        usual = None if simulation is None else self._typical(simulation, table=table)
        # Rounding and chance can take a simulated figure past one that is proved to be enough.
        return Figures(self._figure(sure), self._figure(min(usual, sure) if usual and sure else usual))

    def _why_unproved(self) -> str:
        if self._goal.has_extreme and self._goal.rank_error is None:
            return "No proof keeps q = 0 or 1 within the data: ask for 0.01 or 0.99, or give a rank error."
        if self._records is None:
            return f"A dash for a proved figure means that the proof needs over {MOST_RECORDS:,} records."
        return f"A dash for a proved figure means that no epsilon up to {_MOST_EPSILON:,} is proved enough."

    def _least(self, simulation: typical.Simulation, table: bool, groups: int) -> Fraction | None:
        def passes(unknown: Fraction) -> bool:
            return simulation.passes(*self._at(unknown), table=table, groups=groups)

        most = simulation.most_records // groups
        if self._records is None:
            start = _FIRST_GUESS / self._privacy.epsilon
            return ladders.least_from_below(passes, ladders.rounded_counts(most), start)
        if self._records > most:
            return None
        start = Fraction(_FIRST_GUESS, self._records)
        return ladders.least_from_below(passes, ladders.rounded(2, *_EPSILON_DECADES), start)

    def _typical(self, simulation: typical.Simulation, *, table: bool) -> Fraction | None:
        most = simulation.most_records
        if (usual := self._least(simulation, table, 1)) is None:
            limits = f"{most:,} records" + (f" and epsilon {_MOST_EPSILON:,}" if self._records else "")
            self._gaps[f"A dash for a typical figure means that it lies past the simulation's {limits}."] = (
                None
            )
        return usual

    def _method_notes(self, sure: Figure) -> Iterator[str]:
        """Which method runs, and what the other one would need."""
        subject, delta = self._goal.subject, self._privacy.delta
        if not uses_delta(subject.space.value_type):
            if delta:
                yield f"inlier uses no delta for {subject.words}: only for text, bytes and huge integers."
            return
        other = self._privacy._replace(delta=Fraction(0) if delta else _USUAL_DELTA)
        figure = self._figure(Planner(self._goal, other, self._records)._proved(table=False))
        instead = f"the first proved figure would be {spelled(figure)}."
        if delta:
            yield "A delta adds the prefix method, whose needs do not grow with the length of the values." + (
                f" With delta 0, {instead}" if figure else ""
            )
        else:
            yield "With delta 0, the worst data needs records in proportion to the length of its values." + (
                f" Delta {fraction_text(other.delta)} adds the prefix method, and {instead}"
                if figure and (sure is None or figure < sure)
                else ""
            )


def _general_notes(terms: Terms) -> Iterator[str]:
    if terms.simulation is not None:
        yield (
            "Typical figures are no guarantee. They come from {trials:,} trials at each size on made-up data "
            "({made_up_data}; seed {seed}). Values with many leading digits or letters in common need more, "
            "up to the proved figure."
        ).format(**terms.simulation)
    yield (
        "Column functions (inlier.median and the like) spend all of epsilon on the values. Table releases "
        '(inlier.protect and the commands) spend a share on the status, which must also be "ok". Their '
        "figures are for one row for each person, with no intervals or margins, and no groups unless stated."
    )
