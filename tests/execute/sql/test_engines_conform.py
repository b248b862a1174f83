"""The conformance suite, on each engine and each way of holding a snapshot."""

import polars as pl
import pytest
from conformance.suite import Conformance
from support.engine_checks import NUMBERS, NUMERALS, codes_of
from support.engine_tables import into_duckdb, into_postgres, into_spark

import inlier


class TestDuckDB(Conformance):
    @pytest.fixture
    def load(self, duck, names):
        return lambda frame: into_duckdb(duck, next(names), frame)


@pytest.mark.xdist_group("postgres")
class TestPostgresInPlace(Conformance):
    lacks = frozenset({"uint64", "nanoseconds"})

    @pytest.fixture
    def load(self, postgres, reader_url, names):
        return lambda frame: inlier.sql(reader_url, table=into_postgres(postgres, next(names), frame))

    def test_text_is_read_as_numbers_cell_by_cell(self, load):
        assert repr(codes_of(load(pl.DataFrame({"x": list(NUMERALS)})), "number")) == repr(NUMBERS)


class TestPostgresCopied(TestPostgresInPlace):
    @pytest.fixture
    def load(self, postgres, names):
        return lambda frame: inlier.sql(
            postgres, query=f"TABLE {into_postgres(postgres, next(names), frame)}"
        )


class TestPostgresSpooled(TestPostgresInPlace):
    @pytest.fixture
    def load(self, postgres, reader_url, names):
        return lambda frame: inlier.sql(
            reader_url, query=f"TABLE {into_postgres(postgres, next(names), frame)}"
        )


@pytest.mark.xdist_group("spark")
class TestSpark(Conformance):
    lacks = frozenset({"uint64", "nanoseconds", "enum"})

    @pytest.fixture
    def load(self, spark):
        return lambda frame: into_spark(spark, frame)
