"""What a mechanism spends, in exact fractions (docs/proofs/accounting.md, section 1).

An event is a claim about adding or removing one record. `PerGroup` and `Pooled` turn it into a claim about
one privacy unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, assert_never

from inlier._parameters import Neighbors, group_delta_factor

_ZERO = Fraction(0)


@dataclass(frozen=True)
class _Private:
    epsilon: Fraction

    def __post_init__(self) -> None:
        if not all(isinstance(cost, Fraction | int) and cost >= 0 for cost in vars(self).values()):
            raise ValueError(f"a cost must be an exact fraction of at least 0, not {self}")


class Pure(_Private):
    """Any epsilon-DP step, such as noisy counts."""


class BoundedRange(_Private):
    """One draw of the exponential mechanism: its privacy losses lie in an interval of this width."""


@dataclass(frozen=True)
class Approximate(_Private):
    """Partition selection, or any other (epsilon, delta)-DP step."""

    delta: Fraction


@dataclass(frozen=True)
class _Several:
    events: Sequence["Event"]

    def __post_init__(self) -> None:
        object.__setattr__(self, "events", tuple(self.events))


class Composed(_Several):
    """Steps that run in turn. Each meets its event whatever the earlier ones gave, for any record."""


class Dearest(_Several):
    """Routes of which a record meets one: chosen by noisy values, or the paths of a recursion."""


@dataclass(frozen=True)
class PerGroup:
    """`event` runs on each group by itself.

    A unit has up to `records` in any group, and up to `records * groups` in all, however they are spread.
    """

    event: "Event"
    records: int
    groups: int

    def __post_init__(self) -> None:
        _require_positive(self.records, self.groups)


@dataclass(frozen=True)
class Pooled:
    """`event` may see all groups together. A unit has up to `records`, or that much weight, in all."""

    event: "Event"
    records: int

    def __post_init__(self) -> None:
        _require_positive(self.records)


@dataclass(frozen=True)
class Replaceable:
    """A step that meets `event`, and for which a whole replacement costs only what `replaced` does."""

    event: "Event"
    replaced: "Event"


Event = Pure | BoundedRange | Approximate | Composed | Dearest | PerGroup | Pooled | Replaceable


class Spend(NamedTuple):
    """Except with probability `delta`, both `epsilon`-DP and `rho`-zCDP."""

    epsilon: Fraction
    rho: Fraction
    delta: Fraction


def spent(event: Event, steps: int = 1) -> Spend:
    """The cost between inputs that are `steps` additions or removals apart."""
    if isinstance(event, Composed):
        return summed([spent(each, steps) for each in event.events])
    if isinstance(event, Replaceable):
        return spent(event.event, steps)
    return _group_privacy(_one_step(event), steps)


def spent_replacing(event: Event) -> Spend:
    """The cost of exchanging one unit for another: a removal and an addition, unless a step proves less."""
    if isinstance(event, Composed):
        return summed([spent_replacing(each) for each in event.events])
    return spent(event.replaced) if isinstance(event, Replaceable) else spent(event, 2)


@lru_cache(maxsize=64)
def spent_under(neighbors: Neighbors, event: Event) -> Spend:
    return spent(event) if neighbors == "add-remove" else spent_replacing(event)


def covers(event: Event, records: int, groups: int) -> bool:
    """Whether each step allows for a unit with `records` in any group, and `groups` times that in all."""
    match event:
        case Composed(events) | Dearest(events):
            return all(covers(each, records, groups) for each in events)
        case PerGroup():
            return event.records >= records and event.records * event.groups >= records * groups
        case Pooled():
            return event.records >= records * groups
    return records * groups == 1


def summed(spends: Sequence[Spend]) -> Spend:
    return Spend(*(sum(column, _ZERO) for column in zip((_ZERO,) * 3, *spends, strict=True)))


def _one_step(event: Pure | BoundedRange | Approximate | Dearest | PerGroup | Pooled) -> Spend:
    match event:
        case Pure(epsilon):
            return Spend(epsilon, epsilon**2 * Fraction(1, 2), _ZERO)
        case BoundedRange(epsilon):
            return Spend(epsilon, epsilon**2 * Fraction(1, 8), _ZERO)
        case Approximate(epsilon, delta):
            return Spend(epsilon, epsilon**2 * Fraction(1, 2), delta)
        case Dearest(events):
            return Spend(*map(max, zip((_ZERO,) * 3, *map(spent, events), strict=True)))
        case PerGroup(inner, records, groups):
            return Spend(*(groups * part for part in spent(inner, records)))
        case Pooled(inner, records):
            return spent(inner, records)
        case _:
            assert_never(event)


def _group_privacy(one: Spend, steps: int) -> Spend:
    if steps == 1:
        return one
    epsilon = steps * one.epsilon
    if not one.delta:
        return Spend(epsilon, steps**2 * one.rho, _ZERO)
    # Approximate zCDP has no group privacy of its own, so go by way of (epsilon, delta).
    return Spend(epsilon, epsilon**2 / 2, one.delta * group_delta_factor(one.epsilon, steps))


def _require_positive(*bounds: int) -> None:
    if not all(isinstance(bound, int) and bound >= 1 for bound in bounds):
        raise ValueError(f"a contribution bound must be a whole number of at least 1, not {bounds}")
