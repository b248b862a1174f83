"""The prefix method's exact output distribution, on a tree of keys small enough to enumerate."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import accumulate, product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exact import distribution, neighbours, privacy_delta, privacy_loss

import inlier
from inlier._domains.arrays import object_array
from inlier._execute.series.memory import single
from inlier._mechanisms import long_values, prefix
from inlier._mechanisms.places import place_of
from inlier._mechanisms.quantile import Aim
from inlier._mechanisms.records import Tie
from inlier._mechanisms.sort_keys import Point, Shape
from inlier._parameters import Privacy
from inlier._questions import drive

HALF = Fraction(1, 2)
DELTA = Fraction(1, 10)
SLACK = 1 + 1e-9


def all_keys(radix, longest):
    return sorted(bytes(key) for length in range(longest + 1) for key in product(range(radix), repeat=length))


class Listed:
    """A domain given by the number of positions of each code."""

    def __init__(self, masses):
        self.codes, self.starts = list(masses), list(accumulate(masses.values(), initial=0))
        self.size = self.starts[-1]

    def span(self, code):
        index = self.codes.index(code)
        return self.starts[index], self.starts[index + 1]

    def decode(self, position):
        return self.codes[bisect_right(self.starts, position) - 1]


class TinyKeys:
    lower = upper = None

    def __init__(self, shape, masses_by_limit):
        self.shape, self.limits, self.masses = shape, tuple(masses_by_limit), masses_by_limit

    def domain(self, limit):
        return Listed(self.masses[limit])

    def key(self, code):
        return code

    def first_from(self, key):
        return Point(key, 0)


SHAPE = Shape(longest=2, radix=2, slot_symbols=1, rarity_bits=2)
KEYS = all_keys(2, 2)
# Only the two ends have any prior. That is the lot of long strings, and it is where a delta is spent.
NO_PRIOR = TinyKeys(SHAPE, {2: dict(zip(KEYS, (2, 0, 0, 0, 0, 0, 2), strict=True))})
# The same prior on two lines, so that a draw can move from an open span to the finer one.
TWO_LINES = TinyKeys(
    SHAPE._replace(rarity_bits=4),
    {1: {b"": 4, b"\0": 4, b"\1": 8}, 2: dict(zip(KEYS, (8, 2, 2, 4, 4, 4, 8), strict=True))},
)
ONE_LINE = TinyKeys(SHAPE, {2: dict.fromkeys(KEYS, 2)})
INNER = (b"\0", b"\0\1", b"\1\0")


def run(data, mechanism):
    return drive(single(object_array(data)), {0: mechanism})[0]


def pairs_of_distributions(keys, levels, privacy, values, most):
    epsilon, delta, _ = privacy.add_remove()
    levels = [Fraction(level) for level in levels]

    @cache
    def outputs(data):
        found = distribution(
            lambda random: tuple(
                run(data, long_values.quantiles(keys, len(data), levels, epsilon, delta, random))
            )
        )
        assert all(isinstance(output, tuple) for output in found), "the mechanism raised"
        return found

    return [(outputs(one), outputs(other)) for one, other in neighbours(values, most, privacy.neighbors)]


def worst_delta(levels, privacy, values, most):
    pairs = pairs_of_distributions(NO_PRIOR, levels, privacy, values, most)
    return max(privacy_delta(*pair, privacy.epsilon * SLACK) for pair in pairs)


@pytest.mark.parametrize(
    ("q", "epsilon", "relation"),
    [("1/2", 3, "add-remove"), ("1/3", 4, "add-remove"), ("1/25", 8, "add-remove"), ("1/2", 4, "replace")],
)
def test_one_draw_needs_a_delta_and_stays_within_it(q, epsilon, relation):
    assert 1e-12 < worst_delta([q], Privacy(Fraction(epsilon), DELTA, relation), INNER, 9) <= DELTA


@pytest.mark.parametrize(("relation", "epsilon"), [("add-remove", 6), ("replace", 3)])
def test_two_quantiles_with_a_delta(relation, epsilon):
    privacy = Privacy(Fraction(epsilon), DELTA, relation)
    pairs = pairs_of_distributions(NO_PRIOR, ["1/2", "3/4"], privacy, INNER[:2], 3)
    assert max(privacy_loss(*pair) for pair in pairs) == math.inf
    assert max(privacy_delta(*pair, epsilon * SLACK) for pair in pairs) <= DELTA


def test_every_path_of_the_recursion_spends_delta_once(monkeypatch):
    spent = []
    monkeypatch.setattr(prefix, "reach", lambda shape, rate, delta: spent.append(delta))
    inlier.quantile(["a"], [0.2, 0.4, 0.6, 0.8], epsilon=1, delta="3e-6")
    assert sorted(spent) == [Fraction(share, 10**6) for share in (1, 1, 1, 2)]


def test_too_short_a_reach_is_caught(monkeypatch):
    monkeypatch.setattr(prefix, "reach", lambda *_: 1)
    assert worst_delta(["1/2"], Privacy(Fraction(3), DELTA), INNER, 3) > DELTA


def test_a_doubled_rate_is_caught(monkeypatch):
    real = long_values.schedule
    monkeypatch.setattr(long_values, "schedule", lambda levels, epsilon: real(levels, 2 * epsilon))
    assert worst_delta(["1/2"], Privacy(Fraction(3), DELTA), INNER, 7) > DELTA


@pytest.mark.parametrize(("keys", "levels"), [(TWO_LINES, ["1/2"]), (ONE_LINE, ["1/2", "3/4"])])
def test_no_delta_is_pure(keys, levels):
    pairs = pairs_of_distributions(keys, levels, Privacy(Fraction(1)), INNER[:2], 2)
    assert 0.3 < max(privacy_loss(*pair) for pair in pairs) <= SLACK


@pytest.mark.parametrize("low", [Point(b"", 1), Point(b"\0", 0)])
def test_an_inner_node_draws_alike_on_two_lines_and_on_the_finer_alone(low):
    data, aim = (b"\0\1", b"\0\1"), Aim(Fraction(2), HALF)
    within = long_values.Range(low, None, 0, len(data))

    def drawn(keys):
        return distribution(
            lambda random: run(data, long_values.draw(keys, len(data), within, aim, 0, random, True))
        )

    assert drawn(TWO_LINES) == pytest.approx(drawn(TinyKeys(SHAPE, {2: TWO_LINES.masses[2]})))


def stated_candidates(data, shape, target, reach):
    """(value, score, records before it) of each end, cut and tip in the proof's table, by brute force."""

    def hold(members):
        before = sum(x < members[0] for x in data)
        return min(before + sum(x in members for x in data) - target, target - before)

    keys, found = all_keys(shape.radix, shape.longest), []
    for key in keys:
        found.append((key, min(0, hold([key]) - reach), sum(x < key for x in data)))
        if len(key) < shape.longest:
            branch = hold([other for other in keys if other.startswith(key)])
            for cut in (key + bytes([symbol]) for symbol in range(shape.radix)):
                before = sum(x < cut for x in data)
                found.append((cut, min(-abs(target - before), branch - reach), before))
    ends = [(keys[0], -target, 0), (keys[-1], target - len(data), len(data))]
    return ends + [candidate for candidate in found if candidate[1] > -reach]


@given(
    data=st.lists(st.sampled_from(all_keys(3, 3)), max_size=8),
    copies=st.lists(st.integers(1, 5), min_size=8, max_size=8),
    q=st.fractions(0, 1, max_denominator=7),
    reach=st.integers(1, 9),
)
def test_the_candidates_are_those_of_the_proof(data, copies, q, reach):
    data = [key for key, times in zip(data, copies, strict=False) for _ in range(times)]
    shape, aim = Shape(longest=3, radix=3, slot_symbols=1), Aim(Fraction(1), q)
    groups = run(data, prefix.candidates(TinyKeys(shape, {}), 0, len(data), aim, reach, False))
    found = [
        (group.point(index).code, Fraction(group.score, aim.denominator), group.rank)
        for group in groups
        for index in range(group.number)
    ]
    assert Counter(found) == Counter(stated_candidates(data, shape, q * len(data), reach))


def stated_by_place(points, target, reach):
    """(point, score, records before it) of each candidate of an inner node, with KEYS and four slots."""
    found = [(Point(KEYS[0], 0), -target, 0), (Point(KEYS[-1], 3), target - len(points), len(points))]

    def add(first, last, cuts):
        before = bisect_left(points, first)
        hold = min(bisect_right(points, last) - target, target - before)
        ranks = [(cut, bisect_left(points, cut)) for cut in cuts]
        scored = [(cut, min(-abs(target - rank), hold - reach), rank) for cut, rank in ranks]
        found.extend(one for one in scored or [(first, min(0, hold - reach), before)] if one[1] > -reach)

    for key in KEYS:
        if len(key) < 2:
            add(Point(key, 0), Point(key.ljust(2, b"\1"), 3), [Point(key + b, 0) for b in (b"\0", b"\1")])
        for width in (4, 2, 1):
            for slot in range(0, 4, width):
                cuts = [Point(key, slot), Point(key, slot + width // 2)] if width > 1 else []
                add(Point(key, slot), Point(key, slot + width - 1), cuts)
    return found


def test_the_candidates_of_an_inner_node_are_those_of_the_proof():
    rng, keys = Random(0), TinyKeys(Shape(longest=2, radix=2, slot_symbols=2), {})
    for _ in range(500):
        data = sorted(key for key in rng.choices(KEYS, k=rng.randint(0, 5)) for _ in range(rng.randint(1, 7)))
        points = [
            Point(key, place_of(Tie(0, 4, bisect_left(data, key), bisect_right(data, key)), rank).start)
            for rank, key in enumerate(data)
        ]
        # The node's range may begin and end inside a tie.
        below, through = sorted(bisect_left(points, (rng.choice(KEYS), rng.randrange(5))) for _ in range(2))
        aim, reach = Aim(Fraction(1), Fraction(rng.randint(0, 7), 7)), rng.randint(1, 9)
        found = [
            (group.point(index), Fraction(group.score, aim.denominator), group.rank - below)
            for group in run(data, prefix.candidates(keys, below, through, aim, reach, True))
            for index in range(group.number)
        ]
        stated = stated_by_place(points[below:through], aim.q * (through - below), reach)
        assert Counter(found) == Counter(stated)


@pytest.mark.parametrize("delta", [0, DELTA])
@pytest.mark.parametrize(
    "data", [(), (b"\0\1",) * 5, (b"\0", b"\0\0", b"\0\0", b"\0\1", b"\0\1", b"\0\1", b"\1\0"), tuple(KEYS)]
)
def test_a_draw_over_two_lines_has_the_stated_distribution(data, delta):
    found = distribution(
        lambda random: run(data, long_values.quantiles(TWO_LINES, len(data), [HALF], 2, delta, random))[0]
    )
    target = Fraction(len(data), 2)
    weights = {
        y: mass * math.exp(2 * min(sum(x <= y for x in data) - target, target - sum(x < y for x in data)))
        for y, mass in TWO_LINES.masses[2].items()
    }
    if delta:
        reach = 2 + math.ceil(math.log(2 * 7 / delta))
        for y, score, _ in stated_candidates(data, SHAPE, target, reach):
            weights[y] += 2 * math.exp(2 * score)
    assert found == pytest.approx({y: weight / sum(weights.values()) for y, weight in weights.items()})


def audited(function, delta):
    """On ties of a long string: where the tip appears, where it starts to win, and where it is split."""
    one, other = "k" * 200 + "a", "k" * 200 + "b"
    pairs = [([], [one]), ([one] * 72, [one] * 73), ([one] * 50 + [other] * 50, [one] * 51 + [other] * 50)]
    return inlier.audit(function, epsilon=1, delta=delta, pairs=pairs, runs=2500, seconds=1e6)


@pytest.mark.filterwarnings("ignore:delta = ")
def test_the_auditor_passes_the_method_and_fails_a_broken_one(seed, monkeypatch):
    def median(records):
        return inlier.median(records, epsilon=1, delta=0.01, kind="text")

    seed(1)
    assert not audited(median, 0.01).violation
    monkeypatch.setattr(prefix, "reach", lambda *_: 1)
    monkeypatch.setattr("inlier._mechanisms.sort_keys.StringKeys.shape", Shape(1 << 20, rarity_bits=0))
    assert audited(median, 0.01).violation
