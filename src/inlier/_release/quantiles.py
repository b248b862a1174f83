"""Interior points, medians and quantiles, as rows of a release."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from inlier._accounting.events import Event
from inlier._domains.scalars import to_json_value
from inlier._domains.value_type import ValueType
from inlier._mechanisms.cells.routes import Counted, Goal
from inlier._mechanisms.cells.table import TableQuantiles
from inlier._mechanisms.coverage import Coverage
from inlier._mechanisms.each import collector_paused
from inlier._mechanisms.estimates import Cell, Estimator
from inlier._mechanisms.margins import Margins, Total
from inlier._mechanisms.methods import gains_by_replacing, uses_delta
from inlier._parameters import Privacy, log
from inlier._questions import Asking, Snapshot
from inlier._random import Randomness
from inlier._release.advice import Adviser
from inlier._release.groups import EachGroup, check_margins
from inlier._release.statistic import Mechanism, Setting, ok, too_little_data
from inlier._result.document import Row

# Of epsilon, for partition selection: more where its noisy count serves as the group's own.
_NAMES_SHARE, _COUNTED_NAMES_SHARE = Fraction(1, 4), Fraction(1, 2)
_EXTREME = (
    "The minimum and the maximum are single records, which no amount of data can make private: "
    "ask for q = 0.01 or 0.99, or for bounds."
)
_EMPTY = {"estimate": None, "low": None, "high": None}


@dataclass(frozen=True)
class InteriorPoint:
    name = "interior-point"

    @property
    def fields(self) -> dict[str, Any]:
        return {}

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        space = setting.space
        takes_delta = uses_delta(space.value_type)

        def each(privacy: Privacy) -> EachGroup:
            estimator = Estimator(space, None, privacy)
            return EachGroup(_InteriorRows(estimator, space.value_type, Adviser(setting, takes_delta)))

        return Mechanism.within(allowance, setting, each, names_share=_NAMES_SHARE, takes_delta=takes_delta)


@dataclass(frozen=True)
class _InteriorRows:
    estimator: Estimator
    value_type: ValueType
    advise: Adviser

    @property
    def event(self) -> Event:
        return self.estimator.event

    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        count, noise, (estimate,), (needed,) = yield from self.estimator.run(counts[0], random)
        if estimate is None:
            return [too_little_data(count, self.advise(count, needed), estimate=None, count_noise=noise)]
        return [ok(count, estimate=to_json_value(estimate.code, self.value_type), count_noise=noise)]


@dataclass(frozen=True)
class Quantiles:
    name: str
    asked: tuple[Fraction, ...]
    confidence: Fraction | None = None
    margins: bool = False
    sampling: bool = False

    def __post_init__(self) -> None:
        if not self.levels:
            raise ValueError(_EXTREME[0].lower() + _EXTREME[1:-1])
        if self.sampling and self.confidence is None:
            raise ValueError("sampling widens intervals: give confidence too (--confidence 0.9)")

    @cached_property
    def levels(self) -> list[Fraction]:
        """Levels 0 and 1 get a row that says why they have no estimate, and none of the budget."""
        return sorted({level for level in self.asked if 0 < float(level) < 1})

    @property
    def fields(self) -> dict[str, Any]:
        confidence = None if self.confidence is None else min(float(self.confidence), math.nextafter(1, 0))
        switches = {"margins": self.margins, "sampling": self.sampling}
        return {"confidence": confidence} | {name: True for name, is_on in switches.items() if is_on}

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        self._check(setting)
        space, plan, bound = setting.space, setting.plan, setting.plan.bound
        coverage = None
        if self.confidence is not None:
            coverage = Coverage(log((1 - self.confidence) / 2), self.sampling, bound.scale)
        is_one_series = not (plan.by or self.sampling) and plan.unit is None and plan.weight is None
        replacing = is_one_series and gains_by_replacing(space, setting.asked)
        goal = Goal(space, self.levels, coverage, self.margins, replacing)
        # Where a unit is worth one record, the count that names a group can be the one that is published.
        is_counted = (
            not setting.names_are_public and goal.is_plain_median and bound.rows == 1 and plan.weight is None
        )
        # Under zCDP, which needs a delta, a step on the pool costs the square of a unit's number of groups.
        pool_scale = Fraction(bool(plan.by), math.isqrt(bound.groups) if setting.asked.delta else 1)

        def rows(privacy: Privacy) -> _QuantileRows:
            table = TableQuantiles.within(privacy, goal, pool_scale, is_counted=is_counted)
            return _QuantileRows(self, setting, table, is_counted)

        share, takes_delta = (
            _COUNTED_NAMES_SHARE if is_counted else _NAMES_SHARE,
            uses_delta(space.value_type),
        )
        return Mechanism.within(allowance, setting, rows, names_share=share, takes_delta=takes_delta)

    def _check(self, setting: Setting) -> None:
        plan = setting.plan
        if self.margins:
            check_margins(setting)
        if self.sampling and plan.bound.in_group > 1:
            raise ValueError(
                "sampling needs independent records, and one unit's rows are not: "
                "leave rows_per_unit at 1, or give combine (--combine)"
            )
        if self.sampling and self.margins and (plan.keys is None or plan.bound.groups > 1):
            raise ValueError(
                "sampling with margins needs declared keys, and each unit in one group: "
                "give keys (--keys) and leave groups_per_unit at 1, or ask for the totals separately"
            )


@dataclass(frozen=True)
class _QuantileRows:
    statistic: Quantiles
    setting: Setting
    table: TableQuantiles
    is_counted: bool

    def event(self, copies: int, groups: int) -> Event:
        return self.table.event(copies, groups)

    def run(
        self, snapshot: Snapshot, groups: Sequence[int], units: Counted | None, random: Randomness
    ) -> list[Row]:
        counted, scale = None, self.setting.plan.bound.scale
        if units is not None and self.is_counted:
            counted = Counted([count * scale for count in units.counts], units.rate / scale)
        keys = [snapshot.groups[index].key for index in groups]
        with collector_paused():
            cells = self.table.run(snapshot, groups, counted, random)
            return list(self._rows(Margins(keys).keys if self.statistic.margins else keys, cells))

    def _rows(self, keys: Sequence[Total], cells: Sequence[Cell]) -> Iterator[Row]:
        value_type = self.setting.space.value_type
        indexes = {level: index for index, level in enumerate(self.statistic.levels)}
        wanted = [(float(level), indexes.get(level)) for level in self.statistic.asked]
        # Groups on one grid share their values, and groups of one size their advice.
        value = lru_cache(1 << 12)(lambda code: None if code is None else to_json_value(code, value_type))
        advise = lru_cache(1 << 12)(Adviser(self.setting, uses_delta(value_type)))
        for key, (count, noise, estimates, needed) in zip(keys, cells, strict=True):
            for q, index in wanted:
                if index is None or (codes := estimates[index]) is None:
                    advice = _EXTREME if index is None else advise(count, needed[index], q)
                    yield too_little_data(count, advice, group=key, q=q, **_EMPTY, count_noise=noise)
                else:
                    estimate, low, high = map(value, codes)
                    yield ok(count, group=key, q=q, estimate=estimate, low=low, high=high, count_noise=noise)
