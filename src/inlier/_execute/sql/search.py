"""Finding the codes at given ranks without sorting the series.

A sampling pass estimates which codes bracket each window. An exact pass counts everything outside the
brackets and sorts what is inside. Only exact passes give answers, so a sample decides speed alone: if a
bracket misses, the exact counts show which cells hold the window, and the next pass opens those.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from inlier._domains.value_type import Code
from inlier._execute.sql.census import SeriesTotals
from inlier._execute.sql.cuts import Cutting, ResultRow
from inlier._execute.sql.known import KnownRuns

SORTED_AT_ONCE = 1 << 22  # records of one series that are cheap to sort in one task
DEVIATIONS = 5  # a bracket misses about once in a million times
_LEAST_STRIDE = 4
_LONGEST_STRIDE = 2**31 - 1
_MOST_SAMPLES = 5
_START = attrgetter("start")


class _Bracket(NamedTuple):
    """The codes from `low` to `high`, None being no end, with the ranks thought to lie strictly between."""

    low: Code | None
    high: Code | None
    start: int
    stop: int


class RankSearch:
    """The windows asked of one series, and the brackets thought to hold them."""

    def __init__(self, series: SeriesTotals, known: KnownRuns, windows: Sequence[range]) -> None:
        self._series, self._tokens, self._count, self._known = series, series.tokens, series.size, known
        self.windows = _apart(windows)
        self._brackets = [_Bracket(None, None, 0, series.size)]
        self._samples_left = _MOST_SAMPLES

    @property
    def bracketed(self) -> int:
        """About how many records the next exact pass would sort."""
        return self._bracketed_copies() * self._series.records // self._count

    def _bracketed_copies(self) -> int:
        return sum(map(len, _united([range(bracket.start, bracket.stop) for bracket in self._brackets])))

    def cutting(self, may_sample: bool) -> Cutting:
        ends = {end for bracket in self._brackets for end in bracket[:2] if end is not None}
        cuts = sorted(ends)
        opened: set[int] = set()
        for low, high, _, _ in self._brackets:
            first = 0 if low is None else bisect_right(cuts, low)
            last = len(cuts) if high is None else bisect_left(cuts, high)
            opened.update(range(2 * first, 2 * last + 1, 2))
        stride = self._stride(self.bracketed) if may_sample else 1
        if stride > 1:
            # An estimated rank varies by about sqrt(lump * the bracketed copies below it).
            size, lump = self._bracketed_copies(), math.ceil(stride * self._series.squares / self._count)
            margins = [
                DEVIATIONS * (math.isqrt(lump * min(size, ranks.stop)) + lump) for ranks in self.windows
            ]
            wanted = _united(
                [range(r.start - m, r.stop + m) for r, m in zip(self.windows, margins, strict=True)]
            )
            if 2 * sum(map(len, wanted)) < size:
                return Cutting(self._tokens, self._count, cuts, opened, stride, wanted)
        return Cutting(self._tokens, self._count, cuts, opened, 1, self.windows)

    def _stride(self, size: int) -> int:
        if not self._samples_left or (self._samples_left < _MOST_SAMPLES and size <= SORTED_AT_ONCE):
            return 1
        # Balances the sample's size against what its brackets will hold.
        windows = len(self.windows)
        sample = min((4 * windows * size) ** (2 / 3), max(SORTED_AT_ONCE, (32 * windows) ** 2))
        stride = min(int(size / max(sample, 1)), _LONGEST_STRIDE)
        return stride if stride >= _LEAST_STRIDE else 1

    def learn(self, cutting: Cutting, rows: Sequence[ResultRow]) -> None:
        """Take in a pass's runs, as (through, records, cell, code), in order."""
        cuts, wanted = cutting.cuts, cutting.wanted
        if cutting.stride == 1:
            self._known.add(
                (through - n, through, cuts[cell // 2] if cell % 2 else code)
                for through, n, cell, code in rows
                if cell % 2 or code is not None
            )
            wanted = self.windows = [window for window in self.windows if not self._known.ties(window)]
        else:
            self._samples_left -= 1
        throughs = [row[0] for row in rows] if wanted else []

        def end(rank: int, side: int) -> tuple[Code | None, int]:
            """The nearest code known to lie on one side (-1 or 1) of a rank, and its inner edge's rank."""
            at = bisect_right(throughs, rank)
            if rank < 0 or at == len(rows):
                return None, 0 if side < 0 else self._count
            through, n, cell, code = rows[at]
            inner, outer = (through, through - n) if side < 0 else (through - n, through)
            if cell % 2 or code is not None:
                return (cuts[cell // 2] if cell % 2 else code), inner
            cut = (cell + side) // 2
            return (cuts[cut] if 0 <= cut < len(cuts) else None), outer

        self._brackets = []
        for ranks in wanted:
            (low, first), (high, last) = end(ranks[0], -1), end(ranks[-1], 1)
            self._brackets.append(_Bracket(low, high, first, max(first, last)))


def _united(spans: Sequence[range]) -> list[range]:
    united: list[range] = []
    for span in sorted(spans, key=_START):
        if united and span.start <= united[-1].stop:
            united[-1] = range(united[-1].start, max(span.stop, united[-1].stop))
        else:
            united.append(span)
    return united


def _apart(windows: Sequence[range]) -> list[range]:
    """As many as one pass can carry, in order. One that interleaves with them is left for another search."""
    unbroken = _united([ranks for ranks in windows if ranks.step == 1])
    apart: list[range] = []
    for ranks in sorted([*unbroken, *(ranks for ranks in windows if ranks.step > 1)], key=_START):
        if not apart or ranks.start > apart[-1][-1]:
            apart.append(ranks)
    return apart
