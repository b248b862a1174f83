"""A weight of w must answer as w copies do, in memory and on disk."""

import random

import numpy as np
import pytest
from support.answers import Copies, assert_answers, assert_tallies_and_pools, listed, varied_questions

from inlier._domains.arrays import object_array
from inlier._execute.series import memory, runs, scans
from inlier._execute.series.memory import ArraySnapshot, CodeArray, single
from inlier._execute.series.ordered import RecordArrays
from inlier._execute.series.runs import RunSeries, RunSnapshot, SortedRun
from inlier._questions import MAX_WEIGHT, ClippedSum, Group, Runs, Ties
from inlier._scratch import Tape, scratch_file

SIZE = 600
CODES = {
    "floats": lambda draw: draw.normal(size=SIZE),
    "mostly zero": lambda draw: draw.normal(size=SIZE) * (draw.random(SIZE) < 0.2),
    "past 2**63": lambda draw: draw.integers(0, 90, SIZE).astype(np.uint64) + np.uint64(2**63),
    "equal": lambda draw: np.full(SIZE, -7, np.int8),
    "bytes": lambda draw: object_array([b"%d" % number for number in draw.integers(0, 200, SIZE)]),
}
WEIGHTS = {
    "none": lambda draw: None,
    "small": lambda draw: draw.integers(1, 4, SIZE).astype(np.uint32),
    "uneven": lambda draw: MAX_WEIGHT >> draw.integers(0, 31, SIZE),
}


@pytest.fixture(params=["sorted", "selected", "on disk"])
def hold(request, monkeypatch):
    """Every limit is made tiny, so that small series take the paths of vast ones."""
    monkeypatch.setattr(scans, "CHUNK", 128)
    if request.param == "selected":
        monkeypatch.setattr(memory, "_SELECT_FROM", 1)
    for name, limit in {
        "BLOCK": 8,
        "_READ_WHOLE_BLOCKS": 1,
        "_BLOCKS_AT_ONCE": 20,
        "_RUN_BYTES": 2000,
    }.items():
        monkeypatch.setattr(runs, name, limit)

    def snapshot(parts):
        if request.param == "on disk":
            series = [
                RunSeries([SortedRun(tape, run.sorted()) for run in part.chunks(150)]) for part in parts
            ]
        else:
            series = [CodeArray(*part) for part in parts]
        held = [Group((str(at),), (len(each),), 0) for at, each in enumerate(series)], list(zip(series))
        return RunSnapshot(*held, tape) if request.param == "on disk" else ArraySnapshot(*held)

    with scratch_file() as file:
        tape = Tape(file)
        yield snapshot


def copies(part):
    codes = (part.codes + 0.0 if part.codes.dtype.kind == "f" else part.codes).tolist()
    return Copies(
        zip(codes, [1] * len(codes) if part.weights is None else part.weights.tolist(), strict=True)
    )


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("codes", CODES)
def test_every_question_counts_copies(hold, codes, weights):
    draw = np.random.default_rng(0)
    whole = RecordArrays(CODES[codes](draw), WEIGHTS[weights](draw))
    parts = [whole.take(span) for span in (slice(5), slice(0), slice(5, 100), slice(100, None))]
    by_group = list(map(copies, parts))
    for question in varied_questions(by_group[3], random.Random(0), sums=codes != "bytes"):
        assert_answers(hold(parts), by_group, [(3, question)])
    assert_tallies_and_pools(hold(parts), by_group, [[3, 0], [1], []])


def test_a_step_of_one_gives_every_tie_however_heavy(hold):
    snapshot = hold([RecordArrays(np.arange(40) // 2, np.full(40, MAX_WEIGHT))])
    edges = list(range(0, 41 * MAX_WEIGHT, 2 * MAX_WEIGHT))
    assert listed(snapshot.answer([(0, Runs(1, edges[-1]))])) == [
        Ties(list(range(20)), edges[:-1], edges[1:])
    ]


@pytest.mark.parametrize("code", [np.uint64(2**64 - 1), np.int64(-(2**63))])
def test_the_heaviest_sums_do_not_overflow(code):
    size = 2 * scans.CHUNK
    series = CodeArray(np.full(size, code), np.full(size, MAX_WEIGHT))
    assert series.answer(ClippedSum(-(2**63), 2**64, 0)) == int(code) * size * MAX_WEIGHT


def test_cuts_may_lie_beyond_a_narrow_array():
    below, through = single(np.array([-128, 0, 127], np.int8)).tally([-(2**70), -129, -128, 127, 128])
    assert (below.tolist(), through.tolist()) == ([[0, 0, 0, 2, 3]], [[0, 0, 1, 3, 3]])
