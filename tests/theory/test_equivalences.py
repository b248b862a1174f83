import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from support.exact import privacy_delta

from inlier import theory
from inlier.theory import Algorithm
from inlier.theory._equivalences import Cdf, ReductionCost, shift_margin

SIZE = 2**32
SLICING = {"extra_epsilon": 2, "extra_delta": 1e-6}


def private_solver(size=SIZE, failure=0.001):
    return theory.exponential_mechanism(size, epsilon=1, failure=failure, seed=1)


def edge_solver(pick, size=SIZE):
    """Correct, and as unhelpful as a solver may be."""
    return Algorithm(pick, domain_size=size, records=10, failure=0)


SOLVERS = [private_solver, lambda **size: edge_solver(min, **size), lambda **size: edge_solver(max, **size)]


def samples(count, rng):
    yield [rng.randrange(SIZE) for _ in range(count)]
    yield [SIZE - 1] * count
    yield rng.choices([0, 5, 6, 2**31], [1, 7, 1, 1], k=count)


def distance(shares, records):
    """Kolmogorov distance, for monotone shares."""
    truth = Cdf(records)
    return max(abs(shares(y) - truth(y)) for x in set(records) for y in (x - 1, x))


def crooked_release(error, sign, records=200):
    """Off by all of its error, and not monotone if the sign varies."""

    def release(rows):
        truth = Cdf(rows)
        return lambda y: truth(y) + error * sign(y)

    return Algorithm(
        release, task="threshold release", domain_size=64, records=records, error=error, failure=0
    )


SIGNS = [lambda y: 1, lambda y: -1, lambda y: (-1) ** y]


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver_releases_every_threshold(solver):
    release = theory.release_from_interior_point(solver(), error=0.1, **SLICING, seed=2)
    rng = random.Random(2)
    for count in (release.records, 2 * release.records + 7):
        for records in samples(count, rng):
            assert distance(release(records), records) <= release.error == 0.1


def test_slices_cost_twice_the_solver_plus_the_extras():
    solver = Algorithm(min, domain_size=8, records=5, failure=0.01, epsilon=0.5, delta=1e-7)
    release = theory.release_from_interior_point(solver, error=0.1, **SLICING)
    assert (release.epsilon, release.delta, release.failure) == pytest.approx((3, 1.2e-6, 0.1))


@pytest.mark.parametrize(("steps", "rate", "leak"), [(1, 1, 1e-3), (10, 1, 1e-6), (20, 0.25, 1e-4)])
def test_the_shifts_reach_their_margin_within_delta(steps, rate, leak):
    def reached(margin):
        offsets = np.arange(-2 * margin, 2 * margin + 1)
        step = math.tanh(rate / 2) * np.exp(-rate * np.abs(offsets))
        inside = np.zeros(2 * margin - 1)
        inside[margin - 1] = 1
        for _ in range(steps):
            inside = np.convolve(inside, step)[2 * margin : 4 * margin - 1]
        return 1 - inside.sum()

    margin = shift_margin(steps, Fraction(rate), Fraction(leak))
    assert reached(margin) <= leak < reached(margin // 2)


def test_shifted_slices_hide_a_record_that_moves_across_all_of_them():
    # Unshifted, every slice between the record's two places would move by one, which this solver shows.
    release = theory.release_from_interior_point(
        Algorithm(min, domain_size=1000, records=1), error=0.2, extra_epsilon=2, extra_delta=0.01, seed=3
    )
    count = release.records
    middles = [
        Counter(tuple(release(list(records)).points[1:4]) for _ in range(4000))
        for records in (range(count), range(1, count + 1))
    ]
    likeliest, hits = middles[0].most_common(1)[0]
    assert hits / math.e**2 < middles[1][likeliest] < hits


@pytest.mark.parametrize("sign", SIGNS)
@pytest.mark.parametrize("error", [0.1, 0.123, 0.499])
def test_a_release_finds_an_interior_point(error, sign):
    solver = theory.interior_point_from_release(crooked_release(error, sign, records=201))
    assert solver.records <= 2 * error * 201 + 2
    for value, count in product((0, 17, 18, 63), (solver.records, solver.records + 1, 500)):
        assert solver([value] * count) == value


def test_there_and_back_again_keeps_the_release_s_privacy():
    release = theory.release_from_interior_point(private_solver(), error=0.2, **SLICING, seed=4)
    solver = theory.interior_point_from_release(release, seed=4)
    assert (solver.epsilon, solver.delta, solver.failure) == (release.epsilon, release.delta, release.failure)
    for records in samples(solver.records, random.Random(4)):
        assert theory.is_interior(solver(records), records)


@pytest.mark.parametrize("sign", SIGNS)
def test_a_release_learns_a_true_distribution(sign):
    learner = theory.distribution_learner_from_release(
        crooked_release(0.05, sign), extra_error=0.05, extra_failure=0.001, seed=5
    )
    population, rng = [3] * 5 + list(range(20, 40)) + [63] * 3, random.Random(5)
    for _ in range(5):
        learnt = learner(rng.choices(population, k=learner.records))
        assert max(abs(learnt(y) - Cdf(population)(y)) for y in range(64)) <= learner.error == 0.1
        assert (learnt(-1), learnt(63)) == (0, 1)


def test_a_distribution_learner_releases_every_threshold():
    first = theory.release_from_interior_point(private_solver(), error=0.1, **SLICING, seed=6)
    learner = theory.distribution_learner_from_release(first, extra_error=0.05, extra_failure=0.001, seed=6)
    assert (learner.epsilon, learner.delta) == (first.epsilon, first.delta)
    release = theory.release_from_distribution_learner(learner, seed=6)
    for records in samples(release.records, random.Random(6)):
        assert distance(release(records), records) <= release.error == 0.15


@pytest.mark.parametrize("epsilon", [0.1, 0.5, 1])
def test_three_times_the_records_keep_a_small_epsilon(epsilon):
    for draws in (1, 10, 10**6):
        cost = ReductionCost(epsilon, 1e-6).resampled(draws, 3 * draws)
        assert epsilon / 2 < cost.epsilon <= epsilon
        assert cost.delta <= 1e-6


@pytest.mark.parametrize(("epsilon", "delta"), [(1, 0), (1, 0.05), (3, 0.01), (0, 0.1)])
def test_resampling_costs_no_more_than_stated(epsilon, delta):
    truthful = 1 / (1 + math.exp(-epsilon))

    def leaky_response(bit):
        return {bit: (1 - delta) * truthful, 1 - bit: (1 - delta) * (1 - truthful), f"I am {bit}": delta}

    def outputs(records):
        found = Counter()
        for one, other in product(records, repeat=2):
            for (a, p), (b, q) in product(leaky_response(one).items(), leaky_response(other).items()):
                found[a, b] += p * q / len(records) ** 2
        return found

    cost = ReductionCost(epsilon, delta).resampled(2, 4)
    pair = outputs([0, 0, 0, 0]), outputs([0, 0, 0, 1])
    assert privacy_delta(*pair, cost.epsilon) <= cost.delta + 1e-12
    assert privacy_delta(*pair, cost.epsilon / 4) > cost.delta / 4


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver_learns_thresholds(solver):
    learner = theory.threshold_learner_from_interior_point(solver(), error=0.1, extra_failure=0.001, seed=7)
    rng = random.Random(7)
    spread = [rng.randrange(SIZE) for _ in range(1000)]
    cases = [(spread, SIZE // 3), (spread, 0), (spread, SIZE - 1), ([5, 6], 5), ([9], 2), ([0, 1], 0)]
    for population, truth in cases:
        learnt = learner([(x, x <= truth) for x in rng.choices(population, k=learner.records)])
        assert np.mean([(x <= learnt) != (x <= truth) for x in population]) <= learner.error


def test_one_changed_example_changes_at_most_two_of_the_solver_s_records():
    seen = []
    spy = Algorithm(lambda rows: seen.append(Counter(rows)), domain_size=4, records=2, epsilon=1, delta=1e-6)
    learner = theory.threshold_learner_from_interior_point(spy, error=0.99, extra_failure=0.99)
    assert (learner.epsilon, learner.delta) == pytest.approx((2, (1 + math.e) * 1e-6))
    examples, rng, changes = list(product(range(4), (0, 1))), random.Random(8), set()
    for _ in range(500):
        rest = rng.choices(examples, k=learner.records - 1)
        learner([*rest, rng.choice(examples)])
        learner([*rest, rng.choice(examples)])
        changes.add((seen[-1] - seen[-2]).total())
    assert changes == {0, 1, 2}


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_threshold_learner_finds_an_interior_point(solver):
    learner = theory.threshold_learner_from_interior_point(
        solver(size=SIZE << 16), error=0.4, extra_failure=0.001, seed=9
    )
    again = theory.interior_point_from_threshold_learner(learner, seed=9)
    assert again.domain_size >= SIZE
    for records in samples(again.records + 3, random.Random(9)):
        assert theory.is_interior(again(records), records)


def test_costs_follow_the_relation_and_no_claim_stays_no_claim():
    def learner(solver):
        return theory.threshold_learner_from_interior_point(solver, error=0.4, extra_failure=0.1)

    assert learner(theory.exponential_mechanism(SIZE, epsilon=1, neighbors="add-remove")).epsilon == 4
    unproved = learner(theory.tree_log(SIZE, epsilon=1, delta=1e-6))
    assert unproved.epsilon is unproved.failure is None
    assert theory.interior_point_from_threshold_learner(unproved).epsilon is None
    mild = learner(theory.exponential_mechanism(SIZE, epsilon=0.25))
    resampled = ReductionCost(0.5, 0).resampled(mild.records, 6000).epsilon
    assert theory.interior_point_from_threshold_learner(mild, records=6000).epsilon == 2 * resampled


def test_bad_input_gets_a_clear_error():
    release = theory.release_from_interior_point(private_solver(), error=0.5, **SLICING)
    learner = theory.threshold_learner_from_interior_point(edge_solver(min, 8), error=0.4, extra_failure=0.5)
    for call, error, message in [
        (lambda: theory.interior_point_from_release(min), TypeError, "wrap a function"),
        (lambda: theory.interior_point_from_release(learner), ValueError, "for threshold release"),
        (lambda: theory.interior_point_from_release(release), ValueError, "below 1/2"),
        (lambda: theory.interior_point_from_threshold_learner(learner), ValueError, "breaking ties"),
        (lambda: release([1, 2, 3]), ValueError, "at least"),
        (lambda: learner([(1, 2)] * 99), ValueError, "0 or 1"),
        (lambda: learner([1] * 99), TypeError, "pairs"),
        (lambda: Algorithm(min, records=1, task="sorting"), ValueError, "task"),
        (lambda: Algorithm(min, records=1, failure=2), ValueError, "failure"),
    ]:
        with pytest.raises(error, match=message):
            call()
    with pytest.raises(ValueError, match="smaller failure"):
        theory.release_from_interior_point(private_solver(failure=0.1), error=0.05, **SLICING)
    with pytest.raises(ValueError, match="would take over"):
        theory.release_from_interior_point(edge_solver(min), error=1e-9, **SLICING)
