"""A release as a table for people: a line for each group, its levels across, and totals in place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from inlier._domains.value_type import MEASURABLE_KINDS, ValueType
from inlier._result import labels
from inlier._result.document import OK, Document, Row, group_columns, shown, value_fields
from inlier._result.rounding import DOWN, NEAREST, UP, Mark, Rounding, ShownValue
from inlier._text import printable

# Rounding could move a bound, a threshold or an interior point past a record.
_EXACT_STATISTICS = ("bounds", "threshold", "interior-point")
_SHARE_STATISTICS = ("cdf", "shares")
_BOUND_DIRECTIONS = {"lower": DOWN, "upper": UP}
WITHHELD = "[x]"
_NUMBER, _INTEGER, _TEXT = ValueType("number"), ValueType("integer"), ValueType("text")


class ShownEstimate(NamedTuple):
    """A value and the ends of its interval. None is a withheld value, or an open end."""

    low: ShownValue | None
    value: ShownValue | None
    high: ShownValue | None


class ShownColumn(NamedTuple):
    heading: str  # a key's is the user's own text, and a value's is in lower case
    entries: list[ShownEstimate]
    has_interval: bool = False
    is_text: bool = False


@dataclass(frozen=True)
class Tabulation:
    keys: list[ShownColumn]  # what each line is about
    values: list[ShownColumn]
    totals: list[int]  # for each line, how many grouping columns it totals over
    withheld: list[int]  # and how many of its estimates are withheld
    is_rounded: bool = False

    @classmethod
    def of(cls, headings: Sequence[str], lines: Sequence[Sequence[ShownValue]]) -> Self:
        """A plain table, whose first column says what each line is about."""
        key, *values = (
            ShownColumn(
                heading, [ShownEstimate(None, line[place], None) for line in lines], is_text=not place
            )
            for place, heading in enumerate(headings)
        )
        return cls([key], values, [0] * len(lines), [0] * len(lines))

    @property
    def has_intervals(self) -> bool:
        return any(column.has_interval for column in self.values)

    def flat(self) -> list[tuple[ShownColumn, str, list[ShownValue | None]]]:
        """Each column's cells, followed by those of its "low" and "high" ends if it has them."""
        return [
            (column, end, [getattr(entry, end or "value") for entry in column.entries])
            for column in (*self.keys, *self.values)
            for end in (("", "low", "high") if column.has_interval else ("",))
        ]


class _Field(NamedTuple):
    """One figure of each result."""

    heading: str
    rounding: Rounding
    name: str
    ends: tuple[str, str] | None = None
    direction: int = NEAREST

    def entry(self, row: Row | None) -> ShownEstimate:
        if row is None or row["status"] != OK:
            return ShownEstimate(None, None, None)
        direction = _BOUND_DIRECTIONS.get(row.get("bound", ""), self.direction)
        return ShownEstimate(*self.rounding.cells(_mark(row, self.name, self.ends), direction))

    def column(self, heading: str, rows: Sequence[Row | None]) -> ShownColumn:
        is_text = self.rounding.value_type.kind not in MEASURABLE_KINDS
        return ShownColumn(heading, list(map(self.entry, rows)), self.ends is not None, is_text)


def tabulate(
    document: Document, *, most_across: int, step: float | None = None, terse: bool = False
) -> Tabulation:
    """With more levels than `most_across`, each result has a line. `terse` names things as the JSON does."""
    rows, level_field = document["results"], labels.level_field(document)
    levels = list(dict.fromkeys(map(labels.level_of, rows)))
    names = {
        level: str(level) if terse else labels.level(level_field, level, len(levels)) for level in levels
    }
    fields = _fields(document, step)
    is_across = (
        level_field not in (None, "at") and document["statistic"] != "median" and len(levels) <= most_across
    )
    lines = by_group(rows) if is_across else [[row] for row in rows]
    firsts = [line[0] for line in lines]
    keys = [_key_column(name, [row["group"][name] for row in firsts]) for name in group_columns(document)]
    if is_across:
        cells = [{labels.level_of(row): row for row in line} for line in lines]
        values = [
            fields[0].column(f"{level_field}=" * terse + names[level], [line.get(level) for line in cells])
            for level in levels
        ]
    else:
        values = [field.column(field.name if terse else field.heading, firsts) for field in fields]
        if level_field == "at":
            heading = "at" if terse else document["column"]
            keys.append(_exact_column(heading, rows, "at", value_fields(document)["at"]))
        elif level_field and document["statistic"] != "median":
            heading = level_field if terse else "level"
            keys.append(_text_column(heading, [names[labels.level_of(row)] for row in rows]))
    if any(row.get("count") is not None for row in firsts) and document["statistic"] != "count":
        values.append(_exact_column("count", firsts, "count", _INTEGER))
    return Tabulation(
        keys,
        values,
        totals=[sum(name is None for name in row["group"].values()) for row in firsts],
        withheld=[sum(row["status"] != OK for row in line) for line in lines],
        is_rounded=any(field.rounding.is_lossy for field in fields),
    )


def abridged(document: Document, most_groups: int | None) -> Document:
    """For a glance at a release that may be huge."""
    return document | {
        "results": [row for group in by_group(document["results"])[:most_groups] for row in group]
    }


def by_group(rows: Sequence[Row]) -> list[list[Row]]:
    groups: dict[tuple[str | None, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row["group"].values()), []).append(row)
    return list(groups.values())


def has_intervals(document: Document) -> bool:
    ends = (row.get(end) for row in document["results"] for end in ("low", "high"))
    return document.get("confidence") is not None or any(each is not None for each in ends)


def is_share(document: Document) -> bool:
    return document["statistic"] in _SHARE_STATISTICS


def _mark(row: Row, name: str, ends: tuple[str, str] | None) -> Mark:
    low, high = (None, None) if ends is None else (shown(row, end) for end in ends)
    return Mark(low, shown(row, name), high)


def _fields(document: Document, step: float | None) -> list[_Field]:
    """The estimate, and whatever else the results give."""
    rows, statistic = document["results"], document["statistic"]
    present = {name for row in rows for name, value in row.items() if value is not None}
    ends = ("low", "high") if has_intervals(document) else None
    rounding = Rounding.of(
        value_fields(document)["estimate"],
        [_mark(row, "estimate", ends) for row in rows],
        step=step,
        is_exact=statistic in _EXACT_STATISTICS,
        is_share=is_share(document),
    )
    heading = {"cdf": "share at or below", "shares": "share"}.get(statistic, labels.statistic(document))
    fields = [
        _Field("estimate" if statistic in ("quantile", "bounds") else heading, rounding, "estimate", ends)
    ]
    if "relative" in present:
        shares = Rounding.of(_NUMBER, [], is_share=True)
        fields.append(_Field("relative gap", shares, "relative", ends and ("relative_low", "relative_high")))
    if "clipped_low" in present:
        fields.append(_Field("clipped from", rounding, "clipped_low", direction=DOWN))
        fields.append(_Field("clipped to", rounding, "clipped_high", direction=UP))
    if "direction" in present:
        fields.append(_Field("direction", Rounding(_TEXT), "direction"))
    return fields


def _key_column(heading: str, names: list[str | None]) -> ShownColumn:
    total = labels.total(set(names))
    return _text_column(heading, [total if name is None else name for name in names])


def _text_column(heading: str, texts: list[str]) -> ShownColumn:
    return ShownColumn(
        printable(heading),
        [ShownEstimate(None, ShownValue(printable(text)), None) for text in texts],
        False,
        True,
    )


def _exact_column(heading: str, rows: Sequence[Row], name: str, value_type: ValueType) -> ShownColumn:
    marks: list[Any] = [Mark(None, row.get(name), None) for row in rows]
    rounding = Rounding.of(value_type, marks, is_exact=True)
    if name == "count":
        rounding = replace(rounding, has_commas=True)
    return ShownColumn(printable(heading), [ShownEstimate(*rounding.cells(mark)) for mark in marks])
