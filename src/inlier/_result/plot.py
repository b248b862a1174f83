"""Released values in, a figure out (docs/plots.md)."""

import io
import textwrap
import warnings
from typing import Any, NamedTuple

from matplotlib import rc_context, style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from inlier._result import labels, notes
from inlier._result.charts import areas, dots, lines
from inlier._result.charts.canvas import COLORS, GREY, Canvas, is_ok
from inlier._result.charts.crossing import Crossing
from inlier._result.charts.scale import label
from inlier._result.document import Document, group_columns
from inlier._result.tabulation import by_group, has_intervals
from inlier._text import printable

FORMATS = ("svg", "png", "pdf")
_WIDTH, _PAGE_WIDTH, _ROOM_FOR_NAMES = 8, 6.5, 2  # inches
_MOST_PANELS, _MOST_PANEL_LINES, _MOST_HEAT_LINES = 15, 12, 60
_PLAIN_TEXT: Any = {"text.usetex": False, "text.parse_math": False, "axes.formatter.use_mathtext": False}
# Text stays text, and the same figure gives the same bytes.
_FILE_STYLE: Any = _PLAIN_TEXT | {"svg.fonttype": "none", "svg.hashsalt": "inlier", "pdf.fonttype": 42}
_NO_DATE = {"svg": dict.fromkeys(("Date", "Creator", "Format", "Type")), "pdf": {"CreationDate": None}}


class Chart(NamedTuple):
    svg: bytes
    description: str
    remarks: list[str]


def figure(release: Document, caption: str = "", title: str | None = None) -> Figure:
    """A figure of `Release.to_dict()`, with `caption` in small print below."""
    with rc_context(_PLAIN_TEXT):
        drawn = Figure(layout=ConstrainedLayoutEngine(wspace=0.06))
        canvas = Canvas(drawn.subfigures(), release)
        _, height = _draw(canvas)
        said = caption or release.get("description") or ""
        small_print = textwrap.wrap(printable(" ".join([said, *canvas.remarks]).strip()), 125)
        heading = textwrap.wrap(label(labels.title(release) if title is None else title, 200), 75)
        drawn.suptitle("\n".join(heading), x=0.01, ha="left", fontweight="bold")
        drawn.supxlabel("\n".join(small_print), x=0.01, ha="left", fontsize=8, color=GREY)
        _fit(drawn, canvas, _WIDTH, 0.2 + 1.1 * height + 0.25 * len(heading) + 0.14 * len(small_print))
    return drawn


def render(release: Document, form: str, caption: str = "", title: str | None = None) -> bytes:
    """The figure as a file in one of `FORMATS`."""
    return _saved(figure(release, caption, title), form)


def bare_chart(release: Document) -> Chart | None:
    """For a page, which has its own title and notes. None for a lone number, or none at all."""
    if sum(map(is_ok, release["results"])) < (1 if has_intervals(release) else 2):
        return None
    with style.context(["default", _PLAIN_TEXT]):
        drawn = Figure(layout=ConstrainedLayoutEngine(wspace=0.06))
        canvas = Canvas(drawn, release)
        kind, height = _draw(canvas)
        _fit(drawn, canvas, _PAGE_WIDTH, height)
        return Chart(_saved(drawn, "svg"), f"{kind}: {labels.title(release)}.", list(canvas.remarks))


def _draw(canvas: Canvas) -> tuple[str, float]:
    """The kind of chart that suits the release, and its height in inches."""
    release = canvas.document
    statistic, by, rows = release["statistic"], group_columns(release), release["results"]
    if statistic == "count":  # totals would dwarf their parts
        rows = [row for row in rows if None not in row["group"].values()]
    groups = by_group(rows)
    if not any(map(is_ok, rows)):
        canvas.figure.text(0.5, 0.5, "Too little data for any estimate", ha="center", color=GREY)
        return "No chart", 1
    if (confidence := release.get("confidence")) is not None:
        canvas.remark(f"Lines or bands around the estimates are {labels.percent(confidence)}% intervals.")
    is_few = len(groups) <= len(COLORS)
    if statistic == "cdf" or (statistic == "quantile" and is_few and len(canvas.series) > len(COLORS)):
        return "Curves", lines.curves(canvas, groups)
    if statistic == "shares" and is_few:
        return "Stacked bars", areas.share_bars(canvas, groups)
    grid = Crossing.of(by, groups) if by else None
    if grid is None or not any(is_ok(row) for group in grid.cells.values() for row in group):
        return "Dot chart", dots.dots(canvas, groups)
    down, across = len(grid.outer), len(grid.inner)
    if grid.times and across > 1 and down <= _MOST_PANELS:
        drawn = "Line chart", lines.trends(canvas, grid)
    elif grid.is_grid and down <= _MOST_PANELS and across <= _MOST_PANEL_LINES and down * across <= 100:
        drawn = "Dot charts", dots.dot_panels(canvas, grid)
    elif grid.is_grid and down <= _MOST_HEAT_LINES and (grid.times or across <= _MOST_HEAT_LINES):
        drawn = "Heat map", areas.heat_map(canvas, grid)
    else:
        return "Dot chart", dots.dots(canvas, groups)
    if grid.totalled:
        canvas.remark(f"The chart shows the totals over {label(' and '.join(grid.totalled), 200)}.")
    return drawn


def _fit(drawn: Figure, canvas: Canvas, width: float, height: float) -> None:
    """Long names widen the figure, and leave the chart its room."""
    names = drawn.axes[0].get_yticklabels() if drawn.axes else []
    beside = [legend for legend in canvas.figure.legends if legend.get_title().get_text()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # missing glyphs are reported when the figure is saved
        pixels = sum(
            max((each.get_window_extent().width for each in side), default=0) for side in (names, beside)
        )
    drawn.set_size_inches(width + max(pixels / drawn.dpi - _ROOM_FOR_NAMES, 0), height)
    if canvas.document.get("preview"):
        look: Any = {"ha": "center", "va": "center", "rotation": 8, "fontweight": "bold", "alpha": 0.6}
        look["bbox"] = {"facecolor": "white", "alpha": 0.6, "linewidth": 0}
        drawn.text(0.5, 0.5, notes.PREVIEW, fontsize=18, color="#b00020", zorder=9, **look)


def _saved(drawn: Figure, form: str) -> bytes:
    file = io.BytesIO()
    with rc_context(_FILE_STYLE), warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        drawn.savefig(file, format=form, dpi=150, metadata=_NO_DATE.get(form))
    if form != "svg" and any("Glyph" in str(each.message) for each in seen):
        warnings.warn("the font lacks some characters of the labels: write SVG to keep them", stacklevel=3)
    return file.getvalue()
