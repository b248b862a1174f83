"""Expressions as text, and as trees that remember where each part was typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

MAX_LENGTH, MAX_DEPTH = 10_000, 50

_GRAMMAR = r"""
?any: all | all ("or"i all)+ -> or
?all: negated | negated ("and"i negated)+ -> and
?negated: test | "not"i negated -> not
?test: sum
    | sum RELATION sum -> compare
    | sum "in"i "(" sum ("," sum)* ")" -> in
    | sum "not"i "in"i "(" sum ("," sum)* ")" -> not_in
    | sum "between"i sum "and"i sum -> between
    | sum "not"i "between"i sum "and"i sum -> not_between
    | sum "is"i "null"i -> null
    | sum "is"i "not"i "null"i -> not_null
?sum: product | sum SIGN product -> arithmetic
?product: signed | product TIMES signed -> arithmetic
?signed: atom | SIGN signed -> signed
?atom: "(" any ")"
    | NAME -> column
    | QUOTED -> column
    | NUMBER -> number
    | TEXT -> text
    | NAME TEXT -> typed
    | "true"i -> true
    | "false"i -> false
    | NAME "(" any ("," any)* ")" -> call

RELATION: "<=" | ">=" | "<>" | "!=" | "==" | "=" | "<" | ">"
SIGN: "+" | "-"
TIMES: "*" | "/"
NAME: /[^\W\d][\w\u0300-\u036f]*/i
QUOTED: /"([^"]|"")+"/
TEXT: /'([^']|'')*'/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?/
%ignore /\s+/
"""
_SIGNS = re.compile(r"""[-+*/<>=("%–−]|\s(?:and|or|not|is|in|like|between)\s|^\s*not\s""", re.IGNORECASE)
_HINTS = {
    "&": "write and",
    "|": "write or",
    "!~": "write not",
    "'\"": "close the quote",
    "‘’“”`": "use straight quotes, single for text and double for a name",
    "[]": "use round brackets",
    "–—−": "write a plain minus sign",
    "%^$€£": "write a number bare, use only + - * /, and put a name that has this sign in double quotes",
}
_WORD_HINTS = {
    "null": "write `is null` or `is not null`",
    "like": "list the values with in, as there are no patterns",
    "to": "write between 1 and 2",
    ",": "write a number without commas, and join two tests with and",
}
_INTERVAL = re.compile(r"\s*(-?)([0-9]{1,12})\s*(week|day|hour|minute|second)s?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class SyntaxNode:
    """`form` is a rule of the grammar. `word` is a name, an operator, or a literal without its quotes."""

    form: str
    word: str
    parts: tuple["SyntaxNode", ...]
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def walk(self) -> Iterator["SyntaxNode"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def columns(self) -> list[str]:
        return list(dict.fromkeys(node.word for node in self.walk() if node.form == "column"))

    def mistake(self, problem: str) -> ValueError:
        return _mistake(self.source, self.start, problem)


def _mistake(source: str, place: int, problem: str) -> ValueError:
    first, last = max(place - 60, 0), place + 60
    shown = f"{'...' * (first > 0)}{source[first:last]}{'...' * (last < len(source))}"
    return ValueError(f"at character {place + 1} of `{shown}`, {problem}")


def may_be_expression(text: str) -> bool:
    """False for a plain name, which is then never parsed."""
    return _SIGNS.search(text) is not None


@lru_cache(maxsize=256)
def operand_names(text: str) -> list[str]:
    """The columns that the text would name if it were an expression."""
    try:
        return parse(text).columns() if may_be_expression(text) else []
    except ValueError:
        return []


@cache
def _parser() -> Any:
    import lark

    return lark.Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", propagate_positions=True)


@lru_cache(maxsize=64)
def parse(source: str) -> SyntaxNode:
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(source) > MAX_LENGTH:
        raise ValueError(f"an expression has over {MAX_LENGTH:,} characters, which is the limit: shorten it")
    if surrogate := re.search("[\ud800-\udfff]", source):
        raise _mistake(source, surrogate.start(), "there is a byte that is not text: type it again")
    try:
        root = _node(_parser().parse(source), source, 0)
    except UnexpectedCharacters as error:
        hints = [hint for signs, hint in _HINTS.items() if error.char in signs]
        hint = hints[0] if hints else "put a name that has one in double quotes"
        raise _mistake(source, error.pos_in_stream or 0, f"{error.char!r} is out of place: {hint}") from None
    except UnexpectedToken as error:
        token, expected = error.token, error.expected
        if token.type == "$END":
            lacks = (
                "a column or a value" if "NAME" in expected else "a closing bracket, or the rest of a test"
            )
            raise _mistake(source, len(source), f"the expression ends too soon: it lacks {lacks}") from None
        raise _mistake(
            source, token.start_pos, f"{token.value[:40]!r} is out of place: {_hint(token, expected)}"
        ) from None
    if not root.columns():
        raise root.mistake("the expression names no column: put a name like a number in double quotes")
    return root


def _hint(found: Any, expected: set[str]) -> str:
    if "NULL" in expected:
        return "only null or not null follows is: for a value, write ="
    if "NAME" in expected and found.type != "NULL":
        return "a column or a value should be here"
    if hint := _WORD_HINTS.get(found.value.lower()):
        return hint
    if expected == {"LPAR"}:
        return "put the list in brackets"
    if found.type == "RELATION":
        return "join two comparisons with and"
    return "an operator may be missing, or the double quotes round a name with spaces"


def _node(tree: Any, source: str, depth: int) -> SyntaxNode:
    form, start, end = str(tree.data), tree.meta.start_pos, tree.meta.end_pos
    if depth >= MAX_DEPTH:
        raise _mistake(source, start, f"operations nest over {MAX_DEPTH} deep, which is the limit")
    words = [str(child) for child in tree.children if isinstance(child, str)]
    parts = tuple(_node(child, source, depth + 1) for child in tree.children if not isinstance(child, str))
    word = words[-1] if words else ""
    if word.startswith(("'", '"')):
        word = word[1:-1].replace(word[0] * 2, word[0])
    node = SyntaxNode(
        form, {"==": "=", "!=": "<>"}.get(word, word) if parts else word, parts, source, start, end
    )
    if form.startswith("not_"):
        return replace(node, form="not", parts=(replace(node, form=form.removeprefix("not_")),))
    if form == "signed" and parts[0].form == "number" and parts[0].word[0] not in "+-":
        return replace(node, form="number", word=word.strip("+") + parts[0].word, parts=())
    if form == "typed":
        return _typed_literal(node, words[0].lower())
    return replace(node, word=word.lower()) if form == "call" else node


def _typed_literal(node: SyntaxNode, prefix: str) -> SyntaxNode:
    """`date '2024-01-31'` or `interval '2 hours'`, with a word in ISO 8601."""
    if prefix in ("date", "timestamp", "time"):
        return replace(node, form="text")
    if prefix != "interval":
        raise node.mistake("an operator is missing before the text")
    if not (parts := _INTERVAL.fullmatch(node.word)):
        raise node.mistake("an interval is a whole number of weeks, days, hours, minutes or seconds")
    letter = parts[3][0].upper()
    return replace(node, form="interval", word=f"{parts[1]}P{'T' * (letter in 'HMS')}{parts[2]}{letter}")
