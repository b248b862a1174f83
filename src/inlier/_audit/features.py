"""What an observer can see in one output, as named values that can be ordered."""

import datetime
import math
import numbers
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

_MOST_PARTS, _MOST_ITEMS, _MOST_DEPTH = 12, 1000, 4
_ORDERED = (str, bytes, datetime.date, datetime.timedelta)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
NUMBER = "number"
LOWEST_BIT, SIGNIFICANT_BITS = "lowest bit", "significant bits"


class Observable(NamedTuple):
    """One aspect of one part of an output. Values of one feature always compare with each other."""

    part: str
    aspect: str


Observation = dict[Observable, Any]

RAISED = Observable("output", "exception")
MESSAGE = Observable("output", "message")
WARNED = Observable("output", "warning")
WHOLE_NUMBER = Observable("output", NUMBER)


def observe(output: object, *, precision: bool) -> Observation:
    seen: Observation = {}
    _look(output, "output", seen, 0)
    if precision:
        for feature, value in list(seen.items()):
            if type(value) is float and value and math.isfinite(value) and feature.part.startswith("output"):
                _look_at_bits(value, feature.part, seen)
    return seen


def observe_exception(error: BaseException) -> Observation:
    return {RAISED: type(error).__name__, MESSAGE: f"{type(error).__name__}: {text_of(error, str)}"}


def text_of(value: object, spell: Callable[[object], str] = repr) -> str:
    """Without memory addresses, which follow the input's size even for a function that ignores its input."""
    try:
        return _ADDRESS.sub("", spell(value))
    except Exception:  # an integer too long to print, or a faulty method
        return f"<{type(value).__name__}>"


def _look_at_bits(value: float, part: str, seen: Observation) -> None:
    # Arithmetic on records leaves their precision in the result, even where its size is private.
    numerator, denominator = value.as_integer_ratio()
    zeros = (numerator & -numerator).bit_length() - 1
    seen[Observable(part, LOWEST_BIT)] = zeros + 1 - denominator.bit_length()
    seen[Observable(part, SIGNIFICANT_BITS)] = numerator.bit_length() - zeros


def _look(value: Any, part: str, seen: Observation, depth: int) -> None:
    seen[Observable(f"type({part})", "name")] = type(value).__name__
    if isinstance(value, np.ndarray | np.generic):
        value = _plain(value)
    if value is None or isinstance(value, bool):
        seen[Observable(part, "name")] = str(value)
    elif isinstance(value, float | numbers.Real | Decimal):
        _look_at_number(value, part, seen)
    elif isinstance(value, _ORDERED):
        if value != value:  # pandas' NaT
            seen[Observable(part, "name")] = str(value)
            return
        zoned = getattr(value, "tzinfo", None) is not None
        seen[Observable(part, type(value).__name__ + " with a zone" * zoned)] = value
        if isinstance(value, str | bytes):
            seen[Observable(f"len({part})", NUMBER)] = len(value)
    elif depth < _MOST_DEPTH and (parts := _parts(value)) is not None:
        _look_inside(parts, part, seen, depth)
        # The order of a dictionary, or the index of a Series, can show which record came first.
        if isinstance(value, Mapping) or (hasattr(value, "to_list") and hasattr(value, "keys")):
            keys = list(islice(value.keys(), _MOST_ITEMS))
            seen[Observable(f"list({part}.keys())", "items")] = text_of(keys)
    else:
        seen[Observable(part, "name")] = text_of(value)


def _plain(value: Any) -> Any:
    value = value.tolist()
    if isinstance(value, np.floating):  # a long double, which compares with no Decimal or Fraction
        return (
            float(value) if float(value) == value or value != value else Fraction(*value.as_integer_ratio())
        )
    return value


def _look_at_number(value: Any, part: str, seen: Observation) -> None:
    if value.is_nan() if isinstance(value, Decimal) else value != value:
        seen[Observable(part, "name")] = "NaN"
        return
    seen[Observable(part, NUMBER)] = value
    if isinstance(value, Decimal):
        seen[Observable(f"len(str({part}))", NUMBER)] = len(str(value))
    elif value == 0 and math.copysign(1, value) < 0:
        seen[Observable(part, "name")] = "-0.0"


def _parts(value: Any) -> list[tuple[str, Any]] | None:
    """The items or attributes of a container, each with the text that selects it."""
    if isinstance(value, type):
        return None
    if hasattr(value, "to_dict") and not hasattr(value, "to_list"):
        return [(".to_dict()", value.to_dict())]
    if isinstance(value, Mapping):
        return [(f"[{text_of(key)}]", item) for key, item in islice(value.items(), _MOST_ITEMS)]
    if isinstance(value, Set):
        value = sorted(value, key=text_of)
    if hasattr(value, "to_list"):
        value = value.to_list()
    if isinstance(value, Sequence | Iterator):
        return [(f"[{index}]", item) for index, item in enumerate(islice(value, _MOST_ITEMS))]
    names = getattr(value, "__dict__", None) or getattr(value, "__slots__", ())
    names = [names] if isinstance(names, str) else names
    return [(f".{name}", getattr(value, name, None)) for name in names if not name.startswith("_")] or None


def _look_inside(parts: list[tuple[str, Any]], part: str, seen: Observation, depth: int) -> None:
    seen[Observable(f"len({part})", NUMBER)] = len(parts)
    half = _MOST_PARTS // 2
    for selector, item in parts if len(parts) <= _MOST_PARTS else parts[:half] + parts[-half:]:
        _look(item, part + selector, seen, depth + 1)
    items = [item for _, item in parts]
    if len(items) < 2:
        return
    # Several answers may each be private, and too revealing together.
    if all(isinstance(item, float | numbers.Real | str | bytes | datetime.date | None) for item in items):
        seen[Observable(part, "items")] = text_of(items)
    are_numbers = all(isinstance(item, float | numbers.Integral) for item in items)
    if are_numbers and all(abs(item) < 1e300 for item in items):
        reals = [float(item) for item in items]
        for summary in (min, max, sum):
            seen[Observable(f"{summary.__name__}({part})", NUMBER)] = summary(reals)
