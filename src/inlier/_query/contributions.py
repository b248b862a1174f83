"""What a unit contributes: its values combined, its weights, and the bound that can really be reached."""

from dataclasses import replace
from typing import cast

from inlier._domains.value_type import DIGITS_IN_128_BITS, ValueType
from inlier._query.plan import Combine, ContributionBound, RecordPlan
from inlier._query.source import Selection
from inlier._query.terms import Arithmetic, Cast, CellRead, Compare, Constant, Operand, Scalar, Tamed, Term

INTEGER, NUMBER = ValueType("integer", bits=64), ValueType("number")
_WIDEST_EXACT_DECIMAL = 18  # digits; such codes fit in 64 bits, and their sums in 38 digits
_STAND_IN = 2  # for a bound yet to be chosen, so that whatever needs a bound of 1 is refused in time


def combining(plan: RecordPlan, combine: Combine, name: str) -> RecordPlan:
    """The plan with one record for each unit in each group. `name` is that of the value, for messages."""
    value, value_type = combined_value(plan.value, plan.value_type, combine, name)
    return replace(with_value(plan, value, value_type), combine=combine)


def with_value(plan: RecordPlan, value: Term, value_type: ValueType) -> RecordPlan:
    lower, upper = value_type.limits() or (None, None)
    return replace(plan, value=value, value_type=value_type, lower=lower, upper=upper)


def combined_value(value: Term, own: ValueType, combine: Combine, name: str) -> tuple[Term, ValueType]:
    """What to combine, and the type of the result."""
    kind = own.kind
    if combine in ("count", "groups"):
        return value, INTEGER
    if combine in ("min", "max"):
        # Numbers that 128 bits might not hold may be held as text, which is in another order.
        if kind == "integer" and own.bits is None:
            return _as_integer(value), INTEGER
        if kind == "decimal" and not 0 < (own.precision or 0) <= DIGITS_IN_128_BITS:
            return _as_float(value, own), NUMBER
        return value, own
    if kind == "duration" or (kind in ("date", "datetime", "time") and combine == "mean"):
        return _as_integer(value), own
    if not _is_numeric(own):
        raise TypeError(
            f"{name!r} holds {kind} values, which have no {combine}: combine them by min, max or count"
            + (", or read them with kind='number' (--kind number)" if kind == "text" else "")
        )
    if combine == "sum" and kind in ("integer", "category"):
        return _as_integer(value), INTEGER
    if combine == "sum" and own.precision is not None and own.precision <= _WIDEST_EXACT_DECIMAL:
        return _as_integer(value), replace(own, precision=DIGITS_IN_128_BITS)
    return _as_float(value, own), NUMBER


def weighting(plan: RecordPlan, weight: Term, own: ValueType, name: str) -> RecordPlan:
    """The plan with a survey weight, and without the rows whose weight is not positive."""
    if not _is_numeric(own):
        raise TypeError(
            f"the weight {name!r} holds {own.kind} values: name a column of numbers, "
            f"or declare it with kinds={{{name!r}: 'number'}} (--kinds)"
        )
    number = _as_float(weight, own)
    return replace(plan, weight=number, keep=(*plan.keep, Compare(">", number, Constant(0.0, "float"))))


def bounding(plan: RecordPlan, selection: Selection) -> RecordPlan:
    """The plan with the bound that was asked for, but none higher than a unit could reach."""
    rows, groups = (
        _STAND_IN if given == "auto" else given
        for given in (selection.rows_per_unit, selection.groups_per_unit)
    )
    rows, groups = 1 if plan.combine else rows, min(groups, possible_groups(plan) or groups)
    return replace(plan, bound=ContributionBound(rows, groups, weight=selection.max_weight))


def possible_groups(plan: RecordPlan) -> int | None:
    """The most groups that a unit could be in, if that is public."""
    if not plan.by:
        return 1
    return None if plan.keys is None else max(len(plan.keys), 1)


def is_truth(own: ValueType) -> bool:
    # By identity, since the categories 0 and 1 are labels, and equal False and True.
    return [type(label) for label in own.categories] == [bool, bool] and own.categories == (False, True)


def as_zeros_and_ones(plan: RecordPlan) -> RecordPlan:
    return with_value(plan, _as_integer(plan.value), INTEGER)


def _is_numeric(own: ValueType) -> bool:
    return own.kind in ("number", "integer", "decimal") or is_truth(own)


def _as_integer(value: Term) -> Scalar:
    return Operand(value, "integer") if isinstance(value, CellRead) else cast(Scalar, value)


def _as_float(value: Term, own: ValueType) -> Scalar:
    if isinstance(value, CellRead) and own.kind != "category":
        return Tamed(Operand(value, "float"))
    scalar = _as_integer(value)
    if scalar.type == "float":
        return Tamed(scalar)
    number = Cast(scalar, "float")
    return (
        Tamed(Arithmetic("/", number, Constant(10.0**own.scale, "float"), "float")) if own.scale else number
    )
