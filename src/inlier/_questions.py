"""What a mechanism may ask about the data, and how questions are batched.

A mechanism is a generator. It yields a list of questions about its own group, is sent the list of
answers, and returns its private result. Answers are exact and depend only on the multiset of codes,
so every source gives the same ones. Ranks count from 0. With a label column a group has two series of
records, and `label` picks one; otherwise it is 0.

Records may carry an integer weight from 1 to `MAX_WEIGHT`. A record of weight w is w copies of its code,
in every count, rank and sum below.
"""

import math
from collections.abc import Generator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, TypeVar

from inlier._domains.arrays import Array
from inlier._domains.value_type import Code

MAX_WEIGHT = 1 << 30  # so the copies of 2**33 records are counted in 64 bits


class Window(NamedTuple):
    """The sorted codes at ranks start .. stop - 1, where 0 <= start < stop <= count. Answer: `Sorted`."""

    start: int
    stop: int
    label: int = 0


class Sorted(NamedTuple):
    codes: list[Code]  # one for each rank, repeats included
    below: int  # records less than codes[0]
    through: int  # records at most codes[-1]


class Runs(NamedTuple):
    """The distinct codes at the ranks in range(start, stop, step), which lie as a `Window`'s do.

    Answer: `Ties`. Unlike a window's, its size does not grow with the weights, and `step` limits it.
    """

    start: int
    stop: int
    step: int = 1
    label: int = 0


class Ties(NamedTuple):
    codes: Sequence[Code]  # ascending
    below: Sequence[int]  # for each code, the records less than it
    through: Sequence[int]  # and those at most it

    def written_out(self, start: int, stop: int) -> Sorted:
        """The window of these ranks, given their ties."""
        codes = list(self.codes)
        if len(codes) < stop - start:
            codes = []
            for code, below, through in zip(*self, strict=True):
                codes += [code] * (min(through, stop) - max(below, start))
        return Sorted(codes, self.below[0], self.through[-1])


class Rank(NamedTuple):
    """Where a code of the type falls. Answer: (records less than it, records at most it)."""

    code: Code
    label: int = 0


class ClippedSum(NamedTuple):
    """The exact sum of trunc(clamp(code, lower, upper) / 2**shift), rounding toward zero. Answer: an int.

    The bounds are finite codes. For integer codes shift >= 0. For floats -1074 <= shift <= 1023 and
    every term is below 2**62 in size.
    """

    lower: Code
    upper: Code
    shift: int
    label: int = 0


def truncated(code: Code, shift: int) -> int:
    """One term of a `ClippedSum`, for a code already clamped."""
    return math.trunc(Fraction(code) / Fraction(2) ** shift)


Question = Window | Runs | Rank | ClippedSum
Result = TypeVar("Result")
Asking = Generator[list[Question], list[Any], Result]
Key = tuple[str, ...]


class Group(NamedTuple):
    key: Key  # one tidy spelling for each grouping column; () without grouping
    counts: tuple[int, ...]  # records in each series, after cleaning and capping
    units: int  # distinct units with a record here, if `RecordPlan.counts_units`; with no unit column, rows


class Tally(NamedTuple):
    """The answers to `Rank`, as 64-bit integers, with a row for each group and a column for each cut."""

    below: Array
    through: Array


def merged(groups: Sequence[Group]) -> Group:
    """These groups as one. A unit in two of them counts twice."""
    counts = tuple(map(sum, zip(*(group.counts for group in groups), strict=True))) or (0,)
    return Group((), counts, sum(group.units for group in groups))


class Snapshot(Protocol):
    """One fixed set of cleaned and capped records. Nothing here is private yet."""

    @property
    def groups(self) -> Sequence[Group]:
        """Sorted by key: every declared key, or else every key with a record. No grouping is one group."""

    def answer(self, questions: Sequence[tuple[int, Question]]) -> list[Any]:
        """Answer (index in `groups`, question) pairs, in order, in a few passes however many there are."""

    def tally(self, cuts: Sequence[Code], groups: Sequence[int] | None = None, label: int = 0) -> Tally:
        """Where ascending, distinct codes fall in each of these groups, or in all. It takes one pass."""

    def pool(self, groups: Sequence[int] | None = None) -> "Snapshot":
        """A snapshot whose one group holds the records of these distinct groups, or of all."""


def _in_step(
    mechanisms: Sequence[Asking[Result]],
) -> Generator[list[tuple[int, Question]], list[Any], list[Result]]:
    """Advance mechanisms side by side, in their given order, pooling each round's questions."""
    results: list[Any] = [None] * len(mechanisms)
    replies: list[tuple[int, Any]] = [(index, None) for index in range(len(mechanisms))]
    while True:
        pooled: list[tuple[int, Question]] = []
        waiting = []
        for index, reply in replies:
            try:
                questions = mechanisms[index].send(reply)
            except StopIteration as finished:
                results[index] = finished.value
            else:
                waiting.append((index, len(pooled), len(pooled) + len(questions)))
                pooled += [(index, question) for question in questions]
        if not waiting:
            return results
        answers = (yield pooled) if pooled else []
        replies = [(index, answers[start:stop]) for index, start, stop in waiting]


def together(mechanisms: Sequence[Asking[Result]]) -> Asking[list[Result]]:
    """Run several mechanisms on the same group as one, so that they share passes over the data."""
    rounds = _in_step(mechanisms)
    answers: Any = None
    while True:
        try:
            pooled = rounds.send(answers)
        except StopIteration as finished:
            return list(finished.value)
        answers = yield [question for _, question in pooled]


def drive(snapshot: Snapshot, mechanisms: dict[int, Asking[Result]]) -> list[Result]:
    """Run one mechanism for each given group index to its end. Results come in the order given."""
    groups = list(mechanisms)
    rounds = _in_step(list(mechanisms.values()))
    answers: Any = None
    while True:
        try:
            pooled = rounds.send(answers)
        except StopIteration as finished:
            return list(finished.value)
        answers = snapshot.answer([(groups[index], question) for index, question in pooled])
