"""A `Snapshot` of records that an engine holds."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, count
from typing import Any

import numpy as np

from inlier import _progress
from inlier._domains.arrays import object_array
from inlier._domains.value_type import Code
from inlier._errors import ReleaseFailed
from inlier._execute.series.memory import ArraySnapshot, CodeArray
from inlier._execute.series.scans import tally_of_cells
from inlier._execute.sql.census import SeriesTotals, grouped, pooled
from inlier._execute.sql.cuts import Cutting, ResultRow
from inlier._execute.sql.known import KnownRuns
from inlier._execute.sql.passes import Pass
from inlier._execute.sql.search import RankSearch
from inlier._execute.sql.translation import Translation
from inlier._questions import ClippedSum, Group, Question, Rank, Runs, Snapshot, Tally, Ties, Window, merged

SAMPLE_FROM = 50_000  # with fewer records in play, sorting them costs less than another pass
# Many windows in a modest table return much of it, so it is quicker to fetch it all at once.
FETCH_FROM_WINDOWS, FETCH_UP_TO_RECORDS, FETCH_UP_TO_RECORDS_PER_WINDOW = 32, 1 << 24, 20_000


class EngineSnapshot:
    """A plan's records, in an engine. `start` begins a pass over the same fixed records each time."""

    def __init__(self, plan: Translation, start: Callable[[], Pass]) -> None:
        # No method, which `_InPlace` would tie in a cycle that keeps its runs until garbage is collected.
        self._plan, self._pass = plan, partial(_reported, start, plan.dialect.name, count(1))
        width = len(plan.series_columns)
        found = [SeriesTotals(row[:width], *row[width:]) for row in self._pass().census()]
        self.groups, self._by_group = grouped(plan, found)
        self._series, self._records = len(found), sum(series.records for series in found)
        self._fetched: Snapshot | None = None

    def answer(self, questions: Sequence[tuple[int, Question]]) -> list[Any]:
        windows = sum(isinstance(question, Window | Runs) for _, question in questions)
        return self._held(windows if self._records >= SAMPLE_FROM else 0).answer(questions)

    def tally(self, cuts: Sequence[Code], groups: Sequence[int] | None = None, label: int = 0) -> Tally:
        return self._held().tally(cuts, groups, label)

    def pool(self, groups: Sequence[int] | None = None) -> Snapshot:
        return self._held().pool(groups)

    def _held(self, windows: int = 0) -> Snapshot:
        windows = max(windows, self._series)  # Each series will be asked for one.
        if (
            self._fetched is None
            and self._plan.storage in ("float", "integer")
            and windows >= FETCH_FROM_WINDOWS
            and self._records <= min(FETCH_UP_TO_RECORDS, FETCH_UP_TO_RECORDS_PER_WINDOW * windows)
        ):
            self._fetched = self._fetch()
        return self._fetched or self._in_place

    @cached_property
    def _in_place(self) -> Snapshot:
        return _InPlace(self._plan, self._pass, self.groups, self._by_group)

    def _fetch(self) -> Snapshot:
        fetched = {row[:-3]: row[-3:] for row in self._pass().whole()}

        def array(series: SeriesTotals) -> CodeArray:
            size, checksum, arrays = fetched.get(series.tokens) or (0, 0, [object_array([])])
            _verify(self._plan, series, size, checksum)
            return CodeArray(*arrays, owned=True)

        return ArraySnapshot(self.groups, [list(map(array, group)) for group in self._by_group])


def _reported(start: Callable[[], Pass], engine: str, numbers: Iterator[int]) -> Pass:
    _progress.report(f"{engine}: pass {next(numbers)}")
    return start()


def _verify(plan: Translation, series: SeriesTotals, size: int, checksum: Any) -> None:
    """Every exact pass recounts each series that it reads, in case the engine's records have changed."""
    if (size, checksum) != (series.size, series.checksum):
        raise ReleaseFailed(f"{plan.dialect.name} gave different rows on two passes, so nothing was released")


class _InPlace:
    """Answers a round in at most one pass for ranks, one for sums, and usually two for windows."""

    def __init__(
        self,
        plan: Translation,
        start: Callable[[], Pass],
        groups: Sequence[Group],
        by_group: Sequence[Sequence[SeriesTotals]],
    ) -> None:
        self._plan, self._pass, self.groups = plan, start, groups
        self._labels = 2 if plan.has_label else 1
        self._series = [series for group in by_group for series in group]
        self._known = [KnownRuns(series.size) for series in self._series]

    def answer(self, questions: Sequence[tuple[int, Question]]) -> list[Any]:
        asked = [(group * self._labels + question.label, question) for group, question in questions]
        ties = self._ties([(at, q) for at, q in asked if isinstance(q, Window | Runs)])
        ranks = self._ranks([(at, question) for at, question in asked if isinstance(question, Rank)])
        sums = self._sums([(at, question) for at, question in asked if isinstance(question, ClippedSum)])
        answers: list[Any] = []
        for at, question in asked:
            match question:
                case Window(start, stop):
                    answers.append(next(ties).written_out(start, stop))
                case Runs():
                    answers.append(next(ties))
                case Rank(code):
                    answers.append(ranks[at, code])
                case ClippedSum():
                    answers.append(sums.get((at, question), 0))
        return answers

    def tally(self, cuts: Sequence[Code], groups: Sequence[int] | None = None, label: int = 0) -> Tally:
        groups = range(len(self.groups)) if groups is None else groups
        asked = [self._series[group * self._labels + label] for group in groups]
        cells = np.zeros((len(asked), 2 * len(cuts) + 1), np.int64)
        if present := [row for row, series in enumerate(asked) if series.size]:
            # The engine's integers may not hold a cut that lies beyond the type.
            limits = self._plan.value_type.limits()
            first, end = (
                (bisect_left(cuts, limits[0]), bisect_right(cuts, limits[1])) if limits else (0, len(cuts))
            )
            checksums = [0] * len(asked)
            for at, cell, size, checksum in self._pass().tally(
                [asked[row].tokens for row in present], cuts[first:end]
            ):
                cells[present[at], 2 * first + cell] = size
                checksums[present[at]] += int(checksum)
            for series, size, checksum in zip(asked, cells.sum(axis=1).tolist(), checksums, strict=True):
                _verify(self._plan, series, size, checksum)
        return tally_of_cells(cells)

    def pool(self, groups: Sequence[int] | None = None) -> Snapshot:
        groups = range(len(self.groups)) if groups is None else groups
        if len(groups) == len(self.groups) == 1 and not self.groups[0].key:
            return self
        by_label = [
            [self._series[at * self._labels + label] for at in groups] for label in range(self._labels)
        ]
        members = [series.tokens for each in by_label for series in each if series.size]
        is_all = len(groups) == len(self.groups)
        return _InPlace(
            self._plan,
            lambda: self._pass().pooled(None if is_all else members),
            [merged([self.groups[at] for at in groups])],
            [[pooled((label,) if self._plan.has_label else (), each) for label, each in enumerate(by_label)]],
        )

    def _ties(self, asked: Sequence[tuple[int, Window | Runs]]) -> Iterator[Ties]:
        wanted = [(at, range(q.start, q.stop, q.step if isinstance(q, Runs) else 1)) for at, q in asked]
        if not all(0 <= ranks.start < ranks.stop <= self._series[at].size for at, ranks in wanted):
            raise IndexError("a window must lie within its series")
        while True:
            found = [self._known[at].ties(ranks) for at, ranks in wanted]
            missing = defaultdict(list)
            for (at, ranks), ties in zip(wanted, found, strict=True):
                if ties is None:
                    missing[at].append(ranks)
            if not missing:
                return filter(None, found)
            self._search(
                [(at, RankSearch(self._series[at], self._known[at], each)) for at, each in missing.items()]
            )

    def _search(self, searches: list[tuple[int, RankSearch]]) -> None:
        is_wide = self._plan.storage == "wide"
        while searches:
            may_sample = sum(search.bracketed for _, search in searches) >= SAMPLE_FROM
            cuttings = [search.cutting(may_sample) for _, search in searches]
            runs: list[list[ResultRow]] = [[] for _ in searches]
            totals: list[tuple[int, Any]] = [(0, 0)] * len(searches)
            for index, cell, code, size, through, checksum in self._pass().select(cuttings):
                runs[index].append((through, size, cell, int(code) if is_wide and code is not None else code))
                if through > totals[index][0]:
                    totals[index] = (through, checksum)
            for (at, search), cutting, rows, total in zip(searches, cuttings, runs, totals, strict=True):
                if cutting.stride == 1:
                    _verify(self._plan, self._series[at], *total)
                search.learn(cutting, sorted(rows))
            searches = [(at, search) for at, search in searches if search.windows]

    def _ranks(self, asked: Sequence[tuple[int, Rank]]) -> dict[tuple[int, Code], tuple[int, int]]:
        ranks = {}
        missing = defaultdict(set)
        limits = self._plan.value_type.limits()
        for at, (code, _) in asked:
            if limits and not limits[0] <= code <= limits[1]:
                ranks[at, code] = (0, 0) if code < limits[0] else (self._series[at].size,) * 2
            elif (rank := self._known[at].rank(code)) is not None:
                ranks[at, code] = rank
            else:
                missing[at].add(code)
        if not missing:
            return ranks
        cuttings = [
            Cutting(self._series[at].tokens, self._series[at].size, sorted(codes))
            for at, codes in missing.items()
        ]
        counts = [[0] * (2 * len(cutting.cuts) + 1) for cutting in cuttings]
        checksums = [0] * len(cuttings)
        for index, cell, size, checksum in self._pass().count(cuttings):
            counts[index][cell] = size
            checksums[index] += int(checksum)
        for at, cutting, sizes, checksum in zip(missing, cuttings, counts, checksums, strict=True):
            through = list(accumulate(sizes))
            _verify(self._plan, self._series[at], through[-1], checksum)
            for index, code in enumerate(cutting.cuts):
                ranks[at, code] = (through[2 * index], through[2 * index + 1])
        return ranks

    def _sums(self, asked: Sequence[tuple[int, ClippedSum]]) -> dict[tuple[int, Question], int]:
        """The sums, less those that are plainly zero."""
        needed = [(at, q) for at, q in dict.fromkeys(asked) if self._series[at].size and not _vanishes(q)]
        if not needed:
            return {}
        found = {
            row[0]: row[1:] for row in self._pass().sums([(self._series[at].tokens, q) for at, q in needed])
        }
        sums: dict[tuple[int, Question], int] = {}
        for index, (at, question) in enumerate(needed):
            sums[at, question], size, checksum = found.get(index, (0, 0, 0))
            _verify(self._plan, self._series[at], size, checksum)
        return sums


def _vanishes(question: ClippedSum) -> bool:
    """Whether 2**shift exceeds both bounds. If it does, it may not fit the engine's integers."""
    return (
        question.shift >= 0
        and -(1 << question.shift) < question.lower
        and question.upper < 1 << question.shift
    )
