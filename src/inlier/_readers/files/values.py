"""The strict reader of a column of values: each cell is read alone, given its kind and notation."""

from collections.abc import Iterable

import polars as pl

from inlier._domains.value_type import NUMERIC_KINDS, Kind
from inlier._readers.files import numbers, times
from inlier._readers.files.clock import times_of_day
from inlier._readers.files.options import Notation, Options
from inlier._readers.files.table import Clues, RawCells
from inlier._readers.files.words import words

CALENDAR = ("date", "datetime")


class ValueReader:
    def __init__(self, column: str, kind: Kind | None, options: Options) -> None:
        self.column, self.notation = column, options.notation(column)
        self.kind: Kind = kind or "number"
        self._is_plain = False

    def shortcut(self) -> pl.DataType | None:
        """A dtype whose plain cells need none of our parsing, if the last batch held only such cells."""
        if not self._is_plain:
            return None
        return pl.Int64() if self.notation.decimal == "," else pl.Float64()

    def read(self, batch: RawCells) -> pl.Series | None:
        """The batch's values, in the dtype of `storage`. Only a detector gives None."""
        if batch.cells.dtype != pl.String:
            return batch.cells.cast(pl.Float64)
        return self._parsed(self._tidied(batch))

    def settle(self, clues: Clues, put_off: Iterable[RawCells]) -> None:
        """Nothing is left open."""

    def finish(self) -> list[str]:
        """Notes for whoever holds the file."""
        return []

    def settings(self) -> Notation:
        return self.notation

    def _tidied(self, batch: RawCells) -> RawCells:
        cells = batch.cells.str.strip_chars()
        at_limits = self.kind in NUMERIC_KINDS and self.notation.censored == "limit"
        return RawCells(numbers.uncensored(cells) if at_limits else cells, batch.numerals)

    def _parsed(self, batch: RawCells) -> pl.Series:
        cells, notation = batch.cells, self.notation
        if self.kind in NUMERIC_KINDS:
            return self._numbers(batch, notation.decimal or ".")
        if self.kind in CALENDAR:
            return times.moments(cells, notation.date_order, notation.latest_year).to_struct()
        if self.kind == "duration":
            return times.durations(cells, notation.clock)
        return times_of_day(cells) if self.kind == "time" else words(cells)

    def _numbers(self, batch: RawCells, mark: str) -> pl.Series:
        given = batch.numerals
        if self.kind != "number":
            values = numbers.numerals(batch.written(), mark)
            values = values if given is None else values.fill_null(given)
            return numbers.whole_only(values) if self.kind == "integer" else values
        some, dtype = batch.cells.head(1000), pl.Int64() if mark == "," else pl.Float64()
        self._is_plain = (some.cast(dtype, strict=False).is_not_null() | some.is_in(["", "NA"])).all()
        values = numbers.floats(batch.written(), mark)
        return values if given is None else values.fill_null(numbers.floats(given, "."))

    def storage(self) -> pl.DataType:
        if self.kind in CALENDAR:
            return pl.Struct({"local": pl.Int64, "offset": pl.Int64})
        if self.kind in ("duration", "time"):
            return pl.Int64()
        return pl.Float64() if self.kind == "number" else pl.String()

    def typed(self, values: pl.Expr) -> pl.Expr:
        """What `read` returned, in its final dtype. Integers and decimals stay numerals, of any length."""
        if self.kind in CALENDAR:
            local, offset = values.struct.field("local"), values.struct.field("offset")
            if self.kind == "date":
                return (local // times.DAY).cast(pl.Int32).cast(pl.Date)
            # Always UTC, or a release would show whether any one cell had an offset.
            return (local - offset.fill_null(0)).cast(pl.Datetime("us", "UTC"))
        if self.kind == "time":
            return (values * 1000).cast(pl.Time)
        return values.cast(pl.Duration("us")) if self.kind == "duration" else values
