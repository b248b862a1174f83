"""An algorithm together with what it claims, so that reductions can work out their costs."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal, get_args

from inlier._parameters import Neighbors, Number, checked_count, checked_neighbors, exact

Task = Literal["interior point", "threshold release", "distribution learning", "threshold learning", "other"]

_LARGEST_EPSILON = 10**300


class Algorithm:
    """A function of a list of records, with its claims. Wrap your own to give it to a reduction.

    Args:
        function: Takes the records. What it returns depends on the task: an interior point or None; a
            function from y to the share of the records, or of their distribution, that is at most y; or
            a threshold u, which labels x with 1 if x <= u.
        task: "interior point", "threshold release", "distribution learning" or "threshold learning".
        domain_size: Values are the integers 0 .. domain_size - 1.
        records: It is accurate on this many records or more.
        failure: How often it may miss. None claims nothing.
        error: The most by which a share may be off, or the mass that a threshold may mislabel.
        epsilon, delta, neighbors: Its privacy. An epsilon of None claims none.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        *,
        task: Task = "interior point",
        domain_size: int | None = None,
        records: int,
        failure: Number | None = None,
        error: Number = 0,
        epsilon: Number | None = None,
        delta: Number = 0,
        neighbors: Neighbors = "replace",
    ) -> None:
        if not callable(function):
            raise TypeError(f"function must be a function of the records, not {type(function).__name__}")
        if task not in get_args(Task):
            raise ValueError(f"task must be one of {', '.join(map(repr, get_args(Task)))}, not {task!r}")
        self.neighbors = checked_neighbors(neighbors)
        self._function = function
        self.task = task
        self.domain_size = None if domain_size is None else checked_count(domain_size, "domain_size")
        self.records = checked_count(records, "records")
        self.failure = None if failure is None else _share(failure, "failure")
        self.error = _share(error, "error")
        loss = None if epsilon is None else exact(epsilon, "epsilon")
        if loss is not None and not 0 <= loss <= _LARGEST_EPSILON:
            raise ValueError(f"epsilon must be at least 0 and at most 1e300, not {epsilon}")
        self.epsilon = None if loss is None else as_claim(loss)
        self.delta = None if epsilon is None else _share(delta, "delta")

    def __call__(self, records: Any) -> Any:
        return self._function(records)

    def __repr__(self) -> str:
        claims = [f"{self.records:,} records"]
        if self.error:
            claims.append(f"error {self.error:.3g}")
        if self.failure is not None:
            claims.append(f"failure {self.failure:.3g}")
        if self.epsilon is None:
            claims.append("no privacy claimed")
        else:
            claims.append(f"epsilon {self.epsilon:.3g}, delta {self.delta:.3g}, {self.neighbors}")
        return f"<{'algorithm' if self.task == 'other' else self.task}: {', '.join(claims)}>"


def _share(value: Number, name: str) -> float:
    if not 0 <= (share := exact(value, name)) <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value}")
    return as_claim(share)


def as_claim(value: Fraction | float) -> float:
    """A float, and 0 only for 0: a delta that is too small for a float is still not pure privacy."""
    return max(float(value), math.ulp(0.0)) if value else 0.0
