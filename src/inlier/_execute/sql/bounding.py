"""Contribution bounding: share a unit's copies among its rows, or keep some (docs/proofs/capping.md)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from inlier._execute.sql.dialect import Dialect, Statement
from inlier._query.plan import RecordPlan


@dataclass(frozen=True)
class Dealer:
    """For rows with the value v, the `keys`, and any unit u, label and weight."""

    plan: RecordPlan
    dialect: Dialect
    keys: Sequence[str]
    statement: Statement
    secret: bytes

    # Bound when first used, since engines refuse a parameter that a query lacks.
    @cached_property
    def _key(self) -> str:
        return self.statement.value(self.secret, "bytes")

    def records(self, rows: str) -> str:
        """The rows that get copies. They gain that number, w, if weighted, and with a unit, opens_unit.

        These depend on a unit's own rows and the secret alone, so every evaluation gives the same records.
        """
        if self.plan.unit is None:
            return self._weighed(rows, str(self.plan.bound.scale))
        # The cell's place among its unit's cells, from 0.
        place = "0"
        if self.keys:
            # Cells that all get a share are only counted, and then any order does.
            is_drawn = self.plan.counts_units or not self.plan.is_weighted
            order = ", ".join([self._hashed(1, "u", *self.keys), *self.keys] if is_drawn else self.keys)
            place = f"dense_rank() OVER (PARTITION BY u ORDER BY {order}) - 1"
        rows = self._with(rows, f"{place} AS place")
        return self._shared(rows) if self.plan.is_weighted else self._sampled(rows)

    def _shared(self, rows: str) -> str:
        most_rows, groups, scale, _ = self.plan.bound.in_64_bits()
        seats = f"CAST({scale} AS {self.dialect.types['integer']})"
        if self.keys:
            rows = self._with(rows, "max(place) OVER (PARTITION BY u) + 1 AS cells")
            seats = self.dialect.divided(f"({seats} * least(cells, {groups}))", "cells")
        order, opens_unit = None, "0"
        if self.plan.counts_units:  # A cell has a copy if its heaviest row does.
            order = "v" if self.plan.weight is None else "weight DESC"
            opens_unit = f"CASE WHEN turn = 1 AND place < {groups} THEN 1 ELSE 0 END"
        rows = self._numbered(rows, order)
        each = self.dialect.divided(f"({seats} * least(cell_rows, {most_rows}))", "cell_rows")
        return self._weighed(self._with(rows, f"{opens_unit} AS opens_unit"), each)

    def _weighed(self, rows: str, copies: str) -> str:
        if self.plan.weight is not None:
            most = self.statement.value(self.plan.bound.weight, "float")
            # An engine may compute this before it drops the rows whose weights are negative.
            share = f"least(greatest(weight, 0), {most}) / {most}"
            copies = self.dialect.truncated(f"({share}) * {copies}")
        return f"SELECT * FROM ({self._with(rows, f'{copies} AS w')}) AS r WHERE w > 0"

    def _sampled(self, rows: str) -> str:
        most_rows, groups, _, _ = self.plan.bound.in_64_bits()
        order = "v" if self.plan.label is None else "v, label"
        rows = self._numbered(f"SELECT * FROM ({rows}) AS r WHERE place < {groups}", order)
        offset = self.dialect.fraction(self._hashed(0, "u", *self.keys))
        rows = self._with(rows, f"{offset} AS dither, least(cell_rows, {most_rows}) AS kept")
        rows = self._with(rows, f"{self._filled('turn - 1')} AS earlier, {self._filled('turn')} AS filled")
        opens_unit = "CASE WHEN earlier = 0 THEN 1 ELSE 0 END"
        return f"SELECT *, {opens_unit} AS opens_unit FROM ({rows}) AS r WHERE filled > earlier"

    def _filled(self, turn: str) -> str:
        """How many rows a cell keeps, up to this one."""
        so_far = f"CAST({turn} AS {self.dialect.types['float']})"
        return f"least({self.dialect.truncated(f'dither + kept * {so_far} / cell_rows')}, kept)"

    def _numbered(self, rows: str, order: str | None) -> str:
        """The rows with their cell's size and, given an order, their turn in it, from 1."""
        if self.plan.combine is not None:
            return self._with(rows, "1 AS cell_rows, 1 AS turn")
        cell = f"PARTITION BY {', '.join(['u', *self.keys])}"
        if order is None:
            return self._with(rows, f"count(*) OVER ({cell}) AS cell_rows")
        cell += f" ORDER BY {order}"
        size = f"count(*) OVER ({cell} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
        return self._with(rows, f"{size} AS cell_rows, row_number() OVER ({cell}) AS turn")

    def _hashed(self, purpose: int, *names: str) -> str:
        return self.dialect.hashed(self._key, str(purpose), *names)

    def _with(self, rows: str, added: str) -> str:
        return f"SELECT *, {added} FROM ({rows} {self.dialect.fence}) AS r"
