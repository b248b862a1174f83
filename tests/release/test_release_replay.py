"""Each statistic, replayed on neighbouring tables: see support/replay.py."""

import math
import random
from datetime import date, timedelta
from fractions import Fraction
from unittest import mock

import polars as pl
import pytest
from support.replay import Run, largest_replayed_loss

import inlier
from inlier._mechanisms import estimates, long_values
from inlier._mechanisms.partitions import PartitionSelection
from inlier._parameters import Privacy
from inlier._publication import publishing
from inlier._publication.spec import Spec
from inlier._release.billed_parts import BilledPart

EPSILON = 12


def rows(person, sites, values):
    """One row for each site and value, with that value in several kinds."""
    pairs = [(site, value) for site in sites for value in values]
    return [
        {
            "person": person,
            "site": site,
            "x": float(value),
            "day": date(2024, 1, 1) + timedelta(int(min(abs(value), 1e6))),
            "word": f"w{value:.0f}",
            "w": 1.0 + person % 3 + 50 * (person > 99),
            "sick": (value > 12) != (person % 7 == 0),
        }
        for site, value in pairs
    ]


def tables(caps, neighbors):
    """A table with ties, then its neighbours."""
    rng = random.Random(0)
    base = [
        row
        for person in range(90)
        for row in rows(person, rng.sample("ab", 1 + person % 2), [max(rng.randrange(-8, 30), 0), person / 3])
    ]
    if caps:
        added = [rows(100, "a", [1e9] * 50), rows(105, "ab", [0, 0, 0]), rows(101, "abyz", [-5, 11, 12.5])]
    else:
        added = [rows(100, "a", [1e9]), rows(105, "b", [0]), rows(101, "z", [11])]
    first = base + (rows(102, "b", [-1e9] * (3 if caps else 1)) if neighbors == "replace" else [])
    return [pl.DataFrame(table) for table in (first, *(base + unit for unit in added))]


def largest_loss(statistic, caps, neighbors="add-remove", **options):
    def release(table):
        return statistic(table, epsilon=EPSILON, neighbors=neighbors, **options)

    table, *others = tables(caps, neighbors)
    _, charged, largest = largest_replayed_loss(table, others, caps, release)
    assert charged == [EPSILON]
    return largest / EPSILON


STATISTICS = {
    "interior point": lambda table, **options: table.interior_point("day", **options),
    "median": lambda table, **options: table.median("x", lower=-3, **options),
    "quantiles": lambda table, **options: table.quantile("x", [0, 0.1, 0.2, 0.5, 0.8], **options),
    "intervals": lambda table, **options: table.quantile("x", [0.25, 0.5, 0.75], confidence=0.9, **options),
    "bounds": lambda table, **options: table.bounds("x", **options),
    "mean": lambda table, **options: table.mean("x", **options),
    "cdf": lambda table, **options: table.cdf("x", **options),
    "threshold": lambda table, **options: table.threshold("x", label="sick", **options),
}
PERSON = {"unit": "person"}
WIDE_CAPS = {"unit": "person", "rows_per_unit": 2, "groups_per_unit": 2}


@pytest.mark.parametrize("name", STATISTICS)
def test_each_statistic_by_row(name):
    assert 0.25 < largest_loss(STATISTICS[name], {}) <= 1 + 1e-9


@pytest.mark.parametrize("name", STATISTICS)
def test_each_statistic_in_groups_named_privately(name):
    assert 0.25 < largest_loss(STATISTICS[name], {}, by="site", delta=1e-6) <= 1 + 1e-9


@pytest.mark.parametrize("name", ["median", "intervals", "threshold"])
@pytest.mark.parametrize(
    ("caps", "options"),
    [
        (PERSON, {"where": {"site": "a"}}),
        (PERSON, {"by": "site", "keys": ["a", "b", "c"], "neighbors": "replace"}),
        (WIDE_CAPS, {"by": "site", "delta": 1e-6}),
    ],
)
def test_people(name, caps, options):
    assert 0.2 < largest_loss(STATISTICS[name], caps, **options) <= 1 + 1e-9


@pytest.mark.parametrize("name", ["median", "threshold"])
@pytest.mark.parametrize(
    "caps",
    [
        {**WIDE_CAPS, "weight": "w"},
        {"unit": "person", "rows_per_unit": "auto", "groups_per_unit": "auto"},
    ],
    ids=["weighted", "auto"],
)
def test_bounds_that_are_chosen_privately(name, caps):
    assert 0.2 < largest_loss(STATISTICS[name], caps, by="site", delta=1e-6) <= 1 + 1e-9


COMPARISONS = {
    "count": lambda table, **options: table.count(margins=True, **options),
    "gap": lambda table, **options: table.gap("x", reference="a", confidence=0.5, **options),
    "shares": lambda table, **options: table.shares("x", bands=2, **options),
}


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize(
    ("caps", "options"),
    [
        ({}, {"delta": 1e-6}),
        (PERSON, {"keys": ["a", "b", "c"], "neighbors": "replace"}),
        (WIDE_CAPS, {"delta": 1e-6}),
        ({**PERSON, "weight": "w"}, {"keys": ["a", "b"]}),
    ],
)
def test_counts_gaps_and_shares(name, caps, options):
    assert 0.2 < largest_loss(COMPARISONS[name], caps, by="site", **options) <= 1 + 1e-9


@pytest.mark.parametrize("caps", [{}, WIDE_CAPS])
def test_a_mean_of_few_records_within_hints(caps):
    few = {"where": f"person < {40 if caps else 10} or person >= 100", "by": "site", "keys": ["a", "b"]}
    assert 0.8 < largest_loss(STATISTICS["mean"], caps, lower=0, upper=20, **few) <= 1 + 1e-9


@pytest.mark.parametrize(
    "statistic", [("gap", {"reference": "a"}), ("shares", {"bands": 2})], ids=["gap", "shares"]
)
def test_weighted_comparisons(statistic):
    def release(table, **options):
        return getattr(table, statistic[0])("x", **statistic[1], **options)

    caps = {**WIDE_CAPS, "weight": "w", "max_weight": 2}
    assert 0.2 < largest_loss(release, caps, by="site", keys=["a", "b"]) <= 1 + 1e-9


def test_text_with_intervals():
    def statistic(table, **options):
        return table.quantile("word", [0.3, 0.6], confidence=0.9, **options)

    assert 0.25 < largest_loss(statistic, PERSON) <= 1 + 1e-9


@pytest.mark.parametrize("caps", [PERSON, WIDE_CAPS])
def test_the_deltas_for_names_and_long_text_sum_to_at_most_the_charge(caps, seed):
    seed(1)
    table = inlier.protect(tables(caps, "add-remove")[0].with_columns(site=pl.lit("a")), **caps)
    with (
        mock.patch.object(PartitionSelection, "chosen", autospec=True, return_value={0: 90}) as naming,
        mock.patch.object(long_values, "draw", wraps=long_values.draw) as draw,
    ):
        table.quantile("word", [0.25, 0.5, 0.75], epsilon=4, delta=1e-6, by="site", confidence=0.9)
    rule, (root, *deltas) = naming.call_args.args[0], [call.args[4] for call in draw.call_args_list]
    # A record meets the root, one of its two children, and at most two of the draws for ends.
    for_a_record = root + max(deltas[:2]) + 2 * max(deltas[2:])
    steps = caps.get("rows_per_unit", 1) * caps.get("groups_per_unit", 1)
    growth = sum(Fraction(math.exp((4 - rule.epsilon) * step / steps)) for step in range(steps))
    assert Fraction("0.5e-6") < rule.delta + for_a_record * growth <= Fraction("1e-6")


PUBLICATION = """
data = {unit = "person", rows_per_unit = 2, groups_per_unit = 2}
privacy = {epsilon = 12, delta = 1e-6}
table = [
    {name = "x", statistic = "median", column = "x", by = "site", margins = true, share = 2},
    {name = "people", statistic = "count", by = "site"},
    {name = "day", statistic = "interior_point", column = "day"},
]
"""


@pytest.fixture
def publication(tmp_path):
    """A whole publication, whose first two tables share their names, as if it were one release."""
    (tmp_path / "tables.toml").write_text(PUBLICATION)

    def published(table, **_):
        spec = Spec.read(tmp_path / "tables.toml")
        with publishing.prepared(spec, table._budget, table._origin) as prepared:
            made = publishing.described(spec, prepared, publishing.released(spec, prepared), None)
        undated = made.model_copy(update={"date": date(2024, 1, 1)})
        return mock.Mock(to_json=undated.dumps, to_dict=lambda: made.tables[0].release)

    return published


def test_a_whole_publication(publication):
    assert 0.25 < largest_loss(publication, WIDE_CAPS) <= 1 + 1e-9


# Each control below breaks a release in one way, and the same check must then fail.


def test_rates_that_ignore_the_caps_are_caught(monkeypatch):
    monkeypatch.setattr(Privacy, "for_group", lambda self, _: Privacy(self.epsilon, self.delta))
    with pytest.raises(RuntimeError, match="would spend epsilon 288"):
        largest_loss(STATISTICS["median"], WIDE_CAPS, by="site", keys=["a", "b"])
    # And if the mechanism's event ignores them too.
    for name in ("PerGroup", "Pooled"):
        monkeypatch.setattr(f"inlier._mechanisms.cells.table.{name}", lambda event, *_: event)
    with pytest.raises(RuntimeError, match="less than a unit may contribute"):
        largest_loss(STATISTICS["median"], WIDE_CAPS, by="site", keys=["a", "b"])
    # Even if the runner did not look.
    monkeypatch.setattr("inlier._release.statistic.covers", lambda *_: True)
    assert largest_loss(STATISTICS["median"], WIDE_CAPS, by="site", keys=["a", "b"]) > 1.5


def test_shares_that_ignore_the_caps_are_caught(monkeypatch):
    monkeypatch.setattr(Privacy, "for_group", lambda self, steps: Privacy(4 * self.epsilon / steps))
    monkeypatch.setattr("inlier._release.shares.Pooled", lambda event, *_: event)
    monkeypatch.setattr("inlier._release.statistic.covers", lambda *_: True)
    assert largest_loss(COMPARISONS["shares"], WIDE_CAPS, by="site", keys=["a", "b"]) > 1.5


@pytest.mark.parametrize("name", ["count", "shares"])
def test_a_true_count_among_the_noisy_ones_is_caught(name, monkeypatch):
    real = Run.noisy_counts
    monkeypatch.setattr(
        Run, "noisy_counts", lambda self, true, *rest: [*real(self, true, *rest)[:-1], true[-1]]
    )
    with pytest.raises(AssertionError, match="more than noisy answers"):
        largest_loss(COMPARISONS[name], {}, by="site", keys=["0", "a"])


def test_tables_that_ignore_their_shared_names_are_caught(publication, monkeypatch):
    monkeypatch.setattr(BilledPart, "run", lambda _, calibrated, __, *given: calibrated.run(*given))
    # The neighbour's own groups reach the mechanisms, so the recorded answers do not fit them.
    with pytest.raises((AssertionError, inlier.ReleaseFailed), match=r"noisy answers|sampling failed"):
        largest_loss(publication, WIDE_CAPS)


def test_a_true_count_in_the_output_is_caught(monkeypatch):
    real = estimates.Estimator.run

    def leaky(self, count, random, size):
        return (yield from real(self, count, random))._replace(records=count)

    monkeypatch.setattr(estimates.Estimator, "run", leaky)
    with pytest.raises(AssertionError, match="more than noisy answers"):
        largest_loss(STATISTICS["quantiles"], {})
