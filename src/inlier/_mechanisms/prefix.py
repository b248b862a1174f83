"""The prefix method: cuts along the prefixes that many records share (docs/proofs/prefix.md, section 2)."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inlier._domains.value_type import ValueType
from inlier._mechanisms.places import place_of
from inlier._mechanisms.quantile import Aim
from inlier._mechanisms.records import Tie
from inlier._mechanisms.sort_keys import Keys, Point, Shape, shape_for
from inlier._parameters import Privacy, log_above
from inlier._questions import Asking, Window

# Keeps the one window that a draw reads within what any engine can return.
_WIDEST_REACH = 1 << 17


class Candidates(NamedTuple):
    """`number` candidates with one score, each of which has the records below `rank` before it."""

    number: int
    score: int
    rank: int
    point: Callable[[int], Point]


class _Cuts(NamedTuple):
    """For each depth, the key's prefix of that length followed by a symbol from `low` to `high` - 1.

    A bound of None is one more than the key's own next symbol.
    """

    key: bytes
    depths: range
    low: int | None
    high: int | None

    def number(self) -> int:
        if self.low is not None and self.high is not None:
            return len(self.depths) * (self.high - self.low)
        return int(self._widths().sum())

    def nth(self, index: int) -> bytes:
        ends = self._widths().cumsum()
        step = int(ends.searchsorted(index, "right"))
        depth = self.depths[step]
        high = self.key[depth] + 1 if self.high is None else self.high
        return self.key[:depth] + bytes([high - (int(ends[step]) - index)])

    def _widths(self) -> np.ndarray:
        if self.low is not None and self.high is not None:
            return np.full(len(self.depths), self.high - self.low)
        after = np.frombuffer(self.key, np.uint8)[self.depths.start : self.depths.stop].astype(np.int64) + 1
        return after - (self.low or 0) if self.high is None else self.high - after


def _most_candidates(shape: Shape) -> int:
    return shape.radix * (shape.longest + shape.slot_symbols) + 1


@lru_cache(maxsize=256)
def reach(shape: Shape, rate: Fraction, delta: Fraction) -> int | None:
    """K in the proof: the ranks read on each side of the target. None if the prior must do alone."""
    if not delta:
        return None
    ranks = 2 + math.ceil(2 * log_above(2 * _most_candidates(shape) / delta) / rate)
    return ranks if ranks <= _WIDEST_REACH else None


def least_margin(shape: Shape, rate: Fraction, delta: Fraction) -> Fraction:
    """How far inside the records a target must be for cuts to outweigh all that lies outside them."""
    ranks = reach(shape, rate, delta)
    return Fraction(0 if ranks is None else math.ceil((ranks + shape.rarity_bits / rate) / 2))


def rank_error(value_type: ValueType, rate: Fraction, delta: Fraction, failure: Fraction) -> Fraction | None:
    """A bound on one draw's rank error, on any data. None if the method would not be used."""
    if (shape := shape_for(value_type)) is None or (ranks := reach(shape, rate, delta)) is None:
        return None
    rivals = (1 << shape.rarity_bits) + _most_candidates(shape) + 2
    return Fraction(ranks, 2) + log_above(rivals / failure) / rate


def records_needed(value_type: ValueType, privacy: Privacy, failure: Fraction) -> int | None:
    """Records that give an interior point on any data. None if the method would not be used."""
    epsilon, delta, _ = privacy.add_remove()
    error = rank_error(value_type, epsilon, delta, failure)
    return None if error is None else math.ceil(2 * error)


def candidates(
    keys: Keys, below: int, through: int, aim: Aim, ranks: int, by_place: bool
) -> Asking[list[Candidates]]:
    """The ends, cuts and tip for the records at ranks below .. through - 1. `ranks` is the reach."""
    shape, per_rank = keys.shape, aim.per_rank
    target = below * per_rank + aim.target(through - below)

    def end(rank: int, symbols: int, slot: int) -> Candidates:
        def point(_: int) -> Point:
            return Point(keys.first_from(bytes([shape.radix - 1]) * symbols).code, slot)

        return Candidates(1, -aim.slope * abs(target - rank * per_rank), rank, point)

    found = [end(below, 0, 0), end(through, shape.longest, shape.slots - 1)]
    if not below * per_rank < target < through * per_rank:
        return found

    def add(branch: range, miss: int, rank: int, number: int, point: Callable[[int], Point]) -> None:
        hold = min(branch.stop * per_rank - target, target - branch.start * per_rank)
        score = min(-miss, hold - ranks * per_rank)
        if number and score > -ranks * per_rank:
            found.append(Candidates(number, aim.slope * score, rank, point))

    def add_cuts(
        sorted_keys: list[bytes], first: int, longest: int, locate: Callable[[bytes], Point]
    ) -> None:
        def points(cuts: _Cuts) -> Callable[[int], Point]:
            return lambda index: locate(cuts.nth(index))

        for branch, rank, cuts in _along(sorted_keys, first, centre, longest, shape.radix):
            add(branch, abs(target - rank * per_rank), rank, cuts.number(), points(cuts))

    centre = target // per_rank
    start, stop = max(centre - ranks, below), min(centre + 1 + ranks, through)
    (window,) = yield [Window(start, stop)]
    codes = window.codes
    add_cuts([keys.key(code) for code in codes], start, shape.longest, keys.first_from)

    code = codes[centre - start]
    tied = range(start + bisect_left(codes, code), start + bisect_right(codes, code))
    # The whole tie may reach beyond the window, and beyond this draw's records.
    tie = Tie(
        0,
        shape.slots,
        window.below if tied.start == start else tied.start,
        window.through if tied.stop == stop else tied.stop,
    )
    if not by_place:
        add(tied, 0, max(tie.below, below), 1, lambda _: Point(code, 0))
        return found
    slot_keys = [_slot_key(place_of(tie, rank).start, shape) for rank in tied]
    add_cuts(slot_keys, tied.start, shape.slot_symbols, lambda key: Point(code, _slot_from(key, shape)))
    tip = place_of(tie, centre)
    add(range(tip.below, tip.through), 0, tip.below, 1, lambda _: Point(code, tip.start))
    return found


def _along(
    keys: Sequence[bytes], first: int, centre: int, longest: int, radix: int
) -> Iterator[tuple[range, int, _Cuts]]:
    """Every cut of every branch around the key at rank `centre`, with the branch's ranks and the cut's.

    keys[0] has rank `first`.
    """
    pivot = keys[centre - first]
    shared = [_shared_length(key, pivot) for key in keys]
    start, stop, reached = 0, len(keys), 0
    for depth in sorted(set(shared)):
        # Down to this depth no key leaves the branch, so a cut is before all of them or after all of them.
        branch = range(first + start, first + stop)
        if reached < depth:
            yield branch, branch.start, _Cuts(pivot, range(reached, depth), 0, None)
            yield branch, branch.stop, _Cuts(pivot, range(reached, depth), None, radix)
        if depth == longest:
            return
        # The keys that go on with the pivot have no cut between them, and are stepped over.
        inner_start, inner_stop = start, stop
        while inner_start < stop and shared[inner_start] == depth:
            inner_start += 1
        while inner_stop > inner_start and shared[inner_stop - 1] == depth:
            inner_stop -= 1
        low = 0
        for index in (*range(start, min(inner_start + 1, inner_stop)), *range(inner_stop, stop + 1)):
            high = radix if index == stop else keys[index][depth] + 1 if len(keys[index]) > depth else 0
            if low < high:
                yield branch, first + index, _Cuts(pivot, range(depth, depth + 1), low, high)
            low = high
        start, stop, reached = inner_start, inner_stop, depth + 1


def _shared_length(one: bytes, other: bytes) -> int:
    length = min(len(one), len(other))
    if one.startswith(other) or other.startswith(one):
        return length
    return int((np.frombuffer(one, np.uint8, length) != np.frombuffer(other, np.uint8, length)).argmax())


def _slot_key(slot: int, shape: Shape) -> bytes:
    return bytes(slot // shape.radix**place % shape.radix for place in reversed(range(shape.slot_symbols)))


def _slot_from(key: bytes, shape: Shape) -> int:
    slot = 0
    for symbol in key.ljust(shape.slot_symbols, b"\0"):
        slot = slot * shape.radix + symbol
    return slot
