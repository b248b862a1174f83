"""Columns once their types are known: their missing codes, and what a user lists of their values."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from inlier._domains.exact_values import is_numeral
from inlier._domains.hints import hint_code
from inlier._domains.value_type import BOOLEAN, Code, ValueType
from inlier._query.groups import Naming
from inlier._query.keys import composed, key_of_code
from inlier._query.plan import Classes
from inlier._query.source import Schema
from inlier._query.terms import CellRead, Masked, Read

TRUE, FALSE = ("true", "1"), ("false", "0")
CLASSES_ADVICE = "name its negative label and then its positive one with classes (--classes)"

_MIDNIGHT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:T00:00:00(?:\+00:00)?)?")
_PLURALS = {
    "date": "dates, such as 2024-12-31",
    "datetime": "times, such as 2024-12-31T18:00",
    "time": "times of day, such as 18:00",
}


@dataclass(frozen=True)
class TypedColumns:
    schema: Schema
    missing: Mapping[str, tuple[str, ...]]
    listed: Mapping[str, Collection[str]]  # each column's values in keys and where

    def of(self, read: Read) -> CellRead:
        codes, aliases = self.missing.get(read.name, ()), {}
        masked = self.fitting(read, codes) if read.role == "key" else self._codes(read, codes)
        if read.role == "key" and self.schema.is_untyped(read):
            aliases = _same_midnights(self.fitting(read, (*codes, *self.listed.get(read.name, ()))))
        return Masked(read, masked, tuple(aliases.items())) if masked or aliases else read

    def unfit(self, read: Read) -> str | None:
        """The kind of a key, if that has no spellings."""
        held = self.schema.types.get(read)
        return held.kind if read.role == "key" and held and held.kind in ("bytes", "duration") else None

    def fitting(self, read: Read, typed: Iterable[str]) -> tuple[str, ...]:
        """Those of the values that the column could hold, spelled as its keys are."""
        return tuple(dict.fromkeys(filter(None, self._keys(read, list(typed)))))

    def keys(self, read: Read, typed: Sequence[str], argument: str, *, all_fit: bool) -> list[str]:
        """Each value as the column's keys are spelled.

        One that the column's type rules out is refused if `all_fit` is asked for, or if none fits.
        """
        spellings = self._keys(read, typed)
        if None in spellings and (all_fit or not any(spellings)):
            value, held = typed[spellings.index(None)], self.schema.types[read]
            holds = "true and false" if held == BOOLEAN else _PLURALS.get(held.kind, f"{held.kind}s")
            advice = "mend or remove it"
            if labels := list(self.schema.labels.get(read.name, {}).values()):
                advice = f"give a code, or a label such as {get_close_matches(value, labels, 1, 0)[0]!r:.60}"
            if value[:1] in "<>!=":
                advice = f'to compare, give where an expression, such as "{read.name} {value:.40}"'
            raise ValueError(f"{argument} lists {value!r:.60}, but {read.name!r} holds {holds}: {advice}")
        return [spelling or value for spelling, value in zip(spellings, typed, strict=True)]

    def classes(self, read: Read, typed: Classes) -> Classes:
        """The spellings of each class of a label. Refuses a class that its type rules out."""
        held = self.schema.types.get(read)
        negative, positive = (self.fitting(read, side) for side in typed)
        possible = Naming(held).all() if held and held.categories else (*negative, *positive)
        if not all(set(side) & set(possible) for side in (negative, positive)):
            raise ValueError(
                f"{read.name!r} cannot hold both {' or '.join(typed[0])} and {' or '.join(typed[1])}: "
                + CLASSES_ADVICE
            )
        if set(negative) & set(positive):
            raise ValueError("the two classes share a label: make them different")
        is_default = typed == (FALSE, TRUE) and not self.schema.labels.get(read.name)
        return typed if is_default else (negative, positive)

    def _keys(self, read: Read, typed: Sequence[str]) -> list[str | None]:
        typed = list(map(composed, typed)) if self.schema.is_composed else typed
        labels = self.schema.labels.get(read.name, {})
        names = set(labels.values())
        return [
            value if value in names else code and labels.get(code, code)
            for value, code in zip(typed, self._unlabelled(read, typed), strict=True)
        ]

    def _unlabelled(self, read: Read, typed: Sequence[str]) -> list[str | None]:
        held = self.schema.types.get(read)
        if held is None or held.kind == "text":
            spellings = (
                self.schema.canonicalize(typed) if typed and self.schema.is_canonicalized(read) else typed
            )
            return [spelling or value for spelling, value in zip(spellings, typed, strict=True)]
        if held.kind == "category" and held != BOOLEAN:
            return list(typed)
        return [_typed_key(value, held) for value in typed]

    def _codes(self, read: Read, typed: Sequence[str]) -> tuple[Code, ...]:
        held = self.schema.types[read]
        labelled = {label: code for code, label in self.schema.labels.get(read.name, {}).items()}
        codes = {value: exact_code(labelled.get(composed(value), value), held) for value in typed}
        for value, code in codes.items():
            # A word or a number is no date, and so is missing anyway. A date in another form is not.
            is_figure = any(map(str.isdigit, value)) and not is_numeral(value)
            if code is None and is_figure and held.kind in _PLURALS:
                raise ValueError(
                    f"missing lists {value!r:.60}, but {read.name!r} holds {_PLURALS[held.kind]}: "
                    "write it so, or leave it out if it is no real date"
                )
        return tuple(dict.fromkeys(code for code in codes.values() if code is not None))


def _same_midnights(listed: Collection[str]) -> dict[str, str]:
    """The other spellings of each listed date or midnight, unless they are listed too."""
    days = filter(None, map(_MIDNIGHT.fullmatch, listed))
    twins = {day[1] + clock: day[0] for day in days for clock in ("", "T00:00:00", "T00:00:00+00:00")}
    return {twin: twins[twin] for twin in sorted(twins.keys() - set(listed))}


def exact_code(typed: str, value_type: ValueType) -> Code | None:
    """The code of just this value, or None if the type has none."""
    if value_type == BOOLEAN:
        return 1 if typed.lower() in TRUE else 0 if typed.lower() in FALSE else None
    if value_type.kind == "category":
        return Naming(value_type).find(typed)
    try:
        code = hint_code(typed, value_type, "lower")
        return code if code == hint_code(typed, value_type, "upper") else None
    except ValueError:
        return None


def _typed_key(typed: str, value_type: ValueType) -> str | None:
    is_code = re.match("0[0-9]", typed) and is_numeral(typed)  # 007 is not the number 7
    code = None if is_code else exact_code(typed, value_type)
    return None if code is None else key_of_code(code, value_type)
