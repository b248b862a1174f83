"""What a review board asks of a publication, for the workbook and the report alike."""

import json
import math
from decimal import Decimal
from statistics import median_low
from typing import TYPE_CHECKING, Any

from inlier._domains.value_type import MEASURABLE_KINDS
from inlier._result import contributions, wording
from inlier._result.document import OK, Document, Row, group_columns, value_fields
from inlier._result.rounding import CLOCK_KINDS, ShownValue, magnitude
from inlier._result.tabulation import Tabulation, by_group, has_intervals
from inlier._text import printable

if TYPE_CHECKING:
    from inlier._result.publication import Accuracy, Publication, PublishedTable

Facts = list[tuple[str, str]]

_NO_FIGURE = ShownValue("n/a")
# Each table states these in its own terms.
_STATED_ELSEWHERE = ("unit", "rows_per_unit", "groups_per_unit", "missing", "kinds", "weight", "max_weight")
_UNGROUPED: Document = {"by": [], "reference": None}
_QUANTILE_METHOD = (
    "drawn by the exponential mechanism, which favours values near the wanted rank, or read from a histogram "
    "with discrete Laplace noise. Small groups may borrow strength from a private outline of all groups "
    "together."
)
_METHODS = {
    "median": f"Each median is {_QUANTILE_METHOD}",
    "quantile": f"Each quantile is {_QUANTILE_METHOD}",
    "gap": f"A gap is the difference of two private medians. Each is {_QUANTILE_METHOD}",
    "interior-point": "Each value is drawn by the exponential mechanism, which favours values amid the "
    "records.",
    "threshold": "Each threshold is drawn by the exponential mechanism, which favours those that predict "
    "well.",
    "bounds": "A private median, then an end on each side of it, all drawn by the exponential mechanism.",
    "mean": "A sum of the clipped values over their count, each with discrete Laplace noise.",
    "cdf": "Private quantiles, refined by histograms with discrete Laplace noise and fitted to one rising "
    "curve.",
    "count": "Discrete Laplace noise is added to each count. Any totals are sums of the noisy counts.",
    "shares": "The edges of the bands are private quantiles. A histogram with discrete Laplace noise then "
    "counts "
    "each group in each band.",
}


def guarantee(publication: "Publication") -> Facts:
    privacy, charge = publication.privacy, publication.charge
    slack = "" if privacy.delta == "0" else ", give or take delta"
    if charge is not None:
        ledger = (
            f"Charge {charge.number} on {charge.ledger}, at {charge.time}. It left epsilon "
            f"{charge.remaining_epsilon} and delta {charge.remaining_delta}."
        )
    else:
        ledger = "Nothing was charged." if publication.preview_runs else "No ledger recorded this cost."
    reading = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in publication.data.items()
        if name not in _STATED_ELSEWHERE
    ]
    return _facts(
        (
            "Privacy unit",
            "Each row is protected alone. Someone with several rows is protected less."
            if privacy.unit is None
            else f"Each {privacy.unit} is protected, with all of their rows together.",
        ),
        (
            "Guarantee",
            f"Differential privacy with epsilon {privacy.epsilon} and delta {privacy.delta}, for all the "
            f"tables together: {wording.protected(privacy.unit, privacy.neighbors)} changes the chance of "
            "any "
            f"outcome by a factor of at most e to the power of epsilon{slack}.",
        ),
        (
            "Accounting",
            "The parts compose by zero-concentrated differential privacy (zCDP). Each part's epsilon is "
            "what it would cost alone, so those may add up to more than the whole."
            if privacy.accounting == "zcdp"
            else "The epsilons of the parts add up to no more than the whole.",
        ),
        ("Ledger", ledger),
        (
            "Layout and types",
            " ".join(dict.fromkeys(wording.schema(each.release) for each in publication.tables)),
        ),
        ("Headings", "; ".join(f'"{heading}" is {name}' for name, heading in publication.headings.items())),
        ("Source read with", "; ".join(reading)),
        ("Made", f"On {publication.date}, by inlier {publication.version}."),
    )


def split(publication: "Publication") -> Tabulation:
    """Each part of the budget, and how much of its table was withheld."""
    results = {table.name: _estimates(table.release) for table in publication.tables}
    lines, shown = [], 2 * any(results.values())  # a dry run has no results
    for part in publication.split:
        name = ("group names for " if part.purpose == "names" else "") + ", ".join(part.tables)
        rows = [row for each in part.tables for row in results.get(each, ()) if part.purpose == "table"]
        withheld = sum(row["status"] != OK for row in rows)
        counts = [_whole(len(rows)), _share(withheld / len(rows))] if rows else [_NO_FIGURE] * 2
        lines.append(
            [ShownValue(printable(name)), _share(part.share), _figure(part.epsilon, 4), *counts[:shown]]
        )
    return Tabulation.of(["Part", "share", "epsilon", *["estimates", "withheld"][:shown]], lines)


def terms(publication: "Publication", table: "PublishedTable") -> Facts:
    """One table's specification, and its methods note by topic."""
    document, rows = table.release, _estimates(table.release)
    parts = [part for part in publication.split if part.purpose == "table" and table.name in part.tables]
    withheld = sum(row["status"] != OK for row in rows)
    counted = f"{withheld:,} of {len(rows):,} estimates ({withheld / len(rows):.1%})." if rows else ""
    noise = [wording.noise(document), _widths(document)]
    return _facts(
        ("Estimated", wording.description(document)),
        ("Groups", f"{_groups(document)} {wording.margins(document) or ''}".strip()),
        ("Filters", wording.scope(document | _UNGROUPED).removeprefix(", where ") or "None"),
        ("Contribution bounds", " ".join([_bounds(document), *contributions.notes(document)])),
        ("Method", _METHODS.get(document["statistic"])),
        (
            "Budget",
            parts and f"{parts[0].share:.1%} of the whole, or epsilon {parts[0].epsilon:.4g} by itself.",
        ),
        ("Noise", " ".join(filter(None, noise))),
        ("Withheld", f"{counted} {wording.omissions(document)}".strip()),
    )


def _estimates(document: Document) -> list[Row]:
    """A curve counts once, however many points it has."""
    rows: list[Row] = document["results"]
    return [group[0] for group in by_group(rows)] if document["statistic"] == "cdf" else rows


def _groups(document: Document) -> str:
    if not (by := group_columns(document)):
        return "None."
    is_public = document.get("group_threshold") is None
    how = "a public list" if is_public else "chosen privately, by a threshold on noisy counts"
    return f"By {wording.listed(by, 'and')}: {how}."


def _bounds(document: Document) -> str:
    privacy = document["privacy"]
    if privacy.get("unit") is None:
        return "None: each row is a unit of its own."
    rows, groups = privacy["rows_per_unit"], privacy["groups_per_unit"]
    limits = f"{rows:,} record{'s' * (rows != 1)}"
    if group_columns(document):
        limits += " across all groups" if groups == 1 else f" in each of {groups:,} groups"
    return f"Each {privacy['unit']} counts for at most {limits}."


def _widths(document: Document) -> str | None:
    """The size of the noise on estimates, as far as the release shows it."""
    if not has_intervals(document):
        is_quantile = document["statistic"] in ("median", "quantile", "gap")
        return (
            "The noise on an estimate shrinks as its group grows. No intervals were asked for." * is_quantile
        )
    value_type = value_fields(document)["estimate"]
    ends = [(row.get("low"), row.get("high")) for row in document["results"] if row["status"] == OK]
    if not ends or value_type.kind not in MEASURABLE_KINDS:
        return None
    widths = [
        math.inf
        if low is None or high is None
        else float(magnitude(high, value_type)) - float(magnitude(low, value_type))
        for low, high in ends
    ]
    if not math.isfinite(width := median_low(widths)):
        return None
    unit = " days" if value_type.kind == "date" else " seconds" * (value_type.kind in CLOCK_KINDS)
    return f"The median width of an interval is {_figure(width, 2).text}{unit}."


def accuracy(bands: "list[Accuracy]") -> Tabulation:
    """A preview's error by size of cell."""
    lines = []
    for band in bands:
        size = f"{band.least:,} or more" if band.most is None else f"{band.least:,} to {band.most:,}"
        error = _NO_FIGURE if band.error is None else _figure(band.error, 3)
        lines.append(
            [
                ShownValue("empty" if band.most == 0 else size),
                _whole(band.cells),
                _share(band.published),
                ShownValue(printable(f"{error.text} {band.error_unit}")) if band.error_unit else error,
                _NO_FIGURE if band.relative_error is None else _share(band.relative_error),
            ]
        )
    return Tabulation.of(["Size of cell", "cells", "published", "median error", "relative error"], lines)


def _facts(*facts: tuple[str, Any]) -> Facts:
    return [(term, printable(text)) for term, text in facts if text]


def _whole(count: int) -> ShownValue:
    return ShownValue(f"{count:,}", Decimal(count))


def _share(share: float) -> ShownValue:
    return ShownValue(f"{share:.1%}", Decimal(f"{share:.3f}"))


def _figure(number: float, digits: int) -> ShownValue:
    rounded = Decimal(f"{number:.{digits}g}")
    return ShownValue(f"{rounded:,f}", rounded)
