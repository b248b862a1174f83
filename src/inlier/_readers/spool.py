"""Batches kept for later: in memory while they are small, and in a private temporary file beyond that."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack

import polars as pl

from inlier._scratch import Tape, scratch_file

MEMORY_BYTES = 128 << 20
_PIECE_ROWS = 1 << 18


def new_tape(cleanup: ExitStack) -> Tape:
    """The file has no name, and is gone when `cleanup` closes or the process dies."""
    return Tape(cleanup.enter_context(scratch_file()))


class StoredFrame:
    def __init__(self, tape: Tape, frame: pl.DataFrame) -> None:
        encoded = io.BytesIO()
        # The oldest format stores just these rows' text, not the buffers that they share with others.
        frame.write_ipc_stream(encoded, compat_level=pl.CompatLevel.oldest())
        self._tape, self._place = tape, (tape.append(encoded.getbuffer()), encoded.tell())

    def read(self) -> pl.DataFrame:
        return pl.read_ipc_stream(self._tape.read(*self._place))


class Spool:
    def __init__(self, cleanup: ExitStack, *, spills: bool = True) -> None:
        self._cleanup, self._spills = cleanup, spills
        self._tape: Tape | None = None
        self._pieces: list[StoredFrame] = []
        self._frames: list[pl.DataFrame] = []
        self._bytes = 0.0
        self._empty: pl.DataFrame | None = None  # with dtypes wide enough for every batch

    def append(self, frame: pl.DataFrame) -> None:
        empties = [frame.clear()] if self._empty is None else [self._empty, frame.clear()]
        self._empty = pl.concat(empties, how="vertical_relaxed")
        self._frames.append(frame)
        # The estimate leaves out the 16 bytes that point to each string.
        self._bytes += frame.estimated_size() + 16 * frame.height * frame.dtypes.count(pl.String())
        if self._spills and self._bytes > MEMORY_BYTES:
            try:
                self._spill()
            except OSError:
                raise ValueError(
                    f"cannot write a temporary file in {tempfile.gettempdir()}: make room, or set TMPDIR"
                ) from None

    def _spill(self) -> None:
        self._tape = self._tape or new_tape(self._cleanup)
        while self._frames:
            pieces = self._frames.pop().iter_slices(_PIECE_ROWS)
            self._pieces += (StoredFrame(self._tape, piece) for piece in pieces)

    @property
    def spilled(self) -> bool:
        return self._tape is not None

    def empty(self) -> pl.DataFrame:
        assert self._empty is not None, "something was appended"
        return self._empty

    def __bool__(self) -> bool:
        return self._empty is not None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The rows, in no particular order; in one frame unless they were spilled."""
        if self._tape is not None:
            for piece in self._pieces:
                yield piece.read().cast(self.empty().schema)
        elif self._frames:
            yield pl.concat(self._frames, how="vertical_relaxed", rechunk=False)
