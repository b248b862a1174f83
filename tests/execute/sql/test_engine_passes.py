"""The search for ranks on tables large enough to be sampled, and the number of passes a release takes."""

import random

import numpy as np
import polars as pl
import pytest
from conformance.suite import assert_weighted_answers, opened
from support.answers import assert_answers, assert_tallies_and_pools, true_answer, varied_questions
from support.engine_checks import passes
from support.engine_tables import into_postgres

import inlier
from inlier._execute.sql import search, snapshot
from inlier._execute.sql.passes import Pass
from inlier._query.source import Selection
from inlier._questions import Rank, Window

pytestmark = pytest.mark.xdist_group("postgres")


@pytest.fixture
def load(postgres, names):
    return lambda frame: inlier.sql(postgres, table=into_postgres(postgres, next(names), frame))


@pytest.fixture(autouse=True)
def sample_small_tables(monkeypatch):
    monkeypatch.setattr(snapshot, "SAMPLE_FROM", 1000)
    monkeypatch.setattr(snapshot, "FETCH_UP_TO_RECORDS", 1000)


def mixed(rows, groups=1):
    """Half the values are tied at one of five."""
    draw = np.random.default_rng(1)
    values = np.where(draw.random(rows) < 0.5, draw.integers(0, 5, rows), draw.normal(2, 3, rows))
    return pl.DataFrame({"x": values, "g": np.arange(rows) % groups})


@pytest.mark.parametrize("case", ["usual", "brackets miss", "sampled twice"])
def test_a_sample_never_changes_an_answer(load, monkeypatch, case):
    if case == "brackets miss":
        monkeypatch.setattr(search, "DEVIATIONS", 0)
    if case == "sampled twice":
        monkeypatch.setattr(search, "SORTED_AT_ONCE", 100)
    frame = mixed(60_000, 2)
    codes = [sorted(frame.filter(g=group)["x"]) for group in range(2)]
    batches = [[0], [29_990], [3000], [26_000, 26_005], [2000, 15_000, 28_000], range(7, 30_000, 1000)]
    with opened(load(frame), Selection("x", by=("g",))) as held, passes() as begun:
        for starts in batches:
            asked = [(group, Window(start, start + 10)) for group in range(2) for start in starts]
            assert held.answer(asked) == [true_answer(codes[group], window) for group, window in asked]
    assert len(begun) > len(batches)  # or nothing was sampled


@pytest.mark.parametrize("deviations", [0, search.DEVIATIONS])
def test_a_lone_bracket_gives_the_true_window(load, monkeypatch, deviations):
    monkeypatch.setattr(search, "DEVIATIONS", deviations)
    frame = mixed(60_000)
    codes = sorted(frame["x"])
    with opened(load(frame), Selection("x")) as held:
        for window in (Window(start, start + 10) for start in (0, 4000, 9000, 30_000, 52_000, 59_990)):
            assert held.answer([(0, window)]) == [true_answer(codes, window)]


@pytest.mark.parametrize("count", [1, 15, 16, 240, 241, 4000])
def test_any_number_of_ranks_takes_one_pass(load, count):
    frame = mixed(3000, 2)
    codes = [sorted(frame.filter(g=group)["x"]) for group in range(2)]
    pool = sorted({*codes[0], *np.linspace(-20, 20, 4001).tolist()})
    asked = [(0, Rank(code)) for code in random.Random(count).sample(pool, count)] + [(1, Rank(2.0))]
    with opened(load(frame), Selection("x", by=("g",))) as held, passes() as begun:
        assert held.answer(asked) == [true_answer(codes[group], rank) for group, rank in asked]
    assert len(begun) == 1


def test_stepped_ranges_and_pools_are_sampled_too(load):
    frame = mixed(24_000, 3)
    codes = [sorted(frame.filter(g=group)["x"]) for group in range(3)]
    asked = [(group, q) for group in range(2) for q in varied_questions(codes[group], random.Random(group))]
    with opened(load(frame), Selection("x", by=("g",))) as held:
        assert_answers(held, codes, asked)
        assert_tallies_and_pools(held, codes, [[2, 0]])
        with passes() as begun:
            assert_answers(held.pool([0, 1]), [sorted(codes[0] + codes[1])], [(0, Window(100, 110))])
        assert len(begun) >= 2


def test_a_tally_takes_one_pass(load):
    frame, cuts = mixed(600, 3), np.linspace(-9, 9, 1000).tolist()
    with opened(load(frame), Selection("x", by=("g",))) as held, passes() as begun:
        below, _ = held.tally(cuts)
    assert below.tolist() == [np.sort(frame["x"][group::3]).searchsorted(cuts).tolist() for group in range(3)]
    assert len(begun) == 1


def test_many_modest_groups_are_fetched_in_one_pass(load):
    frame = mixed(800, 40)
    codes = [sorted(frame.filter(g=group)["x"]) for group in range(40)]
    with opened(load(frame), Selection("x", by=("g",))) as held, passes() as begun:
        codes = [codes[int(group.key[0])] for group in held.groups]
        assert_answers(
            held, codes, [(7, question) for question in varied_questions(codes[7], random.Random(0))]
        )
        assert_tallies_and_pools(held, codes, [[5, 2]])
    assert len(begun) == 1


def test_many_windows_of_one_modest_series_fetch_it_once(load):
    frame = mixed(1000)
    codes = sorted(frame["x"])
    with opened(load(frame), Selection("x")) as held, passes() as begun:
        for first in (0, 10, 20):
            assert_answers(held, [codes], [(0, Window(at, at + 3)) for at in range(first, 990, 30)])
    assert len(begun) == 1


def test_passes_do_not_grow_with_the_groups(load, seed, monkeypatch):
    monkeypatch.setattr(snapshot, "FETCH_UP_TO_RECORDS", 0)

    def taken(groups):
        seed(1)
        table = inlier.protect(load(mixed(300 * groups, groups)))
        with passes() as begun:
            release = table.median("x", epsilon=2, by="g", keys=range(groups))
        assert [row["status"] for row in release.to_dict()["results"]] == ["ok"] * groups
        return len(begun)

    assert max(taken(50), taken(200)) <= 14  # These begin with rounds on the pool of all the groups.


def test_large_groups_take_three_passes(load):
    with passes() as begun:
        inlier.protect(load(mixed(20_000, 2))).median("x", epsilon=1, by="g", keys=[0, 1])
    assert len(begun) <= 3


def test_passes_grow_with_the_logarithm_of_the_quantiles(load, seed):
    table = inlier.protect(load(mixed(20_000)))
    for levels in (1, 3, 6):
        seed(levels)
        with passes() as begun:
            table.quantile("x", [at / 2**levels for at in range(1, 2**levels)], epsilon=4)
        assert 2 <= len(begun) <= 2 + 3 * levels


@pytest.mark.parametrize("groups", [1, 2])
def test_uneven_weights_are_sampled_too(load, groups, monkeypatch):
    frame = mixed(12_000, groups)
    # Half the rows belong to units of 120, and the rest to units of 2.
    turn = pl.int_range(pl.len()).over("g")
    frame = frame.with_columns(
        u=pl.when(turn < 3000).then(turn // 120).otherwise(turn // 2) * groups + pl.col("g")
    )
    strides, select = [], Pass.select
    monkeypatch.setattr(Pass, "select", lambda *asked: strides.append(asked[1][0].stride) or select(*asked))
    assert_weighted_answers(load(frame), frame)
    assert max(strides) > 1
