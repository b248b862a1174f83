"""Rows that are totals or notes, and no records. Each is judged alone, given the header."""

from collections.abc import Callable

import polars as pl

from inlier._readers.files.layout import TextRow
from inlier._readers.files.numbers import CURRENCIES

# A row's verdict. `skip_totals` leaves out the rows from one of them up.
RECORD, LIKELY, CLEAR, EMPTY = range(4)
LEVELS = {"none": EMPTY + 1, "clear": CLEAR, "likely": LIKELY}

_SUM = (
    r"(?:grand |sub-?|sous-)?tota(?:ls?|al|le|ux)|sum|somme|(?:gesamt|zwischen|end)?summe"
    r"|gesamt(?:ergebnis)?|insgesamt|eindtotaal"
)
_END = r"(?: g[ée]n[ée]rale?| complessivo| geral| \(.*\))?\W*$"
_TOTAL = rf"(?i)^\W*(?:{_SUM}){_END}"
_SUMMARY = rf"(?i)^\W*(?:average|mean|moyenne|mittelwert|durchschnitt){_END}|. total\W*$"
# Total pay, but also Total Energies.
MAYBE_TOTAL = rf"(?i)^\W*(?:{_SUM}|overall)(?-u:\b)|^all\W*$"
_NOTE = (
    r"(?i)^(?:[#*†©]\s|\(?\d+ (?:rows?|records?)(?-u:\b)|end of |page \d+ of "
    r"|(?:sources?|notes?|quelle|fuente)\s*:)"
)
# Created may be a status, and Max a name.
_MAYBE_NOTE = (
    r"(?i)^(?:[*†©]|(?:generated|exported|printed|created|prepared|confidential)(?-u:\b)"
    r"|(?:median|count|min(?:imum)?|max(?:imum)?|anzahl)\W*$)|:$"
)
_LABEL = "|".join(f"(?:{each})" for each in (_TOTAL, _SUMMARY, MAYBE_TOTAL, _NOTE, _MAYBE_NOTE))
_WORD = r"^\W*\p{L}"
_AMOUNT = (
    rf"^(?:{'|'.join(pl.escape_regex(each) for each in CURRENCIES)})(?:\W*\d|$)|^(?i:n/?a|nan|null|#.*)$"
)


def are_all_records(first: pl.Series, names: TextRow) -> bool:
    """A quick test that needs only the rows' first cells. If it fails, `verdicts` has the answer."""
    if first.has_nulls():
        return False
    if first.dtype != pl.String:
        return True
    # Most tables start with a number, which is no label.
    worded = first.filter(first.cast(pl.Float64, strict=False).is_null()).str.strip_chars()
    return not (worded.str.contains(_LABEL) | worded.is_in(["", names[0]])).any()


def labels_of(frame: pl.DataFrame) -> pl.Series:
    """Each row's first cell that is not blank."""
    return _trimmed(frame).select(pl.coalesce(pl.all())).to_series()


def verdicts(labels: pl.Series, names: TextRow, rows_at: Callable[[pl.Series], pl.DataFrame]) -> pl.Series:
    """Each row's verdict. `rows_at` gives the text of the rows at some places, in a column for each name."""
    is_name = (labels == next(filter(None, names), "")) & labels.cast(pl.Float64, strict=False).is_null()
    places = (labels.str.contains(_LABEL) | is_name).arg_true()
    found = labels.is_null().cast(pl.Int32) * EMPTY
    if places.is_empty():
        return found
    return found.scatter(places, _trimmed(rows_at(places)).select(_verdict(names)).to_series())


def _trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(pl.all().str.strip_chars().replace("", None))


def _verdict(names: TextRow) -> pl.Expr:
    cells = [pl.nth(at) for at in range(len(names))]
    label, named = (
        pl.coalesce(cells),
        [cell for cell, name in zip(cells, names, strict=True) if name] or cells,
    )

    def is_labelled(pattern: str) -> pl.Expr:
        return label.str.contains(pattern)

    def count(tests: list[pl.Expr]) -> pl.Expr:
        return pl.sum_horizontal(test.fill_null(False).cast(pl.Int32) for test in tests)

    others = [pl.when(cell != label).then(cell) for cell in cells]
    blanks, is_lone = (
        count([cell.is_null() for cell in named]),
        count([cell.is_not_null() for cell in cells]) == 1,
    )
    is_short, is_sparse = blanks > 0, (2 * blanks >= len(named)) & (blanks > 0)
    has_figure = count([cell.str.contains(r"\d") for cell in others]) > 0
    is_figures = has_figure & (
        count([cell.str.contains(_WORD) & ~cell.str.contains(_AMOUNT) for cell in others]) == 0
    )
    repeats_header = count([cell.fill_null("") != name for cell, name in zip(cells, names, strict=True)]) == 0
    is_clear = (
        (is_labelled(_TOTAL) & is_figures)
        | (is_labelled(_NOTE) & is_lone)
        | (repeats_header & (len(named) > 1))
    )
    is_likely = (
        (is_labelled(_SUMMARY) & is_figures)
        | (is_labelled(MAYBE_TOTAL) & is_figures & is_short)
        | ((is_labelled(_TOTAL) | is_labelled(_SUMMARY)) & has_figure & is_short)
        | (is_labelled(_LABEL) & is_sparse)
    )
    return pl.when(is_clear).then(CLEAR).when(is_likely).then(LIKELY).otherwise(RECORD).cast(pl.Int32)
