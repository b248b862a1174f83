"""One quantile by the exponential mechanism, and many by recursion (docs/proofs/core.md)."""

from __future__ import annotations  # or each draw would evaluate those of its inner functions

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from inlier._accounting.events import BoundedRange, Composed, Dearest, Event, Pooled
from inlier._domains.value_type import Code
from inlier._mechanisms import exponential
from inlier._mechanisms.exponential import Block
from inlier._mechanisms.places import place_of
from inlier._mechanisms.priors import Guide, Prior, Released
from inlier._mechanisms.records import Records
from inlier._questions import Asking, together
from inlier._random import Randomness

_EXTREME = Fraction(1, 20)
# How far an extreme level keeps from an open end, as a drop in score: alone, and under a fitted prior.
_MARGIN_NATS, _GUIDED_MARGIN_NATS = 12, 6
# Distances from the target, as drops in score: where to cut the first blocks, and how far to read.
_CUT_NATS, _WINDOW_NATS = (1, 3, 7, 20), 80


class Stretch(NamedTuple):
    """Positions start .. end - 1, and the records at ranks below .. through - 1, which lie among them."""

    start: int
    end: int
    below: int
    through: int


class Aim:
    """A rate, and a target rank of q * n that is kept `margin` ranks from the nearer end."""

    def __init__(
        self,
        rate: Fraction,
        q: Fraction,
        *,
        margin: Fraction = Fraction(0),
        cut_nats: Sequence[int] = _CUT_NATS,
    ) -> None:
        self.rate, self.q, self.margin = rate, q, margin
        # Ranks are counted in units of 1 / per_rank, so that every score is an integer.
        self.per_rank = math.lcm(2, q.denominator, margin.denominator)
        self.slope, self.denominator = rate.numerator, rate.denominator * self.per_rank
        self._step, self._margin = int(q * self.per_rank), int(margin * self.per_rank)
        self.reach = math.ceil(_WINDOW_NATS / rate) + 1
        distances = {math.ceil(nats / rate) for nats in cut_nats if nats <= _WINDOW_NATS}
        self.cuts = sorted({0, *distances, *(-distance for distance in distances)})

    @cached_property
    def event(self) -> BoundedRange:
        """Lemma 1. Under a margin, one more record may move the target by a whole rank or not at all."""
        return BoundedRange(2 * self.rate * (1 if self.margin else max(self.q, 1 - self.q)))

    def target(self, count: int) -> int:
        target = self._step * count
        if not self._margin:
            return target
        margin = min(self._margin, count * self.per_rank // 2)
        return min(max(target, margin), count * self.per_rank - margin)


def aim_at(q: Fraction, epsilon: Fraction, margin_nats: int = _MARGIN_NATS, replacing: bool = False) -> Aim:
    """The aim whose draw is epsilon-DP or, if `replacing`, 2 * epsilon-DP for a replaced record."""
    if _EXTREME < q < 1 - _EXTREME:
        return Aim(epsilon if replacing else epsilon / (2 * max(q, 1 - q)), q)
    rate = epsilon if replacing else epsilon / 2
    return Aim(rate, q, margin=max(Fraction(1, 2), margin_nats / rate))


def whole(records: Records) -> Stretch:
    return Stretch(0, records.domain.size, 0, records.count)


def draw(
    records: Records,
    stretch: Stretch,
    aim: Aim,
    random: Randomness,
    *,
    by_place: bool = False,
    prior: Prior | None = None,
) -> Asking[tuple[int, int]]:
    """A position in the stretch, and the rank that divides the records before it from the rest.

    Only the stretch's own records count. They are scored by place or by value.
    """
    blocks, split = yield from proposal(records, stretch, aim, by_place=by_place, prior=prior)
    unit, flat = yield from exponential.sample(blocks, aim.denominator, random, split)
    return unit if prior is None else prior.position_of(unit), flat.detail[0]


def proposal(
    records: Records, stretch: Stretch, aim: Aim, *, by_place: bool = False, prior: Prior | None = None
) -> Asking[tuple[list[Block], exponential.Split]]:
    """The first blocks of a draw, and how to split them. A block's detail is (below, through).

    With a prior, blocks hold its units of mass in place of positions.
    """
    per_rank, slope = aim.per_rank, aim.slope
    target = stretch.below * per_rank + aim.target(stretch.through - stretch.below)
    centre = max(min(target // per_rank, stretch.through - 1), stretch.below)

    def block(start: int, end: int, below: int, through: int, tied: bool) -> Block:
        score = slope * min(through * per_rank - target, target - below * per_rank)
        if prior is not None:
            start, end = prior.units_below(start), prior.units_below(end)
        return Block(start, end, score, tied or below == through, (below, through))

    def cut(start: int, end: int, below: int, through: int, ranks: list[int]) -> list[Block]:
        """Blocks for the ties at these ascending ranks, and for what lies around them."""
        blocks = []
        for rank in ranks:
            if below <= rank < through:
                tie = place_of(records.tie(rank), rank) if by_place else records.tie(rank)
                # Scored by value, a tie may reach past the ends of the stretch.
                if tie.start > start:
                    blocks.append(block(start, tie.start, below, tie.below, False))
                    start, below = tie.start, tie.below
                tie_end, tie_through = min(tie.end, end), min(tie.through, through)
                blocks.append(block(start, tie_end, below, tie_through, True))
                start, below = tie_end, tie_through
        if start < end:
            blocks.append(block(start, end, below, through, False))
        return blocks

    def fetch_around(rank: int, below: int, through: int) -> Asking[None]:
        return records.fetch_around(rank, max(rank - aim.reach, below), min(rank + aim.reach + 1, through))

    def split(loose: Block) -> Asking[list[Block]]:
        below, through = loose.detail
        # Halve the block, but move away from the target by doubling: most weight is near it.
        middle = (below + through) // 2
        rank = min(middle, 2 * below - centre) if below >= centre else max(middle, 2 * through - 2 - centre)
        rank = next((near for near in records.known_near([rank]) if near >= below), rank)
        if not records.knows(rank):
            yield from fetch_around(rank, below, through)
        start, end = loose[:2] if prior is None else map(prior.position_of, loose[:2])
        return cut(start, end, below, through, [rank])

    yield from fetch_around(centre, stretch.below, stretch.through)
    return cut(*stretch, records.known_near([centre + distance for distance in aim.cuts])), split


class Node(NamedTuple):
    level: Fraction
    epsilon: Fraction
    aim: Aim
    least_tail: Fraction  # the records between the level and the nearer end, for no margin to move it
    guided_aim: Aim  # with a narrower margin, for a prior that falls away from the data
    left: Node | None
    right: Node | None

    @property
    def event(self) -> Event:
        """A record meets this draw, and then those of one child. Both aims have the same rate."""
        children = [child.event for child in (self.left, self.right) if child is not None]
        return Composed([self.aim.event, Dearest(children)]) if children else self.aim.event

    @property
    def replaced(self) -> Event:
        """Lemma 2: the cost of replacing a record. The old and the new one may go to different children."""
        children = [child for child in (self.left, self.right) if child is not None]
        apart = Pooled(Dearest([child.event for child in children]), 2)
        return Composed(
            [BoundedRange(2 * self.aim.rate), children[0].replaced if len(children) == 1 else apart]
        )


def schedule(levels: Sequence[Fraction], epsilon: Fraction, replacing: bool = False) -> Node:
    """The tree of draws for sorted, distinct levels. Every path from its root spends epsilon.

    If `replacing`, it spends 2 * epsilon on a replaced record instead, and may spend as much on an added one.
    """
    # Keyed on integers, which hash far faster than fractions.
    ratios = tuple([level.as_integer_ratio() for level in levels])
    return _schedule(ratios, epsilon.as_integer_ratio(), replacing)


@lru_cache(maxsize=64)
def _schedule(levels: tuple[tuple[int, int], ...], epsilon: tuple[int, int], replacing: bool) -> Node:
    exact = [Fraction(*level) for level in levels]
    return _subtree(exact, Fraction(0), Fraction(1), Fraction(*epsilon), replacing, Fraction(0))


def _subtree(
    levels: list[Fraction], low: Fraction, high: Fraction, epsilon: Fraction, replacing: bool, least: Fraction
) -> Node:
    """With `least` records in all, no margin moves a draw above this one."""
    middle = len(levels) // 2
    # Of two middle levels, take the one nearer the middle of the records, since its rate is higher.
    # If they are as near, take the one with more records between it and the open end.
    if len(levels) % 2 == 0 and (levels[middle - 1] + levels[middle], low) > (low + high, 0):
        middle -= 1
    level, before, after = levels[middle], levels[:middle], levels[middle + 1 :]
    spent, q = epsilon / len(levels).bit_length(), (level - low) / (high - low)
    # A released value closes a range, and needs no margin.
    is_open = low == 0 if 2 * q < 1 else high == 1
    aim = aim_at(q, spent, _MARGIN_NATS * is_open, replacing)
    has_one_path = replacing and not (before and after)
    if aim.margin > 1 and (near := min(level - low, high - level)):
        least = max(least, aim.margin / near)
    return Node(
        level,
        spent,
        aim,
        least * min(level, 1 - level),
        aim_at(q, spent, _GUIDED_MARGIN_NATS, replacing) if is_open and aim.margin else aim,
        _subtree(before, low, level, epsilon - spent, has_one_path, least) if before else None,
        _subtree(after, level, high, epsilon - spent, has_one_path, least) if after else None,
    )


def least_tails(levels: Sequence[Fraction], epsilon: Fraction, replacing: bool = False) -> list[Fraction]:
    def of(node: Node | None) -> list[Fraction]:
        return [] if node is None else [*of(node.left), node.least_tail, *of(node.right)]

    return of(schedule(levels, epsilon, replacing))


def likely_ranks(levels: Sequence[Fraction], count: int, epsilon: Fraction) -> list[range]:
    """The ranks around each level that `quantiles` nearly always keeps to."""
    reach = math.ceil(3 * _WINDOW_NATS * len(levels).bit_length() / epsilon) + 2
    centres = [count * level.numerator // level.denominator for level in levels]
    return [range(max(centre - reach, 0), min(centre + reach, count)) for centre in centres]


def quantiles(
    records: Records,
    levels: Sequence[Fraction],
    epsilon: Fraction,
    random: Randomness,
    guide: Guide | None = None,
    replacing: bool = False,
) -> Asking[list[Code]]:
    """An estimate for each of the sorted, distinct levels, at the cost of their `schedule`. None cross."""
    tree = schedule(levels, epsilon, replacing)
    positions = yield from _descend(records, whole(records), tree, random, _Landmarks(guide))
    return [records.domain.decode(position) for position in positions]


class _Landmarks(NamedTuple):
    """What a node's ancestors released: the root's value, and those at the two ends of its range."""

    guide: Guide | None
    root: Released | None = None
    low: Released | None = None
    high: Released | None = None

    def fitted(self, node: Node, start: int, end: int) -> tuple[Aim, Prior | None]:
        guide, root, low, high = self
        parent = low or high
        if guide is not None and low and high:
            return node.aim, guide.between(start, end, low, high, node.level)
        if guide is not None and root and parent and parent is not root:
            aim = node.aim if parent.number == root.number else node.guided_aim
            return aim, guide.beyond(start, end, root, parent)
        return node.aim, None

    def either_side(self, level: Fraction, position: int) -> tuple[_Landmarks, _Landmarks]:
        if self.guide is None:
            return self, self
        value = self.guide.released(level, position)
        root = self.root or value
        return _Landmarks(self.guide, root, self.low, value), _Landmarks(self.guide, root, value, self.high)


def _descend(
    records: Records, stretch: Stretch, node: Node | None, random: Randomness, landmarks: _Landmarks
) -> Asking[list[int]]:
    if node is None:
        return []
    is_inner = node.left is not None or node.right is not None
    aim, prior = landmarks.fitted(node, stretch.start, stretch.end)
    position, rank = yield from draw(records, stretch, aim, random, by_place=is_inner, prior=prior)
    if not is_inner:
        return [position]
    left, right = divide(stretch, position, rank)
    to_left, to_right = landmarks.either_side(node.level, position)
    before, after = yield from together(
        [
            _descend(records, left, node.left, random, to_left),
            _descend(records, right, node.right, random, to_right),
        ]
    )
    return [*before, position, *after]


def divide(stretch: Stretch, position: int, rank: int) -> tuple[Stretch, Stretch]:
    """Each record goes to one side. Both sides keep the position, so neither is empty."""
    return (
        Stretch(stretch.start, position + 1, stretch.below, rank),
        Stretch(position, stretch.end, rank, stretch.through),
    )
