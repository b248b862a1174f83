"""The series that an engine holds, and the groups that they make."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from inlier._execute.sql.cuts import SeriesKey
from inlier._execute.sql.translation import Translation
from inlier._questions import Group, Key


class SeriesTotals(NamedTuple):
    tokens: SeriesKey
    size: int = 0  # in copies
    checksum: Any = 0
    units: int = 0
    records: int = 0
    squares: float = 0  # the sum of the squares of the weights, which sets a sample's error


_EMPTY = SeriesTotals(())


def pooled(tokens: SeriesKey, members: Iterable[SeriesTotals]) -> SeriesTotals:
    return SeriesTotals(tokens, *map(sum, zip(*(series[1:] for series in members), strict=True)))


def grouped(plan: Translation, found: Iterable[SeriesTotals]) -> tuple[list[Group], list[list[SeriesTotals]]]:
    """The groups of a plan, and for each its series by label."""
    labels = 2 if plan.has_label else 1
    by_key: dict[Key, list[SeriesTotals]] = defaultdict(lambda: [_EMPTY] * labels)
    by_key.update((key, [_EMPTY] * labels) for key in plan.public_keys)
    for series in found:
        key = tuple(column.key(token) for column, token in zip(plan.keys, series.tokens, strict=False))
        by_key[key][series.tokens[-1] if labels == 2 else 0] = series
    keys = sorted(by_key)
    groups = [
        Group(key, tuple(series.size for series in by_key[key]), sum(series.units for series in by_key[key]))
        for key in keys
    ]
    return groups, [by_key[key] for key in keys]
