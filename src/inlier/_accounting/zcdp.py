"""How much zCDP fits within an (epsilon, delta) (docs/proofs/accounting.md, sections 2 and 3)."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

from inlier._accounting.events import Spend
from inlier._parameters import log, log_above

_ORDER_GROWTH = 50  # each order tried is a fiftieth above the last


class PrivacyFilter(NamedTuple):
    """Limits on summed spends that keep a total (epsilon, delta), even if each is chosen adaptively."""

    epsilon: Fraction
    rho: Fraction
    selection_delta: Fraction

    @classmethod
    @lru_cache(maxsize=64)
    def within(cls, epsilon: Fraction, delta: Fraction) -> Self:
        """Half of delta pays for converting rho, and half is left for the spends' own deltas."""
        return cls(epsilon, rho_within(epsilon, delta / 2), delta / 2)

    def admits(self, spend: Spend) -> bool:
        return spend.delta <= self.selection_delta and (
            spend.epsilon <= self.epsilon or spend.rho <= self.rho
        )

    def room_for(self, spend: Spend) -> int:
        """How many such spends it admits. The spend's epsilon is above 0."""
        times = max(0, self.epsilon // spend.epsilon, self.rho // spend.rho if spend.rho else 0)
        return min(times, self.selection_delta // spend.delta) if spend.delta else times

    def less(self, spend: Spend) -> "PrivacyFilter":
        return PrivacyFilter(
            self.epsilon - spend.epsilon, self.rho - spend.rho, self.selection_delta - spend.delta
        )


def rho_within(epsilon: Fraction, delta: Fraction) -> Fraction:
    """A rho whose zCDP implies (epsilon, delta)-DP, by Canonne, Kamath and Steinke's conversion."""
    order = best_order(epsilon, delta)
    # At most ln(delta * order**order / (order - 1)**(order - 1)).
    log_term = -log_above(1 / (delta * order)) - (order - 1) * log_above(Fraction(order - 1, order))
    return rounded_down((epsilon + log_term / (order - 1)) / order, 6)


def best_order(epsilon: Fraction, delta: Fraction) -> int:
    """The Renyi order that allows about the most rho. Every order is sound, so floats may choose."""
    total, log_delta = float(epsilon), log(delta)

    def rho(order: int) -> float:
        return (total + (log_delta + math.log(order)) / (order - 1) - math.log1p(-1 / order)) / order

    orders = [2]
    while orders[-1] < 2 - 2 * log_delta / total:
        orders.append(orders[-1] + 1 + orders[-1] // _ORDER_GROWTH)
    return max(orders, key=rho)


def rounded_down(value: Fraction, digits: int) -> Fraction:
    return Fraction(Context(prec=digits, rounding=ROUND_FLOOR).divide(value.numerator, value.denominator))


def rounded_up(value: Fraction, digits: int) -> Fraction:
    return Fraction(Context(prec=digits, rounding=ROUND_CEILING).divide(value.numerator, value.denominator))


def root_below(value: Fraction) -> Fraction:
    """The square root, rounded down to three digits."""
    scale = value.denominator * 10**6
    return rounded_down(Fraction(math.isqrt(int(value * scale**2)), scale), 3)
