"""From bounded records to series: clamp and group, in memory if they fit and on disk if not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

import numpy as np
import polars as pl

from inlier._domains.arrays import Array, object_array
from inlier._domains.value_type import Code, ValueType
from inlier._execute.polars.partitions import Buffer, Partitions, reporting
from inlier._execute.series.clamping import clamped_codes
from inlier._execute.series.grouping import by_number
from inlier._execute.series.memory import ArraySnapshot, CodeArray
from inlier._execute.series.ordered import RecordArrays
from inlier._execute.series.runs import RunSeries, RunSnapshot, SortedRun
from inlier._questions import Group, Key, Snapshot
from inlier._readers.memory.polars_codes import as_array
from inlier._readers.spool import new_tape
from inlier._scratch import Tape

_PARTITIONS = 128
Held = TypeVar("Held", CodeArray, RunSeries)


@dataclass
class Sorter:
    """Takes records with the column `code` and, where they apply, `group`, `label` and the weight `w`."""

    value_type: ValueType
    lower: Code | None
    upper: Code | None
    labels: int
    memory: int | None  # bytes of records to work on at a time; None if the table is in memory anyway
    cleanup: ExitStack

    def __post_init__(self) -> None:
        self._runs: dict[int, list[SortedRun]] = defaultdict(list)
        self._rows: Counter[int] = Counter()  # by group
        self._dealing = self.cleanup.enter_context(ExitStack())
        # Dealt by group first, so that most groups end up in a single run.
        self._by_group = Partitions(self._dealing, self.memory or 0, _PARTITIONS, itemgetter("group"))
        self._buffer = Buffer(self.memory, self._spill)

    def add(self, records: pl.DataFrame) -> None:
        self._buffer.add(records)

    def snapshot(self, keys: Sequence[Key], units: Array | None, *, lists_empty: bool) -> Snapshot:
        """`keys` and `units` go by group number. Without `units`, each record is one."""
        if (held := self._buffer.finish()) is not None:
            empty = CodeArray(object_array([]), is_sorted=True)
            return ArraySnapshot(*self._by_key(self._in_memory(held), empty, keys, units, lists_empty))
        with self._dealing:
            for part in reporting("Sorting", self._by_group.all()):
                for records in part:
                    self._write_runs(records)
        series = {number: RunSeries(runs) for number, runs in self._runs.items()}
        return RunSnapshot(*self._by_key(series, RunSeries([]), keys, units, lists_empty), self._run_tape)

    @cached_property
    def _run_tape(self) -> Tape:
        return new_tape(self.cleanup)

    def _spill(self, records: pl.DataFrame) -> None:
        if "group" in records.columns:
            self._by_group.deal(records)
        else:
            self._write_runs(records)

    def _split(self, records: pl.DataFrame) -> tuple[dict[int, RecordArrays], bool]:
        """Each series' clamped records, by series number, and whether they are sorted."""
        is_sorted = records["code"].dtype == pl.Binary  # Polars sorts bytes far faster than Python.
        if is_sorted:
            records = records.sort("code")
        codes = as_array(records["code"], self.value_type, narrow=True)
        codes = clamped_codes(codes, self.lower, self.upper)
        whole = RecordArrays(codes, records["w"].to_numpy() if "w" in records.columns else None)
        is_grouped = "group" in records.columns
        if is_grouped or self.labels > 1:
            numbers = records["group"].to_numpy() * self.labels if is_grouped else 0
            numbers = numbers + records["label"].to_numpy() if self.labels > 1 else numbers
            parts = by_number(np.asarray(numbers), whole)
        else:
            parts = {0: whole} if len(codes) else {}
        for number, part in parts.items():
            self._rows[number // self.labels] += len(part.codes)
        return parts, is_sorted

    def _in_memory(self, records: pl.DataFrame) -> dict[int, CodeArray]:
        parts, is_sorted = self._split(records)
        # A read-only array is lent, perhaps by a NumPy array or a mapped file that can still change.
        return {
            number: CodeArray(
                codes if codes.flags.writeable else codes.copy(), weights, is_sorted=is_sorted, owned=True
            )
            for number, (codes, weights) in parts.items()
        }

    def _write_runs(self, records: pl.DataFrame) -> None:
        parts, is_sorted = self._split(records)
        for number, part in parts.items():
            self._runs[number].append(SortedRun(self._run_tape, part if is_sorted else part.sorted()))

    def _by_key(
        self,
        series: dict[int, Held],
        empty: Held,
        keys: Sequence[Key],
        units: Array | None,
        lists_empty: bool,
    ) -> tuple[list[Group], list[tuple[Held, ...]]]:
        """The groups to list, in order of key, and each one's series."""
        order = sorted(range(len(keys)), key=keys.__getitem__)
        if not lists_empty:
            order = [group for group in order if group in self._rows]
        by_label = [
            [series.get(group * self.labels + label, empty) for group in order]
            for label in range(self.labels)
        ]
        counts = list(zip(*(map(len, each) for each in by_label), strict=True))
        listed_units = map(self._rows.__getitem__, order) if units is None else units[order].tolist()
        groups = list(map(Group, map(keys.__getitem__, order), counts, listed_units))
        return groups, list(zip(*by_label, strict=True))
