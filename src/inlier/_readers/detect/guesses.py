"""The likeliest header and separator, where no row has all of the wanted names.

A guess serves `inlier inspect` and `init`, messages and public lists of keys. No release rests on one.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from inlier._readers.files.layout import TextRow, filled, holds, is_wordy
from inlier._readers.files.words import is_missing


def guessed_header(rows: Sequence[TextRow], wanted: Sequence[str]) -> int | None:
    """The index of the row of names: about as full as the rows below it, and holding most wanted names."""
    counts = Counter(map(filled, rows))
    # Weighted by cells, so that many short titles or notes do not outvote a few full rows.
    if not (usual := max(counts, key=lambda count: (counts[count] * count, count), default=0)):
        return None
    least = 1 if usual == 1 else max(2, (2 * usual + 2) // 3)
    full = [index for index, row in enumerate(rows) if filled(row) >= least][:12]
    for candidates in (full, range(full[-1])):
        scores = {index: holds(rows[index], wanted) for index in candidates}
        if best := max(scores.values(), default=0):
            tied = [index for index, score in scores.items() if score == best]
            return max(tied, key=lambda index: (is_wordy(rows[index]), filled(rows[index]), -index))
    # A block of titles or settings is set off from the table by an empty row, and is shorter than it.
    starts = [index for index in full if index == full[0] or not filled(rows[index - 1])]
    for index in reversed(starts):
        below = sum(not is_wordy(row) for row in rows[index + 1 :])
        if is_wordy(rows[index]) and below > sum(not is_wordy(row) for row in rows[:index]):
            while (
                index + 1 in full
                and is_wordy(rows[index + 1])
                and filled(rows[index + 1]) > filled(rows[index])
            ):
                index += 1
            return index
    return full[0]


def is_plainly_header(names: TextRow, rows: Sequence[TextRow], valued: Collection[str]) -> bool:
    """Whether two names are unlike the cells below them, and none is like them. One may be a stray word.

    `valued` are the names over numbers or times, and one of the two must be among them.
    """
    over_values = over_text = 0
    for at, (name, is_blank) in enumerate(zip(names, is_missing(pl.Series(names)), strict=True)):
        cells = [cell for row in rows if row != names for cell in row[at : at + 1] if cell]
        if name in cells:
            return False
        if is_blank or (re.search(r"\d", name) and not (name in valued and name.isidentifier())):
            continue
        if name in valued:
            over_values += 1
        elif cells:  # codes with digits, or categories
            over_text += all(re.search(r"\d", cell) for cell in cells) or 2 * len(set(cells)) <= len(cells)
    return is_wordy(names) and over_values > 0 and over_values + over_text > 1


def guessed_separator(
    tables: Mapping[str, list[TextRow]], header_row: int | None, wanted: Sequence[str], *, lists_keys: bool
) -> str | None:
    """The one that gives a wordy header and the most rows as wide as it. None for a lone column."""
    scores = {each: score for each, rows in tables.items() if (score := _score(rows, header_row, wanted))}
    if lists_keys and len(wanted) == 1 and not any(held for held, _, _ in scores.values()):
        return None
    return max(scores, key=scores.__getitem__, default=None)


def _score(
    rows: list[TextRow], header_row: int | None, wanted: Sequence[str]
) -> tuple[int, bool, int] | None:
    index = guessed_header(rows, wanted) if header_row is None else header_row - 1
    if index is None or index >= len(rows) or len(header := rows[index]) < 2:
        return None
    body = [row for row in rows[index + 1 :] if filled(row)]
    if not is_wordy(header) and not holds(header, wanted) and any(map(filled, rows[:index])):
        return None
    alike = sum(len(row) >= len(header) and not any(row[len(header) :]) for row in body)
    return holds(header, wanted), is_wordy(header), alike
