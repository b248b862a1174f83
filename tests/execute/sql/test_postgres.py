from decimal import Decimal

import pytest
from conformance.suite import kept, opened
from support import servers
from support.command import run
from support.engine_checks import (
    CELL,
    assert_fails_cleanly,
    assert_one_snapshot,
    assert_refused,
    codes_of,
    everything_said,
    passes,
)

import inlier
from inlier._domains.scalars import to_code
from inlier._domains.value_type import ValueType
from inlier._query.source import Selection

pytestmark = pytest.mark.xdist_group("postgres")

FIRST_DAY, LAST_DAY = ValueType("date").limits()
FIRST_TICK, LAST_TICK = ValueType("datetime").limits()
THOUSAND = "CREATE TABLE t AS SELECT x, x % 100 AS u FROM generate_series(0, 999) AS x"


@pytest.fixture(params=["owner", "reader"])
def url(request, postgres, postgres_url, reader_url):
    return postgres_url if request.param == "owner" else reader_url


@pytest.fixture
def connection(url):
    import psycopg

    with psycopg.connect(url) as opened:
        yield opened


def leftovers(postgres):
    """Temporary tables, and other sessions that are inside a transaction."""
    return postgres.execute("""
        SELECT relname::text FROM pg_class WHERE relpersistence = 't' UNION ALL
        SELECT state FROM pg_stat_activity
        WHERE pid <> pg_backend_pid() AND backend_type = 'client backend' AND xact_start IS NOT NULL
    """).fetchall()


@pytest.mark.parametrize("target", [{"table": "t"}, {"query": "TABLE t"}])
@pytest.mark.parametrize("unit", [None, "u"])
def test_writes_during_a_release_are_not_seen(postgres, url, target, unit):
    postgres.execute(THOUSAND)

    def write():
        postgres.execute(
            "UPDATE t SET x = x + 1000; INSERT INTO t VALUES (-1, -1); DELETE FROM t WHERE u = 3"
        )

    codes = assert_one_snapshot(inlier.sql(url, **target), Selection("x", unit=unit), write)[()]
    assert set(codes) <= set(range(1000))
    assert len(codes) == (100 if unit else 1000)


def test_a_callers_read_committed_transaction_still_gives_one_snapshot(postgres, connection):
    postgres.execute(THOUSAND)
    connection.execute("SELECT 1")
    found = assert_one_snapshot(
        inlier.sql(connection, table="t"), Selection("x"), lambda: postgres.execute("UPDATE t SET x = x + 7")
    )
    assert found == {(): list(range(1000))}
    assert connection.info.transaction_status.name == "INTRANS"
    assert connection.execute("SHOW enable_nestloop").fetchone() == ("on",)


@pytest.mark.parametrize("autocommit", [False, True])
@pytest.mark.parametrize("unit", [None, "u"])
def test_a_commit_by_another_user_of_the_connection_fails_the_release(postgres, connection, autocommit, unit):
    postgres.execute(THOUSAND)
    connection.autocommit = autocommit

    def commit(number):
        if number == 2:
            connection.commit()
            postgres.execute("UPDATE t SET x = x + 1000")

    with passes(commit):
        assert_fails_cleanly(inlier.sql(connection, table="t"), "nothing was released", unit=unit)
    assert leftovers(postgres) == []


@pytest.mark.parametrize("target", [{"table": "joined"}, {"query": "TABLE joined"}])
def test_a_row_that_the_query_discards_cannot_fail_the_release(postgres, url, target):
    postgres.execute(f"""
        CREATE TABLE t AS SELECT * FROM (VALUES (1, '5'), (2, '{CELL}')) AS t(id, cell);
        CREATE TABLE valid AS SELECT 1 AS id;
        CREATE VIEW joined AS SELECT cell::int AS x FROM t JOIN valid USING (id)
    """)
    assert codes_of(inlier.sql(url, **target)) == [5]


def test_a_table_read_in_place_cannot_be_truncated_meanwhile(postgres, url):
    import psycopg

    postgres.execute(f"{THOUSAND}; SET lock_timeout = 50")
    with opened(inlier.sql(url, table="t"), Selection("x")), pytest.raises(psycopg.errors.LockNotAvailable):
        postgres.execute("TRUNCATE t")


def test_a_child_table_attached_meanwhile_is_not_seen(postgres, url):
    postgres.execute(f"{THOUSAND}; CREATE TABLE child AS TABLE t")
    changes = ["ALTER TABLE child INHERIT t"]
    found = assert_one_snapshot(
        inlier.sql(url, table="t"), Selection("x"), lambda: changes and postgres.execute(changes.pop())
    )
    assert found == {(): list(range(1000))}
    assert len(codes_of(inlier.sql(url, table="t"))) == 2000


@pytest.mark.parametrize("target", [{"table": "shaky"}, {"query": "TABLE shaky"}])
def test_a_random_view_is_run_once(postgres, url, target):
    postgres.execute(f"""
        {THOUSAND}; CREATE VIEW shaky AS SELECT (random() * 1000)::int AS x, u, random() < 0.5 AS g FROM t
    """)
    found = assert_one_snapshot(inlier.sql(url, **target), Selection("x", unit="u", by=("g",)))
    assert sum(map(len, found.values())) == 100


def test_a_random_row_policy_is_applied_once(postgres, reader_url):
    postgres.execute(f"""
        {THOUSAND}; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY half ON t USING (random() < 0.5)
    """)
    assert 300 < len(assert_one_snapshot(inlier.sql(reader_url, table="t"), Selection("x"))[()]) < 700


def test_each_pass_is_one_scan(postgres, connection):
    import psycopg

    postgres.execute(THOUSAND)
    connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    connection.execute("SELECT 1")
    with passes() as begun:
        inlier.protect(inlier.sql(connection, table="t")).quantile("x", [0.1, 0.5, 0.9], epsilon=1)
    scans = connection.execute("SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relname = 't'")
    assert scans.fetchall() == [(len(begun),)]


def test_a_release_leaves_the_connection_as_it_was(postgres, connection):
    import psycopg

    postgres.execute(THOUSAND)
    connection.row_factory = psycopg.rows.dict_row
    connection.adapters.register_loader("numeric", psycopg.types.numeric.FloatLoader)
    assert codes_of(inlier.sql(connection, query="SELECT 0.1 AS x")) == [Decimal("0.1")]
    assert connection.info.transaction_status.name == "IDLE"
    assert leftovers(postgres) == []


def test_the_holder_is_told_when_rows_are_spooled(postgres, reader_url, capsys):
    postgres.execute(THOUSAND)
    inlier.protect(inlier.sql(reader_url, table="t")).median("x", epsilon=1)
    assert capsys.readouterr().err == ""
    inlier.protect(inlier.sql(reader_url, query="TABLE t")).median("x", epsilon=1)
    assert "copied to a private file" in capsys.readouterr().err


def test_a_spool_of_many_pages_gives_the_same_answers(postgres, reader_url, monkeypatch):
    monkeypatch.setattr("inlier._execute.sql.engines.postgres._SPOOL_ROWS", 7)
    postgres.execute(THOUSAND)
    table = inlier.sql(reader_url, query="SELECT x / 50 * 50 AS x, x % 2 AS g FROM t")
    expected = [x // 50 * 50 for x in range(0, 1000, 2)]
    assert assert_one_snapshot(table, Selection("x", by=("g",))) == {("0",): expected, ("1",): expected}


def test_a_failed_query_quotes_no_cell_and_leaves_nothing(postgres, connection):
    postgres.execute(f"CREATE TABLE t AS SELECT unnest(ARRAY['1', '{CELL}']) AS cell")
    table = inlier.sql(connection, query="SELECT cell::int AS x FROM t")
    assert_fails_cleanly(table, r"PostgreSQL failed while reading \(InvalidTextRepresentation\)")
    assert leftovers(postgres) == []
    assert connection.execute("SELECT 1").fetchone() == (1,)


@pytest.mark.parametrize("unit", [None, "u"])
def test_a_lost_connection_fails_the_release(postgres, connection, unit):
    postgres.execute(THOUSAND)
    backend = connection.info.backend_pid

    def disconnect(number):
        if number == 2:
            postgres.execute("SELECT pg_terminate_backend(%s, 60000)", [backend])

    with passes(disconnect):
        assert_fails_cleanly(inlier.sql(connection, table="t"), "the connection was lost", unit=unit)
    assert leftovers(postgres) == []


def test_an_interrupt_leaves_nothing(postgres, connection):
    postgres.execute(THOUSAND)

    def interrupt(_number):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), passes(interrupt):
        inlier.protect(inlier.sql(connection, table="t"), unit="u").median("x", epsilon=1)
    assert leftovers(postgres) == []


def test_a_query_cannot_write(postgres):
    postgres.execute(f"{THOUSAND}; CREATE SEQUENCE counter")
    assert_refused(inlier.sql(postgres, query="DELETE FROM t RETURNING x"), ValueError, "cannot read a query")
    assert_refused(inlier.sql(postgres, query="TABLE t) AS t; DROP TABLE t; --"), ValueError, "cannot read")
    assert_fails_cleanly(inlier.sql(postgres, query="SELECT nextval('counter') AS x"), "ReadOnlySql")
    assert len(codes_of(inlier.sql(postgres, table="t"))) == 1000


def test_a_reader_needs_only_the_columns_used(postgres, reader_url):
    postgres.execute(f"{THOUSAND}; REVOKE SELECT ON t FROM reader; GRANT SELECT (x) ON t TO reader")
    assert len(codes_of(inlier.sql(reader_url, table="t"))) == 1000
    assert_refused(inlier.sql(reader_url, table="t"), ValueError, "InsufficientPrivilege", "u")


@pytest.mark.parametrize(
    ("table", "code"),
    [('a"; DROP TABLE t; --', 1), ("public.t", 2), (("public", "t"), 3), ("public.T", 4), ("%s $1", 5)],
)
def test_odd_table_names_stay_names(postgres, table, code):
    for number, name in enumerate(['"a""; DROP TABLE t; --"', '"public.t"', "t", '"T"', '"%s $1"'], 1):
        postgres.execute(f"CREATE TABLE {name} AS SELECT {number} AS x")
    assert codes_of(inlier.sql(postgres, table=table)) == [code]


def test_odd_values_stay_values(postgres):
    postgres.execute(r"""
        CREATE TYPE odd AS ENUM ('a', ''' OR ''1''=''1', '\ $1 %s');
        CREATE TABLE t AS SELECT x, k FROM unnest(enum_range(NULL::odd)) WITH ORDINALITY AS t(k, x)
    """)
    where = (("k", ("' OR '1'='1", r"\ $1 %s", "\0")),)
    assert kept(inlier.sql(postgres, table="t"), Selection("x", where=where)) == {(): [2, 3]}
    assert kept(inlier.sql(postgres, table="t"), Selection("k")) == {(): [0, 1, 2]}


@pytest.mark.parametrize(
    ("type_name", "cells", "kind", "codes"),
    [
        ("date", ["infinity", "-infinity", "5000000-01-01"], None, [FIRST_DAY, LAST_DAY, LAST_DAY]),
        (
            "timestamp",
            ["infinity", "4000-01-01 BC", "294000-01-01"],
            None,
            [FIRST_TICK, LAST_TICK, LAST_TICK],
        ),
        ("timestamptz", ["1970-01-01 23:30Z", "infinity"], "date", [1, LAST_DAY]),
        ("interval", ["1 year -1 second", "170000000 years"], None, [(360 * 86_400 - 1) * 10**6, 2**63 - 1]),
        ("interval", [f"{2**31 - 1} hours {2**31 - 1} minutes"], None, [(2**31 - 1) * 3660 * 10**6]),
        ("numeric(5, 2)", ["NaN", "-999.99"], None, [-99_999]),
        ("numeric(60, 1)", ["9" * 59], None, [10**60 - 10]),
        ("numeric", ["NaN", "Infinity", "1e400", "1e-400", "0.1"], "number", [0, 0.1, *[float("inf")] * 2]),
        ("char(4)", ["b", "a "], None, [b"a", b"b"]),
        ("money_like", ["7"], None, [7]),
    ],
)
def test_no_extreme_value_raises(postgres, type_name, cells, kind, codes):
    postgres.execute(f"CREATE DOMAIN money_like AS int NULL; CREATE TABLE t (x {type_name})")
    postgres.cursor().executemany("INSERT INTO t VALUES (%s)", [[cell] for cell in [*cells, None]])
    table = inlier.sql(postgres, table="t")
    assert codes_of(table, kind) == codes
    assert inlier.protect(table).median("x", epsilon=1, kind=kind).to_dict()["results"]


def test_numerics_of_no_fixed_scale_are_rounded_as_in_memory(postgres, url):
    ties = [f"{'1' * length}{end}" for length in range(26, 40) for end in ("25", "35", "251")]
    cells = [
        "1.50",
        "-0.0",
        "1e131071",
        "-1e9000",
        "1e-16000",
        "1e-90",
        "NaN",
        *ties,
        *(f"-.{t}" for t in ties),
    ]
    postgres.execute("CREATE TABLE t AS SELECT unnest(%s::numeric[]) AS x", [cells])
    codes = [to_code(Decimal(cell), ValueType("decimal")) for cell in cells]
    expected = sorted(code for code in codes if code is not None)
    assert codes_of(inlier.sql(url, table="t")) == expected
    assert codes_of(inlier.sql(url, query="TABLE t")) == expected


def test_the_mean_of_numerics_of_no_fixed_scale(postgres):
    postgres.execute("CREATE TABLE t AS SELECT x / 8.0 AS x FROM generate_series(0, 4000) AS x")
    (row,) = inlier.protect(inlier.sql(postgres, table="t")).mean("x", epsilon=50).to_dict()["results"]
    assert abs(float(row["estimate"]) - 250) < 5


@pytest.mark.parametrize("target", [("--table", "t"), ("--query", "SELECT * FROM t -- a comment")])
def test_the_command_shows_no_password(postgres, url, target, tmp_path):
    postgres.execute("CREATE TABLE t AS SELECT 42 AS x, u FROM generate_series(1, 2000) AS u")
    ledger = inlier.Budget.create(tmp_path / "ledger", epsilon=5).path
    flags = ["--unit", "u", "--epsilon", 2, "--ledger", ledger, "--format", "json"]
    outcome = run("median", url, "x", *target, *flags)
    assert outcome.json()["results"][0]["estimate"] == 42
    assert inlier.Budget.open(ledger).spent.epsilon == 2
    assert servers.PASSWORD not in outcome.out + outcome.err + ledger.read_text(errors="replace")


def test_a_failed_command_exits_with_1_and_stays_charged(postgres, postgres_url, tmp_path):
    postgres.execute(f"CREATE TABLE t AS SELECT '{CELL}' AS cell")
    ledger, output = inlier.Budget.create(tmp_path / "ledger", epsilon=5).path, tmp_path / "out.json"
    flags = ["--query", "SELECT cell::int AS x FROM t", "--epsilon", 2, "--ledger", ledger, "-o", output]
    assert CELL not in run("median", postgres_url, "x", *flags).refusal(1)
    assert (inlier.Budget.open(ledger).spent.epsilon, output.exists()) == (2, False)


def test_no_refusal_shows_a_password(postgres, postgres_url):
    password, closed = servers.PASSWORD, servers.free_port()
    addresses = {
        postgres_url.replace(password, f"{password}-wrong"): "password was refused",
        f"{postgres_url}-absent": "no such database",
        f"postgresql://owner:{password}@127.0.0.1:{closed}/postgres": "no server is listening",
        f"host=127.0.0.1 port={closed} password={password}": "no server is listening",
        postgres_url.replace(password, f"{password}%zz"): "malformed",
        f"{postgres_url}?{password}": "malformed",
        postgres_url.replace("postgresql:", "postgresql+psycopg:"): "no table or view",
    }
    for address, message in addresses.items():
        table = inlier.sql(address, table="t")
        said = assert_refused(table, ValueError, message)
        assert password not in said + repr(table) + repr(vars(table)) + repr(inlier.protect(table))
    with pytest.raises(ValueError, match="must start with postgresql://") as refusal:
        inlier.sql(postgres_url.replace("postgresql", "mysql"), table="t")
    assert password not in everything_said(refusal.value)
    assert password not in assert_refused(postgres_url, ValueError, "inlier.sql")


@pytest.mark.parametrize(
    "words",
    [
        "median URL x --epsilon 1",
        "median x URL --table t --epsilon 1",
        "median URL URL --table t --epsilon 1",
        "median URL x URL --table t --epsilon 1",
        "median URL x --table URL --epsilon 1",
        "median URL x --table t --epsilon URL",
        "median URL x --table t --epsilon 1 --sheet 1",
        "inspect URL",
        "URL",
    ],
)
def test_no_slip_on_the_command_line_shows_a_password(postgres, postgres_url, words):
    postgres.execute(THOUSAND)
    assert servers.PASSWORD not in run(*words.replace("URL", postgres_url).split()).refusal()
