"""A chart's axis of values, for every kind, chosen from released values alone."""

import base64
import graphlib
import itertools
import math
import statistics
from collections.abc import Iterable
from datetime import UTC
from decimal import Decimal
from typing import Any

from matplotlib import dates, ticker

from inlier._domains.scalars import zone_of
from inlier._domains.value_type import MEASURABLE_KINDS, ValueType
from inlier._result.rounding import CLOCK_KINDS, SECONDS_IN, Mark, magnitude
from inlier._text import printable

_FIRST_DAY, _LAST_DAY = -719_161, 2_932_895  # Matplotlib's calendar holds only the years 1 to 9999
_ROOM = 48  # characters along a wide axis


def label(text: object, longest: int = 32) -> str:
    shown = printable(str(text))
    # Both ends are kept, since long names often differ only at the end.
    return shown if len(shown) <= longest else f"{shown[: longest // 2]}…{shown[-longest // 2 + 1 :]}"


class Scale:
    """Sets up one axis, which other panels may share, and gives each value its place on it."""

    def __init__(
        self,
        axis: Any,
        value_type: ValueType,
        groups: list[list[Mark]],
        *,
        panels: int = 1,
        from_zero: bool = False,
        is_share: bool = False,
    ) -> None:
        """`panels` is how many stand side by side."""
        self.start, self.end = 0.0, 1.0
        self._axis, self._value_type, self._room = axis, value_type, _ROOM // panels
        self._from_zero = from_zero
        self._places: dict[Any, float] = {}
        self._off_axis: set[Any] = set()
        if value_type.kind in MEASURABLE_KINDS:
            self.suffix = self._by_size(_quantities(list(itertools.chain(*groups)), value_type))
        else:
            self.suffix = self._in_order(groups)
        if is_share:
            axis.set_major_formatter(ticker.PercentFormatter(1))
        self._set("lim", self.start, self.end)

    def place(self, value: Any) -> float:
        return self._places[value]

    def fraction(self, place: float) -> float:
        """How far along the axis a place is."""
        start, here, end = self._axis.get_transform().transform([self.start, place, self.end])
        return float((here - start) / (end - start))

    def is_off_axis(self, value: Any) -> bool:
        """Such a value is placed at the edge."""
        return value in self._off_axis

    def is_infinite(self, value: Any) -> bool:
        return self._value_type.kind == "number" and value in ("inf", "-inf")

    def _set(self, name: str, *arguments: Any, **options: Any) -> None:
        getattr(self._axis.axes, f"set_{self._axis.axis_name}{name}")(*arguments, **options)

    def _in_order(self, groups: list[list[Mark]]) -> str:
        intervals = [mark.known() for mark in itertools.chain(*groups)]
        if self._value_type.kind == "category":
            # A release does not list the categories, but its intervals and levels show their order.
            values = consistent_order([*intervals, *([mark.value for mark in group] for group in groups)])
        else:
            is_bytes = self._value_type.kind == "bytes"
            values = sorted({*itertools.chain(*intervals)}, key=base64.b64decode if is_bytes else str)
        self._places = {value: index for index, value in enumerate(values)}
        self.start, self.end = -0.5, len(values) - 0.5
        named = values[:: math.ceil(len(values) / (self._room // 2.4))]
        self._axis.set_ticks(list(map(self.place, named)), [label(value, 20) for value in named])
        self._tilt()
        return " (released values, in order)"

    def _tilt(self) -> None:
        if self._axis.axis_name == "x":
            for axes in self._axis.axes.get_shared_x_axes().get_siblings(self._axis.axes):
                axes.tick_params(axis="x", labelrotation=30, labelrotation_mode="xtick")

    def _by_size(self, quantities: dict[Any, Decimal]) -> str:
        finite = sorted(
            (value for value in quantities if quantities[value].is_finite()), key=quantities.__getitem__
        )
        self._off_axis = quantities.keys() - finite
        kind, suffix, places = self._value_type.kind, "", {}
        if finite:
            least, most = quantities[finite[0]], quantities[finite[-1]]
            if kind == "date" or (kind in ("datetime", "time") and not 0 < most - least < 2):
                per_day = 1 if kind == "date" else SECONDS_IN["days"]
                places = {value: float(quantities[value] / per_day) for value in finite}
                suffix = self._fit_calendar(list(places.values()))
            else:
                origin, unit, suffix = _origin_and_unit(kind, finite[0], least, most)
                places = {value: float((quantities[value] - origin) / unit) for value in finite}
                suffix += self._fit(sorted([*places.values(), *[0.0] * (self._from_zero and not origin)]))
        else:
            self._axis.set_ticks([])
        edges = {value: self.end if quantities[value] > 0 else self.start for value in self._off_axis}
        self._places = edges | places
        return suffix

    def _fit_calendar(self, days: list[float]) -> str:
        zone, is_clock = zone_of(self._value_type), self._value_type.kind == "time"
        # A tick can lie a whole span past the values, and at the calendar's ends only UTC has a place for it.
        reach = days[-1] - days[0] + 366
        if zone and not _FIRST_DAY + reach < days[0] <= days[-1] < _LAST_DAY - reach:
            zone = UTC
        calendar: Any = dates  # which has no type annotations
        least, most = (3, 8) if self._room == _ROOM else (2, 4)
        locator = calendar.AutoDateLocator(tz=zone or UTC, minticks=least, maxticks=most)
        self._axis.set_major_locator(locator)
        if is_clock:
            pattern = "%H:%M:%S" if 0 < days[-1] - days[0] < 1 / 288 else "%H:%M"
            self._axis.set_major_formatter(calendar.DateFormatter(pattern, tz=UTC))
        else:
            self._axis.set_major_formatter(calendar.ConciseDateFormatter(locator, tz=zone or UTC))
        margin = (days[-1] - days[0]) * 0.07 or (1 / 24 if is_clock else 3)
        self.start = min(max(days[0] - margin, _FIRST_DAY), _LAST_DAY - 5)
        self.end = max(min(days[-1] + margin, _LAST_DAY), _FIRST_DAY + 5)
        return f" ({zone})" if zone else ""

    def _fit(self, places: list[float]) -> str:
        sizes = sorted(abs(place) for place in places if place)
        if len(sizes) < 5 or sizes[-1] < 30 * statistics.median(sizes):
            margin = (places[-1] - places[0]) * 0.07 or abs(places[0]) * 0.1 or 1
            self.start, self.end = places[0] - margin, places[-1] + margin
            self._label_evenly()
            return ""
        # A long tail would squeeze most values into the margin.
        linear = 10.0 ** math.floor(math.log10(max(sizes[len(sizes) // 10], sizes[-1] / 1e30)))
        self._set("scale", "symlog", linthresh=linear, linscale=0.6)
        self._axis.get_major_locator().set_params(numticks=max(self._room // 6, 3))
        self._axis.set_major_formatter(lambda place, _: f"{place:,.8g}")
        transform = self._axis.get_transform()
        low, high = transform.transform([places[0], places[-1]])
        margin = (high - low) / 20
        self.start, self.end = transform.inverted().transform([low - margin, high + margin])
        return f" (log scale beyond {linear:,.8g})"

    def _label_evenly(self) -> None:
        size, span = max(abs(self.start), abs(self.end)), self.end - self.start
        if not 1e-4 < size < 1e13:
            self._axis.get_major_formatter().set_useOffset(False)
            return
        # Longer numerals get fewer ticks. Years get no separator.
        places = max(2 - math.floor(math.log10(span)), 0)
        style = f"{',' * (size >= 10_000)}.{places}f"
        bins = min(9, self._room // (len(f"{size:{style}}") + 1)) if self._axis.axis_name == "x" else 5
        if bins < 3:  # two ticks may still fall close together
            self._tilt()
        is_whole = self._value_type.kind == "integer"
        self._axis.set_major_locator(ticker.MaxNLocator(max(bins, 2), steps=[1, 2, 5, 10], integer=is_whole))
        self._axis.set_major_formatter(lambda place, _: _without_zeros(f"{place:z{style}}"))


def _without_zeros(numeral: str) -> str:
    return numeral.rstrip("0").rstrip(".") if "." in numeral else numeral


def consistent_order(chains: Iterable[list[Any]]) -> list[Any]:
    """Every value, in an order that agrees with each chain's if there is one."""
    chains = list(chains)
    values = dict.fromkeys(itertools.chain(*chains), ())
    sorter = graphlib.TopologicalSorter(values)
    for chain in chains:
        for before, after in itertools.pairwise(chain):
            if before != after:
                sorter.add(after, before)
    try:
        return list(sorter.static_order())
    except graphlib.CycleError:
        return list(values)


def _origin_and_unit(kind: str, first: Any, least: Decimal, most: Decimal) -> tuple[Decimal, Decimal, str]:
    """What to subtract and divide by so that floats can hold the values and tell them apart, and its name."""
    size = max(abs(least), abs(most))
    origin, unit, suffix = Decimal(0), Decimal(1), ""
    if kind in ("datetime", "time") or 0 < most - least < size / 10**9:
        origin = least
        suffix = f" ({'seconds ' * (kind in CLOCK_KINDS)}beyond {label(first, 40)})"
    elif kind == "duration":
        name = next((name for name, seconds in SECONDS_IN.items() if size >= 3 * seconds), "seconds")
        unit, suffix = Decimal(SECONDS_IN[name]), f" ({name})"
    reach = max(abs(least - origin), abs(most - origin))
    if reach and abs(power := reach.adjusted()) > 100:
        unit, suffix = Decimal(10) ** power, f"{suffix} (× 1e{power})"
    return origin, unit, suffix


def _quantities(marks: list[Mark], value_type: ValueType) -> dict[Any, Decimal]:
    """Each value as a number. An interval's end can be far outside the data, and then counts as infinite."""
    sizes = {each: magnitude(each, value_type) for mark in marks for each in mark.known()}
    finite = [mark for mark in marks if sizes[mark.value].is_finite()]
    if not finite:
        return sizes
    least, most = (pick(sizes[mark.value] for mark in finite) for pick in (min, max))
    arms = [abs(sizes[end] - sizes[mark.value]) for mark in finite for end in mark.known()]
    usual_arm = statistics.median_low([arm for arm in arms if arm and arm.is_finite()] or [Decimal(0)])
    reach = max(2 * (most - least), 10 * usual_arm)
    return {
        value: size if max(least - size, size - most) <= reach else Decimal("inf" if size > most else "-inf")
        for value, size in sizes.items()
    }
