"""A private median against each engine's own exact median, and on Spark against Tumult Analytics.

python -m benchmarks.engines [duckdb] [postgres] [spark]

Tumult needs an older Spark, so it runs in an environment of its own: set INLIER_TUMULT to its Python.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import inlier
from benchmarks.engine_clock import best
from benchmarks.workloads import incomes
from inlier._execute.sql.passes import Pass
from tests.support import servers

GROUPS, REPEATS = 1000, 2
EXACT = ("exact median", "exact median of a row a person", "exact medians of the groups")
HEADER = (
    "| engine | rows | release | seconds | ratio | processor seconds | ratio | passes | kB returned "
    "| kB shuffled |\n|---|--:|---|--:|--:|--:|--:|--:|--:|--:|"
)


@contextmanager
def traffic():
    """Yields the bytes that each pass returns. Every cell here is a number of eight bytes."""
    sizes = []

    def counted(method):
        def run(*arguments):
            rows = method(*arguments)
            arrays = [array for row in rows if isinstance(row[-1], list) for array in row[-1]]
            sizes.append(8 * sum(map(len, [*rows, *arrays])))
            return rows

        return run

    reads = {
        name: counted(getattr(Pass, name)) for name in ("census", "whole", "tally", "count", "select", "sums")
    }
    with mock.patch.multiple(Pass, **reads):
        yield sizes


def line(engine, rows, name, times, exact, *counts):
    figures = [f"{own:.2f} | {own / base:.2f}" for own, base in zip(times, exact, strict=True)]
    cells = [engine, f"{rows:,}", name, *figures, *(f"{n:,.0f}" for n in counts), *[""] * (3 - len(counts))]
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(engine, rows, source, exact_medians, count, shuffled=None):
    """Prints the first `count` releases, each after the exact answer that it is compared with.

    `exact_medians` work out the plain one, that of a random row for each person, and those of the groups.
    Returns the times of the plain one.
    """
    table, people = inlier.protect(source), inlier.protect(source, unit="person")
    releases = {
        "median": (0, lambda: table.median("x", epsilon=1)),
        "median with a unit": (1, lambda: people.median("x", epsilon=1)),
        f"median, {GROUPS:,} groups": (2, lambda: table.median("x", epsilon=1, by="g", keys=range(GROUPS))),
        "7 quantiles": (0, lambda: table.quantile("x", np.arange(1, 8) / 8, epsilon=1)),
        "63 quantiles": (0, lambda: table.quantile("x", np.arange(1, 64) / 64, epsilon=1)),
    }
    exact = {}
    for name, (kind, release) in list(releases.items())[:count]:
        if kind not in exact:
            exact[kind] = best(exact_medians[kind], REPEATS)
            line(engine, rows, EXACT[kind], exact[kind], exact[kind])
        before = shuffled and shuffled()
        with traffic() as sizes:
            times = best(release, REPEATS)
        totals = [len(sizes), sum(sizes) / 1000, *([(shuffled() - before) / 1000] if shuffled else [])]
        line(engine, rows, name, times, exact[kind], *(total / REPEATS for total in totals if sizes))
    return exact[0]


def exact_medians(run, median, one_row="SELECT DISTINCT ON (person) x FROM t ORDER BY person, random()"):
    queries = [
        f"SELECT {median} FROM t",
        f"SELECT {median} FROM ({one_row}) AS r",
        f"SELECT g, {median} FROM t GROUP BY g",
    ]
    return [partial(run, query) for query in queries]


def duckdb(_folder):
    import duckdb

    with duckdb.connect() as connection:
        for rows, count in ((5_000_000, 5), (50_000_000, 1)):
            connection.register("arriving", incomes(rows).to_arrow())
            connection.execute("CREATE OR REPLACE TABLE t AS FROM arriving")
            exact = exact_medians(lambda query: connection.execute(query).fetchall(), "median(x)")
            compare("DuckDB", rows, connection.table("t"), exact, count)


def fill_postgres(connection, rows):
    connection.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (x float8, person int8, g int8)")
    with connection.cursor().copy("COPY t FROM STDIN (FORMAT csv)") as copy:
        copy.write(incomes(rows).write_csv(include_header=False))
    connection.execute("VACUUM ANALYZE t")


def postgres(_folder):
    import psycopg

    median = "percentile_disc(0.5) WITHIN GROUP (ORDER BY x)"
    with servers.postgres_server() as url, psycopg.connect(url, autocommit=True) as connection:
        for rows, count in ((500_000, 3), (5_000_000, 3)):
            fill_postgres(connection, rows)
            source = inlier.sql(connection, table="t")
            compare("PostgreSQL", rows, source, exact_medians(connection.execute, median), count)


def spark(folder):
    paths = {rows: str(folder / f"{rows}.parquet") for rows in (500_000, 5_000_000)}
    for rows, path in paths.items():
        incomes(rows).write_parquet(path, row_group_size=rows // 8)
    exact = {}
    with servers.spark_session("local[2]", {"spark.driver.memory": "4g"}) as session:

        def shuffled():
            context = session.sparkContext._jsc.sc()
            context.listenerBus().waitUntilEmpty()
            return context.statusStore().executorSummary("driver").totalShuffleWrite()

        for rows, path in paths.items():
            frame = session.read.parquet(path)
            frame.createOrReplaceTempView("t")
            one_row = "SELECT min_by(x, r) AS x FROM (SELECT *, rand() AS r FROM t) GROUP BY person"
            medians = exact_medians(lambda query: session.sql(query).collect(), "median(x)", one_row)
            if not exact:  # The JVM is slow until it has compiled itself.
                medians[0](), inlier.protect(frame).median("x", epsilon=1)
            exact[rows] = compare("Spark", rows, frame, medians, 1 if exact else 3, shuffled)
    if (python := os.environ.get("INLIER_TUMULT")) is None:
        print("\nTumult Analytics was left out: set INLIER_TUMULT to a Python that has tmlt.analytics.")
        return
    rows = min(paths)  # The larger file would take it many minutes.
    command = [Path(python).absolute(), "-m", "benchmarks.engine_tumult", paths[rows]]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    line("Spark", rows, "Tumult's median, with bounds", json.loads(done.stdout.splitlines()[-1]), exact[rows])


def main(*names):
    engines = {engine.__name__: engine for engine in (duckdb, postgres, spark)}
    print(HEADER)
    with tempfile.TemporaryDirectory() as folder:
        for name in names or engines:
            engines[name](Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
