"""From an expression's tree to a term: which cells it reads, and whether its kinds agree."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any, Literal

from inlier._domains.exact_values import clock_seconds, duration_seconds, instant_seconds
from inlier._domains.hints import hint_code
from inlier._domains.value_type import BOOLEAN, TEMPORAL_KINDS, Code, Kind, ValueType
from inlier._query.groups import Naming
from inlier._query.keys import BLANKS, canonical_key, composed
from inlier._query.quantities import (
    CALENDAR_PARTS,
    DATE,
    FLOAT,
    INTEGER,
    Quantity,
    aligned,
    calculated,
    calendar_part,
)
from inlier._query.syntax import SyntaxNode
from inlier._query.terms import (
    LARGEST,
    Among,
    Band,
    Compare,
    Constant,
    IsNull,
    Logic,
    Not,
    OneOf,
    Operand,
    Read,
    Scalar,
)
from inlier._query.typed_columns import FALSE, TRUE, TypedColumns, exact_code

_LITERALS, _TESTS = ("number", "text", "interval", "true", "false"), ("compare", "in", "between")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_TEXT = ValueType("text")
_KINDS_ADVICE = "if a column is of another kind, say so with kinds (--kinds COLUMN=KIND)"
_HOLDS_BYTES = "holds bytes, which an expression cannot use: convert it to text"
_FIGURES = re.compile(r"\W*[0-9][0-9\W]*")
_BARE_DATE = re.compile("[0-9]{1,4}([-/])[0-9]{1,2}\\1[0-9]{1,4}")
_FORMS = "write a number bare, and a date as '2024-12-31'"
_EXAMPLES = {
    "date": "'2024-12-31'",
    "datetime": "'2024-12-31T18:00'",
    "time": "'18:00'",
    "duration": "interval '2 hours'",
    "quarter": "'2024-Q4'",
    "month": "'2024-12'",
    "text": "'A'",
}


def reads_in(
    root: SyntaxNode, names: Mapping[str, str], kinds: Mapping[str, Kind], *, is_test: bool
) -> dict[SyntaxNode, Read]:
    """How each mention of a column is read. It is settled before the schema is known, by the text alone."""
    uses = {node: (names[node.word], use) for node, use in _uses(root, "flag" if is_test else "value")}
    keyed = {name for name, use in uses.values() if use == "key"}

    def read(name: str, use: str) -> Read:
        if use == "flag" or (name not in kinds and name in keyed and use in ("key", "null")):
            return Read(name, "key")
        return Read(
            name, "value", kinds.get(name), "text" if use == "time" and name not in kinds else "number"
        )

    return {node: read(*use) for node, use in uses.items()}


def _uses(node: SyntaxNode, use: str) -> Iterator[tuple[SyntaxNode, str]]:
    if node.form == "column":
        yield node, use
    use = "flag" if node.form in ("and", "or", "not") else "null" if node.form == "null" else "value"
    if node.form in _TESTS:
        texts = [part.word for part in node.parts if part.form == "text"]
        if any(part.form in ("true", "false") for part in node.parts):
            use = "flag"
        elif texts:
            use = "time" if all(map(_time_kind, texts)) else "key"
    for part in node.parts:
        yield from _uses(part, use)


def _time_kind(text: str) -> Kind | None:
    """The kind of time that text spells, in ISO 8601 or as a clock does. Digits alone may be a code."""
    if text[4:5] == text[7:8] == "-" and instant_seconds(text) is not None:
        return "date" if len(text) == 10 else "datetime"
    return "time" if ":" in text and clock_seconds(text) is not None else None


@dataclass(frozen=True)
class Lowering:
    reads: Mapping[SyntaxNode, Read]
    columns: TypedColumns

    def __post_init__(self) -> None:
        for node, read in self.reads.items():
            if (kind := self.columns.unfit(read)) == "duration":
                raise node.mistake(
                    f"{node.text} is a duration: compare it with one, such as {_EXAMPLES[kind]}"
                )
            if kind:
                raise node.mistake(f"{node.text} {_HOLDS_BYTES}")

    def condition(self, node: SyntaxNode) -> Scalar:
        if node.form == "column":
            if self.columns.schema.types.get(self.reads[node]) != BOOLEAN:
                raise node.mistake(f"{node.text} is not a condition: compare it, as in {node.text} = true")
            return self._flag(node)
        if (found := self.quantity(node)).kind != "condition":
            raise node.mistake(f"{_described(node, found)}, not a condition: compare it with something")
        return found.term

    def quantity(self, node: SyntaxNode) -> Quantity:
        match node.form:
            case "column":
                return self._operand(node)
            case "number" | "text" | "interval":
                return _literal(node)
            case "true" | "false":
                return Quantity(Constant(node.form == "true", "truth"), BOOLEAN)
            case "signed":
                return self._signed(node)
            case "arithmetic":
                return self._arithmetic(node)
            case "call":
                return self._bands(node) if node.word == "bands" else self._calendar(node)
        return Quantity(self._test(node), BOOLEAN)

    def _test(self, node: SyntaxNode) -> Scalar:
        first, *rest = node.parts
        match node.form:
            case "and" | "or" as operator:
                return Logic(operator, tuple(map(self.condition, node.parts)))
            case "not":
                return Not(self.condition(first))
            case "null":
                return IsNull(
                    self.columns.of(self.reads[first]) if first in self.reads else self.quantity(first).term
                )
            case "between":
                return Logic(
                    "and", (self._compare(">=", first, rest[0]), self._compare("<=", first, rest[1]))
                )
            case "in":
                return self._among(first, rest)
        return self._compare(node.word, first, rest[0])

    def _operand(self, node: SyntaxNode) -> Quantity:
        read = self.reads[node]
        held, cell = self.columns.schema.types.get(read, _TEXT), self.columns.of(read)
        if held.kind == "text":
            return Quantity(Operand(cell, "text"), held)
        if read.role == "key":
            raise node.mistake(f"{node.text} does not hold text: {_FORMS}")
        if held.kind == "bytes":
            raise node.mistake(f"{node.text} {_HOLDS_BYTES}")
        if held.kind in ("number", "decimal"):
            return Quantity(Operand(cell, "float"), held if held.kind == "number" else FLOAT)
        return Quantity(
            Operand(cell, "integer"), INTEGER if held.kind == "integer" or held == BOOLEAN else held
        )

    def _flag(self, node: SyntaxNode) -> Scalar:
        """True for true or 1, false for false or 0, and otherwise null."""
        read = self.reads[node]
        yes, no = (self.columns.fitting(read, spellings) for spellings in (TRUE, FALSE))
        if not yes:
            raise node.mistake(f"{node.text} cannot be true or false: compare it with a value of its own")
        cell = self.columns.of(read)
        neither = Logic("and", (Not(OneOf(cell, no)), Constant(None, "truth")))
        return Logic("or", (OneOf(cell, yes), neither))

    def _signed(self, node: SyntaxNode) -> Quantity:
        operand = self.quantity(node.parts[0])
        factor = Quantity(Constant(int(f"{node.word}1"), "integer"), INTEGER)
        if (result := calculated("*", operand, factor)) is None:
            raise node.mistake(f"{_described(node.parts[0], operand)}, which has no sign")
        return result

    def _arithmetic(self, node: SyntaxNode) -> Quantity:
        left, right = map(self.quantity, node.parts)
        if (result := calculated(node.word, left, right)) is None:
            raise _mismatch(node.parts[0], left, node.parts[1], right, f"{node.word} does not apply")
        return result

    def _calendar(self, node: SyntaxNode) -> Quantity:
        if node.word not in CALENDAR_PARTS:
            advice = f"use {', '.join(CALENDAR_PARTS)} or bands"
            if node.word in ("sum", "avg", "mean", "min", "max", "count"):
                advice = "an expression looks at one row, and combine (--combine) joins those of a unit"
            raise node.mistake(f"there is no function {node.word!r}: {advice}")
        if len(node.parts) > 1:
            raise node.parts[1].mistake(f"{node.word} takes one date or time, and no more")
        moment = self.quantity(part := node.parts[0])
        if moment.kind not in ("datetime", "time" if node.word == "hour" else "date"):
            needs = "a time" if node.word == "hour" else "a date or a time"
            raise part.mistake(f"{_described(part, moment)}, but {node.word} needs {needs}: {_KINDS_ADVICE}")
        return calendar_part(node.word, moment)

    def _bands(self, node: SyntaxNode) -> Quantity:
        first, *cuts = node.parts
        banded = self.quantity(first)
        if not cuts or banded.kind not in ("integer", "number", *TEMPORAL_KINDS):
            raise node.mistake(
                "bands takes a number or a time, then where each band starts: bands(age, 40, 65)"
            )
        codes = [_code(cut, first, banded, "lower") for cut in cuts]
        for cut, before, code in zip(cuts, [None, *codes], codes, strict=False):
            if banded.term.type == "integer" and abs(code) > LARGEST:
                raise cut.mistake("the cut is beyond the largest integer: remove it")
            if before is not None and code <= before:
                raise cut.mistake("no value lies between this cut and the last: give them in rising order")
        words = [cut.text.split("'")[1].strip() if cut.form == "interval" else cut.word for cut in cuts]
        between = (f"{low} to under {high}" for low, high in pairwise(words))
        names = tuple(map(canonical_key, (f"under {words[0]}", *between, f"{words[-1]} and over")))
        return Quantity(Band(banded.term, tuple(codes)), ValueType("category", categories=names))

    def _compare(self, operator: Any, left: SyntaxNode, right: SyntaxNode) -> Scalar:
        if _is_literal(left) and not _is_literal(right):
            operator, left, right = _MIRRORED.get(operator, operator), right, left
        if not _is_literal(right):
            one, other = self.quantity(left), self.quantity(right)
            if (pair := aligned(one, other)) is None:
                raise _mismatch(left, one, right, other, "they cannot be compared")
            return Compare(operator, pair[0].term, pair[1].term)
        if operator in ("=", "<>"):
            return self._among(left, [right]) if operator == "=" else Not(self._among(left, [right]))
        if operator in ("<", ">"):
            return Not(self._compare(">=" if operator == "<" else "<=", left, right))
        read = self.reads.get(left)
        if (
            read
            and read.role == "key"
            and self.columns.schema.is_untyped(read)
            and _FIGURES.fullmatch(right.word)
        ):
            raise right.mistake(
                f"{right.text[:60]} would be compared as text, where '10' is less than '9': {_FORMS}, "
                f"or pass --kinds {left.word}=text (kinds=)"
            )
        if read and read.role == "key" and (held := self.columns.schema.types.get(read, _TEXT)).categories:
            place = _code(right, left, Quantity(Constant(0, "integer"), held), "lower")
            names = Naming(held).all()
            return OneOf(self.columns.of(read), names[place:] if operator == ">=" else names[: place + 1])
        quantity = self.quantity(left)
        code = _code(right, left, quantity, "lower" if operator == ">=" else "upper")
        if quantity.term.type == "integer" and abs(code) > LARGEST:
            is_always = (code > 0) == (operator == "<=")
            return Compare("<=" if is_always else ">", quantity.term, Constant(LARGEST, "integer"))
        return Compare(operator, quantity.term, Constant(code, quantity.term.type))

    def _among(self, node: SyntaxNode, listed: list[SyntaxNode]) -> Scalar:
        for item in listed:
            if not _is_literal(item):
                raise item.mistake("a list holds only values: put text in single quotes")
            if item.form == "text" and canonical_key(item.word) is None:
                raise item.mistake("a blank is missing, and equals nothing: write `is null`")
        if truths := {item.form for item in listed} & {"true", "false"}:
            if len(listed) > 1:
                raise listed[0].mistake("true and false cannot be in a list: use =")
            test = self._flag(node) if node.form == "column" else self.condition(node)
            return test if "true" in truths else Not(test)
        if (read := self.reads.get(node)) and read.role == "key":
            typed = [str(canonical_key(item.word)) for item in listed]
            try:
                return OneOf(
                    self.columns.of(read), tuple(self.columns.keys(read, typed, "the test", all_fit=True))
                )
            except ValueError as error:
                raise node.mistake(str(error)) from None
        quantity = self.quantity(node)
        bounds = (
            (_code(item, node, quantity, "lower"), _code(item, node, quantity, "upper")) for item in listed
        )
        is_integer = quantity.term.type == "integer"
        codes = [low for low, high in bounds if low == high and not (is_integer and abs(low) > LARGEST)]
        if not codes:
            raise listed[0].mistake(f"{_described(node, quantity)}, and can never equal this: mend the value")
        return Among(quantity.term, tuple(dict.fromkeys(codes)))


def _is_literal(node: SyntaxNode) -> bool:
    return node.form in _LITERALS


def _text_code(literal: SyntaxNode) -> bytes:
    return composed(literal.word.strip(BLANKS)).encode()


def _literal(node: SyntaxNode) -> Quantity:
    """A literal with no column beside it to take a type from."""
    if node.form == "number":
        if node.word.lstrip("-").isdigit() and Decimal(node.word).copy_abs() <= LARGEST:
            return Quantity(Constant(int(Decimal(node.word)), "integer"), INTEGER)
        return Quantity(Constant(float(node.word) + 0.0, "float"), FLOAT)
    if (kind := "duration" if node.form == "interval" else _time_kind(node.word)) is None:
        return Quantity(Constant(_text_code(node), "text"), _TEXT)
    has_zone = instant_seconds(node.word) != instant_seconds(node.word, local=True) or node.word.endswith(
        ("Z", "+00:00")
    )
    value_type = DATE if kind == "date" else ValueType(kind, zone="UTC" if has_zone else None)
    if (code := exact_code(node.word, value_type)) is None:
        raise node.mistake(f"{node.text} is beyond the range or the precision of a {kind}")
    return Quantity(Constant(code, "integer"), value_type)


def _code(literal: SyntaxNode, node: SyntaxNode, quantity: Quantity, side: Literal["lower", "upper"]) -> Code:
    """The code nearest to a literal on its inner side, as for a hint, so that comparisons are exact."""
    kind, code = quantity.kind, None
    is_numeric = kind in ("integer", "number")
    spelled = _time_kind(literal.word) if literal.form == "text" else None
    if kind == "text" and literal.form == "text":
        code = _text_code(literal)
    elif quantity.period or kind == "category":
        code = quantity.naming.find(str(canonical_key(literal.word)))
    elif (
        (is_numeric and literal.form == "number")
        or (kind == "duration" and duration_seconds(literal.word) is not None)
        or (kind in ("date", "datetime") and spelled in ("date", "datetime"))
        or kind == spelled == "time"
    ):
        code = hint_code(literal.word, quantity.value_type, side)
    elif kind == "duration" and spelled == "time":  # A text file's 08:00 is detected as a duration.
        code = hint_code(f"PT{float(clock_seconds(literal.word) or 0):.9f}S", quantity.value_type, side)
    if code is not None:
        return code
    if kind == "category":
        names = ", ".join(f"'{name}'" for name in quantity.value_type.categories[:12])
        raise literal.mistake(f"{literal.text} is not a value of {node.text}: choose from {names}")
    advice = f"write a value such as {_EXAMPLES.get(kind, '40')}" if kind != "condition" else "use and"
    advice += f", or {_KINDS_ADVICE}" * (node.form == "column")
    raise literal.mistake(f"{_described(node, quantity)}, and {literal.text[:60]} is not: {advice}")


def _described(node: SyntaxNode, quantity: Quantity) -> str:
    nouns = {"integer": "an integer", "text": "text", "datetime": "a time", "time": "a time of day"}
    noun = (
        "a time with a zone" if quantity.value_type.zone else nouns.get(quantity.kind, f"a {quantity.kind}")
    )
    return f"{node.text[:60]} is {noun}"


def _mismatch(
    left: SyntaxNode, one: Quantity, right: SyntaxNode, other: Quantity, problem: str
) -> ValueError:
    advice = _KINDS_ADVICE
    if problem[0] in "/*" and one.kind == "duration":
        advice = "divide it by a length, such as interval '1 hour', to get a number"
    elif _BARE_DATE.fullmatch(right.text):
        advice = f"write a date in quotes, as {_EXAMPLES['date']}"
    return left.mistake(f"{_described(left, one)} and {_described(right, other)}, so {problem}: {advice}")
