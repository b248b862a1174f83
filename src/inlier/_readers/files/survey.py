"""How a file would be read, column by column, for `inlier inspect`. Nothing here is private."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from inlier import _progress
from inlier._domains.value_type import DECLARABLE_KINDS, MEASURABLE_KINDS, Kind
from inlier._query.terms import Read
from inlier._readers.detect.columns import ColumnDetector
from inlier._readers.detect.guesses import is_plainly_header
from inlier._readers.files import FileSource, typed
from inlier._readers.files.formats import each_table, open_table, refusing_quietly
from inlier._readers.files.layout import is_wordy
from inlier._readers.files.missing_codes import MissingCodes
from inlier._readers.files.options import Options, flag
from inlier._readers.files.parts import FilePart, parts_of
from inlier._readers.files.table import Clues, Declared, FileTable, RawCells
from inlier._readers.memory.polars_codes import value_type_of
from inlier._readers.spool import Spool

_MOST_COLUMNS = 100


@dataclass
class ColumnSurvey:
    name: str
    kind: str = "?"
    counts: tuple[int, int, int] | None = None  # readable, missing and unreadable cells
    settings: dict[str, str | int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)  # by their codes
    likely_missing: dict[str, int] = field(default_factory=dict)  # codes, and how many cells hold each

    @property
    def holds_values(self) -> bool:
        """Numbers or times. A blank column has such a kind too, as has any under strict."""
        return self.kind in MEASURABLE_KINDS and self.counts is not None and self.counts[0] > self.counts[2]


@dataclass
class Survey:
    name: str
    format: str
    rows: int
    settings: dict[str, str | int]
    columns: list[ColumnSurvey]
    notes: list[str]
    typed: bool
    may_lack_header: bool  # whether the row that was taken for it could be a record


class FileLayout(NamedTuple):
    """What reads a file under `strict` as it is read without. It is not private."""

    options: dict[str, Any]  # keywords of `file`
    kinds: dict[str, str | None]  # None where the cells leave it in doubt
    notes: list[str]
    typed: bool  # whether the file declares its own types
    may_lack_header: bool  # and so have a record's cells for names


def surveys(path: str, options: Options, wanted: Sequence[str], kind: Kind | None) -> Iterator[Survey]:
    """One of a folder, and otherwise one of each file."""
    parts = parts_of(path)
    if Path(path).expanduser().is_dir():
        yield _survey(path, parts, options, wanted, kind)
    else:
        yield from (_survey(part.name, [part], options, wanted, kind) for part in parts)


def layout_of(source: FileSource) -> FileLayout:
    """The layout of a file or folder, or of a glob's first file."""
    found = next(surveys(source.path, source.options, (), None))
    keywords: dict[str, Any] = dict(found.settings)
    for column in found.columns:
        for option, value in (source.options.notation(column.name).given() | column.settings).items():
            keywords.setdefault(option, {})[column.name] = value
    kinds: dict[str, str | None] = {
        each.name: each.kind if each.kind in DECLARABLE_KINDS else None for each in found.columns
    }
    notes = [*found.notes, *(note for each in found.columns for note in each.notes)]
    return FileLayout(keywords, kinds, notes, found.typed, found.may_lack_header)


def _survey(
    name: str, parts: list[FilePart], options: Options, wanted: Sequence[str], kind: Kind | None
) -> Survey:
    with ExitStack() as cleanup, refusing_quietly(name), open_table(parts[0], options, wanted) as opened:
        file, first = opened
        names, notes = _chosen(first, options, wanted)
        surveyors = [_Surveyor(column, kind, options, Spool(cleanup), first) for column in names]
        readable = [surveyor for surveyor in surveyors if surveyor.refusal is None]
        others = cleanup.enter_context(closing(each_table(parts[1:], first, options, wanted)))
        rows, clues = 0, Clues()
        for number, (each, table) in enumerate(chain([opened], others)):
            for batch in table.read([surveyor.name for surveyor in readable]) if readable else ():
                rows += len(batch[0].cells)
                for surveyor, cells in zip(readable, batch, strict=True):
                    surveyor.add(cells)
                share = table.fraction_read or each.fraction_read()
                _progress.report("Reading", share and (number + share) / len(parts))
            notes += table.notes
            clues.add(table)
            if table.has_merged_keys:
                notes.append(f"{table.name} has cells merged down several rows, which --strict leaves empty")
        columns = [surveyor.result(clues) for surveyor in surveyors]
        described = first.format + "".join(f" in {packing}" for packing in reversed(file.packings))
        described += f", {len(parts):,} files" * (len(parts) > 1)
        valued = {each.name for each in columns if each.holds_values}
        is_guess = bool(first.header_row) and options.header_row is None
        doubted = is_guess and not is_plainly_header(first.names, first.first_rows, valued)
        notes = list(dict.fromkeys(notes))
        return Survey(name, described, rows, first.settings(), columns, notes, first.typed, doubted)


def _chosen(table: FileTable, options: Options, wanted: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns to look at, and notes on the choice."""
    if wanted:
        return list(map(table.column, wanted)), []
    uses, notes = Counter(table.columns), []
    names = [name for name, count in uses.items() if name and count == 1]
    if not names:
        raise ValueError(f"{table.name} shows no column names: name the columns to inspect")
    if repeated := sum(count for name, count in uses.items() if name and count > 1):
        notes.append(f"{repeated:,} columns share their name with another, and cannot be used: rename them")
    if options.header_row is None and table.header_row and not is_wordy(table.names):
        notes.append(f"if the header is a row of data, pass {flag('header_row')} with 0")
    if len(names) > _MOST_COLUMNS:
        notes.append(f"only {_MOST_COLUMNS} of {len(names):,} columns are shown: name any others")
    return names[:_MOST_COLUMNS], notes


class _Surveyor:
    def __init__(
        self, name: str, kind: Kind | None, options: Options, put_off: Spool, table: FileTable
    ) -> None:
        self.name, self._put_off, self._codes = name, put_off, MissingCodes()
        self._reader = ColumnDetector(name, kind, options)
        self._own: ColumnSurvey | None = None  # if the file declares it
        self._present = self._absent = 0
        self.refusal: str | None = None
        try:
            if table.typed and name not in table.partition:
                self._own = _as_declared(name, table.declared(table.index(name)), kind)
        except (ValueError, TypeError) as refusal:
            self.refusal = f"{name!r}: {refusal}".removeprefix(f"{name!r}: " * (repr(name) in str(refusal)))

    def add(self, batch: RawCells) -> None:
        if self._own:
            present = typed.count_present(batch.cells)
            self._present, self._absent = self._present + present, self._absent + len(batch.cells) - present
            self._codes.add(batch.cells)
        elif not self._read(batch):
            self._put_off.append(batch.to_frame())

    def _read(self, batch: RawCells) -> bool:
        if (values := self._reader.read(batch)) is not None:
            self._codes.add(values.to_frame("0").select(self._reader.typed(pl.col("0"))).to_series())
        return values is not None

    def result(self, clues: Clues) -> ColumnSurvey:
        reader, column = self._reader, self._own or ColumnSurvey(self.name)
        if self.refusal:
            return ColumnSurvey(self.name, notes=[self.refusal])
        if self._own:
            column.counts = self._present, self._absent, 0
        else:
            try:
                reader.settle(clues, map(RawCells.of_frame, self._put_off))
                for frame in self._put_off:
                    self._read(RawCells.of_frame(frame))
                column.counts = reader.readable, reader.missing, reader.unreadable
                column.notes = reader.finish()
                column.kind, column.settings = str(reader.kind), reader.settings().given()
            except (ValueError, TypeError) as refusal:
                column.notes.append(str(refusal))
        column.likely_missing = self._codes.found()
        return column


def _as_declared(name: str, declared: Declared, kind: Kind | None) -> ColumnSurvey | None:
    """None for text that is to be parsed."""
    dtype = typed.read_as(declared, Read(name, "value", kind))
    if dtype == pl.String and kind and not declared.numerals:
        return None
    own = value_type_of(dtype, kind or ("decimal" if declared.numerals else None))
    return ColumnSurvey(name, own.kind, labels=dict(declared.labels))
