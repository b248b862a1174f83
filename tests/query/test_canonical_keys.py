"""The one rule for spelling ids and keys (docs/expressions.md), where sources could differ."""

from datetime import date, datetime

import polars as pl
import pytest
from conformance.suite import kept
from support.command import run

import inlier
from inlier._query.source import Selection

CODES = pl.DataFrame({"x": range(4), "code": ["250", "250.0", "250.00", "250.1"]})
AS_TEXT = (("code", "text"),)


@pytest.fixture
def csv(tmp_path):
    def written(frame):
        frame.write_csv(path := tmp_path / "table.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        return path

    return written


def test_only_text_with_no_type_has_its_keys_respelled(csv):
    assert kept(csv(CODES), Selection("x", by=("code",))) == {("250",): [0, 1, 2], ("250.1",): [3]}
    assert len(kept(CODES, Selection("x", by=("code",)))) == 4


@pytest.mark.parametrize("is_file", [True, False])
def test_a_column_of_kind_text_keeps_its_codes_apart(csv, is_file):
    table = csv(CODES) if is_file else CODES
    selection = Selection("x", by=("code",), keys=(("250",), ("250.00",)), kinds=AS_TEXT)
    assert kept(table, selection) == {("250",): [0], ("250.00",): [2]}
    assert kept(table, Selection("x", where=(("code", ("250.0",)),), kinds=AS_TEXT)) == {(): [1]}
    assert kept(table, Selection("x", conditions=("code = '250.0'",), kinds=AS_TEXT)) == {(): [1]}
    assert kept(table, Selection("x", unit="code", kinds=AS_TEXT)) == {(): [0, 1, 2, 3]}


def test_a_file_of_keys_keeps_codes_apart_too(csv):
    release = inlier.protect(pl.concat([CODES] * 9), kinds={"Code": "text"}).median(
        "x", by="code", keys=csv(CODES.select("code")), epsilon=1e6
    )
    assert {row["group"]["code"]: row["count"] for row in release.to_dict()["results"]} == dict.fromkeys(
        CODES["code"], 9
    )


@pytest.mark.parametrize("flags", [["--by", "code", "--delta", 1e-8], ["--unit", "code"]])
def test_the_holder_of_a_file_is_told_of_a_merge(csv, flags):
    def is_told(frame, *more):
        return "--kinds code=text" in run("median", csv(frame), "x", "--epsilon", 1, *flags, *more).err

    assert is_told(CODES)
    assert not is_told(CODES, "--kinds", "code=text")
    assert not is_told(CODES, "--strict")
    assert not is_told(CODES[1])


def test_a_listed_date_is_its_midnight_where_keys_have_no_type(csv, capsys):
    times = {"x": [1, 2, 3], "at": [datetime(2024, 1, 1), datetime(2024, 1, 1, 9), datetime(2024, 1, 2)]}
    for table in (times, csv(pl.DataFrame(times))):
        assert kept(table, Selection("x", by=("at",), keys=(("2024-01-01",),))) == {("2024-01-01",): [1]}
        assert kept(table, Selection("x", where=(("at", ("2024-01-02",)),))) == {(): [3]}
        inlier.protect(table).median("x", epsilon=1, where={"at": "2024-01-02"})
    assert "matched no row" not in capsys.readouterr().err
    days, midnight = {"x": [1], "at": [date(2024, 1, 1)]}, ("2024-01-01T00:00:00",)
    assert kept(days, Selection("x", by=("at",), keys=(midnight,))) == {midnight: [1]}


def test_a_plain_mistake_in_a_text_file_is_refused_before_the_charge(csv):
    budget = inlier.Budget(epsilon=1)
    frame = pl.DataFrame({"age": [30, 70], "band": ["<65", "65+"], "ill": ["no", "yes"]})
    table = inlier.protect(csv(frame), budget=budget)
    with pytest.raises(ValueError, match='an expression, such as "age >=65"'):
        table.median("age", epsilon=1, where={"age": ">=65"})
    with pytest.raises(ValueError, match="with classes"):
        table.threshold("age", label="ill", epsilon=1)
    table.median("age", epsilon=1, where={"band": ["<65", ">90"]})


def test_text_labels_with_no_classes_get_a_note_before_the_charge_and_advice_after(capsys, seed):
    def row(labels, **options):
        seed(1)
        table = inlier.protect(pl.DataFrame({"x": range(400), "y": labels * 200}), **options)
        return table.threshold("x", label="y", epsilon=1).to_dict()["results"][0]

    with pytest.raises(inlier.BudgetExceeded):
        row(["no", "yes"], budget=inlier.Budget(epsilon=0.5))
    assert "the label 'y' is text" in capsys.readouterr().err
    assert "only if its label is false or 0 (negative) or true or 1" in row(["no", "yes"])["advice"]
    assert row(["false", "1"])["count"] == row([False, True])["count"] > 300
    assert capsys.readouterr().err.count("is text") == 2


def test_thousands_are_read_in_files_and_are_missing_where_there_is_no_decimal_option(csv, tmp_path):
    frame = pl.DataFrame({"x": ["1,234", "1,234.5", "5"]})
    frame.write_parquet(parquet := tmp_path / "table.parquet")
    for path in (csv(frame), parquet):
        assert kept(inlier.file(path, decimal="."), Selection("x", "number")) == {(): [5, 1234, 1234.5]}
    for table in (frame, frame.lazy(), frame.to_dict(as_series=False)):
        assert kept(table, Selection("x", "number")) == {(): [5]}


def test_a_release_states_only_the_kinds_and_codes_of_the_columns_that_it_reads():
    options = {"kinds": {"x": "number", "code": "number"}, "missing": {"x": -9, "code": 0}}
    document = inlier.protect(CODES, **options).median("x", epsilon=1).to_dict()
    assert (document["kinds"], document["missing"]) == ({"x": "number"}, {"x": ["-9"]})


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("kind", "cells", "key"),
    [
        ("date", ["31/01/2024", "31/1/2024", "14/02/2024"], "2024-01-31"),
        ("time", ["1:30 PM", "13:30", "9:00 AM"], "13:30:00"),
    ],
)
def test_a_key_that_is_declared_a_date_or_a_time_goes_by_its_value(csv, strict, kind, cells, key):
    table = inlier.file(csv(pl.DataFrame({"x": [1, 2, 3], 'a "b"': cells})), date_order="dmy", strict=strict)
    name, kinds = 'a "b"', (('a "b"', kind),)
    assert kept(table, Selection("x", by=(name,), keys=((key,),), kinds=kinds)) == {(key,): [1, 2]}
    assert kept(table, Selection("x", where=((name, (key,)),), kinds=kinds)) == {(): [1, 2]}
    with pytest.raises(ValueError, match="written like"):
        kept(table, Selection("x", by=(name,), keys=((cells[0],),), kinds=kinds))
