"""Parquet and Arrow IPC, which declare their columns' types. Only the columns asked for are decoded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from inlier._readers.files.arrow_types import as_series, polars_dtype
from inlier._readers.files.table import Declared, RawCells, Shortcut, TypedTable

_BATCH_ROWS = 1 << 18


class Columnar(TypedTable):
    def __init__(self, name: str, format: str, handle: BinaryIO) -> None:
        self.name, self.format, self._handle = name, format, handle
        self._parquet = None
        with self._refusing_damage():
            if format == "Parquet":
                # Spark's INT96 reaches years that nanoseconds do not.
                self._parquet = pq.ParquetFile(
                    handle, coerce_int96_timestamp_unit="us", buffer_size=1 << 20, pre_buffer=False
                )
            self._schema = self._parquet.schema_arrow if self._parquet else self._ipc([]).schema
            names = self._schema.names
        super().__init__(names)

    def declared(self, column: int) -> Declared:
        field = self._schema.field(column)
        if (leaf := self._leaf(column)) is not None and self._is_interval(leaf):
            return Declared(pl.Duration("ms"))
        dtype = polars_dtype(field)
        if dtype == pl.String and getattr(field.type, "ordered", False):
            with self._refusing_damage():
                return self._ordered(column)
        return Declared(dtype, numerals=dtype == pl.String and pa.types.is_decimal(field.type))

    def batches(self, columns: Sequence[int], shortcut: Shortcut | None = None) -> Iterator[list[RawCells]]:
        distinct = sorted(set(columns))
        intervals = {
            at for at in distinct if (leaf := self._leaf(at)) is not None and self._is_interval(leaf)
        }
        rows = 0
        with self._refusing_damage():
            for batch in self._record_batches(distinct):
                found = {
                    at: (_intervals if at in intervals else as_series)(batch.column(self.names[at]))
                    for at in distinct
                }
                rows += batch.num_rows
                if self._parquet:
                    self.fraction_read = rows / max(self._parquet.metadata.num_rows, rows, 1)
                yield [RawCells(found[column]) for column in columns]
        pa.default_memory_pool().release_unused()  # Polars, which works next, has an allocator of its own.

    def _ipc(self, columns: list[int]) -> Any:
        self._handle.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
        opener = pa.ipc.open_file if self.format == "Arrow IPC" else pa.ipc.open_stream
        return opener(self._handle, options=options)

    def _record_batches(self, columns: list[int]) -> Iterator[Any]:
        if self._parquet:
            names = [self.names[column] for column in columns]
            yield from self._parquet.iter_batches(_BATCH_ROWS, columns=names, use_threads=False)
            return
        reader = self._ipc(columns)
        is_stream = self.format != "Arrow IPC"
        for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            batch.validate()
            yield batch

    def _leaf(self, column: int) -> int | None:
        """A plain column's place among those that Parquet stores, where a nested one has several."""
        if not self._parquet:
            return None
        return next(
            (at for at, leaf in enumerate(self._parquet.schema) if leaf.path == self.names[column]), None
        )

    def _is_interval(self, leaf: int) -> bool:
        return bool(self._parquet and self._parquet.schema.column(leaf).converted_type == "INTERVAL")

    def _ordered(self, column: int) -> Declared:
        """With no categories, unless all of the file lists the same ones."""
        # Polars lists them in the schema, and its dictionaries hold only those that occur.
        if isinstance(own := pl.Schema(pa.schema([self._schema.field(column)])).dtypes()[0], pl.Enum):
            return Declared(own)
        lists = {tuple(as_series(dictionary)) for dictionary in self._dictionaries(column)}
        listed = next(iter(lists)) if len(lists) == 1 else ()
        is_sound = None not in listed and len(set(listed)) == len(listed)
        return Declared(pl.Enum(listed if is_sound else ()), lacks_categories=not lists)

    def _dictionaries(self, column: int) -> Iterator[Any]:
        if not (parquet := self._parquet):
            yield from (batch.column(0).dictionary for batch in self._record_batches([column]))
            return
        for group in range(parquet.num_row_groups):
            # With no page to list them, the reader would make the categories out of the cells.
            is_listed = parquet.metadata.row_group(group).column(self._leaf(column)).has_dictionary_page
            first = next(parquet.iter_batches(1, [group], [self.names[column]], use_threads=False), None)
            if first is not None:
                yield first.column(0).dictionary[: None if is_listed else 0]

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except pa.ArrowNotImplementedError:
            raise ValueError(
                f"{self.name} uses a codec or an encoding that inlier lacks: save it again with the defaults"
            ) from None
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError, UnicodeDecodeError, KeyError):
            raise ValueError(
                f"{self.name} is a truncated or damaged {self.format} file: copy it again"
            ) from None


def _intervals(cells: Any) -> pl.Series:
    """Parquet's months, days and milliseconds. A month is 30 days, as in the engines."""
    stored = as_series(cells)
    counts = np.frombuffer(b"".join(stored.fill_null(bytes(12))), "<u4").reshape(-1, 3).astype(np.int64)
    days = (counts[:, 0] * 30 + counts[:, 1]).clip(max=10**9)
    lengths = pl.Series(days * 86_400_000 + counts[:, 2]).cast(pl.Duration("ms"))
    return lengths.set(stored.is_null(), None)
