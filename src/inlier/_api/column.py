"""One column in, plain values out, with the whole budget spent on the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from inlier._accounting import Budget
from inlier._accounting.events import Event
from inlier._domains.space import Space, space_for
from inlier._domains.value_type import Kind
from inlier._execute.column import InputColumn, column_for
from inlier._execute.series.memory import single
from inlier._mechanisms.methods import MEDIAN, draws_event, gains_by_replacing, private_draws
from inlier._mechanisms.quantile import likely_ranks
from inlier._parameters import Neighbors, Number, Privacy, checked_levels, checked_privacy, is_several
from inlier._questions import drive
from inlier._random import Randomness
from inlier._release.spending import Spending


def interior_point(
    x: Any,
    *,
    epsilon: Number,
    delta: Number = 0,
    lower: Any = None,
    upper: Any = None,
    kind: Kind | None = None,
    neighbors: Neighbors = "add-remove",
    budget: Budget | None = None,
) -> Any:
    """A private value between the smallest and the largest record, given enough records.

    The arguments are those of `quantile`.
    """
    privacy = checked_privacy(epsilon, delta, neighbors)
    return _release("interior point", None, x, privacy, lower, upper, kind, budget)[0]


def median(
    x: Any,
    *,
    epsilon: Number,
    delta: Number = 0,
    lower: Any = None,
    upper: Any = None,
    kind: Kind | None = None,
    neighbors: Neighbors = "add-remove",
    budget: Budget | None = None,
) -> Any:
    """A private median, in the column's own kind. The arguments are those of `quantile`."""
    privacy = checked_privacy(epsilon, delta, neighbors)
    return _release("median", MEDIAN, x, privacy, lower, upper, kind, budget)[0]


def quantile(
    x: Any,
    q: Number | Sequence[Number],
    *,
    epsilon: Number,
    delta: Number = 0,
    lower: Any = None,
    upper: Any = None,
    kind: Kind | None = None,
    neighbors: Neighbors = "add-remove",
    budget: Budget | None = None,
) -> Any:
    """Private quantiles of one column, with no bounds needed.

    With too few records the answer can lie far outside the data, and nothing says so: `plan` tells how
    many are needed, and `protect` gives releases that carry a status.

    Args:
        x: A list, a NumPy array, or a pandas, Polars or Arrow column, with one record for each person.
            Missing values are dropped. It is never changed.
        q: A level from 0 to 1, or several. Several share the budget, and give a list in the order
            asked whose values never cross.
        epsilon: The privacy loss of the whole call.
        delta: Helps only with text, bytes and Python integers, whose values can be very long.
        lower, upper: Public hints. Values are clamped to them, and answers lie within them.
        kind: What a list holds. Cells that do not fit are then missing. Without it the kind is detected,
            and Python ints give a float.
        neighbors: Whether neighbouring inputs differ by one more record, or by one changed record.
        budget: Charged with epsilon and delta before any noise is drawn.
    """
    privacy = checked_privacy(epsilon, delta, neighbors)
    asked = checked_levels(q)
    levels = tuple(sorted(set(asked)))
    values = dict(
        zip(levels, _release("quantile", levels, x, privacy, lower, upper, kind, budget), strict=True)
    )
    return [values[level] for level in asked] if is_several(q) else values[asked[0]]


def interior_point_with(
    random: Randomness, x: Any, privacy: Privacy, lower: Any, upper: Any, kind: Kind | None
) -> Any:
    """`interior_point` on given random bits, for simulations. It is no release."""
    column = column_for(x, kind)
    space = space_for(column.value_type, lower, upper)
    return _ColumnMechanism(space, None, privacy.add_remove()).run(column, random)[0]


def _release(
    purpose: str,
    levels: Sequence[Fraction] | None,
    x: Any,
    privacy: Privacy,
    lower: Any,
    upper: Any,
    kind: Kind | None,
    budget: Budget | None,
) -> list[Any]:
    column = column_for(x, kind)
    space = space_for(column.value_type, lower, upper)
    draws = partial(_ColumnMechanism, space, levels, replacing=gains_by_replacing(space, privacy))
    spending = Spending([(1, draws)], privacy, budget)
    return spending.mechanisms[0].run(column, spending.pay(purpose))


@dataclass(frozen=True)
class _ColumnMechanism:
    space: Space
    levels: Sequence[Fraction] | None  # None asks for an interior point
    privacy: Privacy
    replacing: bool = False

    @property
    def event(self) -> Event:
        return draws_event(self.space, self.levels, self.privacy, self.replacing)

    def run(self, column: InputColumn, random: Randomness) -> list[Any]:
        series = column.read(self.space.lower, self.space.upper)
        if self.levels and len(self.levels) > 1:
            series.expect(likely_ranks(self.levels, len(series), self.privacy.epsilon))
        draws = private_draws(self.space, len(series), self.levels, self.privacy, random, self.replacing)
        (codes,) = drive(single(series), {0: draws})
        return [column.restore(code) for code in codes]
