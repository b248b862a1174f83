"""inlier audit: test a function's privacy claim."""

import ast
import datetime
import functools
import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from inlier._cli import terminal
from inlier._text import printable

VIOLATION = 4


class NeighborRelation(StrEnum):
    ADD_REMOVE = "add-remove"
    REPLACE = "replace"


class VerdictFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


class RecordType(StrEnum):
    DATE = "date"
    DATETIME = "datetime"
    DECIMAL = "decimal"
    BYTES = "bytes"


_PARSERS: dict[RecordType, Callable[[str], Any]] = {
    RecordType.DATE: datetime.date.fromisoformat,
    RecordType.DATETIME: datetime.datetime.fromisoformat,
    RecordType.DECIMAL: Decimal,
    RecordType.BYTES: str.encode,
}


def audit(
    target: Annotated[str, typer.Argument(metavar="FUNCTION", help="module:function or file.py:function.")],
    epsilon: Annotated[str, typer.Option(metavar="E", help="The epsilon that the function claims.")],
    delta: Annotated[str, typer.Option(metavar="D", help="The delta that it claims.")] = "0",
    neighbors: Annotated[
        NeighborRelation, typer.Option(help="How inputs may differ.")
    ] = NeighborRelation.ADD_REMOVE,
    arg: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="An argument for the function. Repeatable.")
    ] = None,
    inputs: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="Made-up lists of records to start from: JSON, or a file of it."),
    ] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="JSON", help="Pairs of neighbouring lists: JSON, or a file of it.")
    ] = None,
    parse: Annotated[RecordType | None, typer.Option(help="Turn the JSON's records into this type.")] = None,
    precision: Annotated[bool, typer.Option(help="Whether to look at the low bits of floats.")] = True,
    confidence: Annotated[str, typer.Option(metavar="C", help="1 minus the false alarm rate.")] = "0.999",
    runs: Annotated[int, typer.Option(metavar="N", help="The most calls to make.")] = 200_000,
    seconds: Annotated[str, typer.Option(metavar="S", help="About how long to take at most.")] = "40",
    seed: Annotated[int | None, typer.Option(metavar="N", help="Seeds random and numpy.random.")] = None,
    format: Annotated[VerdictFormat, typer.Option(help="For a person or a program.")] = VerdictFormat.TABLE,
) -> None:
    """Look for evidence that a function is less private than it claims.

    The function takes a list of records, floats by default. If it requires an epsilon argument, it is given
    the claim. The exit status is 4 on a violation. A pass is not a proof.

    Examples:
      inlier audit numpy:median --epsilon 1
      inlier audit inlier:median --epsilon 1
      inlier audit inlier:quantile --arg q=0.9 --epsilon 1
      inlier audit mine.py:first_name --epsilon 1 --inputs '[["ann", "bo", "cy"]]'
    """
    from inlier import _audit

    if parse and inputs is None and pairs is None:
        raise ValueError("--parse applies to the records of --inputs or --pairs: give one of them")
    keywords = dict(map(_keyword, arg or []))
    given_inputs, given_pairs = _read(inputs, "--inputs", parse), _read(pairs, "--pairs", parse)
    with _silenced():
        function = _load(target)
        result = _audit.audit(
            functools.partial(function, **keywords) if keywords else function,
            epsilon=epsilon,
            delta=delta,
            neighbors="replace" if neighbors is NeighborRelation.REPLACE else "add-remove",
            inputs=given_inputs,
            pairs=given_pairs,
            precision=precision,
            confidence=confidence,
            runs=runs,
            seconds=seconds,
            seed=seed,
        )
    if format is VerdictFormat.JSON:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        for line in str(result).split("\n"):
            print(printable(line) if line.startswith(" ") else terminal.paragraph(line))
    if result.violation:
        raise typer.Exit(VIOLATION)


@contextmanager
def _silenced() -> Iterator[None]:
    """The function may print, thousands of times over, and so may a program that it starts."""
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        original = os.dup(1)
        try:
            os.dup2(nowhere.fileno(), 1)
            yield
        finally:
            os.dup2(original, 1)
            os.close(original)


def _keyword(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise ValueError(f"--arg takes NAME=VALUE, such as q=0.5, not {text!r}")
    try:
        return name, ast.literal_eval(value)
    except (SyntaxError, TypeError, ValueError):
        return name, value


def _read(given: str | None, flag: str, parse: RecordType | None) -> Any:
    if given is None:
        return None
    text = given if given.lstrip().startswith("[") else Path(given).read_bytes()
    try:
        # Numbers bound for Decimal must not pass through a float.
        found = json.loads(text, parse_float=str if parse is RecordType.DECIMAL else None)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{flag} is not JSON ({error}): write lists such as [[1, 2, 3]]") from None
    if not isinstance(found, list):
        raise ValueError(f"{flag} must hold a JSON list")
    return _parsed(found, parse) if parse else found


def _parsed(value: Any, parse: RecordType) -> Any:
    if isinstance(value, list):
        return [_parsed(item, parse) for item in value]
    try:
        return None if value is None else _PARSERS[parse](str(value))
    except (ValueError, ArithmeticError):
        raise ValueError(f"--parse {parse} cannot read the record {value!r}") from None


def _load(target: str) -> Callable[..., Any]:
    place, _, name = target.rpartition(":")
    if not place or not name:
        raise ValueError(f"name the function as module:function or file.py:function, not {target!r}")
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise ValueError(f"there is no file {place!r}: check the path")
    try:
        found: Any = _import_file(Path(place)) if is_file else _import_module(place)
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import {place!r} ({type(error).__name__}: {error})") from None
    for attribute in name.split("."):
        if not hasattr(found, attribute):
            raise ValueError(f"{place!r} has no function {name!r}: check its name")
        found = getattr(found, attribute)
    if not callable(found):
        raise ValueError(f"{target} is a {type(found).__name__}, not a function")
    function: Callable[..., Any] = found
    return function


def _import_module(name: str) -> ModuleType:
    # Last, so that a stray file in this folder cannot stand in for an installed package.
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"audited_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError("not a Python file")
    sys.path.append(str(path.resolve().parent))
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
