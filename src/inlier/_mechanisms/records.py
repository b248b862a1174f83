"""A group's records as the sampler sees them: at each rank, a span of positions."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

from inlier._domains.domain import Domain
from inlier._domains.value_type import Code
from inlier._questions import Asking, Runs, Ties, Window

# Ranks in a window. A wider one, as when each record is many copies, is read at evenly spaced ranks.
_WIDEST_WINDOW, _SPACED_RANKS = 8193, 2048


class Tie(NamedTuple):
    """The records at ranks below .. through - 1, which share the positions start .. end - 1."""

    start: int
    end: int
    below: int
    through: int


class _Fetched(NamedTuple):
    """The first rank of a window, and then its `Sorted`."""

    start: int
    codes: list[Code]
    below: int
    through: int


_below, _through = attrgetter("below"), attrgetter("through")


class Records:
    """Asks for windows of the sorted codes, and remembers them."""

    def __init__(self, domain: Domain, count: int) -> None:
        self.domain = domain
        self.count = count
        # In order, and none within another, so that both their ends ascend.
        self._windows: list[_Fetched] = []
        self._spaced: list[tuple[range, Ties]] = []

    def fetch(self, start: int, stop: int, step: int = 1) -> Asking[None]:
        """Make the ranks in this range known to `tie`, as far as they exist."""
        start, stop = max(start, 0), min(stop, self.count)
        if step > 1:
            (ties,) = yield [Runs(start, stop, step)]
            self._spaced.insert(0, (range(start, stop, step), ties))
        elif start < stop and not self._in_window(start, stop):
            (window,) = yield [Window(start, stop)]
            if not self._in_window(window.below, window.through):
                first = bisect_left(self._windows, window.below, key=_below)
                last = bisect_right(self._windows, window.through, key=_through)
                self._windows[first:last] = [_Fetched(start, *window)]

    def fetch_around(self, rank: int, start: int, stop: int) -> Asking[None]:
        """Make `rank` known, and for each of start .. stop - 1 a rank that is near it."""
        if stop - start <= _WIDEST_WINDOW:
            return self.fetch(start, stop)
        step = (stop - start) // _SPACED_RANKS
        return self.fetch(start + (rank - start) % step, stop, step)

    def known_near(self, ranks: list[int]) -> list[int]:
        """Ascending ranks, after `fetch_around`. One that it passed over gives way to the last it read."""
        if not self._spaced:
            return ranks
        near = set()
        for rank in ranks:
            spaced = [read for read, _ in self._spaced if read.start <= rank < read.stop]
            near |= (
                {rank}
                if self.knows(rank)
                else {rank - (rank - read.start) % read.step for read in spaced[:1]}
            )
        return sorted(near)

    def knows(self, rank: int) -> bool:
        return self._in_window(rank, rank + 1) or self._spaced_tie(rank) is not None

    def _in_window(self, start: int, stop: int) -> bool:
        index = bisect_right(self._windows, start, key=_below) - 1
        return index >= 0 and stop <= self._windows[index].through

    def _spaced_tie(self, rank: int) -> tuple[Code, int, int] | None:
        for _, (codes, below, through) in self._spaced:
            if (at := bisect_right(through, rank)) < len(codes) and below[at] <= rank:
                return codes[at], below[at], through[at]
        return None

    def tie(self, rank: int) -> Tie:
        """The tie that holds a fetched rank."""
        index = bisect_right(self._windows, rank, key=_below) - 1
        if index < 0 or rank >= self._windows[index].through:
            if (tie := self._spaced_tie(rank)) is None:
                raise LookupError("the rank was not fetched")
            return Tie(*self.domain.span(tie[0]), *tie[1:])
        start, codes, below, through = self._windows[index]
        code = codes[min(max(rank - start, 0), len(codes) - 1)]
        first, last = bisect_left(codes, code), bisect_right(codes, code)
        return Tie(
            *self.domain.span(code),
            start + first if first else below,
            start + last if last < len(codes) else through,
        )
