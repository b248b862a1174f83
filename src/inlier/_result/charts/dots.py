"""A line of the chart for each group, and in it a dot and an interval for each estimate."""

import math
import textwrap
from typing import Any

from inlier._result.charts.canvas import (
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

_MOST_NAMED_GROUPS = 50
_LETTERS_PER_INCH = 13


def dots(canvas: Canvas, groups: list[GroupRows]) -> float:
    """Each kind of chart returns its height in inches."""
    (axes,) = canvas.panels([""])
    scale = canvas.scale(axes.xaxis, groups)
    axes.set_xlabel(canvas.measure(scale))
    if len(groups) > _MOST_NAMED_GROUPS:
        ranked = _ranked(canvas, groups, scale)
        axes.set_yticks([])
        axes.set_ylabel(f"{len(ranked):,} groups, in order of estimate")
        return 5 + canvas.series_legend(_draw(canvas, axes, ranked, scale, named=False))
    names = canvas.names(map(key_of, groups))
    axes.set_yticks(range(len(groups)), names)
    height = max(_line_height(canvas, names) * len(groups), 0.7)
    axes.set_ylabel(_upright(", ".join(groups[0][0]["group"]), height))
    legend = canvas.series_legend(_draw(canvas, axes, groups, scale, named=True))
    for line, group in enumerate(groups):
        if lacking := sum(not is_ok(row) for row in group):
            text = "too little data" + (f"\nfor {lacking} of {len(group)}" if lacking < len(group) else "")
            place = axes.get_yaxis_transform()
            axes.text(1.02, line, text, transform=place, va="center", fontsize=7, color=GREY, style="italic")
    return 0.7 + legend + height


def dot_panels(canvas: Canvas, grid: Crossing) -> float:
    across = 3 if len(grid.outer) in (3, 5, 6) or len(grid.outer) > 8 else 2
    panels = canvas.panels(canvas.names(grid.outer, 48 // across), across)
    scale = canvas.scale(panels[0].xaxis, grid.cells.values(), panels=across)
    names = canvas.names([name] for name in grid.inner)
    panels[0].set_yticks(range(len(names)), names)
    for axes, outer in zip(panels, grid.outer, strict=True):
        handles = _draw(canvas, axes, grid.line(outer), scale, named=True)
        for line, group in enumerate(grid.line(outer)):
            if not group or not all(map(is_ok, group)):
                axes.text(0.01, line, "×", transform=axes.get_yaxis_transform(), va="center", color=GREY)
                canvas.remark("A cross marks a group with too little data for some or all of its estimates.")
    canvas.figure.supxlabel(canvas.measure(scale), fontsize="medium")
    height = (0.45 + 0.8 * _line_height(canvas, names) * len(names)) * math.ceil(len(panels) / across)
    canvas.figure.supylabel(_upright(grid.inner_column, height), fontsize="medium")
    return 0.8 + canvas.series_legend(handles) + height


def _upright(text: str, height: float) -> str:
    """A label that fits beside so many inches."""
    return textwrap.fill(label(text), max(int(height * _LETTERS_PER_INCH), 10), break_long_words=False)


def _line_height(canvas: Canvas, names: list[str]) -> float:
    for_name = 0.1 + 0.18 * (1 + max(name.count("\n") for name in names))
    return max(for_name, min(0.13 * len(canvas.series), 0.6) * canvas.has_intervals)


def _ranked(canvas: Canvas, groups: list[GroupRows], scale: Scale) -> list[GroupRows]:
    """Too many groups to name: those with estimates, in order of their middle one."""

    def middle(group: GroupRows) -> float:
        places = sorted(scale.place(row["estimate"]) for row in group if is_ok(row))
        return places[len(places) // 2]

    shown = sorted((group for group in groups if any(map(is_ok, group))), key=middle)
    if len(shown) < len(groups):
        canvas.remark(
            f"Not shown, for too little data: {len(groups) - len(shown):,} of {len(groups):,} groups."
        )
    return shown


def _draw(canvas: Canvas, axes: Any, groups: list[GroupRows], scale: Scale, *, named: bool) -> list[Any]:
    """Returns each series' dots, for a legend."""
    axes.grid(axis="x", color=GRID)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    for line in range(1, len(groups) * named, 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    if canvas.document["statistic"] == "gap":
        axes.axvline(0, color=GREY, linewidth=0.8)
    step, handles = 0.7 / len(canvas.series) * (named and canvas.has_intervals), []
    for index, series in enumerate(canvas.series):
        shift, style = (index - (len(canvas.series) - 1) / 2) * step, canvas.style(index)
        points = [
            (line + shift, row)
            for line, group in enumerate(groups)
            for row in group
            if is_ok(row) and series_of(row) == series
        ]
        if canvas.has_intervals:
            _draw_arms(canvas, axes, points, scale, style["color"], named=named)
        for height, row in points:
            if scale.is_infinite(row["estimate"]):
                mark_infinity(axes, row["estimate"], (scale.place(row["estimate"]), height))
        places = [scale.place(row["estimate"]) for _, row in points]
        style |= {"ls": "", "ms": 5 if named else 1.5, "rasterized": len(points) > 500}
        style["clip_on"] = not points  # unclipped, an empty line has a place that breaks the layout
        handles += axes.plot(places, [line for line, _ in points], **style)
    return handles


def _draw_arms(
    canvas: Canvas, axes: Any, points: list[tuple[float, Row]], scale: Scale, color: Any, *, named: bool
) -> None:
    look = {"colors": [color], "alpha": 1 if named else 0.3, "rasterized": len(points) > 500}
    for field, edge, arrow in (("low", scale.start, 4), ("high", scale.end, 5)):
        known, unknown = [], []
        for line, row in points:
            start, end = scale.place(row["estimate"]), row.get(field)
            if end is None or scale.is_off_axis(end):
                unknown.append((line, start, edge))
            else:
                known.append((line, start, scale.place(end)))
        if known:
            axes.hlines(*zip(*known, strict=True), linewidth=1.6 if named else 0.6, **look)
        if unknown:
            lines = [line for line, _, _ in unknown]
            axes.hlines(*zip(*unknown, strict=True), linewidth=0.9 if named else 0.4, linestyle=":", **look)
            axes.plot(
                [edge] * len(lines), lines, ls="", marker=arrow, ms=5 * named, color=color, clip_on=False
            )
            canvas.remark("A dotted interval has no certified end on that side, or one far off the axis.")
