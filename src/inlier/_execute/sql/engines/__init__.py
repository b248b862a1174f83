"""Tables and queries in DuckDB and PostgreSQL."""

import re
from typing import Any

from inlier._execute.sql.engines.target import Target
from inlier._query.source import Source

_POSTGRES_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_POSTGRES_SETTINGS = re.compile(r"\s*[a-z_]+\s*=")
_DUCKDB_URL = "duckdb://"


def sql(
    connection_or_url: Any, *, table: str | tuple[str, ...] | None = None, query: str | None = None
) -> Source:
    """A table, or the result of a query, in DuckDB or PostgreSQL, to pass to `protect`.

    `connection_or_url` is a DuckDB or psycopg 3 connection, which is left as it was found, or a URL:
    `postgresql://user@host/database` (or libpq's `key=value` form), or `duckdb:///path`. Nothing connects
    until a statistic is asked for.

    `table` is a name, never SQL: `"visits"`, `"clinic.visits"` or `("clinic", "visits")`. With `query`, the
    guarantee covers the rows of the query's result, so no unit's rows there may depend on another unit.
    """
    target = Target.checked(table, query)
    if not isinstance(connection_or_url, str):
        return _connection_source(connection_or_url, target)
    if connection_or_url.lower().startswith(_DUCKDB_URL):
        from inlier._execute.sql.engines.duck import file_source

        return file_source(connection_or_url[len(_DUCKDB_URL) :], target)
    if (scheme := _POSTGRES_URL.match(connection_or_url)) or _POSTGRES_SETTINGS.match(connection_or_url):
        from inlier._execute.sql.engines.postgres import url_source

        address = "postgresql://" + connection_or_url[scheme.end() :] if scheme else connection_or_url
        return url_source(address, target)
    # The text is not repeated: it may hold a password.
    raise ValueError("a database URL must start with postgresql:// or duckdb://")


def _connection_source(connection: Any, target: Target) -> Source:
    classes = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(connection).__mro__}
    if any(name == "DuckDBPyConnection" for _, name in classes):
        from inlier._execute.sql.engines import duck

        return duck.connection_source(connection, target)
    if ("psycopg", "Connection") in classes:
        from inlier._execute.sql.engines import postgres

        return postgres.connection_source(connection, target)
    raise TypeError(
        f"pass a URL, a DuckDB connection or a psycopg 3 connection, not {type(connection).__name__}"
    )
