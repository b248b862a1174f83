"""Estimates joined by lines: over time, or along a distribution."""

import itertools
import math
from typing import Any

from inlier._result.charts.canvas import (
    COLORS,
    GREY,
    GRID,
    Canvas,
    GroupRows,
    is_ok,
    key_of,
    mark_infinity,
    series_of,
)
from inlier._result.charts.crossing import Crossing
from inlier._result.charts.scale import Scale, label
from inlier._result.document import Row


def trends(canvas: Canvas, grid: Crossing) -> float:
    """Time along x, with a panel for each of the other groups."""
    count, times = len(grid.outer), grid.times or []
    across = 1 if count == 1 else 2 if count in (2, 4) else 3
    panels = canvas.panels(canvas.names(grid.outer, 54 // across), across)
    scale = canvas.scale(panels[0].yaxis, grid.cells.values())
    usual = min(after - before for before, after in itertools.pairwise(times))
    for axes, outer in zip(panels, grid.outer, strict=True):
        axes.grid(axis="y", color=GRID)
        if canvas.document["statistic"] == "gap":
            axes.axhline(0, color=GREY, linewidth=0.8)
        handles = []
        for index, series in enumerate(canvas.series):
            rows = [
                next((row for row in group if is_ok(row) and series_of(row) == series), None)
                for group in grid.line(outer)
            ]
            handles += _draw_trend(canvas, axes, times, rows, scale, canvas.style(index))
    name_times(panels[0], times, grid.inner, 54 // across)
    margin = max(usual * 0.3, (times[-1] - times[0]) * 0.04)
    panels[0].set_xlim(times[0] - margin, times[-1] + margin)
    canvas.figure.supxlabel(label(grid.inner_column, 60), fontsize="medium")
    canvas.figure.supylabel(canvas.measure(scale), fontsize="medium")
    return 0.5 + canvas.series_legend(handles) + max(1.65 * math.ceil(count / across), 2.6)


def name_times(axes: Any, times: list[float], names: list[str | None], room: int) -> None:
    """As many as fit in `room` characters."""
    gap = (times[-1] - times[0]) * (max(len(str(name)) for name in names) + 2) / room
    ticks: dict[float, str] = {}
    for time, name in zip(times, names, strict=True):
        if not ticks or time - next(reversed(ticks)) >= gap:
            ticks[time] = label(name)
    axes.set_xticks(list(ticks), list(ticks.values()))


def _draw_trend(
    canvas: Canvas, axes: Any, times: list[float], rows: list[Row | None], scale: Scale, style: dict[str, Any]
) -> Any:
    if None in rows:
        canvas.remark("A line breaks where there is too little data.")
    for time, row in zip(times, rows, strict=True):
        if row and scale.is_infinite(row["estimate"]):
            mark_infinity(axes, row["estimate"], (time, scale.place(row["estimate"])))
    if canvas.has_intervals:
        ends = _ends(canvas, rows, scale)
        axes.fill_between(times, *ends, color=style["color"], alpha=0.18, linewidth=0)
        axes.vlines(
            times, *ends, colors=[style["color"]], alpha=0.3, linewidth=0.8
        )  # a lone point has no band
    places = [scale.place(row["estimate"]) if row else math.nan for row in rows]
    return axes.plot(times, places, ms=3.5 if len(times) <= 24 else 1.5, linewidth=1.4, **style)


def _ends(canvas: Canvas, rows: list[Any], scale: Scale) -> list[list[float]]:
    lows, highs = (
        [math.nan if not row else edge if row.get(end) is None else scale.place(row[end]) for row in rows]
        for end, edge in (("low", scale.start), ("high", scale.end))
    )
    if scale.start in lows or scale.end in highs:
        canvas.remark("A band that reaches the edge has no certified end there, or one far off the axis.")
    return [lows, highs]


def curves(canvas: Canvas, groups: list[GroupRows]) -> float:
    """The share of records at or below each value: a CDF, or many quantiles."""
    is_cdf = canvas.document["statistic"] == "cdf"
    value, share = ("at", "estimate") if is_cdf else ("estimate", "q")
    (axes,) = canvas.panels([""])
    scale = canvas.scale(axes.xaxis, groups, field=value)
    shown = [group for group in groups if any(map(is_ok, group))]
    named = len(shown) <= 2 * len(COLORS)
    handles = []
    for index, group in enumerate(shown):
        rows = sorted(filter(is_ok, group), key=lambda row: (row[share], scale.place(row[value])))
        places, shares = [scale.place(row[value]) for row in rows], [row[share] for row in rows]
        color = COLORS[index % len(COLORS) if named else 0]
        look: dict[str, Any] = (
            {"ls": "--" if index >= len(COLORS) else "-"} if named else {"alpha": 0.25, "lw": 0.6}
        )
        # A CDF is known only at the released values, and is no lower between them.
        look |= {"drawstyle": "steps-post"} if is_cdf else {}
        handles += axes.plot(
            places, shares, color=color, marker=".", ms=4 * (len(rows) <= 30) * named, **look
        )
        for row, place in zip(rows, places, strict=True):
            if scale.is_infinite(row[value]):
                mark_infinity(axes, row[value], (place, row[share]))
        if canvas.has_intervals and not is_cdf:
            axes.fill_betweenx(shares, *_ends(canvas, rows, scale), color=color, alpha=0.2, linewidth=0)
    axes.set(xlabel=canvas.measure(scale), ylabel="share at or below", ylim=(-0.02, 1.02))
    axes.grid(color=GRID)
    names = canvas.names(map(key_of, shown)) if named else []
    if not named:
        canvas.remark(f"Each line is one of {len(shown):,} groups.")
    elif by := groups[0][0]["group"]:
        canvas.legend(handles, names, title=label(", ".join(by)), loc="outside right center")
    if lacking := [canvas.name(key_of(group)) for group in groups if not any(map(is_ok, group))]:
        which = "; ".join(lacking) if len(lacking) <= 5 else f"{len(lacking):,} groups"
        canvas.remark(f"Not shown, for too little data: {which}.")
    return max(3.8, 1 + sum(0.24 + 0.17 * name.count("\n") for name in names))
