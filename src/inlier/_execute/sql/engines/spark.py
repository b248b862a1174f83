"""Spark as a source.

The capped records are computed once, into a local checkpoint on the executors. A cache would recompute a
lost partition, perhaps with other rows; a checkpoint has no lineage, so a loss fails the release. A task
that ran twice could still leave two copies of a partition, so every exact pass also checks a checksum.
"""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from inlier import _progress
from inlier._errors import optional_import
from inlier._execute.failures import changed, class_name, failing, refusing
from inlier._execute.sql.connection import EngineConnection, EngineSource
from inlier._execute.sql.dialect import Shipment, SqlColumn, Storage, known_zone
from inlier._execute.sql.engines.spark_dialect import SPARK, UnreflectingDialect, spark_column
from inlier._execute.sql.passes import Pass
from inlier._execute.sql.snapshot import EngineSnapshot
from inlier._query.plan import RecordPlan
from inlier._query.source import Connection
from inlier._questions import Snapshot

pyarrow = optional_import("pyarrow", "spark")

# PySpark writes an error's message to these as it builds the exception.
_LOGGERS = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")
_SETTINGS = {
    # A plan cached by a Connect server would keep the checkpoint alive after the release.
    "spark.connect.session.planCache.enabled": "false",
    # Spark takes a few rounds to resolve each level of an expression, and by default gives up after 100.
    "spark.sql.analyzer.maxIterations": "1000",
}


def frame_source(frame: Any) -> EngineSource:
    @contextmanager
    def connect(once: bool) -> Iterator[Connection]:
        with _unlogged(), ExitStack() as resources:
            yield _Connection(frame, once, resources)

    return EngineSource("a Spark DataFrame", connect)


class _Connection(EngineConnection):
    def __init__(self, frame: Any, once: bool, resources: ExitStack) -> None:
        with refusing("Spark cannot read the DataFrame", "check that its session is running", _condition):
            self._session, names, is_streaming = frame.sparkSession, frame.columns, frame.isStreaming
            self._zone = known_zone(self._session.conf.get("spark.sql.session.timeZone"))
        if is_streaming:
            raise ValueError("a streaming DataFrame has no fixed rows: read it as a batch")
        super().__init__(SPARK, names)
        self._frame, self._once, self._resources, self._is_started = frame, once, resources, False

    def _named(self) -> Any:
        # Not as SQL text, in which Spark would substitute ${variables}.
        names = {"`" + name.replace("`", "``") + "`": alias for name, alias in self._aliases.items()}
        return self._frame.select(*names).toDF(*names.values())

    def _bind(self) -> dict[str, SqlColumn]:
        with refusing("Spark cannot read the columns", "give each a name of its own", _condition):
            self._schema = self._named().schema
        columns = {
            name: spark_column(name, field.name, field.dataType, self._zone)
            for name, field in zip(self._aliases, self._schema.fields, strict=True)
        }
        if any(column.value_type.kind == "text" for column in columns.values()):
            try:
                self._session.sql("SELECT " + SPARK.composed("''")).schema  # noqa: B018
            except Exception:
                self._dialect = UnreflectingDialect()
        return columns

    def _project(self) -> None:
        with refusing("Spark cannot read the columns", "inlier needs Spark 4.0 or later", _condition):
            # No filter is pushed through a projection that is not deterministic. Ours would otherwise
            # evaluate the caller's columns on rows that the caller's joins discard, where they may raise.
            fenced = self._named().selectExpr(*self._select_list(), "spark_partition_id() AS fence")
            self._rows = fenced.where("fence >= 0")
            self._rows.schema  # noqa: B018  (Connect checks a plan only when asked about it)

    @contextmanager
    def open(self, plan: RecordPlan, secret: bytes) -> Iterator[Snapshot]:
        query, session = self._translated(plan), self._session
        _progress.report("Spark: reading")
        with ExitStack() as held:
            with failing("Spark", _condition):
                if is_first := not self._is_started:
                    self._is_started = True
                    for name, value in _SETTINGS.items():
                        self._resources.enter_context(_setting(session, name, value))
                    if not self._once:
                        self._rows = self._resources.enter_context(_checkpoint(self._rows))
                statement = _Statement(session, cells=self._rows)
                records = statement.frame(query.records(statement, "{cells}", secret))
                records = held.enter_context(_checkpoint(records))
                # Connect looks the table up again for each request, until a checkpoint fixes it.
                if is_first and self._named().schema != self._schema:
                    raise changed("Spark")
            yield EngineSnapshot(
                query, lambda: Pass(query, _Statement(session, records=records), "{records}")
            )


@contextmanager
def _checkpoint(frame: Any) -> Iterator[Any]:
    with _active(frame.sparkSession):
        # Lazy, so that the first pass fills it, and it can be freed even if that pass fails.
        checkpoint = frame.localCheckpoint(eager=False)
    try:
        yield checkpoint
    finally:
        _free(checkpoint)


@contextmanager
def _setting(session: Any, name: str, value: str) -> Iterator[None]:
    before = value
    with suppress(Exception):  # A managed service may refuse it.
        if (before := session.conf.get(name)) != value:
            session.conf.set(name, value)
    try:
        yield
    finally:
        if before != value:
            with suppress(Exception):
                session.conf.set(name, before)


def _is_connect(session: Any) -> bool:
    return any(cls.__module__ == "pyspark.sql.connect.session" for cls in type(session).__mro__)


@contextmanager
def _active(session: Any) -> Iterator[None]:
    """Connect ties a checkpoint to the thread's active session, which need not be the DataFrame's."""
    thread = getattr(type(session), "_active_session", SimpleNamespace())
    before, thread.session = getattr(thread, "session", None), session
    try:
        yield
    finally:
        thread.session = before


def _free(checkpoint: Any) -> None:
    """`unpersist` does not reach a checkpoint. Should this fail, Spark frees it when it is garbage."""
    with suppress(Exception):
        if not _is_connect(checkpoint.sparkSession):
            checkpoint._jdf.queryExecution().logical().rdd().unpersist(True)
        else:
            # Now, as a traceback may keep the object alive. The server then holds the last reference no more.
            checkpoint._plan.__del__()
            checkpoint._plan._relation_id = None


def _condition(error: BaseException) -> str:
    """Spark's name for the kind of error, which is a constant."""
    with suppress(Exception):
        if re.fullmatch(r"[A-Z_.\d]+", condition := error.getCondition()):  # type: ignore[attr-defined]
            return str(condition)
    return class_name(error)


@contextmanager
def _unlogged() -> Iterator[None]:
    def drop(_record: logging.LogRecord) -> bool:
        return False

    loggers = [optional_import("pyspark.logger", "spark").PySparkLogger.getLogger(name) for name in _LOGGERS]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(drop)


class _Statement:
    def __init__(self, session: Any, **frames: Any) -> None:
        self._session, self._frames = session, frames
        self._values: dict[str, Any] = {}

    def value(self, value: Any, storage: Storage) -> str:
        # As text: not every infinity, byte string and 38-digit integer survives as a typed parameter.
        self._values[name := f"value{len(self._values)}"] = value.hex() if storage == "bytes" else repr(value)
        return f"unhex(:{name})" if storage == "bytes" else f"CAST(:{name} AS {SPARK.types[storage]})"

    def table(self, columns: Shipment) -> str:
        arrow_types = {"float": pyarrow.float64(), "integer": pyarrow.int64(), "bytes": pyarrow.binary()}
        arrays = {
            name: pyarrow.array([None if c is None else Decimal(c) for c in cells], pyarrow.decimal128(38, 0))
            if storage == "wide"
            else pyarrow.array(cells, arrow_types[storage])
            for name, (storage, cells) in columns.items()
        }
        with failing("Spark", _condition):
            self._frames[name := f"shipped{len(self._frames)}"] = self._session.createDataFrame(
                pyarrow.table(arrays)
            )
        return f"{{{name}}}"

    def frame(self, query: str) -> Any:
        return self._session.sql(query, self._values or None, **self._frames)

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        with failing("Spark", _condition):
            table = self.frame(query).toArrow()
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def packed(self, columns: Mapping[str, Storage]) -> str:
        return f"collect_list(struct({', '.join(columns)}))"

    def unpack(self, query: str, columns: Mapping[str, Storage]) -> list[tuple[Any, ...]]:
        with failing("Spark", _condition):
            table = self.frame(query).toArrow()
        rows: list[tuple[Any, ...]] = []
        for batch in table.to_batches():
            *plain, lists = batch.columns
            fields = [np.array(field.to_numpy()) for field in lists.values.flatten()]
            arrays = [[field[a:b] for field in fields] for a, b in pairwise(lists.offsets.to_pylist())]
            rows += zip(*(column.to_pylist() for column in plain), arrays, strict=True)
        return rows
