"""From batches of records to a snapshot: gather each unit's rows, bound them, and sort what is kept."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import polars as pl

from inlier._domains.arrays import Array
from inlier._execute.polars.bounding import Dealer, turns, weighed
from inlier._execute.polars.combining import Chunks, aggregated, combined
from inlier._execute.polars.partitions import Buffer, Partitions, dealt, reporting
from inlier._execute.polars.sorting import Sorter
from inlier._query.plan import RecordPlan
from inlier._questions import Key, Snapshot

_PARTITIONS = 128
_BOUNDED_AT_ONCE = 1 << 17  # rows; beyond it, hash tables outgrow the processor's cache


@dataclass
class SnapshotBuilder:
    plan: RecordPlan
    keys: Sequence[Key]  # by group number; complete once the last batch has been read
    memory: int | None  # bytes of records to work on at a time; None if the table is in memory anyway
    cleanup: ExitStack

    def __post_init__(self) -> None:
        plan, labels = self.plan, 1 if self.plan.label is None else 2
        self._sorter = Sorter(plan.value_type, plan.lower, plan.upper, labels, self.memory, self.cleanup)
        self._dealing = self.cleanup.enter_context(ExitStack())
        self._by_unit = Partitions(self._dealing, self.memory or 0, _PARTITIONS, _unit_hashes)
        self._buffer = Buffer(self.memory, self._by_unit.deal)

    def add(self, records: pl.DataFrame) -> None:
        plan = self.plan
        if plan.unit is not None:
            self._buffer.add(_with_one_zero(records))
        elif plan.weight is not None:
            self._sorter.add(weighed(records, plan.bound.scale, plan.bound))
        else:
            self._sorter.add(records)

    def snapshot(self, secret: bytes) -> Snapshot:
        plan = self.plan
        units = None if plan.unit is None else self._bound(secret)
        return self._sorter.snapshot(self.keys, units, lists_empty=not plan.by or plan.keys is not None)

    def _bound(self, secret: bytes) -> Array:
        """Give the sorter the bounded records, and return the number of units in each group."""
        with self._dealing:
            dealer = Dealer(self.plan, secret, self.keys)
            held = self._buffer.finish()
            parts: Sequence[Chunks] = self._by_unit.all() if held is None else _whole_units(held)
            for part in reporting("Capping", parts):
                # A partition that fits in memory is read only once.
                for records in self._bounded(list(part) if len(part) == 1 else part, dealer):
                    self._sorter.add(records)
            return dealer.units

    def _bounded(self, chunks: Chunks, dealer: Dealer) -> Iterable[pl.DataFrame]:
        if self.plan.combine is not None:
            cells = combined(self.plan, chunks)
            return dealer.shared([cells]) if self.plan.is_weighted else [dealer.single_records(cells)]
        if self.plan.is_weighted:
            return dealer.shared(chunks)
        return dealer.sampled(chunks, chunks if len(chunks) == 1 else self._pieces(chunks))

    def _pieces(self, chunks: Chunks) -> Iterator[pl.DataFrame]:
        """A partition in pieces that fit in memory, even if one unit, or one value, has most of the table."""
        count = min(2 * len(chunks), _PARTITIONS)
        with ExitStack() as cleanup:
            by_turn = Partitions(
                cleanup, self.memory or 0, count, lambda r: pl.Series(turns(r) * count >> 32)
            )
            for records in chunks:
                by_turn.deal(records)
            for piece in by_turn.all():
                yield aggregated(piece, records.columns, repeats=(pl.len().cast(pl.Int64), "sum"))


def _with_one_zero(records: pl.DataFrame) -> pl.DataFrame:
    """-0.0 and 0.0 are one value, so they must be one in a hash too."""
    return records.with_columns(pl.col(pl.Float32, pl.Float64).replace(-0.0, 0.0))


def _unit_hashes(records: pl.DataFrame) -> pl.Series:
    return records["unit"].hash()


def _whole_units(records: pl.DataFrame) -> list[Chunks]:
    """Records that are in memory, in parts that split no unit."""
    if len(records) <= _BOUNDED_AT_ONCE:
        return [[records]]
    count = min(len(records) // _BOUNDED_AT_ONCE + 1, _PARTITIONS)
    return [[part] for part in dealt(records, _unit_hashes(records), count).values()]
