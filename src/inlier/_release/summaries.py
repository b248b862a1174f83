"""Bounds, means, CDFs and thresholds, as rows of a release."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from inlier._accounting.events import Event, Pure
from inlier._domains.ruler import Ruler
from inlier._domains.scalars import EXACT, canonical_decimal, to_json_value
from inlier._domains.space import Space
from inlier._domains.value_type import MEASURABLE_KINDS, ValueType
from inlier._mechanisms import bounds as bounding
from inlier._mechanisms import cdf as distribution
from inlier._mechanisms import estimates, noise
from inlier._mechanisms import mean as averaging
from inlier._parameters import Privacy
from inlier._questions import Asking
from inlier._random import Randomness
from inlier._release.advice import Adviser
from inlier._release.groups import EachGroup
from inlier._release.statistic import Mechanism, Setting, ok, too_little_data
from inlier._result.document import Row

_NAMES_SHARE = Fraction(1, 10)
_MEAN_DIGITS = 9  # of a decimal mean, below the first digit of its clipping range's width


class _SummaryRows:
    """One group's summary, by an epsilon-DP mechanism."""

    def __init__(self, setting: Setting, epsilon: Fraction) -> None:
        self.space, self.epsilon, self.advise = setting.space, epsilon, Adviser(setting)

    @property
    def event(self) -> Event:
        return Pure(self.epsilon)

    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        raise NotImplementedError


@dataclass(frozen=True)
class Summary:
    name: str
    each: type[_SummaryRows]
    names_share: Fraction = _NAMES_SHARE
    needs_distances: bool = True

    @property
    def fields(self) -> dict[str, Any]:
        return {}

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        if self.needs_distances:
            check_distances(self.name, setting)
        return Mechanism.within(
            allowance,
            setting,
            lambda privacy: EachGroup(self.each(setting, privacy.epsilon)),
            names_share=self.names_share,
        )


def check_distances(name: str, setting: Setting) -> None:
    if (kind := setting.space.value_type.kind) not in MEASURABLE_KINDS:
        raise TypeError(
            f"{name} needs numbers or times, and this column's kind is {kind}: "
            "ask for quantiles, or read it as numbers with kind='number' (--kind number)"
        )


class _BoundsRows(_SummaryRows):
    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        found = yield from bounding.private_bounds(self.space, counts[0], self.epsilon, random)
        if found.enough:
            ends = (to_json_value(code, self.space.value_type) for code in (found.lower, found.upper))
            rows = [ok(found.count, estimate=end, count_noise=found.count_noise) for end in ends]
        else:
            advice = self.advise(found.count, math.ceil(bounding.records_needed(self.epsilon)))
            rows = [too_little_data(found.count, advice, estimate=None, count_noise=found.count_noise)] * 2
        return [{"bound": side, **row} for side, row in zip(("lower", "upper"), rows, strict=True)]


class _MeanRows(_SummaryRows):
    def __init__(self, setting: Setting, epsilon: Fraction) -> None:
        super().__init__(setting, epsilon)
        self._averager = averaging.Averager(setting.space, epsilon, hinted=setting.hinted)
        self._remedy = (
            " Hints that fit the data closely help most."
            if setting.hinted
            else " A mean of few records, or a rare share, needs both lower and upper, such as 0 and 1."
        )

    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        count, count_noise, mean = yield from self._averager.run(counts[0], random)
        if mean is None:
            advice = self.advise(count, self._averager.records_needed) + self._remedy
            empty = dict.fromkeys(("estimate", "clipped_low", "clipped_high"))
            return [too_little_data(count, advice, **empty, count_noise=count_noise)]
        low, high = (to_json_value(code, self.space.value_type) for code in (mean.lower, mean.upper))
        estimate = _mean_value(mean, self.space)
        return [ok(count, estimate=estimate, clipped_low=low, clipped_high=high, count_noise=count_noise)]


def _mean_value(mean: averaging.Clipped, space: Space) -> float | int | str:
    """A mean is finer than the column's own values, unless those are times or very large integers."""
    value, value_type = mean.value, space.value_type
    if value_type.kind == "number" or (value_type.kind == "integer" and abs(value) <= 2**53):
        return float(value)
    if value_type.kind != "decimal":
        return to_json_value(round(value), value_type)
    ruler = Ruler(space)
    low, high = ruler.number(mean.lower), ruler.number(mean.upper)
    exponent = EXACT.subtract(high, low).adjusted() - _MEAN_DIGITS
    rounded = Decimal(round(value / Fraction(10) ** exponent)).scaleb(exponent, EXACT)
    number = min(max(rounded, low), high).scaleb(-(value_type.scale or 0), EXACT)
    return to_json_value(canonical_decimal(number), ValueType("decimal"))


class _CdfRows(_SummaryRows):
    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        curve = yield from distribution.private_cdf(self.space, counts[0], self.epsilon, random)
        count, count_noise = curve.count, curve.count_noise
        if not curve.points:
            advice = self.advise(count, math.ceil(distribution.records_needed(self.epsilon)))
            return [too_little_data(count, advice, at=None, estimate=None, count_noise=count_noise)]
        return [
            ok(count, at=to_json_value(code, self.space.value_type), estimate=share, count_noise=count_noise)
            for code, share in curve.points
        ]


class _ThresholdRows(_SummaryRows):
    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        count, found = yield from estimates.judged_threshold(
            self.space, counts, Privacy(self.epsilon), random
        )
        count_noise = noise.standard_deviation(estimates.THRESHOLD_HISTOGRAM_SHARE * self.epsilon, 2)
        if found is None:
            needed = estimates.threshold_records(self.epsilon)
            advice = self.advise(count, needed)
            if count < needed:
                negative, positive = (" or ".join(side) for side in self.advise.setting.plan.classes)
                advice += (
                    f" A row counts only if its label is {negative} (negative) or {positive} (positive): "
                    "name any others with classes."
                )
            else:
                advice += " It may be that no threshold beats predicting one class for all."
            return [too_little_data(count, advice, estimate=None, direction=None, count_noise=count_noise)]
        estimate = to_json_value(found.code, self.space.value_type)
        return [ok(count, estimate=estimate, direction=found.direction, count_noise=count_noise)]


BOUNDS = Summary("bounds", _BoundsRows)
MEAN = Summary("mean", _MeanRows)
CDF = Summary("cdf", _CdfRows)
THRESHOLD = Summary("threshold", _ThresholdRows, 2 * _NAMES_SHARE, needs_distances=False)
