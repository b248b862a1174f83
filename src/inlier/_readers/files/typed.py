"""Columns whose files declare their types: one type for all the parts, and the names that labels give."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import polars as pl

from inlier._domains.exact_values import is_numeral
from inlier._query.terms import Read
from inlier._readers.files.options import flag
from inlier._readers.files.table import Declared, FileTable
from inlier._readers.files.times import DAY
from inlier._readers.memory.polars_codes import only

_NO_ORDER = pl.Enum(())


def declared_in_all(
    names: Sequence[str], first: FileTable, tables: Callable[[], Iterable[FileTable]] | None, *, strict: bool
) -> dict[str, Declared]:
    """Those of the columns that have a type. `tables` opens every part anew, if there are several."""
    names = [name for name in names if first.typed and name not in first.partition]
    found = [
        (table.name, [table.declared(table.index(name)) for name in names])
        for table in (tables() if tables and names else [first])
    ]
    common = {}
    for at, name in enumerate(names):
        parts = [each[at] for _, each in found]
        # A part with no rows takes the categories of the others, as it would with one row.
        are_listed = any(part.dtype == pl.Enum and not part.lacks_categories for part in parts)
        families = [None if part.lacks_categories and are_listed else _family(part.dtype) for part in parts]
        is_text = all(part.dtype in (pl.String, pl.Enum, pl.Null) for part in parts)
        differ = len({*families} - {None}) > 1 and not is_text
        if differ and tables and not strict:
            # A writer gives any type to a column of nothing but nulls.
            filled = {own for own, table in zip(families, tables(), strict=True) if _has_values(table, name)}
            families = [own if own in filled or not filled else None for own in families]
        dtypes = [part.dtype for part, own in zip(parts, families, strict=True) if own]
        if differ and len({*families} - {None}) > 1:
            usual = next(filter(None, families))
            other = next(
                file for (file, _), own in zip(found, families, strict=True) if own not in (usual, None)
            )
            raise ValueError(f"column {name!r} has another type in {other}: give it one type in every file")
        common[name] = Declared(
            _widest(dtypes), _merged_labels(name, parts), parts[0].numerals, detected=differ
        )
    return common


def _has_values(table: FileTable, name: str) -> bool:
    columns = (batch[0].cells for batch in table.read([name]))
    return any(map(count_present, columns))


def count_present(cells: pl.Series) -> int:
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).count()


def _family(dtype: pl.DataType) -> Hashable:
    """Equal for types that differ harmlessly."""
    if isinstance(dtype, pl.Enum):
        return "ordered", *dtype.categories
    if isinstance(dtype, pl.Datetime):
        return "datetime", dtype.time_zone
    return None if dtype == pl.Null else "number" if dtype.is_numeric() else str(dtype.base_type())


def _widest(dtypes: list[pl.DataType]) -> pl.DataType:
    first = dtypes[0] if dtypes else pl.Null()
    if all(dtype == first for dtype in dtypes):
        return first
    if first.is_numeric():
        empties = [pl.DataFrame(schema={"": each}) for each in dtypes]
        return pl.concat(empties, how="vertical_relaxed").dtypes[0]
    if first.is_temporal():  # Microseconds reach every year.
        return pl.Datetime("us", first.time_zone) if isinstance(first, pl.Datetime) else pl.Duration("us")
    return _NO_ORDER


def _merged_labels(name: str, parts: list[Declared]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for part in parts:
        if any(labels.setdefault(code, label) != label for code, label in part.labels.items()):
            raise ValueError(f"the files label one code of {name!r} in different ways: recode them alike")
    return labels


def read_as(declared: Declared, read: Read) -> pl.DataType:
    """The dtype to give a column for this read. Kinds that only a file can be read as are settled here."""
    dtype, kind = declared.dtype, read.kind
    if dtype == pl.Enum and (kind or dtype == _NO_ORDER):
        if read.role == "value" and not kind:
            raise ValueError(
                f"column {read.name!r} is ordered, but its categories are not listed alike throughout: "
                f"save it again, or pass {flag('kind', 'text')} to order it as words"
            )
        return pl.String()
    # SPSS and SAS keep a time of day as they keep a duration.
    return pl.Time() if dtype == pl.Duration and kind == "time" else dtype


def conformed(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """One part's cells in the dtype that `read_as` gave."""
    if cells.dtype == dtype:
        return cells
    if not count_present(cells):
        return pl.Series(dtype=dtype).clear(len(cells))
    if dtype == pl.Time:
        ticks = conformed(cells, pl.Duration("us")).to_physical()
        return (only(ticks, ticks.is_between(0, DAY)).clip(0, DAY - 1) * 1000).cast(pl.Time)
    if unit := getattr(cells.dtype, "time_unit", None):
        ticks = cells.to_physical()
        return (thousandfold(ticks) if unit == "ms" else ticks // 1000).cast(dtype)
    return cells.cast(dtype, strict=False)


def thousandfold(ticks: pl.Series) -> pl.Series:
    most = (2**63 - 1) // 1000
    return ticks.clip(-most, most) * 1000


def group_names(labels: Mapping[str, str]) -> dict[str, str]:
    """The name of each code that does not go by its own spelling, in order. No two numbers get one name."""
    uses = Counter(labels.values())
    labels = {code: labels[code] for code in sorted(labels, key=_code_order)}
    names = {code: label if uses[label] == 1 else f"{label} ({code})" for code, label in labels.items()}
    shadowed = [name for name in names.values() if is_numeral(name) and name not in names]
    return names | {code: f"{code} (no label)" for code in shadowed}


def _code_order(code: str) -> tuple[float, str]:
    return float(code) if is_numeral(code) else 0, code
