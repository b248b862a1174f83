"""Splitting records into their series."""

import numpy as np

from inlier._domains.arrays import Array
from inlier._execute.series.ordered import RecordArrays
from inlier._execute.series.scans import CHUNK


def by_number(numbers: Array, records: RecordArrays) -> dict[int, RecordArrays]:
    """The records that have each number, in their own order. It is a counting sort, a chunk at a time."""
    if not len(numbers):
        return {}
    counts = np.zeros(int(numbers.max()) + 1, np.int64)
    np.add.at(counts, numbers, 1)
    filled = counts.cumsum() - counts
    codes = np.empty_like(records.codes)
    weights = None if records.weights is None else np.empty_like(records.weights)
    size = max(CHUNK, 4 * len(counts))
    for at, chunk in zip(range(0, len(numbers), size), records.chunks(size), strict=True):
        own = numbers[at : at + size]
        added = np.bincount(own, minlength=len(counts))
        filled += added
        places = np.repeat(filled - added.cumsum(), added) + np.arange(len(own))
        grouped = chunk.take(stable_order(own, len(counts)))
        codes[places] = grouped.codes
        if weights is not None:
            weights[places] = grouped.weights
    (present,) = counts.nonzero()
    stops = filled[present].tolist()
    return {
        number: RecordArrays(codes[start:stop], None if weights is None else weights[start:stop])
        for number, start, stop in zip(present.tolist(), [0, *stops], stops, strict=False)
    }


def stable_order(numbers: Array, limit: int) -> Array:
    """Like argsort, but several times as fast: each row's index rides in the low bits of its number."""
    bits = (len(numbers) - 1).bit_length()
    packed: Array = numbers.astype(np.uint32 if limit << bits <= 1 << 32 else np.uint64)
    packed <<= bits
    packed |= np.arange(len(numbers), dtype=packed.dtype)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
