"""How near a preview's runs come to the exact answers on the stand-in, by size of cell."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from inlier._domains.value_type import MEASURABLE_KINDS, NUMERIC_KINDS, ValueType
from inlier._result.document import OK, Document, Row, code_of, value_fields
from inlier._result.publication import Accuracy
from inlier._result.rounding import SECONDS_IN, magnitude

_SIZES = (0, 1, 20, 50, 100, 300, 1000)  # where each band of sizes starts
_LEVEL_FIELDS = ("q", "bound", "band")


class _Trial(NamedTuple):
    published: bool
    error: float | None = None
    relative_error: float | None = None


def accuracy(exact: Document, runs: Sequence[Document]) -> list[Accuracy]:
    """A cell that a run does not name counts as withheld."""
    value_type, truths = value_fields(exact)["estimate"], _by_cell(exact)
    trials: dict[int, list[_Trial]] = defaultdict(list)
    groups: dict[int, set[Any]] = defaultdict(set)
    for run in runs:
        found = _by_cell(run)
        for cell, truth in truths.items():
            band = bisect_right(_SIZES, truth[0]["count"]) - 1
            groups[band].add(cell[0])
            trials[band].append(_trial(exact, value_type, truth, found.get(cell, [])))
    return [_summary(band, len(groups[band]), trials[band], value_type) for band in sorted(trials)]


def _by_cell(document: Document) -> dict[tuple[Any, ...], list[Row]]:
    """One row for each cell and level, or all the points of a curve."""
    cells = defaultdict(list)
    for row in document["results"]:
        cells[tuple(row["group"].values()), *map(row.get, _LEVEL_FIELDS)].append(row)
    return cells


def _trial(exact: Document, value_type: ValueType, truth: list[Row], rows: list[Row]) -> _Trial:
    if not rows or rows[0]["status"] != OK:
        return _Trial(False)
    # Any value inside the range is a right interior point.
    if truth[0]["status"] != OK or exact["statistic"] == "interior-point":
        return _Trial(True)
    if exact["statistic"] == "cdf":
        return _Trial(True, _largest_gap(value_fields(exact)["at"], truth, rows))
    if (true := _number(truth[0]["estimate"], value_type)) is None:
        return _Trial(True)
    error = abs((_number(rows[0]["estimate"], value_type) or 0) - true)
    if not math.isfinite(error):
        return _Trial(True)
    has_zero = value_type.kind in (*NUMERIC_KINDS, "duration")
    return _Trial(True, error, error / abs(true) if true and has_zero else None)


def _largest_gap(value_type: ValueType, truth: list[Row], rows: list[Row]) -> float:
    def code(row: Row) -> Any:
        return code_of(row["at"], value_type)

    codes, shares = list(map(code, truth)), [0.0, *(row["estimate"] for row in truth)]
    return float(max(abs(row["estimate"] - shares[bisect_right(codes, code(row))]) for row in rows))


def _number(value: Any, value_type: ValueType) -> float | None:
    """A value on a line, with times in seconds. None for text."""
    if value_type.kind not in MEASURABLE_KINDS:
        return None
    return float(magnitude(value, value_type)) * (SECONDS_IN["days"] if value_type.kind == "date" else 1)


def _summary(band: int, cells: int, trials: list[_Trial], value_type: ValueType) -> Accuracy:
    errors = [trial.error for trial in trials if trial.error is not None]
    relative = [trial.relative_error for trial in trials if trial.relative_error is not None]
    error, unit = median(errors) if errors else None, ""
    if error is not None and value_type.kind not in NUMERIC_KINDS:
        fits = (name for name, seconds in SECONDS_IN.items() if error >= seconds or value_type.kind == "date")
        unit = next(fits, "seconds")
        error /= SECONDS_IN[unit]
    return Accuracy(
        least=_SIZES[band],
        most=_SIZES[band + 1] - 1 if band + 1 < len(_SIZES) else None,
        cells=cells,
        published=sum(trial.published for trial in trials) / len(trials),
        error=error,
        relative_error=median(relative) if relative and math.isfinite(median(relative)) else None,
        error_unit=unit,
    )
