"""Proved limits on success: the lemma's P_n and Q_n, and the packing bound. See docs/theory.md."""

import math
from decimal import Context
from fractions import Fraction

from inlier import _limits
from inlier._parameters import (
    Neighbors,
    Number,
    Privacy,
    checked_claim,
    checked_count,
    checked_epsilon,
    checked_probability,
)
from inlier.theory import _sizes
from inlier.theory._sizes import Tower

_EXACT_TERMS = 1000
# Beyond this epsilon, every bound of the lemma is 1 to the last bit of a float.
_VACUOUS_EPSILON = 50


def exp(x: Fraction) -> Fraction:
    """exp(x), to 50 digits."""
    context = Context(prec=50)
    return Fraction(context.exp(context.divide(x.numerator, x.denominator)))


def _delta_sum(n: int) -> Fraction:
    """delta(1) + ... + delta(n). Terms past the thousandth are bounded above, to within 2e-12 in all."""
    head = sum((_sizes.delta(j) for j in range(1, min(n, _EXACT_TERMS) + 1)), Fraction(0))
    if n <= _EXACT_TERMS:
        return head
    return head + _sizes.delta(1) * (Fraction(2, 2 * _EXACT_TERMS + 1) - Fraction(2, 2 * n + 1))


def success_bound(n: int, epsilon: Number) -> float:
    """P_n: no (epsilon, delta(n))-private algorithm succeeds on D_n more often. Capped at 1."""
    n, growth = checked_count(n, "n"), exp(min(checked_epsilon(epsilon), Fraction(_VACUOUS_EPSILON)))
    return float(min(growth / (growth + 1) + (growth + 1) * _delta_sum(n), Fraction(1)))


def tight_success_bound(n: int, epsilon: Number) -> float:
    """Q_n, at most P_n: the base case, plus exp(epsilon) delta(j) + delta(j+1) for each step."""
    n, growth = checked_count(n, "n"), exp(min(checked_epsilon(epsilon), Fraction(_VACUOUS_EPSILON)))
    first = _sizes.delta(1)
    steps = growth * _delta_sum(n - 1) + _delta_sum(n) - first
    return float(min((growth + first) / (growth + 1) + steps, Fraction(1)))


def _log_size(domain_size: int | Tower, privacy: Privacy) -> float:
    if not isinstance(domain_size, Tower):
        return math.log(checked_count(domain_size, "domain_size"))
    if not privacy.delta:
        raise ValueError("with delta = 0, the packing bound on a tower is too large to write: give a delta")
    # With a delta, the bound stops changing long before this size.
    return 1e30


def packing_success(
    n: int, domain_size: int | Tower, *, epsilon: Number, delta: Number = 0, neighbors: Neighbors = "replace"
) -> float:
    """The packing bound: every private algorithm succeeds at most this often on some n equal records."""
    privacy = checked_claim(epsilon, delta, neighbors)
    return _limits.packing_success(checked_count(n, "n"), _log_size(domain_size, privacy), privacy)


def packing_records(
    domain_size: int | Tower,
    *,
    epsilon: Number,
    delta: Number = 0,
    failure: Number = 0.1,
    neighbors: Neighbors = "replace",
) -> int:
    """The packing bound: the fewest records with which an algorithm can fail at most that often."""
    privacy = checked_claim(epsilon, delta, neighbors)
    log_size = _log_size(domain_size, privacy)
    return _limits.packing_records(log_size, privacy, checked_probability(failure, "failure"))
