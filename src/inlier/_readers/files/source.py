"""The reader for files. It reads the columns once, before any charge, into a private copy."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

import polars as pl

from inlier import _progress
from inlier._domains.value_type import Kind, ValueType
from inlier._query.source import Schema, folded
from inlier._query.terms import Read
from inlier._readers.detect.columns import ColumnDetector
from inlier._readers.files import typed
from inlier._readers.files.formats import each_table, open_table, refusing_quietly
from inlier._readers.files.opening import Opened
from inlier._readers.files.options import Options, flag
from inlier._readers.files.parts import parts_of
from inlier._readers.files.table import Clues, Declared, FileTable, RawCells
from inlier._readers.files.tags import TagReader, canonical_keys
from inlier._readers.files.values import ValueReader
from inlier._readers.memory.columns import cells_of, column_of, key_type
from inlier._readers.memory.polars_codes import value_type_of
from inlier._readers.reader import Batch, KeyUse
from inlier._readers.spool import Spool


@contextmanager
def reader(path: str, options: Options, wanted: Sequence[str]) -> Iterator["FileReader"]:
    with ExitStack() as cleanup:
        with refusing_quietly(path):
            opened = FileReader(path, options, wanted, cleanup)
        yield opened


class FileReader:
    """In the copy, each read has a column that is named by its place among the reads."""

    def __init__(self, path: str, options: Options, wanted: Sequence[str], cleanup: ExitStack) -> None:
        self._path, self._options, self._cleanup = path, options, cleanup
        _progress.report("Reading")
        self._parts = parts_of(path)
        self._open = cleanup.enter_context(ExitStack())
        self._file, self._first = self._open.enter_context(open_table(self._parts[0], options, wanted))
        self.names = self._first.columns
        self._done = Spool(cleanup)
        # Batches that wait for later rows, by the values in them that are still text.
        self._put_off: dict[tuple[str, ...], Spool] = defaultdict(lambda: Spool(cleanup))
        self._places: dict[Read, str] = {}
        self._types: dict[Read, ValueType] = {}
        self._values: dict[str, ValueReader] = {}
        self._tags: dict[str, TagReader] = {}
        self._declared: dict[str, Declared] = {}
        self._labels: dict[str, dict[str, str]] = {}
        self._dtypes: dict[str, pl.DataType] = {}  # of the reads that have a declared type
        self._notes: list[str] = []

    @property
    def in_memory(self) -> bool:
        return not self._done.spilled

    def column(self, typed: str) -> str:
        found = self._first.column(typed)
        if found not in self._first.partition:
            self._first.check_meaning(typed)
        return found

    def scan(self, reads: Sequence[Read]) -> Schema:
        # Values come first: a table's shortcut is for its first column.
        self._places = {
            read: str(at) for at, read in enumerate(sorted(reads, key=lambda r: r.role != "value"))
        }
        with refusing_quietly(self._path):
            self._declared = typed.declared_in_all(
                list(dict.fromkeys(read.name for read in reads)),
                self._first,
                self._reopened if len(self._parts) > 1 else None,
                strict=self._options.strict,
            )
        value_reader = ValueReader if self._options.strict else ColumnDetector
        for read, place in self._places.items():
            if declared := self._declared.get(read.name):
                self._dtypes[place] = typed.read_as(declared, read)
                is_text = self._dtypes[place] == pl.String and not declared.numerals
                if is_text and read.role == "value" and read.kind not in (None, "text", "bytes"):
                    self._values[place] = value_reader(read.name, read.kind, self._options)
            elif read.role == "value":
                kind = read.kind or (read.assumed if self._options.strict else None)
                self._values[place] = value_reader(read.name, kind, self._options)
            else:
                self._tags[place] = TagReader(is_id=read.role == "id", is_code=read.kind == "text")
        with refusing_quietly(self._path):
            self._read_all()
            empty = self._finished(self._done.empty())
        for read, place in reversed(self._places.items()):
            if read.role == "value":
                self._types[read] = value_type_of(empty[place].dtype, self._kind(read))
            elif own := key_type(empty[place], read):
                self._types[read] = own
        detected = bool(self._values or self._tags) and not self._options.strict
        detected |= any(each.detected for each in self._declared.values())
        self._labels = {name: typed.group_names(each.labels) for name, each in self._declared.items()}
        return Schema(self._types, detected, canonical_keys, labels=self._labels)

    def batches(self, reads: Sequence[Read]) -> Generator[Batch, None, None]:
        for frame in map(self._finished, self._done):
            yield {read: self._cells(read, frame[self._places[read]]) for read in reads}

    def notes(self, uses: Mapping[Read, KeyUse]) -> Sequence[str]:
        if self._options.strict:
            return ()
        tagged = [(read, self._tags.get(self._places[read])) for read in uses]
        return list(dict.fromkeys(self._notes)) + [
            note for read, tags in tagged if tags for note in tags.notes(read.name, uses[read])
        ]

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(
            values.typed(pl.col(place)).alias(place) for place, values in self._values.items()
        )

    def _cells(self, read: Read, stored: pl.Series) -> pl.Series:
        if self._places[read] in self._tags:  # tidy already
            return stored
        cells = cells_of(column_of(stored, read), read, self._types)
        labels = self._labels[read.name] if read.role == "key" else None
        return cells.cast(pl.String).replace(labels) if labels else cells

    def _kind(self, value: Read) -> Kind | None:
        """What the copy's column is to be read as, if not as its dtype says."""
        if values := self._values.get(self._places[value]):
            return values.kind
        return value.kind or ("decimal" if self._declared[value.name].numerals else None)

    def _tables(self) -> Generator[tuple[Opened, FileTable], None, None]:
        with self._open:
            yield self._file, self._first
        yield from each_table(
            self._parts[1:], self._first, self._options, [read.name for read in self._places]
        )

    def _reopened(self) -> Iterator[FileTable]:
        return (table for _, table in each_table(self._parts, self._first, self._options, ()))

    def _read_all(self) -> None:
        clues, names = Clues(), [read.name for read in self._places]
        value_count = sum(read.role == "value" for read in self._places)
        shortcut = self._values["0"].shortcut if "0" in self._values and not self._first.typed else None
        with closing(self._tables()) as tables:
            for number, (file, table) in enumerate(tables):
                self._check_header(table)
                for batch in table.read(names, shortcut, values=value_count):
                    self._add(self._conformed(batch) if table.typed else batch)
                    # Under strict, even the number of reports must not depend on the rows.
                    if not self._options.strict and (share := table.fraction_read or file.fraction_read()):
                        _progress.report("Reading", (number + share) / len(self._parts))
                self._notes += table.notes
                clues.add(table)
        self._settle(clues)
        for values in self._values.values() if len(clues.separators) > 1 else ():
            for option, choice in values.settings().given().items():
                self._notes.append(
                    f"the files are saved in different ways, but all were read with {flag(option, choice)}: "
                    "check each with inlier inspect"
                )

    def _check_header(self, table: FileTable) -> None:
        for read in self._places:
            table.column(read.name)
        if table.header_is_guessed:
            raise ValueError(
                f"{table.name} has no first row that is plainly its header: "
                f"pass {flag('header_row')} and, for text, {flag('separator')}, as inlier inspect gives them"
            )
        lists_columns = table.typed or table.header_row
        for option, column, _ in self._options.notations:
            if not self._values:
                self._notes.append(f"{flag(option)} does not apply, since no value is read from text")
            if lists_columns and column is not None and folded(column) not in map(folded, table.columns):
                raise ValueError(f"{flag(option)} names {column!r}, but {table.name} has no such column")

    def _conformed(self, batch: list[RawCells]) -> list[RawCells]:
        columns = []
        for (read, place), each in zip(self._places.items(), batch, strict=True):
            cells = typed.conformed(each.cells, self._dtypes.get(place, pl.String()))
            is_words = read.role == "value" and cells.dtype == pl.String and not self._kind(read)
            if is_words and cells.head(1000).str.contains(r"^\W*\d").any():
                self._notes.append(
                    f"column {read.name!r} is stored as text, so it is ordered as words: "
                    f"pass {flag('kind')} if it holds numbers or dates"
                )
            columns.append(RawCells(cells))
        return columns

    def _add(self, batch: list[RawCells]) -> None:
        first = batch[0].cells
        has_value = first != "" if first.dtype == pl.String else first.is_not_null()
        columns: dict[str, pl.Series] = {}
        waiting = []
        for place, cells in zip(self._places.values(), batch, strict=True):
            if place in self._tags:
                columns[place] = self._tags[place].read(cells.cells, has_value)
            elif (
                values := self._values[place].read(cells) if place in self._values else cells.cells
            ) is None:
                columns[place], columns[f"{place} numerals"] = cells.to_frame()
                waiting.append(place)
            else:
                columns[place] = values
        (self._put_off[tuple(waiting)] if waiting else self._done).append(pl.DataFrame(columns))

    def _settle(self, clues: Clues) -> None:
        for place, values in self._values.items():
            spools = [spool for waiting, spool in self._put_off.items() if place in waiting]
            values.settle(clues, (_waiting(frame, place) for spool in spools for frame in spool))
        for waiting, spool in self._put_off.items():
            for frame in spool:
                settled = {place: self._values[place].read(_waiting(frame, place)) for place in waiting}
                self._done.append(frame.select(self._places.values()).with_columns(**settled))
        for values in self._values.values():
            self._notes += values.finish()
        if not self._done:
            storage = {place: values.storage() for place, values in self._values.items()}
            self._done.append(
                pl.DataFrame(
                    schema=dict.fromkeys(self._places.values(), pl.String()) | self._dtypes | storage
                )
            )


def _waiting(frame: pl.DataFrame, place: str) -> RawCells:
    return RawCells(frame[place], frame[f"{place} numerals"])
