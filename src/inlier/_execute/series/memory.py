"""Answers to every question from arrays of codes held in memory."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from inlier._domains.arrays import Array
from inlier._domains.value_type import Code
from inlier._execute.series import scans
from inlier._execute.series.buckets import select_all
from inlier._execute.series.ordered import Ordered, RecordArrays, bracket, joined
from inlier._questions import ClippedSum, Group, Question, Rank, Runs, Tally, Window, merged

_SELECT_FROM = 100_000  # below this many codes, a sort is as quick as a selection
_SAMPLE_SIZE = 1 << 15


class CodeArray:
    """One series of codes, with no missing values. The array is changed only if it is `owned`.

    Its dtype holds every code of the type, or is `object`. A large array answers its first window
    by selection, in one pass and with no copy; it is sorted only if more is asked than it expects.
    """

    __slots__ = ("_brackets", "_count", "_ordered", "_owned", "_unordered")

    def __init__(
        self, codes: Array, weights: Array | None = None, *, is_sorted: bool = False, owned: bool = False
    ) -> None:
        self._count = len(codes) if weights is None else int(weights.sum(dtype=np.int64))
        self._unordered: RecordArrays | None = RecordArrays(codes, weights)
        self._ordered = self._unordered.ordered(is_sorted=True) if is_sorted else None
        self._brackets: list[Ordered] = []
        self._owned = owned

    def __len__(self) -> int:
        return self._count

    def part(self) -> RecordArrays:
        return self._unordered or self._sorted().part()

    def expect(self, ranges: Sequence[range]) -> None:
        """Get ready for windows within these ascending ranges of ranks. No answer depends on this."""
        codes, weights = self.part()
        if self._ordered is None and weights is None and ranges and _is_worth_selecting(codes):
            self._brackets = select_all(codes, ranges)

    def rank(self, code: Code) -> tuple[int, int]:
        for near in self._brackets:
            if near.codes.item(0) <= code <= near.codes.item(-1):
                return near.rank(code)
        return self._sorted().rank(code)

    def answer(self, question: Question) -> Any:
        match question:
            case Window():
                return self._holding(question.start, question.stop).window(question.start, question.stop)
            case Runs():
                return self._holding(question.start, question.stop).ties(*question[:3])
            case Rank():
                return self.rank(question.code)
            case ClippedSum():
                return scans.clipped_sum(self.part(), question)

    def _holding(self, start: int, stop: int) -> Ordered:
        if self._ordered is None and not self._brackets:
            self._brackets = _select(self.part(), start, stop, self._count)
        for near in self._brackets:
            if near.edge(0) <= start and stop <= near.edge(-1):
                return near
        return self._sorted()

    def _sorted(self) -> Ordered:
        if self._ordered is None:
            self._ordered = self.part().ordered(in_place=self._owned)
            self._unordered, self._brackets = None, []
        return self._ordered


def _is_worth_selecting(codes: Array) -> bool:
    return len(codes) >= _SELECT_FROM and codes.dtype.kind != "O"


def _select(records: RecordArrays, start: int, stop: int, count: int) -> list[Ordered]:
    """Gather the records around some ranks. A sample only aims the bracket; its counts are exact."""
    size = len(records.codes)
    if not _is_worth_selecting(records.codes):
        return []
    sample = records.take(slice(None, None, size // _SAMPLE_SIZE | 1)).ordered()
    total, weights = sample.edge(len(sample.codes)), sample.part().weights
    # Four standard deviations of the sample's weight below a code, at most.
    margin = 2 * math.isqrt(total if weights is None else int(np.square(weights, dtype=float).sum()))
    first, last = max(start * total // count - margin, 0), min(stop * total // count + margin, total - 1)
    low, high = ends = np.array(
        [sample.window(at, at + 1).codes[0] for at in (first, last)], sample.codes.dtype
    )
    below = through_low = through = 0
    inner = []
    for chunk in records.chunks(scans.CHUNK):
        at_most_low = chunk.codes <= low
        below += chunk.copies(chunk.codes < low)
        through_low += chunk.copies(at_most_low)
        through += chunk.copies(chunk.codes <= high)
        inner.append(chunk.take(np.flatnonzero((chunk.codes < high) > at_most_low)))
    return [bracket(ends, inner, below, through_low, through)]


class ArraySnapshot:
    """A `Snapshot` in which series[g][label] holds the records of groups[g]."""

    def __init__(self, groups: Sequence[Group], series: Sequence[Sequence[CodeArray]]) -> None:
        self.groups = groups
        self._series = series

    def answer(self, questions: Sequence[tuple[int, Question]]) -> list[Any]:
        return [self._series[group][question.label].answer(question) for group, question in questions]

    def tally(self, cuts: Sequence[Code], groups: Sequence[int] | None = None, label: int = 0) -> Tally:
        groups = range(len(self.groups)) if groups is None else groups
        return scans.tally(
            enumerate(self._series[group][label].part() for group in groups), len(groups), cuts
        )

    def pool(self, groups: Sequence[int] | None = None) -> "ArraySnapshot":
        groups = range(len(self.groups)) if groups is None else groups
        whole = merged([self.groups[group] for group in groups])
        series = [
            CodeArray(*joined([self._series[group][label].part() for group in groups]), owned=True)
            for label in range(len(whole.counts))
        ]
        return ArraySnapshot([whole], [series])


def single(codes: Array | CodeArray) -> ArraySnapshot:
    """The snapshot of one ungrouped column."""
    series = codes if isinstance(codes, CodeArray) else CodeArray(codes)
    return ArraySnapshot([Group((), (len(series),), len(series))], [[series]])
