"""Find the source for whatever a user passes as a table, importing only the reader that it needs."""

import os
import re
from collections.abc import Mapping
from typing import Any

from inlier._query.source import Source
from inlier._readers.files import FileSource, file

URL = re.compile(r"[A-Za-z][\w+.:-]+://")
_REMOTE_FILE = re.compile(r"(?i)(https?|s?ftp|s3|gs)://")


def located(address: str, reading: Mapping[str, Any], table: Any = None, query: str | None = None) -> Any:
    """The file or the database that a command or a publication file names. `reading` is for `file`."""
    if table is None and query is None and not URL.match(address):
        return file(address, **reading)
    if not URL.match(address) and "=" not in address:  # libpq's key=value form
        raise ValueError(
            "--table and --query need a database's URL, such as postgresql://me@host/name or "
            "duckdb:///path/to/file: for a file, leave them out"
        )
    if _REMOTE_FILE.match(address):
        raise ValueError("inlier downloads nothing: save the file first, or pipe it in and give - as FILE")
    if given := [f"--{name.replace('_', '-')}" for name in reading if name != "strict"]:
        raise ValueError(f"{given[0]} is for files, and this reads a database: leave it out")
    from inlier._execute.sql.engines import sql

    return sql(address, table=table, query=query)


def source_for(thing: Any) -> Source:
    # By the class's name: a data frame answers to any attribute that one of its columns is named after.
    classes = {(cls.__module__.partition(".")[0].lstrip("_"), cls.__name__) for cls in type(thing).__mro__}
    source: Source
    if isinstance(thing, str | os.PathLike | FileSource):
        from inlier._execute.polars.source import PolarsSource

        source = PolarsSource(thing if isinstance(thing, FileSource) else file(thing))
    elif ("duckdb", "DuckDBPyRelation") in classes:
        from inlier._execute.sql.engines.duck import relation_source

        source = relation_source(thing)
    elif ("pyspark", "DataFrame") in classes:
        from inlier._execute.sql.engines.spark import frame_source

        source = frame_source(thing.to_spark() if hasattr(type(thing), "to_spark") else thing)
    elif isinstance(thing, Mapping) or classes & _FRAMES:
        from inlier._execute.polars.source import PolarsSource
        from inlier._readers.memory.frame import Frame

        source = PolarsSource(Frame(thing))
    elif callable(getattr(type(thing), "connect", None)):
        source = thing
    else:
        raise TypeError(
            f"a table cannot be read from {type(thing).__name__}: pass a path, a Polars, pandas or Arrow "
            "table, a dict of columns, a DuckDB relation, a Spark DataFrame, inlier.file(...) or "
            "inlier.sql(...); for one column, call inlier.median or inlier.quantile"
        )
    return source


_FRAMES = {
    ("polars", "DataFrame"),
    ("polars", "LazyFrame"),
    ("pandas", "DataFrame"),
    ("pyarrow", "Table"),
    ("pyarrow", "RecordBatch"),
}
