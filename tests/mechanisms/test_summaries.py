"""Bounds, the mean and the CDF: their privacy step by step, and their accuracy."""

import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import pairwise
from operator import sub

import numpy as np
import polars as pl
import pytest
from scipy.special import logsumexp
from support.data import benchmark_columns
from support.exact import distribution, neighbours, privacy_loss, run_on

from inlier._domains.ruler import Ruler
from inlier._domains.space import space_for
from inlier._domains.value_type import ValueType
from inlier._execute.column import column_for
from inlier._execute.series.memory import single
from inlier._mechanisms import bounds, cdf, noise
from inlier._mechanisms.bounds import private_bounds
from inlier._mechanisms.cdf import private_cdf
from inlier._mechanisms.mean import Averager
from inlier._questions import drive
from inlier._random import Randomness

pytestmark = pytest.mark.filterwarnings("error")


def private_mean(space, count, epsilon, random):
    return Averager(space, epsilon).run(count, random)


def hinted_mean(space, count, epsilon, random):
    return Averager(space, epsilon, hinted=True).run(count, random)


def release(mechanism, x, bits=0, epsilon=1, kind=None, **hints):
    bits = Randomness(random.Random(bits).getrandbits) if isinstance(bits, int) else bits
    column = column_for(x, kind)
    space = space_for(column.value_type, **hints)
    series = column.read(space.lower, space.upper)
    return drive(single(series), {0: mechanism(space, len(series), Fraction(epsilon), bits)})[0]


@pytest.mark.parametrize(("relation", "overspend"), [("add-remove", 1), ("replace", 1), ("add-remove", 2)])
def test_exact_privacy_of_both_ends_together(relation, overspend, monkeypatch):
    monkeypatch.setattr(bounds, "_EMPTY_SIDE_ODDS", 1)
    monkeypatch.setattr(bounds, "_DECAY", 2)
    ruler = Ruler(space_for(ValueType("integer", bits=8), -1, 4))
    epsilon = Fraction(10)
    spend = overspend * epsilon / (1 if relation == "add-remove" else 2)

    @cache
    def outputs(data):
        sides = [bounds._RecordsBeside(ruler, 1, direction, len(data)) for direction in (-1, 1)]
        return distribution(
            lambda bits: tuple(run_on(data, bounds._reach(side, spend, bits)) for side in sides)
        )

    worst = max(privacy_loss(outputs(a), outputs(b)) for a, b in neighbours((-1, 1, 2, 4), 2, relation))
    assert (worst <= (bounds._SCALE + bounds._END) * epsilon) == (overspend == 1)


class Transcript(Randomness):
    """Records each private step. Replayed on a neighbour, it adds up their exact privacy losses."""

    def __init__(self, number, monkeypatch):
        super().__init__(random.Random(number).getrandbits)
        self.steps, self.replayed, self.loss, self.anchor_epsilon = [], None, 0.0, 0
        real_choose, real_quantiles, real_counts = bounds.choose, bounds.quantiles, noise.noisy_counts

        def choose(priors, scores, rate, _):
            index = yield from real_choose(priors, scores, rate, self)
            logs = np.array(
                [math.log(prior) + rate * score for prior, score in zip(priors, scores, strict=True)]
            )
            return self.step((priors, rate), index, lambda _: logs - logsumexp(logs))

        def counts(exact, rate, _):
            noisy = real_counts(exact, rate, self)
            return self.step(
                (len(exact), rate), noisy, lambda noisy: -float(rate * sum(map(abs, map(sub, noisy, exact))))
            )

        def quantiles(records, levels, epsilon, _):
            self.anchor_epsilon = epsilon
            return self.step(
                (levels, epsilon), (yield from real_quantiles(records, levels, epsilon, self)), lambda _: 0
            )

        monkeypatch.setattr(bounds, "choose", choose)
        monkeypatch.setattr(noise, "noisy_counts", counts)
        for module in (bounds, cdf):
            monkeypatch.setattr(module, "quantiles", quantiles)

    def step(self, parameters, output, log_probability):
        if self.replayed is None:
            self.steps.append((parameters, output, log_probability(output)))
            return output
        expected, output, before = next(self.replayed)
        assert parameters == expected
        self.loss += np.abs(log_probability(output) - before).max()
        return output


def largest_loss(mechanism, x, extras, monkeypatch, **hints):
    worst = 0
    for number, extra in enumerate(extras):
        with monkeypatch.context() as patch:
            transcript = Transcript(number, patch)
            first = release(mechanism, x, transcript, **hints)
            transcript.replayed = iter(transcript.steps)
            second = release(mechanism, np.append(x, extra), transcript, **hints)
        assert next(transcript.replayed, None) is None
        assert first == second
        worst = max(worst, transcript.anchor_epsilon + transcript.loss)
    return worst


@pytest.mark.parametrize("mechanism", [private_bounds, private_mean, private_cdf])
def test_a_neighbour_costs_at_most_epsilon_in_all(mechanism, monkeypatch):
    x = np.append(np.random.default_rng(0).integers(0, 400, 4000) ** 2, [100_001] * 90)
    extras = [-(10**9), 0, 39_999, 100_001, 159_201, 10**9] * 2
    assert 0.8 < largest_loss(mechanism, x, extras, monkeypatch) <= 1 + 1e-9


RARE = np.repeat([0.0, 1.0], [1960, 40])
ROUTES_OF_THE_MEAN = {
    "a count alone": (private_mean, np.arange(50.0), {}),
    "the hints": (hinted_mean, np.arange(100.0) / 7, {"lower": -1, "upper": 15}),
    "the hints, of integers": (hinted_mean, np.arange(100) % 5, {"lower": 0, "upper": 4}),
    "a range widened to the hints": (hinted_mean, np.arange(2000.0) % 9, {"lower": -1, "upper": 10}),
    "one value": (private_mean, RARE, {}),
    "one value, within hints": (hinted_mean, RARE, {"lower": 0, "upper": 1}),
}


@pytest.mark.parametrize("route", ROUTES_OF_THE_MEAN)
def test_each_route_of_the_mean_costs_at_most_epsilon(route, monkeypatch):
    mechanism, x, hints = ROUTES_OF_THE_MEAN[route]
    assert 0.6 < largest_loss(mechanism, x, [-99, 0, 1, 3, 99], monkeypatch, **hints) <= 1 + 1e-9


@pytest.mark.parametrize("size", [30, 170, 230])
@pytest.mark.parametrize("mechanism", [private_mean, hinted_mean])
def test_a_range_that_is_not_found_leaves_only_its_own_share_spent(mechanism, size, monkeypatch):
    monkeypatch.setattr("inlier._mechanisms.mean._OWN_RANGE_IF_HINTED", -1000)
    x = np.arange(size) / 23
    assert 0.6 < largest_loss(mechanism, x, [-99, 0, 3, 99] * 2, monkeypatch, lower=0, upper=10) <= 1 + 1e-9


def test_the_mean_within_hints_on_every_small_pair(monkeypatch):
    losses = []
    for smaller, larger in neighbours((-5, 0, 1, 3), 3):
        (extra,) = Counter(larger) - Counter(smaller)
        x = np.array(smaller, np.int64)
        losses.append(largest_loss(hinted_mean, x, [extra], monkeypatch, lower=-1, upper=3))
    assert 0.99 < max(losses) <= 1 + 1e-9


def test_a_route_that_spends_a_share_twice_is_caught(monkeypatch):
    monkeypatch.setattr(bounds, "ENDS_SHARE", 0)
    mechanism, x, hints = ROUTES_OF_THE_MEAN["one value, within hints"]
    assert largest_loss(mechanism, x, [1], monkeypatch, **hints) > 1.05


def test_a_rare_share_is_not_zero():
    for hints, tolerance in (({"lower": 0, "upper": 1}, 0.002), ({"lower": 0, "upper": 500}, 1)):
        x = RARE * hints["upper"]
        found = [release(hinted_mean, x, number, **hints).clipped for number in range(30)]
        assert np.median([abs(mean.value - x.mean()) if mean else math.inf for mean in found]) < tolerance
    for mechanism, hints in ((private_mean, {}), (hinted_mean, {"lower": 0, "upper": 1e9})):
        found = [release(mechanism, RARE, number, **hints).clipped for number in range(30)]
        assert sum(mean is not None and abs(mean.value - 0.02) > 0.01 for mean in found) <= 1


def test_hints_give_a_small_group_a_mean_unless_they_are_far_too_wide():
    x = np.random.default_rng(0).uniform(0, 10, 200)
    found = [release(hinted_mean, x, number, lower=0, upper=10).clipped for number in range(50)]
    assert np.median([abs(mean.value - x.mean()) if mean else math.inf for mean in found]) < 0.1
    assert None not in found
    for hints in ({"lower": 0, "upper": 1e9}, {"lower": -1e9, "upper": 1e9}):
        found = [release(hinted_mean, x, number, **hints).clipped for number in range(100)]
        assert all(mean is None or 0 < mean.value < 10 for mean in found)
    assert not any(release(hinted_mean, x[:0], number, lower=0, upper=1).clipped for number in range(200))


def test_a_column_of_one_value_has_that_mean_within_loose_hints():
    found = [release(hinted_mean, np.full(1000, 42.0), n, lower=0, upper=1e9).clipped for n in range(10)]
    assert {mean.value for mean in found} == {42}


def test_a_centre_or_a_cut_that_missed_the_data_gives_no_absurd_value():
    rng, published = np.random.default_rng(0), []
    for number in range(60):
        x = 1.7e9 + rng.normal(0, 1000, 1030)
        if (found := release(private_bounds, x[:160], number)).enough:
            published += [found.lower, found.upper]
        if mean := release(private_mean, x[:270], number).clipped:
            published.append(mean.value)
        published += [at for at, _ in release(private_cdf, x, number).points]
    assert len(published) > 50
    assert max(abs(value - 1.7e9) for value in published) < 50_000
    x = rng.uniform(0, 10, 1100)
    assert all(-10 < at < 20 for number in range(30) for at, _ in release(private_cdf, x, number).points)


@pytest.mark.parametrize("ones", [1, 1.0, 500])
def test_the_cdf_of_two_values_has_both(ones):
    points = release(private_cdf, np.repeat([0, ones], [4750, 250])).points
    assert points[0] == (0, pytest.approx(0.95, abs=0.01))
    assert points[-1] == (pytest.approx(ones, rel=0.02), pytest.approx(1, abs=0.01))


def test_the_mean_of_spending():
    x = benchmark_columns()["spending"]
    errors = [abs(release(private_mean, x, number).clipped.value / x.mean() - 1) for number in range(300)]
    assert np.median(errors) <= 0.03
    assert np.quantile(errors, 0.99) <= 0.1


@pytest.mark.parametrize(
    ("make", "tolerance"),
    [
        (lambda rng: -rng.lognormal(5, 1, 10_000), 0.02),
        (lambda rng: rng.lognormal(5, 1, 10_000) * (rng.random(10_000) < 0.05), 0.08),
        (lambda rng: (rng.random(3000) < 0.3).astype(np.uint8), 0.03),
        (lambda rng: rng.normal(5e-300, 1e-300, 10_000), 0.01),
        (lambda rng: np.full(1000, 42.0), 0),
    ],
)
def test_the_mean_needs_no_scale(make, tolerance):
    x = make(np.random.default_rng(0))
    found = [release(private_mean, x, number) for number in range(20)]
    assert all(mean.clipped for mean in found)
    assert np.median([abs(mean.clipped.value / x.mean() - 1) for mean in found]) <= tolerance


@pytest.mark.parametrize(
    ("x", "kind", "expected"),
    [
        ([1e16, 1, 1], None, Fraction(10**16 + 2, 3)),
        ([1, 1, 1e16], None, Fraction(10**16 + 2, 3)),
        (np.array([2**63 - 1, 2**63 - 1, 2**63 - 3]), None, 2**63 - 1 - Fraction(2, 3)),
        ([10**50, 10**50 + 1, 10**50 + 5], "integer", 10**50 + 2),
        ([Decimal("0.25"), Decimal("0.5"), Decimal("0.75")], None, Fraction(1, 2)),
        (pl.Series([Decimal("0.10"), Decimal("0.20"), Decimal("0.60")]), None, 30),
    ],
)
def test_sums_are_exact_in_any_order(x, kind, expected):
    class Silent(Randomness):
        def discrete_laplace(self, rate):
            return 0

    silent = Silent(random.Random(0).getrandbits)
    assert release(private_mean, x, silent, 10**6, kind).clipped.value == expected


@pytest.mark.parametrize("mechanism", [private_bounds, private_mean, private_cdf])
@pytest.mark.parametrize("hints", [{}, {"lower": 1, "upper": 1}, {"lower": -3}])
@pytest.mark.parametrize(
    "x",
    [
        np.array([]),
        np.repeat([-math.inf, 5e-324, math.inf], 700),
        np.repeat([-1.7e308, 1.7e308], 700),
        np.full(2000, math.inf, dtype=np.float16),
        np.repeat([-(2**63), 2**63 - 1], 700),
        [Decimal("9e999"), Decimal("-1e-999")] * 700,
    ],
    ids=range(6),
)
def test_the_ends_of_a_type_give_finite_answers(mechanism, hints, x):
    found = release(mechanism, x, **hints)
    if mechanism is private_cdf:
        codes = [code for code, _ in found.points]
    elif mechanism is not private_bounds:
        codes = list(found.clipped[1:]) if found.clipped else []
    else:
        codes = [found.lower, found.centre, found.upper]
    assert codes == sorted(codes)
    assert all(Decimal(code).is_finite() and code >= hints.get("lower", code) for code in codes)


@pytest.mark.parametrize(
    ("x", "lower", "upper"),
    [
        (np.repeat([-1.7e308, 1.7e308], 50), -math.inf, math.inf),
        (np.repeat([-(2**63), 2**63 - 1], 50), -(2**63), 2**63 - 1),
        (np.repeat([0, 5e-324], 50), 0, 5e-324),
        ([Decimal("9e999"), Decimal("-9e999")] * 50, "-9e999", "9e999"),
        (np.full(100, 7.0), 7, 7),
    ],
    ids=range(5),
)
def test_the_hints_may_be_the_ends_of_a_type(x, lower, upper):
    value, low, high = release(hinted_mean, x, lower=lower, upper=upper).clipped
    assert abs(value - (Fraction(low) + Fraction(high)) / 2) <= (Fraction(high) - Fraction(low)) / 10


def test_bounds_hold_nearly_all_records_and_are_not_wild():
    for column in benchmark_columns().values():
        x = np.random.default_rng(0).choice(column, 5000)
        for number in range(10):
            found = release(private_bounds, x, number)
            assert found.enough
            assert np.mean((found.lower <= x) & (x <= found.upper)) > 0.985
            assert found.upper - found.lower < 30 * np.ptp(x)


@pytest.mark.parametrize("x", [np.arange(40), np.repeat([0, 500], [5000, 60])])
def test_too_few_records_or_too_few_off_the_median_are_not_enough(x):
    found = [release(private_bounds, x, number, epsilon=0.75) for number in range(40)]
    assert sum(one.enough and one.upper < x.max() for one in found) <= 4


@pytest.mark.parametrize("name", ["dep_delay", "distance", "latitude", "spending"])
def test_the_cdf_is_monotone_and_within_a_hundredth_everywhere(name):
    rng, errors = np.random.default_rng(0), []
    for number in range(10):
        x = np.sort(rng.choice(benchmark_columns()[name], 10_000))
        at, shares = zip(*release(private_cdf, x, number).points, strict=True)
        assert all(a < b for values in (at, shares) for a, b in pairwise(values)) and shares[-1] <= 1
        everywhere = np.union1d(x, at)
        steps = np.array([0, *shares])[np.searchsorted(at, everywhere, "right")]
        errors.append(np.abs(steps - x.searchsorted(everywhere, "right") / len(x)).max())
    assert np.quantile(errors, 0.9) <= 0.01
