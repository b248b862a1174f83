"""The answers that take one look at every record, in any order."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from inlier._domains.arrays import Array
from inlier._domains.value_type import Code
from inlier._execute.series.clamping import clamped_codes
from inlier._execute.series.ordered import RecordArrays, joined
from inlier._questions import ClippedSum, Tally, truncated

CHUNK = 1 << 16  # stays in the processor's cache across several steps


def tally(parts: Iterable[tuple[int, RecordArrays]], rows: int, cuts: Sequence[Code]) -> Tally:
    """Count each part's records into the row that comes with it."""
    width = 2 * len(cuts) + 1
    cells = np.zeros(rows * width, np.int64)
    for batch in _batches(parts):
        codes, weights = joined([part for _, part in batch])
        starts = np.repeat([row * width for row, _ in batch], [len(part.codes) for _, part in batch])
        np.add.at(cells, starts + _cells(codes, cuts), 1 if weights is None else weights.astype(np.int64))
    return tally_of_cells(cells.reshape(rows, width))


def tally_of_cells(cells: Array) -> Tally:
    """Column 2i + 1 counts the copies of cut i, and column 2i the gap below it. They are overwritten."""
    np.cumsum(cells, axis=1, out=cells)
    return Tally(cells[:, :-1:2], cells[:, 1::2])


def _batches(parts: Iterable[tuple[int, RecordArrays]]) -> Iterator[list[tuple[int, RecordArrays]]]:
    """About a chunk of records at a time, however large or small the parts are."""
    batch, size = [], 0
    for row, part in parts:
        if len(part.codes) > CHUNK:
            yield from ([(row, chunk)] for chunk in part.chunks(CHUNK))
            continue
        batch.append((row, part))
        if (size := size + len(part.codes)) >= CHUNK:
            yield batch
            batch, size = [], 0
    if size:
        yield batch


def _cells(codes: Array, cuts: Sequence[Code]) -> Array | int:
    first, end = 0, len(cuts)
    if codes.dtype.kind in "iu":  # The array may be narrower than its type, and so than the cuts.
        held = np.iinfo(codes.dtype)
        first, end = bisect_left(cuts, held.min), bisect_right(cuts, held.max)
    if first == end:
        return 2 * first
    needles = np.fromiter(cuts[first:end], codes.dtype, end - first)
    before = needles.searchsorted(codes)
    cells: Array = 2 * (before + first) + (needles.take(before, mode="clip") == codes)
    return cells


def clipped_sum(part: RecordArrays, question: ClippedSum) -> int:
    lower, upper, shift, _ = question
    total = 0
    for codes, weights in part.chunks(CHUNK):
        widened = codes.astype(np.float64, copy=False) if codes.dtype.kind == "f" else codes
        total += _truncated_sum(clamped_codes(widened, lower, upper), weights, shift)
    return total


def _truncated_sum(codes: Array, weights: Array | None, shift: int) -> int:
    if codes.dtype.kind == "O":
        copies = [1] * len(codes) if weights is None else weights.tolist()
        return sum(truncated(code, shift) * each for code, each in zip(codes.tolist(), copies, strict=True))
    if codes.dtype.kind == "f":
        with np.errstate(under="ignore"):
            codes, shift = np.ldexp(codes, -shift).astype(np.int64), 0
    if shift >= 64:
        return 0
    negative = codes < 0
    # Negating in uint64 is exact even for the least int64.
    wrapped = codes.astype(np.uint64)
    sizes = np.where(negative, -wrapped, wrapped) >> np.uint64(shift)
    factors = np.where(negative, -1, 1)
    # In limbs so short that a chunk of them, each times its weight, cannot overflow.
    bits, factors = (32, factors) if weights is None else (16, factors * weights.astype(np.int64))
    limbs = sizes.astype("<u8", copy=False).view(f"<u{bits // 8}").reshape(len(codes), -1)
    return sum(int(limb.astype(np.int64) @ factors) << (bits * at) for at, limb in enumerate(limbs.T))
