"""Answers from sorted runs on disk. A question about ranks reads only a few blocks of each run."""

import pickle
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from inlier._domains.arrays import Array, object_array
from inlier._domains.value_type import Code
from inlier._execute.failures import failing_locally
from inlier._execute.series import scans
from inlier._execute.series.memory import CodeArray
from inlier._execute.series.ordered import (
    Ordered,
    RecordArrays,
    Side,
    bracket,
    edges_of,
    entries_before,
    joined,
)
from inlier._questions import ClippedSum, Group, Question, Rank, Runs, Tally, Ties, Window, merged
from inlier._scratch import Tape

BLOCK = 1024
_READ_WHOLE_BLOCKS = 16  # a series this short is quicker read than searched
_BLOCKS_AT_ONCE = 256
_RUN_BYTES = 32 << 20
WEIGHTED_SORT_BYTES = 24  # for each record: its weight, its place in the order, and a copy
_WEIGHT = np.dtype(np.uint32)


class SortedRun:
    """Sorted records on a tape. Its fences stay in memory: each block's first code, and the very last."""

    __slots__ = ("_starts", "_tape", "_weights_at", "fence_edges", "fences", "size")

    def __init__(self, tape: Tape, records: RecordArrays) -> None:
        codes, weights = records
        self._tape, self.size, self._weights_at = tape, len(codes), None
        self.fences = np.concatenate([codes[::BLOCK], codes[-1:]])
        # The copies before each block, and then those of all.
        self.fence_edges = np.append(np.arange(0, self.size, BLOCK), self.size)
        if weights is not None:
            self.fence_edges = edges_of(np.add.reduceat(weights, self.fence_edges[:-1], dtype=np.int64))
            self._weights_at = tape.append(weights.astype(_WEIGHT, copy=False).data)
        if codes.dtype.kind != "O":
            self._starts = [tape.append(np.ascontiguousarray(codes).data)]
            return
        # Safe to unpickle: the file has no name, and only this process writes to it.
        blocks = (pickle.dumps(codes[at : at + BLOCK].tolist()) for at in range(0, len(codes), BLOCK))
        self._starts = [*map(tape.append, blocks), tape.append(b"")]

    def read(self, start: int, stop: int) -> RecordArrays:
        return RecordArrays(self._codes(start, stop), self._weights(start, stop))

    def entries_before(self, codes: Sequence[Code], side: Side) -> list[int]:
        if len(codes) > len(self.fences) // 8 + 2:
            return list(entries_before(self._codes(0, self.size), codes, side).tolist())
        starts = np.maximum(entries_before(self.fences[:-1], codes, side) - 1, 0) * BLOCK
        return [
            start + entries_before(self._codes(start, min(start + BLOCK, self.size)), [code], side).item()
            for code, start in zip(codes, starts.tolist(), strict=True)
        ]

    def edge(self, entry: int) -> int:
        """The copies before this entry."""
        if (earlier := self._weights(entry - entry % BLOCK, entry)) is None:
            return entry
        return int(self.fence_edges[entry // BLOCK]) + int(earlier.sum(dtype=np.int64))

    def _weights(self, start: int, stop: int) -> Array | None:
        return None if self._weights_at is None else self._array(self._weights_at, _WEIGHT, start, stop)

    def _codes(self, start: int, stop: int) -> Array:
        if self.fences.dtype.kind != "O":
            return self._array(self._starts[0], self.fences.dtype, start, stop)
        codes: list[Code] = []
        for block in range(start // BLOCK, -(-stop // BLOCK)):
            at, end = self._starts[block : block + 2]
            codes += pickle.loads(self._tape.read(at, end - at))
        return object_array(codes[start % BLOCK : start % BLOCK + stop - start])

    def _array(self, at: int, dtype: np.dtype[Any], start: int, stop: int) -> Array:
        return np.frombuffer(
            self._tape.read(at + start * dtype.itemsize, (stop - start) * dtype.itemsize), dtype
        )


class _Fences(NamedTuple):
    """The fences of all the runs, in order, with what they show of each one's ranks."""

    fences: Array
    most_below: Array  # a record below a fence lies in a block that starts at an earlier one
    least_through: Array  # a block that ends at this fence or an earlier one holds nothing above it


class RunSeries:
    """One series, spread over runs."""

    def __init__(self, runs: Sequence[SortedRun]) -> None:
        self._runs = runs
        self._count = sum(int(run.fence_edges[-1]) for run in runs)

    def __len__(self) -> int:
        return self._count

    def parts(self) -> Iterator[RecordArrays]:
        return (run.read(0, run.size) for run in self._runs)

    def answer(self, questions: Sequence[Question]) -> list[Any]:
        if sum(run.size for run in self._runs) <= _READ_WHOLE_BLOCKS * BLOCK:
            whole = CodeArray(*joined(self.parts()), is_sorted=len(self._runs) == 1, owned=True)
            return [whole.answer(question) for question in questions]
        ranks = self._ranks([question.code for question in questions if isinstance(question, Rank)])
        answers: list[Any] = []
        for question in questions:
            match question:
                case Rank():
                    answers.append(next(ranks))
                case Runs():
                    answers.append(self._ties(*question[:3]))
                case Window(start, stop):
                    answers.append(self._ties(start, stop, 1).written_out(start, stop))
                case ClippedSum():
                    answers.append(sum(scans.clipped_sum(part, question) for part in self.parts()))
        return answers

    def _ranks(self, codes: Sequence[Code]) -> Iterator[tuple[int, int]]:
        def count(side: Side) -> Any:
            edges = [list(map(run.edge, run.entries_before(codes, side))) for run in self._runs]
            return np.sum(edges, axis=0).tolist()

        yield from zip(count("left"), count("right"), strict=True)

    @cached_property
    def _fences(self) -> _Fences:
        fences = np.concatenate([run.fences for run in self._runs])
        starting = np.concatenate([np.append(np.diff(run.fence_edges), 0) for run in self._runs])
        order = fences.argsort()
        ending, starting = np.roll(starting, 1)[order], starting[order]
        return _Fences(fences[order], starting.cumsum() - starting, ending.cumsum())

    def _ties(self, start: int, stop: int, step: int) -> Ties:
        """Reads a limited number of blocks at a time, since light records may fill the range."""
        fences, most_below, least_through = self._fences
        ties: tuple[list[Code], list[int], list[int]] = [], [], []
        first, last = 0, int(least_through.searchsorted(stop))
        while start < stop:
            first = max(first, int(most_below.searchsorted(start, "right")) - 1)
            end = min(first + _BLOCKS_AT_ONCE, max(first, last), len(fences) - 1)
            near = self._between(fences[[first, end]])
            if start < (reach := near.edge(-1)):
                for column, more in zip(ties, near.ties(start, min(stop, reach), step), strict=True):
                    column.extend(more)
                start += step * len(range(start, reach, step))
            elif end == len(fences) - 1:
                raise IndexError("a window must lie within its series")
            first = end
        return Ties(*ties)

    def _between(self, ends: Array) -> Ordered:
        inner, below, through_low, through = [], 0, 0, 0
        for run in self._runs:
            at_low, at_high = run.entries_before(ends.tolist(), "left")
            past_low, past_high = run.entries_before(ends.tolist(), "right")
            inner.append(run.read(past_low, max(past_low, at_high)))
            below += run.edge(at_low)
            through_low += run.edge(past_low)
            through += run.edge(past_high)
        return bracket(ends, inner, below, through_low, through)


class RunSnapshot:
    """A `Snapshot` in which series[g][label] holds the records of groups[g]. A pool goes on the tape."""

    def __init__(self, groups: Sequence[Group], series: Sequence[Sequence[RunSeries]], tape: Tape) -> None:
        self.groups = groups
        self._series, self._tape = series, tape

    def answer(self, questions: Sequence[tuple[int, Question]]) -> list[Any]:
        asked = defaultdict(list)
        for index, (group, question) in enumerate(questions):
            asked[group, question.label].append(index)
        answers: list[Any] = [None] * len(questions)
        with failing_locally():
            for (group, label), indices in asked.items():
                found = self._series[group][label].answer([questions[index][1] for index in indices])
                for index, answer in zip(indices, found, strict=True):
                    answers[index] = answer
        return answers

    def tally(self, cuts: Sequence[Code], groups: Sequence[int] | None = None, label: int = 0) -> Tally:
        groups = range(len(self.groups)) if groups is None else groups
        parts = ((row, part) for row, at in enumerate(groups) for part in self._series[at][label].parts())
        with failing_locally():
            return scans.tally(parts, len(groups), cuts)

    def pool(self, groups: Sequence[int] | None = None) -> "RunSnapshot":
        groups = range(len(self.groups)) if groups is None else groups
        whole = merged([self.groups[group] for group in groups])
        with failing_locally():
            series = [
                RunSeries([*_long_runs(self._tape, [self._series[at][label] for at in groups])])
                for label in range(len(whole.counts))
            ]
        return RunSnapshot([whole], [series], self._tape)


def _long_runs(tape: Tape, members: Sequence[RunSeries]) -> Iterator[SortedRun]:
    """Their records in as few runs as memory allows, since a question reads from every run."""
    held, size = [], 0
    for part in (part for series in members for part in series.parts()):
        held.append(part)
        codes, weights = part
        size += sum(map(sys.getsizeof, codes)) + codes.nbytes if codes.dtype.kind == "O" else codes.nbytes
        size += 0 if weights is None else WEIGHTED_SORT_BYTES * len(codes)
        if size >= _RUN_BYTES:
            yield SortedRun(tape, joined(held).sorted(in_place=True))
            held, size = [], 0
    if held:
        yield SortedRun(tape, joined(held).sorted(in_place=True))
