"""Four tasks that are equally hard, and the reductions between them (docs/proofs/solvers.md, section 3).

Neighbours differ in one replaced record, so the number of records is public, and too few are refused.
"""

import math
import random
from bisect import bisect_right
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from inlier._parameters import Number, checked_count, checked_epsilon, checked_probability, exact, log
from inlier.theory._algorithm import Algorithm, Task, as_claim
from inlier.theory._multiset import MOST_RECORDS, checked_records, listed
from inlier.theory._seeds import Seed, generator
from inlier.theory._selection import randomness

_LARGEST_EXPONENT = 700


class Cdf:
    """The distribution whose `points` are equally likely. Call it for the share that is at most y."""

    def __init__(self, points: Iterable[int]) -> None:
        self.points = sorted(points)

    def __call__(self, y: int) -> float:
        return bisect_right(self.points, y) / len(self.points)

    def __repr__(self) -> str:
        return f"<distribution on {len(self.points)} equally likely points>"


class ReductionCost(NamedTuple):
    """Privacy under one replaced record. An infinite epsilon is no claim."""

    epsilon: float
    delta: float

    def scaled(self, epsilon: float) -> "ReductionCost":
        """The cost of a change that multiplies (probability + delta / (e^self.epsilon - 1)) by e^epsilon."""
        if not self.delta or epsilon > _LARGEST_EXPONENT or self.epsilon > _LARGEST_EXPONENT:
            return ReductionCost(epsilon, 1.0 if self.delta else 0.0)
        growth = Fraction(math.expm1(epsilon)) / Fraction(math.expm1(self.epsilon))
        return ReductionCost(epsilon, as_claim(min(Fraction(self.delta) * growth, Fraction(1))))

    def twice(self) -> "ReductionCost":
        """Group privacy for two changed records."""
        return self.scaled(2 * self.epsilon) if self.epsilon else ReductionCost(0.0, 2 * self.delta)

    def resampled(self, draws: int, records: int) -> "ReductionCost":
        """The cost when the algorithm sees `draws` rows, drawn with replacement from `records`."""
        _check_size(records)
        if not self.epsilon:
            return ReductionCost(0.0, as_claim(2 * Fraction(self.delta) * draws / records))
        if self.epsilon > _LARGEST_EXPONENT:
            return ReductionCost(math.inf, 0.0)
        up, down = math.expm1(self.epsilon) / records, math.expm1(-self.epsilon) / records
        return self.scaled(draws * (math.log1p(up) - math.log1p(down)))


class _Inner:
    """The algorithm that a reduction starts from."""

    def __init__(self, algorithm: Algorithm, task: Task, seed: Seed) -> None:
        if not isinstance(algorithm, Algorithm):
            raise TypeError("give an Algorithm: wrap a function as Algorithm(function, records=..., ...)")
        if algorithm.task != task:
            raise ValueError(f"this reduction needs an algorithm for {task}, not {algorithm!r}")
        if algorithm.domain_size is None:
            raise ValueError("this reduction needs the algorithm's domain: give Algorithm a domain_size")
        if algorithm.records > MOST_RECORDS:
            raise ValueError(f"this reduction needs an algorithm for at most {MOST_RECORDS:,} records")
        self._algorithm, self.size, self.records = algorithm, algorithm.domain_size, algorithm.records
        self.error, self.failure = exact(algorithm.error, "error"), algorithm.failure
        self.rng: random.Random = generator(seed)
        self.cost = ReductionCost(
            math.inf if algorithm.epsilon is None else algorithm.epsilon, algorithm.delta or 0.0
        )
        if algorithm.neighbors == "add-remove":
            self.cost = self.cost.twice()

    def __call__(self, records: list[Any]) -> Any:
        # Shuffled, so that inputs which differ in one record also differ at one index.
        self.rng.shuffle(records)
        return self._algorithm(records)

    def failure_plus(self, extra: Fraction = Fraction(0), times: int = 1) -> float | None:
        if self.failure is None:
            return None
        if (failure := times * self.failure + extra) >= 1:
            raise ValueError("the result could fail every time: start from a smaller failure probability")
        return float(failure)


def _check_size(records: int) -> None:
    if records > MOST_RECORDS:
        raise ValueError(f"that would take over {MOST_RECORDS:,} records: allow a larger error or epsilon")


def _result(
    function: Callable[[list[Any]], Any], cost: ReductionCost, records: int, **claims: Any
) -> Algorithm:
    _check_size(records)

    def checked(given: Iterable[Any]) -> Any:
        if len(rows := listed(given)) < records:
            raise ValueError(f"this algorithm needs at least {records:,} records, not {len(rows):,}")
        return function(rows)

    if math.isfinite(cost.epsilon) and cost.delta < 1:
        claims |= cost._asdict()
    return Algorithm(checked, records=records, **claims)


def _crossing(shares: Callable[[int], float], level: Fraction, domain_size: int) -> int:
    """A y with shares(y - 1) < level <= shares(y), whether or not the shares are monotone."""
    if isinstance(shares, Cdf):
        return shares.points[math.ceil(level * len(shares.points)) - 1]
    low, high = 0, domain_size - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if shares(middle) >= level else (middle + 1, high)
    return low


def release_from_interior_point(
    solver: Algorithm, *, error: Number, extra_epsilon: Number, extra_delta: Number, seed: Seed = None
) -> Algorithm:
    """Release every threshold count: an interior point of each of 1 / error slices, at noisy ranks.

    Costs twice the solver's epsilon and delta, plus the extras, however many slices there are.
    """
    inner = _Inner(solver, "interior point", seed)
    slices = math.ceil(1 / checked_probability(error, "error"))
    rate, leak = checked_epsilon(extra_epsilon) / 2, checked_probability(extra_delta, "extra_delta")
    _check_size(slices)
    margin, noise = shift_margin(slices, rate, leak), randomness(inner.rng)

    def release(records: list[int]) -> Cdf:
        ordered, shift, points = sorted(checked_records(records, inner.size)), 0, []
        for zone in range(slices):
            shift += noise.discrete_laplace(rate)
            start = zone * len(ordered) // slices + margin + min(max(shift, -margin), margin)
            points.append(inner(ordered[start : start + inner.records]) or 0)
        return Cdf(points)

    cost = ReductionCost(2 * inner.cost.epsilon + float(2 * rate), 2 * inner.cost.delta + as_claim(leak))
    return _result(
        release,
        cost,
        slices * (inner.records + 2 * margin),
        task="threshold release",
        domain_size=inner.size,
        error=Fraction(1, slices),
        failure=inner.failure_plus(times=slices),
    )


def shift_margin(steps: int, rate: Fraction, leak: Fraction) -> int:
    """A distance that a walk of discrete Laplace steps reaches with probability at most `leak`."""
    epsilon = min(float(rate), _LARGEST_EXPONENT)

    def distance(tilt: float) -> float:
        moment = math.expm1(-epsilon) ** 2 / (math.expm1(tilt - epsilon) * math.expm1(-tilt - epsilon))
        return (steps * math.log(moment) + log(2 / leak)) / tilt

    return math.ceil(min(distance(epsilon * share / 200) for share in range(1, 200)))


def interior_point_from_release(release: Algorithm, *, seed: Seed = None) -> Algorithm:
    """Pad the records with both ends of the domain, and find where the released share reaches 1/2.

    Costs no more privacy, and needs about twice the release's error as a share of its records.
    """
    inner = _Inner(release, "threshold release", seed)
    _check_below_half(inner)

    def solver(records: list[int]) -> int:
        values = checked_records(records, inner.size)
        pads = max(inner.records - len(values), 0)
        shares = inner([0] * (pads // 2) + values + [inner.size - 1] * (pads - pads // 2))
        return _crossing(shares, Fraction(1, 2), inner.size)

    needed = min(math.ceil(2 * inner.error * inner.records) + 1, inner.records)
    return _result(solver, inner.cost, needed, domain_size=inner.size, failure=inner.failure)


def distribution_learner_from_release(
    release: Algorithm, *, extra_error: Number, extra_failure: Number, seed: Seed = None
) -> Algorithm:
    """Learn a distribution in Kolmogorov distance: release a sample's shares, and make them a distribution.

    Costs no more privacy. The extras pay for the sample's own distance from the distribution.
    """
    inner = _Inner(release, "threshold release", seed)
    slack = checked_probability(extra_error, "extra_error")
    beta = checked_probability(extra_failure, "extra_failure")
    # A tenth of the slack pays for rounding the shares to equally likely points.
    points, sampling = math.ceil(5 / slack), slack * 9 / 10

    def learner(records: list[int]) -> Cdf:
        if isinstance(shares := inner(checked_records(records, inner.size)), Cdf):
            return shares
        return Cdf(_crossing(shares, Fraction(2 * j + 1, 2 * points), inner.size) for j in range(points))

    return _result(
        learner,
        inner.cost,
        max(inner.records, math.ceil(Fraction(log(2 / beta)) / (2 * sampling**2))),
        task="distribution learning",
        domain_size=inner.size,
        error=min(inner.error + slack, 1),
        failure=inner.failure_plus(beta),
    )


def release_from_distribution_learner(
    learner: Algorithm, *, records: int | None = None, seed: Seed = None
) -> Algorithm:
    """Release every threshold count: learn the records' own distribution from rows drawn with replacement.

    More `records` cost less privacy. The default, three times the learner's, keeps an epsilon of 1 or less.
    """
    inner = _Inner(learner, "distribution learning", seed)
    needed = 3 * inner.records if records is None else max(checked_count(records, "records"), 2)
    return _result(
        lambda rows: inner(inner.rng.choices(checked_records(rows, inner.size), k=inner.records)),
        inner.cost.resampled(inner.records, needed),
        needed,
        task="threshold release",
        domain_size=inner.size,
        error=inner.error,
        failure=inner.failure,
    )


def threshold_learner_from_interior_point(
    solver: Algorithm, *, error: Number, extra_failure: Number, seed: Seed = None
) -> Algorithm:
    """Properly PAC learn a threshold: an interior point of the examples nearest the boundary.

    The result takes (x, label) pairs, where the label is 1 if x is at most the unknown threshold and
    else 0. It costs the solver's privacy for two changed records.
    """
    inner = _Inner(solver, "interior point", seed)
    alpha, beta = checked_probability(error, "error"), checked_probability(extra_failure, "extra_failure")
    half = (inner.records + 1) // 2

    def learner(examples: list[tuple[int, int]]) -> int:
        ones, zeros = split_by_label(examples, inner.size)
        below = ([0] * half + ones)[-half:]
        # One less, since a threshold that sits on a heavy negative value would mislabel all of it.
        above = ([max(x - 1, 0) for x in zeros[:half]] + [inner.size - 1] * half)[:half]
        return int(inner(below + above) or 0)

    return _result(
        learner,
        inner.cost.twice(),
        math.ceil(max(Fraction(2 * half), Fraction(8 * log(2 / beta))) / alpha),
        task="threshold learning",
        domain_size=inner.size,
        error=alpha,
        failure=inner.failure_plus(beta),
    )


def split_by_label(examples: list[tuple[int, int]], domain_size: int) -> tuple[list[int], list[int]]:
    """The sorted points labelled 1, and those labelled 0."""
    points, labels = checked_examples(examples, domain_size)
    ones = [x for x, label in zip(points, labels, strict=True) if label]
    return sorted(ones), sorted(x for x, label in zip(points, labels, strict=True) if not label)


def checked_examples(examples: Iterable[tuple[int, int]], domain_size: int) -> tuple[list[int], list[int]]:
    pairs = listed(examples) if isinstance(examples, Iterable) else examples
    try:
        points, labels = [x for x, _ in pairs], [label for _, label in pairs]
        binary = set(labels) <= {0, 1}
    except (TypeError, ValueError):
        raise TypeError("the examples must be a list of (x, label) pairs") from None
    if not binary:
        raise ValueError("every label must be 0 or 1")
    return checked_records(points, domain_size), list(map(int, labels))


def interior_point_from_threshold_learner(
    learner: Algorithm, *, records: int | None = None, seed: Seed = None
) -> Algorithm:
    """Label the lower half of the records 1 and the upper half 0, and learn the threshold between them.

    Ties are broken by index, so the result's domain is smaller than the learner's by a factor of `records`:
    by default three times the learner's, and always even. More `records` cost less privacy.
    """
    inner = _Inner(learner, "threshold learning", seed)
    _check_below_half(inner)
    needed = 3 * inner.records if records is None else checked_count(records, "records")
    needed += needed % 2
    if not (size := inner.size // needed):
        raise ValueError(f"breaking ties needs a learner whose domain_size is at least {needed:,}")

    def solver(given: list[int]) -> int | None:
        kept = inner.rng.sample(checked_records(given, size), needed)
        points = sorted(x * needed + index for index, x in enumerate(kept))
        examples = [(point, int(2 * rank < needed)) for rank, point in enumerate(points)]
        threshold = inner(inner.rng.choices(examples, k=inner.records))
        return None if threshold is None else min(int(threshold) // needed, size - 1)

    cost = inner.cost.resampled(inner.records, needed).twice()
    return _result(solver, cost, needed, domain_size=size, failure=inner.failure)


def _check_below_half(inner: _Inner) -> None:
    if 2 * inner.error >= 1:
        raise ValueError("an interior point needs an algorithm whose error is below 1/2")
