"""An interior point that gives credit for near records (docs/proofs/interior.md)."""

from __future__ import annotations  # or each draw would evaluate those of its inner functions

import math
from bisect import bisect_right
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from inlier._mechanisms import exponential, quantile
from inlier._mechanisms.exponential import Block
from inlier._mechanisms.records import Records
from inlier._questions import Asking
from inlier._random import Randomness

# Records that are 2**-7 of the domain apart or more earn nothing, so spread-out data is scored by rank alone.
UNCREDITED_BITS = 7


class Credit(NamedTuple):
    """A record on the right side of a position counts `whole`.

    Of those on the wrong side, each of the nearest `records` counts `bits` less the bit length of its
    distance in `unit`s, if that is positive.
    """

    unit: int
    bits: int
    whole: int
    records: int

    def bit_length(self, distance: int) -> int:
        """Of a distance of at least one position, in units rounded up. It stops at `bits`."""
        return min((-(-distance // self.unit)).bit_length(), self.bits)

    def farthest(self, bit_length: int) -> int:
        return ((1 << bit_length) - 1) * self.unit

    def total(self, distance_of: Callable[[int], int], count: int) -> int:
        """For `count` records, where the i-th nearest is `distance_of(i)` positions away."""
        nearest, total, done = range(min(count, self.records)), 0, 0
        while done < len(nearest) and (length := self.bit_length(distance_of(done))) < self.bits:
            alike = bisect_right(nearest, self.farthest(length), done, key=distance_of) - done
            total, done = total + alike * (self.bits - length), done + alike
        return total


def credit_for(size: int, shortest_span: int, epsilon: Fraction) -> Credit:
    """Any credit is as private as any other. This one is tuned to the bound in `interior_bounds`."""
    domain_bits = ((size - 1) // shortest_span).bit_length()
    bits, floor = max(domain_bits - UNCREDITED_BITS, 1), math.isqrt(5 * domain_bits)
    return Credit(shortest_span, bits, floor + bits, math.ceil(2 * (floor + domain_bits) / epsilon))


def draw(records: Records, credit: Credit, epsilon: Fraction, random: Randomness) -> Asking[int]:
    """An epsilon-DP position, with weight exp(epsilon * min(rising, falling) / credit.whole)."""
    count, tie = records.count, cache(records.tie)

    @cache
    def rising(position: int, through: int) -> int:
        near = credit.total(lambda i: tie(through + i).start - position, count - through)
        return through * credit.whole + near

    @cache
    def falling(position: int, below: int) -> int:
        near = credit.total(lambda i: position + 1 - tie(below - 1 - i).end, below)
        return (count - below) * credit.whole + near

    def scored(ranked: list[Block]) -> Asking[list[Block]]:
        """Blocks come flat if their ranks are, and stay flat if their scores are too."""
        blocks = []
        for start, end, _, same_ranks, (below, through, *_) in ranked:
            yield from records.fetch(below - credit.records, below)
            yield from records.fetch(through, through + credit.records)
            most = min(rising(end - 1, through), falling(start, below))
            flat = same_ranks and most == min(rising(start, through), falling(end - 1, below))
            blocks.append(Block(start, end, epsilon.numerator * most, flat, (below, through, same_ranks)))
        return blocks

    def pivot(start: int, end: int, below: int, through: int) -> int:
        """Where to cut a block within one span or gap: by the bits of a distance first, and then in half."""
        if through < count:
            after = tie(through).start
            near, far = credit.bit_length(after - end + 1), credit.bit_length(after - start)
            if near < far:
                return after - credit.farthest((near + far) // 2)
        if below:
            before = tie(below - 1).end
            near, far = credit.bit_length(start + 1 - before), credit.bit_length(end - before)
            if near < far:
                return before + credit.farthest((near + far) // 2)
        return (start + end) // 2

    def split(loose: Block) -> Asking[list[Block]]:
        below, through, same_ranks = loose.detail
        if not same_ranks:
            return (yield from scored((yield from split_by_rank(loose._replace(detail=(below, through))))))
        middle, part = pivot(loose.start, loose.end, below, through), loose._replace(flat=True)
        return (yield from scored([part._replace(end=middle), part._replace(start=middle)]))

    # One window is nearly always enough. More are read as they are needed.
    yield from records.fetch(count // 2 - 2 * credit.records, count // 2 + 2 * credit.records)
    median = quantile.aim_at(Fraction(1, 2), epsilon)
    ranked, split_by_rank = yield from quantile.proposal(records, quantile.whole(records), median)
    blocks = yield from scored(ranked)
    position, _ = yield from exponential.sample(blocks, epsilon.denominator * credit.whole, random, split)
    return position
