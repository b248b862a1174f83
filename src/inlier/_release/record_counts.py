"""The `count` of each result: records, though mechanisms count copies (docs/proofs/capping.md)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from inlier._mechanisms import noise
from inlier._mechanisms.cells.routes import Counted
from inlier._mechanisms.margins import Margins, Total, fitted_counts
from inlier._query.plan import ContributionBound, RecordPlan
from inlier._query.source import Connection
from inlier._questions import Key
from inlier._random import Randomness
from inlier._result.document import Row


def in_records(rows: list[Row], scale: int) -> list[Row]:
    """Post-processing of the released counts of copies."""
    if scale == 1:
        return rows
    counts = {row["group"]: round(Fraction(row["count"], scale)) for row in rows if None not in row["group"]}
    rows = [
        row | {"count_noise": row["count_noise"] / scale} if "count_noise" in row else row for row in rows
    ]
    totals = _with_totals(counts, _has_margins(rows))
    return [row | {"count": totals[row["group"]][0]} for row in rows]


def recounted(
    rows: list[Row], plan: RecordPlan, epsilon: Fraction, connection: Connection, random: Randomness
) -> list[Row]:
    """The rows with epsilon-DP counts of unweighted records, since weighted copies do not tell those."""
    bound = ContributionBound(plan.bound.rows, plan.bound.groups)
    with connection.open(replace(plan, weight=None, bound=bound), random.secret()) as snapshot:
        sizes = {group.key: sum(group.counts) for group in snapshot.groups}
    keys = list(dict.fromkeys(row["group"] for row in rows if None not in row["group"]))
    rate = epsilon / bound.in_all
    noisy = noise.noisy_counts([sizes.get(key, 0) for key in keys], rate, random)
    counts = published_counts(keys, Counted(noisy, rate), margins=_has_margins(rows))
    return [
        row | {"count": count, "count_noise": count_noise}
        for row in rows
        for count, count_noise in [counts[row["group"]]]
    ]


def published_counts(keys: Sequence[Key], noisy: Counted, *, margins: bool) -> dict[Total, tuple[int, float]]:
    """For each group, and with `margins` each total, a count of at least 0 and the size of its noise."""
    counts = fitted_counts(noisy.counts) if margins else [max(count, 0) for count in noisy.counts]
    return {
        key: (count, noise.standard_deviation(noisy.rate, parts))
        for key, (count, parts) in _with_totals(dict(zip(keys, counts, strict=True)), margins).items()
    }


def _with_totals(counts: Mapping[Key, int], has_margins: bool) -> Mapping[Total, tuple[int, int]]:
    """For each group and any totals, its count and how many groups that is the sum of."""
    if not has_margins:
        return {key: (count, 1) for key, count in counts.items()}
    margins = Margins(list(counts))
    sums = margins.summed(np.array(list(counts.values()), object)).tolist()
    return dict(zip(margins.keys, zip(sums, margins.parts.tolist(), strict=True), strict=True))


def _has_margins(rows: Sequence[Row]) -> bool:
    return any(None in row["group"] for row in rows)
