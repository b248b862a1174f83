"""PostgreSQL as a source. A release is one transaction, and holds its snapshot in one of three ways.

- An ordinary table under REPEATABLE READ is read in place on each pass.
- Anything else may give other rows each time, so it is evaluated once, into a temporary table.
- If the user may not create one, the records are spooled to this machine instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import count
from typing import Any, NamedTuple

from inlier import _progress
from inlier._execute.failures import refusing
from inlier._execute.sql.collecting import collected, frame_of, streamed
from inlier._execute.sql.connection import EngineConnection, EngineSource
from inlier._execute.sql.cuts import ResultRow
from inlier._execute.sql.dialect import SqlColumn, Storage, known_zone, unordered
from inlier._execute.sql.engines.postgres_dialect import (
    POSTGRES,
    TEXT_DIALECTS,
    TEXT_TYPES,
    enum_column,
    postgres_column,
)
from inlier._execute.sql.engines.postgres_session import PostgresStatement, Session, connect, session_on
from inlier._execute.sql.engines.target import Target, quoted
from inlier._execute.sql.passes import Pass
from inlier._execute.sql.snapshot import EngineSnapshot
from inlier._query.plan import RecordPlan
from inlier._query.source import Connection
from inlier._questions import Snapshot

_SPOOL_ROWS = 20_000
# Row security may call anything, and a child table may be attached, old rows and all, at any moment.
_RELATION = """
    SELECT (pg_catalog.pg_identify_object(c.tableoid, c.oid, 0)).identity,
        relkind IN ('r', 'm') AND NOT relhassubclass AND NOT relrowsecurity,
        ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
              WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
    FROM pg_catalog.pg_class c WHERE c.oid = to_regclass($1) AND relkind IN ('r', 'm', 'p', 'v', 'f')
"""
_TYPE = """
    SELECT typname::text, typtype = 'e',
        ARRAY(SELECT enumlabel::text FROM pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
    FROM pg_catalog.pg_type t WHERE t.oid = $1::int8::oid
"""
_STATE = """
    SELECT current_setting('transaction_isolation') IN ('repeatable read', 'serializable'),
        current_setting('transaction_read_only') = 'off'
            AND has_database_privilege(current_database(), 'TEMP'),
        current_setting('TimeZone'), current_setting('server_encoding')
"""
# Whether a locked table was truncated, rewritten, replaced or widened after the snapshot was taken. Its rows
# would then look absent. pg_class is read as of the snapshot, and the functions give the present state.
_OUTDATED = """
    SELECT EXISTS (
        SELECT FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class c ON c.oid = relation,
            pg_catalog.pg_identify_object('pg_catalog.pg_class'::regclass, relation, 0) AS present
        WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
            AND present.type IN ('table', 'materialized view') AND (
                quote_ident(relname) IS DISTINCT FROM present.name
                OR relfilenode <> pg_relation_filenode(relation)
                OR has_column_privilege(relation, (relnatts + 1)::int2, 'SELECT') IS NOT NULL))
"""
_ATTEMPTS = 5


def connection_source(connection: Any, target: Target) -> EngineSource:
    return EngineSource(f"{target} in PostgreSQL", lambda once: _connected(connection, target, once))


def url_source(address: str, target: Target) -> EngineSource:
    @contextmanager
    def connected(once: bool) -> Iterator[Connection]:
        with closing(connect(address)) as connection, _connected(connection, target, once) as bound:
            yield bound

    return EngineSource(f"{target} in PostgreSQL", connected)


@contextmanager
def _connected(connection: Any, target: Target, once: bool) -> Iterator[Connection]:
    """In a transaction whose snapshot is no older than the tables that it has locked."""
    for _ in range(_ATTEMPTS):
        with session_on(connection) as session:
            with _refusing(session, target):
                rows = _locked(session, target)
                [(is_outdated,)] = session.run(_OUTDATED)
            if rows is None:
                raise target.missing()
            if not is_outdated:
                yield _Connection(session, target, rows, once)
                return
    raise ValueError(
        "a table was truncated, replaced or altered after this transaction began, so its rows cannot be "
        "seen: commit or roll back, and try again"
    )


def _refusing(session: Session, target: Target) -> AbstractContextManager[None]:
    advice = "try it in psql as the same user to see why"
    return refusing(f"PostgreSQL cannot read {target}", advice, session.cause)


class _LockedRelation(NamedTuple):
    relation: str
    names: list[str]
    is_stable: bool  # the same rows for as long as the transaction's snapshot lasts


def _locked(session: Session, target: Target) -> _LockedRelation | None:
    """Describing a query locks its tables against TRUNCATE and ALTER until the transaction ends."""
    if target.query is not None:
        relation = f"(\n{target.query}\n)"
        names = [name for name, _, _ in session.describe(f"SELECT * FROM {relation} AS source")]
        return _LockedRelation(relation, names, False)
    for reading in target.readings():
        if len(reading) <= 2 and (found := session.run(_RELATION, [quoted(*reading)])):
            [(name, is_plain, names)] = found
            relation = f"{'ONLY ' if is_plain else ''}{name}"
            session.describe(f"SELECT 1 FROM {relation}")
            session.watch(name)
            return _LockedRelation(relation, names, is_plain)
    return None


class _Connection(EngineConnection):
    def __init__(self, session: Session, target: Target, rows: _LockedRelation, once: bool) -> None:
        self._session, self._target, self._rows, self._once = session, target, rows, once
        with _refusing(session, target):
            [(is_repeatable, self._may_copy, zone, self._encoding)] = session.run(_STATE)
        super().__init__(TEXT_DIALECTS.get(self._encoding, POSTGRES), rows.names)
        self._zone, self._is_fixed = known_zone(zone, posix=True), rows.is_stable and is_repeatable
        self._table_names = (f"pg_temp.inlier_{number}" for number in count())

    def notes(self, plans: Sequence[RecordPlan]) -> Sequence[str]:
        if self._is_fixed or self._may_copy:
            return super().notes(plans)
        return [
            *super().notes(plans),
            "PostgreSQL allows no temporary table here, so the needed columns are copied to a private "
            "file on this machine, and removed afterwards",
        ]

    def _named(self) -> str:
        listed = ", ".join(f"source.{quoted(name)} AS {alias}" for name, alias in self._aliases.items())
        return f"SELECT {listed} FROM {self._rows.relation} AS source"

    def _bind(self) -> dict[str, SqlColumn]:
        with _refusing(self._session, self._target):
            described = self._session.describe(self._named())  # This also checks the right to read them.
            types = [(self._session.run(_TYPE, [oid])[0], modifier) for _, oid, modifier in described]
        return {name: self._column(name, *found) for name, found in zip(self._aliases, types, strict=True)}

    def _column(self, name: str, found: ResultRow, modifier: int) -> SqlColumn:
        alias, (type_name, is_enum, labels) = self._aliases[name], found
        if (is_enum or type_name in TEXT_TYPES) and self._encoding not in TEXT_DIALECTS:
            raise ValueError(f"column {name!r} holds {self._encoding} text: use a UTF8 database")
        if is_enum:
            return enum_column(alias, labels, self._dialect)
        if (column := postgres_column(alias, type_name, modifier, self._zone, self._dialect)) is None:
            raise unordered(name, type_name)
        return column

    def _project(self) -> None:
        # Without a fence a cell is computed wherever it is used, which pays only for a lone plain number.
        # A query always needs one, or our filters would evaluate it on rows that its own filters discard.
        (read, cell), *others = self._reads.items()
        is_plain = not others and read.kind is None and cell.value_type.kind in ("number", "integer")
        fence = "" if self._rows.is_stable and is_plain else POSTGRES.fence
        self._source = f"(SELECT {', '.join(self._select_list())} FROM ({self._named()}) AS named {fence})"

    @contextmanager
    def open(self, plan: RecordPlan, secret: bytes) -> Iterator[Snapshot]:
        query, session = self._translated(plan), self._session
        _progress.report("PostgreSQL: reading")
        if not self._once and not self._is_fixed and self._may_copy:
            columns = {name: cell.storage for name, cell in self._cells.items()}
            self._source, self._is_fixed = self._copy(columns, PostgresStatement(session), self._source), True
        statement = PostgresStatement(session)
        records = query.records(statement, self._source, secret)
        # Bounding sorts every row, which is better done once.
        if self._may_copy and (query.has_unit or not self._is_fixed):
            table = self._copy(query.record_columns, statement, records)
            yield EngineSnapshot(query, lambda: Pass(query, PostgresStatement(session), table))
            session.undo(f"DROP TABLE {table}")
        elif self._is_fixed:
            bound = statement.values
            yield EngineSnapshot(
                query, lambda: Pass(query, PostgresStatement(session, bound), f"({records})")
            )
        else:
            size = _SPOOL_ROWS // 20 if query.storage == "bytes" else _SPOOL_ROWS
            batches = self._batches(statement, streamed(query, records), size)
            with collected(query, (frame_of(query, rows) for rows in batches)) as snapshot:
                yield snapshot

    def _copy(self, columns: Mapping[str, Storage], statement: PostgresStatement, rows: str) -> str:
        """A new temporary table of these rows."""
        table, session = next(self._table_names), self._session
        typed = ", ".join(f"{name} {POSTGRES.types[storage]}" for name, storage in columns.items())
        session.fetch(f"CREATE TEMPORARY TABLE {table} ({typed}) ON COMMIT DROP")
        with session.read_only():
            statement.fetch(f"INSERT INTO {table} {rows}")
        session.fetch(f"ANALYZE {table}")
        return table

    def _batches(self, statement: PostgresStatement, rows: str, size: int) -> Iterator[list[ResultRow]]:
        with self._session.read_only():
            statement.fetch(f"DECLARE inlier_spool NO SCROLL CURSOR FOR {rows}")
            yield from iter(lambda: self._session.fetch(f"FETCH {size} FROM inlier_spool"), [])
            self._session.fetch("CLOSE inlier_spool")
