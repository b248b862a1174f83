"""A plan, as numbers, text and JSON."""

import json
import textwrap
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from inlier._parameters import Neighbors, fraction_text
from inlier._plan.goal import AccuracyGoal

Figure = int | float | None

GROUPS = 50  # in the simulated table whose groups borrow strength

_WIDTH = 100
_LEVELS_LISTED = 9


class Figures(NamedTuple):
    """None is a figure that could not be given, and a note says why."""

    proved: Figure  # enough on any data
    typical: Figure  # simulated on made-up data, and no guarantee


class Terms(NamedTuple):
    goal: AccuracyGoal
    epsilon: Fraction | None
    records: int | None
    delta: Fraction
    neighbors: Neighbors
    method: Literal["pure", "prefix"]
    simulation: dict[str, Any] | None


@dataclass(frozen=True, repr=False)
class Plan:
    """Every figure is a number of records, or an epsilon if that is what the plan `solves_for`.

    Attributes:
        lower_bound: No private algorithm meets the goal on all data with less.
        column: For `inlier.median` and the like, which spend the whole budget on the values.
        table: For `inlier.protect` and the commands, which must also give the status "ok".
        each_group: Typical for each of 50 like groups in one table, which borrow strength from the pool.
            None if there is no such figure, as for an interior point or for text.
    """

    solves_for: Literal["records", "epsilon"]
    lower_bound: int | float
    column: Figures
    table: Figures
    notes: tuple[str, ...]
    _terms: Terms
    each_group: Figure = None

    def to_dict(self) -> dict[str, Any]:
        terms, goal = self._terms, self._terms.goal
        return {
            "format": 1,
            "solves_for": self.solves_for,
            "statistic": "interior-point" if goal.q is None else "quantile",
            "q": None if goal.q is None else [float(level) for level in goal.q],
            "kind": goal.subject.space.value_type.kind,
            "length": goal.subject.length,
            "records": terms.records,
            "privacy": {
                "epsilon": None if terms.epsilon is None else fraction_text(terms.epsilon),
                "delta": fraction_text(terms.delta),
                "neighbors": terms.neighbors,
            },
            "failure": float(goal.failure),
            "rank_error": None if goal.rank_error is None else float(goal.rank_error),
            "method": terms.method,
            "lower_bound": self.lower_bound,
            "column": self.column._asdict(),
            "table": self.table._asdict(),
            "each_group": self.each_group,
            "simulation": None if terms.simulation is None else dict(terms.simulation),
            "notes": list(self.notes),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def __repr__(self) -> str:
        rows = [
            (self.solves_for.capitalize() + " needed", "column functions", "table releases"),
            ("Typical data (made up, simulated)", spelled(self.column.typical), spelled(self.table.typical)),
            ("Worst data: proved enough for inlier", spelled(self.column.proved), spelled(self.table.proved)),
            ("Worst data: no algorithm can beat", *[spelled(self.lower_bound)] * 2),
        ]
        if self.each_group is not None:
            rows.insert(2, (f"The same, in each of {GROUPS} like groups", "", spelled(self.each_group)))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = [f"{a:<{widths[0]}}   {b:>{widths[1]}}   {c:>{widths[2]}}" for a, b, c in rows]
        table.insert(1, "   ".join("-" * width for width in widths))
        notes = [
            textwrap.fill(note, _WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
            for note in self.notes
        ]
        return "\n\n".join("\n".join(lines) for lines in (self._heading(), table, notes))

    def _heading(self) -> list[str]:
        terms, goal = self._terms, self._terms.goal
        given = (
            f"{terms.records:,} records"
            if terms.epsilon is None
            else f"epsilon {fraction_text(terms.epsilon)}"
        )
        target = "between the least and the greatest record"
        if goal.rank_error is not None:
            target = f"off in rank by at most {_percent(goal.rank_error)} of the records"
        lines = [
            f"For:   {_statistic(goal)} of {goal.subject.words}",
            f"With:  {given}, delta {fraction_text(terms.delta)}, {terms.neighbors} neighbors",
            f"Goal:  {'every' if len(goal.levels) > 1 else 'an'} answer {target}, "
            f"in {_percent(1 - goal.failure)} of releases",
        ]
        return [textwrap.fill(line, _WIDTH, subsequent_indent=" " * 7) for line in lines]


def _statistic(goal: AccuracyGoal) -> str:
    if goal.q is None:
        return "an interior point"
    levels = [fraction_text(level) for level in goal.q]
    if len(levels) > _LEVELS_LISTED:
        return f"{len(levels)} quantiles, from {levels[0]} to {levels[-1]},"
    if levels == ["0.5"]:
        return "the median"
    return f"the quantile{'s' * (len(levels) > 1)} {', '.join(levels)}"


def _percent(share: Fraction) -> str:
    text = fraction_text(100 * share)
    return f"{float(100 * share):.4g}%" if "/" in text else f"{text}%"


def spelled(figure: Figure) -> str:
    return "-" if figure is None else f"{figure:,}" if isinstance(figure, int) else f"{figure:g}"
