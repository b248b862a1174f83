"""Sets of outputs, and the search for the one that best tells two inputs apart."""

import math
import reprlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from inlier._audit.features import (
    LOWEST_BIT,
    MESSAGE,
    RAISED,
    SIGNIFICANT_BITS,
    WARNED,
    Observable,
    Observation,
)
from inlier._domains.arrays import Floats

_EVEN_CUTS, _COMMON_VALUES, _MOST_FEATURES = 24, 8, 100


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return repr(x) if x.bit_length() < 200 else f"about {Decimal(x):.12e}"


_brief = _Brief()
_brief.maxstring = _brief.maxother = 120
brief = _brief.repr


class Limit(NamedTuple):
    """The place just before a value, or just after it."""

    value: Any
    after: bool

    def is_below(self, value: Any) -> bool:
        return bool(self.value < value if self.after else self.value <= value)


class OutputEvent(NamedTuple):
    """The outputs whose feature lies between two cuts (None is no limit), or all the other outputs."""

    feature: Observable
    start: Limit | None
    end: Limit | None
    negated: bool

    def holds(self, seen: Observation) -> bool:
        inside = (
            self.feature in seen
            and (self.start is None or self.start.is_below(seen[self.feature]))
            and (self.end is None or not self.end.is_below(seen[self.feature]))
        )
        return inside != self.negated

    def __str__(self) -> str:
        return f"not ({self._inside()})" if self.negated else self._inside()

    def _inside(self) -> str:
        part, aspect = self.feature
        verb = {RAISED: "raises", MESSAGE: "raises", WARNED: "warns"}.get(self.feature)
        is_label = bool(verb) or aspect in ("name", "items")
        if self.start and self.end and self.start.value == self.end.value:
            if is_label:
                return f"the call {verb} {self.start.value}" if verb else f"{part} is {self.start.value}"
            return f"{self._subject()} == {self._spelled(self.start)}"
        if self.start and self.end:
            lower = f"{self._spelled(self.start)} {'<' if self.start.after else '<='}"
            return f"{lower} {self._subject()} {'<=' if self.end.after else '<'} {self._spelled(self.end)}"
        if self.start:
            return f"{self._subject()} {'>' if self.start.after else '>='} {self._spelled(self.start)}"
        if self.end:
            return f"{self._subject()} {'<=' if self.end.after else '<'} {self._spelled(self.end)}"
        if verb:
            return f"the call {verb}"
        if aspect in (LOWEST_BIT, SIGNIFICANT_BITS):
            return f"{part} is a finite float other than 0"
        return f"{part} exists" if is_label else f"{part} is any {aspect}"

    def _subject(self) -> str:
        part, aspect = self.feature
        if aspect == LOWEST_BIT:
            return f"the lowest set bit of {part}"
        return f"the count of significant bits in {part}" if aspect == SIGNIFICANT_BITS else part

    def _spelled(self, cut: Limit) -> str:
        return f"2^{cut.value}" if self.feature.aspect == LOWEST_BIT else brief(cut.value)


class Sample:
    """Everything seen so far on one input."""

    def __init__(self) -> None:
        self.runs = 0
        self.values: defaultdict[Observable, list[Any]] = defaultdict(list)

    def add(self, seen: Observation) -> None:
        self.runs += 1
        for feature, value in seen.items():
            self.values[feature].append(value)

    def sorted(self, feature: Observable) -> list[Any]:
        values = self.values.get(feature, [])
        values.sort()
        return values


class Lead(NamedTuple):
    """An event that looks likelier on one input. `loss` guides the search, and proves nothing."""

    loss: float
    event: OutputEvent
    favours_second: bool


def best_lead(first: Sample, second: Sample, delta: float, caution: float) -> Lead:
    """The event with the highest privacy loss, after giving up `caution` standard errors on each side."""
    # In order of first sight, so that of equal leads the plainest wins.
    seen = list({**first.values, **second.values})
    varying = [feature for feature in seen if not _is_constant(feature, first, second)] or seen[:1]
    counts = Counter(
        {feature: len(first.sorted(feature)) + len(second.sorted(feature)) for feature in varying}
    )
    chosen = {feature for feature, _ in counts.most_common(_MOST_FEATURES)}
    features = [feature for feature in varying if feature in chosen]
    leads = [_best_on(feature, first, second, delta, caution) for feature in features]
    return max(leads, key=lambda lead: (lead.loss, not lead.event.negated, _plainness(lead.event.feature)))


def _is_constant(feature: Observable, first: Sample, second: Sample) -> bool:
    one, other = first.sorted(feature), second.sorted(feature)
    always_there = (len(one), len(other)) == (first.runs, second.runs)
    return always_there and bool(one[0] == one[-1] == other[0] == other[-1])


def _plainness(feature: Observable) -> int:
    return -(feature.aspect in (LOWEST_BIT, SIGNIFICANT_BITS)) - ("(" in feature.part)


def _best_on(feature: Observable, first: Sample, second: Sample, delta: float, caution: float) -> Lead:
    one, other = first.sorted(feature), second.sorted(feature)
    is_label = feature.aspect in ("name", "items") or feature in (RAISED, MESSAGE, WARNED)
    marks = _marks(one, other, is_label)
    cuts = [None, *(Limit(mark, after) for mark in marks for after in (False, True)), None]
    # Single values come first, then half-lines, then intervals: of equal events the first is kept.
    last = len(cuts) - 1
    starts, ends = np.arange(1, last, 2), np.arange(2, last + 1, 2)
    if is_label:
        if feature.aspect not in ("name", "items"):
            starts, ends = np.append(starts, 0), np.append(ends, last)
    else:
        low, high = np.triu_indices(len(cuts), 1)
        order = np.argsort((low > 0) & (high < last), kind="stable")
        starts, ends = np.append(starts, low[order]), np.append(ends, high[order])

    def shares(values: list[Any], runs: int) -> tuple[Floats, Floats]:
        ranks = [rank(values, mark) for mark in marks for rank in (bisect_left, bisect_right)]
        below = np.array([0, *ranks, len(values)])
        hits = below[ends] - below[starts]
        return _wilson(np.concatenate([hits, runs - hits]) / runs, runs, caution)

    (low_one, high_one), (low_other, high_other) = shares(one, first.runs), shares(other, second.runs)
    ratios = np.stack([(low_one - delta) / high_other, (low_other - delta) / high_one], axis=1)
    index, favours_second = divmod(int(np.argmax(ratios)), 2)
    negated, span = divmod(index, len(starts))
    event = OutputEvent(feature, cuts[starts[span]], cuts[ends[span]], bool(negated))
    return Lead(math.log(max(float(ratios.max()), 1e-300)), event, bool(favours_second))


def _marks(one: list[Any], other: list[Any], is_label: bool) -> list[Any]:
    """Values worth cutting at: the common ones, each side's ends, and ranks that crowd towards the tails."""
    pooled = sorted(one + other)
    marks = {value for value, _ in Counter(pooled).most_common(_COMMON_VALUES * (4 if is_label else 1))}
    if not is_label:
        step = max(1, len(pooled) // _EVEN_CUTS)
        tail = [step >> halvings for halvings in range(1, 4)]
        marks.update(pooled[::step], (pooled[rank] for rank in tail), (pooled[-1 - rank] for rank in tail))
        marks.update(one[:1], one[-1:], other[:1], other[-1:])
    return sorted(marks)


def _wilson(share: Floats, runs: int, caution: float) -> tuple[Floats, Floats]:
    pull = caution**2 / runs
    centre = (share + pull / 2) / (1 + pull)
    spread = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return centre - spread, centre + spread
