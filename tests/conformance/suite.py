"""What every source must do. To test one, subclass `Conformance` and give it a `load` fixture.

`load(frame)` turns a Polars DataFrame into something that `inlier.protect` takes. `lacks` names the columns
of columns.py that the source has no type for.
"""

import math
import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest
from support.answers import (
    Copies,
    assert_answers,
    assert_tallies_and_pools,
    listed,
    true_answer,
    varied_questions,
)
from support.sources import prepare

import inlier
from inlier._api.sources import source_for
from inlier._query.binder import bind, wanted_names
from inlier._query.plan import ContributionBound
from inlier._query.source import Selection
from inlier._questions import ClippedSum, Group, Rank, Runs, Window


@contextmanager
def opened(table, selection, lower=None, upper=None, secret=b"0123456789abcdef"):
    with prepare(table, selection) as prepared:
        least, greatest = prepared.value_type.limits() or (None, None)
        lower, upper = least if lower is None else lower, greatest if upper is None else upper
        with prepared.open(lower, upper, secret) as snapshot:
            yield snapshot


def contents(snapshot, label=0):
    """Each group's codes, in order."""
    counts = {
        index: group.counts[label] for index, group in enumerate(snapshot.groups) if group.counts[label]
    }
    windows = snapshot.answer([(index, Window(0, count, label)) for index, count in counts.items()])
    found = {snapshot.groups[index].key: window.codes for index, window in zip(counts, windows, strict=True)}
    return {group.key: found.get(group.key, []) for group in snapshot.groups}


def kept(table, selection, **options):
    with opened(table, selection, **options) as snapshot:
        return contents(snapshot)


def kept_by_each(table, selections, secret=b"0123456789abcdef"):
    """As `kept`, on one connection."""
    found = []
    with source_for(table).connect(wanted_names(selections), once=False) as connection:
        for binding in bind(connection, selections)[1]:
            with connection.open(binding.plan, secret) as snapshot:
                found.append(contents(snapshot))
    return found


def assert_weighted_answers(table, frame, scale=720720):
    """Each unit u lies in one group g, and its rows share `scale` copies evenly."""
    weighted = frame.with_columns(w=scale // pl.len().over("u"))
    by = ("g",) if frame["g"].n_unique() > 1 else ()
    with prepare(table, Selection("x", unit="u", by=by)) as prepared:
        plan = replace(prepared.plan, bound=ContributionBound(scale=scale))
        with prepared.connection.open(plan, b"0123456789abcdef") as snapshot:
            own = [weighted.filter(g=int(group.key[0])) if by else weighted for group in snapshot.groups]
            by_group = [Copies(rows.select("x", "w").rows()) for rows in own]
            assert [group[1:] for group in snapshot.groups] == [
                ((len(copies),), rows["u"].n_unique() * bool(by))
                for copies, rows in zip(by_group, own, strict=True)
            ]
            some = sorted({0, len(own) - 1})
            assert_answers(snapshot, by_group, [(some[-1], Window(scale, scale + 3))])
            asked = [(at, q) for at in some for q in varied_questions(by_group[at], random.Random(at))]
            assert_answers(snapshot, by_group, asked)
            assert_tallies_and_pools(snapshot, by_group, [some[::-1]])


def assert_binomial(count, trials, chance):
    # Six standard deviations: a false alarm in under one run in 1e8.
    assert abs(count - trials * chance) <= 6 * math.sqrt(trials * chance * (1 - chance))


def visits():
    """600 people with two visits each to one site, so that caps of two rows drop nothing."""
    draw = random.Random(5)
    spending = [round(draw.lognormvariate(3, 1), 1) if draw.random() < 0.8 else 0.0 for _ in range(1200)]
    return pl.DataFrame(
        {
            "person": [row // 2 for row in range(1200)],
            "site": [("north", "South", "east ")[row // 2 % 3] for row in range(1200)],
            "spending": [None, math.nan, -0.0, math.inf, *spending[4:]],
            "ill": [amount + draw.gauss(0, 5) > 20 for amount in spending],
            # A long shared prefix, then letters that a linguistic collation would order differently.
            "page": [f"https://example.org/{'é/' * 40}{'BZaé'[min(int(x) // 10, 3)]}{x}" for x in spending],
        }
    )


STATISTICS = {
    "interior_point-spending": {},
    "median-spending": {"confidence": 0.9},
    "quantile-spending": {"q": [0.1, 0.25, 0.5, 0.9]},
    "bounds-spending": {},
    "mean-spending": {},
    "cdf-spending": {},
    "threshold-spending": {"label": "ill"},
    "interior_point-page": {},
    "median-page": {"confidence": 0.9},
    "quantile-page": {"q": [0.25, 0.75]},
    "threshold-page": {"label": "ill"},
}


class Conformance:
    lacks = frozenset()

    def test_every_question_gets_its_defined_answer(self, load, values):
        cells, codes = values
        count = len(codes)
        questions = [Window(start, stop) for stop in range(count + 1) for start in range(stop)]
        questions += [Runs(start, count, step) for start in range(count) for step in (1, 3)]
        questions += [Rank(code) for code in codes]
        if codes and isinstance(codes[0], int):
            questions += [ClippedSum(codes[0], codes[-1], shift) for shift in (0, 3)]
        elif codes and isinstance(codes[0], float):
            questions += [ClippedSum(-0.0625, 2.0, -40), Rank(0.5)]
        with opened(load(cells.to_frame("x")), Selection("x")) as snapshot:
            assert list(snapshot.groups) == [Group((), (count,), count)]
            answers = snapshot.answer([(0, question) for question in questions])
        # By repr, so that -0.0 is not 0.0 and 1.0 is not 1.
        assert repr(listed(answers)) == repr([true_answer(codes, question) for question in questions])

    def test_groups_are_tallied_and_pooled(self, load, values):
        cells, codes = values
        frame = pl.concat([cells.to_frame("x").with_columns(g=key) for key in (1, 2, 2, 4)])
        with opened(load(frame), Selection("x", by=("g",), keys=tuple(zip("1234")))) as snapshot:
            assert_tallies_and_pools(snapshot, [codes, sorted(codes * 2), [], codes], [])

    @pytest.mark.parametrize(("groups", "dtype"), [(1, pl.Float64), (3, pl.Int64), (40, pl.Float64)])
    def test_a_weight_counts_as_so_many_copies(self, load, groups, dtype):
        draw = random.Random(groups)
        rows = [(draw.randrange(-90, 90) << 40, u, u % groups) for u in range(80) for _ in range(u % 7 + 1)]
        frame = pl.DataFrame(rows, ["x", "u", "g"], orient="row").cast({"x": dtype})
        frame = frame.cast({"x": pl.Float64}) if "int64" in self.lacks else frame
        assert_weighted_answers(load(frame), frame)

    def test_each_label_is_tallied_and_pooled_apart(self, load):
        frame = pl.DataFrame(
            {"x": map(float, range(12)), "g": list("abc") * 4, "y": ["no"] * 7 + ["yes"] * 2 + ["no"] * 3}
        )
        with opened(
            load(frame), Selection("x", by=("g",), label="y", classes=(("no",), ("yes",)))
        ) as snapshot:
            assert_tallies_and_pools(snapshot, [[], [7.0], [8.0]], [[0, 2], [0]], label=1)

    def test_values_are_clamped(self, load, values):
        cells, codes = values
        lower, upper = (codes[len(codes) // 3], codes[-2]) if codes else (0.0, 1.0)
        found = kept(load(cells.to_frame("x")), Selection("x"), lower=lower, upper=upper)
        assert found == {(): [min(max(code, lower), upper) for code in codes]}

    def test_each_type_gives_the_release_of_the_frame_in_memory(self, load, values, seed):
        frame = pl.concat([values[0].to_frame("x")] * 40)

        def release(table):
            seed(11)
            found = inlier.protect(table).quantile("x", [0.25, 0.5, 0.75], epsilon=8)
            return found.to_dict()["kind"], found.to_dict()["results"]

        table = load(frame)
        with prepare(table, Selection("x")) as prepared:
            zone = prepared.value_type.zone
        # An engine keeps the instants, but may not keep the zone that they are shown in.
        if zone is not None:
            frame = frame.select(pl.col("x").dt.convert_time_zone(str(zone)))
        assert release(table) == release(frame)

    @pytest.mark.parametrize("statistic", STATISTICS)
    def test_each_statistic_gives_the_release_of_the_frame_in_memory(self, load, statistic, seed):
        def results(table):
            seed(12)
            protected = inlier.protect(table, unit="person", rows_per_unit=2)
            method, column = statistic.split("-")
            # Long text costs far more than a number.
            options = (
                {"epsilon": 12, "kind": None} if column == "spending" else {"epsilon": 60, "kind": "text"}
            )
            options |= {"delta": 1e-6, "by": "site", **STATISTICS[statistic]}
            return getattr(protected, method)(column, **options).to_dict()["results"]

        expected = results(visits())
        assert {row["group"]["site"] for row in expected if row["status"] == "ok"} == {
            "north",
            "South",
            "east",
        }
        assert results(load(visits())) == expected

    def test_a_table_with_no_rows_is_ordinary(self, load):
        table = load(visits().clear())
        with opened(table, Selection("spending", unit="person")) as snapshot:
            assert list(snapshot.groups) == [Group((), (0,), 0)]
            assert snapshot.answer([(0, Rank(1.0)), (0, ClippedSum(0.0, 1.0, 0))]) == [(0, 0), 0]
        assert kept(table, Selection("spending", unit="person", by=("site",))) == {}

    def test_keys_have_one_spelling_and_come_sorted(self, load, keys):
        cells, spellings = keys
        table = load(pl.DataFrame({"x": range(len(cells)), "k": cells}))
        rows = {
            (key,): [row for row, spelling in enumerate(spellings) if spelling == key]
            for key in sorted(set(spellings) - {None})
        }
        assert list(kept(table, Selection("x", by=("k",))).items()) == list(rows.items())
        wanted = (("k", (spellings[0], "absent", "010")),)
        assert kept(table, Selection("x", where=wanted)) == {(): rows[spellings[0],]}

    def test_ids_are_tidied_like_keys(self, load, keys):
        cells, spellings = keys
        table = load(pl.DataFrame({"x": range(len(cells)), "k": cells}))
        people = [spellings[int(row)] for row in kept(table, Selection("x", unit="k"))[()]]
        assert Counter(people) == Counter(set(spellings) - {None})

    def test_text_is_composed(self, load):
        names = ["Müller", "Mu\u0308ller ", "Muller"]
        table = load(pl.DataFrame({"x": [1, 1, 2], "k": names}))
        assert kept(table, Selection("x", unit="k")) == {(): [1, 2]}
        found = kept(table, Selection("x", by=("k",), keys=(("Mu\u0308ller",),)))
        assert found == {("Müller",): [1, 1]}
        assert kept(table, Selection("x", conditions=("k >= 'Mü'",))) == {(): [1, 1]}
        assert kept(table, Selection("x", conditions=("k >= 'Mü'",), kinds=(("k", "text"),))) == {(): [1, 1]}

    def test_a_whole_id_loses_its_point_unless_it_is_a_code(self, load):
        table = load(
            pl.DataFrame({"x": [1, 1, 1, 2, 3, 4, 5], "u": ["7", "7.0", " 7.00", "07", "7.01", "a.0", "a"]})
        )
        assert kept(table, Selection("x", unit="u")) == {(): [1, 2, 3, 4, 5]}
        assert len(kept(table, Selection("x", unit="u", kinds=(("u", "text"),)))[()]) == 7

    def test_declared_keys_all_appear_and_no_others(self, load):
        table = load(pl.DataFrame({"x": [1, 2, 3, None], "a": ["p", "q", "p ", "r"], "b": [1, 1, 2, 1]}))
        selection = Selection("x", by=("a", "b"), keys=(("z", "1"), ("p", "2"), ("p", "1"), ("r", "1")))
        assert list(kept(table, selection).items()) == [
            (("p", "1"), [1]),
            (("p", "2"), [3]),
            (("r", "1"), []),
            (("z", "1"), []),
        ]

    def test_labels_split_a_group_and_share_its_cap(self, load):
        frame = pl.DataFrame(
            {"x": range(6), "u": [1, 1, 1, 2, 3, 4], "y": ["no", "yes", "no", " yes", "?", None]}
        )
        table, classes = load(frame), (("no",), ("yes",))
        with opened(table, Selection("x", label="y", classes=classes)) as snapshot:
            assert (contents(snapshot, 0), contents(snapshot, 1)) == ({(): [0, 2]}, {(): [1, 3]})
        with opened(table, Selection("x", unit="u", rows_per_unit=2, label="y", classes=classes)) as snapshot:
            assert (sum(snapshot.groups[0].counts), snapshot.groups[0].units) == (3, 2)

    def test_odd_names_stay_names(self, load):
        names = ["code", "^.*$", 'a"b', "group", "it's"]
        frame = pl.DataFrame(dict(zip(names, ([7, 8], [1, 2], ["p", "q"], [5, 5], [0, 1]), strict=True)))
        selection = Selection("^.*$", unit="code", by=('a"b', "group"), where=(("it's", ("1",)),))
        assert kept(load(frame), selection) == {("q", "5"): [2]}

    def test_rows_that_do_not_count_do_not_use_up_a_cap(self, load):
        rows = [
            (None, "a", 1),
            (math.nan, "a", 1),
            (2.0, None, 1),
            (3.0, "other", 1),
            (4.0, "a", 0),
            (5.0, "a", 1),
        ]
        frame = pl.DataFrame(
            [(u, *row) for u in range(50) for row in rows], ["u", "x", "g", "w"], orient="row"
        )
        selection = Selection("x", unit="u", by=("g",), keys=(("a",),), where=(("w", ("1",)),))
        assert kept(load(frame), selection) == {("a",): [5.0] * 50}

    def test_spellings_of_one_key_share_a_cap(self, load):
        frame = pl.DataFrame({"x": [1, 2, 3], "u": ["p", "p", "p "], "g": ["NY", "NY ", " NY"]})
        with opened(load(frame), Selection("x", unit="u", groups_per_unit=3, by=("g",))) as snapshot:
            assert list(snapshot.groups) == [Group(("NY",), (1,), 1)]

    @pytest.mark.parametrize(("rows_per_unit", "groups_per_unit"), [(1, 1), (3, 2)])
    def test_exactly_the_capped_numbers_are_kept(self, load, rows_per_unit, groups_per_unit):
        # Unit u has u % 5 + 1 identical rows in each of u % 4 + 1 groups.
        rows = [(u, u, g) for u in range(60) for g in range(u % 4 + 1) for _ in range(u % 5 + 1)]
        table = load(pl.DataFrame(rows, ["x", "u", "g"], orient="row"))
        with opened(table, Selection("x", None, "u", rows_per_unit, groups_per_unit, ("g",))) as snapshot:
            tallies = [Counter(codes) for codes in contents(snapshot).values()]
            assert [group.units for group in snapshot.groups] == [len(tally) for tally in tallies]
        for u in range(60):
            expected = [min(u % 5 + 1, rows_per_unit)] * min(u % 4 + 1, groups_per_unit)
            assert [tally[u] for tally in tallies if u in tally] == expected

    def test_a_group_whose_rows_were_all_capped_away_is_not_listed(self, load):
        table = load(pl.DataFrame({"x": range(9), "u": [1] * 9, "g": range(9)}))
        assert len(kept(table, Selection("x", unit="u", by=("g",)))) == 1

    @pytest.mark.parametrize("cap", [1, 2])
    def test_rows_are_kept_uniformly_duplicates_included(self, load, cap):
        people, own = 2000, [0, 0, 0, 1, 2]
        frame = pl.DataFrame({"x": own * people, "u": [u for u in range(people) for _ in own]})
        tally = Counter(kept(load(frame), Selection("x", unit="u", rows_per_unit=cap))[()])
        assert tally.total() == cap * people
        for value in (1, 2):
            assert_binomial(tally[value], people, cap / len(own))

    def test_groups_are_kept_uniformly_whatever_their_size(self, load):
        people, own = 2000, ["a", "a", "a", "a", "b", "c"]
        frame = pl.DataFrame({"x": 0, "g": own * people, "u": [u for u in range(people) for _ in own]})
        found = kept(load(frame), Selection("x", unit="u", by=("g",)))
        for key in "abc":
            assert_binomial(len(found[key,]), people, 1 / 3)

    def test_a_units_choice_depends_on_its_own_rows_and_the_secret_alone(self, load):
        draw = random.Random(3)
        rows = [(100 * u + draw.randrange(4), u, draw.choice("abcd")) for u in range(40) for _ in range(12)]
        selection = Selection("x", None, "u", 2, 2, ("g",))

        def choice(rows, secret):
            found = kept(load(pl.DataFrame(rows, ["x", "u", "g"], orient="row")), selection, secret=secret)
            return sorted((key, code) for key, codes in found.items() for code in codes if code >= 0)

        first = choice(rows, b"a" * 16)
        newcomer = [(-1, 99, key) for key in ("0", "d", "bb")]
        assert choice(newcomer + draw.sample(rows, len(rows)), b"a" * 16) == first
        assert choice(rows, b"b" * 16) != first

    def test_a_listed_value_of_another_type_matches_or_is_refused(self, load):
        times = [datetime(2024, 1, 1), datetime(2024, 1, 1, 9)]
        table = load(pl.DataFrame({"age": [70, 30], "at": times}))
        assert kept(table, Selection("age", where=(("at", ("2024-01-01",)), ("age", ("70.0",))))) == {
            (): [70]
        }
        assert list(kept(table, Selection("age", by=("at",), keys=(("2024-01-01",),))).values()) == [[70]]
        budget = inlier.Budget(epsilon=1)
        with pytest.raises(ValueError, match='an expression, such as "age >=65"'):
            inlier.protect(table, budget=budget).median("age", where={"age": ">=65"}, epsilon=1)
        assert budget.charges == ()

    def test_a_missing_column_is_refused_before_the_charge(self, load):
        budget = inlier.Budget(epsilon=1)
        table = inlier.protect(load(visits()), budget=budget)
        with pytest.raises(ValueError, match="did you mean 'spending'"):
            table.median("spendng", epsilon=1)
        assert table.median("Spending", epsilon=1).to_dict()["column"] == "spending"
