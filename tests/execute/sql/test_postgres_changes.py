"""A release on PostgreSQL while others change the table, and under other settings of the server."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conformance.suite import kept
from support import servers
from support.engine_checks import (
    assert_fails_cleanly,
    assert_plans_share_their_rows,
    assert_refused,
    codes_of,
    passes,
)
from support.sources import prepare

import inlier
from inlier._query.source import Selection

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.xdist_group("postgres")

TARGETS = [{"table": "t"}, {"table": "v"}, {"query": "SELECT person, pay FROM t"}]
ONE_PERSON = """
    CREATE TABLE t AS SELECT 0 AS junk, 1 AS person, visit, 5 AS pay, 900 AS bonus
    FROM generate_series(1, 50) AS visit;
    CREATE VIEW v AS SELECT person, pay FROM t; CREATE TABLE staging (LIKE t)
"""
REFILL = "INSERT INTO {} SELECT 0, 1, 1, 7, 900"
CHANGES = {
    "ALTER TABLE t DROP junk, ADD note text": 5,
    "ALTER TABLE t RENAME pay TO a; ALTER TABLE t RENAME bonus TO pay; ALTER TABLE t RENAME a TO bonus": 900,
    f"TRUNCATE t; {REFILL.format('t')}": 7,
    "DROP VIEW v; ALTER TABLE t ALTER pay TYPE int8 USING 7": 7,
    "DROP VIEW v; ALTER TABLE t DROP pay, ADD pay int; UPDATE t SET pay = 7": 7,
    f"{REFILL.format('staging')}; ALTER TABLE t RENAME TO old; ALTER TABLE staging RENAME TO t": 7,
}


def is_any(postgres, wait):
    return postgres.execute("SELECT FROM pg_stat_activity WHERE wait_event = %s", [wait]).rowcount > 0


@pytest.mark.parametrize(
    ("target", "change"),
    [(target, change) for target in TARGETS[::2] for change in CHANGES] + [(TARGETS[1], [*CHANGES][2])],
)
def test_a_change_that_commits_as_the_release_waits_is_seen_whole(postgres, postgres_url, target, change):
    postgres.execute(ONE_PERSON)
    with ThreadPoolExecutor(1) as pool, psycopg.connect(postgres_url) as other:
        other.execute(change)
        found = pool.submit(kept, inlier.sql(postgres_url, **target), Selection("pay", unit="person"))
        servers.wait_until(lambda: found.done() or is_any(postgres, "relation"))
        other.commit()
        assert found.result() == {(): [CHANGES[change]]}


@pytest.mark.parametrize("change", CHANGES)
def test_a_transaction_older_than_a_change_gives_the_named_column_or_a_refusal(
    postgres, postgres_url, change
):
    postgres.execute(ONE_PERSON)
    with psycopg.connect(postgres_url) as older:
        older.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        older.execute("SELECT 1")
        postgres.execute(change)
        table = inlier.sql(older, table="t")
        if CHANGES[change] == 900:
            assert kept(table, Selection("pay", unit="person")) == {(): [900]}
        else:
            assert_refused(table, ValueError, "altered after this transaction began", "pay")


def test_a_schema_swapped_between_passes_fails_the_release(postgres, postgres_url):
    postgres.execute("""
        DROP SCHEMA IF EXISTS spare, retired CASCADE; CREATE SCHEMA spare;
        CREATE TABLE t AS SELECT generate_series(1, 99) AS x; CREATE TABLE spare.t AS SELECT -x AS x FROM t
    """)
    swap = "ALTER SCHEMA public RENAME TO retired; ALTER SCHEMA spare RENAME TO public"
    with passes(lambda number: number == 2 and postgres.execute(swap)):
        assert_fails_cleanly(inlier.sql(postgres_url, table="t"), "the table replaced")
    postgres.execute("DROP SCHEMA retired CASCADE")


@pytest.mark.parametrize(
    ("user", "query"),
    [
        ("owner", None),
        ("reader", None),
        ("owner", "SELECT * FROM t WHERE random() < 0.5"),
        ("reader", "TABLE t"),
    ],
)
def test_several_plans_see_the_same_rows(postgres, postgres_url, user, query):
    postgres.execute("CREATE TABLE t AS SELECT x, x % 9 AS u, x % 2 AS g FROM generate_series(1, 99) AS x")
    table = inlier.sql(postgres_url.replace("owner", user), table=None if query else "t", query=query)
    assert_plans_share_their_rows(table, lambda: postgres.execute("UPDATE t SET x = x + 1000"))


@pytest.mark.parametrize(
    "setting",
    [
        "standard_conforming_strings = off",
        "client_encoding = LATIN1",
        "DateStyle = German",
        "extra_float_digits = -9",
    ],
)
def test_a_setting_changes_no_filter(postgres, setting):
    postgres.execute("""
        CREATE TYPE place AS ENUM ('Łódź \\', 'b');
        CREATE TABLE t AS SELECT 0.1::float8 / 3 AS x, k, k::text AS s, DATE '2024-03-02' AS d
        FROM unnest(enum_range(NULL::place)) AS k
    """)
    postgres.execute(f"SET {setting}")
    where = (("k", ("Łódź \\",)), ("s", ("Łódź \\",)), ("d", ("2024-03-02",)))
    assert kept(inlier.sql(postgres, table="t"), Selection("x", where=where)) == {(): [0.1 / 3]}
    assert codes_of(inlier.sql(postgres, query="SELECT k AS x FROM t")) == [0, 1]


def test_an_sql_ascii_database_is_read_as_utf8(postgres, postgres_url):
    postgres.execute("CREATE DATABASE unencoded ENCODING 'SQL_ASCII' TEMPLATE template0")
    url = postgres_url.removesuffix("postgres") + "unencoded"
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE t (x int, k text)")
        cells = ["à".encode(), " à\u00a0".encode(), b"Jos\xe9", b"\xed\xa0\x80", "\U0001f600".encode()]
        for row in enumerate(cells):
            connection.execute("INSERT INTO t VALUES (%s, convert_from(%s, 'SQL_ASCII'))", row)
    table = inlier.sql(url, table="t")
    assert kept(table, Selection("x", by=("k",))) == {("à",): [0, 1], ("\U0001f600",): [4]}
    assert kept(table, Selection("k")) == {(): sorted(cells)}
    assert kept(table, Selection("k", "number")) == {(): []}
    for unit, is_told in (("k", True), ("x", False)):
        with prepare(table, Selection("x", unit=unit)) as prepared:
            assert any("is two units" in note for note in prepared.notes) == is_told


def test_a_latin1_database_spells_its_keys_as_others_do(postgres, postgres_url):
    postgres.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    table = inlier.sql(postgres_url.removesuffix("postgres") + "latin", query="SELECT 1 AS x, 'à\u00a0' AS k")
    assert kept(table, Selection("x", unit="k", by=("k",), keys=(("a\u0300",),))) == {("à",): [1]}


@pytest.mark.parametrize(
    ("setting", "zone", "day"),
    [
        ("INTERVAL '+08:00' HOUR TO MINUTE", "+08:00", 183),
        ("'+08:00'", "-08:00", 182),  # PostgreSQL reads this as POSIX does
        ("5.5", "+05:30", 183),
        ("'CET'", "CET", 183),
    ],
)
def test_times_are_in_the_zone_of_the_session(postgres, setting, zone, day):
    postgres.execute(
        f"SET TIME ZONE {setting}; CREATE TABLE t AS SELECT timestamptz '1981-07-02 22:30Z' AS x"
    )
    table = inlier.sql(postgres, table="t")
    with prepare(table, Selection("x")) as prepared:
        assert prepared.value_type.zone == zone
    (expected,) = postgres.execute("SELECT x::date - DATE '1970-01-01' FROM t").fetchone()
    assert codes_of(table, "date") == [expected] == [4018 + day]


@pytest.mark.parametrize(
    "ending", ["; -- note", ";\n/* a; b */ ;", " -- it's\n;", " WHERE $q$;--$q$ = ';--';"]
)
def test_a_query_may_end_as_in_a_script(postgres, duck, ending):
    for connection in (postgres, duck):
        assert codes_of(inlier.sql(connection, query=f'SELECT 4 AS x, 5 AS "; --"{ending}')) == [4]


@pytest.mark.parametrize("in_transaction", [False, True])
def test_the_callers_prepared_statements_are_kept(postgres, in_transaction):
    postgres.execute("CREATE TABLE t AS SELECT 1 AS x; PREPARE own AS SELECT 7")
    postgres.execute("SELECT 8", prepare=True)
    if in_transaction:
        postgres.execute("BEGIN")
    inlier.protect(inlier.sql(postgres, query="TABLE t")).median("x", epsilon=1)
    assert_fails_cleanly(inlier.sql(postgres, query="SELECT 1 / (x - 1) AS x FROM t"), "DivisionByZero")
    assert postgres.execute("SELECT count(*) FROM pg_prepared_statements").fetchone() == (2,)
    assert postgres.execute("EXECUTE own").fetchone() == (7,)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_a_query_that_would_never_end(postgres, postgres_url, number):
    query = "SELECT 1 AS x FROM pg_sleep(600)"
    command = [
        sys.executable,
        "-m",
        "inlier",
        "median",
        postgres_url,
        "x",
        "--query",
        query,
        "--epsilon",
        "1",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=_heed_interrupts) as process:
        try:
            servers.wait_until(lambda: process.poll() is not None or is_any(postgres, "PgSleep"))
            process.send_signal(number)
            assert process.wait(60) == -number
        finally:
            process.kill()
    assert not is_any(postgres, "PgSleep")


def _heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A job in the background ignores them.
