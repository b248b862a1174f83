"""Time and peak memory of this source tree over those of an earlier commit. Needs Linux and git.

python -m benchmarks.against COMMIT [PATTERN] [--repeats N] [--data FOLDER]

Each case runs in fresh processes, on the two trees in turn. PATTERN picks cases by name.
"""

import argparse
import compileall
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[1]
ROWS = 10_000_000

_FLOATS = "x = np.random.default_rng(0).normal(size=10**7)"
_GROUPED = "t = inlier.protect(incomes({}).with_columns(g=pl.int_range(pl.len()).shuffle(0) // 100))"
_ENGINES = {
    "Polars, 5e6 rows": "source = incomes(5_000_000)",
    "DuckDB, 5e6 rows": "import duckdb; source = duckdb.connect('t.duckdb', read_only=True).table('t')",
    "PostgreSQL, 5e5 rows": "source = inlier.sql(os.environ['POSTGRES'], table='t')",
    "Spark, 5e5 rows": "from tests.support.servers import spark_session; "
    "source = held.enter_context(spark_session('local[2]')).read.parquet('small.parquet')",
}
_RELEASES = {
    "median": "inlier.protect(source).median('x', epsilon=1)",
    "unit": "inlier.protect(source, unit='person').median('x', epsilon=1)",
    "1,000 groups": "inlier.protect(source).median('x', epsilon=1, by='g', keys=range(1000))",
    "63 quantiles": "inlier.protect(source).quantile('x', np.arange(1, 64) / 64, epsilon=1)",
}
# What to set up, and then what to time, once it has run once.
CALLS = {
    "column: median of 1e7": (_FLOATS, "inlier.median(x, epsilon=1)"),
    "column: 99 percentiles": (_FLOATS, "inlier.quantile(x, np.arange(1, 100) / 100, epsilon=1)"),
    "column: 200 medians of 1,000": (
        _FLOATS,
        "[inlier.median(each, epsilon=1) for each in x[:200_000].reshape(200, 1000)]",
    ),
    "column: 500 values of 64 KB": (
        "x = [bytes(65_000) + os.urandom(500) for _ in range(500)]",
        "inlier.median(x, epsilon=1, delta=1e-8)",
    ),
    "10,000 groups, declared": (
        _GROUPED.format(10**6),
        "t.median('x', epsilon=1, by='g', keys=range(10_000))",
    ),
    "10,000 groups, private": (_GROUPED.format(10**6), "t.median('x', epsilon=1, by='g', delta=1e-8)"),
} | {
    f"{engine}: {name}": (setup, call)
    for engine, setup in _ENGINES.items()
    for name, call in _RELEASES.items()
}
_FLAGS = [
    "",
    "--unit person",
    "--unit email",
    "--unit person --rows-per-unit 3",
    "--unit person --by site --delta 1e-8",
]
# Timed whole, start-up included.
COMMANDS = {"from inlier import median": "-c 'from inlier import median'"} | {
    f"{file} {flags}".strip(): f"-m inlier median {file} pay --epsilon 1 --format json {flags}"
    for file, flags in (
        *((f"pay.{suffix}", flags) for suffix in ("parquet", "csv") for flags in _FLAGS),
        *((f"{name}.csv", "") for name in ("clean", "quoted", "messy")),
        ("clean.csv", "--strict"),
        ("clean.csv", "--by site --delta 1e-8"),
    )
}
_TIMED = """
import contextlib, os, timeit, numpy as np, polars as pl, inlier
from benchmarks.workloads import incomes
with contextlib.ExitStack() as held:
    {}
    print(min(timeit.repeat(lambda: {}, "import gc; gc.enable()", number=1, repeat=3)[1:]))
"""


def write_files(folder):
    import duckdb

    from benchmarks import files, large_files, workloads

    files.write_files(folder, ROWS)
    large_files.write_files(folder, ROWS)
    workloads.incomes(500_000).write_parquet(folder / "small.parquet", row_group_size=62_500)
    with duckdb.connect(folder / "t.duckdb") as connection:
        connection.register("arriving", workloads.incomes(5_000_000).to_arrow())
        connection.execute("CREATE TABLE t AS FROM arriving")


def fill(url):
    import psycopg

    from benchmarks.engines import fill_postgres

    with psycopg.connect(url, autocommit=True) as connection:
        fill_postgres(connection, 500_000)


def apart(work, *arguments):
    """In a process of its own: Linux counts a parent's peak memory toward its children's."""
    process = multiprocessing.Process(target=work, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit("the data could not be written")


def measure(name, source, folder):
    """Seconds, and megabytes at the peak."""
    arguments = ["-c", _TIMED.format(*CALLS[name])] if name in CALLS else shlex.split(COMMANDS[name])
    environment = os.environ | {"PYTHONPATH": f"{source}:{ROOT}"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=output, stderr=errors
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0), errors.seek(0)
        if child.returncode:
            raise SystemExit(f"{name} failed on {source}:\n{errors.read()}")
        return float(output.read()) if name in CALLS else seconds, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("commit")
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", type=Path, help="a folder that keeps the input files for another run")
    options = parser.parse_args()
    names = [name for name in (*COMMANDS, *CALLS) if re.search(options.pattern, name)]
    with ExitStack() as held:
        scratch = Path(held.enter_context(tempfile.TemporaryDirectory()))
        archive = subprocess.check_output(["git", "archive", options.commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        trees, folder = (scratch / "src", ROOT / "src"), options.data or scratch
        for tree in trees:  # as an installed package is
            compileall.compile_dir(tree, quiet=1)
        folder.mkdir(exist_ok=True)
        if not (folder / "t.duckdb").exists():
            apart(write_files, folder)
        if any("PostgreSQL" in name for name in names):
            from tests.support.servers import postgres_server

            os.environ["POSTGRES"] = held.enter_context(postgres_server())
            apart(fill, os.environ["POSTGRES"])
        print(
            "| case | seconds before | now | ratio | MB before | now | ratio |\n|---|--:|--:|--:|--:|--:|--:|"
        )
        for name in names:
            runs = [[measure(name, tree, folder) for tree in trees] for _ in range(options.repeats)]
            (then, was), (now, peak) = (map(min, zip(*each, strict=True)) for each in zip(*runs, strict=True))
            figures = f"{then:.3g} | {now:.3g} | {now / then:.2f} | {was:.0f} | {peak:.0f} | {peak / was:.2f}"
            print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
