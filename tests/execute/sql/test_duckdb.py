import tempfile
from datetime import date

import polars as pl
import pytest
from conformance.suite import kept
from support.command import run
from support.engine_checks import (
    CELL,
    assert_fails_cleanly,
    assert_one_snapshot,
    assert_plans_share_their_rows,
    assert_refused,
    codes_after,
    codes_of,
)

import inlier
from inlier._domains.value_type import ValueType
from inlier._errors import ReleaseFailed
from inlier._execute.polars.tidying import GroupNumbers
from inlier._query.source import Selection

FIRST_DAY, LAST_DAY = ValueType("date").limits()
FIRST_TICK, LAST_TICK = ValueType("datetime").limits()
_, LAST_ZONED_TICK = ValueType("datetime", zone="UTC").limits()
TOP = 2**63 - 1


@pytest.fixture
def database(duck, tmp_path):
    path = tmp_path / "my data.duckdb"
    duck.execute(f"""
        ATTACH '{path}' AS saved;
        CREATE TABLE saved.pay AS SELECT 42 AS x, range AS person, range % 2 AS site FROM range(2000);
        DETACH saved;
    """)
    return path


def test_writes_during_a_release_are_not_seen(duck):
    duck.execute("CREATE TABLE t AS SELECT range AS x FROM range(1000)")
    found = assert_one_snapshot(
        duck.table("t"), Selection("x"), lambda: duck.cursor().execute("UPDATE t SET x = x + 7")
    )
    assert found == {(): list(range(1000))}


def test_a_table_in_mid_change_gives_the_rows_before_or_after(duck):
    duck.execute("CREATE TABLE t AS SELECT 5 AS x")
    other, table = duck.cursor().execute("BEGIN; TRUNCATE t"), inlier.sql(duck, table="t")
    assert codes_of(table) == [5]
    other.execute("INSERT INTO t VALUES (7); COMMIT")
    assert codes_of(table) == [7]


def test_a_random_query_is_run_once(duck):
    query = "SELECT (random() * 1000)::INT AS x, range % 300 AS u, random() < 0.5 AS g FROM range(2000)"
    found = assert_one_snapshot(inlier.sql(duck, query=query), Selection("x", unit="u", by=("g",)))
    assert sum(map(len, found.values())) == 300


@pytest.mark.parametrize("bad_row", [0, 300_000])
def test_a_failure_quotes_no_cell_and_leaves_nothing(duck, bad_row, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    cell = f"CASE WHEN range = {bad_row} THEN '{CELL}' ELSE '1' END"
    duck.execute(f"CREATE TABLE t AS SELECT {cell} AS cell FROM range(300001)")
    assert_fails_cleanly(duck.sql("SELECT cell::INT AS x FROM t"), "could not be read", charges=0)
    assert duck.sql("SELECT table_name FROM information_schema.tables").fetchall() == [("t",)]
    assert not list(tmp_path.iterdir())


def test_an_interrupt_leaves_the_connection_usable(duck, monkeypatch):
    def interrupt(_, keys):
        if len(keys):
            raise KeyboardInterrupt
        return keys.to_series()

    monkeypatch.setattr(GroupNumbers, "of", interrupt)
    table = inlier.protect(duck.sql("SELECT 1 AS x, 2 AS g FROM range(2000000)"))
    with pytest.raises(KeyboardInterrupt):
        table.median("x", epsilon=1, by="g", keys=[2])
    assert duck.sql("SELECT 7").fetchall() == [(7,)]


def test_times_beyond_the_calendar_are_not_one_id(duck):
    table = duck.sql("SELECT 1 AS x, col0::TIMESTAMP AS u FROM (VALUES ('20000-01-01'), ('2000-01-01'))")
    assert kept(table, Selection("x", unit="u")) == {(): [1]}


def test_the_callers_transaction_is_read_and_left_open(duck):
    duck.execute("CREATE TABLE t (x INT); BEGIN; INSERT INTO t VALUES (5)")
    assert codes_of(inlier.sql(duck, table="t")) == [5]
    duck.execute("ROLLBACK")
    assert codes_of(inlier.sql(duck, table="t")) == []


@pytest.mark.parametrize(
    ("table", "code"),
    [('a"; DROP TABLE t; --', 1), ("s.t", 2), (("s", "t"), 3), ("s.u.v", 4), ("T", 5), ("Ü", 6), ("ü", 7)],
)
def test_odd_table_names_stay_names(duck, table, code):
    duck.execute("CREATE SCHEMA s")
    names = ['"a""; DROP TABLE t; --"', '"s.t"', "s.t", 's."u.v"', "t", '"Ü"', '"ü"']
    for number, name in enumerate(names, 1):
        duck.execute(f"CREATE TABLE {name} AS SELECT {number} AS x")
    assert codes_of(inlier.sql(duck, table=table)) == [code]


def test_filter_values_are_data(duck):
    table = duck.sql("FROM (VALUES (1, 'a'), (2, ''' OR ''1''=''1'), (3, '$1 ?')) AS t(x, k)")
    assert kept(table, Selection("x", where=(("k", ("' OR '1'='1", "$1 ?")),))) == {(): [2, 3]}


def test_what_cannot_be_read_is_refused_before_the_charge(duck, tmp_path):
    (tmp_path / "file.csv").write_text("x\n1\n")
    duck.execute("CREATE TABLE t AS SELECT 1 AS x, [1] AS list")
    assert_refused(inlier.sql(duck, table=str(tmp_path / "file.csv")), ValueError, "no table or view")
    assert_refused(inlier.sql(duck, query="DELETE FROM t"), ValueError, "one SELECT")
    assert_refused(inlier.sql(duck, query="FROM t; DELETE FROM t"), ValueError, "one SELECT")
    assert_refused(inlier.sql(duck, query="SELEC x"), ValueError, "cannot read a query")
    assert_refused(duck.table("t"), TypeError, "has the type LIST", "list")
    assert_refused(duck.table("t"), TypeError, "integer column cannot be read as date", kind="date")
    assert_refused(inlier.sql(f"duckdb:///{tmp_path}/absent", table="t"), ValueError, "names no file")
    assert_refused(
        inlier.sql(f"duckdb:///{tmp_path}/file.csv", table="t"), ValueError, "cannot open|no table"
    )
    assert codes_of(duck.table("t")) == [1]


def test_a_schema_that_duckdb_sniffed_is_reported_as_detected(duck, tmp_path):
    (tmp_path / "file.csv").write_text("x\n1\n")
    duck.execute(f"CREATE VIEW sniffed AS FROM '{tmp_path}/file.csv'; CREATE TABLE declared AS FROM sniffed")
    schemas = [
        inlier.protect(inlier.sql(duck, table=name)).median("x", epsilon=1).to_dict()["schema"]
        for name in ("sniffed", "declared")
    ]
    assert schemas == ["detected", "declared"]


@pytest.mark.parametrize(
    ("type_name", "cells", "kind", "codes"),
    [
        ("DATE", ["infinity", "-infinity", "5000000-01-01"], None, [FIRST_DAY, LAST_DAY, LAST_DAY]),
        ("DATE", ["infinity", "1970-01-02"], "datetime", [86_400 * 10**6, LAST_ZONED_TICK]),
        ("TIMESTAMP", ["infinity", "-infinity", "200000-01-01"], None, [FIRST_TICK, LAST_TICK, LAST_TICK]),
        (
            "TIMESTAMPTZ",
            ["infinity", "290000-01-01", "-infinity"],
            "date",
            [FIRST_DAY + 1, *[LAST_DAY - 1] * 2],
        ),
        ("TIMESTAMP_S", ["1969-12-31 23:59:59"], None, [-1]),
        ("TIMESTAMP_MS", ["1969-12-31 23:59:59.998"], None, [-2]),
        ("TIMESTAMP_NS", ["infinity", "1970-01-01 00:00:00.000000003"], None, [3, TOP]),
        ("INTERVAL", ["1 month -1 second", "170000000 years"], None, [(30 * 86_400 - 1) * 10**6, TOP]),
        ("HUGEINT", [2**127 - 1, -(2**127)], None, [-(2**127), 2**127 - 1]),
        ("DECIMAL(38, 38)", ["0." + "9" * 38, "-0.5"], None, [-5 * 10**37, 10**38 - 1]),
        ("DECIMAL(18, 2)", ["0.10", "-9999999999999999.99"], "number", [-1e16, 0.1]),
    ],
)
def test_no_extreme_value_raises(duck, type_name, cells, kind, codes):
    duck.execute("SET TimeZone = 'UTC'")
    duck.execute(f"CREATE TABLE t (x {type_name})")
    duck.executemany("INSERT INTO t VALUES (?)", [[str(cell)] for cell in cells] + [[None]])
    assert codes_of(duck.table("t"), kind) == codes
    assert inlier.protect(duck.table("t")).median("x", epsilon=1, kind=kind).to_dict()["results"]


def test_nanoseconds_keep_their_zone_and_their_day(duck):
    import pyarrow as pa

    duck.execute("SET TimeZone = 'Asia/Tokyo'")
    midnight = -9 * 3600 * 10**9
    zoned = duck.from_arrow(pa.table({"x": pa.array([midnight - 1, midnight], pa.timestamp("ns", "UTC"))}))
    assert codes_of(zoned) == [midnight - 1, midnight]
    assert codes_of(zoned, "date") == [-1, 0]
    assert list(kept(zoned, Selection("x", by=("x",)))) == [
        ("1969-12-31T14:59:59.999999+00:00",),
        ("1969-12-31T15:00:00+00:00",),
    ]
    for zone in (None, "UTC"):
        ticks = pa.array([-TOP - 1, -TOP, -TOP + 1, -1, TOP - 1, TOP], pa.timestamp("ns", zone))
        ends = duck.from_arrow(pa.table({"x": ticks}))
        assert len(codes_of(ends, "date")) == 6
        assert [len(codes) for codes in kept(ends, Selection("x", by=("x",))).values()] == [3, 1, 2]


def test_text_that_is_not_utf8_is_missing(duck):
    import pyarrow as pa

    cells = pa.array([b"\xff", b"7", b"\xe2\x82", b"\xc2 ", b"\x80\x80", b"\xed\xa0\x80"]).view(pa.string())
    table = duck.from_arrow(pa.table({"x": cells, "y": range(6)}))
    assert codes_of(table, "number") == [7]
    assert kept(table, Selection("y", by=("x",))) == {("7",): [1]}
    assert kept(table, Selection("y", unit="x")) == {(): [1]}


def test_ids_that_differ_after_a_zero_byte_are_two_people(duck):
    table = duck.sql("SELECT range AS x, 'é' || chr(0) || range AS u FROM range(2)")
    assert kept(table, Selection("x", unit="u")) == {(): [0, 1]}


def test_a_key_beyond_the_calendar_is_its_nearest_end(duck):
    table = duck.sql("SELECT x, k::DATE AS k FROM (VALUES (1, 'infinity'), (2, '9999-12-31')) AS t(x, k)")
    assert kept(table, Selection("x", by=("k",))) == {("9999-12-31",): [1, 2]}


def test_hints_clamp_inside_the_engine(duck):
    table = inlier.protect(duck.sql("SELECT DATE '2030-01-01' AS x FROM range(2000)"))
    (row,) = table.median("x", epsilon=2, upper=date(2024, 5, 17)).to_dict()["results"]
    assert row["estimate"] == "2024-05-17"


@pytest.mark.parametrize("target", [("--table", "pay"), ("--query", "FROM pay WHERE x > 0;")])
def test_the_command_reads_a_file_by_url_and_leaves_it_alone(database, target):
    before = database.read_bytes()
    flags = ["--unit", "person", "--by", "site", "--epsilon", 4, "--delta", 1e-6, "--format", "json"]
    results = run("median", f"duckdb://{database}", "x", *target, *flags).json()["results"]
    assert [(row["group"]["site"], row["estimate"]) for row in results] == [("0", 42), ("1", 42)]
    assert (list(database.parent.iterdir()), database.read_bytes()) == ([database], before)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "either a table or a query"),
        ({"table": "t", "query": "FROM t"}, ValueError, "either a table or a query"),
        ({"table": 3}, TypeError, "table must be a name"),
        ({"table": ""}, ValueError, "name of a table"),
        ({"query": " ; "}, ValueError, "one SELECT"),
    ],
)
def test_a_bad_target_is_refused_at_once(arguments, error, message):
    with pytest.raises(error, match=message):
        inlier.sql("duckdb:///:memory:", **arguments)


def test_several_plans_see_the_same_rows(duck):
    query = "SELECT (random() * 1000)::INT AS x, range % 9 AS u, range % 2 AS g FROM range(99)"
    assert_plans_share_their_rows(duck.sql(query))


def test_columns_are_found_by_name_in_a_file_that_was_rewritten(duck, tmp_path):
    def write(columns):
        duck.execute(f"COPY (SELECT {columns} FROM range(50)) TO '{tmp_path}/t.parquet'")

    write("0 AS junk, 1 AS u, range::INT AS visit, 5 AS x, 900 AS bonus")
    relation = duck.read_parquet(f"{tmp_path}/t.parquet")
    write("1 AS u, range::INT AS visit, 6 AS x, 900 AS bonus, 0 AS note")
    assert codes_after(relation, lambda: None) == [6]
    assert codes_after(relation, lambda: write("900 AS bonus, 7 AS x, range::INT AS visit, 1 AS u")) == [7]
    with pytest.raises(ReleaseFailed, match="changed its type"):
        codes_after(relation, lambda: write("1 AS u, 7.6 AS x"))


def test_a_name_that_duckdb_would_take_for_another_is_refused(duck):
    relation = duck.sql('SELECT 1 AS x, 2 AS "X", 3 AS y')
    assert codes_of(relation) == [1]
    assert_refused(relation, ValueError, "rename one", "X")


def test_the_categories_of_pandas_are_not_taken_for_a_declared_enum(duck):
    import pandas as pd

    illnesses = pd.DataFrame({"x": pd.Series(["asthma", "flu", CELL], dtype="category"), "n": range(3)})
    relation = duck.from_df(illnesses)
    assert CELL not in assert_refused(relation, TypeError, "may have been taken from its values")
    assert codes_of(relation, "text") == [CELL.encode(), b"asthma", b"flu"]
    release = inlier.protect(relation).median("n", epsilon=1, by="x", keys=["flu", "gout"])
    assert release.to_dict()["schema"] == "detected"
    duck.execute("CREATE TYPE illness AS ENUM ('flu', 'asthma')")
    assert codes_of(relation.project("TRY_CAST(x::VARCHAR AS illness) AS x")) == [0, 1]


@pytest.mark.parametrize("options", [{}, {"unit": "u"}, {"unit": "u", "rows_per_unit": "auto"}])
def test_a_cell_that_a_scan_rejects_costs_nothing_and_the_way_out_works(duck, tmp_path, options):
    import pyarrow as pa
    import pyarrow.parquet

    text = pa.array([b"a", CELL.encode() + b"\xe9"]).view(pa.string())
    pyarrow.parquet.write_table(pa.table({"x": text, "u": [1, 2]}), path := tmp_path / "t.parquet")
    scans = [(duck.read_parquet(str(path)), path), (pl.scan_parquet(path), path)]
    for dtype in (pa.timestamp("s", "UTC"), pa.duration("ms")):
        table = pa.table({"x": pa.array([0, TOP], dtype), "u": [1, 2]})
        scans.append((duck.from_arrow(table), table))
    for scan, scanned in scans:
        assert_fails_cleanly(scan, "protect that itself.*Nothing was charged", charges=0, **options)
        assert inlier.protect(scanned, **options).median("x", epsilon=1).to_dict()["results"]


def test_a_far_time_is_the_nearest_end_unless_duckdb_cannot_plan_its_scan(duck, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet

    far = pa.table({"x": pa.array([0, TOP // 1000], pa.timestamp("s"))})
    pyarrow.parquet.write_table(far, path := tmp_path / "t.parquet")
    assert_refused(duck.read_parquet(str(path)), ValueError, "protect that itself")
    naive = duck.from_arrow(pa.table({"x": pa.array([0, TOP], pa.timestamp("s"))}))
    assert codes_of(naive) == [0, LAST_TICK // 10**6]


def test_a_tmpdir_that_is_missing_is_refused_before_the_charge(duck, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    for table in (duck.sql("SELECT 1 AS x"), {"x": [1]}):
        assert_refused(table, ValueError, "TMPDIR is .*absent")
