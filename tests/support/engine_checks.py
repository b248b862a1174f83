"""Checks that the tests of every engine share."""

import traceback
from contextlib import contextmanager

import pytest
from conformance.suite import contents, opened
from support.answers import true_answer
from support.sources import prepare

import inlier
from inlier import _progress
from inlier._api.sources import source_for
from inlier._errors import ReleaseFailed
from inlier._query.binder import bind
from inlier._query.source import Selection
from inlier._questions import ClippedSum, Rank, Window

CELL = "Jane-Doe-86421"


@contextmanager
def passes(before_each=lambda number: None):
    """Yields a list that grows by one as each pass begins."""
    begun = []

    def listen(stage, _fraction):
        if ": pass " in stage:
            begun.append(stage)
            before_each(len(begun))

    with _progress.listening(listen):
        yield begun


def assert_one_snapshot(table, selection, disturb=lambda: None):
    """Answers from separate passes must fit one list of integers for each group. Returns those lists."""
    with opened(table, selection) as snapshot:
        asked, answers = [], []
        for ask in (
            lambda count: ClippedSum(-(2**31), 2**31 - 1, 0),
            lambda count: Rank(500),
            lambda count: Window(count // 2, count // 2 + 3),
        ):
            disturb()
            batch = [(at, ask(group.counts[0])) for at, group in enumerate(snapshot.groups)]
            asked += batch
            answers += snapshot.answer(batch)
        disturb()
        found = contents(snapshot)
    codes = list(found.values())
    assert asked
    assert answers == [true_answer(codes[at], question) for at, question in asked]
    return found


def everything_said(error):
    """What a traceback or an error tracker could show, suppressed contexts included."""
    said = []
    while error is not None:
        said += traceback.format_exception_only(error)
        error = error.__cause__ or error.__context__
    return "".join(said)


def assert_fails_cleanly(table, message, *, charges=1, **options):
    """A median of x must fail with so many charges standing, and without quoting CELL."""
    budget = inlier.Budget(epsilon=3)
    with pytest.raises(ReleaseFailed, match=message) as failure:
        inlier.protect(table, budget=budget, **options).median("x", epsilon=1)
    assert CELL not in everything_said(failure.value)
    assert (budget.spent.epsilon, len(budget.charges)) == (charges, charges)


def assert_refused(table, error, message, column="x", **options):
    """Returns all that the refusal said. Nothing may have been charged."""
    budget = inlier.Budget(epsilon=3)
    with pytest.raises(error, match=message) as refusal:
        inlier.protect(table, budget=budget).median(column, epsilon=1, **options)
    assert not budget.charges
    return everything_said(refusal.value)


def codes_of(table, kind=None):
    with opened(table, Selection("x", kind)) as snapshot:
        return contents(snapshot)[()]


INFINITY = float("inf")
# Text, and the number that it is when kind="number".
NUMERALS = {
    " 1.5\t": 1.5,
    "-0": 0.0,
    "+.5E1": 5.0,
    "7.": 7.0,
    "1e400": INFINITY,
    "-1e999999999": -INFINITY,
    "1e-400": 0.0,
    "5e-324": 5e-324,
    "-Infinity": -INFINITY,
    "9007199254740993": 2.0**53,
    **dict.fromkeys(["", "NaN", "1_000", "1d", "0x10", "1,5", "1,234", "1e", "1\u2028", CELL]),
}
NUMBERS = sorted(number for number in NUMERALS.values() if number is not None)


def assert_plans_share_their_rows(table, disturb=lambda: None):
    """Three plans on one connection, two of them open at once. The table has integers x, u and g."""
    selections = [Selection("x"), Selection("x", by=("g",)), Selection("x", None, "u", 10**6)]
    with source_for(table).connect(["x"], once=False) as connection:
        _, (whole, grouped, bounded) = bind(connection, selections)
        with connection.open(whole.plan, b"a" * 16) as first:
            disturb()
            with connection.open(grouped.plan, b"b" * 16) as second:
                codes = sorted(code for codes in contents(second).values() for code in codes)
            assert contents(first) == {(): codes}
        disturb()
        with connection.open(bounded.plan, b"c" * 16) as third:
            assert contents(third) == {(): codes}
    assert codes


def codes_after(table, change):
    """The codes of x for the unit u, if `change` comes between the charge and the reading."""
    with prepare(table, Selection("x", unit="u")) as prepared:
        change()
        with prepared.open(None, None, b"a" * 16) as snapshot:
            return contents(snapshot)[()]
