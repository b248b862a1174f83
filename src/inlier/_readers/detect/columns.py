"""What a column of values holds and how it is written, found while the strict reader reads it."""

import re
from collections import Counter
from collections.abc import Iterable

import polars as pl

from inlier._domains.value_type import NUMERIC_KINDS, Kind
from inlier._readers.detect.conventions import Convention, DateOrder, DecimalMark
from inlier._readers.detect.kinds import families, is_timed, kind_of
from inlier._readers.detect.steady import steady, tallies
from inlier._readers.files import numbers, times
from inlier._readers.files.layout import counted
from inlier._readers.files.options import Notation, Options, flag
from inlier._readers.files.table import Clues, RawCells
from inlier._readers.files.values import CALENDAR, ValueReader
from inlier._readers.files.words import is_missing

_SAMPLE_CELLS = 1000
_CENSORED_SHARE = 100  # More than one in this many would bias a quantile if they were left out.
# Dates that were saved as 45322 or 20240131 show only in their range and their column's name.
_DATE_NAME = re.compile(
    r"(?:^|[^a-zA-Z])(?i:date|datum|fecha|dob|born|hired|joined|admitted|discharged|day)(?![a-z])"
    r"|[a-z]Date|(?i:_at$|_on$|birthd)"
)
_BARE_NUMBER = r"^\d+(?:[.,\uff0e\uff0c]\d+)?$"


class ColumnDetector(ValueReader):
    """Give it each batch with `read`, call `settle`, give it again those it put off, then call `finish`.

    A sample proposes the kind, so that reading can start. `finish` refuses unless all the cells bear it out.
    """

    def __init__(self, column: str, kind: Kind | None, options: Options) -> None:
        super().__init__(column, kind, options)
        self._strict, self._declared = options.strict, options.notation(column)
        self._is_kind_declared = self._has_kind = kind is not None or options.strict
        self._checks_kind = kind is None or options.checks_kinds
        self._mark = DecimalMark(self._declared.decimal, is_open=not options.strict)
        self._order = DateOrder(self._declared.date_order, is_open=not options.strict)
        self._sample = pl.Series(dtype=pl.String)
        self._families: Counter[str] = Counter()
        self._seen: Counter[str] = Counter()  # cells that draw a remark
        self._units: set[str] = set()
        self.readable = self.unreadable = self.missing = 0

    def shortcut(self) -> pl.DataType | None:
        # While the mark is open, 1.000 must be seen as text.
        return pl.Int64() if self._is_plain and self._mark.is_open else super().shortcut()

    def read(self, batch: RawCells) -> pl.Series | None:
        """The batch's values, or None if they depend on something that later rows may settle."""
        if batch.cells.dtype != pl.String:
            count = batch.cells.cast(pl.Float64).fill_nan(None).count()
            self._mark.count_plain(count)
            self._look_for_dates(batch.cells)
            self._count(len(batch.cells), count, 0, Counter(number=count))
            return super().read(batch)
        if not self._has_kind:
            cells = self._tidied(batch).cells
            filled = cells.filter(~is_missing(cells))
            self._sample.append(filled.gather_every(len(filled) // _SAMPLE_CELLS + 1))
            if 2 * len(self._sample) < _SAMPLE_CELLS:
                return None
            self._propose_kind()
        batch = self._tidied(batch)
        if (convention := self._convention()) and not convention.can_read(batch.written()):
            return None
        self.notation = self.notation._replace(decimal=self._mark.chosen, date_order=self._order.chosen)
        values = self._parsed(batch)
        self._examine(batch.cells, values)
        return values

    def settle(self, clues: Clues, put_off: Iterable[RawCells]) -> None:
        """Decide what is still open, now that there are no more rows, or refuse."""
        if not self._has_kind:
            self._propose_kind()
        if convention := self._convention():
            convention.settle(self.column, clues, (self._tidied(batch).written() for batch in put_off))

    def _propose_kind(self) -> None:
        kind = kind_of(families(self._sample, self._declared))
        self.kind, self._has_kind = kind or "text", True

    def _convention(self) -> Convention | None:
        return self._mark if self.kind in NUMERIC_KINDS else self._order if self.kind in CALENDAR else None

    def _examine(self, cells: pl.Series, values: pl.Series) -> None:
        """Count a batch's cells: by their family, and for remarks."""
        is_read = (values.struct.field("local") if self.kind in CALENDAR else values).is_not_null()
        failed = cells.filter(~is_read)
        unreadable = failed.filter(~is_missing(failed))
        known: Counter[str] = Counter()
        others = cells  # whose families are not known from reading them
        if self.kind == "number":
            self._look_for_dates(values)
        if self.kind in NUMERIC_KINDS:
            known, others = Counter(number=int(is_read.sum())), unreadable
            unreadable = self._examine_numbers(cells, is_read, failed, unreadable)
        elif self.kind in CALENDAR:
            is_date = is_read & ~cells.str.contains(_BARE_NUMBER)
            timed = is_timed(*values.struct.unnest()).filter(is_date)
            known = Counter(datetime=int(timed.sum()), date=int((~timed).sum()))
            others = cells.filter(~is_date)
            read = cells.filter(is_read)
            self._seen["zoned"] += values.struct.field("offset").count()
            self._seen["short year"] += int((~read.str.contains(times.HAS_FULL_YEAR)).sum())
            self._seen["serial"] += int(read.str.contains(times.SERIAL).sum())
        elif self.kind == "duration":
            for form, pattern in times.CLOCK_FORMS.items():
                self._seen[form] += int(cells.filter(is_read).str.contains(pattern).sum())
        if (convention := self._convention()) is not None:
            convention.count_rivals(unreadable)
        if not self._is_kind_declared:
            known += families(others, self._declared)
        self._count(len(cells), int(is_read.sum()), len(unreadable), known)

    def _examine_numbers(
        self, cells: pl.Series, is_read: pl.Series, failed: pl.Series, unreadable: pl.Series
    ) -> pl.Series:
        """Returns the unreadable cells, less any that were declared to be missing."""
        step = len(cells) // _SAMPLE_CELLS + 1
        self._units |= numbers.units(cells.gather_every(step).filter(is_read.gather_every(step)))
        self._seen["dash"] += int(failed.is_in(["-", "–", "—"]).sum())
        if unreadable.is_empty():
            return unreadable
        limits = numbers.uncensored(unreadable)
        is_censored = (limits != unreadable) & limits.str.contains("[0-9]")
        if self._declared.censored == "missing":
            unreadable = unreadable.filter(~is_censored)
        elif self._declared.censored is None:
            self._seen["censored"] += int(is_censored.sum())
        return unreadable

    def _look_for_dates(self, values: pl.Series) -> None:
        if _DATE_NAME.search(self.column):
            is_date = values.is_between(10_000, 80_000) | values.is_between(1900_01_01, 2100_01_01)
            self._seen["like a date"] += int(is_date.sum())

    def _count(self, cells: int, readable: int, unreadable: int, found: Counter[str]) -> None:
        self.readable += readable
        self.unreadable += unreadable
        self.missing += cells - readable - unreadable
        self._families.update(found)

    def finish(self) -> list[str]:
        """Notes for whoever holds the file. Refuses a column that the cells leave in doubt."""
        if self._strict:
            return []
        convention = self._convention()
        notes = convention.notes(self.column, self.readable) if convention else []
        if not self._is_kind_declared:
            self.kind = self._steady_kind()
        if problem := self._problem():
            raise ValueError(f"column {self.column!r} {problem}")
        return notes + self._remarks()

    def _steady_kind(self) -> Kind:
        kind, likely = steady(kind_of, tallies(self._families)), kind_of(self._families)
        if kind is not None and (kind == self.kind or {kind, self.kind} <= set(CALENDAR)):
            return kind
        if kind is None and likely in CALENDAR and self._families["date"] and self._families["datetime"]:
            problem = f"has a time after a few of its dates: pass {flag('kind', 'date')} or datetime"
        elif kind is None and likely is not None:
            problem = f"has too few values to show its kind: pass {flag('kind', likely)} or another"
        else:
            problem = (
                "looks like numbers or dates, but most of its cells cannot be read as such: mend them, "
                f"pass {flag('kind', 'text')} to order them as words, or --kind number or date to count them "
                "as missing"
            )
        raise ValueError(f"column {self.column!r} {problem}")

    def _problem(self) -> str | None:
        seen = self._seen
        if seen["censored"] > max(1, self.readable / _CENSORED_SHARE):
            return (
                f"has {counted(seen['censored'], 'cell')} with a limit for a value, marked by <, > or +: "
                f"pass {flag('censored', 'limit')} to rank each at its limit, or missing to leave them out"
            )
        if self._declared.clock is None and seen["short"] and seen["long"]:
            return (
                "has times of two parts beside times with seconds, so two parts may be hours and minutes, "
                f"or minutes and seconds: pass {flag('clock', 'h:mm')} or m:ss"
            )
        if self.unreadable <= self.readable:
            return None
        convention, setting = self._convention(), flag("kind", self.kind)
        if convention and convention.chosen and 2 * convention.rivals > self.unreadable:
            setting = flag(convention.option, convention.chosen)
        elif not self._checks_kind:
            return None
        return (
            f"mostly cannot be read with {setting}: change that, mend the cells, "
            "or pass --strict to count them as missing"
        )

    def _remarks(self) -> list[str]:
        notes, seen = [], self._seen
        if len(self._units if "%" in self._units else self._units - {""}) > 1:
            notes.append(f"column {self.column!r} mixes currencies, or percentages (12% is 0.12) and others")
        if not self.readable and not self.unreadable:
            notes.append(f"column {self.column!r} has no values")
        elif not self._is_kind_declared and 2 * seen["like a date"] > self.readable:
            notes.append(
                f"column {self.column!r} was read as numbers: for dates, pass {flag('kind', 'date')}"
            )
        noun = "an integer" if self.kind == "integer" else f"a {self.kind}"
        found, declared = self._families, self._declared
        remarks = (
            (self.unreadable, f"could not be read as {noun}, and counted as missing"),
            (seen["censored"], f"gave only a limit: to rank them there, pass {flag('censored', 'limit')}"),
            (
                seen["short year"] * (declared.latest_year is None),
                f"had a two-digit year, read as 1969 to 2068: for other years, pass {flag('latest_year')}, "
                f"and if the year comes first, {flag('date_order', 'ymd')}",
            ),
            (
                seen["past a day"] * (declared.clock is None),
                f"had 24 or more before a colon, read as hours: for minutes, pass {flag('clock', 'm:ss')}",
            ),
            (seen["dash"], "held only a dash, and counted as missing, not as zero"),
            (seen["serial"], "held a bare number, read as an Excel date"),
            (
                found["datetime"] * (self.kind == "date"),
                f"had a time, which was left out: to keep it, pass {flag('kind', 'datetime')}",
            ),
            (
                self.readable - seen["zoned"] if seen["zoned"] and self.kind == "datetime" else 0,
                "had no offset, read as UTC",
            ),
            (
                (found.total() - found["word"] - found["blank"]) * (self.kind == "text"),
                "looked like a number, in a column read as text",
            ),
        )
        return notes + [
            f"column {self.column!r}: {counted(n, 'cell')} {remark}" for n, remark in remarks if n
        ]

    def settings(self) -> Notation:
        """What the strict reader needs to be told, to read the column in the same way."""
        found = Notation()
        if self.kind in NUMERIC_KINDS:
            found = Notation(decimal=self._mark.chosen, censored=self._declared.censored)
        elif self.kind in CALENDAR:
            found = Notation(date_order=self._order.chosen, latest_year=self._declared.latest_year)
        elif self.kind == "duration" and self._seen["short"]:
            found = Notation(clock=self._declared.clock or "h:mm")
        return found
