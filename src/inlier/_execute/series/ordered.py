"""Codes with their weights, and the answers that can be read off them once they are in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from inlier._domains.arrays import Array
from inlier._domains.value_type import Code
from inlier._questions import Sorted, Ties

Side = Literal["left", "right"]


class RecordArrays(NamedTuple):
    """Some records, in any order. Without weights, each is one copy."""

    codes: Array
    weights: Array | None = None

    def take(self, where: Any) -> "RecordArrays":
        return RecordArrays(self.codes[where], None if self.weights is None else self.weights[where])

    def chunks(self, size: int) -> Iterator["RecordArrays"]:
        return (self.take(slice(at, at + size)) for at in range(0, len(self.codes), size))

    def copies(self, where: Array) -> int:
        """The copies of the records that a mask picks."""
        if self.weights is None:
            return int(np.count_nonzero(where))
        return int((self.weights * where).sum(dtype=np.int64))

    def sorted(self, *, in_place: bool = False) -> "RecordArrays":
        codes, weights = self
        if weights is not None:
            return self.take(codes.argsort())
        if codes.dtype.kind == "O":  # Python's sort compares objects quicker than NumPy's.
            return RecordArrays(np.fromiter(sorted(codes.tolist()), object, len(codes)))
        codes = codes if in_place else codes.copy()
        codes.sort()
        return RecordArrays(codes)

    def ordered(self, *, is_sorted: bool = False, in_place: bool = False) -> "Ordered":
        codes, weights = self if is_sorted else self.sorted(in_place=in_place)
        return Ordered(codes, None if weights is None else edges_of(weights))


def edges_of(weights: Array) -> Array:
    """The copies before each entry, and then those of all."""
    edges = np.zeros(len(weights) + 1, np.int64)
    np.cumsum(weights, dtype=np.int64, out=edges[1:])
    return edges


def joined(parts: Iterable[RecordArrays]) -> RecordArrays:
    """A fresh copy of all these records. Either every part that has any is weighted, or none is."""
    codes, weights = zip(
        *[part for part in parts if len(part.codes)] or [RecordArrays(np.empty(0, object))], strict=True
    )
    return RecordArrays(np.concatenate(codes), None if weights[0] is None else np.concatenate(weights))


class Ordered(NamedTuple):
    """All the records of a series that lie between two of its codes, in order.

    Entry i holds the ranks edges[i] .. edges[i + 1] - 1. Without edges, it holds rank i.
    """

    codes: Array
    edges: Array | None = None

    def part(self) -> RecordArrays:
        return RecordArrays(self.codes, None if self.edges is None else self.edges[1:] - self.edges[:-1])

    def edge(self, entry: int) -> int:
        return entry if self.edges is None else int(self.edges[entry])

    def rank(self, code: Code) -> tuple[int, int]:
        codes: Any = self.codes
        if codes.dtype.kind == "O":
            return self.edge(bisect_left(codes, code)), self.edge(bisect_right(codes, code))
        try:
            # In the array's own dtype, or NumPy may compare integers as floats.
            needle = codes.dtype.type(code)
        except OverflowError:
            return (self.edge(0 if code < 0 else len(codes)),) * 2
        return self.edge(int(codes.searchsorted(needle))), self.edge(int(codes.searchsorted(needle, "right")))

    def window(self, start: int, stop: int) -> Sorted:
        if self.edges is not None:
            return self.ties(start, stop, 1).written_out(start, stop)
        codes = list(_scalars(self.codes[start:stop]))
        below = self.rank(codes[0])[0] if start else 0
        return Sorted(codes, below, self.rank(codes[-1])[1] if stop < len(self.codes) else stop)

    def ties(self, start: int, stop: int, step: int) -> Ties:
        found = (
            self.codes[start:stop:step]
            if self.edges is None
            else self.codes[_holding(self.edges, start, stop, step)]
        )
        found = np.concatenate([found[:1], found[1:][found[1:] != found[:-1]]])
        below, through = self.codes.searchsorted(found), self.codes.searchsorted(found, "right")
        if self.edges is not None:
            below, through = self.edges[below], self.edges[through]
        return Ties(_scalars(found), _scalars(below), _scalars(through))


def bracket(ends: Array, inner: list[RecordArrays], below: int, through_low: int, through: int) -> Ordered:
    """The records from one code to another. The ties at those two may be vast, so they come as ranks.

    `inner` has what lies strictly between. It is emptied, to free its memory.
    """
    is_weighted = any(part.weights is not None and len(part.codes) for part in inner)
    records = joined([RecordArrays(ends, np.zeros(2, np.uint8) if is_weighted else None), *inner])
    inner.clear()
    codes, edges = records.ordered(in_place=True)
    edges = np.arange(-1, len(codes)) if edges is None else edges
    edges += through_low
    edges[0], edges[-1] = below, through
    return Ordered(codes, edges)


def entries_before(ordered: Array, codes: Sequence[Code], side: Side) -> Array:
    """For each code, the entries less than it ("left") or at most it ("right")."""
    try:
        found: Array = ordered.searchsorted(np.fromiter(codes, ordered.dtype, len(codes)), side)
    except OverflowError:  # The array is narrower than its type.
        search = bisect_left if side == "left" else bisect_right
        found = np.array([search(ordered, code, key=int) for code in codes])
    return found


def _holding(edges: Array, start: int, stop: int, step: int) -> Array:
    """The entries that hold the ranks in a range, found by going through the fewer of the two."""
    first, end = int(edges.searchsorted(start, "right")) - 1, int(edges.searchsorted(stop))
    near = edges[first : end + 1]
    if len(ranks := range(start, stop, step)) <= end - first:
        return near.searchsorted(start + step * np.arange(len(ranks)), "right") + (first - 1)
    # How many of the ranks lie below each edge.
    passed = np.minimum(np.maximum(-((start - near) // step), 0), len(ranks))
    return np.flatnonzero(passed[1:] > passed[:-1]) + first


def _scalars(array: Array) -> Sequence[Any]:
    """A copy whose items are Python's own. It makes them on demand, since few are ever looked at."""
    if array.dtype.kind == "O":
        return list(array)
    # Adding zero turns -0.0 into 0.0. A memoryview cannot read a dtype that names its byte order.
    plain = array.astype(np.float64) + 0.0 if array.dtype.kind == "f" else array.astype(array.dtype.char)
    return plain.data
