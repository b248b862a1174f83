"""Finding a record's cell among sorted cuts: cell 2i + 1 holds cut i, and cell 2i the gap below it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from inlier._domains.value_type import Code

ResultRow = tuple[Any, ...]
SeriesKey = tuple[Any, ...]  # a series, by its value in each of the plan's `series_columns`


class Cutting(NamedTuple):
    """A series of `size` copies, cut into cells."""

    tokens: SeriesKey
    size: int
    cuts: Sequence[Code]
    opened: Collection[int] = ()  # the gaps whose codes are told apart
    stride: int = 1  # one record in so many is drawn from those gaps, and counted so many times
    wanted: Sequence[range] = ()  # the ranks to send back, ascending; no two ranges interleave


def search_tree(cuttings: Sequence[Cutting], width: int, depth: int) -> list[list[ResultRow]]:
    """The nodes (base, opened, cuts...) of each level, root first. The root level has one for each series.

    A leaf's base is its first cell, and `opened` has a bit for each of its slots. Any other node's base is
    the index of its first child, and its cuts are the least of each later child. Nulls pad the cuts.
    """
    levels: list[list[ResultRow]] = [[] for _ in range(depth)]

    def add(level: list[ResultRow], base: int, opened: int, cuts: Sequence[Code]) -> None:
        level.append((base, opened, *cuts, *[None] * (width - len(cuts))))

    for cutting in cuttings:
        cuts, step = cutting.cuts, max(width, 1)
        first = len(levels[-1])
        for at in range(0, max(len(cuts), 1), step):
            slots = range(0, 2 * width + 1, 2) if cutting.opened else ()
            opened = sum(1 << slot for slot in slots if 2 * at + slot in cutting.opened)
            add(levels[-1], 2 * at, opened, cuts[at : at + width])
        least = cuts[::step]
        for level in reversed(levels[:-1]):
            child, first = first, len(level)
            for at in range(0, max(len(least), 1), width + 1):
                add(level, child + at, 0, least[at + 1 : at + width + 1])
            least = least[:: width + 1]
    return levels


def child_of(start: int, stop: int) -> str:
    """How many of a node's cuts are at most v, by binary search. A null cut fails every test."""
    if start == stop:
        return str(start)
    at = (start + stop) // 2
    return f"CASE WHEN v >= cut{at} THEN {child_of(at + 1, stop)} ELSE {child_of(start, at)} END"


def leaf_slot(start: int, stop: int) -> str:
    if start == stop:
        return str(2 * start)
    at = (start + stop) // 2
    return (
        f"CASE WHEN v > cut{at} THEN {leaf_slot(at + 1, stop)} WHEN v = cut{at} THEN {2 * at + 1} "
        f"ELSE {leaf_slot(start, at)} END"
    )


def cell_of(cuts: Sequence[str], start: int, stop: int) -> str:
    if start == stop:
        return str(2 * start)
    at = (start + stop) // 2
    return (
        f"CASE WHEN v > {cuts[at]} THEN {cell_of(cuts, at + 1, stop)} "
        f"WHEN v < {cuts[at]} THEN {cell_of(cuts, start, at)} ELSE {2 * at + 1} END"
    )
