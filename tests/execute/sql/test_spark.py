import json
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from conformance.suite import kept, opened, visits
from support import servers
from support.engine_checks import (
    CELL,
    NUMBERS,
    NUMERALS,
    assert_fails_cleanly,
    assert_one_snapshot,
    assert_plans_share_their_rows,
    assert_refused,
    codes_after,
    codes_of,
    passes,
)
from support.engine_tables import into_spark

import inlier
from inlier._domains.value_type import ValueType
from inlier._errors import ReleaseFailed
from inlier._query.source import Selection

pytestmark = pytest.mark.xdist_group("spark")

FIRST_TICK, LAST_TICK = ValueType("datetime", zone="Europe/Oslo").limits()
# Unlike rand(), this gives other values when a task runs again.
UNSEEDED = "CAST(CAST(java_method('java.lang.Math', 'random') AS DOUBLE) * 1000 AS INT)"


@pytest.fixture(params=["spark", "spark_connect"])
def session(request):
    return request.getfixturevalue(request.param)


def held(spark):
    """The ids of the cached or checkpointed RDDs. A handle on one would itself keep it alive."""
    ids = spark.sparkContext._jsc.sc().persistentRdds().keys().mkString(" ")
    return set(map(int, ids.split()))


@contextmanager
def leaving_nothing(spark, session):
    before = held(spark)
    yield
    assert session.sql("SHOW VIEWS").collect() == []
    if session is not spark:
        assert session.conf.get("spark.connect.session.planCache.enabled") == "true"
        # A Connect server frees a checkpoint when it next collects garbage.
        servers.wait_until(lambda: spark._jvm.System.gc() or held(spark) <= before, 30)
    assert held(spark) <= before


def test_connect_gives_the_release_of_the_frame_in_memory(spark, spark_connect, seed):
    def results(table):
        seed(12)
        protected = inlier.protect(table, unit="person", rows_per_unit=2)
        options = {"epsilon": 12, "delta": 1e-6, "by": "site", "lower": -1}
        median = protected.median("spending", confidence=0.9, where={"ill": [True, False]}, **options)
        return median.to_dict()["results"] + protected.mean("spending", **options).to_dict()["results"]

    assert [row["status"] for row in results(visits())] == ["ok"] * 6
    with leaving_nothing(spark, spark_connect):
        assert results(into_spark(spark_connect, visits())) == results(visits())


def test_a_random_frame_is_computed_once(session):
    frame = session.range(0, 2000, 1, 2).selectExpr(f"{UNSEEDED} AS x", "id % 300 AS u", "id % 7 AS g")
    found = assert_one_snapshot(frame, Selection("x", unit="u", by=("g",)))
    assert sum(map(len, found.values())) == 300


def test_several_plans_see_the_same_rows(spark, session):
    with leaving_nothing(spark, session):
        assert_plans_share_their_rows(session.range(99).selectExpr(f"{UNSEEDED} x", "id % 9 u", "id % 2 g"))


def test_connect_finds_columns_by_name_in_a_table_that_was_replaced(spark_connect):
    def replace(columns):
        spark_connect.sql(f"CREATE OR REPLACE TEMP VIEW t AS SELECT {columns} FROM range(50)")

    replace("0 junk, 1 u, int(id) visit, 5 x, 900 bonus")
    try:
        frame = spark_connect.table("t")
        assert codes_after(frame, lambda: replace("1 u, int(id) visit, 6 x, 900 bonus, 0 note")) == [6]
        with pytest.raises(ReleaseFailed, match="changed its type"):
            codes_after(frame, lambda: replace("1 u, 7.6 x"))
    finally:
        spark_connect.catalog.dropTempView("t")


def test_a_session_zone_may_be_an_offset(spark):
    spark.conf.set("spark.sql.session.timeZone", "+08:00")
    try:
        assert codes_of(spark.sql("SELECT timestamp_seconds(17 * 3600) AS x"), "date") == [1]
    finally:
        spark.conf.set("spark.sql.session.timeZone", "Europe/Oslo")


def test_connect_composes_ids_too(spark_connect):
    frame = spark_connect.sql("SELECT 1 AS x, col1 AS u FROM VALUES ('Müller'), ('Mu\u0308ller')")
    assert kept(frame, Selection("x", unit="u")) == {(): [1]}


def test_a_retried_task_counts_once(spark, tmp_path):
    def flaky(batches):
        import pyarrow
        from pyspark import TaskContext

        task = TaskContext.get()
        (tmp_path / f"{task.partitionId()}-{task.attemptNumber()}").touch(exist_ok=False)
        for batch in batches:
            yield pyarrow.record_batch({"x": [random.randrange(1000) for _ in range(len(batch))]})
        if task.partitionId() == 1 and task.attemptNumber() == 0:
            raise OSError

    frame = spark.range(0, 1000, 1, 2).mapInArrow(flaky, "x long")
    assert len(assert_one_snapshot(frame, Selection("x"))[()]) == 1000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0-0", "1-0", "1-1"]


def test_files_rewritten_during_a_release_are_not_seen(spark, tmp_path):
    pl.DataFrame({"x": range(1000)}).write_parquet(path := tmp_path / "t.parquet")
    found = assert_one_snapshot(
        spark.read.parquet(str(path)),
        Selection("x"),
        lambda: pl.DataFrame({"x": range(7, 1007)}).write_parquet(path),
    )
    assert found == {(): list(range(1000))}


def test_a_lost_checkpoint_fails_the_release_and_is_not_recomputed(spark):
    before = held(spark)

    def lose(number):
        for key in held(spark) - before if number == 2 else ():
            spark.sparkContext._jsc.sc().unpersistRDD(key, True)

    with passes(lose):
        assert_fails_cleanly(spark.range(100).toDF("x"), "Spark failed while reading")


def test_rows_that_differ_between_passes_fail_the_release(spark, monkeypatch):
    frame = spark.range(100).selectExpr(f"{UNSEEDED} AS x")
    monkeypatch.setattr(type(frame), "localCheckpoint", lambda self, eager: self)
    assert_fails_cleanly(frame, "different rows on two passes")


def test_a_failed_job_quotes_no_cell_and_leaves_nothing(spark, session, capfd):
    frame = session.range(0, 10, 1, 2).selectExpr(f"CAST(if(id = 7, '{CELL}', '1') AS INT) AS x")
    with leaving_nothing(spark, session):
        assert_fails_cleanly(frame, "Spark failed while reading")
    assert CELL not in "".join(capfd.readouterr())


def test_a_row_that_the_frame_discards_cannot_fail_the_release(session):
    cells = session.range(10).selectExpr("id", f"if(id = 7, '{CELL}', '1') AS cell")
    frame = cells.join(session.range(2), "id").selectExpr("CAST(cell AS INT) AS x")
    assert codes_of(frame) == [1, 1]
    assert kept(frame, Selection("x", by=("x",), keys=(("1",),))) == {("1",): [1, 1]}


def test_the_callers_cache_is_kept_and_ours_is_freed(spark):
    frame = spark.range(100).toDF("x").cache()
    try:
        frame.count()
        before = held(spark)
        with opened(frame, Selection("x")):
            assert len(held(spark) - before) == 1
        assert held(spark) <= before
        assert frame.storageLevel.useMemory
    finally:
        frame.unpersist(blocking=True)


def test_odd_names_and_values_stay_what_they_are(session):
    frame = session.sql("VALUES (1, 'a'), (2, 'b')").selectExpr("col1", "if(col1 = 2, '{x} :y', col2)")
    selection = Selection("a.b`c", where=(("{records}", ("{x} :y", "' OR '1'='1")),))
    assert kept(frame.toDF("a.b`c", "{records}"), selection) == {(): [2]}


def test_what_cannot_be_read_is_refused_before_the_charge(session):
    assert_refused(session.sql("SELECT array(1) AS x"), TypeError, "has the type array")
    assert_refused(session.readStream.format("rate").load(), ValueError, "streaming", "value")


def test_no_extreme_value_raises(spark):
    ends = spark.sql(f"SELECT timestamp_micros(col1) AS x FROM VALUES ({2**63 - 1}), ({-(2**63)}L)")
    assert codes_of(ends) == [FIRST_TICK, LAST_TICK]
    assert codes_of(ends, "date") == list(ValueType("date").limits())
    numerals = into_spark(spark, pl.DataFrame({"x": list(NUMERALS)}))
    assert repr(codes_of(numerals, "number")) == repr(NUMBERS)
    broken = spark.sql("SELECT 1 AS x, CAST(col1 AS STRING) AS k FROM VALUES (X'ff'), (X'61')")
    assert kept(broken, Selection("x", by=("k",))) == {("a",): [1]}


@pytest.mark.usefixtures("spark_installed")
def test_on_a_cluster_of_separate_processes():
    # A process can hold only one Spark context.
    script = Path(__file__).with_name("on_cluster.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    report = json.loads(done.stdout.splitlines()[-1])
    assert report["executors"] == 2
    assert [row["status"] for row in report["in memory"]] == ["ok", "ok"]
    assert report["on the cluster"] == report["in memory"]
    assert report["rows fetched"] < report["rows"] / 50
    assert "cannot put text in one Unicode form" in done.stderr
