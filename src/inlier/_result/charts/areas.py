"""Estimates as filled areas: a heat map of two grouping columns, and bars of shares."""

import math

import numpy as np
from matplotlib import colormaps

from inlier._result.charts.canvas import COLORS, GREY, Canvas, GroupRows, is_ok, key_of, series_of
from inlier._result.charts.crossing import Crossing
from inlier._result.charts.lines import name_times
from inlier._result.charts.scale import label

_DARK_COLORS = (0, 1, 2, 6, 7)  # those of COLORS that white text shows on


def heat_map(canvas: Canvas, grid: Crossing) -> float:
    """The middle level of each cell as a colour, above a key that is an axis of values."""
    canvas.remarks.clear()  # it shows no intervals
    series = canvas.series[(len(canvas.series) - 1) // 2]
    lines = [
        [[row for row in group if is_ok(row) and series_of(row) == series] for group in grid.line(outer)]
        for outer in grid.outer
    ]
    names = canvas.names(grid.outer)
    height = max((0.02 + 0.14 * (1 + max(name.count("\n") for name in names))) * len(names), 1.5)
    axes, key = canvas.figure.subplots(2, height_ratios=[height, 0.16])
    estimates = [[row | {"low": None, "high": None} for row in cell] for line in lines for cell in line]
    if not any(estimates):
        estimates = list(grid.cells.values())
    scale = canvas.scale(key.xaxis, estimates)
    shades = [
        [scale.fraction(scale.place(cell[0]["estimate"])) if cell else math.nan for cell in line]
        for line in lines
    ]
    colors = colormaps["viridis"]
    is_large = len(grid.cells) > 500
    axes.pcolormesh(
        shades, cmap=colors, vmin=0, vmax=1, edgecolors="white", linewidth=0.3, rasterized=is_large
    )
    key.imshow(
        [np.linspace(0, 1, 128)], cmap=colors, extent=(0, 1, 0, 1), aspect="auto", transform=key.transAxes
    )
    level = f"{canvas.series_name(series)} of " if series != "" else ""
    key.set(xlim=(scale.start, scale.end), yticks=[], xlabel=level + canvas.measure(scale))
    down, along = np.nonzero(np.isnan(shades))
    if len(down):
        axes.plot(along + 0.5, down + 0.5, "x", ms=2.5, mew=0.6, color=GREY, rasterized=is_large)
        canvas.remark("A cross marks a group with too little data.")
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    places = [place + 0.5 for place in range(len(grid.inner))]
    if grid.times:
        name_times(axes, places, grid.inner, 54)
    else:
        axes.set_xticks(places, [canvas.name([name], 24) for name in grid.inner])
        if (longest := max(len(name or "") for name in grid.inner)) * len(places) > 48:
            axes.tick_params(axis="x", labelrotation=90)
            height += 0.07 * min(longest, 24)
    axes.set(xlabel=label(grid.inner_column, 60), ylabel=label(", ".join(grid.outer_columns)))
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize="small" if len(places) <= 30 or grid.times else 6)
    axes.spines[:].set_visible(False)
    return height + 1.3


def share_bars(canvas: Canvas, groups: list[GroupRows]) -> float:
    """A bar for each band, divided among the groups."""
    (axes,) = canvas.panels([""])
    filled, handles = dict.fromkeys(canvas.series, 0.0), []
    for index, group in enumerate(groups):
        shares = dict.fromkeys(filled, 0.0) | {row["band"]: row["estimate"] for row in filter(is_ok, group)}
        bars = axes.barh(
            range(len(filled)), list(shares.values()), left=list(filled.values()), color=COLORS[index]
        )
        texts = [f"{share:.0%}" * (share >= 0.06) for share in shares.values()]
        axes.bar_label(bars, texts, label_type="center", color="white" if index in _DARK_COLORS else "black")
        filled = {band: filled[band] + share for band, share in shares.items()}
        handles.append(bars[0])
        if not all(map(is_ok, group)):
            canvas.remark("A share with too little data is left out of its bar.")
    axes.set_yticks(range(len(filled)), list(map(canvas.series_name, filled)))
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 1), xlabel="share of the band", ylabel=label(canvas.document["column"]))
    axes.xaxis.set_major_formatter("{x:.0%}")
    names, title = canvas.names(map(key_of, groups)), label(", ".join(groups[0][0]["group"]))
    canvas.legend(handles, names, title=title, loc="outside right center")
    return 0.7 + max(0.4 * len(filled), 0.35 * len(groups))
