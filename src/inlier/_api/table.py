"""A table in, releases out: groups, people, statuses and a budget."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Self

from inlier._accounting import Budget
from inlier._api.checks import (
    ColumnOptions,
    Contributions,
    check_public,
    checked_columns,
    checked_contributions,
)
from inlier._api.requests import checked_switch, quantiles_for, request_for
from inlier._api.sources import source_for
from inlier._domains.value_type import Kind
from inlier._parameters import Neighbors, Number, Privacy, checked_count, checked_privacy
from inlier._query.source import Source
from inlier._release import quantiles, summaries
from inlier._release.counts import Count
from inlier._release.gaps import Gap
from inlier._release.job import Request
from inlier._release.runner import PreparedRun, prepared_run
from inlier._release.shares import Shares
from inlier._release.spending import checked_budget
from inlier._release.statistic import Statistic
from inlier._result import Release


def protect(
    source: Any,
    *,
    unit: str | None = None,
    rows_per_unit: int | Literal["auto"] = 1,
    groups_per_unit: int | Literal["auto"] = 1,
    weight: str | None = None,
    max_weight: Number | None = None,
    missing: Mapping[str, Any] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    budget: Budget | None = None,
) -> "Table":
    """A table whose statistics are private releases. Nothing is read until one is asked for.

    Args:
        source: A file, folder or glob, a Polars, pandas or Arrow table, a dict of columns, a DuckDB
            relation, a Spark DataFrame, `inlier.file(...)` or `inlier.sql(...)`. It is never changed.
        unit: The column that says whose row each is. Without it each row is protected alone, which is
            right only if nobody has two. Rows with no id are dropped.
        rows_per_unit: The most rows that a unit counts for in each group; one with more is scaled down.
            1 describes the typical unit. "auto" describes the typical row, with a bound chosen privately.
        groups_per_unit: The most groups in which a unit counts in full, or "auto". Noise grows with the
            product of the two bounds, and each "auto" takes a tenth of a release's epsilon.
        weight: A column or expression of survey weights. Rows with no weight above 0 are dropped.
        max_weight: A public bound that larger weights are lowered to. Without it, one is chosen privately.
        missing: The codes that mean missing in each column, wherever it is used: {"income": [-9, 99999]}.
        kinds: How to read operands, keys and ids, if not as their dtypes say or as detected:
            {"admitted": "date"}.
        budget: Charged with the whole cost of each release, before any noise is drawn.
    """
    contributions = checked_contributions(unit, rows_per_unit, groups_per_unit, weight, max_weight)
    return Table._of(source, contributions, checked_columns(missing, kinds), checked_budget(budget))


class Table:
    """What `inlier.protect` returns. Each method makes one `Release`, and spends its own epsilon.

    `quantile` explains the options that the methods share.
    """

    _source: Source
    _origin: object  # as it was given
    _contributions: Contributions
    _columns: ColumnOptions
    _budget: Budget | None
    _drafts: list[tuple[Request, Privacy]] | None = None

    def __init__(self) -> None:
        raise TypeError("a Table comes from inlier.protect(source)")

    @classmethod
    def _of(
        cls, source: object, contributions: Contributions, columns: ColumnOptions, budget: Budget | None
    ) -> Self:
        table = cls.__new__(cls)
        table._source, table._origin = source_for(source), source
        table._contributions, table._columns, table._budget = contributions, columns, budget
        return table

    def quantile(
        self,
        column: str,
        q: Number | Sequence[Number],
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        margins: bool = False,
        confidence: Number | None = None,
        sampling: bool = False,
    ) -> Release:
        """Private quantiles of a column, each with a status and a noisy count. No bounds are needed.

        Args:
            column: A column, or an expression such as "discharged - admitted".
            q: A level between 0 and 1, or several. They share the budget, and never cross.
            epsilon: The privacy loss of the whole release, all groups included.
            delta: Needed to choose group names privately. It also helps with long text.
            neighbors: "add-remove" or "replace": how neighbouring tables differ by one unit.
            lower, upper: Public hints. Values are clamped to them, and answers lie within them.
            kind: How to read the column's cells, if not as its dtype says or as detected.
            by: Columns or expressions to group by. They need `keys` or a `delta` above 0.
            keys: The groups, declared public: a list (of tuples, for several columns), a table, a path,
                or a mapping from each of `by` to its values, which declares all their combinations.
            where: Keeps the rows that pass: "age >= 65 and ward in ('A', 'B')", or {"year": [2023, 2024]}.
            combine: Makes one value of each unit's rows in each group, such as the sum of a person's pay.
            margins: Adds a total for every combination of `by`, down to the grand total, on the same charge.
            confidence: Adds an interval at this level to each estimate. It covers the privacy noise.
                Statistics that have no interval take only None.
            sampling: Widens the intervals to cover the population that the records were drawn from.
        """
        return self._release(quantiles_for("quantile", q, confidence, margins, sampling), locals())

    def median(
        self,
        column: str,
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        margins: bool = False,
        confidence: Number | None = None,
        sampling: bool = False,
    ) -> Release:
        """A private median. The options are those of `quantile`."""
        return self._release(quantiles_for("median", "1/2", confidence, margins, sampling), locals())

    def interior_point(
        self,
        column: str,
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: None = None,
    ) -> Release:
        """A private value between the smallest and the largest record."""
        return self._release(quantiles.InteriorPoint(), locals())

    def bounds(
        self,
        column: str,
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: None = None,
    ) -> Release:
        """A private range that holds nearly all the records, for clipping in other tools."""
        return self._release(summaries.BOUNDS, locals())

    def mean(
        self,
        column: str,
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: None = None,
    ) -> Release:
        """A private mean of the values clipped to a private range or to the hints, and that range."""
        return self._release(summaries.MEAN, locals())

    def cdf(
        self,
        column: str,
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: None = None,
    ) -> Release:
        """The share of records at or below each of many privately chosen values. It never decreases."""
        return self._release(summaries.CDF, locals())

    def threshold(
        self,
        column: str,
        *,
        label: str,
        epsilon: Number,
        classes: Any = None,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: None = None,
    ) -> Release:
        """The private cut in a column that best predicts a label, and the side that predicts positive.

        Args:
            label: The column to predict.
            classes: Its negative value and then its positive one; either may be a list. The default is
                false or 0, then true or 1. Rows with any other label are dropped.
        """
        return self._release(summaries.THRESHOLD, locals())

    def count(
        self,
        *,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        by: str | Sequence[str] | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        margins: bool = False,
    ) -> Release:
        """The private number of units in each group, or of rows if there is no unit. It is never weighted.

        A unit counts once in each of up to `groups_per_unit` groups. With `margins`, every total is the sum
        of the groups listed under it. The options are those of `quantile`.
        """
        return self._release(Count(checked_switch(margins, "margins")), locals())

    def gap(
        self,
        column: str,
        *,
        by: str | Sequence[str],
        reference: Any,
        epsilon: Number,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: Number | None = None,
        sampling: bool = False,
    ) -> Release:
        """How far each group's private median lies below that of a reference group, as in a pay gap.

        `estimate` is the reference's median less the group's, and `relative` is that over the reference's.
        With `confidence`, both get an interval. The other options are those of `quantile`.

        Args:
            reference: The group to compare with: "M", or a tuple for several columns. A mapping of only some
                of `by`, such as {"sex": "M"}, compares within each combination of the others.
        """
        return self._release(Gap(quantiles_for("median", "1/2", confidence, False, sampling)), locals())

    def shares(
        self,
        column: str,
        *,
        by: str | Sequence[str],
        epsilon: Number,
        bands: int = 4,
        delta: Number = 0,
        neighbors: Neighbors = "add-remove",
        lower: Any = None,
        upper: Any = None,
        kind: Kind | None = None,
        keys: Any = None,
        where: str | Mapping[str, Any] | None = None,
        combine: Literal["sum", "mean", "min", "max", "count"] | None = None,
        confidence: None = None,
    ) -> Release:
        """Each group's private share of each band of all the records, such as of each pay quartile.

        The shares of a band add up to 1. The other options are those of `quantile`.

        Args:
            bands: How many bands, of equally many records. Band 1 has the lowest values.
        """
        return self._release(Shares(checked_count(bands, "bands")), locals())

    def _release(self, statistic: Statistic, arguments: Mapping[str, Any]) -> Release:
        """`arguments` are those of the public method, by name."""
        privacy = checked_privacy(arguments["epsilon"], arguments["delta"], arguments["neighbors"])
        check_public(arguments["keys"], self._origin)
        request = request_for(statistic, self._contributions, self._columns, privacy, arguments)
        if self._drafts is not None:
            self._drafts.append((request, privacy))
            return Release({})
        with self._prepared([request], privacy) as run:
            return Release(*run.release())

    def _draft(self, method: str, **arguments: Any) -> tuple[Request, Privacy]:
        """What a public method would ask for. Its arguments are checked, and nothing is read."""
        twin = copy.copy(self)
        twin._drafts = []
        getattr(twin, method)(**arguments)
        return twin._drafts[0]

    def _prepared(self, requests: Sequence[Request], privacy: Privacy) -> AbstractContextManager[PreparedRun]:
        return prepared_run(self._source, requests, privacy, self._budget)

    def __repr__(self) -> str:
        # Nothing of the source: its path or URL may hold a password.
        unit, rows, groups, weight, _ = self._contributions
        protected = (
            "each row" if unit is None else f"{unit=}, rows_per_unit={rows!r}, groups_per_unit={groups!r}"
        )
        return f"<Table protecting {protected}{f', {weight=}' * (weight is not None)}>"
