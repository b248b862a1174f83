"""The separator is the one under which the header has the wanted names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from inlier._readers.detect.guesses import guessed_separator
from inlier._readers.detect.header import holders, is_title, too_narrow, two_headers
from inlier._readers.detect.steady import steady, windows
from inlier._readers.files.layout import HEAD_ROWS, TextRow
from inlier._readers.files.options import MIB, NO_SEPARATOR, Options, flag
from inlier._readers.files.splitter import Splitter, TextBlock

# On a tie the earlier wins: a comma is the likeliest to stand inside a cell.
_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(rb'"?sep=([\t;|,])"?\r?\n')
_SAMPLE_BYTES = 1 << 18
_VOTING_ROWS = 20


def find_separator(name: str, head: bytes, options: Options, wanted: Sequence[str]) -> tuple[str, bool]:
    """The separator, and whether it is only a guess. `head` is the start of the file."""
    if options.header_row == 0:
        return _by_vote(name, head), False
    if hint := _EXCEL_HINT.match(head):
        return hint[1].decode(), False
    end = head.find(b"\n", _SAMPLE_BYTES)
    sample = TextBlock(head[: end + 1] if end > 0 else head + b"\n", quoted=True)
    tables, starts = {}, {}
    for each in NO_SEPARATOR + _SEPARATORS:
        found = list(islice(Splitter(each, strict=False).rows(sample), options.header_row or HEAD_ROWS))
        tables[each], starts[each] = [row for row, _ in found], [0, *(end for _, end in found)]
    if named := _by_names(name, tables, starts, options.header_row, wanted):
        return named, False
    guess = (
        guessed_separator(tables, options.header_row, wanted, lists_keys=options.header_optional)
        or NO_SEPARATOR
    )
    # With no names to look for, a release may use the one that splits the first row into most cells.
    top = {
        each: next(filter(any, rows[(options.header_row or 1) - 1 :]), []) for each, rows in tables.items()
    }
    return guess, guess != max(top, key=lambda each: len(top[each]))


def _by_names(
    name: str,
    tables: dict[str, list[TextRow]],
    starts: dict[str, list[int]],
    header_row: int | None,
    wanted: Sequence[str],
) -> str | None:
    found = [
        (each, holder)
        for each, rows in reversed(tables.items())
        for holder in holders(rows, wanted)
        if header_row in (None, holder.row) and (len(holder.names) > 1 or each == NO_SEPARATOR)
    ]
    # A line that has the names under two separators counts under the one that gives it more cells.
    found.sort(key=lambda pair: len(pair[1].names))
    by_start = {starts[each][holder.row - 1]: (each, holder) for each, holder in found}
    found = [by_start[start] for start in sorted(by_start)]
    for at, (separator, holder) in enumerate(found):
        if header_row is not None:
            return separator
        if not is_title(name, tables[separator], holder):
            if rivals := [other for each, other in found[at + 1 :] if each != separator]:
                raise two_headers(name, wanted, holder, rivals[0])
            return separator
    if found:
        raise too_narrow(name, found[0][1])
    return None


def _by_vote(name: str, head: bytes) -> str:
    """Without a header, the first separator that splits most of the first rows."""
    *lines, rest = head.split(b"\n", _VOTING_ROWS + 1)
    is_short = len(lines) <= _VOTING_ROWS
    votes = [_splitting(line + b"\n") for line in ([*lines, rest] if is_short else lines)]
    are_rows = None not in votes and not (is_short and len(head) >= MIB)
    if are_rows and is_short and not any(votes):
        return NO_SEPARATOR
    if are_rows and (chosen := steady(_most_splitting, windows(votes, _VOTING_ROWS))):
        return chosen
    raise ValueError(
        f"{name} has no header, and its first rows do not show the separator: pass {flag('separator')}"
    )


def _splitting(line: bytes) -> str | None:
    """The separators that split a line, " " if none does and "" if it is empty. None if a row may go on."""
    found = ""
    for each in _SEPARATORS:
        splitter = Splitter(each, strict=False)
        block, rest = splitter.cut(line)
        if rest:
            return None
        found += each * (len(next(splitter.rows(block))[0]) > 1)
    return found or " " * bool(line.strip())


def _most_splitting(votes: list[str]) -> str | None:
    counts, rows = Counter("".join(votes)), sum(map(bool, votes))
    for each in _SEPARATORS:
        if 2 * counts[each] >= rows:
            return each if 2 * counts[each] > rows else None
    return NO_SEPARATOR
