"""Whether each row starts with a name of its own, which the header has no cell for, as R writes tables."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from inlier._readers.detect.steady import steady, windows
from inlier._readers.files.layout import TextRow, is_wordy
from inlier._readers.files.options import flag

_VOTING_ROWS = 20
_COUNTER = re.compile(
    r"(?i)(?:^|[\W_])(?:id|n[or]?|num|number|index|row|key|code|case|obs|record|seq|serial|line|rank|day|week"
    r"|month|person|patient|subject|respondent|participant|student|employee|customer|user)(?:$|[\W_\d])"
    r"|(?-i:[a-z]I[dD]$)|^#?$"
)
_REMARK = re.compile(r"(?i)note|comment|remark|bemerkung|kommentar")
_QUOTED_THEN_BARE = re.compile(rb'"[0-9]+"(?:.*[^\w".])?-?[0-9.]+(?:[^\w".]|$)')


class _Vote(NamedTuple):
    """Of a row with one field too many that starts with a whole number."""

    number: int
    is_quoted: bool  # that number, where another is not
    ends_filled: bool
    has_figure_under_last_name: bool


def has_row_names(name: str, names: TextRow, rows: Sequence[tuple[TextRow, bytes]]) -> bool:
    """`rows` are those below the header, each with its bytes. A separator may also just end each row."""
    votes = [_vote(names, row, line) for row, line in rows[: _VOTING_ROWS + 1]]
    if (found := steady(partial(_decide, names), windows(votes, _VOTING_ROWS))) is None and any(votes):
        raise ValueError(
            f"{name} has rows with more fields than its header: pass {flag('row_names')} if each starts "
            "with a name or number of its own, as R writes it, or else --no-row-names (row_names=False)"
        )
    return bool(found)


def _vote(names: TextRow, row: TextRow, line: bytes) -> _Vote | None:
    if len(row) != len(names) + 1 or not re.fullmatch("[0-9]{1,15}", row[0]):
        return None
    return _Vote(
        int(row[0]), bool(_QUOTED_THEN_BARE.match(line[:1000])), bool(row[-1]), not is_wordy(row[-2:-1])
    )


def _decide(names: TextRow, window: list[_Vote | None]) -> bool | None:
    votes = [vote for vote in window if vote]
    steps = [after.number - before.number for before, after in pairwise(votes)]
    if not window:
        return None
    if 2 * len(votes) <= len(window) or 4 * sum(step > 0 for step in steps) < 3 * len(steps):
        return False
    _, quoted, ends_filled, figures = (2 * sum(each) > len(votes) for each in zip(*votes, strict=True))
    counts_rows = bool(_COUNTER.search(names[0]))
    if (figures and _REMARK.search(names[-1])) or (quoted and (ends_filled or not counts_rows)):
        return True
    is_count = min(vote.number for vote in votes) <= 1 and 2 * steps.count(1) > len(steps)
    return None if is_count and not counts_rows else False
