"""Every question of a release sees the same rows, and a failure while reading them quotes none."""

import threading
import traceback

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conformance.suite import contents, kept, opened
from support.engine_checks import assert_fails_cleanly, everything_said
from support.sources import frame_source

import inlier
from inlier._errors import ReleaseFailed
from inlier._query.source import Selection
from inlier._readers import spool as file_spool

ROWS = 2000
IN_MEMORY_AND_ON_DISK = pytest.mark.parametrize("memory", [1 << 30, 4000], ids=["memory", "disk"])


@IN_MEMORY_AND_ON_DISK
@pytest.mark.parametrize("unit", [None, "u"])
def test_a_lazy_frame_that_is_not_deterministic_runs_once(memory, unit):
    draw, drawn = np.random.default_rng(0), []

    def fresh(cells):
        drawn.extend(values := draw.random(len(cells)).tolist())
        return pl.Series(values, dtype=pl.Float64)

    frame = pl.LazyFrame({"u": list(range(10)) * (ROWS // 10)}).with_columns(
        x=pl.col("u").map_batches(fresh, pl.Float64, is_elementwise=True)
    )
    with opened(frame_source(frame, memory=memory), Selection("x", unit=unit, rows_per_unit=90)) as snapshot:
        first = contents(snapshot)
        assert contents(snapshot) == first
    assert len(drawn) == ROWS
    assert len(first[()]) == (900 if unit else ROWS)
    assert set(first[()]) <= set(drawn)


@IN_MEMORY_AND_ON_DISK
@pytest.mark.parametrize("form", ["csv", "parquet", "ipc"])
@pytest.mark.parametrize("lazily", [False, True], ids=["path", "scan"])
def test_a_file_rewritten_during_a_release_changes_nothing(tmp_path, monkeypatch, memory, form, lazily):
    monkeypatch.setattr(file_spool, "MEMORY_BYTES", memory)
    path = tmp_path / f"table.{form}"
    before = pl.DataFrame({"x": np.arange(ROWS, dtype=float)})
    getattr(before, f"write_{form}")(path)
    getattr(before + 0.5, f"write_{form}")(other := tmp_path / "other")
    table = frame_source(getattr(pl, f"scan_{form}")(path), memory=memory) if lazily else path
    with opened(table, Selection("x")) as snapshot:
        # In place, so that a reader that had kept the file open or mapped would see it.
        with path.open("r+b") as file:
            file.write(other.read_bytes())
        assert contents(snapshot) == {(): before["x"].to_list()}


@pytest.mark.parametrize("form", ["csv", "parquet", "ipc"])
def test_a_scan_finds_columns_by_name_in_a_file_that_was_rewritten(tmp_path, form):
    def write(**columns):
        getattr(pl.DataFrame(columns), f"write_{form}")(tmp_path / "table")

    write(u=1, visit=range(50), x=5, bonus=900)
    scan = getattr(pl, f"scan_{form}")(tmp_path / "table").filter(pl.col("x") > 0)
    assert kept(scan, Selection("x", unit="u")) == {(): [5]}
    write(u=1, visit=range(50), bonus=900, x=7)
    assert kept(scan, Selection("x", unit="u")) == {(): [7]}


def test_a_scan_that_cannot_be_copied_is_read_as_it_is(tmp_path):
    pl.DataFrame({"x": [5]}).write_parquet(path := tmp_path / "table")
    lock = threading.Lock()  # which cannot be pickled
    mapped = pl.col("x").map_batches(lambda cells: lock and cells, pl.Int64)
    with path.open("rb") as file:
        for scan in (pl.scan_parquet(file), pl.scan_parquet(path).select(mapped)):
            assert kept(scan, Selection("x")) == {(): [5]}


def test_a_cell_that_does_not_fit_an_inferred_type_costs_nothing(tmp_path):
    (path := tmp_path / "table.csv").write_text("x\n" + "40\n" * 500 + "41.5\n")
    assert_fails_cleanly(pl.scan_csv(path), "protect that itself", charges=0)


@pytest.mark.parametrize(
    "wrap", [dict, pl.DataFrame, pa.table, lambda columns: pd.DataFrame(columns, copy=False)]
)
def test_the_callers_array_is_neither_changed_nor_watched(wrap):
    cells = np.array([3.0, 1.0, 2.0])
    with opened(wrap({"x": cells}), Selection("x")) as snapshot:
        assert contents(snapshot) == {(): [1.0, 2.0, 3.0]}
    assert cells.tolist() == [3.0, 1.0, 2.0]
    with opened(wrap({"x": cells}), Selection("x")) as snapshot:
        cells[:] = 9
        assert contents(snapshot) == {(): [1.0, 2.0, 3.0]}


def refuse(cells):
    raise KeyError(cells[0])


@pytest.mark.parametrize("failing", [pl.col("x").cast(pl.Int64), pl.col("x").map_batches(refuse, pl.Int64)])
def test_a_failing_query_quotes_no_cell_and_costs_nothing(failing, capfd):
    budget = inlier.Budget(epsilon=2)
    table = inlier.protect(pl.LazyFrame({"x": ["hush"]}).select(failing), budget=budget)
    with pytest.raises(ReleaseFailed, match="could not be read") as failure:
        table.median("x", epsilon=1)
    assert "hush" not in everything_said(failure.value)
    assert "hush" not in "".join([*traceback.format_exception(failure.value), *capfd.readouterr()])
    assert budget.charges == ()


def test_a_lazy_frame_with_no_schema_is_refused_before_the_charge(tmp_path):
    budget = inlier.Budget(epsilon=1)
    with pytest.raises(ValueError, match="has no schema"):
        inlier.protect(pl.scan_parquet(tmp_path / "absent.parquet"), budget=budget).median("x", epsilon=1)
    assert budget.charges == ()
