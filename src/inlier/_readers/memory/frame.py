"""The reader for data frames."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from inlier._domains.value_type import ValueType
from inlier._query.source import Schema, match_column
from inlier._query.terms import Read
from inlier._readers.memory.cells import declared_type, detect_type
from inlier._readers.memory.columns import cells_of, column_of, key_type, typed_in_table
from inlier._readers.memory.tables import table_of
from inlier._readers.reader import Batch, KeyUse


class Frame:
    """A Polars (eager or lazy), pandas or Arrow table, a dict of columns, or `Batches`."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __repr__(self) -> str:
        return f"Frame({type(self._frame).__name__})"

    def reader(self, wanted: Sequence[str]) -> AbstractContextManager["FrameReader"]:
        return nullcontext(FrameReader(self._frame))


class FrameReader:
    def __init__(self, frame: Any) -> None:
        self._table = table_of(frame)
        self.names, self.in_memory = self._table.names, self._table.stream is None
        self._types: dict[Read, ValueType] = {}

    def column(self, typed: str) -> str:
        return self.names[match_column(typed, self.names)]

    def scan(self, reads: Sequence[Read]) -> Schema:
        detected = self._table.stream is not None and self._table.stream.is_inferred
        for read in sorted(reads, key=lambda read: read.role == "value"):
            cells = self._table.column(self.names.index(read.name))
            if read.role != "value":
                if own := key_type(cells, read):
                    self._types[read] = own
            elif typed := typed_in_table(cells):
                self._types[read] = typed.type_as(read.kind)
            elif read.kind:
                self._types[read] = declared_type(read.kind)
            elif self.in_memory:
                self._types[read], detected = detect_type(list(cells)), True
            else:
                raise TypeError(f"column {read.name!r} holds Python objects: pass kind= to say what they are")
        return Schema(self._types, detected)

    def batches(self, reads: Sequence[Read]) -> Generator[Batch, None, None]:
        places = {read: self.names.index(read.name) for read in reads}
        with closing(self._table.batches(set(places.values()))) as batches:
            for batch in batches:
                yield {
                    read: cells_of(column_of(batch[place], read), read, self._types)
                    for read, place in places.items()
                }

    def notes(self, uses: Mapping[Read, KeyUse]) -> Sequence[str]:
        return ()
