"""One transaction on a PostgreSQL connection, always rolled back, and the statements run inside it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from inlier._errors import ReleaseFailed, optional_import
from inlier._execute.failures import class_name, failing, refusing
from inlier._execute.sql.dialect import Shipment, Storage
from inlier._execute.sql.engines.postgres_dialect import POSTGRES

psycopg = optional_import("psycopg", "postgres")

# The passes are written for hash tables. Compiling them, or a close analysis, takes longer than it saves.
_SETTINGS = {"client_encoding": "UTF8", "default_statistics_target": "10"} | dict.fromkeys(
    ("enable_nestloop", "enable_mergejoin", "enable_sort", "jit"), "off"
)
_IDENTITY = "SELECT extract(epoch FROM pg_catalog.transaction_timestamp()), to_regclass($1)::oid"
# Errors raised while connecting have no class of their own. These phrases are ours, not the server's.
_CAUSES = {
    "password": "the password was refused or is missing",
    "does not exist": "no such database or user",
    "translate host": "no such host",
    "resolve host": "no such host",
    "timeout": "timed out",
    "refused": "no server is listening there",
    "no such file": "no server is listening there",
}


def connect(address: str) -> Any:
    def cause(error: BaseException) -> str:
        if isinstance(error, psycopg.ProgrammingError):
            return "the address is malformed"
        return next(
            (ours for theirs, ours in _CAUSES.items() if theirs in str(error).lower()), class_name(error)
        )

    with refusing(
        "cannot connect to PostgreSQL", "check the URL's host, port, database, user and password", cause
    ):
        return psycopg.connect(address, fallback_application_name="inlier")


class Session:
    def __init__(self, connection: Any) -> None:
        self.connection = connection
        # The caller may have their own row factory or loaders, such as one that reads numeric as float.
        self._cursor = psycopg.RawCursor(connection, row_factory=psycopg.rows.tuple_row)
        psycopg.postgres.register_default_adapters(self._cursor)
        self._table: str | None = None
        self._identity: object = None

    def run(self, statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        # Binary results keep floats exact, and the protocol then refuses a second statement.
        self._cursor.execute(statement, values, binary=True, prepare=False)
        return [] if self._cursor.description is None else self._cursor.fetchall()

    def describe(self, query: str) -> list[tuple[str, int, int]]:
        """The name, type and type modifier of each column. No row is computed."""
        self.run(f"{query} LIMIT 0")
        result = self._cursor.pgresult
        return [
            (column.name, result.ftype(at), result.fmod(at))
            for at, column in enumerate(self._cursor.description)
        ]

    def watch(self, table: str | None) -> None:
        """From now on `fetch` fails if the transaction ends, or this name comes to mean another table."""
        self._table = table
        self._identity = self.run(_IDENTITY, [table])

    def fetch(self, statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """Run a statement after the charge."""
        with failing("PostgreSQL", self.cause):
            rows = self.run(statement, values)
            # A connection can be shared between threads, and no lock keeps a schema from being renamed.
            if self.run(_IDENTITY, [self._table]) != self._identity:
                raise ReleaseFailed(
                    "the PostgreSQL transaction was ended or the table replaced during the release, so "
                    "nothing was released: give each thread its own connection, or pass a URL"
                )
            return rows

    def cause(self, error: BaseException) -> str:
        return "the connection was lost" if self.connection.closed else class_name(error)

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Around the user's own SQL, which can then write to nothing but a temporary table."""
        self.fetch("SAVEPOINT inlier")
        self.fetch("SET LOCAL transaction_read_only = on")
        yield
        self.fetch("RELEASE SAVEPOINT inlier")  # This restores the setting.

    def undo(self, statements: str) -> None:
        """Roll back or drop, unseen by psycopg, which would deallocate the caller's prepared statements."""
        # If the connection is lost, the server has undone it all.
        with suppress(psycopg.Error), self.connection.lock:
            self.connection.pgconn.exec_(statements.encode())


@contextmanager
def session_on(connection: Any) -> Iterator[Session]:
    """A transaction of our own, or a savepoint in the caller's."""
    states = psycopg.pq.TransactionStatus
    state = connection.info.transaction_status
    if state not in (states.IDLE, states.INTRANS):
        raise ValueError("the connection is closed, busy or in a failed transaction: reconnect or roll back")
    if connection.info.server_version < 140000:
        raise ValueError("inlier needs PostgreSQL 14 or later")
    session = Session(connection)
    try:
        with refusing("cannot use the PostgreSQL connection", "reconnect and try again", session.cause):
            if state == states.INTRANS:
                session.run("SAVEPOINT inlier_caller")
            else:
                if connection.autocommit:
                    session.run("BEGIN")
                session.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            for name, value in _SETTINGS.items():
                session.run(f"SET LOCAL {name} = {value}")
            session.watch(None)
        yield session
    finally:
        is_ours = state == states.IDLE
        session.undo("ROLLBACK" if is_ours else "ROLLBACK TO inlier_caller; RELEASE inlier_caller")


class PostgresStatement:
    def __init__(self, session: Session, values: Sequence[Any] = ()) -> None:
        self._session = session
        self.values = list(values)

    def value(self, value: Any, storage: Storage) -> str:
        return self._bound(_written(value, storage), POSTGRES.types[storage])

    def table(self, columns: Shipment) -> str:
        arrays = [
            self._bound([_written(cell, storage) for cell in cells], f"{POSTGRES.types[storage]}[]")
            for storage, cells in columns.values()
        ]
        return f"(SELECT * FROM unnest({', '.join(arrays)}) AS shipped({', '.join(columns)}))"

    def _bound(self, value: Any, type_name: str) -> str:
        self.values.append(value)
        return f"(${len(self.values)}::{type_name})"

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self._session.fetch(query, self.values)

    def packed(self, columns: Mapping[str, Storage]) -> str:
        cells = (f"{'float' if kind == 'float' else 'int'}8send({name})" for name, kind in columns.items())
        return f"string_agg({' || '.join(cells)}, NULL)"

    def unpack(self, query: str, columns: Mapping[str, Storage]) -> list[tuple[Any, ...]]:
        held = {name: "f8" if storage == "float" else "i8" for name, storage in columns.items()}
        sent = np.dtype([(name, f">{dtype}") for name, dtype in held.items()])
        return [
            (*row, [np.frombuffer(data, sent)[name].astype(dtype) for name, dtype in held.items()])
            for *row, data in self.fetch(query)
        ]


def _written(value: Any, storage: Storage) -> str | None:
    """As text, which no adapter of the caller's and no setting of the server reads differently."""
    return None if value is None else f"\\x{value.hex()}" if storage == "bytes" else str(value)
