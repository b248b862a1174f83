"""A release's groups as a two-way grid, with any column of time along its lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Self

from inlier._result.charts.canvas import GroupName, GroupRows, key_of
from inlier._result.charts.scale import consistent_order

_PERIOD = re.compile(r"(1[89]\d\d|2[01]\d\d)(?:[- ]?Q([1-4])|-(0[1-9]|1[0-2])|[/-]\d\d(?:\d\d)?)?", re.ASCII)
_COUNTS_TIME = re.compile(r"(?i)(?<![a-z])(year|quarter|month|week|day|hour|wave|period)(?![a-z])")


@dataclass(frozen=True)
class Crossing:
    """`inner` has the names of one grouping column, and `outer` those of the rest."""

    outer_columns: list[str]
    inner_column: str
    outer: list[GroupName]
    inner: list[str | None]
    cells: dict[tuple[GroupName, str | None], GroupRows]
    times: list[float] | None  # where each inner name falls, if they name times
    totalled: list[str]  # the columns that only totals are taken from

    @classmethod
    def of(cls, by: list[str], groups: list[GroupRows]) -> Self:
        keys = list(map(key_of, groups))
        names = [_names(keys, place) for place in range(len(by))]
        times = [
            _times(column, [name for name in each if name]) for column, each in zip(by, names, strict=True)
        ]
        timed = [place for place, each in enumerate(times) if each]
        *outer, inner = sorted(range(len(by)), key=lambda place: place in timed[-1:])
        totalled = outer[1:] if (None,) * len(by) in keys else []
        outer = outer[: len(outer) - len(totalled)]
        cells = {
            (tuple(key[place] for place in outer), key[inner]): group
            for key, group in zip(keys, groups, strict=True)
            if all(key[place] is None for place in totalled) and not (timed and key[inner] is None)
        }
        used = {name for _, name in cells}
        inner_names = [name for name in names[inner] if name in used]
        if when := times[inner]:
            inner_names.sort(key=when.__getitem__)
        return cls(
            [by[place] for place in outer],
            by[inner],
            list(dict.fromkeys(key for key, _ in cells)),
            inner_names,
            cells,
            [when[name] for name in inner_names] if when else None,
            [by[place] for place in totalled],
        )

    @property
    def is_grid(self) -> bool:
        """Columns that nest, such as counties in states, leave most of a grid empty."""
        down, across = len(self.outer), len(self.inner)
        return min(down, across) > 1 and len(self.cells) >= 0.3 * down * across

    def line(self, outer: GroupName) -> list[GroupRows]:
        return [self.cells.get((outer, name), []) for name in self.inner]


def _names(keys: list[GroupName], place: int) -> list[str | None]:
    """In the release's own order, which each run of groups with the same earlier names shows."""
    runs: dict[GroupName, list[str | None]] = {}
    for key in keys:
        runs.setdefault(key[:place], []).append(key[place])
    return sorted(consistent_order(runs.values()), key=lambda name: name is None)


def _times(column: str, names: list[str]) -> dict[str | None, float] | None:
    """Years, quarters, months, dates, or the numbers of a column such as `week`. None for other names."""
    readings: list[Callable[[str], float]] = [_period, _day]
    for when in [*readings, int] if _COUNTS_TIME.search(column) else readings:
        try:
            times: dict[str | None, float] = {name: float(when(name)) for name in names}
        except (ValueError, OverflowError):
            continue
        if len(set(times.values())) == len(names) > 1:
            return times
    return None


def _period(name: str) -> float:
    if not (match := _PERIOD.fullmatch(name)):
        raise ValueError
    year, quarter, month = match.groups(1)
    return 12 * int(year) + 3 * int(quarter) + int(month)


def _day(name: str) -> float:
    return date.fromisoformat(name if "-" in name else "").toordinal()
