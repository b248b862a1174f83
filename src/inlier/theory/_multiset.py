"""A multiset of integers, kept as runs, so that a million copies of a huge value cost no more than one."""

import numbers
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate, groupby
from operator import itemgetter, length_hint
from typing import Any

MOST_RECORDS = 10**8


class Multiset:
    """Distinct values in order. `ranks[i]` records are less than `values[i]`."""

    def __init__(self, runs: Iterable[tuple[int, int]]) -> None:
        """From (value, count) pairs in order of value. A value may come in several."""
        self.values: list[int] = []
        self.counts: list[int] = []
        for value, count in runs:
            if self.values and self.values[-1] == value:
                self.counts[-1] += count
            elif count:
                self.values.append(value)
                self.counts.append(count)
        self.ranks = list(accumulate(self.counts, initial=0))
        self.size = self.ranks[-1]

    def below(self, value: int) -> int:
        return self.ranks[bisect_left(self.values, value)]

    def depth(self, value: int) -> int:
        """The records at or below the value, or those at or above it, whichever are fewer."""
        return min(self.ranks[bisect_right(self.values, value)], self.size - self.below(value))

    def window(self, start: int, stop: int) -> "Multiset":
        """The records at ranks start .. stop - 1, as far as they exist."""
        start, stop = max(start, 0), min(stop, self.size)
        if start >= stop:
            return Multiset([])
        first, last = bisect_right(self.ranks, start) - 1, bisect_left(self.ranks, stop)
        counts = self.counts[first:last]
        counts[0] -= start - self.ranks[first]
        counts[-1] -= self.ranks[last] - stop
        return Multiset(zip(self.values[first:last], counts, strict=True))

    def prefixes(self, dropped_bits: int) -> "Multiset":
        return Multiset(zip((value >> dropped_bits for value in self.values), self.counts, strict=True))


def listed(records: Iterable[Any]) -> list[Any]:
    """The records in a list. A mapping gives the number of copies of each."""
    if not isinstance(records, Iterable):
        raise TypeError(f"the records must be a list, not {type(records).__name__}")
    copies = checked_copies(records.values()) if isinstance(records, Mapping) else None
    try:
        fits = (length_hint(records) if copies is None else sum(copies)) <= MOST_RECORDS
    except OverflowError:
        fits = False
    if not fits:
        raise ValueError(f"the records are held in a list, so give at most {MOST_RECORDS:,}")
    if copies is None:
        return list(records)
    return [record for record, count in zip(records, copies, strict=True) for _ in range(count)]


def checked_records(records: Iterable[int], domain_size: int) -> list[int]:
    """Plain integers of the domain, in the order given."""
    if not isinstance(records, Iterable):
        raise TypeError(f"the records must be a list of whole numbers, not {type(records).__name__}")
    values = listed(records)
    if types := set(map(type, values)) - {int}:
        if not all(issubclass(each, numbers.Integral) for each in types):
            raise TypeError("every record must be a whole number from 0 to domain_size - 1")
        values = list(map(int, values))
    if values and not (min(values) >= 0 and max(values) < domain_size):
        raise ValueError("every record must be from 0 to domain_size - 1: give a larger domain_size")
    return values


def multiset_of(records: Iterable[int] | Mapping[int, int], domain_size: int) -> Multiset:
    """From a list of records, or a mapping from each value to its number of copies."""
    if isinstance(records, Mapping):
        values = checked_records(records.keys(), domain_size)
        return Multiset(sorted(zip(values, checked_copies(records.values()), strict=True), key=itemgetter(0)))
    return Multiset(
        (value, len(list(run))) for value, run in groupby(sorted(checked_records(records, domain_size)))
    )


def checked_copies(counts: Iterable[int]) -> list[int]:
    counts = list(counts)
    if not all(isinstance(count, numbers.Integral) and count >= 0 for count in counts):
        raise ValueError("a mapping of records must give each value a whole number of copies, 0 or more")
    return list(map(int, counts))
