"""What every kind of chart starts from: a release's groups and series, and panels to draw them in."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from matplotlib import colormaps

from inlier._domains.value_type import ValueType
from inlier._result import labels
from inlier._result.charts.scale import Scale, label
from inlier._result.document import OK, Document, Row, value_fields
from inlier._result.rounding import Mark
from inlier._result.tabulation import has_intervals, is_share

GroupRows = list[Row]
GroupName = tuple[str | None, ...]

COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f"]
GREY, GRID = "#595959", "#e5e5e5"
_MARKERS = "osD^vPXh"
_NAME_LINE = 30  # characters
_MOST_KEYS = 9


class Canvas:
    def __init__(self, figure: Any, document: Document) -> None:
        self.figure, self.document = figure, document
        self.has_intervals = has_intervals(document)
        self.remarks: dict[str, None] = {}
        rows = document["results"]
        found = {series_of(row) for row in rows if is_ok(row) or labels.level_of(row) is not None}
        self.series = sorted(found, key=lambda each: (isinstance(each, str), each))
        self._total = labels.total({name for row in rows for name in row["group"].values()})

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def panels(self, titles: Sequence[str], across: int = 1) -> list[Any]:
        """One for each title, on shared axes."""
        grid = self.figure.subplots(
            math.ceil(len(titles) / across), across, sharex=True, sharey=True, squeeze=False
        )
        panels = list(grid.flat)
        for place in range(len(titles), len(panels)):
            panels[place].remove()
            panels[place - across].tick_params(labelbottom=True)
        for axes, title in zip(panels, titles, strict=False):
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_axisbelow(True)
            axes.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        return panels[: len(titles)]

    def scale(
        self, axis: Any, groups: Iterable[GroupRows], *, panels: int = 1, field: str = "estimate"
    ) -> Scale:
        value_type: ValueType = value_fields(self.document)[field]
        if self.document["kind"] == "category" and value_type.kind == "text":
            value_type = replace(value_type, kind="category")
        return Scale(
            axis,
            value_type,
            [_marks(group, field) for group in groups],
            panels=panels,
            from_zero=self.document["statistic"] in ("count", "gap", "shares"),
            is_share=field == "estimate" and is_share(self.document),
        )

    def measure(self, scale: Scale) -> str:
        """What the axis of values measures."""
        statistic, column = self.document["statistic"], label(self.document["column"], 60)
        if self.document.get("combine") == "count":
            column = f"number of values of {column}"
        named = {"count": "count", "shares": "share of the band", "gap": f"gap in the median of {column}"}
        return named.get(statistic, column) + scale.suffix

    def name(self, key: Iterable[str | None], longest: int = 2 * _NAME_LINE - 4) -> str:
        return label(", ".join(self._total if part is None else part for part in key), longest)

    def names(self, keys: Iterable[Iterable[str | None]], line: int = _NAME_LINE) -> list[str]:
        """Wrapped to two lines. Those that shortening made alike get their number in the list."""
        names = [self.name(key, 2 * line - 4) for key in keys]
        times = Counter(names)
        return [
            textwrap.fill(name + f" [{number}]" * (times[name] > 1), line)
            for number, name in enumerate(names, 1)
        ]

    def style(self, index: int) -> dict[str, Any]:
        """The colour and the marker of a series."""
        if (count := len(self.series)) <= len(COLORS):
            return {"color": COLORS[index], "marker": _MARKERS[index]}
        return {"color": colormaps["viridis"](0.9 * index / (count - 1)), "marker": "o"}

    def series_name(self, series: Any) -> str:
        return label(labels.level(labels.level_field(self.document), series, len(self.series)))

    def series_legend(self, handles: list[Any]) -> float:
        """Returns the inches that it takes."""
        if self.series in ([""], [0.5]):
            return 0
        stride = math.ceil(len(self.series) / _MOST_KEYS)
        names = list(map(self.series_name, self.series[::stride]))
        self.legend(
            handles[::stride], names, loc="outside upper left", ncols=min(len(names), 3 + (len(names) == 4))
        )
        return 0.1 + 0.22 * math.ceil(len(names) / 3)

    def legend(self, handles: list[Any], names: list[str], **options: Any) -> None:
        # Named afterwards, since Matplotlib hides an entry that starts with an underscore.
        legend = self.figure.legend(handles, ["?"] * len(names), frameon=False, columnspacing=1.2, **options)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        for handle in legend.legend_handles:
            if hasattr(handle, "set_markersize"):
                handle.set_markersize(handle.get_markersize() and 5)


def is_ok(row: Row) -> bool:
    return bool(row["status"] == OK)


def key_of(group: GroupRows) -> GroupName:
    return tuple(group[0]["group"].values())


def series_of(row: Row) -> Any:
    """What tells apart the results of one group."""
    level = labels.level_of(row)
    return row.get("direction") or "" if level is None else level


def mark_infinity(axes: Any, value: str, place: tuple[float, float]) -> None:
    text, side = ("−∞", 1) if value == "-inf" else ("∞", -1)
    axes.annotate(text, place, (11 * side, 4), textcoords="offset points", ha="center", annotation_clip=False)


def _marks(group: GroupRows, field: str) -> list[Mark]:
    """A group's released values, from least to greatest."""
    rows = sorted(filter(is_ok, group), key=lambda row: row.get("q") or 0)
    if field == "estimate":
        return [Mark(row.get("low"), row["estimate"], row.get("high")) for row in rows]
    if any(row.get(field) is None for row in rows):
        raise ValueError("this release is damaged: a point of the cdf has no place; restore it from a copy")
    return [Mark(None, row[field], None) for row in rows]
