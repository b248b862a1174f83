"""How many records a release needs, or what epsilon, before any data is touched."""

import numbers
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

from inlier._domains.value_type import Kind
from inlier._parameters import (
    Neighbors,
    Number,
    checked_count,
    checked_levels,
    checked_privacy,
    checked_probability,
    exact,
    is_several,
)
from inlier._plan.goal import AccuracyGoal
from inlier._plan.planner import MOST_RECORDS, Planner
from inlier._plan.result import Plan
from inlier._plan.subject import subject_for

_MOST_LEVELS = 1000
_LEAST_SHARE = Fraction(1, 10**100)


def plan(
    *,
    epsilon: Number | None = None,
    records: int | None = None,
    q: Number | Sequence[Number] | None = None,
    kind: Kind = "number",
    length: int | None = None,
    delta: Number = 0,
    neighbors: Neighbors = "add-remove",
    failure: Number = 0.1,
    rank_error: Number | None = None,
    simulate: bool = True,
    seed: int = 0,
) -> Plan:
    """The records that a release needs at this `epsilon`, or the epsilon that it needs with these `records`.

    It reads no data and spends no budget. Print the result for a table of what no algorithm can beat, what
    inlier typically needs, and what it is proved to need on the worst data.

    Args:
        epsilon, records: Give one, and the plan finds the other.
        q: The quantiles to release, one or several. The default is an interior point.
        kind: What the column holds. Numbers are float64, and integers have 64 bits.
        length: The longest value: in bytes for text and bytes, where the default is the limit of 1 MB; in
            digits for integers beyond 64 bits.
        delta, neighbors: As in the release.
        failure: The share of releases that may miss the goal.
        rank_error: The goal is that each answer's rank is off by at most this share of the records: 0.01 is
            one percentile. Without it, the goal is that each answer lies within the data.
        simulate: False leaves out the typical figures, which take a few seconds.
        seed: Of the simulation.
    """
    if (epsilon is None) == (records is None):
        raise ValueError(
            "give either epsilon (--epsilon), to learn the records needed, "
            "or records (--records), to learn the epsilon needed"
        )
    privacy = checked_privacy(1 if epsilon is None else epsilon, delta, neighbors)
    if records is not None and (records := checked_count(records, "records")) > MOST_RECORDS:
        raise ValueError(f"records must be at most {MOST_RECORDS:,}")
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}")
    goal = _checked_goal(kind, length, q, failure, rank_error)
    return Planner(goal, privacy, records).plan(int(seed) if simulate else None)


def _checked_goal(
    kind: Kind, length: int | None, q: Any, failure: Number, rank_error: Number | None
) -> AccuracyGoal:
    if is_several(q) and len(q := list(islice(q, _MOST_LEVELS + 1))) > _MOST_LEVELS:
        raise ValueError(f"a plan takes at most {_MOST_LEVELS:,} quantiles: give fewer")
    levels = None if q is None else tuple(sorted(set(checked_levels(q))))
    share = None if rank_error is None else exact(rank_error, "rank_error")
    if share is not None and not 0 < share < 1:
        raise ValueError(
            f"rank_error (--rank-error) is a share of the records, above 0 and below 1, not {rank_error}: "
            "0.01 is one percentile"
        )
    if (risk := checked_probability(failure, "failure")) < _LEAST_SHARE:
        raise ValueError(f"failure must be at least 1e-100, not {failure}")
    if share is not None and levels is None:
        levels = (Fraction(1, 2),)
    return AccuracyGoal(subject_for(kind, length), levels, risk, share)
