"""Users' parameters, checked and made exact: 0.1 means 1/10."""

import math
import numbers
import warnings
from collections.abc import Iterable
from decimal import ROUND_CEILING, Context, Decimal, InvalidOperation
from fractions import Fraction
from typing import Literal, NamedTuple

Number = float | int | str | Decimal | Fraction
Neighbors = Literal["add-remove", "replace"]

LARGE_DELTA = Fraction(1, 10_000)
_MAX_EXPONENT = 400
_MIN_EPSILON, _MAX_EPSILON = Fraction(1, 10**18), 10**18


class Privacy(NamedTuple):
    """A guarantee as the user asked for it, and as a budget is charged."""

    epsilon: Fraction
    delta: Fraction = Fraction(0)
    neighbors: Neighbors = "add-remove"

    def add_remove(self) -> "Privacy":
        """The add/remove guarantee that implies this one: a replacement is two steps."""
        return self if self.neighbors == "add-remove" else self.for_group(2)

    def for_group(self, steps: int) -> "Privacy":
        """The add/remove guarantee that, by group privacy, gives this one over `steps` such changes."""
        epsilon = self.epsilon / steps
        if steps == 1:
            return Privacy(epsilon, self.delta)
        if not self.delta or self.epsilon > 2000:
            # Past 2000 the delta allowed is too small to write down, and zero is within it.
            return Privacy(epsilon)
        return Privacy(epsilon, self.delta / group_delta_factor(epsilon, steps))


def group_delta_factor(epsilon: Fraction, steps: int) -> Fraction:
    """At least the factor by which delta grows over `steps` steps of `epsilon` each."""
    return 1 + (steps - 1) * _exp_upper_bound((steps - 1) * epsilon)


def _exp_upper_bound(x: Fraction) -> Fraction:
    context = Context(prec=30, rounding=ROUND_CEILING)
    # exp rounds to nearest whatever the context says, so step up once.
    return Fraction(context.next_plus(context.exp(context.divide(x.numerator, x.denominator))))


def log_above(x: Fraction) -> Fraction:
    """At least ln x, and equal to it to 60 digits."""
    context = Context(prec=60, rounding=ROUND_CEILING)
    nearest = context.ln(context.divide(x.numerator, x.denominator))
    # Only ln 1 is exact. Any other is rounded to nearest, as exp is.
    return Fraction(nearest and context.next_plus(nearest))


def exact(value: object, name: str) -> Fraction:
    """The fraction that a number, or text such as "0.1" or "1/3", spells."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal | str):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    text = str(value)
    try:
        if "/" in text:
            return Fraction(text)
        number = Decimal(text)
    except (InvalidOperation, ValueError, ZeroDivisionError):
        raise ValueError(f"{name} must be a number, such as 0.5, not {text!r}") from None
    if not number.is_finite() or abs(number.adjusted()) > _MAX_EXPONENT:
        raise ValueError(f"{name} must be a finite number of ordinary size, not {text}")
    return Fraction(number)


def log(x: Fraction) -> float:
    """The natural logarithm, of fractions too small for a float as well."""
    return math.log(x.numerator) - math.log(x.denominator)


def fraction_text(value: Fraction) -> str:
    """Text that `exact` reads back: "1", "0.25", "1e-8" or "1/3"."""
    context = Context(prec=max(value.numerator.bit_length() + value.denominator.bit_length(), 1))
    number = context.divide(value.numerator, value.denominator).normalize(context)
    if Fraction(number) != value:
        return str(value)
    return format(number, "e" if number.adjusted() < -4 else "f")


def checked_epsilon(value: object) -> Fraction:
    epsilon = exact(value, "epsilon")
    if epsilon <= 0:
        raise ValueError(f"epsilon must be above 0, not {value}: 1 is a common choice")
    if not _MIN_EPSILON <= epsilon <= _MAX_EPSILON:
        raise ValueError(f"epsilon must be between 1e-18 and 1e18, not {value}: 1 is a common choice")
    return epsilon


def checked_delta(value: object) -> Fraction:
    delta = exact(value, "delta")
    if not 0 <= delta < 1:
        raise ValueError(f"delta must be at least 0 and below 1, not {value}: use 0, or about 1e-8")
    return delta


def checked_neighbors(neighbors: object) -> Neighbors:
    if neighbors not in ("add-remove", "replace"):
        raise ValueError(f"neighbors must be 'add-remove' or 'replace', not {neighbors!r}")
    return "replace" if neighbors == "replace" else "add-remove"


def checked_claim(epsilon: object, delta: object, neighbors: object) -> Privacy:
    """With no warning about a large delta, for where nothing is released."""
    relation = checked_neighbors(neighbors)
    return Privacy(checked_epsilon(epsilon), checked_delta(delta), relation)


def checked_privacy(epsilon: object, delta: object = 0, neighbors: object = "add-remove") -> Privacy:
    privacy = checked_claim(epsilon, delta, neighbors)
    if privacy.delta > LARGE_DELTA:
        warnings.warn(
            f"delta = {delta} is large: keep it well below 1 / (number of people), such as 1e-8",
            stacklevel=3,
        )
    return privacy


def checked_levels(q: object) -> list[Fraction]:
    """Quantile levels in the order asked, from one number or several."""
    asked = list(q) if is_several(q) and isinstance(q, Iterable) else [q]
    if not asked:
        raise ValueError("q is empty: give at least one quantile, such as 0.5")
    levels = [exact(level, "q") for level in asked]
    for given, level in zip(asked, levels, strict=True):
        if not 0 <= level <= 1:
            raise ValueError(f"q must be between 0 and 1, not {given}: the 90th percentile is 0.9")
    return levels


def is_several(q: object) -> bool:
    return isinstance(q, Iterable) and not isinstance(q, str | bytes) and getattr(q, "ndim", 1) != 0


def checked_probability(value: object, name: str) -> Fraction:
    probability = exact(value, name)
    if not 0 < probability < 1:
        raise ValueError(f"{name} must be above 0 and below 1, not {value}")
    return probability


def checked_count(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if int(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return int(value)
