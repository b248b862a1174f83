"""From what a user typed to the table's own names: which text is a column, and which an expression."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from inlier._domains.value_type import Kind
from inlier._query.expressions import reads_in
from inlier._query.keys import canonical_key
from inlier._query.source import Connection, Selection, distinct_columns, folded
from inlier._query.syntax import SyntaxNode, may_be_expression, operand_names, parse
from inlier._query.terms import Read

_LIST_COMMA = re.compile(r"(?<!\\),(?! )")  # one with a space after it is part of a value


class Expression(NamedTuple):
    root: SyntaxNode
    reads: Mapping[SyntaxNode, Read]


@dataclass(frozen=True)
class Resolved:
    """A selection with names as the table spells them, and the expressions among its texts."""

    selection: Selection
    derived: Mapping[str, Expression]  # the value, `by`, the label and the weight, where they are not columns
    conditions: tuple[Expression, ...]
    notes: tuple[str, ...]
    any_cell: Read | None = None  # for a count that names no column, since rows are found by reading one

    def value(self, column: str) -> Read:
        return Read(column, "value", self.selection.kind or dict(self.selection.kinds).get(column))

    def quantity(self, column: str) -> Read:
        return Read(column, "value", dict(self.selection.kinds).get(column))

    def key(self, column: str, role: Literal["key", "id"] = "key") -> Read:
        return Read(column, role, "text" if (column, "text") in self.selection.kinds else None)

    def reads(self) -> Iterator[Read]:
        selection = self.selection
        if self.any_cell is not None:
            yield self.any_cell
        if selection.column is not None and selection.column not in self.derived:
            yield self.value(selection.column)
        if selection.weight is not None and selection.weight not in self.derived:
            yield self.quantity(selection.weight)
        for expression in (*self.derived.values(), *self.conditions):
            yield from expression.reads.values()
        if selection.unit is not None:
            yield self.key(selection.unit, "id")
        masked_unit = [name for name, _ in selection.missing if name == selection.unit]
        for name in (*selection.by, *(name for name, _ in selection.where), selection.label, *masked_unit):
            if name is not None and name not in self.derived:
                yield self.key(name)


def typed_names(selection: Selection) -> Iterator[str]:
    """What a source should look for. It may have no list of columns, and then takes these for its names."""
    declared = [name for name, _ in selection.kinds]

    def is_declared(text: str) -> bool:
        operands = operand_names(text) if declared else []
        return bool(operands) and set(map(folded, operands)) <= set(map(folded, declared))

    for text in (selection.column, selection.unit, *selection.by, selection.label, selection.weight):
        if text is not None:
            yield from operand_names(text) if is_declared(text) else [text]
    for text in selection.conditions:
        yield from parse(text).columns()
    for text in selection.filters:
        column = _equated(text)
        # A fragment, such as "(sex", is the start of an expression.
        is_fragment = column is None or (may_be_expression(column) and not operand_names(column))
        yield from (operand_names(text) if is_fragment or is_declared(text) else []) or [column or text]
    yield from (name for name, _ in (*selection.where, *selection.missing, *selection.kinds))


def _equated(text: str) -> str | None:
    """What would be the column, if a `--where` were COLUMN=VALUE."""
    column, equals, value = text.partition("=")
    return column if column and equals and column[-1] not in "!<>" and value[:1] != "=" else None


def resolved(selection: Selection, connection: Connection) -> Resolved:
    column = connection.column
    kinds = _one_for_each([(column(name), kind) for name, kind in selection.kinds])
    missing: dict[str, tuple[str, ...]] = {}
    for typed, codes in selection.missing:
        missing[column(typed)] = (*missing.get(column(typed), ()), *codes)
    resolver = _Resolver(connection, kinds)
    equalities: dict[str, list[str]] = {}
    conditions, notes = list(selection.conditions), []
    for text in selection.filters:
        if (typed_column := _equated(text)) is not None and resolver.is_column(typed_column):
            equalities.setdefault(typed_column, []).append(_filter_value(text.partition("=")[2]))
            if re.search(r"'|\s(?:and|or)\s", text, re.I) and resolver.is_expression(text):
                notes.append(
                    f"--where {text} was read as COLUMN=VALUE: for an expression, put it in brackets"
                )
        else:
            conditions.append(resolver.checked_filter(text))
    where = (*selection.where, *((name, tuple(sorted(set(values)))) for name, values in equalities.items()))
    by = distinct_columns(tuple(map(resolver.name, selection.by)))
    resolver.read_declared_times((*by, *(column(name) for name, _ in where)))
    named = replace(
        selection,
        column=None if selection.column is None else resolver.name(selection.column),
        unit=None if selection.unit is None else column(selection.unit),
        by=by,
        key_lists=tuple((_grouping(typed, by, resolver), values) for typed, values in selection.key_lists),
        reference=tuple(
            (_grouping(typed, by, resolver, "reference"), value) for typed, value in selection.reference
        ),
        where=tuple((column(name), values) for name, values in where),
        conditions=tuple(conditions),
        filters=(),
        label=None if selection.label is None else resolver.name(selection.label),
        weight=None if selection.weight is None else resolver.name(selection.weight),
        missing=tuple(missing.items()),
        kinds=tuple(kinds.items()),
    )
    tests = tuple(resolver.expression(parse(text), is_test=True) for text in conditions)
    found = Resolved(named, resolver.derived, tests, tuple(notes))
    if any(found.reads()):
        return found
    if not (usable := [name for name in connection.names if name and connection.names.count(name) == 1]):
        raise ValueError("the table lists no column to find its rows by: name one with unit, by or where")
    return replace(found, any_cell=Read(usable[0], "key"))


class _Resolver:
    def __init__(self, connection: Connection, kinds: Mapping[str, Kind]) -> None:
        self._connection, self._kinds = connection, kinds
        self.derived: dict[str, Expression] = {}

    def is_column(self, typed: str) -> bool:
        return folded(typed) in map(folded, self._connection.names)

    def is_expression(self, typed: str) -> bool:
        return bool(names := operand_names(typed)) and all(map(self.is_column, names))

    def name(self, typed: str) -> str:
        """A column's own name, or an expression as it was typed."""
        try:
            return self._connection.column(typed)
        except ValueError:
            if self.is_column(typed) or not may_be_expression(typed):
                raise
        try:
            root = parse(typed)
            if root.form == "column":
                return self._column(root)
            self.derived[typed] = self.expression(root, is_test=False)
        except ValueError as error:
            near = difflib.get_close_matches(typed[:100], self._connection.names, 1, 0.8)
            raise ValueError(
                f"{error}{f'. Or did you mean the column {near[0]!r}?' if near else ''}"
            ) from None
        return typed

    def read_declared_times(self, keys: Iterable[str]) -> None:
        """A key that is declared a date or a time of day goes by its value, however its cells write it."""
        for name in keys:
            if self._kinds.get(name) in ("date", "time"):
                quoted = name.replace('"', '""')
                self.derived[name] = self.expression(parse(f'"{quoted}"'), is_test=False)

    def checked_filter(self, text: str) -> str:
        """A `--where` that is no expression either is refused as the COLUMN=VALUE that it looks like."""
        if (column := _equated(text)) is not None and not may_be_expression(column):
            self._connection.column(column)
        if not may_be_expression(text) or text.startswith("="):
            raise ValueError(f"--where takes COLUMN=VALUE or an expression, such as year>=2024, not {text!r}")
        return text

    def expression(self, root: SyntaxNode, *, is_test: bool) -> Expression:
        names = {node.word: self._column(node) for node in root.walk() if node.form == "column"}
        return Expression(root, reads_in(root, names, self._kinds, is_test=is_test))

    def _column(self, node: SyntaxNode) -> str:
        try:
            return self._connection.column(node.word)
        except ValueError as error:
            follows_test = re.search(r"(?i)(?:=|<>|\bin\s*\([^)]*)\s*$", node.source[: node.start])
            raise node.mistake(f"{error}{' (text goes in single quotes)' * bool(follows_test)}") from None


def _filter_value(typed: str) -> str:
    if _LIST_COMMA.search(typed):  # A wrong guess at what was meant would spend the budget.
        raise ValueError(
            f"--where takes one value, and {typed!r} may be several: "
            r"repeat --where for each, or write a comma in a value as \,"
        )
    if (spelling := canonical_key(typed.replace(r"\,", ","))) is None:
        raise ValueError("where holds a blank or missing value, which matches no row: remove it")
    return spelling


def _one_for_each(kinds: list[tuple[str, Kind]]) -> dict[str, Kind]:
    if len(set(kinds)) > len(dict(kinds)):
        raise ValueError("kinds gives one column two kinds: keep one")
    return dict(kinds)


def _grouping(typed: str, by: tuple[str, ...], resolver: _Resolver, argument: str = "keys") -> str:
    """The one of `by` that a mapping means."""
    matches = [name for name in by if name == typed] or [name for name in by if folded(name) == folded(typed)]
    if not matches and resolver.is_column(unquoted := typed.strip('"')):
        matches = [name for name in by if folded(name) == folded(unquoted)]
    if len(matches) != 1:
        raise ValueError(
            f"{argument} names {typed!r}, but by has {', '.join(map(repr, by))}: use one of those"
        )
    return matches[0]
