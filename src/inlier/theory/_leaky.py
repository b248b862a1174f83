"""Mechanisms that LEAK RECORDS BY DESIGN, to show what delta permits. Never run them on real data.

Each meets the definition of (epsilon, delta) privacy, and so shows why delta must be far below 1/n.
"""

import math
import random
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from inlier._parameters import Number, checked_count, checked_epsilon, exact
from inlier._random import Randomness
from inlier.theory._multiset import listed
from inlier.theory._seeds import Seed, generator


def _checked_chance(delta: Number) -> Fraction:
    if not 0 <= (chance := exact(delta, "delta")) <= 1:
        raise ValueError(f"delta must be from 0 to 1, not {delta}")
    return chance


def _coin(chance: Fraction, rng: random.Random) -> bool:
    return rng.randrange(chance.denominator) < chance.numerator


def name_and_shame(x: Iterable[Any], delta: Number, *, seed: Seed = None) -> list[tuple[int, Any]]:
    """LEAKS BY DESIGN: publishes each (index, value) with probability delta. It is (0, delta)-private."""
    chance, rng = _checked_chance(delta), generator(seed)
    return [(index, value) for index, value in enumerate(listed(x)) if _coin(chance, rng)]


def leaky_rr(bit: int, epsilon: Number, delta: Number, *, seed: Seed = None) -> int | str:
    """LEAKS BY DESIGN: "I am 0" or "I am 1" with probability delta, and otherwise randomised response.

    Randomised response keeps the bit with probability exp(epsilon) / (1 + exp(epsilon)).
    """
    loss, chance, rng = checked_epsilon(epsilon), _checked_chance(delta), generator(seed)
    if bit not in (0, 1):
        raise ValueError("bit must be 0 or 1")
    if _coin(chance, rng):
        return f"I am {int(bit)}"
    coins = Randomness(rng.getrandbits)
    # Each round keeps the bit with weight 1, and flips it with weight exp(-epsilon).
    while coins.bits(1):
        if coins.bernoulli_exp(loss.numerator, loss.denominator):
            return 1 - int(bit)
    return int(bit)


def leaky_inputs(x: Iterable[Any], delta: Number, *, seed: Seed = None) -> list[Any] | None:
    """LEAKS BY DESIGN: publishes every record with probability delta, else None. It is (0, delta)-private.

    The lecture only names this mechanism. The definition is ours.
    """
    records = listed(x)
    return records if _coin(_checked_chance(delta), generator(seed)) else None


def _flip_odds(mechanism: Callable[..., Any], epsilon: Number | None) -> float | None:
    """exp(-epsilon) for `leaky_rr`, and None for the two that take no epsilon."""
    if mechanism not in (name_and_shame, leaky_rr, leaky_inputs):
        raise ValueError("mechanism must be the function name_and_shame, leaky_rr or leaky_inputs")
    if (epsilon is None) == (mechanism is leaky_rr):
        raise ValueError("give epsilon for leaky_rr, and for no other mechanism")
    return None if epsilon is None else math.exp(-checked_epsilon(epsilon))


def leaky_curve(
    mechanism: Callable[..., Any], at: Number, *, delta: Number, epsilon: Number | None = None
) -> float:
    """The least delta' for which a leaky mechanism, run with these parameters, is (at, delta')-private."""
    odds, chance = _flip_odds(mechanism, epsilon), _checked_chance(delta)
    if (level := exact(at, "at")) < 0:
        raise ValueError(f"at is an epsilon, and must be at least 0, not {at}")
    if odds is None or level >= (own := checked_epsilon(epsilon)):
        return float(chance)
    return float(chance) - float(1 - chance) * math.expm1(level - own) / (1 + odds)


def leaky_success(
    mechanism: Callable[..., Any], n: int, *, delta: Number, epsilon: Number | None = None
) -> float:
    """How often a leaky mechanism's output gives an interior point of n records, on the worst input.

    The answer is any record that is published. `leaky_rr` is run on the first of n bits.
    """
    odds, chance, n = _flip_odds(mechanism, epsilon), _checked_chance(delta), checked_count(n, "n")
    if odds is not None:
        return float(chance) + float(1 - chance) / (1 + odds)
    if mechanism is leaky_inputs or float(chance) == 1:
        return float(chance)
    # 1 - (1 - delta)^n, in a form that holds its precision for a tiny delta and a huge n.
    each = Fraction(-math.log1p(-chance)) if chance > 1e-30 else chance
    return -math.expm1(-min(n * each, Fraction(1000)))
