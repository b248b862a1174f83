"""Gaps between medians: post-processing of one grouped release (docs/proofs/comparisons.md, section 2)."""

import math
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from typing import Any

from inlier._accounting.events import Event
from inlier._domains.scalars import EXACT, clamped, to_code, to_json_value
from inlier._domains.value_type import NUMERIC_KINDS, ValueType
from inlier._parameters import Privacy
from inlier._questions import Key
from inlier._release.quantiles import Quantiles
from inlier._release.statistic import Mechanism, Setting, TableMechanism
from inlier._release.summaries import check_distances
from inlier._result.document import OK, RELATIVE_FIELDS, TOO_LITTLE_DATA, Row, code_of, gap_type

_FIELDS = ("estimate", "low", "high", *RELATIVE_FIELDS)
_RATIOS = Context(prec=30, Emax=EXACT.Emax, Emin=EXACT.Emin, traps=[])
_INFINITY = Decimal("inf")


@dataclass(frozen=True)
class Gap:
    medians: Quantiles  # with the confidence that was asked for the gaps
    name = "gap"

    @property
    def fields(self) -> dict[str, Any]:
        return self.medians.fields

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        check_distances(self.name, setting)
        medians, selection = self.medians, setting.selection
        if medians.confidence is not None:  # A gap's interval may miss if either median's does.
            medians = replace(medians, confidence=(1 + medians.confidence) / 2)
        mechanism = medians.calibrate(setting, allowance)
        gaps = _GapRows(mechanism.table, setting.space.value_type, selection.by, dict(selection.reference))
        return replace(mechanism, table=gaps)


@dataclass(frozen=True)
class _GapRows:
    medians: TableMechanism
    value_type: ValueType
    by: tuple[str, ...]
    reference: dict[str, str]

    def event(self, copies: int, groups: int) -> Event:
        return self.medians.event(copies, groups)

    def run(self, *given: Any) -> list[Row]:
        medians = {row["group"]: row for row in self.medians.run(*given)}
        return [
            self._row(median, medians.get(reference))
            for key, median in medians.items()
            if (reference := self._reference_of(key)) != key
        ]

    def _reference_of(self, key: Key) -> Key:
        return tuple(self.reference.get(name, part) for name, part in zip(self.by, key, strict=True))

    def _row(self, median: Row, reference: Row | None) -> Row:
        row = {"group": median["group"], **dict.fromkeys(_FIELDS)}
        row |= {name: value for name, value in median.items() if name not in ("q", *_FIELDS)}
        if reference is None:
            advice = "The reference group was not declared, or was too small to be named: list it in keys."
        elif median["status"] != OK:
            advice = median["advice"]
        elif reference["status"] != OK:
            advice = f"The reference group has no median. {reference['advice']}"
        elif (gaps := self._gaps(median, reference))[0] is None:
            advice = "A median is infinite: give lower and upper, or list infinity among the missing codes."
        else:
            return row | dict(zip(_FIELDS, gaps, strict=True))
        return row | {"status": TOO_LITTLE_DATA, "advice": advice}

    def _gaps(self, median: Row, reference: Row) -> list[Any]:
        (own, own_low, own_high), (base, base_low, base_high) = map(self._numbers, (median, reference))
        pairs = [(base, own), (base_low, own_high), (base_high, own_low)]
        gaps = [self._value(EXACT.subtract(*pair)) for pair in pairs]
        # A ratio of dates would depend on where the calendar starts.
        if not base or self.value_type.kind not in (*NUMERIC_KINDS, "duration"):
            return [*gaps, None, None, None]
        if base_low <= 0 <= base_high:
            return [*gaps, _finite(_relative(own, base)), None, None]
        corners = [_relative(each, over) for each in (own_low, own_high) for over in (base_low, base_high)]
        ends = [corner for corner in corners if not math.isnan(corner)] or [math.nan]
        return [*gaps, *map(_finite, (_relative(own, base), min(ends), max(ends)))]

    def _numbers(self, row: Row) -> list[Decimal]:
        """The estimate and its ends. One that was not certified is infinite."""

        def number(value: Any) -> Decimal:
            exact = value if self.value_type.kind in NUMERIC_KINDS else code_of(value, self.value_type)
            return Decimal(str(exact))

        absent = {"estimate": _INFINITY, "low": _INFINITY.copy_negate(), "high": _INFINITY}
        return [default if row[name] is None else number(row[name]) for name, default in absent.items()]

    def _value(self, gap: Decimal) -> float | int | str | None:
        if not gap.is_finite():
            return None
        held = gap_type(self.value_type)
        return to_json_value(clamped(int(gap), held) if held.kind == "duration" else to_code(gap, held), held)


def _relative(own: Decimal, base: Decimal) -> float:
    return float(_RATIOS.subtract(1, _RATIOS.divide(own, base)))


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
