"""The induction step: a solver for D_(n+1) gives one for D_n."""

import math
import numbers
import random
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from inlier._parameters import Number
from inlier._progress import listening, report
from inlier.theory._hard import checked_level, lift, prefix_length, sample_hard
from inlier.theory._lazy import LAST_LAZY_LEVEL, LazyPoint, Position, largest
from inlier.theory._multiset import listed
from inlier.theory._problem import Rate, Solver, checked_solver, checked_trials, is_interior, rate_of
from inlier.theory._seeds import Seed, generator
from inlier.theory._sizes import LAST_WRITTEN_LEVEL, domain_size


class Halves(NamedTuple):
    """Shares of the draws x from D_n, where A answers y on the lifted records and alpha is read off y."""

    solved: Rate
    """y is an interior point."""
    below: Rate
    """y is an interior point, yet alpha < min(x). This never happens."""
    above: Rate
    """alpha > max(x). For a private A, at most exp(epsilon) delta(n) + delta(n+1)."""
    reduced: Rate
    """alpha is an interior point of x."""


def reduce(algorithm: Solver, n: int, *, seed: Seed = None) -> Solver:
    """The solver for n records of D_n's domain that is made from `algorithm`, a solver for D_(n+1).

    It lifts x to (y_0, ..., y_n), runs `algorithm`, and returns alpha: how many leading digits the answer
    shares with y_0, or S(n) - 1 if it shares them all. It is as private as `algorithm` is.
    """
    algorithm, n, rng = checked_solver(algorithm), checked_level(n, LAST_LAZY_LEVEL - 1), generator(seed)

    def reduced(x: Iterable[Any]) -> Position:
        return _run(algorithm, _checked_records(x, n), rng)[1]

    return reduced


def measure_reduction(
    algorithm: Solver, n: int, *, trials: int = 1000, confidence: Number = 0.95, seed: Seed = None
) -> Halves:
    """Both halves of the claim min(x) <= alpha <= max(x), for a solver of D_(n+1), on draws from D_n."""
    algorithm, n, rng = checked_solver(algorithm), checked_level(n, LAST_LAZY_LEVEL - 1), generator(seed)
    trials = checked_trials(trials, confidence)
    totals = [0] * len(Halves._fields)
    for trial in range(trials):
        report("Running the reduction", trial / trials)
        x = sample_hard(n, seed=rng)
        with listening(None):
            solved, alpha = _run(algorithm, x, rng)
        seen = solved, solved and alpha < min(x), alpha > max(x), is_interior(alpha, x)
        totals = [total + hit for total, hit in zip(totals, seen, strict=True)]
    return Halves(*(rate_of(total, trials, confidence) for total in totals))


def _run(algorithm: Solver, x: list[Any], rng: random.Random) -> tuple[bool, Position]:
    n, lifted = len(x), lift(x, rng)
    answer = algorithm(list(lifted))
    point = _in_domain(answer, n + 1)
    shared = (
        lifted[0].prefix_length(point) if n >= LAST_WRITTEN_LEVEL else prefix_length(lifted[0], point, n + 1)
    )
    return is_interior(answer, lifted), largest(n) if shared == domain_size(n) else shared


def _in_domain(answer: Any, n: int) -> Any:
    """The nearest point at or below the answer: an interior point stays one. Giving up counts as 0."""
    if isinstance(answer, LazyPoint):
        return answer
    if answer is None or answer != answer:
        return 0
    if not isinstance(answer, numbers.Real | Decimal):
        raise TypeError(f"the algorithm must return a point or None, not {type(answer).__name__}")
    if answer in (math.inf, -math.inf):
        return largest(n) if answer == math.inf and n <= LAST_WRITTEN_LEVEL else 0
    whole = max(0, int(answer if isinstance(answer, numbers.Integral) else math.floor(answer)))
    return min(whole, largest(n)) if n <= LAST_WRITTEN_LEVEL else whole


def _checked_records(x: Iterable[Any], n: int) -> list[Any]:
    records = [int(record) if isinstance(record, numbers.Integral) else record for record in listed(x)]
    if len(records) != n:
        raise ValueError(f"this solver takes exactly {n} records, not {len(records)}")
    if not all(isinstance(record, int | LazyPoint) and 0 <= record < domain_size(n) for record in records):
        raise ValueError(f"records must be whole numbers from 0 to S({n}) - 1")
    return records
