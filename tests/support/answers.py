"""The definition of each question, on a sorted sequence of codes."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

from inlier._questions import ClippedSum, Rank, Runs, Sorted, Ties, Window


class Copies(Sequence):
    """The sorted copies of some (code, weight) pairs, which are too many to write out."""

    def __init__(self, pairs):
        self.pairs = sorted(pairs)
        self._ends = [0, *accumulate(weight for _, weight in self.pairs)]

    def __len__(self):
        return self._ends[-1]

    def __getitem__(self, rank):
        return self.pairs[bisect_right(self._ends, rank) - 1][0]


def _pairs(codes):
    return codes.pairs if isinstance(codes, Copies) else list(Counter(codes).items())


def true_answer(codes, question):
    if isinstance(question, Rank):
        return bisect_left(codes, question.code), bisect_right(codes, question.code)
    if isinstance(question, Window):
        window = [codes[rank] for rank in range(question.start, question.stop)]
        return Sorted(window, bisect_left(codes, window[0]), bisect_right(codes, window[-1]))
    if isinstance(question, Runs):
        found = sorted({codes[rank] for rank in range(*question[:3])})
        return Ties(
            found, *([search(codes, code) for code in found] for search in (bisect_left, bisect_right))
        )
    lower, upper, shift, _ = question
    return sum(
        weight * math.trunc(Fraction(min(max(code, lower), upper)) / Fraction(2) ** shift)
        for code, weight in _pairs(codes)
    )


def listed(answers):
    """With lists in place of the other sequences that `Ties` may hold."""
    return [Ties(*map(list, answer)) if isinstance(answer, Ties) else answer for answer in answers]


def assert_answers(snapshot, by_group, asked):
    # By repr, so that -0.0 is not 0.0 and 1.0 is not 1.
    expected = [true_answer(by_group[group], question) for group, question in asked]
    assert list(map(repr, listed(snapshot.answer(asked)))) == list(map(repr, expected))


def varied_questions(codes, draw, *, sums=True):
    """Some of each kind, with ranges that overlap, nest and reach the ends."""
    count = len(codes)
    ranks = [0, count - 1, *(draw.randrange(count) for _ in range(4))]
    asked = [Rank(codes[rank]) for rank in ranks]
    asked += [Window(rank, min(rank + 9, count)) for rank in ranks]
    for rank in ranks:
        stop = draw.randint(rank + 1, count)
        asked += [Runs(rank, stop, (stop - rank) // draw.choice([1, 5, 60]) + 1)]
    lower, upper = sorted(codes[rank] for rank in ranks[-2:])
    return asked + [ClippedSum(lower, upper, -9 if isinstance(lower, float) else 2)] * sums


def assert_tallies_and_pools(snapshot, by_group, subsets, label=0):
    """For all the groups, and then for each subset."""
    distinct = sorted({code for codes in by_group for code, _ in _pairs(codes)})
    cuts = distinct[1 :: len(distinct) // 20 + 2]
    for subset in (None, *subsets):
        chosen = by_group if subset is None else [by_group[group] for group in subset]
        tally = snapshot.tally(cuts, subset, label)
        for found, search in zip(tally, (bisect_left, bisect_right), strict=True):
            assert found.dtype == "int64"
            assert found.tolist() == [[search(codes, cut) for cut in cuts] for codes in chosen]
        pool, whole = snapshot.pool(subset), Copies(pair for codes in chosen for pair in _pairs(codes))
        (group,), count = pool.groups, len(whole)
        assert (group.key, group.counts[label]) == ((), count)
        asked = [Rank(cut, label) for cut in cuts[:3]]
        if count:
            asked += [
                Window(count // 2, min(count // 2 + 5, count), label),
                Runs(0, count, count // 7 + 1, label),
            ]
        assert_answers(pool, [whole], [(0, question) for question in asked])
