"""The method for each job, chosen from public parameters alone."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from inlier._accounting.events import Approximate, BoundedRange, Event, Replaceable
from inlier._domains.space import Space
from inlier._domains.value_type import MEASURABLE_KINDS, Code, ValueType
from inlier._mechanisms import interior, long_values, prefix, quantile
from inlier._mechanisms.priors import guide_for
from inlier._mechanisms.records import Records
from inlier._mechanisms.sort_keys import Point, keys_for, shape_for
from inlier._parameters import Privacy
from inlier._questions import Asking
from inlier._random import Randomness

MEDIAN = (Fraction(1, 2),)
_BYTES_BEYOND_THE_PRIOR = 12
# A wider domain is that of integers with no width, where ordinary values are too far apart to earn credit.
_MOST_CREDIT_BITS = 256
_MOST_CREDITED = 1 << 14  # records on each side, so that any engine can return the window


class RecordsBetween(NamedTuple):
    """The records at ranks below .. through - 1, which are those strictly between two public codes.

    None is the end of the space.
    """

    after: Code | None
    before: Code | None
    below: int
    through: int


def uses_delta(value_type: ValueType) -> bool:
    """Whether values can be so long that a delta helps: text, bytes and integers of no fixed width."""
    return shape_for(value_type) is not None


def _is_long(value_type: ValueType, delta: Fraction) -> bool:
    # Strings go this way with no delta too, since their positions are too long to compute with.
    return uses_delta(value_type) and (delta > 0 or value_type.kind != "integer")


def gains_by_replacing(space: Space, privacy: Privacy) -> bool:
    """Whether one ungrouped series of rows may be drawn `replacing`, given the guarantee asked for."""
    return privacy.neighbors == "replace" and not _is_long(space.value_type, privacy.delta)


def draws_event(
    space: Space, levels: Sequence[Fraction] | None, privacy: Privacy, replacing: bool = False
) -> Event:
    """What `private_draws` spends."""
    if privacy.delta and uses_delta(space.value_type):
        return Approximate(privacy.epsilon, privacy.delta)
    if levels is None:
        return BoundedRange(privacy.epsilon)
    tree = quantile.schedule(levels, privacy.epsilon, replacing)
    return Replaceable(tree.event, tree.replaced) if replacing else tree.event


def private_draws(
    space: Space,
    count: int,
    levels: Sequence[Fraction] | None,
    privacy: Privacy,
    random: Randomness,
    replacing: bool = False,
) -> Asking[list[Code]]:
    """`private_quantiles` or, with no levels, one interior point."""
    if levels is not None:
        return (yield from private_quantiles(space, count, levels, privacy, random, replacing))
    if (credit := interior_credit(space, privacy)) is None:
        return (yield from private_quantiles(space, count, MEDIAN, privacy, random))
    position = yield from interior.draw(Records(space.domain, count), credit, privacy.epsilon, random)
    return [space.domain.decode(position)]


def private_quantiles(
    space: Space,
    count: int,
    levels: Sequence[Fraction],
    privacy: Privacy,
    random: Randomness,
    replacing: bool = False,
) -> Asking[list[Code]]:
    """One code for each of the sorted, distinct levels. `privacy` is for adding or removing one record.

    If `replacing`, it is half of that for replacing one.
    """
    if _is_long(space.value_type, privacy.delta):
        return long_values.quantiles(keys_for(space), count, levels, privacy.epsilon, privacy.delta, random)
    # No node has two ancestors before there are four levels.
    guide = guide_for(space) if len(levels) > 3 else None
    return quantile.quantiles(Records(space.domain, count), levels, privacy.epsilon, random, guide, replacing)


def interior_credit(space: Space, privacy: Privacy) -> interior.Credit | None:
    """The credit that an interior point gives near records, or None if it is drawn as a median."""
    if space.value_type.kind not in MEASURABLE_KINDS or _is_long(space.value_type, privacy.delta):
        return None
    size = space.domain.size
    credit = interior.credit_for(size, space.domain.shortest_span(0, size), privacy.epsilon)
    return credit if credit.bits <= _MOST_CREDIT_BITS and credit.records <= _MOST_CREDITED else None


def draw_in_gap(
    space: Space, count: int, gap: RecordsBetween, aim: quantile.Aim, delta: Fraction, random: Randomness
) -> Asking[Code]:
    """One draw on a gap's own records, at the aim's epsilon and this delta. It may give an end of the gap.

    Beside a long code, an aim's margin is widened to where the prefix method can find a value.
    """
    after, before, below, through = gap
    if _is_long(space.value_type, delta):
        keys = keys_for(space)
        low, high, _, _ = long_values.whole(keys, count)
        low = low if after is None else Point(after, keys.shape.slots - 1)
        high = high if before is None else Point(before, 0)
        within = long_values.Range(low, high, below, through)
        if aim.margin and max(_length(after), _length(before)) > _BYTES_BEYOND_THE_PRIOR:
            margin = max(aim.margin, prefix.least_margin(keys.shape, aim.rate, delta))
            aim = quantile.Aim(aim.rate, aim.q, margin=margin)
        point, _ = yield from long_values.draw(keys, count, within, aim, delta, random)
        return point.code
    # One position of each end is kept, so that the stretch is never empty.
    domain = space.domain
    start = 0 if after is None else domain.span(after)[1] - 1
    end = domain.size if before is None else domain.span(before)[0] + 1
    stretch = quantile.Stretch(start, end, below, through)
    position, _ = yield from quantile.draw(Records(domain, count), stretch, aim, random)
    return domain.decode(position)


def _length(code: bytes | int | None) -> int:
    return code.bit_length() // 8 if isinstance(code, int) else len(code or b"")
