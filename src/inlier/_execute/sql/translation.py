"""A record plan as one query on the cells of a table.

The records are a relation with the columns `series_columns` (keys k0, k1, ..., then label), the code v,
if it is weighted the copies w, and with a unit opens_unit, which adds up to each group's units.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from inlier._execute.sql.bounding import Dealer
from inlier._execute.sql.combining import combined
from inlier._execute.sql.derivation import Derivation, tokens_of
from inlier._execute.sql.dialect import Dialect, Shipment, Statement, Storage, storage_of
from inlier._execute.sql.tokens import Tokens
from inlier._query.plan import RecordPlan
from inlier._query.terms import Read


class Translation:
    """A plan in one engine's SQL. `cells` gives the column of the relation of cells that holds each read."""

    def __init__(self, dialect: Dialect, plan: RecordPlan, cells: Mapping[Read, Tokens]) -> None:
        self.dialect, self.plan, self._cells = dialect, plan, cells
        self.value_type, self.storage = plan.value_type, storage_of(plan.value_type)
        self.has_unit, self.has_label = plan.unit is not None, plan.label is not None
        self.is_weighted = plan.is_weighted
        self.public_keys = (plan.keys or ()) if plan.by else ((),)
        self.keys = [tokens_of(term, cells) for term in plan.by]
        self._key_names = [f"k{index}" for index in range(len(self.keys))]
        fields = {"v": plan.value, "u": plan.unit, "weight": plan.weight}
        self._fields = dict(zip(self._key_names, plan.by, strict=True))
        self.series_columns: dict[str, Storage] = self._storages()
        self.series_columns |= {"label": "integer"} if self.has_label else {}
        self._fields |= {name: term for name, term in fields.items() if term is not None}

    def _storages(self) -> dict[str, Storage]:
        return {name: tokens_of(term, self._cells).storage for name, term in self._fields.items()}

    @property
    def record_columns(self) -> dict[str, Storage]:
        counts = ["w"] * self.is_weighted + ["opens_unit"] * self.has_unit
        return self.series_columns | {"v": self.storage} | dict.fromkeys(counts, "integer")

    def records(self, statement: Statement, cells: str, secret: bytes) -> str:
        """The query for the records, given the relation of cells."""
        plan, rows = self.plan, self._kept(statement, cells)
        if plan.combine is not None:
            columns = self.series_columns | self._storages()
            rows = combined(rows, columns, self._key_names, plan, self.dialect)
        if self.has_unit or plan.weight is not None:
            rows = Dealer(plan, self.dialect, self._key_names, statement, secret).records(rows)
        code, (least, greatest) = "v", self.value_type.limits() or (None, None)
        for function, bound, limit in (("greatest", plan.lower, least), ("least", plan.upper, greatest)):
            if bound not in (None, limit):
                code = f"{function}({code}, {statement.value(bound, self.storage)})"
        computed = {"v": code}
        listed = ", ".join(f"{computed.get(name, name)} AS {name}" for name in self.record_columns)
        return f"SELECT * FROM (SELECT {listed} FROM ({rows}) AS kept) AS clamped"

    def _kept(self, statement: Statement, cells: str) -> str:
        """The rows that pass every filter, lack no field, and have a listed key and class."""
        plan, derivation = self.plan, Derivation(self.dialect, statement, self._cells, cells)
        fields = {name: derivation.shared(term) for name, term in self._fields.items()}
        columns = [f"{field} AS {name}" for name, field in fields.items()]
        tests = [*(f"{field} IS NOT NULL" for field in fields.values()), *map(derivation.of, plan.keep)]
        joins = {}
        if self.keys and plan.keys is not None:
            on = " AND ".join(f"{fields[name]} = declared.{name}" for name in self._key_names)
            table = statement.table(_listed(self._key_names, self.keys, plan.keys))
            joins["declared"] = f"JOIN {table} AS declared ON {on}"
        if plan.label is not None:
            label = tokens_of(plan.label, self._cells)
            classes = {
                token: number
                for number, spellings in enumerate(plan.classes)
                for token in map(label.find, spellings)
                if token is not None
            }
            table = statement.table(
                {"class": (label.storage, [*classes]), "label": ("integer", [*classes.values()])}
            )
            joins["classes"] = f"JOIN {table} AS classes ON {derivation.shared(plan.label)} = classes.class"
            columns.append("classes.label")
        hint = f"/*+ BROADCAST({', '.join(joins)}) */" if joins else ""
        return (
            f"SELECT {hint} {', '.join(columns)} FROM {derivation.relation()} AS cells "
            f"{' '.join(joins.values())} WHERE {' AND '.join(tests)}"
        )


def _listed(names: Sequence[str], columns: Sequence[Tokens], spellings: Sequence[Sequence[str]]) -> Shipment:
    """A table of distinct rows, so that a join on it filters and never repeats."""
    found = (tuple(map(Tokens.find, columns, row)) for row in spellings)
    rows: list[tuple[Any, ...]] = list(dict.fromkeys(row for row in found if None not in row))
    return {name: (columns[at].storage, [row[at] for row in rows]) for at, name in enumerate(names)}
