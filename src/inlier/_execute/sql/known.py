"""The parts of a series that an engine has already sent, which answer later questions without a pass."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter

from inlier._domains.value_type import Code
from inlier._questions import Ties

KnownRun = tuple[int, int, Code]  # records below, records through, and the code that the rest share

_BELOW, _THROUGH, _CODE = itemgetter(0), itemgetter(1), itemgetter(2)


class KnownRuns:
    __slots__ = ("_count", "_runs")

    def __init__(self, count: int) -> None:
        self._count = count
        self._runs: list[KnownRun] = []

    def add(self, runs: Iterable[KnownRun]) -> None:
        self._runs = sorted({run[0]: run for run in (*self._runs, *runs)}.values(), key=_BELOW)

    def ties(self, ranks: range) -> Ties | None:
        """The answer about these ranks, if it is known."""
        first = bisect_right(self._runs, ranks.start, key=_THROUGH)
        end = bisect_right(self._runs, ranks[-1], key=_BELOW)
        codes, belows, throughs, rank = [], [], [], ranks.start
        for below, through, code in self._runs[first:end]:
            if below <= rank < through:
                codes.append(code)
                belows.append(below)
                throughs.append(through)
                rank = through + (ranks.start - through) % ranks.step
        return Ties(codes, belows, throughs) if rank >= ranks.stop else None

    def rank(self, code: Code) -> tuple[int, int] | None:
        runs = self._runs
        at = bisect_left(runs, code, key=_CODE)
        if at < len(runs) and runs[at][2] == code:
            return runs[at][:2]
        before, after = runs[at - 1][1] if at else 0, runs[at][0] if at < len(runs) else self._count
        return (before, after) if before == after else None
