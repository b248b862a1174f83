"""DuckDB as a reader for the Polars executor, since it runs in this process anyway.

The caller's database runs one query, once. So nothing is created in it, and no later write matters.
"""

import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from inlier import _progress
from inlier._domains.value_type import BOOLEAN, MAX_BYTES, TEMPORAL_KINDS, ValueType
from inlier._errors import optional_import
from inlier._execute.failures import BAD_CELL_ADVICE, changed, refusing
from inlier._execute.polars.source import PolarsSource
from inlier._execute.sql.connection import EngineSource
from inlier._execute.sql.dialect import SqlColumn, known_zone, storage_of
from inlier._execute.sql.engines.duck_types import ZONED, duck_column
from inlier._execute.sql.engines.target import Target, quoted
from inlier._query.source import Schema, match_column
from inlier._query.terms import Read
from inlier._readers.memory.cells import read_as
from inlier._readers.memory.columns import CodedColumn, cells_of
from inlier._readers.memory.polars_codes import only
from inlier._readers.reader import Batch, KeyUse

duckdb = optional_import("duckdb", "duckdb")
optional_import("pyarrow", "duckdb")

_MEMORY_BYTES = 96 << 20
_BATCH_ROWS = 245_760
_BATCH_ROWS_OF_BYTES = 2000  # an Arrow array holds 2 GiB, and a code up to 1 MiB
_INFERRING_SCAN = re.compile(r"read[_ ](csv|json|ndjson|xlsx)|pandas[_ ]scan", re.IGNORECASE)
_DECLARED_ENUMS = "(SELECT list(labels) FROM duckdb_types() WHERE labels IS NOT NULL)"
_UNSIGNED = ValueType("integer", bits=64, signed=False)
# Arrow has no type for every HUGEINT, so those travel as text.
_CARRIERS = {"float": "DOUBLE", "integer": "BIGINT", "wide": "VARCHAR", "bytes": "BLOB"}
_TABLES = """
    SELECT table_catalog, table_schema, table_name, in_search_path(table_catalog, table_schema)
    FROM information_schema.tables ORDER BY table_catalog <> 'temp', table_catalog <> current_database()
"""


def relation_source(relation: Any) -> EngineSource:
    return _source("a relation", lambda _: relation)


def connection_source(connection: Any, target: Target) -> EngineSource:
    return _source(target, lambda _: _relation(connection, target))


def file_source(location: str, target: Target) -> EngineSource:
    return _source(target, lambda held: _relation(held.enter_context(closing(_connect(location))), target))


def _source(what: object, relation: Callable[[ExitStack], Any]) -> EngineSource:
    source = PolarsSource(_Readable(relation), _MEMORY_BYTES)
    return EngineSource(f"{what} in DuckDB", lambda once: source.connect((), once=once))


@dataclass(frozen=True)
class _Readable:
    relation: Callable[[ExitStack], Any]

    @contextmanager
    def reader(self, wanted: Sequence[str]) -> Iterator["_Reader"]:
        with ExitStack() as held:
            yield _Reader(self.relation(held))


def _connect(location: str) -> Any:
    if location.strip("/") in ("", ":memory:"):
        return duckdb.connect()
    # duckdb:///a/b is the path /a/b to most people, and a/b to SQLAlchemy.
    spellings = (location, unquote(location), location[1:] if location.startswith("/") else location)
    path = next((Path(spelling) for spelling in spellings if Path(spelling).is_file()), None)
    if path is None:
        raise ValueError("the DuckDB URL names no file: write it as duckdb:///path/to/file.duckdb")
    with refusing(
        f"DuckDB cannot open {path.name}", "it must be a database that no other process is writing"
    ):
        try:
            return duckdb.connect(path.resolve(), read_only=True)
        except duckdb.ConnectionException:  # This process has it open for writing already.
            return duckdb.connect(path.resolve())


def _relation(connection: Any, target: Target) -> Any:
    with refusing(f"DuckDB cannot read {target}", "try it in DuckDB itself to see why"):
        if target.query is not None:
            kinds = [statement.type for statement in connection.extract_statements(target.query)]
            select = target.query if kinds == [duckdb.StatementType.SELECT] else None
        else:
            # Looked up first, or DuckDB would take an unknown name for a file or a Python variable.
            name = _table_name(connection.sql(_TABLES).fetchall(), target)
            select = name and f"SELECT * FROM {name}"
        if select:
            return connection.sql(select)
    raise target.missing() if target.query is None else ValueError("query must be one SELECT statement")


def _table_name(tables: list[tuple[str, str, str, bool]], target: Target) -> str | None:
    for reading in target.readings():
        for catalog, schema, name, on_path in tables:
            known = [
                (catalog, schema, name),
                (schema, name),
                (catalog, name),
                *([(name,)] if on_path else []),
            ]
            # As bytes, since DuckDB ignores the case of ASCII letters only.
            if quoted(*reading).encode().lower() in (quoted(*parts).encode().lower() for parts in known):
                return quoted(catalog, schema, name)
    return None


class _Reader:
    in_memory = False

    def __init__(self, relation: Any) -> None:
        # To plan a scan, DuckDB converts the least and greatest cells that a Parquet file lists.
        advice = f"check that its connection is open; {BAD_CELL_ADVICE}"
        with refusing("DuckDB cannot read the relation", advice):
            # A projection is bound afresh, while a relation may remember a file that was since rewritten.
            self._relation, remembered = relation.project("*"), relation.columns
            self._unique_names = self._relation.columns
            self._scans = self._relation.limit(1).explain().upper()
        has_twins = len({name.lower() for name in remembered}) < len(remembered)
        self.names: Sequence[str] = remembered if has_twins else self._unique_names

    def column(self, typed: str) -> str:
        return self.names[match_column(typed, self.names)]

    def scan(self, reads: Sequence[Read]) -> Schema:
        self._aliases = {name: f"c{at}" for at, name in enumerate(dict.fromkeys(read.name for read in reads))}
        self._columns = self._bound()
        own = {read: self._columns[read.name].value_type for read in reads}
        self._types = own | {read: read_as(own[read], read.kind) for read in reads if read.role == "value"}
        if "PANDAS_SCAN" in self._scans:
            self._refuse_pandas_categories()
        with refusing("DuckDB cannot read the columns", "cast them to plain types"):
            self._carried = self._named().project(", ".join(map(self._carrying, self._aliases)))
        return Schema(self._types, _INFERRING_SCAN.search(self._scans) is not None)

    def batches(self, reads: Sequence[Read]) -> Generator[Batch, None, None]:
        _progress.report("DuckDB: reading")
        rows = _BATCH_ROWS_OF_BYTES if any(map(self._is_long, self._aliases)) else _BATCH_ROWS
        reader = getattr(self._carried, "to_arrow_reader", None) or self._carried.fetch_arrow_reader
        with closing(reader(rows)) as batches:
            empty = pl.DataFrame(schema=pl.Schema(batches.schema))  # Arrow's own would import pandas.
            for frame in chain([empty], map(pl.DataFrame, batches)):
                yield {read: cells_of(self._coded(frame, read), read, self._types) for read in reads}
        if self._named().types != self._dtypes:
            raise changed("DuckDB")

    def notes(self, uses: Mapping[Read, KeyUse]) -> Sequence[str]:
        return ()

    def _named(self) -> Any:
        """The only projection that names the caller's columns."""
        return self._relation.project(
            ", ".join(f"{quoted(n)} AS {alias}" for n, alias in self._aliases.items())
        )

    def _bound(self) -> dict[str, SqlColumn]:
        for name in self._aliases:
            if (self.names.index(name), name) not in enumerate(self._unique_names):
                raise ValueError(
                    f"DuckDB cannot tell {name!r} from another column's name: rename one of them"
                )
        with refusing("DuckDB cannot read the columns", "check that its connection is open"):
            self._dtypes, zone = self._named().types, "UTC"
            if any(dtype.id in ZONED for dtype in self._dtypes):
                zone = known_zone(self._asked("current_setting('TimeZone')"))
        return {
            name: duck_column(name, alias, dtype, zone)
            for (name, alias), dtype in zip(self._aliases.items(), self._dtypes, strict=True)
        }

    def _asked(self, expression: str) -> Any:
        """The value of an expression in the relation's own session. No row is read."""
        return self._relation.limit(0).aggregate(f"{expression}, count(*)").fetchall()[0][0]

    def _refuse_pandas_categories(self) -> None:
        """DuckDB makes an enum of them, whether they were declared or taken from people's values."""
        for read, held in self._types.items():
            if read.role == "value" and held.kind == "category" and held != BOOLEAN:
                with refusing("DuckDB cannot list its types", "check that its connection is open"):
                    declared = self._asked(_DECLARED_ENUMS) or ()
                if list(held.categories) not in declared:
                    raise TypeError(
                        f"the categories of {read.name!r} may have been taken from its values: give "
                        "kind='text', cast it to an enum made by CREATE TYPE, or protect the DataFrame itself"
                    )

    def _carrying(self, name: str) -> str:
        value_type, code, _ = self._columns[name]
        if self._is_long(name) and all(read.role == "value" for read in self._types if read.name == name):
            code = (
                f"CASE WHEN octet_length({code}) > {MAX_BYTES} THEN ({code})[1:{MAX_BYTES}] ELSE {code} END"
            )
        carrier = "UBIGINT" if value_type == _UNSIGNED else _CARRIERS[storage_of(value_type)]
        return f"CAST({code} AS {carrier}) AS {self._aliases[name]}"

    def _is_long(self, name: str) -> bool:
        """Whether the column is text or bytes, and a value of that kind."""
        values = [held for read, held in self._types.items() if (read.name, read.role) == (name, "value")]
        return storage_of(self._columns[name].value_type) == "bytes" and "bytes" in map(storage_of, values)

    def _coded(self, frame: pl.DataFrame, read: Read) -> CodedColumn:
        codes, own = frame[self._aliases[read.name]], self._columns[read.name].value_type
        if read.role == "id" and own.kind in TEMPORAL_KINDS:
            # Times beyond the limits share a code, but their owners are not one person.
            codes = only(codes, codes.is_between(*own.limits() or ()))
        return CodedColumn(codes.cast(pl.Int128) if codes.dtype == pl.String else codes, own)
