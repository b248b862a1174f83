"""The interior point problem. A *solver* is a function from a list of records to a value, or None."""

import numbers
import random
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from inlier._binomial import lower_bound, upper_bound
from inlier._parameters import Number, checked_count, checked_probability
from inlier._progress import listening, report
from inlier.theory._hard import checked_level, sample_hard
from inlier.theory._multiset import checked_copies, listed
from inlier.theory._seeds import Seed, generator

_MOST_TRIALS = 10**7

Solver = Callable[[list[Any]], Any]
Inputs = int | Iterable[Any] | Callable[[random.Random], Iterable[Any]]


class Rate(NamedTuple):
    """A share of trials, with its exact (Clopper-Pearson) confidence interval."""

    rate: float
    low: float
    high: float
    hits: int
    trials: int

    def __str__(self) -> str:
        return f"{self.rate:.3f} ({self.low:.3f} to {self.high:.3f})"


def checked_trials(trials: int, confidence: Number) -> int:
    _risk(confidence)
    if (trials := checked_count(trials, "trials")) > _MOST_TRIALS:
        raise ValueError(f"trials must be at most {_MOST_TRIALS:,}: more would take hours")
    return trials


def _risk(confidence: Number) -> float:
    if not (risk := float(1 - checked_probability(confidence, "confidence")) / 2):
        raise ValueError("confidence is too close to 1: use about 0.95")
    return risk


def rate_of(hits: int, trials: int, confidence: Number = 0.95) -> Rate:
    risk = _risk(confidence)
    return Rate(hits / trials, lower_bound(hits, trials, risk), upper_bound(hits, trials, risk), hits, trials)


def is_interior(y: Any, x: Iterable[Any]) -> bool:
    """Whether min(x) <= y <= max(x). None, a solver's way to give up, never is."""
    if isinstance(x, Mapping):  # One copy of each value will do, and there may be billions.
        x = [value for value, copies in zip(x, checked_copies(x.values()), strict=True) if copies]
    records = listed(x)
    return y is not None and bool(records) and bool(min(records) <= y <= max(records))


def _some_records(x: Iterable[Any]) -> list[Any]:
    if not (records := listed(x)):
        raise ValueError("there are no records, and so no interior point")
    return records


def any_record(x: Iterable[Any]) -> Any:
    """NOT PRIVATE: the first record. On D_n that is y_0."""
    return _some_records(x)[0]


def exact_median(x: Iterable[Any]) -> Any:
    """NOT PRIVATE: the middle record, or the lower of the two."""
    records = sorted(_some_records(x))
    return records[(len(records) - 1) // 2]


def checked_solver(solver: Solver) -> Solver:
    if not callable(solver):
        raise TypeError(f"a solver must be a function of a list of records, not {type(solver).__name__}")
    return solver


def success_rate(
    solver: Solver, inputs: Inputs, *, trials: int = 1000, confidence: Number = 0.95, seed: Seed = None
) -> Rate:
    """How often a solver returns an interior point.

    Args:
        solver: Takes a list of records, and returns a value or None.
        inputs: A number n, for a fresh draw from D_n in each trial; or the records of every trial; or a
            function that draws them from the `random.Random` it is given.
        trials: How often the solver is run.
        confidence: Of the interval.
        seed: Fixes the inputs. The solver's own coins are its own to seed.
    """
    solver, trials, rng = checked_solver(solver), checked_trials(trials, confidence), generator(seed)
    draw = _drawer(inputs)
    hits = 0
    for trial in range(trials):
        report("Measuring success", trial / trials)
        records = listed(draw(rng))
        with listening(None):
            hits += is_interior(solver(list(records)), records)
    return rate_of(hits, trials, confidence)


def _drawer(inputs: Inputs) -> Callable[[random.Random], Iterable[Any]]:
    if callable(inputs):
        return inputs
    if isinstance(inputs, numbers.Integral):
        n = checked_level(inputs)
        return lambda rng: sample_hard(n, seed=rng)
    if not isinstance(inputs, Iterable) or isinstance(inputs, str | bytes):
        raise TypeError("inputs must be a number n for D_n, a list of records, or a function that draws one")
    records = _some_records(inputs)
    return lambda _: records
