"""Selecting around many ranks gives the answers that a sort does."""

import numpy as np
import pytest

import inlier
from inlier._execute.series.memory import CodeArray
from inlier._execute.series.ordered import RecordArrays
from inlier._questions import Rank, Runs, Window

COUNT = 150_000
rng = np.random.default_rng(0)
NORMAL = rng.normal(size=COUNT)
SELECTED = {
    "normal": NORMAL,
    "sorted": np.sort(NORMAL),
    "float16": NORMAL.astype(np.float16),
    "ties and both zeros": NORMAL.round(1),
    "infinities and vast values": np.append(NORMAL[4:] * 1e-200, [np.inf, -np.inf, 1.7e308, -1.7e308]),
    "integers that floats confuse": (NORMAL * 1e5).astype(np.int64) + 2**62,
    "uint64": rng.integers(2**63, 2**64, COUNT, dtype=np.uint64),
    "int8": rng.integers(-128, 128, COUNT, dtype=np.int8),
}
SORTED = {
    "equal": np.full(COUNT, 42.0),
    "too narrow to scale": rng.integers(0, 3, COUNT) * 5e-324,
    "too wide to scale": rng.uniform(-1, 1, COUNT) * 1.7e308,
    "mostly infinite": np.where(NORMAL > -1, np.inf, NORMAL),
    "mostly ties": rng.integers(0, 3, COUNT),
}
RANGES = [range(start, start + 300) for start in (3000, 3200, 75_000, 120_000, 146_000)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*SELECTED, *SORTED])
@pytest.mark.parametrize("ranges", [RANGES, [range(5), range(COUNT - 5, COUNT)]], ids=["inner", "ends"])
def test_the_answers_are_those_of_a_sort(name, ranges):
    codes = (SELECTED | SORTED)[name]
    series, truth = CodeArray(codes), CodeArray(np.sort(codes), is_sorted=True)
    with np.errstate(all="raise"):
        series.expect(ranges)
    for ranks in ranges:
        window = truth.answer(Window(ranks.start, ranks.stop))
        for question in (
            Window(ranks.start, ranks.stop),
            Runs(ranks.start, ranks.stop, 7),
            Rank(window.codes[0]),
        ):
            assert series.answer(question) == truth.answer(question)
    if name in SELECTED and ranges is RANGES:
        assert series._ordered is None
    assert series.answer(Window(40_000, 40_010)) == truth.answer(Window(40_000, 40_010))


def test_deciles_of_a_large_column_need_no_sort(monkeypatch, seed):
    seed(0)
    monkeypatch.delattr(RecordArrays, "ordered")
    levels = np.arange(1, 10) / 10
    assert inlier.quantile(NORMAL, levels, epsilon=1) == pytest.approx(np.quantile(NORMAL, levels), abs=0.01)
