"""Cells as text, and the spellings of a missing value."""

import polars as pl

from inlier._readers.memory.polars_codes import only

_SPREADSHEET_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV #WERT! #BEZUG!"
)
# Missing even among words. NA and None are not: they may be Namibia, and an answer to a question.
_NEVER_WORDS = [
    "",
    *_SPREADSHEET_ERRORS.split(),
    "N/A",
    "n/a",
    "NULL",
    "null",
    "NaN",
    "nan",
    "NaT",
    "<NA>",
    r"\N",
]
_NO_VALUE = (
    r"(?i)^(?:|n\.?/?a\.?|[-+]?nan|nat|<na>|\(?null\)?|none|nil|missing|unknown|\(blank\)|\\n|\.[a-z]?"
    r"|[-–—.?*:_#]+|#[\p{L}/0_ ]+[!?]?|err:[0-9]+)$"
)
_ASCII_FOR = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-%"}


def is_missing(cells: pl.Series) -> pl.Series:
    """Which trimmed cells are a usual way to write that there is no number or date."""
    return cells.str.contains(_NO_VALUE).fill_null(True)


def words(cells: pl.Series) -> pl.Series:
    """Trimmed cells as text, with line breaks as line feeds, and null where missing."""
    if cells.str.contains("\r", literal=True).any():
        cells = cells.str.replace_all("\r\n", "\n", literal=True)
    missing = cells.is_in(_NEVER_WORDS)
    return only(cells, ~missing) if missing.any() else cells


def narrowed(cells: pl.Series) -> pl.Series:
    """The cells, with the full-width digits and signs of East Asian keyboards as ASCII."""
    return cells.str.replace_many(_ASCII_FOR) if cells.str.contains("[\uff05-\uff19]").any() else cells
