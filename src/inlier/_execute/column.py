"""One column from any library: its public type first, then its codes, and answers back in its own kind."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from inlier._domains.arrays import Array, object_array
from inlier._domains.numbers import NARROW_FLOATS
from inlier._domains.scalars import from_code, zone_of
from inlier._domains.value_type import DECLARABLE_KINDS, Code, Kind, ValueType
from inlier._execute.series.clamping import clamped_codes
from inlier._execute.series.memory import CodeArray
from inlier._readers.memory.cells import cell_codes, declared_type, detect_type
from inlier._readers.memory.dtypes import Typed, typed_of


@dataclass
class InputColumn:
    """Only `read` looks at values, unless the type had to be `detected`."""

    value_type: ValueType
    codes: Callable[[], Array]
    library: str
    detected: bool = False

    def read(self, lower: Code | None, upper: Code | None) -> CodeArray:
        codes = clamped_codes(self.codes(), lower, upper)
        # A view may be of the caller's data, which must not be sorted in place.
        return CodeArray(codes, owned=codes.base is None)

    def restore(self, code: Code) -> Any:
        """The value of a code. Its Python type depends on the column's type and library alone."""
        value_type = self.value_type
        if value_type.kind == "number":
            return NARROW_FLOATS.get(value_type.bits or 64, float)(code)
        if self.library == "numpy" and value_type.kind == "date":
            return np.datetime64(code, "D")
        if value_type.kind not in ("datetime", "duration"):
            return from_code(code, value_type)
        is_time, unit = value_type.kind == "datetime", value_type.unit
        scalar = np.datetime64(code, unit) if is_time else np.timedelta64(code, unit)
        if self.library == "numpy":
            return scalar
        # Python's own types stop at microseconds; those of pandas extend them.
        if self.library == "pandas" or (unit == "ns" and find_spec("pandas")):
            import pandas as pd

            if not is_time:
                return pd.Timedelta(scalar)
            zone = zone_of(value_type)
            return pd.Timestamp(scalar) if zone is None else pd.Timestamp(scalar, tz="UTC").tz_convert(zone)
        return from_code(code, value_type)


def checked_kind(kind: object) -> Kind | None:
    if kind is None:
        return None
    for known in DECLARABLE_KINDS:
        if kind == known:
            return known
    raise ValueError(f"kind must be one of {', '.join(DECLARABLE_KINDS)}, not {kind!r}")


def column_for(x: Any, kind: Kind | None) -> InputColumn:
    library, typed = typed_of(x)
    _require_column(x, library)
    if typed is not None and kind in (None, typed.value_type.kind):
        return InputColumn(typed.type_as(kind), typed.codes, library)
    kind = checked_kind(kind)
    if typed is not None and kind is not None:
        return _converted(typed, kind)
    if kind is not None:
        declared = declared_type(kind)
        return InputColumn(declared, lambda: cell_codes(_cells(x), declared), "python")
    cells = _cells(x)
    detected = detect_type(cells)
    return InputColumn(detected, lambda: cell_codes(cells, detected), "python", detected=True)


def _require_column(x: Any, library: str) -> None:
    if library == "numpy" and x.ndim != 1:
        raise ValueError(f"x has {x.ndim} dimensions: pass one column, with one value for each record")
    if library != "python":
        return
    if hasattr(x, "columns") or hasattr(x, "collect_schema") or isinstance(x, Mapping):
        raise TypeError("x is a table: pass one of its columns, or use inlier.protect")
    if isinstance(x, str | bytes) or not isinstance(x, Iterable):
        raise TypeError(f"x must be a list, an array or a column of values, not {type(x).__name__}")


def _cells(x: Any) -> list[Any]:
    return x if type(x) is list else list(x)


def _converted(typed: Typed, kind: Kind) -> InputColumn:
    """A typed column read as another kind, value by value."""
    source, target = typed.value_type, typed.type_as(kind)
    narrow = NARROW_FLOATS.get(source.bits or 64) if source.kind == "number" else None

    def codes() -> Array:
        if source.kind == "integer" and kind == "number":
            return typed.codes().astype(np.float64)
        original = clamped_codes(typed.codes(), *(source.limits() or (None, None))).tolist()
        if source.kind == "text" and kind == "bytes":
            return object_array(original)
        return cell_codes([narrow(code) if narrow else from_code(code, source) for code in original], target)

    return InputColumn(target, codes, "python")
