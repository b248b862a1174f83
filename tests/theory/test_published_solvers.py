import math
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exact import distribution, neighbours, privacy_delta, privacy_loss

from inlier import theory
from inlier.theory._multiset import multiset_of
from inlier.theory._recursive import StepParameters, exit_levels, levels, pair_lengths
from inlier.theory._selection import by_depth, choose, choosing_threshold, randomness

APPROXIMATE = {"epsilon": 1, "delta": 1e-6}
RECURSIVE = [theory.rec_prefix, theory.tree_log]


def depth(y, records):
    return min(sum(x <= y for x in records), sum(x >= y for x in records))


def shapes(size, count):
    """Inputs that leave a solver little room, as counts of each value."""
    rng = random.Random(size % 1009)
    value, bits = rng.randrange(1, size - 1), (size - 1).bit_length()
    yield Counter({value: count})
    yield Counter({size - 1: count})
    yield Counter({size // 2 - 1: count // 2, size // 2: count - count // 2})
    yield Counter({value: count - 1, value + 1: 1})
    comb = [value ^ 1 << bit for bit in range(0, bits, max(bits // 32, 1))]
    comb = [tooth for tooth in comb if tooth < size]
    yield Counter(dict.fromkeys(comb, -(-count // len(comb))))


@given(st.lists(st.integers(0, 9)), st.integers(-2, 12), st.integers(-2, 12), st.integers(0, 9))
def test_a_tally_is_its_sorted_list(records, start, stop, y):
    multiset = multiset_of(records, 10)
    window = multiset.window(start, stop)
    expected = Counter(sorted(records)[max(start, 0) : max(stop, 0)])
    assert dict(zip(window.values, window.counts, strict=True)) == expected
    assert multiset.depth(y) == depth(y, records)


@pytest.mark.parametrize("records", [(), (0,), (4, 4, 4), (0, 2, 2, 3, 5), (1, 2, 3, 4)])
def test_the_exponential_mechanism_draws_by_depth(records):
    found = distribution(lambda coins: by_depth(multiset_of(records, 6), 6, Fraction(3, 4), coins))
    weights = [math.exp(0.75 * depth(y, records)) for y in range(6)]
    assert found == pytest.approx({y: weight / sum(weights) for y, weight in enumerate(weights)})


@pytest.mark.parametrize("relation", ["replace", "add-remove"])
def test_the_exponential_mechanism_spends_its_epsilon_and_no_more(relation, monkeypatch):
    def outputs(records):
        def run(coins):
            monkeypatch.setattr("inlier.theory._solvers.randomness", lambda _: coins)
            return theory.exponential_mechanism(5, epsilon=1, neighbors=relation)(records)

        return distribution(run)

    losses = [privacy_loss(outputs(a), outputs(b)) for a, b in neighbours((0, 2, 4), 3, relation)]
    assert 0.6 < max(losses) <= 1 + 1e-9


@pytest.mark.parametrize(
    ("bits", "relation", "records"),
    [(64, "replace", 187), (64, "add-remove", 93), (1024, "replace", 2847), (65536, "add-remove", 90857)],
)
def test_the_exponential_mechanism_needs_records_in_proportion_to_bits(bits, relation, records):
    solver = theory.exponential_mechanism(2**bits, epsilon=1, neighbors=relation, seed=1)
    assert solver.records == records
    # Tied in the middle, which is the worst case: only one value is interior and deep.
    pair = Counter({5: records // 2, 6: records - records // 2})
    assert sum(solver(pair) in pair for _ in range(200)) >= 170
    too_few = Counter({5: records * 2 // 5, 6: records * 2 // 5})
    assert sum(solver(too_few) in too_few for _ in range(50)) <= 2


def choosing_outputs(counts, epsilon, threshold):
    present = [index for index, count in enumerate(counts) if count]

    def run(coins):
        index = choose([counts[index] for index in present], epsilon, threshold, coins)
        return None if index is None else present[index]

    return distribution(run, laplace_reach=threshold + max(counts) + 1)


def test_the_choosing_mechanism_is_private_and_needs_its_threshold():
    epsilon, delta = Fraction(2), Fraction(1, 20)
    threshold = choosing_threshold(epsilon, delta, Fraction(9, 10))
    pairs = []
    for heavy in (0, 1, 2, threshold // 2, threshold - 1, threshold, threshold + 6):
        for light in (0, 1, heavy):
            pairs += [((heavy, light, 0), (heavy, light, 1)), ((heavy + 1, light, 0), (heavy, light, 1))]
            pairs += [((heavy, light, 0), (heavy + 1, light, 0))]

    def worst(threshold):
        return max(
            privacy_delta(*(choosing_outputs(counts, epsilon, threshold) for counts in pair), 2)
            for pair in pairs
        )

    assert 0 < worst(threshold) <= delta
    assert worst(1) > delta


def test_the_choosing_mechanism_finds_a_common_record_and_no_rare_one():
    chooser = theory.choosing_mechanism(**APPROXIMATE, seed=2)
    rare = [f"rare {index}" for index in range(100)]
    answers = Counter(chooser(["common"] * chooser.records + rare) for _ in range(200))
    assert answers["common"] >= 180
    assert set(answers) <= {"common", None}
    assert {chooser(rare) for _ in range(50)} == {chooser([])} == {chooser({"gone": 0})} == {None}


def test_the_recursion_is_two_deep_for_any_value_that_fits_a_computer():
    assert [levels(size) for size in (32, 33, 2**31, 2**31 + 1, 2**2**23)] == [0, 1, 1, 2, 2]
    assert theory.rec_prefix(2**64, **APPROXIMATE).records == 588_386
    assert theory.tree_log(2**64, **APPROXIMATE).records == theory.tree_log(2**2**23, **APPROXIMATE).records


@pytest.mark.parametrize("make", RECURSIVE)
@pytest.mark.parametrize("size", [20, 1000, 2**64, 3**20_000], ids=["20", "1000", "2^64", "3^20000"])
def test_the_recursive_solvers_work_at_their_size(make, size):
    solver = make(size, **APPROXIMATE, failure=0.01, seed=3)
    for records in shapes(size, solver.records):
        assert theory.is_interior(solver(records), records)


@pytest.mark.parametrize("make", RECURSIVE)
def test_the_recursive_solvers_work_on_distinct_records(make):
    solver = make(2**64, epsilon=8, delta=1e-3, seed=4)
    records = np.random.default_rng(4).integers(2**50, 2**50 + 2**30, solver.records)
    assert theory.is_interior(solver(records), records)


@pytest.mark.parametrize("make", RECURSIVE)
def test_the_recursive_solvers_give_up_on_few_records_and_claim_nothing(make):
    solver = make(2**64, **APPROXIMATE, seed=5)
    assert solver([7] * 1000) is solver([]) is None
    assert solver.epsilon is solver.delta is solver.failure is None
    assert "no privacy claimed" in repr(solver)


def test_pairs_are_uniform_and_give_their_shared_bits():
    coins, multiset = randomness(6), multiset_of([0b000, 0b001, 0b100, 0b110], 8)
    seen = Counter(tuple(pair_lengths(multiset, 3, coins).values) for _ in range(900))
    assert set(seen) == {(1, 2), (0,)}
    assert 250 < seen[1, 2] < 350


def test_the_walk_reports_where_records_leave_it():
    step = StepParameters(Fraction(100), threshold=0, trim=2)
    multiset = multiset_of({0b0000: 1, 0b1000: 2, 0b1110: 3, 0b1111: 7}, 16)
    exits = exit_levels(multiset, 4, step, randomness(7))
    assert (exits.values, exits.counts) == ([0, 1, 3, 4], [1, 2, 3, 5])


def test_the_walk_always_gives_all_but_the_trimmed_records():
    coins, step = randomness(8), StepParameters(Fraction(1, 2), threshold=0, trim=2)
    for records in combinations_with_replacement((0, 1, 4, 7), 5):
        assert exit_levels(multiset_of(records, 8), 3, step, coins).size == 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: theory.exponential_mechanism(0, epsilon=1), ValueError, "domain_size"),
        (lambda: theory.exponential_mechanism(8, epsilon=0), ValueError, "epsilon"),
        (lambda: theory.exponential_mechanism(8, epsilon=1)([8]), ValueError, "domain_size"),
        (lambda: theory.exponential_mechanism(8, epsilon=1)([-1]), ValueError, "domain_size"),
        (lambda: theory.exponential_mechanism(8, epsilon=1)([1.5]), TypeError, "whole number"),
        (lambda: theory.exponential_mechanism(8, epsilon=1)({1: -1}), ValueError, "copies"),
        (lambda: theory.exponential_mechanism(8, epsilon=1)(3), TypeError, "list"),
        (lambda: theory.choosing_mechanism(epsilon=3, delta=1e-6), ValueError, "at most 2"),
        (lambda: theory.rec_prefix(2**64, epsilon=11, delta=1e-6), ValueError, "at most 10"),
        (lambda: theory.rec_prefix(2**64, **APPROXIMATE)({1: 10**12}), ValueError, "at most"),
        (lambda: theory.tree_log(2**64, epsilon=1e9, delta=1e-6), ValueError, "at most"),
        (lambda: theory.tree_log(2**64, epsilon=1, delta=0), ValueError, "delta above 0"),
    ],
)
def test_bad_input_gets_a_clear_error(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_solvers_need_no_extra():
    script = (
        "import sys; sys.modules.update(scipy=None, matplotlib=None); from inlier import theory;"
        "print(theory.exponential_mechanism(8, epsilon=50)([3] * 9))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3\n"
