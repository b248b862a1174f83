"""A user's options, checked before any source is touched."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from inlier._domains.value_type import Kind
from inlier._execute.column import checked_kind
from inlier._parameters import checked_count, exact, is_several
from inlier._query.keys import canonical_key
from inlier._query.plan import Combine
from inlier._query.source import distinct_columns, match_column
from inlier._query.terms import HUGE, TINY
from inlier._questions import Key
from inlier._readers.files import FileSource


class Contributions(NamedTuple):
    """The privacy unit, its contribution bounds, and any survey weight."""

    unit: str | None
    rows_per_unit: int | Literal["auto"]
    groups_per_unit: int | Literal["auto"]
    weight: str | None
    max_weight: float | None


class ColumnOptions(NamedTuple):
    missing: tuple[tuple[str, tuple[str, ...]], ...]
    kinds: tuple[tuple[str, Kind], ...]


class Filters(tuple[str, ...]):
    """The text of each `--where`. Only the table's names tell COLUMN=VALUE from an expression."""


def checked_contributions(
    unit: object, rows: object, groups: object, weight: object, max_weight: object
) -> Contributions:
    found = Contributions(
        None if unit is None else checked_name(unit, "unit"),
        _checked_bound(rows, "rows_per_unit"),
        _checked_bound(groups, "groups_per_unit"),
        None if weight is None else checked_name(weight, "weight"),
        None if max_weight is None else _checked_max_weight(max_weight),
    )
    if unit is None and (found.rows_per_unit, found.groups_per_unit) != (1, 1):
        raise ValueError("bounds on rows and groups need a unit: name the column of ids with unit= (--unit)")
    if weight is None and max_weight is not None:
        raise ValueError("max_weight needs a weight: name its column with weight= (--weight)")
    return found


def _checked_bound(bound: object, name: str) -> int | Literal["auto"]:
    if not isinstance(bound, str):
        return checked_count(bound, name)
    if bound != "auto":
        raise TypeError(f"{name} must be a whole number or 'auto', not the text {bound!r:.40}")
    return "auto"


def _checked_max_weight(value: object) -> float:
    if not TINY <= (most := exact(value, "max_weight")) <= HUGE:
        raise ValueError(
            f"max_weight must be above 0 and of ordinary size, not {value}: "
            "leave it out to have one chosen privately"
        )
    return float(most)


def checked_combine(combine: object, unit: str | None) -> Combine | None:
    if combine not in (None, "sum", "mean", "min", "max", "count"):
        raise ValueError(f"combine must be sum, mean, min, max or count, not {combine!r:.40}")
    if combine is not None and unit is None:
        raise ValueError("combine needs a unit: name the column of ids with unit= (--unit)")
    return combine


def checked_columns(missing: object, kinds: object) -> ColumnOptions:
    if not isinstance(missing, Mapping | None):
        raise TypeError('missing must map columns to their codes, such as {"income": [-9, 99999]}')
    if not isinstance(kinds, Mapping | None):
        raise TypeError('kinds must map columns to their kinds, such as {"admitted": "date"}')
    codes = [(checked_name(name, "missing"), _codes(values)) for name, values in (missing or {}).items()]
    declared = [(checked_name(name, "kinds"), checked_kind(kind)) for name, kind in (kinds or {}).items()]
    return ColumnOptions(
        tuple((name, values) for name, values in codes if values),
        tuple((name, kind) for name, kind in declared if kind is not None),
    )


def _codes(values: Any) -> tuple[str, ...]:
    """Blanks and nulls may be listed, but are missing anyway."""
    listed = _items(values) if is_several(values) else [values]
    spellings = (canonical_key(value) for value in listed if type(value).__name__ != "NAType")
    return tuple(sorted(set(filter(None, spellings))))


def checked_name(name: object, argument: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{argument} must be the name of a column, not {type(name).__name__}")
    return name


def checked_by(by: Any) -> tuple[str, ...]:
    if by is None:
        return ()
    if isinstance(by, set | frozenset):
        raise TypeError("by must be a column or a list of columns: a set has no order")
    return distinct_columns(tuple(checked_name(name, "by") for name in (by if is_several(by) else [by])))


def spelled(values: Any, argument: str) -> tuple[str, ...]:
    """The distinct spellings of one value or several."""
    spellings = [_spelled(value, argument) for value in (_items(values) if is_several(values) else [values])]
    if not spellings:
        raise ValueError(f"{argument} lists no values: give at least one")
    return tuple(sorted(set(spellings)))


def _spelled(value: object, argument: str) -> str:
    if type(value).__name__ == "NAType" or (spelling := canonical_key(value)) is None:
        raise ValueError(f"{argument} holds a blank or missing value, which matches no row: remove it")
    return spelling


def _items(values: Any) -> Iterable[Any]:
    """An Arrow column iterates as Arrow scalars, and NumPy's times are not Python's."""
    if hasattr(type(values), "to_pylist"):
        return list(values.to_pylist())
    if type(values).__name__ == "ndarray" and values.dtype.kind == "M":
        return list(values.astype("M8[us]" if values.dtype == "M8[ns]" else values.dtype).tolist())
    return list(values)


def checked_where(where: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if where is None:
        return ()
    if not isinstance(where, Mapping):
        raise TypeError(
            'where must be an expression, such as "age >= 65", '
            'or map columns to a value or values, such as {"year": [2023, 2024]}'
        )
    return tuple((checked_name(name, "where"), spelled(values, "where")) for name, values in where.items())


def checked_classes(classes: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    pair = list(classes) if is_several(classes) and not isinstance(classes, set | frozenset | Mapping) else []
    if len(pair) != 2:
        raise ValueError(
            'classes must be the negative label and then the positive one, such as ["no", "yes"]'
        )
    negative, positive = (spelled(labels, "classes") for labels in pair)
    if set(negative) & set(positive):
        raise ValueError("the two classes share a label: make them different")
    return negative, positive


def checked_reference(reference: Any, by: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """From a group's key, or a mapping of only some of `by` to their values."""
    if not by:
        raise ValueError("gap compares groups: give by (--by)")
    if not isinstance(reference, Mapping):
        is_key = is_several(reference) and not isinstance(reference, set | frozenset)
        if len(parts := [*_items(reference)] if is_key else [reference]) != len(by):
            raise ValueError(
                f"reference must give one value for each of {', '.join(map(repr, by))}, or name the column "
                f"that differs: reference={{{by[-1]!r}: VALUE}} (--reference COLUMN=VALUE)"
            )
        reference = dict(zip(by, parts, strict=True))
    if not reference or any(map(is_several, reference.values())):
        raise ValueError("reference must be one group: give one value for each column that it names")
    return tuple(
        (checked_name(name, "reference"), _spelled(value, "reference")) for name, value in reference.items()
    )


def checked_key_lists(
    keys: Mapping[Any, Any], by: tuple[str, ...]
) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Each column's declared values, in the order given."""
    _check_grouped(by)
    lists = []
    for name, values in keys.items():
        is_ordered = is_several(values) and not isinstance(values, set | frozenset)
        listed = (
            [_spelled(value, "keys") for value in _items(values)] if is_ordered else spelled(values, "keys")
        )
        if not listed:
            raise ValueError(f"keys lists no values for {name!r}: give at least one")
        lists.append((checked_name(name, "keys"), tuple(listed)))
    return tuple(lists)


def _check_grouped(by: tuple[str, ...]) -> None:
    if not by:
        raise ValueError("keys lists groups, but nothing is grouped: add by= (--by)")


def check_public(keys: object, source: object) -> None:
    """Declared keys are published as they are, so they must not be the private table."""
    path = source.path if isinstance(source, FileSource) else source
    is_same = keys is source is not None
    if isinstance(keys, str | os.PathLike) and isinstance(path, str | os.PathLike):
        is_same = not _files(keys).isdisjoint(_files(path))
    if is_same:
        raise ValueError(
            "keys is the private table itself, and every name in it would be published: list the groups "
            "from a public source, or leave out keys and have them chosen privately with delta=1e-8"
        )


def _files(pattern: str | os.PathLike[str]) -> set[tuple[int, int]]:
    from inlier._readers.files.parts import paths_for

    found = set()
    with suppress(OSError, ValueError):  # Reading it will say what is wrong.
        for path in paths_for(os.fsdecode(pattern)):
            status = os.fstat(0) if path == "-" else Path(path).stat()
            found.add((status.st_dev, status.st_ino))
    return found


def checked_keys(keys: Any, by: tuple[str, ...], columns: ColumnOptions) -> tuple[Key, ...] | None:
    """Declared groups, from a list of values or tuples, a table, or the path of one."""
    if keys is None:
        return None
    _check_grouped(by)
    declared = set()
    for row in _key_rows(keys, by, [name for name, kind in columns.kinds if kind == "text"]):
        parts = list(row) if is_several(row) else [row]
        if len(parts) != len(by):
            raise ValueError(
                f"each key needs {len(by)} value{'s' * (len(by) > 1)}, for {', '.join(map(repr, by))}, "
                f"but one has {len(parts)}"
            )
        declared.add(tuple(_spelled(part, "keys") for part in parts))
    if not declared:
        raise ValueError("keys is empty: list at least one group")
    return tuple(sorted(declared))


def _key_rows(keys: Any, by: tuple[str, ...], codes: list[str]) -> Iterable[Any]:
    if isinstance(keys, str | os.PathLike):
        from inlier._readers.files.key_list import read_keys

        return list(read_keys(keys, by, codes))
    if type(keys).__name__ == "LazyFrame":
        keys = keys.collect()
    if type(keys).__name__ in ("DataFrame", "Table", "RecordBatch"):
        names = list(keys.column_names if hasattr(type(keys), "column_names") else keys.columns)
        texts = [str(name) for name in names]
        return zip(*(_items(keys[names[match_column(column, texts)]]) for column in by), strict=True)
    if not is_several(keys):
        raise TypeError(
            "keys must be a list of groups (tuples, for several columns), a mapping, a table or a path, "
            f"not {type(keys).__name__}"
        )
    return _items(keys)
