"""Exact output distributions, on tables that differ by a person with several rows in several groups."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement

import polars as pl
import pytest
from support.exact import TinyDomain, distribution, neighbours, privacy_loss, run_on
from support.sources import prepare

from inlier._accounting.events import spent
from inlier._execute.polars import bounding
from inlier._mechanisms import contribution
from inlier._mechanisms.quantile import quantiles, schedule
from inlier._mechanisms.records import Records
from inlier._parameters import Privacy
from inlier._query.binder import Binding
from inlier._query.source import Selection
from inlier._release.groups import EachGroup
from inlier._release.job import Job, Request
from inlier._release.statistic import Mechanism

ONE, SLACK = Fraction(1), 1 + 1e-9
MEDIAN = [ONE / 2]
SCHEMA = {"u": pl.Int64, "g": pl.String, "x": pl.Int64, "w": pl.Float64}


@dataclass(frozen=True)
class TinyMedian:
    """The real draw, calibrated by the real code, on a domain small enough to enumerate."""

    epsilon: Fraction = ONE
    name = "median"
    fields = {}  # noqa: RUF012

    def calibrate(self, setting, allowance):
        return Mechanism.within(
            allowance, setting, lambda each: EachGroup(TinyMedian(each.epsilon)), names_share=ONE
        )

    @property
    def event(self):
        return schedule(MEDIAN, self.epsilon).event

    def rows(self, counts, random):
        (code,) = yield from quantiles(Records(TinyDomain(1, 1), counts[0]), MEDIAN, self.epsilon, random)
        return [{"estimate": code}]


def worst_loss(**options):
    selection = Selection("x", unit="u", by=("g",), keys=(("a",), ("b",), ("c",)), **options)

    @cache
    def outputs(rows):
        with prepare(pl.DataFrame(rows, SCHEMA, orient="row"), selection) as prepared:
            binding = Binding(prepared.selection, prepared.plan)
            job = Job.of(Request(TinyMedian(), selection), binding, Privacy(ONE))
            mechanism = TinyMedian().calibrate(job.setting, Privacy(ONE))
            assert job.setting.plan.is_weighted
            assert spent(mechanism.event).epsilon == 1
            with prepared.connection.open(job.setting.plan, b"0123456789abcdef") as snapshot:
                return distribution(
                    lambda random: tuple(row["estimate"] for row in mechanism.run(snapshot, random))
                )

    # Against a crowd at 0, a newcomer at 1 has nearly all the effect that epsilon allows.
    crowd = tuple((u, group, 0, 2.0) for u in range(1, 40) for group in "abc" for _ in range(3))
    kinds = [("a", 0, 0.5), ("a", 1, 9e9), ("b", 1, 9e9), ("c", 1, 2.0)]
    people = [*combinations_with_replacement(kinds, 3), kinds[1:3] * 17, kinds[1:] * 5]
    return max(
        privacy_loss(outputs(others), outputs((*others, *((0, *row) for row in person))))
        for others in ((), crowd)
        for person in people
    )


WEIGHTED = {"weight": "w", "max_weight": 2.0}


@pytest.mark.parametrize(
    "options",
    [{}, {"rows_per_unit": 2, "groups_per_unit": 2, **WEIGHTED}, {"combine": "max", **WEIGHTED}],
    ids=["typical-person", "weighted", "combined"],
)
def test_a_person_costs_at_most_epsilon(options):
    assert 0.9 < worst_loss(**options) <= SLACK


def test_scaling_weights_by_their_mean_is_caught(monkeypatch):
    real = bounding.copies_of
    scaled = pl.col("weight") / pl.col("weight").mean()
    monkeypatch.setattr(bounding, "copies_of", lambda rows, *rest: real(rows.with_columns(scaled), *rest))
    assert worst_loss(**WEIGHTED) > 3


def choose_exactly(priors, scores, rate, random):
    """`exponential.choose`, whose priors here are too large for its own draws to be followed."""
    yield []
    weights = [prior * math.exp(rate * score) for prior, score in zip(priors, scores, strict=True)]
    return random.categorical(weights)


def loss_range(first, second):
    losses = [math.log(first[output] / second[output]) for output in first]
    return max(losses) - min(losses)


@pytest.mark.parametrize("tolerated", [0, 1])
def test_the_choice_of_a_bound_has_bounded_range(tolerated, monkeypatch):
    monkeypatch.setattr(contribution, "choose", choose_exactly)

    @cache
    def outputs(units):
        sizes = [sum(group == each for group, _ in units) for each in "ab"]
        data = [size for _, size in units]
        return distribution(
            lambda random: run_on(data, contribution.private_bound([1, 2, 4], sizes, tolerated, ONE, random))
        )

    pairs = neighbours([("a", 1), ("a", 3), ("b", 2), ("b", 9)], 6)
    assert 0.99 < max(loss_range(outputs(one), outputs(other)) for one, other in pairs) <= SLACK


def test_the_start_of_the_ladder_of_weights_has_bounded_range(monkeypatch):
    monkeypatch.setattr(contribution, "choose", choose_exactly)
    monkeypatch.setattr(contribution, "_COARSE", [1.0, 2.0, 5.0, 10.0, 20.0])

    @cache
    def outputs(data):
        return distribution(
            lambda random: run_on(data, contribution.weight_ladder(len(data), ONE, random))[0]
        )

    pairs = neighbours([1, 2, 7, 99], 4)
    assert 0.99 < max(loss_range(outputs(one), outputs(other)) for one, other in pairs) <= SLACK
