"""Stata, SPSS and SAS files, through ReadStat, a piece at a time. Their missing values come back as null."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import polars as pl

from inlier._errors import optional_import
from inlier._query.keys import canonical_cell
from inlier._readers.files.display_formats import Clock, clock_of
from inlier._readers.files.layout import counted
from inlier._readers.files.options import MIB, Options, flag
from inlier._readers.files.table import Declared, RawCells, Shortcut, TypedTable
from inlier._readers.memory.polars_codes import by_distinct_value

READERS = {"Stata": "read_dta", "SPSS": "read_sav", "SAS": "read_sas7bdat", "SAS transport": "read_xport"}

# While it is read, a number is a Python object of about 32 bytes, and a text of 64 more than its length.
_PIECE_BYTES = 256 * MIB
_DTYPES = {"string": pl.String(), "float": pl.Float32(), "double": pl.Float64()}
# Text is fetched as its bytes and decoded here, since ReadStat would give up the file for one bad cell.
_BYTES = "ISO-8859-1"
_TRANSPORT_RECORD, _TRANSPORT_MEMBER = 80, b"HEADER RECORD*******MEMB"


class Statistical(TypedTable):
    def __init__(self, name: str, format: str, handle: BinaryIO, options: Options) -> None:
        self.name, self.format, self._handle = name, format, handle
        self._library = optional_import("pyreadstat", "statfiles")
        self._meta = self._read(metadataonly=True)[1]
        self._encodings = [options.encoding] if options.encoding else self._own_encodings()
        self._stored: list[str] = self._meta.column_names
        super().__init__([self._decoded(name) or name for name in self._stored])
        if format == "SAS transport":
            self._check_transport()

    def declared(self, column: int) -> Declared:
        stored, dtype = self._stored[column], self._dtype(column)
        if clock := self._clock(column):
            return Declared(clock.dtype)
        labels = {}
        for code, label in self._meta.variable_value_labels.get(stored, {}).items():
            # The label of a missing value, such as .a, has a code of the other type.
            if isinstance(code, str) == (dtype == pl.String):
                spelling = canonical_cell(self._decoded(code) if isinstance(code, str) else code)
                if spelling and (name := canonical_cell(self._decoded(label))):
                    labels[spelling] = name
        return Declared(dtype, labels)

    def batches(self, columns: Sequence[int], shortcut: Shortcut | None = None) -> Iterator[list[RawCells]]:
        stored = {column: self._stored[column] for column in columns}
        widths = self._meta.variable_storage_width
        row_bytes = sum(
            64 + (widths[name] or 200) if self._dtype(column) == pl.String else 32
            for column, name in stored.items()
        )
        most, start, garbled = _PIECE_BYTES // row_bytes + 1, 0, dict.fromkeys(stored, 0)
        height = self._meta.number_rows  # which some files do not state
        while start % most == 0 and start != height:
            piece = self._read(usecols=list(stored.values()), row_offset=start, row_limit=most)[0]
            found = {}
            for column, name in stored.items():
                cells = pl.Series(piece.pop(name), dtype=self._dtype(column))
                found[column] = self._converted(column, cells)
                garbled[column] += cells.count() - found[column].count() if cells.dtype == pl.String else 0
            if cells.is_empty():
                break
            start += len(cells)
            self.fraction_read = height and start / height
            yield [RawCells(found[column]) for column in columns]
        self.notes += [
            f"column {self.names[column]!r}: {counted(count, 'cell')} had bad bytes, and counted as missing: "
            f"check {flag('encoding')}"
            for column, count in garbled.items()
            if count
        ]

    def _read(self, encoding: str | None = _BYTES, **options: Any) -> Any:
        self._handle.seek(0)
        try:
            with warnings.catch_warnings(action="ignore"):
                return getattr(self._library, READERS[self.format])(
                    self._handle,
                    encoding=encoding,
                    output_format="dict",
                    disable_datetime_conversion=True,  # which raises for a date out of range
                    **options,
                )
        except (
            self._library.ReadstatError,
            self._library.PyreadstatError,
            ValueError,
            OverflowError,
        ) as error:
            problem = f"is a truncated or damaged {self.format} file: copy it again"
            if isinstance(error, UnicodeError) and self.format == "Stata":
                problem = "has a long text (strL) that is not UTF-8: convert it with unicode translate"
            elif encoding is None and re.search("(?i)encoding|character set|codec", str(error)):
                problem = f"is not in the encoding that it states: pass {flag('encoding')}"
            elif re.search("(?i)not supported|unsupported compression", str(error)):
                problem = f"is in a version of {self.format}'s format that inlier lacks: save it as another"
        raise ValueError(f"{self.name} {problem}")

    def _own_encodings(self) -> list[str]:
        self._handle.seek(0)
        if re.search(rb"<release>1(?:1[89]|2)", self._handle.read(40)):
            return ["utf-8"]
        stated = self.format in ("SPSS", "SAS") and self._read(None, metadataonly=True)[1].file_encoding
        if not stated:
            return ["utf-8", "cp1252"]
        try:
            return [codecs.lookup(stated).name]
        except LookupError:
            raise ValueError(
                f"{self.name} is in {stated!r}, which Python has no codec for: pass {flag('encoding')}"
            ) from None

    def _decoded(self, fetched: str) -> str | None:
        for encoding in self._encodings:
            try:
                return fetched.encode(_BYTES).decode(encoding)
            except UnicodeError:
                continue
        return None

    def _dtype(self, column: int) -> pl.DataType:
        return _DTYPES.get(self._meta.readstat_variable_types[self._stored[column]], pl.Int64())

    def _clock(self, column: int) -> Clock | None:
        shown = self._meta.original_variable_types[self._stored[column]]
        return clock_of(self.format, shown) if shown and self._dtype(column) != pl.String else None

    def _converted(self, column: int, cells: pl.Series) -> pl.Series:
        if clock := self._clock(column):
            return clock.read(cells)
        # ReadStat has decoded a strL, which has no width.
        if cells.dtype != pl.String or not self._meta.variable_storage_width[self._stored[column]]:
            return cells
        if not cells.str.contains(r"[^\x00-\x7f]").any():
            return cells
        return by_distinct_value(cells, lambda texts: pl.Series(map(self._decoded, texts), dtype=pl.String))

    def _check_transport(self) -> None:
        """The format states no number of rows, so ReadStat would take a second table's header for more."""
        self._handle.seek(0)
        members = 0
        while chunk := self._handle.read(_TRANSPORT_RECORD << 16):
            starts = (found.start() for found in re.finditer(re.escape(_TRANSPORT_MEMBER), chunk))
            members += sum(start % _TRANSPORT_RECORD == 0 for start in starts)
        if members > 1:
            raise ValueError(f"{self.name} holds {members} tables: export the one that you need alone")
        if self._handle.tell() % _TRANSPORT_RECORD:
            raise ValueError(f"{self.name} is a truncated or damaged {self.format} file: copy it again")
