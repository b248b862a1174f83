"""From what a user typed to record plans: the only place that matches names and checks kinds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from inlier._domains.value_type import ValueType
from inlier._errors import refusals_at
from inlier._query.contributions import INTEGER, bounding, combining, weighting
from inlier._query.expressions import Lowering
from inlier._query.groups import MAX_DECLARED_GROUPS
from inlier._query.names import Resolved, resolved, typed_names
from inlier._query.plan import Classes, RecordPlan
from inlier._query.quantities import FLOAT, Quantity
from inlier._query.source import Connection, Schema, Selection
from inlier._query.terms import Among, Cast, CellRead, Constant, IsNull, Named, Not, OneOf, Read, Term
from inlier._query.typed_columns import CLASSES_ADVICE, TypedColumns
from inlier._questions import Key


class Binding(NamedTuple):
    selection: Selection  # with names as the table spells them, and values as its keys are spelled
    plan: RecordPlan
    notes: tuple[str, ...] = ()  # on what was typed, for whoever typed it
    labels: Mapping[str, Mapping[str, str]] = {}  # as in the schema; they give groups their order


def wanted_names(selections: Sequence[Selection]) -> list[str]:
    """The names that the table should have, as typed, with the first value first."""
    names: list[str] = []
    for selection in selections:
        with refusals_at(selection.place):
            names += typed_names(selection)
    return list(dict.fromkeys(names))


def bind(connection: Connection, selections: Sequence[Selection]) -> tuple[Schema, list[Binding]]:
    named, bindings = [], []
    for selection in selections:
        with refusals_at(selection.place):
            named.append(resolved(selection, connection))
    # A column that is a number anywhere is not assumed to be text elsewhere.
    reads = sorted((read for each in named for read in each.reads()), key=lambda read: read.assumed == "text")
    schema = connection.scan(list(dict.fromkeys(reads)))
    for each in named:
        with refusals_at(each.selection.place):
            bindings.append(_Binder(each, schema).binding())
    return schema, bindings


def _listed_values(selection: Selection) -> dict[str, set[str]]:
    listed: dict[str, set[str]] = {}
    declared = zip(selection.by, zip(*selection.keys or (), strict=True), strict=False)
    reference = ((name, [value]) for name, value in selection.reference)
    for name, values in (*selection.where, *selection.key_lists, *declared, *reference):
        listed.setdefault(name, set()).update(values)
    return listed


class _Binder:
    def __init__(self, named: Resolved, schema: Schema) -> None:
        self._named, self._selection = named, named.selection
        self._columns = TypedColumns(schema, dict(named.selection.missing), _listed_values(named.selection))

    def binding(self) -> Binding:
        value, value_type = self._value()
        selection, reads = self._with_groups(self._selection), set(self._named.reads())
        selection = replace(
            selection,
            where=tuple((name, self._listed(name, values, "where")) for name, values in selection.where),
            classes=self._classes(),
            missing=tuple(pair for pair in selection.missing if pair[0] in {read.name for read in reads}),
            kinds=tuple(pair for pair in selection.kinds if pair in {(r.name, r.kind) for r in reads}),
            reference=self._reference(selection),
        )
        lower, upper = value_type.limits() or (None, None)
        plan = RecordPlan(
            value,
            value_type,
            keep=self._tests(selection),
            unit=None if selection.unit is None else self._named.key(selection.unit, "id"),
            by=tuple(map(self._key, selection.by)),
            keys=selection.keys,
            label=None if selection.label is None else self._key(selection.label),
            classes=selection.classes,
            lower=lower,
            upper=upper,
        )
        if selection.weight is not None:
            plan = weighting(plan, *self._weight(selection.weight), selection.weight)
        if selection.combine is not None and selection.column is not None:
            plan = combining(plan, selection.combine, selection.column)
        notes = (*self._named.notes, *self._label_notes())
        return Binding(selection, bounding(plan, selection), notes, self._columns.schema.labels)

    def _label_notes(self) -> list[str]:
        """Text may well be "true" and "false", and to refuse it by its cells would tell of each of them."""
        label, schema = self._selection.label, self._columns.schema
        if label is None or label in self._named.derived or self._selection.classes != Selection.classes:
            return []
        read = self._named.key(label)
        if schema.is_untyped(read) or schema.types.get(read) != ValueType("text"):
            return []
        return [f"the label {label!r} is text, so only true, false, 1 and 0 count: {CLASSES_ADVICE}"]

    def _weight(self, text: str) -> tuple[Term, ValueType]:
        if text in self._named.derived:
            found = self._derived(text)
            return found.term, found.value_type
        read = self._named.quantity(text)
        return self._columns.of(read), self._columns.schema.types[read]

    def _derived(self, text: str) -> Quantity:
        root, reads = self._named.derived[text]
        found = Lowering(reads, self._columns).quantity(root)
        return found._replace(term=Cast(found.term, "integer")) if found.kind == "condition" else found

    def _value(self) -> tuple[Term, ValueType]:
        text, kind = self._selection.column, self._selection.kind
        if text is None:
            cell = self._named.any_cell
            return Constant(0, "integer") if cell is None else Cast(IsNull(cell), "integer"), INTEGER
        if text not in self._named.derived:
            read = self._named.value(text)
            return self._columns.of(read), self._columns.schema.types[read]
        found, root = self._derived(text), self._named.derived[text].root
        if found.period:
            raise root.mistake(f"a {found.period} can group or filter rows, but is no value: use the date")
        if kind == "number" and found.kind == "integer":
            return Cast(found.term, "float"), FLOAT
        if kind not in (None, found.kind):
            raise root.mistake(
                f"the result is of kind {found.kind}, not {kind}: leave out kind, "
                "and say what its columns are with kinds (--kinds COLUMN=KIND)"
            )
        return found.term, found.value_type

    def _key_read(self, column: str) -> Read:
        if kind := self._columns.unfit(read := self._named.key(column)):
            raise TypeError(
                f"column {column!r} cannot group or filter rows, as it holds {kind} values: "
                "convert it to text or a number, or use it in an expression"
            )
        return read

    def _key(self, text: str) -> CellRead | Named:
        if text not in self._named.derived:
            return self._columns.of(self._key_read(text))
        found = self._derived(text)
        if found.kind in ("datetime", "duration"):
            raise self._named.derived[text].root.mistake(
                f"a {found.kind} cannot name a group: use date, hour or bands"
            )
        return Named(found.term, found.naming)

    def _tests(self, selection: Selection) -> tuple[Term, ...]:
        tests: list[Term] = []
        for name, values in selection.where:
            if isinstance(key := self._key(name), Named):
                tests.append(Among(key.term, tuple(map(key.naming.code, values))))
            else:
                tests.append(OneOf(key, values))
        tests += (Lowering(reads, self._columns).condition(root) for root, reads in self._named.conditions)
        for name, codes in selection.missing:
            if name == selection.unit:
                ids = self._key_read(name)
                tests.append(Not(OneOf(ids, self._columns.fitting(ids, codes))))
        return tuple(tests)

    def _keys(self, text: str, values: Sequence[str], argument: str) -> list[str]:
        if isinstance(key := self._key(text), Named):
            return [key.naming.checked(value, text, argument) for value in values]
        is_mapped = argument == "keys" and self._selection.keys is None
        return self._columns.keys(self._named.key(text), values, argument, all_fit=is_mapped)

    def _listed(self, text: str, values: Sequence[str], argument: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._keys(text, values, argument)))

    def _classes(self) -> Classes:
        label, classes = self._selection.label, self._selection.classes
        if label is None:
            return classes
        if label in self._named.derived:
            if classes == Selection.classes and self._derived(label).value_type.categories == (False, True):
                return classes
            return self._listed(label, classes[0], "classes"), self._listed(label, classes[1], "classes")
        return self._columns.classes(self._key_read(label), classes)

    def _reference(self, selection: Selection) -> tuple[tuple[str, str], ...]:
        """`selection` has its groups. Refuses a reference that they rule out, or that leaves no other."""
        spelled = {name: self._listed(name, [value], "reference")[0] for name, value in selection.reference}
        if len(spelled) < len(selection.reference):
            raise ValueError("reference names one column twice: give it one value")
        if spelled and selection.keys is not None:
            pick = itemgetter(*map(selection.by.index, spelled))
            wanted, declared = pick(list(map(spelled.get, selection.by))), set(map(pick, selection.keys))
            if wanted not in declared:
                raise ValueError(
                    f"the reference {wanted!r:.60} is not among the groups: add it to keys, or mend it"
                )
            if len(declared) == 1:
                raise ValueError("keys lists only the reference: add the groups to compare with it")
        for name, values in selection.key_lists:
            if name in spelled and spelled[name] not in values:
                raise ValueError(
                    f"the reference {spelled[name]!r:.60} is not among the keys of {name!r}: add it"
                )
        return tuple(spelled.items())

    def _with_groups(self, selection: Selection) -> Selection:
        """With all the public groups in `keys`, or else none, and each column's own order in `key_lists`."""
        by = selection.by
        orders = {
            name: own for name in by if isinstance(key := self._key(name), Named) if (own := key.naming.all())
        }
        if selection.keys is not None:
            return replace(selection, keys=self._declared(selection.keys), key_lists=tuple(orders.items()))
        listed = {name: self._listed(name, values, "keys") for name, values in selection.key_lists}
        if len(listed) < len(selection.key_lists):
            raise ValueError("keys names one column twice: give all of its values together")
        orders |= listed
        selection = replace(selection, key_lists=tuple(orders.items()))
        if not by or len(orders) < len(by):
            # Whole groups are chosen privately, from the rows that have the listed values.
            return replace(selection, where=(*selection.where, *listed.items()))
        if math.prod(map(len, orders.values())) > MAX_DECLARED_GROUPS:
            raise ValueError(
                f"keys combine into over {MAX_DECLARED_GROUPS:,} groups, which is the limit: "
                "list fewer, or leave a column out of keys to have its groups chosen privately"
            )
        return replace(selection, keys=tuple(product(*map(orders.__getitem__, by))))

    def _declared(self, keys: Sequence[Key]) -> tuple[Key, ...]:
        columns = []
        for name, values in zip(self._selection.by, zip(*keys, strict=True), strict=False):
            typed = list(dict.fromkeys(values))
            spelling = dict(zip(typed, self._keys(name, typed, "keys"), strict=True))
            columns.append(map(spelling.__getitem__, values))
        return tuple(dict.fromkeys(zip(*columns, strict=True)))
