"""Contribution bounding: share a unit's copies among its rows, or keep some (docs/proofs/capping.md).

Units are told apart by their ids. A hash only ever picks among one unit's own rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
import polars as pl

from inlier._domains.arrays import Array
from inlier._execute.polars.combining import Chunks, aggregated, cell_columns, cell_numbers
from inlier._query.plan import ContributionBound, RecordPlan
from inlier._questions import Key

_HALF = np.uint64(32)
_SIZE = pl.len().cast(pl.Int64), "sum"


class Dealer:
    """Takes whole units, some at a time. `units` counts those of each group so far."""

    def __init__(self, plan: RecordPlan, secret: bytes, keys: Sequence[Key]) -> None:
        self._plan, self._bound, self._cell = plan, plan.bound.in_64_bits(), cell_columns(plan)
        self._seed = _digest(secret, ())
        # A group's number depends on other units' rows, so its key stands in for it: as a hash, and in ties.
        self._key_hashes = np.array([_digest(secret, key) for key in keys], dtype=np.uint64)
        self._key_order = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        self.units = np.zeros(len(keys), dtype=np.int64)

    def shared(self, chunks: Chunks) -> Iterator[pl.DataFrame]:
        """Every row of the units, with its share of their copies."""
        rows, groups, scale, _ = self._bound
        heaviest = {} if self._plan.weight is None else {"weight": (pl.col("weight").max(), "max")}
        cells = aggregated(chunks, self._cell, rows=_SIZE, **heaviest)
        seats, size = pl.lit(scale, pl.Int64), pl.col("rows")
        if self._plan.by:
            count = pl.len().over("unit").cast(pl.Int64)
            seats = seats * count.clip(upper_bound=groups) // count
        cells = cells.with_columns(each=seats * size.clip(upper_bound=rows) // size)
        if self._plan.counts_units:  # A cell has a copy if its heaviest row does.
            first = self._first_cells(cells)
            self._count(first.filter(copies_of(first, first["each"].to_numpy(), self._bound) > 0))
        each = cells["each"].to_numpy()
        for chunk in chunks:
            yield weighed(chunk, each[cell_numbers(chunk, cells, self._cell)], self._bound)

    def sampled(self, chunks: Chunks, pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Some whole rows of each unit. Both arguments give all the rows, the pieces by ranges of `turns`."""
        cells = self._first_cells(aggregated(chunks, self._cell, rows=_SIZE))
        self._count(cells)
        sizes = cells["rows"].to_numpy()
        # Mixed again, since the cells that win have low tickets.
        offsets = _offsets(_mixed(np.uint64(self._seed), cells["ticket"].to_numpy()))
        kept, seen = np.minimum(sizes, self._bound.rows), np.zeros(len(cells), dtype=np.int64)
        for piece in pieces:
            piece = piece.join(cells.select(self._cell).with_row_index("at"), on=self._cell).drop("unit")
            piece = piece.with_columns(order=piece["at"].to_numpy().astype(np.uint64) << _HALF | turns(piece))
            piece = piece.sort("order", *(name for name in ("code", "label") if name in piece.columns))
            at = piece["at"].to_numpy()
            repeats = (
                piece["repeats"].to_numpy() if "repeats" in piece.columns else np.ones(len(at), np.int64)
            )
            in_piece = np.zeros_like(seen)
            np.add.at(in_piece, at, repeats)
            after = repeats.cumsum() + (seen - in_piece.cumsum() + in_piece)[at]
            seen += in_piece
            terms = offsets[at], kept[at], sizes[at]
            taken = _filled(*terms, after) - _filled(*terms, after - repeats)
            yield _records(piece)[np.repeat(np.arange(len(taken)), taken)]

    def single_records(self, records: pl.DataFrame) -> pl.DataFrame:
        """As `sampled`, but quicker, for units that have one row in each of their groups."""
        first = self._first_cells(records)
        self._count(first)
        return _records(first)

    def _first_cells(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Each unit's cells with the lowest tickets, as many as its bound on groups."""
        tickets = _mixed(np.uint64(self._seed), cells["unit"].hash(self._seed).to_numpy())
        if not self._plan.by:
            return cells.with_columns(ticket=tickets)
        group = cells["group"].to_numpy()
        cells = cells.with_columns(
            ticket=_mixed(tickets, self._key_hashes[group]), order=self._key_order[group]
        )
        cells = cells.sort("unit", "ticket", "order")
        sizes = cells["unit"].rle().struct.field("len").to_numpy().astype(np.int64)
        places = np.arange(len(cells)) - np.repeat(sizes.cumsum() - sizes, sizes)
        return cells.filter(places < self._bound.groups)

    def _count(self, cells: pl.DataFrame) -> None:
        if self._plan.by:
            self.units += np.bincount(cells["group"].to_numpy(), minlength=len(self.units))
        else:
            self.units += len(cells)


def weighed(rows: pl.DataFrame, whole: Array | int, bound: ContributionBound) -> pl.DataFrame:
    """The records of rows that would each get `whole` copies at the maximum weight."""
    copies = copies_of(rows, whole, bound)
    return _records(rows).with_columns(w=copies.astype(np.uint32)).filter(copies > 0)


def copies_of(rows: pl.DataFrame, whole: Array | int, bound: ContributionBound) -> Array:
    if bound.weight is None:
        return np.broadcast_to(whole, len(rows))
    shares = np.minimum(rows["weight"].to_numpy(), bound.weight) / bound.weight
    return np.asarray(shares * whole).astype(np.int64)


def turns(records: pl.DataFrame) -> Array:
    """32 bits that begin the order of a cell's rows."""
    hashes: Array = records["code"].hash().to_numpy()
    return hashes >> _HALF


def _filled(offset: Array, kept: Array, size: Array, turn: Array) -> Array:
    """How many rows a cell keeps, up to this one."""
    filled: Array = np.minimum((offset + kept * turn.astype(float) / size).astype(np.int64), kept)
    return filled


def _records(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(name for name in ("code", "group", "label") if name in rows.columns)


def _offsets(tickets: Array) -> Array:
    offsets: Array = (tickets >> _HALF) / 2.0**32
    return offsets


def _digest(secret: bytes, key: Key) -> int:
    return int.from_bytes(blake2b(secret + ascii(key).encode(), digest_size=8).digest())


def _mixed(state: Array | np.uint64, word: Array) -> Array:
    """One step of SplitMix64's finaliser, so that every bit of a ticket depends on every input."""
    mixed: Array = state ^ word
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed
