"""The order of a release's rows, which depends on their keys alone."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from inlier._domains.exact_values import is_numeral
from inlier._result.document import Row

_DIGITS = re.compile(r"([0-9]+)")


def in_order(rows: Sequence[Row], declared: Mapping[int, Sequence[str]]) -> list[Row]:
    """By key, with totals after their parts. `declared` has the order of the `by` columns that have one."""
    ranks: list[dict[str | None, int]] = []
    for place, parts in enumerate(zip(*(row["group"] for row in rows), strict=True)):
        given = declared.get(place, ())
        others = sorted(set(parts) - {*given, None}, key=natural_order)
        ranks.append({part: rank for rank, part in enumerate([*given, *others, None])})
    return sorted(rows, key=lambda row: [rank[part] for rank, part in zip(ranks, row["group"], strict=True)])


def natural_order(part: str) -> tuple[Any, ...]:
    """Numbers by value and first, then text, in which "ward 2" comes before "ward 10"."""
    return (0, Decimal(part), part) if is_numeral(part) else (1, _runs(part), part)


def _runs(text: str) -> list[Any]:
    # Runs of digits fall at the odd places, so like is always compared with like.
    return [Decimal(run) if place % 2 else run for place, run in enumerate(_DIGITS.split(text.casefold()))]
