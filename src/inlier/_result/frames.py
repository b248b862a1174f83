"""A release's results as a data frame, with values in the column's own kind."""

from typing import TYPE_CHECKING, Any, NamedTuple

from inlier._domains.scalars import from_code, zone_of
from inlier._domains.value_type import DIGITS_IN_128_BITS, Code, ValueType
from inlier._errors import optional_import
from inlier._result.document import Document, code_of, group_columns, shown, value_fields

if TYPE_CHECKING:
    import polars as pl

_TEXT = ValueType("text")
_PLAIN_FIELDS = {
    "q": ValueType("number"),
    **dict.fromkeys(("band", "count"), ValueType("integer", 64)),
    **dict.fromkeys(("bound", "direction", "status", "advice"), _TEXT),
}


class ResultColumn(NamedTuple):
    name: str
    value_type: ValueType
    values: list[Any]  # as in the JSON

    def codes(self) -> list[Code | None]:
        return [None if value is None else code_of(value, self.value_type) for value in self.values]

    def python_values(self) -> list[Any]:
        return [None if code is None else from_code(code, self.value_type) for code in self.codes()]


def columns(document: Document) -> list[ResultColumn]:
    """The grouping columns, then each known field that a result has."""
    rows, types = document["results"], value_fields(document) | _PLAIN_FIELDS
    if "bands" not in document:  # Elsewhere the name is free for a grouping column.
        del types["band"]
    present = dict.fromkeys([name for row in rows for name in row] or ["estimate", "count", "status"])
    fields = [
        ResultColumn(name, types[name], [shown(row, name) for row in rows])
        for name in present
        if name in types
    ]
    by = group_columns(document)
    taken, groups = {*types, *by}, []
    for column in by:
        name = column
        while column in types and name in taken:
            name = f"group_{name}"
        taken.add(name)
        groups.append(ResultColumn(name, _TEXT, [row["group"][column] for row in rows]))
    return groups + fields


def to_polars(document: Document) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame([_polars_series(column) for column in columns(document)])


def _polars_series(column: ResultColumn) -> "pl.Series":
    import polars as pl

    name, value_type = column.name, column.value_type
    kind, bits, unit = value_type.kind, value_type.bits, value_type.unit
    if kind in ("datetime", "duration"):
        ticks = pl.Series(name, column.codes(), pl.Int64)
        if unit == "s":
            ticks, unit = ticks * 1000, "ms"
        if kind == "duration":
            return ticks.cast(pl.Duration(unit))
        zone = value_type.zone
        # Polars knows zones only by name.
        return ticks.cast(pl.Datetime(unit, "UTC" if str(zone)[0] in "+-Z" else zone and str(zone)))
    values = column.python_values()
    dtype: Any
    if kind == "number":
        dtype = getattr(pl, f"Float{bits or 64}", pl.Float32)
    elif kind == "integer":
        fits = all(value is None or -(2**63) <= value < 2**63 for value in values)
        sized = f"{'' if value_type.signed else 'U'}Int{bits}"
        dtype = getattr(pl, sized) if bits else pl.Int64 if fits else pl.Object
    elif kind == "decimal":
        dtype = _polars_decimal(value_type, [value for value in values if value is not None])
    else:
        dtype = {"date": pl.Date, "time": pl.Time, "bytes": pl.Binary, "text": pl.String}[kind]
    return pl.Series(name, values, dtype)


def _polars_decimal(value_type: ValueType, values: list[Any]) -> Any:
    """A dtype that holds every value exactly."""
    import polars as pl

    precision, scale = value_type.precision, value_type.scale or 0
    if precision is not None and 0 <= scale <= precision <= DIGITS_IN_128_BITS:
        return pl.Decimal(precision, scale)
    scale = max([0, *(-value.as_tuple().exponent for value in values)])
    whole_digits = max([0, *(value.adjusted() + 1 for value in values)])
    return pl.Decimal(DIGITS_IN_128_BITS, scale) if whole_digits + scale <= DIGITS_IN_128_BITS else pl.Object


def to_pandas(document: Document) -> Any:
    pd = optional_import("pandas", "pandas")
    return pd.DataFrame({column.name: _pandas_series(pd, column) for column in columns(document)})


def _pandas_series(pd: Any, column: ResultColumn) -> Any:
    import numpy as np

    value_type = column.value_type
    kind, bits = value_type.kind, value_type.bits
    if kind in ("datetime", "duration"):
        not_a_time = np.iinfo(np.int64).min
        ticks = np.array([not_a_time if code is None else code for code in column.codes()], np.int64)
        series = pd.Series(ticks.view(f"{'M' if kind == 'datetime' else 'm'}8[{value_type.unit}]"))
        zone = zone_of(value_type)
        return series if zone is None else series.dt.tz_localize("UTC").dt.tz_convert(zone)
    dtype = "string" if kind == "text" else "object"
    if kind == "number":
        dtype = f"float{bits or 64}"
    elif kind == "integer" and bits and bits <= 64:
        dtype = f"{'' if value_type.signed else 'U'}Int{bits}"
    return pd.Series(column.python_values(), dtype=dtype)
