"""What inlier needs on ordinary data, by running its real mechanisms on made-up records."""

import math
import random
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from inlier._domains.value_type import Code
from inlier._execute.series.memory import ArraySnapshot, CodeArray
from inlier._mechanisms import methods
from inlier._mechanisms.cells import routes
from inlier._mechanisms.cells.table import TableQuantiles
from inlier._mechanisms.estimates import Estimator
from inlier._parameters import Privacy
from inlier._plan.goal import AccuracyGoal
from inlier._progress import listening, report
from inlier._questions import Group, Snapshot, drive
from inlier._random import Randomness

_MOST_DRAWS, _EASY_DRAWS = 10_000, 2_000  # in the trials of one candidate
_POOL = 50_000
_LONGEST_WORD, _MOST_DIGITS = 12, 18
_DAY, _MICROSECONDS = 86_400, 10**6
_1990, _2020 = 7305, 18_262  # in days since 1970

_MADE_UP = {
    "number": "log-normal amounts around 30,000, in cents",
    "integer": "log-normal whole amounts around 30,000",
    "decimal": "log-normal amounts around 30,000, in cents",
    "date": "dates spread over 30 years",
    "datetime": "times spread over one year, to the second",
    "time": "times of day from 06:00 to 18:00, to the second",
    "duration": "log-normal durations around 10 minutes, to the second",
    "text": f"random lower-case words of up to {_LONGEST_WORD} letters",
    "bytes": f"up to {_LONGEST_WORD} random bytes",
}


def trials_for(goal: AccuracyGoal) -> int | None:
    """Enough trials to see about 40 failures, or at least 10; None if that would take too long."""
    affordable = _EASY_DRAWS // len(goal.levels)
    trials = max(math.ceil(10 / goal.failure), 100, min(math.ceil(40 / goal.failure), affordable))
    return trials if trials * len(goal.levels) <= _MOST_DRAWS else None


class Simulation:
    def __init__(self, goal: AccuracyGoal, trials: int, seed: int) -> None:
        self._goal, self._trials, self._seed = goal, trials, seed
        self._pool: Any = np.empty(0)
        kind = goal.subject.space.value_type.kind
        self.terms = {"made_up_data": _MADE_UP[kind], "trials": trials, "seed": seed}
        self.most_records = 10**5 if kind in ("decimal", "text", "bytes") or goal.subject.length else 10**6

    def passes(self, records: int, privacy: Privacy, *, table: bool, groups: int = 1) -> bool:
        """Whether the goal is missed in no more than the allowed share of the trials. Each group is one."""
        coins = Randomness(random.Random(self._seed).getrandbits)
        if len(self._pool) < max(records * groups, _POOL):
            self._pool = self._made_up(max(records * groups, _POOL))

        @cache
        def column(start: int) -> CodeArray:
            return CodeArray(np.sort(self._pool[start : start + records]), is_sorted=True)

        stage = f"Simulating {records:,} records at epsilon {float(privacy.epsilon):.3g}"
        trials, distinct = range(0, self._trials, groups), len(self._pool) // records
        spare = math.floor(self._goal.failure * len(trials) * groups)
        for first in trials:
            report(stage, first / self._trials)
            columns = [column(trial % distinct * records) for trial in range(first, first + groups)]
            with listening(None):
                spare -= misses(self._goal, columns, privacy, coins, table=table)
            if spare < 0:
                return False
        return True

    def _made_up(self, count: int) -> Any:
        """Codes of the kind, as _MADE_UP describes them."""
        rng, subject = np.random.default_rng(self._seed), self._goal.subject
        kind, amounts = subject.space.value_type.kind, rng.lognormal(math.log(30_000), 0.8, count)
        if kind == "number":
            return amounts.round(2)
        if kind == "decimal":
            return np.array([Decimal(f"{amount:.2f}") for amount in amounts], dtype=object)
        if kind == "integer":
            whole = amounts.astype(np.int64)
            return (
                (whole % 10 ** min(subject.length, _MOST_DIGITS)).astype(object) if subject.length else whole
            )
        if kind == "date":
            return rng.integers(_1990, _2020, count)
        if kind == "datetime":
            return (_2020 * _DAY + rng.integers(365 * _DAY, size=count)) * _MICROSECONDS
        if kind == "time":
            return rng.integers(_DAY // 4, 3 * _DAY // 4, count) * _MICROSECONDS
        if kind == "duration":
            return (amounts / 50).astype(np.int64) * _MICROSECONDS
        longest = min(subject.length or 1, _LONGEST_WORD)
        symbols = rng.integers(*((97, 123) if kind == "text" else (0, 256)), (count, longest), dtype=np.uint8)
        lengths = rng.integers((longest + 1) // 2, longest + 1, count)
        return np.array([row[:n].tobytes() for row, n in zip(symbols, lengths, strict=True)], dtype=object)


def misses(
    goal: AccuracyGoal, columns: list[CodeArray], privacy: Privacy, coins: Randomness, *, table: bool
) -> int:
    """Run one release on a column of codes for each group, and count the groups that miss the goal."""
    groups = [Group((str(place),), (len(column),), len(column)) for place, column in enumerate(columns)]
    snapshot = ArraySnapshot(groups, [[column] for column in columns])
    answers = (_table if table else _column)(goal, snapshot, privacy, coins)
    return sum(
        not all(
            code is not None and _is_good(goal, level, *column.rank(code), len(column))
            for level, code in zip(goal.levels, codes, strict=True)
        )
        for column, codes in zip(columns, answers, strict=True)
    )


def _is_good(goal: AccuracyGoal, level: Fraction, below: int, through: int, count: int) -> bool:
    if goal.rank_error is None:
        return through > 0 and below < count
    return max(below - level * count, level * count - through) <= goal.rank_error * count


def _column(goal: AccuracyGoal, snapshot: Snapshot, privacy: Privacy, coins: Randomness) -> list[list[Code]]:
    space, (count,) = goal.subject.space, snapshot.groups[0].counts
    replacing, privacy = methods.gains_by_replacing(space, privacy), privacy.add_remove()
    return drive(snapshot, {0: methods.private_draws(space, count, goal.q, privacy, coins, replacing)})


def _table(goal: AccuracyGoal, snapshot: Snapshot, privacy: Privacy, coins: Randomness) -> list[list[Code]]:
    space, groups = goal.subject.space, snapshot.groups
    replacing, privacy = len(groups) == 1 and methods.gains_by_replacing(space, privacy), privacy.add_remove()
    privacy = privacy if methods.uses_delta(space.value_type) else Privacy(privacy.epsilon)
    if goal.q is None:
        cells = drive(snapshot, {0: Estimator(space, None, privacy).run(groups[0].counts[0], coins)})
    else:
        table = TableQuantiles.within(
            privacy,
            routes.Goal(space, goal.q, replacing=replacing),
            Fraction(len(groups) > 1),
            is_counted=False,
        )
        cells = table.run(snapshot, range(len(groups)), None, coins)
    return [[None if estimate is None else estimate.code for estimate in cell.estimates] for cell in cells]
