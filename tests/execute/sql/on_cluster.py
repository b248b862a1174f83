"""Run by test_spark.py: a release on two executors that forbid `reflect`, then one that loses an executor."""

import json
import random

import polars as pl
from support import servers
from support.engine_checks import assert_fails_cleanly, passes

import inlier
from inlier import _random
from inlier._execute.sql.engines import spark as source

ROWS = 120_000
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
fetched = []


def counting(statement, query, fetch=source._Statement.fetch):
    fetched.extend(rows := fetch(statement, query))
    return rows


def results(table):
    _random._system_bits = random.Random(1).getrandbits
    protected = inlier.protect(table, unit="u", rows_per_unit=2)
    return protected.median("x", epsilon=4, by="g", keys=[0, 1]).to_dict()["results"]


def main():
    source._Statement.fetch = counting
    settings = {f"spark.{role}.extraJavaOptions": QUICK_START for role in ("driver", "executor")}
    settings |= {"spark.scheduler.minRegisteredResourcesRatio": "1", "spark.cores.max": "2"}
    settings |= {"spark.scheduler.maxRegisteredResourcesWaitingTime": "300s", "spark.task.maxFailures": "1"}
    settings |= {"spark.sql.reflect.allowList": "nothing"}
    with servers.spark_session("local-cluster[2, 1, 1024]", settings) as spark:
        context = spark.sparkContext._jsc.sc()

        def executors():
            return context.getExecutorMemoryStatus().size() - 1

        servers.wait_until(lambda: executors() == 2)
        # Each unit has two rows, in different partitions.
        columns = ["id * 7919 % 1000003 AS x", f"string(id % {ROWS // 2}) AS u", "id % 2 AS g"]
        frame = spark.range(0, ROWS, 1, 4).selectExpr(*columns)
        report = {"executors": executors(), "rows": ROWS, "on the cluster": results(frame)}
        report |= {"rows fetched": len(fetched), "in memory": results(pl.from_arrow(frame.toArrow()))}

        def lose_one(number):
            if number == 2:
                context.killExecutor(context.getExecutorIds().head())
                servers.wait_until(lambda: executors() == 1)

        with passes(lose_one):
            assert_fails_cleanly(frame, "Spark failed while reading")
    print(json.dumps(report))


if __name__ == "__main__":
    main()
