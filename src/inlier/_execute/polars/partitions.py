"""Records that outgrow memory, dealt into partitions in a private temporary file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
import polars as pl

from inlier._execute.series.grouping import stable_order
from inlier._execute.series.runs import WEIGHTED_SORT_BYTES
from inlier._progress import report
from inlier._readers.memory.polars_codes import is_wide
from inlier._readers.spool import StoredFrame, new_tape
from inlier._scratch import Tape

# What a cell of text or a wide integer takes beyond its own bytes, in Polars and then in Python.
_VIEW_BYTES, _OBJECT_BYTES = 16, 100
Item = TypeVar("Item")


def footprint(records: pl.DataFrame) -> int:
    """About how many bytes these records need."""
    per_row = _VIEW_BYTES * sum(map(is_wide, records.dtypes)) + _OBJECT_BYTES * is_wide(records["code"].dtype)
    per_row += WEIGHTED_SORT_BYTES * ("w" in records.columns)
    return int(records.estimated_size()) + per_row * len(records)


class Partition:
    """Gives its records about `limit` bytes at a time, as often as it is iterated."""

    def __init__(self, tape: Tape, limit: int) -> None:
        self._tape, self._limit = tape, limit
        self._chunks: list[list[StoredFrame]] = []
        self._room = 0  # in the last chunk

    def append(self, records: pl.DataFrame) -> None:
        if (size := footprint(records)) >= self._room:
            self._chunks.append([])
            self._room = self._limit
        self._chunks[-1].append(StoredFrame(self._tape, records))
        self._room -= size

    def __len__(self) -> int:
        return len(self._chunks)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (_joined([stored.read() for stored in chunk]) for chunk in self._chunks)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Empties the list, so that the parts are freed while the whole is in use."""
    whole = pl.concat(frames, rechunk=True)
    frames.clear()
    return whole


class Buffer:
    """Holds records until they exceed `limit` bytes, then hands them all to `spill`."""

    def __init__(self, limit: int | None, spill: Callable[[pl.DataFrame], None]) -> None:
        self._limit, self._spill = limit, spill
        self._held: list[pl.DataFrame] = []
        self._size = 0
        self._has_spilled = False

    def add(self, records: pl.DataFrame) -> None:
        self._held.append(records)
        self._size += footprint(records)
        if self._limit is not None and self._size > self._limit:
            self._flush()

    def finish(self) -> pl.DataFrame | None:
        """All the records if they fit; otherwise None, once the last have been spilled."""
        if not self._has_spilled:
            return self._held.pop() if len(self._held) == 1 else _joined(self._held)
        if self._size:
            self._flush()
        return None

    def _flush(self) -> None:
        self._size, self._has_spilled = 0, True
        self._spill(_joined(self._held))


def dealt(records: pl.DataFrame, numbers: pl.Series, count: int) -> dict[int, pl.DataFrame]:
    """The records by their numbers modulo `count`."""
    parts = (numbers.to_numpy() % count).astype(np.uint16)
    records, edges = records[stable_order(parts, count)], accumulate(np.bincount(parts).tolist(), initial=0)
    return {part: records[start:stop] for part, (start, stop) in enumerate(pairwise(edges)) if start < stop}


class Partitions:
    """Deals records by a number computed from each, so that those with the same number stay together."""

    def __init__(
        self, cleanup: ExitStack, limit: int, count: int, number: Callable[[pl.DataFrame], pl.Series]
    ) -> None:
        self._cleanup, self._limit, self._count, self._number = cleanup, limit, count, number
        self._tape: Tape | None = None
        self._parts: dict[int, Partition] = {}

    def deal(self, records: pl.DataFrame) -> None:
        self._tape = self._tape or new_tape(self._cleanup)
        for number, part in dealt(records, self._number(records), self._count).items():
            self._parts.setdefault(number, Partition(self._tape, self._limit)).append(part)

    def all(self) -> list[Partition]:
        """Those that have records, in order of number."""
        return [self._parts[number] for number in sorted(self._parts)]


def reporting(stage: str, parts: Sequence[Item]) -> Iterator[Item]:
    for done, part in enumerate(parts):
        report(stage, done / len(parts))
        yield part
