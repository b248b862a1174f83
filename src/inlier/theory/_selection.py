"""The private choices that the solvers are built from, drawn exactly (docs/proofs/solvers.md)."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction

from inlier._domains.pieces import ROOM
from inlier._domains.space import UniformDomain
from inlier._mechanisms import exponential, interior
from inlier._mechanisms.exponential import Block
from inlier._mechanisms.records import Records, Tie
from inlier._parameters import log
from inlier._questions import Asking, Result
from inlier._random import Randomness
from inlier.theory._multiset import Multiset
from inlier.theory._seeds import Seed, generator


def randomness(seed: Seed) -> Randomness:
    return Randomness(generator(seed).getrandbits)


def _finished(mechanism: Asking[Result]) -> Result:
    try:
        next(mechanism)
    except StopIteration as finished:
        result: Result = finished.value
        return result
    raise RuntimeError("the sampler asked about records, and here there is no source to ask")


def pick(scores: Sequence[int], rate: Fraction, random: Randomness) -> int:
    """Index i with probability proportional to exp(rate * scores[i])."""
    return _finished(exponential.choose([1] * len(scores), scores, rate, random))


def by_depth(multiset: Multiset, domain_size: int, rate: Fraction, random: Randomness) -> int:
    """A value of the whole domain, with probability proportional to exp(rate * its depth)."""

    def block(start: int, end: int, first: int, last: int) -> Block:
        """Values start .. end - 1, among which are the runs first .. last - 1."""
        deepest = min(multiset.ranks[last], multiset.size - multiset.ranks[first])
        return Block(start, end, rate.numerator * deepest, first == last or end - start == 1, (first, last))

    def split(loose: Block) -> Asking[list[Block]]:
        yield from ()
        first, last = loose.detail
        middle = (first + last) // 2
        value = multiset.values[middle]
        pieces = [
            block(loose.start, value, first, middle),
            block(value, value + 1, middle, middle + 1),
            block(value + 1, loose.end, middle + 1, last),
        ]
        return [piece for piece in pieces if piece.start < piece.end]

    whole = block(0, domain_size, 0, len(multiset.values))
    return _finished(exponential.sample([whole], rate.denominator, random, split))[0]


class _MultisetRecords(Records):
    """Records that are all at hand."""

    def __init__(self, multiset: Multiset, domain_size: int) -> None:
        super().__init__(UniformDomain(domain_size), multiset.size)
        self._tally = multiset

    def fetch(self, start: int, stop: int, step: int = 1) -> Asking[None]:
        yield from ()

    def knows(self, rank: int) -> bool:
        return True

    def tie(self, rank: int) -> Tie:
        run = bisect_right(self._tally.ranks, rank) - 1
        start, end = self.domain.span(self._tally.values[run])
        return Tie(start, end, *self._tally.ranks[run : run + 2])


def by_credit(
    multiset: Multiset, domain_size: int, credit: interior.Credit, rate: Fraction, random: Randomness
) -> int:
    """A value of the whole domain, as `interior.draw` weighs it when a unit is one value."""
    records = _MultisetRecords(multiset, domain_size)
    return _finished(interior.draw(records, credit._replace(unit=ROOM), rate, random)) // ROOM


def choosing_threshold(epsilon: Fraction, delta: Fraction, failure: Fraction) -> int:
    return math.ceil(8 / epsilon * log(4 / (failure * epsilon * delta)))


def choose(counts: Sequence[int], epsilon: Fraction, threshold: int, random: Randomness) -> int | None:
    """The Choosing Mechanism: the index of a large count, or None. Every count is at least 1."""
    if max(counts, default=0) + random.discrete_laplace(epsilon / 4) < threshold or not counts:
        return None
    return pick(counts, epsilon / 4, random)
