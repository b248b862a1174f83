"""The function under audit: how it is called, and what counts as its output."""

import asyncio
import copy
import datetime
import functools
import inspect
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import numpy as np

from inlier._audit.features import WARNED, Observation, observe, observe_exception, text_of
from inlier._audit.output_events import brief
from inlier._parameters import Privacy
from inlier._progress import listening

_IMMUTABLE = {type(None), bool, int, float, str, bytes, Decimal, datetime.date, datetime.datetime}


class AuditedFunction:
    def __init__(self, function: Callable[..., Any], claim: Privacy, *, precision: bool) -> None:
        if not callable(function):
            raise TypeError(
                f"function must be a function of a list of records, not {type(function).__name__}"
            )
        if inspect.iscoroutinefunction(function):
            raise TypeError("function is async: wrap it in a plain function that waits for its result")
        self._function, self._precision = function, precision
        self._warning: str | None = None
        self._keywords, self.notes = _claim_as_keywords(function, claim)
        self.runs = 0

    def __str__(self) -> str:
        named = self._function.func if isinstance(self._function, functools.partial) else self._function
        keywords = {**_bound(self._function), **self._keywords}
        arguments = ["records", *(f"{name}={brief(value)}" for name, value in keywords.items())]
        return f"{getattr(named, '__name__', type(named).__name__)}({', '.join(arguments)})"

    def run(self, records: list[Any]) -> Observation:
        self.runs += 1
        given, self._warning = _copied(records), None
        try:
            with listening(None):
                seen = observe(self._function(given, **self._keywords), precision=self._precision)
        except (Exception, SystemExit, GeneratorExit, asyncio.CancelledError) as error:
            seen = observe_exception(error)
        if self._warning:
            seen[WARNED] = self._warning
        return seen

    @contextmanager
    def watched(self, seed: int | None) -> Iterator[None]:
        """Inside the block warnings are outputs too, and a seed fixes the two global generators."""

        def note_warning(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
            self._warning = self._warning or f"{category.__name__}: {text_of(message, str)}"

        states = random.getstate(), np.random.get_state()
        try:
            if seed is not None:
                random.seed(seed)
                np.random.seed(seed % 2**32)
            with warnings.catch_warnings():
                warnings.simplefilter("always")
                warnings.showwarning = note_warning
                yield
        finally:
            if seed is not None:
                random.setstate(states[0])
                np.random.set_state(states[1])


def _copied(records: list[Any]) -> list[Any]:
    """A function that changed the list, or a record in it, would leave inputs that are not neighbours."""
    if _IMMUTABLE.issuperset(map(type, records)):
        return list(records)
    try:
        # One by one: copies of a record must not be one object, or a change to one would change them all.
        return [copy.deepcopy(record) for record in records]
    except (TypeError, copy.Error) as error:
        raise TypeError(f"each call needs its own copy of the records ({error}): use plain values") from None


def _bound(function: Callable[..., Any]) -> dict[str, Any]:
    return function.keywords if isinstance(function, functools.partial) else {}


def _claim_as_keywords(function: Callable[..., Any], claim: Privacy) -> tuple[dict[str, Any], list[str]]:
    """A function that requires an epsilon is handed the claim. Any other is called as it is."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # written in C
        return {}, []
    open_names = {name: given for name, given in signature.parameters.items() if name not in _bound(function)}
    keywords: dict[str, Any] = {}
    notes = []
    if (epsilon := open_names.get("epsilon")) and epsilon.default is epsilon.empty:
        offered = {"epsilon": float(claim.epsilon), "delta": float(claim.delta), "neighbors": claim.neighbors}
        keywords = {
            name: value
            for name, value in offered.items()
            if name in open_names and open_names[name].default != value
        }
    elif epsilon and epsilon.default != float(claim.epsilon):
        notes.append(
            f"The function ran with its own default, epsilon={epsilon.default!r}. To change that, use "
            "functools.partial or --arg epsilon=VALUE."
        )
    try:
        signature.bind([], **keywords)
    except TypeError as error:
        raise TypeError(
            f"the function cannot be called on a list of records ({error}): "
            "give its other arguments with functools.partial, or --arg NAME=VALUE"
        ) from None
    return keywords, notes
