"""Ids, keys, filters and labels: text with one spelling, and notes on the rows that it leaves out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

import polars as pl

from inlier._query.keys import BLANKS, canonical_key
from inlier._query.typed_columns import CLASSES_ADVICE, FALSE, TRUE
from inlier._readers.files.layout import counted
from inlier._readers.files.options import flag
from inlier._readers.files.words import words
from inlier._readers.memory.polars_codes import composed, only, tidied_text
from inlier._readers.reader import KeyUse

_NOT_CANONICAL = (
    r"^(?:-?[0-9]+\.0+|-0|TRUE|True|FALSE|False"
    r"|[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?(?:Z|[+-][0-9:]{5})?)$"
)
_COMPARISON = "^(?:[<>]|[!=]=)"
_REST_OF_EXPRESSION = re.compile(r"^'|\s(?:and|or)\s.*(?:[<>=]|\s(?:in|is|between)\s)", re.IGNORECASE)
_MOST_KEYS_COMPARED = 10_000


def tags(cells: pl.Series, *, is_code: bool = False) -> pl.Series:
    """Text cells as ids, keys or labels. All but codes are spelled as a typed file would: 1.0 is 1."""
    cells = composed(words(cells.str.strip_chars(BLANKS + "\0")))
    if cells.str.starts_with('="').any():  # Excel's way to keep leading zeros
        cells = tidied_text(cells.str.replace('^="([^"]*)"$', "$1"))
    return cells if is_code else _as_typed(cells)


def _as_typed(cells: pl.Series) -> pl.Series:
    odd = cells.str.contains(_NOT_CANONICAL)
    if not odd.any():
        return cells
    spellings = cells.filter(odd).unique()
    return cells.replace(spellings, pl.Series([_canonical(key) for key in spellings], dtype=pl.String))


def _canonical(key: str) -> str:
    if key.isalpha():
        return key.lower()
    if ":" not in key:
        whole = key.partition(".")[0]
        return "0" if whole == "-0" else whole
    try:
        return canonical_key(datetime.fromisoformat(key)) or key
    except (ValueError, OverflowError):
        return key


def canonical_keys(listed: Sequence[str]) -> list[str]:
    """Keys, filters and classes that a user lists, spelled as `tags` spells cells."""
    # A shell may pass bytes that are no text. They match no cell.
    cells = pl.Series([value.encode(errors="replace").decode() for value in listed], dtype=pl.String)
    return [spelling or value for value, spelling in zip(listed, tags(cells), strict=True)]


class TagReader:
    """Reads a column of ids or keys. Nothing in its notes is private."""

    def __init__(self, *, is_id: bool, is_code: bool) -> None:
        self._is_id, self._is_code = is_id, is_code
        self._seen: Counter[str] | None = Counter()
        self._written: set[str] = set()  # what was seen, before it was respelled
        self._absent = self._garbled = self._rounded = self._respelled_ids = self._other_ids = 0
        self._has_comparisons = False

    def read(self, cells: pl.Series, has_value: pl.Series) -> pl.Series:
        found = self._ids(cells) if self._is_id else self._keys(cells)
        if found.has_nulls():
            self._absent += int((found.is_null() & has_value).sum())
        return found

    def _ids(self, cells: pl.Series) -> pl.Series:
        written = tags(cells, is_code=True)
        ids = written if self._is_code else _as_typed(written)
        respelled = 0 if ids is written else int((ids != written).sum())
        self._respelled_ids += respelled
        self._other_ids += ids.count() - respelled
        self._rounded += int(ids.head(1000).str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$").sum())
        # Two people's ids could be garbled into one.
        garbled = ids.str.contains("\ufffd", literal=True)
        self._garbled += int(garbled.sum())
        return only(ids, ~garbled) if garbled.any() else ids

    def _keys(self, cells: pl.Series) -> pl.Series:
        # Keys repeat, so each spelling is tidied once.
        written, counts = cells.alias("cell").drop_nulls().value_counts()
        codes = tags(written, is_code=True)
        tidy = codes if self._is_code else _as_typed(codes)
        self._has_comparisons |= tidy.str.contains(_COMPARISON).any()
        self._garbled += int(counts.filter(tidy.str.contains("\ufffd", literal=True)).sum())
        if self._seen is None or max(len(tidy), len(self._seen)) > _MOST_KEYS_COMPARED:
            self._seen = None
        else:
            self._written.update(codes.drop_nulls())
            for key, count in zip(tidy, counts, strict=True):
                if key is not None:
                    self._seen[key] += count
        changed = tidy.ne_missing(written)
        return cells.replace(written.filter(changed), tidy.filter(changed)) if changed.any() else cells

    def notes(self, column: str, use: KeyUse) -> list[str]:
        """Refuses what can only be a mistake."""
        self._check(column, use)
        apart = f"to keep them apart, pass --kinds {column}=text (kinds=)"
        remarks = [
            (
                self._other_ids and self._respelled_ids,
                "id",
                f"lost a decimal point and may have joined another, as 7.0 joins 7: {apart}",
            ),
            (self._absent * use.is_needed, "row", "had a value but nothing here, and counted as missing"),
            (self._garbled, "cell", f"had bad bytes: check {flag('encoding')}"),
            (
                self._rounded,
                "id",
                "looked rounded by a spreadsheet, which merges people: export them as text",
            ),
        ]
        if seen := self._seen:
            unclassed = sum(count for key, count in seen.items() if key not in (use.classes or seen))
            alike = (
                "differed from another only in case, spaces, punctuation or leading zeros, and stayed apart"
            )
            unmatched = sorted(use.listed - {*seen, *map(use.aliases.get, seen)})
            examples = ", ".join(f"{value!r:.60}" for value in unmatched[:5]) + ", ..." * (len(unmatched) > 5)
            remarks += [
                (_lookalikes({*seen, *use.listed}), "spelling", alike),
                (len(self._written) - len(seen), "spelling", f"joined another, as 7.0 joins 7: {apart}"),
                (len(unmatched), "listed value", f"matched no row: {examples}"),
                (unclassed, "row", "had a label in neither class, and counted as missing"),
            ]
        return [f"column {column!r}: {counted(n, noun)} {remark}" for n, noun, remark in remarks if n]

    def _check(self, column: str, use: KeyUse) -> None:
        tests = sorted(value for value in use.listed if re.match(_COMPARISON, value))
        if tests and not use.is_needed and not self._has_comparisons:
            raise ValueError(
                f"where lists {tests[0]!r:.60}, but no cell of {column!r} is written so: "
                f'to compare, give where an expression, such as "{column} {tests[0]:.40}"'
            )
        if not (seen := self._seen):
            return
        if not use.is_needed and (
            rests := sorted(filter(_REST_OF_EXPRESSION.search, use.listed - set(seen)))
        ):
            raise ValueError(
                f"no cell of {column!r} is {rests[0]!r:.60}: if --where is an expression, put it in brackets"
            )
        if use.is_flag and seen.keys().isdisjoint((*TRUE, *FALSE)):
            raise ValueError(
                f"no cell of {column!r} is true, false, 1 or 0: compare it with text, such as 'yes'"
            )
        if use.classes and use.classes.isdisjoint(seen):
            raise ValueError(f"no cell of {column!r} is {' or '.join(sorted(use.classes))}: {CLASSES_ADVICE}")


def _lookalikes(keys: Iterable[str]) -> int:
    folds = [
        re.sub(r"\s+|^0+(?=\d)|[.,;:]$", "", unicodedata.normalize("NFKC", key[:1000]).casefold())
        for key in keys
    ]
    return len(folds) - len(set(folds))
