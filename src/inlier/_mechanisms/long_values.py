"""Quantiles of text, bytes and huge integers (docs/proofs/prefix.md).

This is the recursion of `quantile`, on points in place of positions, so that each draw can use the
shortest integers that will do, and can add the prefix method's candidates to those of the prior.
"""

from __future__ import annotations  # or each draw would evaluate those of its inner functions

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from inlier._domains.value_type import Code
from inlier._mechanisms import exponential, prefix
from inlier._mechanisms.exponential import Block, Split
from inlier._mechanisms.places import place_of
from inlier._mechanisms.prefix import Candidates
from inlier._mechanisms.quantile import Aim, Node, Stretch, proposal, schedule
from inlier._mechanisms.records import Records, Tie
from inlier._mechanisms.shorten import cut_short
from inlier._mechanisms.sort_keys import Keys, Point
from inlier._questions import Asking, together
from inlier._random import Randomness


class Range(NamedTuple):
    """Points `low` to `high`, both included, and the records at ranks below .. through - 1 among them.

    None is the end of the domain.
    """

    low: Point | None
    high: Point | None
    below: int
    through: int

    def clamp(self, point: Point) -> Point:
        point = point if self.low is None else max(point, self.low)
        return point if self.high is None else min(point, self.high)


class _Truncated(Records):
    """The records cut to `limit` symbols, on the prior for that limit; at their places, if `by_place`."""

    def __init__(self, keys: Keys, limit: int, count: int, by_place: bool) -> None:
        super().__init__(keys.domain(limit), count)
        self._limit = None if limit == keys.shape.longest else limit
        self._slots, self._by_place = keys.shape.slots, by_place

    def fetch(self, start: int, stop: int, step: int = 1) -> Asking[None]:
        fetching = super().fetch(start, stop, step)
        return fetching if self._limit is None else cut_short(fetching, self._limit, {0: self.count})

    def tie(self, rank: int) -> Tie:
        tie = super().tie(rank)
        if not self._by_place or self.open_span(tie.start):
            return tie
        place = place_of(Tie(0, self._slots, tie.below, tie.through), rank)
        return Tie(*self._slot_span(tie.start, tie.end, place.start), place.below, place.through)

    def open_span(self, position: int) -> tuple[int, int] | None:
        """The span at this position, if it stands for longer strings too."""
        if self._limit is None or len(code := self.domain.decode(position)) < self._limit:
            return None
        return self.domain.span(code)

    def point(self, position: int) -> Point:
        code = self.domain.decode(position)
        start, end = self.domain.span(code)
        return Point(code, ((position - start + 1) * self._slots - 1) // (end - start))

    def stretch(self, within: Range) -> Stretch:
        low, high = within.low, within.high
        start = 0 if low is None else self._slot_span(*self.domain.span(low.code), low.slot)[0]
        end = (
            self.domain.size if high is None else self._slot_span(*self.domain.span(high.code), high.slot)[1]
        )
        return Stretch(start, end, within.below, within.through)

    def _slot_span(self, start: int, end: int, slot: int) -> tuple[int, int]:
        length = end - start
        return start + length * slot // self._slots, start + length * (slot + 1) // self._slots


def whole(keys: Keys, count: int) -> Range:
    low = None if keys.lower is None else Point(keys.lower, 0)
    high = None if keys.upper is None else Point(keys.upper, keys.shape.slots - 1)
    return Range(low, high, 0, count)


def draw(
    keys: Keys,
    count: int,
    within: Range,
    aim: Aim,
    delta: Fraction,
    random: Randomness,
    by_place: bool = False,
) -> Asking[tuple[Point, int]]:
    """A point in the range, and the rank that divides the records before it from the rest.

    Only the range's own records count. They are scored by place or by value.
    """
    extra: list[Candidates] = []
    if (ranks := prefix.reach(keys.shape, aim.rate, delta)) is not None:
        extra = yield from prefix.candidates(keys, within.below, within.through, aim, ranks, by_place)

    longest_end = max((len(keys.key(end.code)) for end in (within.low, within.high) if end), default=0)
    pending: Block | None = None  # an open span that was drawn on the last line
    last_size = 1
    for limit in keys.limits:
        if limit <= longest_end and limit < keys.shape.longest:
            continue
        line = _Truncated(keys, limit, count, by_place)
        stretch = line.stretch(within)
        blocks, split = yield from proposal(line, stretch, aim)
        unit = -((stretch.start - stretch.end) >> keys.shape.rarity_bits)
        drawn = None
        if pending is not None:
            finer = line.domain.size.bit_length() - last_size.bit_length()
            pending = pending._replace(start=pending.start << finer, end=pending.end << finer)
            drawn = yield from _within(pending, blocks, split, aim.denominator, random)
        if drawn is None:
            blocks += _laid_out(extra, stretch.end, unit)
            drawn = yield from exponential.sample(blocks, aim.denominator, random, split)
        position, block = drawn
        if isinstance(block.detail, Candidates):
            return within.clamp(block.detail.point((position - block.start) // unit)), block.detail.rank
        if (span := line.open_span(position)) is None:
            return line.point(position), block.detail[0]
        pending, last_size = Block(*span, block.score), line.domain.size
    raise AssertionError("the last line has no open spans")


def _within(
    span: Block, blocks: list[Block], split: Split, denominator: int, random: Randomness
) -> Asking[tuple[int, Block] | None]:
    """A uniform position of a span that was drawn whole, if it survives the fall to its own score."""
    position = span.start + random.uniform(span.end - span.start)
    while not (block := next(piece for piece in blocks if piece.start <= position < piece.end)).flat:
        blocks = yield from split(block)
    return (position, block) if random.bernoulli_exp(span.score - block.score, denominator) else None


def _laid_out(extra: Sequence[Candidates], start: int, unit: int) -> list[Block]:
    """Blocks past the end of the prior's, with `unit` positions for each candidate."""
    blocks = []
    for group in extra:
        blocks.append(Block(start, start + group.number * unit, group.score, True, group))
        start = blocks[-1].end
    return blocks


def quantiles(
    keys: Keys, count: int, levels: Sequence[Fraction], epsilon: Fraction, delta: Fraction, random: Randomness
) -> Asking[list[Code]]:
    """An (epsilon, delta)-DP estimate for each of the sorted, distinct levels. They never cross."""

    def descend(within: Range, node: Node | None) -> Asking[list[Code]]:
        if node is None:
            return []
        is_leaf = node.left is None and node.right is None
        share = delta * node.epsilon / epsilon
        point, rank = yield from draw(keys, count, within, node.aim, share, random, not is_leaf)
        before, after = yield from together(
            [
                descend(within._replace(high=point, through=rank), node.left),
                descend(within._replace(low=point, below=rank), node.right),
            ]
        )
        return [*before, point.code, *after]

    return descend(whole(keys, count), schedule(levels, epsilon))
