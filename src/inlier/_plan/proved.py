"""What no algorithm can beat, and what inlier is proved to achieve on any data (docs/proofs/plan.md)."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inlier._domains.space import Space
from inlier._domains.value_type import MEASURABLE_KINDS
from inlier._limits import packing_records
from inlier._mechanisms import interior_bounds, methods, prefix, quantile, status
from inlier._mechanisms.cells import medians, routes
from inlier._mechanisms.estimates import Estimator
from inlier._mechanisms.places import PLACE_BITS
from inlier._mechanisms.priors import LEAST_SHARE
from inlier._mechanisms.tails import noise_bound
from inlier._parameters import Privacy, log
from inlier._plan.goal import AccuracyGoal

_STATUS_SHARE = Fraction(1, 2)  # of the failure probability
_LOG_PREFIX_WEIGHT = math.log(2.001)  # the prefix method's candidates about double the total weight
_ROUNDING = 1 + 1e-9  # far more than floats can have taken from a bound


def lower_bound(goal: AccuracyGoal, privacy: Privacy) -> int:
    """With fewer records, every algorithm misses the goal too often on some data."""
    equal_records = packing_records(goal.subject.log_values, privacy, goal.failure)
    if goal.rank_error is None:
        return equal_records
    if all(goal.rank_error >= min(level, 1 - level) for level in goal.levels):
        return 1
    return max(equal_records, math.ceil((equal_records - 2) / (2 * goal.rank_error)))


def holds(goal: AccuracyGoal, records: int, privacy: Privacy, *, table: bool) -> bool:
    """Whether the goal is proved for every input of this many records."""
    for_values, failure = privacy.add_remove(), goal.failure
    if table and goal.q is not None and (asked := routes.Goal(goal.subject.space, goal.q)).is_plain_median:
        if not _median_holds(goal, records, medians.Medians(asked, for_values, medians.LONE_COUNT_SHARE)):
            return False
        # With a delta, integers of no fixed width go the way of other quantiles.
        if not (for_values.delta and goal.subject.space.value_type.kind == "integer"):
            return True
    if table:
        estimator = Estimator(goal.subject.space, goal.q, for_values)
        for_values, failure = estimator.for_estimates, failure * (1 - _STATUS_SHARE)
    if goal.q is None:
        errors = [
            max(_interior_error(goal, each, records, for_values, failure) for each in goal.subject.variants)
        ]
    else:
        # A table's figure holds for a group too, where a replacement is two steps.
        gains = (methods.gains_by_replacing(each, privacy) for each in goal.subject.variants)
        errors = rank_errors(goal, records, for_values, failure, not table and all(gains))
    if any(error > goal.tolerance(level, records) for level, error in zip(goal.levels, errors, strict=True)):
        return False
    return not table or _status_is_ok(goal, records, errors, estimator, goal.failure - failure)


def _median_holds(goal: AccuracyGoal, records: int, route: medians.Medians) -> bool:
    """Whether a draw that may abstain meets the goal, and its group's noisy count is enough."""
    rate, risk = float(route.aim.rate), goal.failure * _STATUS_SHARE
    tolerance, failure = float(goal.tolerance(route.aim.q, records)), goal.failure - risk
    log_bad = np.logaddexp(-rate * tolerance, math.log(medians.ABSTENTION_WEIGHT) - rate * records / 2)
    least = medians.LEAST_COUNT / route.count_rate
    return (
        -log_bad >= max(goal.subject.log_rarity + log((1 - failure) / failure), 0) * _ROUNDING
        and records - noise_bound(1, 0, 0.0, float(route.count_rate), log(risk)) >= least
    )


def _interior_error(
    goal: AccuracyGoal, space: Space, records: int, privacy: Privacy, failure: Fraction
) -> float:
    """As `rank_errors`, for an interior point, measured from the median."""
    if (credit := methods.interior_credit(space, privacy)) is None:
        return rank_errors(goal, records, privacy, failure)[0]
    terms = credit, log(Fraction(space.domain.size, credit.unit)), records

    def log_chance(depth: int) -> float:
        return interior_bounds.log_shallow(*terms, depth, privacy.epsilon)

    log_risk = log(failure) - math.log(_ROUNDING)
    if interior_bounds.log_odds_outside(*terms, privacy.epsilon) > log_risk - log(1 - failure):
        return math.inf
    return records / 2 - bisect_right(range(1, records // 2), log_risk, key=log_chance)


class _End(NamedTuple):
    """One end of a node: its level, and how far its rank can be from level * n."""

    level: Fraction
    drift: float


def rank_errors(
    goal: AccuracyGoal, records: int, privacy: Privacy, failure: Fraction, replacing: bool = False
) -> list[float]:
    """Except with probability `failure`, each level's rank error is below its entry. For add/remove."""
    value_type, log_rarity, crowd = goal.subject.space.value_type, goal.subject.log_rarity, 0.0
    if privacy.delta and value_type.kind in ("integer", "text", "bytes"):
        log_rarity += _LOG_PREFIX_WEIGHT
    if len(goal.levels) > 1:
        crowd = math.ceil(records / (1 << PLACE_BITS))
        log_rarity += (PLACE_BITS + 1) * math.log(2)
        failure /= len(goal.levels)
    if len(goal.levels) > 3 and value_type.kind in MEASURABLE_KINDS:
        log_rarity -= log(LEAST_SHARE)
    nats = max(log_rarity + log((1 - failure) / failure), 1e-9)

    def of_draw(node: quantile.Node) -> float:
        by_prior = nats / float(node.aim.rate) + crowd
        delta = privacy.delta * node.epsilon / privacy.epsilon
        by_prefix = prefix.rank_error(value_type, node.aim.rate, delta, failure)
        return by_prior if by_prefix is None else min(by_prior, float(by_prefix))

    def errors(node: quantile.Node | None, low: _End, high: _End) -> Iterator[float]:
        if node is None:
            return
        aim, q = node.aim, float(node.aim.q)
        fewest = max(float(high.level - low.level) * records - low.drift - high.drift, 0)
        pushed_inward = max(float(aim.margin) - min(q, 1 - q) * fewest, 0)
        error = ((1 - q) * low.drift + q * high.drift + pushed_inward + of_draw(node)) * _ROUNDING
        split = _End(low.level + aim.q * (high.level - low.level), error + crowd)
        yield from errors(node.left, low, split)
        yield error
        yield from errors(node.right, split, high)

    tree = quantile.schedule(goal.levels, privacy.epsilon, replacing)
    return list(errors(tree, _End(Fraction(0), 0), _End(Fraction(1), 0)))


def _status_is_ok(
    goal: AccuracyGoal, records: int, errors: list[float], estimator: Estimator, risk: Fraction
) -> bool:
    """Whether estimates with these rank errors all get the status "ok", except with this probability."""
    rate, cuts = float(estimator.histogram_rate), _most_cuts(len(goal.levels))
    log_risk = log(risk / (2 * cuts + 1))
    # An estimate far from the middle one needs twice the evidence.
    strength = 1 + (len(goal.levels) > 1 and goal.subject.space.value_type.kind in MEASURABLE_KINDS)
    on_each_side = strength * status.enough(cuts, rate) + noise_bound(cuts, 0, 0.0, rate, log_risk) + 1
    total = records - noise_bound(cuts + 1, 0, 0.0, rate, log_risk)
    levels = [float(level) for level in goal.levels]
    for q, error, tail in zip(levels, errors, estimator.least_tails, strict=True):
        # A tie is divided by the mean of the levels that it answers, which may run to either end.
        (least,), (most,) = (status.status_cuts([0, 0], [q, end]) for end in (levels[-1], levels[0]))
        before = (q * records - error) * least.eighths / status.WHOLE_TIE
        after = ((1 - q) * records - error) * (1 - most.eighths / status.WHOLE_TIE)
        if min(before, after) < on_each_side or total * min(q, 1 - q) < tail:
            return False
    return True


@lru_cache(maxsize=16)
def _most_cuts(levels: int) -> int:
    return max(len(status.status_cuts(range(count), [0.5] * count)) for count in range(1, levels + 1))
