"""Events add up to the costs that the proof gives them."""

from fractions import Fraction

import pytest

from inlier._accounting.events import (
    Approximate,
    BoundedRange,
    Composed,
    Dearest,
    PerGroup,
    Pooled,
    Pure,
    Replaceable,
    covers,
    spent,
    spent_replacing,
)
from inlier._parameters import Privacy

ONE, TINY = Fraction(1), Fraction(1, 10**8)
MEDIAN = Composed([BoundedRange(ONE * 3 / 4), Pure(ONE / 4)])


def test_steps_add_and_a_draw_costs_a_quarter_of_the_usual_rho():
    assert spent(MEDIAN) == (1, Fraction(13, 128), 0)
    assert spent(Composed([])) == spent(Dearest([])) == (0, 0, 0)


def test_the_dearest_epsilon_rho_and_delta_may_come_from_different_routes():
    routes = Dearest([BoundedRange(ONE * 3), Pure(ONE * 2), Approximate(ONE, TINY)])
    assert spent(routes) == (3, 2, TINY)


def test_groups_add_rho_and_records_square_it():
    assert spent(PerGroup(MEDIAN, 3, 5)) == (15, Fraction(13, 128) * 9 * 5, 0)
    assert spent(Pooled(MEDIAN, 15)) == spent(MEDIAN, 15) == (15, Fraction(13, 128) * 225, 0)


@pytest.mark.parametrize(("records", "groups"), [(1, 1), (1, 7), (4, 1), (3, 5)])
def test_a_step_calibrated_by_for_group_fits(records, groups):
    one = Privacy(ONE, TINY).for_group(records * groups)
    step = Approximate(one.epsilon, one.delta)
    assert spent(Pooled(step, records * groups)) == (1, ONE / 2, TINY)
    assert spent(PerGroup(step, records, groups)).delta <= TINY


@pytest.mark.parametrize(
    "build", [lambda: Pure(0.5), lambda: Approximate(ONE, -TINY), lambda: PerGroup(MEDIAN, 0, 1)]
)
def test_inexact_or_negative_costs_are_refused(build):
    with pytest.raises(ValueError, match="must be"):
        build()


def test_a_cheaper_replacement_counts_only_outside_groups_and_routes():
    one = Fraction(1)
    step = Replaceable(Pure(one), replaced=Pure(one))
    assert spent_replacing(Composed([step, Pure(one)])).epsilon == 3
    assert spent(step, 2).epsilon == 2
    for enclosed in (PerGroup(step, 1, 1), Pooled(step, 1), Dearest([step])):
        assert spent_replacing(enclosed).epsilon == 2


def test_an_event_covers_a_unit_only_if_every_step_does():
    step = Pure(Fraction(1))
    enough = [PerGroup(step, 6, 2), PerGroup(step, 12, 1), Pooled(step, 12)]
    assert covers(Composed([*enough, Dearest(enough)]), 6, 2) and covers(step, 1, 1)
    for short in step, Replaceable(step, step), PerGroup(step, 6, 1), PerGroup(step, 3, 4), Pooled(step, 6):
        assert not covers(Composed([*enough, Dearest([*enough, short])]), 6, 2)
