"""The queries that read the records. Each is one pass, however many series and questions it carries."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from inlier._domains.value_type import Code
from inlier._execute.sql.cuts import Cutting, ResultRow, SeriesKey, cell_of, child_of, leaf_slot, search_tree
from inlier._execute.sql.dialect import Shipment, Statement, Storage
from inlier._execute.sql.translation import Translation
from inlier._questions import ClippedSum

_NODE_CUTS = 15
_LIMB = 10**20
# Whether a run, at the ranks through - n .. through - 1, holds one of range(low, high, step).
_HOLDS_WANTED = (
    "CASE WHEN through > low AND through - n < high "
    "THEN (least(through, high) - 1 - low) % step < least(through, high) - through + n ELSE FALSE END"
)


class Pass:
    """One query on `records`, a relation that `statement` knows."""

    def __init__(self, plan: Translation, statement: Statement, records: str) -> None:
        self._plan, self._dialect, self._statement, self._records = plan, plan.dialect, statement, records
        self._series_columns = plan.series_columns
        self._record = "v, w" if plan.is_weighted else "v"
        self._copies = "CAST(sum(w) AS BIGINT)" if plan.is_weighted else "count(*)"
        self._checksum = self._dialect.checksum("v")

    @property
    def _totals(self) -> str:
        return f"{self._copies} AS n, {self._checksum} AS checksum"

    def pooled(self, members: Sequence[SeriesKey] | None) -> "Pass":
        """The same query on the records of these series, or of all, told apart by their label alone."""
        columns: dict[str, Storage] = {"label": "integer"} if self._plan.has_label else {}
        pool = Pass(self._plan, self._statement, self._records)
        pool._series_columns = columns
        if members is not None:
            listed = ", ".join([*(f"records.{name}" for name in columns), self._record])
            pool._records = f"(SELECT /*+ BROADCAST(members) */ {listed} FROM {self._among(members)})"
        return pool

    def census(self) -> list[ResultRow]:
        """For each series: its tokens, then the other fields of its `SeriesTotals`."""
        units = "CAST(sum(opens_unit) AS BIGINT)" if self._plan.has_unit else "count(*)"
        squares = (
            f"sum(CAST(w AS {self._dialect.types['float']}) * w)" if self._plan.is_weighted else "count(*)"
        )
        totals = f"{self._totals}, {units} AS units, count(*) AS records, {squares} AS squares"
        return self._statement.fetch(self._by_series(totals))

    def whole(self) -> list[ResultRow]:
        """For each series: its tokens, copies and checksum, and arrays of its codes and any weights."""
        columns: dict[str, Storage] = {"v": self._plan.storage}
        columns |= {"w": "integer"} if self._plan.is_weighted else {}
        query = self._by_series(f"{self._totals}, {self._statement.packed(columns)} AS packed")
        return self._statement.unpack(query, columns)

    def _by_series(self, aggregates: str) -> str:
        names = list(self._series_columns)
        grouping = f"GROUP BY {', '.join(names)}" if names else "HAVING count(*) > 0"
        return f"SELECT {', '.join([*names, aggregates])} FROM {self._records} AS records {grouping}"

    def tally(self, members: Sequence[SeriesKey], cuts: Sequence[Code]) -> list[ResultRow]:
        """As `count` does, where every series has the same cuts."""
        cell = cell_of([self._statement.value(cut, self._plan.storage) for cut in cuts], 0, len(cuts))
        listed = f"series, {self._record}, {cell} AS cell"
        located = f"SELECT /*+ BROADCAST(members) */ {listed} FROM {self._among(members)}"
        return self._statement.fetch(self._grouped(located, "cell"))

    def _among(self, members: Sequence[SeriesKey]) -> str:
        """The records of these series, each with its index among them as `series`."""
        rows = [(*tokens, at) for at, tokens in enumerate(members)]
        return self._joined(_table({**self._series_columns, "series": "integer"}, rows), "members")

    def count(self, cuttings: Sequence[Cutting]) -> list[ResultRow]:
        """For each cell with a record: (index in `cuttings`, cell, records, checksum)."""
        return self._statement.fetch(self._grouped(self._located(cuttings), "cell"))

    def _grouped(self, located: str, keys: str) -> str:
        # Engines hash even a constant key, for every row.
        series, grouping = ("series", f"series, {keys}") if self._series_columns else ("0", keys)
        listed = f"{series} AS series, {keys}, {self._totals}"
        return f"SELECT {listed} FROM ({located}) AS located GROUP BY {grouping}"

    def select(self, cuttings: Sequence[Cutting]) -> list[ResultRow]:
        """The runs that hold a wanted rank, and those that reach the series' size.

        A run is one code of an opened gap, or else a whole cell, whose code is null. Each is (index in
        `cuttings`, cell, code, records, records up to and in it, checksum of those). Only opened gaps are
        sorted.
        """
        if all(cutting.stride > 1 for cutting in cuttings):
            self._checksum = "0"  # A sample gives no answer, so nothing is verified.
        runs = (
            "SELECT series, cell, code, checksum, size, low, high, step, "
            f"CASE WHEN code IS NULL THEN n ELSE n * stride END AS n FROM ({self._spanned(cuttings)}) AS runs"
        )
        so_far = _so_far("cell, code")
        # Floats count exactly up to 2**53, and add much faster than the wide type that sums integers.
        term = "n" if self._plan.is_weighted else f"CAST(n AS {self._dialect.types['float']})"
        through = f"CAST(sum({term}) {so_far} AS BIGINT)"
        checksum = "0" if self._checksum == "0" else f"sum(checksum) {so_far}"
        query = (
            "SELECT *, through >= size AS is_last FROM (SELECT series, cell, code, n, size, low, high, step, "
            f"{through} AS through, {checksum} AS checksum FROM ({runs}) AS runs) AS ranked "
            f"WHERE through >= size OR {_HOLDS_WANTED}"
        )
        if any(len(cutting.wanted) > 1 for cutting in cuttings):
            query = self._overlapping(query, cuttings)
        return self._statement.fetch(f"SELECT series, cell, code, n, through, checksum FROM ({query}) AS q")

    def _spanned(self, cuttings: Sequence[Cutting]) -> str:
        """Each run, with its series' size and stride, and the range that holds all its wanted ranks."""
        runs, names = f"({self._runs(cuttings)}) AS runs", ("size", "stride", "low", "high", "step")
        spans = [(each.size, each.stride, *_hull(each.wanted)) for each in cuttings]
        if len(spans) == 1:  # A join, even to one row, costs Spark a job of its own.
            cells = (f"CAST({cell:d} AS BIGINT) AS {name}" for name, cell in zip(names, *spans, strict=True))
            return f"SELECT *, {', '.join(cells)} FROM {runs}"
        table = self._integers(("series", *names), [(at, *span) for at, span in enumerate(spans)])
        return f"SELECT /*+ BROADCAST(spans) */ * FROM {runs} JOIN {table} AS spans USING (series)"

    def _runs(self, cuttings: Sequence[Cutting]) -> str:
        """(series, cell, code, n, checksum) for each run, in no order."""
        coded = (
            f"SELECT series, cell, {self._record}, CASE WHEN is_open THEN v END AS code "
            f"FROM ({self._located(cuttings)}) AS located"
        )
        cuts, opened = cuttings[0].cuts, cuttings[0].opened
        is_bracket = len(cuts) == 2 and opened == {2} and not self._series_columns
        if not (is_bracket and self._dialect.rescans):
            return self._grouped(coded, "cell, code")
        low, high = (self._statement.value(cut, self._plan.storage) for cut in cuts)
        outside = (
            f"SELECT 0, {cell}, NULL, {self._totals} "
            f"FROM {self._records} AS records WHERE {test} HAVING count(*) > 0"
            for cell, test in ((0, f"v < {low}"), (4, f"v > {high}"))
        )
        inside = self._grouped(f"{coded} WHERE v >= {low} AND v <= {high}", "cell, code")
        return " UNION ALL ".join([inside, *outside])

    def _overlapping(self, runs: str, cuttings: Sequence[Cutting]) -> str:
        """Drop the runs between wanted ranges, by a merge: a join would cost runs times ranges."""
        # Each range carries how it differs from the one before, so a running sum gives the latest to begin.
        changes = [
            (at, ranks.start, ranks.start - last.start, ranks.stop - last.stop, ranks.step - last.step)
            for at, cutting in enumerate(cuttings)
            for last, ranks in pairwise([range(0), *cutting.wanted])
        ]
        ranges = self._integers(("series", "spot", "low", "high", "step"), changes)
        merged = (
            "SELECT series, cell, code, n, through, checksum, is_last, through - 1 AS spot, 1 AS is_run, "
            f"0 AS low, 0 AS high, 0 AS step FROM ({runs}) AS runs UNION ALL "
            f"SELECT series, {'NULL, ' * 6}spot, 0, low, high, step FROM {ranges} AS ranges"
        )
        so_far = _so_far("spot, is_run")
        latest = ", ".join(
            f"CAST(sum({name}) {so_far} AS BIGINT) + {first} AS {name}"
            for name, first in (("low", 0), ("high", 0), ("step", 1))
        )
        return (
            f"SELECT * FROM (SELECT series, cell, code, n, through, checksum, is_last, {latest} "
            f"FROM ({merged}) AS merged) AS merged WHERE is_last OR {_HOLDS_WANTED}"
        )

    def _integers(self, names: Sequence[str], rows: Sequence[ResultRow]) -> str:
        return self._statement.table(_table(dict.fromkeys(names, "integer"), rows))

    def _located(self, cuttings: Sequence[Cutting]) -> str:
        """(series, v, any w, cell, is_open) for each record of the given series that is drawn."""
        if not self._series_columns and len(cuttings[0].cuts) <= _NODE_CUTS:
            return self._compared(cuttings[0])
        is_open = "((opened >> slot) & 1) = 1"
        leaves = self._descended(cuttings)
        listed = f"series, {self._record}, base + slot AS cell, {is_open} AS is_open"
        query = f"SELECT {listed} FROM ({leaves}) AS leaves"
        if any(cutting.stride > 1 for cutting in cuttings):
            query += f" WHERE stride = 1 OR NOT ({is_open}) OR {self._dialect.random} * stride < 1"
        return query

    def _compared(self, cutting: Cutting) -> str:
        """The only series, against a few cuts. With no join, this takes a third of the time."""
        cuts = [self._statement.value(cut, self._plan.storage) for cut in cutting.cuts]
        above, below = ["TRUE", *(f"v > {cut}" for cut in cuts)], [*(f"v < {cut}" for cut in cuts), "TRUE"]
        gaps = [f"{above[cell // 2]} AND {below[cell // 2]}" for cell in sorted(cutting.opened)]
        is_open = f"({' OR '.join(gaps) or 'FALSE'})"
        is_drawn = f"{self._dialect.random} < {1 / cutting.stride:e}"
        drawn = f"WHERE NOT {is_open} OR {is_drawn}" if cutting.stride > 1 else ""
        return (
            f"SELECT 0 AS series, {self._record}, {cell_of(cuts, 0, len(cuts))} AS cell, "
            f"{is_open} AS is_open FROM {self._records} AS records {drawn}"
        )

    def _descended(self, cuttings: Sequence[Cutting]) -> str:
        """Each record of the given series with its cell, base + slot.

        The cuts form a search tree, with a table for each level, so a record descends by a few hash joins.
        """
        most = max(len(cutting.cuts) for cutting in cuttings)
        width, depth = min(most, _NODE_CUTS), 1
        while most > width * (width + 1) ** (depth - 1):
            depth += 1
        node_columns: dict[str, Storage] = {"base": "integer", "opened": "integer"}
        node_columns |= {f"cut{index}": self._plan.storage for index in range(width)}
        root, *lower = search_tree(cuttings, width, depth)
        root_table = _table(
            {**self._series_columns, "series": "integer", "stride": "integer", **node_columns},
            [
                (*cutting.tokens, at, cutting.stride, *node)
                for at, (cutting, node) in enumerate(zip(cuttings, root, strict=True))
            ],
        )
        slots = [leaf_slot(0, width) if level == depth - 1 else child_of(0, width) for level in range(depth)]
        query = (
            f"SELECT /*+ BROADCAST(node) */ series, stride, {self._record}, base, opened, {slots[0]} AS slot "
            f"FROM {self._joined(root_table, 'node')} {self._dialect.fence}"
        )
        for nodes, slot in zip(lower, slots[1:], strict=True):
            table = _table({"id": "integer", **node_columns}, [(at, *node) for at, node in enumerate(nodes)])
            query = (
                f"SELECT /*+ BROADCAST(node) */ series, stride, {self._record}, node.base, node.opened, "
                f"{slot} AS slot FROM ({query}) AS parent JOIN {self._statement.table(table)} AS node "
                f"ON parent.base + parent.slot = node.id {self._dialect.fence}"
            )
        return query

    def _joined(self, table: Shipment, alias: str) -> str:
        on = " AND ".join(f"records.{name} = {alias}.{name}" for name in self._series_columns)
        joined = f"JOIN {self._statement.table(table)} AS {alias}"
        return f"{self._records} AS records " + (f"{joined} ON {on}" if on else f"CROSS {joined}")

    def sums(self, asked: Sequence[tuple[SeriesKey, ClippedSum]]) -> list[tuple[int, int, int, Any]]:
        """For each sum over any record: (index in `asked`, sum, records, checksum)."""
        storage, wide = self._plan.storage, self._dialect.types["wide"]
        shifts = [question.shift for _, question in asked]
        code, high = "greatest(least(v, asked.high), asked.low)", "0"
        scales: list[tuple[Any, Any]]
        if storage == "float":
            scales = [(1.0, 2.0**shift) for shift in shifts]
            # Dividing by a power of two is exact, unless it underflows, which PostgreSQL calls an error.
            whole = self._dialect.truncated("code / down")
            low = f"CAST(CASE WHEN abs(code) < down THEN 0 ELSE {whole} END AS {wide})"
        elif storage == "decimal":
            scales = [(2 ** max(-shift, 0), 2 ** max(shift, 0)) for shift in shifts]
            low = self._dialect.quotient("code * up", "down")
        else:
            # Multiples of 2**shift are summed in two limbs, which cannot overflow, and divided afterwards.
            # A remainder ignores its divisor's sign, and the type may hold -2**shift but not 2**shift.
            scales = [(_LIMB, -(1 << shift) if shift else 1) for shift in shifts]
            code, multiple = f"CAST({code} AS {wide})", "(code - code % down)"
            low = f"{multiple} % up"
            high = self._dialect.quotient(f"({multiple} - {low})", "up")
        scale: Storage = "wide" if storage == "integer" else storage
        table = _table(
            {**self._series_columns, "id": "integer", "low": storage, "high": storage}
            | {"up": scale, "down": scale},
            [(*tokens, at, q.lower, q.upper, *scales[at]) for at, (tokens, q) in enumerate(asked)],
        )
        times = " * w" if self._plan.is_weighted else ""
        rows = self._statement.fetch(
            f"SELECT id, sum(CAST({high} AS {wide}){times}) AS high, sum(({low}){times}) AS low, "
            f"{self._totals} FROM (SELECT /*+ BROADCAST(asked) */ id, {self._record}, up, down, "
            f"{code} AS code FROM {self._joined(table, 'asked')} {self._dialect.fence}) AS clipped "
            "GROUP BY id"
        )
        is_scaled = storage in ("float", "decimal")
        return [
            (at, (int(upper) * _LIMB + int(lower)) >> (0 if is_scaled else shifts[at]), count, checksum)
            for at, upper, lower, count, checksum in rows
        ]


def _so_far(order: str) -> str:
    return f"OVER (PARTITION BY series ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"


def _hull(wanted: Sequence[range]) -> tuple[int, int, int]:
    return wanted[0].start, wanted[-1].stop, wanted[0].step if len(wanted) == 1 else 1


def _table(columns: dict[str, Storage], rows: Sequence[ResultRow]) -> Shipment:
    return dict(zip(columns, zip(columns.values(), zip(*rows, strict=True), strict=True), strict=True))
