"""Pairs of neighbouring inputs that are worth trying."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

import numpy as np

from inlier._parameters import Neighbors, Privacy

Dataset = list[Any]
Pair = tuple[Dataset, Dataset]
# A low record, a high one, and one between them. A lopsided middle gives the rare events of a tight pair.
Triple = tuple[Any, Any, Any]

# Common ranges, a middle that is no short binary fraction, and ends that pass most functions' bounds.
DEFAULT_TRIPLES: list[Triple] = [(0.0, 0.3, 1.0), (0.0, 10.1, 100.0), (-1e6, 2.0, 1e6)]
# Inputs on which a bounded function's answers spread over its whole range.
PROBES: list[Dataset] = [[], [-1e6, 1e6]]
_MOST_COPIES, _MOST_LISTED = 200, 10_000


def pairs_from(triple: Triple, claim: Privacy, *, empty: bool = True) -> list[Pair]:
    low, middle, high = triple
    # With this many copies, a private answer is pinned near the records.
    many = min(_MOST_COPIES, max(3, math.ceil(20 / claim.epsilon)))
    cores = [
        [middle],
        [low, high],
        [low] * many + [high] * many,
        [low] * many + [middle] + [high] * many,
        [middle] * max(2, many // 8),
        [middle] * max(2, many // 2),
    ]
    if empty or claim.neighbors == "replace":
        cores.append([])
    return [pair for core in cores for pair in _around(core, triple, claim.neighbors)]


def triple_within(answers: list[Any]) -> Triple | None:
    """Records where the function's own answers fall, since its bounds are unknown."""
    finite = sorted(float(answer) for answer in answers if abs(answer) < 1e300)
    if len(set(finite)) < 3:
        return None
    last = len(finite) - 1
    return finite[0], finite[last // 8], finite[last]


def pairs_near(inputs: list[Dataset], claim: Privacy) -> list[Pair]:
    """Neighbours of the user's inputs, and the usual shapes built from their records."""
    pool = [record for records in inputs for record in records]
    if not pool:
        raise ValueError("inputs holds no records: give lists such as [['ann', 'bo', 'cy']]")
    pairs = pairs_from(_spread(pool), claim, empty=[] in inputs)
    for records in inputs:
        # Records that cannot be ordered, such as None, are the likeliest to be mishandled.
        own = [*_spread(records or pool), *{identity(r): r for r in records if _is_missing(r)}.values()]
        extras = [*own, *_spread(pool)]
        if claim.neighbors == "add-remove":
            pairs += _around(records, extras, claim.neighbors)
        for index in {at for record in own for at in _first_place(record, records)}:
            before, after = records[:index], records[index + 1 :]
            if claim.neighbors == "replace":
                pairs += [(records, [*before, extra, *after]) for extra in extras]
            elif before or after:
                pairs.append((records, before + after))
    return pairs


def _first_place(record: Any, records: Dataset) -> list[int]:
    return [index for index, other in enumerate(records) if other is record][:1]


def _is_missing(record: Any) -> bool:
    try:
        return record is None or bool(record != record)
    except ValueError:  # an array
        return False
    except (TypeError, ArithmeticError):  # pandas' NA, or a signalling NaN
        return True


def _spread(records: Dataset) -> Triple:
    ordered = [record for record in records if not _is_missing(record)] or list(records)
    with suppress(TypeError, ValueError, ArithmeticError):
        ordered = sorted(ordered)
    return ordered[0], ordered[len(ordered) // 2], ordered[-1]


def _around(core: Dataset, extras: Iterable[Any], neighbors: Neighbors) -> list[Pair]:
    grown = [[*core, extra] for extra in extras]
    return list(combinations(grown, 2)) if neighbors == "replace" else [(core, other) for other in grown]


def _listed(value: Any, problem: str) -> list[Any]:
    # A data frame would give the names of its columns.
    if (
        isinstance(value, str | bytes | Mapping)
        or not isinstance(value, Iterable)
        or hasattr(value, "columns")
    ):
        raise TypeError(problem)
    if len(items := list(islice(value, _MOST_LISTED + 1))) > _MOST_LISTED:
        raise ValueError(
            f"a list in inputs or pairs may have at most {_MOST_LISTED:,} items: a few records are enough"
        )
    return items


def checked_inputs(inputs: Any) -> list[Dataset]:
    problem = "inputs must be a list of inputs, each a list of records, such as [['ann', 'bo', 'cy']]"
    return [_listed(records, problem) for records in _listed(inputs, problem)]


def checked_pairs(pairs: Any, neighbors: Neighbors) -> Iterator[Pair]:
    """A difference between inputs that are not neighbours would be a false alarm."""
    problem = "pairs must be a list of pairs, each two lists of records, such as [[[1], [1, 9]]]"
    for number, pair in enumerate(_listed(pairs, problem), 1):
        sides = [_listed(side, problem) for side in _listed(pair, problem)]
        if len(sides) != 2:
            raise ValueError(problem)
        first, second = (Counter(map(identity, side)) for side in sides)
        differences = sorted([(first - second).total(), (second - first).total()])
        if differences != ([1, 1] if neighbors == "replace" else [0, 1]):
            rule = "one record changed" if neighbors == "replace" else "one record added or removed"
            raise ValueError(
                f"pair {number} is not neighbours: with neighbors {neighbors} they differ by {rule}"
            )
        yield sides[0], sides[1]


def identity(record: Any) -> str:
    """Equal for records that no function can tell apart: unlike ==, it matches NaN and parts 1 from 1.0."""
    if isinstance(record, np.ndarray):  # whose repr rounds, and leaves items out
        return f"{record.dtype} {record.tolist()!r}"
    return hex(record) if type(record) is int else repr(record)
