"""Rows to records: tidied, filtered and numbered by group, but not yet capped.

A frame of records has the column `code`, and as the plan needs them `unit`, `weight`, `group` and `label`.
"""

import polars as pl

from inlier._execute.polars.terms import Rows, holds
from inlier._query.plan import RecordPlan
from inlier._query.terms import Named, Term
from inlier._questions import Key
from inlier._readers.memory.polars_codes import by_distinct_value


class GroupNumbers:
    """Numbers the keys as they turn up. That shows the order of rows, so no result may depend on it."""

    def __init__(self, plan: RecordPlan) -> None:
        self._is_closed = plan.keys is not None or not plan.by
        self.keys: list[Key] = sorted(set(plan.keys or ())) if plan.by else [()]
        self._numbers = {key: number for number, key in enumerate(self.keys)}
        self._known: pl.DataFrame | None = None
        self._by = plan.by

    def of(self, keys: pl.DataFrame) -> pl.Series:
        """The number of each row of keys, none of which is null; null for a key that was not declared."""
        if self._known is None:
            self._known = self._numbered(keys.unique())
        found = self._look_up(keys, self._known)
        if found["known"].has_nulls():
            self._known = pl.concat(
                [self._known, self._numbered(keys.filter(found["known"].is_null()).unique())]
            )
            found = self._look_up(keys, self._known)
        return found["group"]

    @staticmethod
    def _look_up(keys: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
        return keys.join(known, on=keys.columns, how="left", maintain_order="left")

    def _keys_of(self, distinct: pl.DataFrame) -> list[Key]:
        columns = (
            map(term.naming.key, column) if isinstance(term, Named) else column.cast(pl.String).to_list()
            for term, column in zip(self._by, distinct, strict=True)
        )
        return list(zip(*columns, strict=True))

    def _numbered(self, distinct: pl.DataFrame) -> pl.DataFrame:
        spellings = self._keys_of(distinct)
        if not self._is_closed:
            for key in spellings:
                if key not in self._numbers:
                    self._numbers[key] = len(self.keys)
                    self.keys.append(key)
        numbers = pl.Series([self._numbers.get(key) for key in spellings], dtype=pl.UInt32)
        return distinct.with_columns(group=numbers, known=True)


def records_of(rows: Rows, plan: RecordPlan, groups: GroupNumbers) -> pl.DataFrame:
    """Whether a row becomes a record, and which, depends on that row alone."""
    columns = {"code": rows.values(plan.value)}
    if plan.unit is not None:
        columns["unit"] = rows.values(plan.unit)
    if plan.weight is not None:
        columns["weight"] = rows.values(plan.weight)
    if plan.label is not None:
        labels = _keys(plan.label, rows)
        first, second = (holds(labels, spellings) for spellings in plan.classes)
        columns["label"] = pl.select(pl.when(first).then(0).when(second).then(1).cast(pl.UInt8)).to_series()
    key_columns = {f"key{at}": rows.values(key) for at, key in enumerate(plan.by)}
    records = pl.DataFrame(columns | key_columns)
    if plan.keep:
        records = records.filter(*(rows.values(test) for test in plan.keep))
    records = _complete(records)
    if not key_columns:
        return records
    return _complete(records.select(*columns, group=groups.of(records.select(*key_columns))))


def _keys(term: Term, rows: Rows) -> pl.Series:
    values = rows.values(term)
    if not isinstance(term, Named):
        return values
    return by_distinct_value(values, lambda codes: pl.Series(map(term.naming.key, codes), dtype=pl.String))


def _complete(records: pl.DataFrame) -> pl.DataFrame:
    return records.drop_nulls() if any(column.has_nulls() for column in records) else records
