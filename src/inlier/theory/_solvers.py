"""Interior point solvers on the integers, for study. See docs/solvers.md."""

import math
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from inlier._mechanisms import interior
from inlier._mechanisms.interior_bounds import log_odds_outside
from inlier._parameters import Neighbors, Number, checked_claim, checked_count, checked_probability, log
from inlier.theory import _recursive
from inlier.theory._algorithm import Algorithm
from inlier.theory._multiset import checked_copies, listed, multiset_of
from inlier.theory._recursive import StepParameters
from inlier.theory._seeds import Seed
from inlier.theory._selection import by_credit, by_depth, choose, choosing_threshold, randomness

_LARGEST_CHOOSING_EPSILON = 2


def exponential_mechanism(
    domain_size: int,
    *,
    epsilon: Number,
    failure: Number = 0.1,
    neighbors: Neighbors = "replace",
    seed: Seed = None,
) -> Algorithm:
    """The exponential mechanism on depth, with every value of the domain equally likely beforehand.

    It needs no delta, and records in proportion to the bits in a value. Like every solver here, the result
    takes a list of integers from 0 to domain_size - 1, or a mapping from each to its number of copies.
    """
    size, beta = checked_count(domain_size, "domain_size"), checked_probability(failure, "failure")
    privacy, random = checked_claim(epsilon, 0, neighbors), randomness(seed)
    rate = privacy.add_remove().epsilon
    odds = math.log(max(size - 1, 1)) + log((1 - beta) / beta)
    return Algorithm(
        lambda records: by_depth(multiset_of(records, size), size, rate, random),
        domain_size=size,
        records=max(2 * math.ceil(odds / rate) - 1, 1),
        failure=beta,
        epsilon=privacy.epsilon,
        neighbors=neighbors,
    )


def credit_mechanism(
    domain_size: int,
    *,
    epsilon: Number,
    failure: Number = 0.1,
    neighbors: Neighbors = "replace",
    seed: Seed = None,
) -> Algorithm:
    """The draw of `inlier.interior_point`, which gives credit for near records, with a uniform prior.

    It needs no delta. As the domain grows it needs half the records of `exponential_mechanism`, which under
    add-remove is the packing bound.
    """
    size, beta = checked_count(domain_size, "domain_size"), checked_probability(failure, "failure")
    privacy, random = checked_claim(epsilon, 0, neighbors), randomness(seed)
    rate = privacy.add_remove().epsilon
    credit = interior.credit_for(size, 1, rate)
    # Whole steps of this many records keep the search within what `bisect` can index.
    step = 1 + (credit.records >> 32)
    credit = credit._replace(records=min(credit.records, sys.maxsize))

    def is_enough(steps: int) -> bool:
        return log_odds_outside(credit, math.log(size), steps * step, rate) <= log(beta / (1 - beta)) - 1e-9

    return Algorithm(
        lambda records: by_credit(multiset_of(records, size), size, credit, rate, random),
        domain_size=size,
        records=step * bisect_left(range(sys.maxsize), True, 1, key=is_enough),
        failure=beta,
        epsilon=privacy.epsilon,
        neighbors=neighbors,
    )


def choosing_mechanism(
    *, epsilon: Number, delta: Number, failure: Number = 0.1, seed: Seed = None
) -> Algorithm:
    """The Choosing Mechanism: one of the commonest records, or None if none is common.

    Records may be any hashable values, from a domain of any size. An answer is a record, and so an interior
    point, but `records` of the result counts the copies of one value that an answer needs. The guarantee
    holds under both neighbour relations, and epsilon may be at most 2. Values that are equal but look
    different, such as 1 and 1.0, are counted apart.
    """
    rate, leak, beta = _approximate(epsilon, delta, failure)
    _check_choosing(rate, rate)
    threshold, random = choosing_threshold(rate, leak, beta), randomness(seed)

    def solver(records: Iterable[Hashable]) -> Any:
        if isinstance(records, Mapping):
            copies = checked_copies(records.values())
            counts = +Counter(dict(zip(map(_with_spelling, records), copies, strict=True)))
        else:
            counts = Counter(map(_with_spelling, listed(records)))
        index = choose(list(counts.values()), rate, threshold, random)
        return None if index is None else list(counts)[index][0]

    needed = threshold + math.ceil(4 / rate * log(1 / beta))
    return Algorithm(solver, task="other", records=needed, failure=beta, epsilon=rate, delta=leak)


def _with_spelling(value: Hashable) -> tuple[Hashable, ...]:
    """A key for counting. If 1 and 1.0 shared one, the answer would show which of them came first."""
    kind = type(value)
    if isinstance(value, tuple):
        return value, kind, *map(_with_spelling, value)
    if isinstance(value, int | str | bytes) or kind.__repr__ is object.__repr__:
        return value, kind
    return value, kind, repr(value)


def rec_prefix(
    domain_size: int, *, epsilon: Number, delta: Number, failure: Number = 0.1, seed: Seed = None
) -> Algorithm:
    """RecPrefix, after Bun, Nissim, Stemmer and Vadhan (2015): recurse on the prefix lengths of random pairs.

    Its steps and constants could not be checked against the paper, so the result claims no privacy and no
    failure rate. The arguments set its noise, for one replaced record, and `records` is a size that works.
    """
    size, random = checked_count(domain_size, "domain_size"), randomness(seed)
    total, leak, beta = _approximate(epsilon, delta, failure)
    levels = _recursive.levels(size)
    rate, leak, beta = total / (2 * levels + 1), leak / max(levels, 1), beta / (3 * levels + 1)
    _check_choosing(total, rate)
    trim = math.floor(386 / rate * log(4 / (beta * rate * leak)))
    step = StepParameters(rate, choosing_threshold(rate, leak, beta), trim)
    needed = _base_records(rate, beta) + (2 * trim if levels else 0)
    for _ in range(levels):
        needed = 2 * needed + 2 * trim
    return Algorithm(
        lambda records: _recursive.rec_prefix(multiset_of(records, size), size, step, random),
        domain_size=size,
        records=needed,
    )


def tree_log(
    domain_size: int, *, epsilon: Number, delta: Number, failure: Number = 0.1, seed: Seed = None
) -> Algorithm:
    """TreeLog, after Kaplan, Ligett, Mansour, Naor and Stemmer (2020): recurse on where records leave a path.

    The paper's constants are not explicit, and these are ours, so the result claims no privacy and no failure
    rate. The arguments set its noise, for one added record, and `records` is a size that works.
    """
    size, random = checked_count(domain_size, "domain_size"), randomness(seed)
    total, total_leak, beta = _approximate(epsilon, delta, failure)
    levels = _recursive.levels(size)
    beta /= 2 * levels + 1
    # The noise depends on the number of records, which depends on the noise.
    planned, needed = 0, 2
    while planned < needed:
        planned, shares = needed, max(levels, 1)
        rate = total / Fraction(5 * shares * math.log2(planned)).limit_denominator(100)
        _check_choosing(total, rate)
        leak = total_leak / (3 * planned * shares * Fraction(math.exp(3 * total / 5)))
        threshold = choosing_threshold(rate, leak, beta)
        needed = 3 * 2 * threshold * levels + _base_records(rate, beta)
    step = StepParameters(rate, threshold, 2 * threshold)
    return Algorithm(
        lambda records: _recursive.tree_log(multiset_of(records, size), size, step, random),
        domain_size=size,
        records=planned,
        neighbors="add-remove",
    )


def _approximate(epsilon: Number, delta: Number, failure: Number) -> tuple[Fraction, Fraction, Fraction]:
    privacy = checked_claim(epsilon, delta, "replace")
    if not privacy.delta:
        raise ValueError("this solver needs a delta above 0, such as 1e-6: exponential_mechanism needs none")
    return privacy.epsilon, privacy.delta, checked_probability(failure, "failure")


def _check_choosing(total: Fraction, share: Fraction) -> None:
    if share > _LARGEST_CHOOSING_EPSILON:
        most = float(total / share * _LARGEST_CHOOSING_EPSILON)
        raise ValueError(f"epsilon must be at most {most:.3g} here: the Choosing Mechanism takes at most 2")


def _base_records(epsilon: Fraction, failure: Fraction) -> int:
    return 2 * math.ceil(2 / epsilon * log(_recursive.BASE_SIZE / failure))
