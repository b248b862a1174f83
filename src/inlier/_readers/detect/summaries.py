"""Whether the rows that are likely to be totals or notes are so: a few are, and many are records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from inlier._readers.files.layout import asked_numbers, counted
from inlier._readers.files.options import Options, flag
from inlier._readers.files.table import FileTable, RawCells
from inlier._readers.files.totals import EMPTY, LEVELS, LIKELY, MAYBE_TOTAL, RECORD

_JUDGED_COLUMNS = 40
_MOST_LIKELY = 6  # So many are left out, one more is refused, and any more are records.


class Judged(NamedTuple):
    """A batch, with its rows' verdicts and labels unless all are records."""

    columns: list[RawCells]
    verdicts: tuple[pl.Series, pl.Series] | None = None

    def where(self, keep: pl.Series) -> list[RawCells]:
        return [
            RawCells(cells.filter(keep), None if numerals is None else numerals.filter(keep))
            for cells, numerals in self.columns
        ]


class Summaries:
    """`names` are the first of a table's, under which its rows are to be judged. There may be none.

    A row that is blank under them is empty only if they are all, or if the caller `sees_all` of each row.
    """

    def __init__(self, table: FileTable, options: Options, wanted: Sequence[str], *, sees_all: bool) -> None:
        self._name, self._options = table.name, options
        self.level = options.skip_totals or ("none" if options.strict else None)
        self.names = table.names[: 0 if self.level == "none" else _JUDGED_COLUMNS]
        self._sees_all = sees_all or self.names == table.names
        if not table.header_row and not options.header_optional:
            # The rows themselves gave the width, so it must have no say.
            width = len(self.names[: max(asked_numbers(wanted), default=1)])
            self.names, self._sees_all = [""] * width, sees_all
        self.notes: list[str] = []

    def without(self, batches: Iterable[Judged]) -> Iterator[list[RawCells]]:
        """The records. Likely totals come last, if at all, while `level` is open."""
        held: list[list[RawCells]] = []
        labels: list[str] = []
        likely = skipped = 0
        ends_oddly = False
        for batch in batches:
            if batch.verdicts is None:
                ends_oddly = False
                yield batch.columns
                continue
            verdicts, own_labels = batch.verdicts
            if not self._sees_all:
                verdicts = verdicts.replace(EMPTY, RECORD)
            if self._options.header_optional:
                verdicts = _set_off(verdicts)
            keep = verdicts < LEVELS[self.level or "likely"]
            skipped += int((~keep & (verdicts != EMPTY)).sum())
            ends_oddly = _may_end_in_total(verdicts, own_labels)
            yield batch.where(keep)
            if self.level is None and (is_likely := verdicts == LIKELY).any():
                held.append(batch.where(is_likely))
                labels += own_labels.filter(is_likely).head(_MOST_LIKELY + 2).to_list()
                if (likely := likely + int(is_likely.sum())) > _MOST_LIKELY + 1:
                    self.level, skipped = "clear", skipped - likely
                    yield from held
        if self.level is None:
            self._settle(labels)
        elif self.level == "clear" and len(set(labels)) > _MOST_LIKELY:
            self.notes.append(
                f"{self._name} seems to have subtotals among its rows, which count as records: "
                f"to leave them out, pass {flag('skip_totals', 'likely')}"
            )
        if skipped and not self._options.strict:
            self.notes.append(
                f"{self._name}: left out {counted(skipped, 'row')} of notes or totals; "
                f"to keep them, pass {flag('skip_totals', 'none')}"
            )
        if ends_oddly and not self._options.strict:
            self.notes.append(f"{self._name} may end in a total, which counts as a record: if so, remove it")

    def _settle(self, labels: list[str]) -> None:
        # A label that recurs is more likely a category, such as a rating of Average.
        if len(labels) > _MOST_LIKELY or len(set(labels)) < len(labels):
            raise ValueError(
                f"{self._name} has {counted(len(labels), 'row')} that may be totals, averages or notes: pass "
                f"{flag('skip_totals', 'likely')} to leave them out, or clear to count them as records"
            )
        self.level = "likely" if labels else "clear"


def _set_off(verdicts: pl.Series) -> pl.Series:
    """In a public list of keys, Total may be one: only the notes that follow an empty row are left out."""
    verdict = pl.col("verdict")
    follows_gap = (verdict == EMPTY).cum_max().over((verdict == RECORD).cum_sum())
    return (
        verdicts.to_frame("verdict").select(pl.when(follows_gap).then(verdict).otherwise(RECORD)).to_series()
    )


def _may_end_in_total(verdicts: pl.Series, labels: pl.Series) -> bool:
    """Whether the last record, unlike those before it, starts with a figure or a word such as Total."""
    last = labels.filter(verdicts == RECORD).tail(20).drop_nulls()
    is_odd = ~last.str.contains(r"\p{L}") | last.str.contains(MAYBE_TOTAL)
    return len(last) > 2 and is_odd[-1] and is_odd.sum() == 1
