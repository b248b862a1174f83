"""Tables of each library behind one face: names, a schema, and rows in batches."""

import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from inlier._readers.memory.columns import MemoryColumn, column_of

_BATCH_ROWS = 250_000
_INFERRING_SCAN = re.compile(r"(?i)\b(csv|ndjson) scan \[")


class Batches(NamedTuple):
    """A table that arrives in pieces, which need not fit in memory together.

    `read` is called once for each release, after the charge, with the names of the columns needed. Its
    frames have the schema's dtypes. It may report progress, and raise `ReleaseFailed`. A generator is
    closed however the release ends.
    """

    schema: Mapping[str, pl.DataType]
    read: Callable[[list[str]], Iterable[pl.DataFrame]]
    is_inferred: bool = False  # whether the rows may have had a say in the schema


class Columns(Protocol):
    names: Sequence[str]
    in_memory: bool
    is_inferred: bool

    def column(self, index: int) -> MemoryColumn:
        """The column, or an empty one of its dtype if the table is not in memory."""

    def batches(self, indices: Collection[int]) -> Generator[Mapping[int, MemoryColumn], None, None]:
        """Each row once. There is at least one batch."""


def table_of(frame: Any) -> Columns:
    if isinstance(frame, Batches):
        return _Streamed(frame)
    if isinstance(frame, pl.LazyFrame):
        return _Streamed(_lazy_batches(frame))
    if isinstance(frame, pl.DataFrame):
        return _Held(frame.columns, frame.to_series)
    if isinstance(frame, Mapping):
        return _from_mapping(frame)
    if hasattr(type(frame), "column_names"):
        return _Held(frame.column_names, frame.column)
    return _from_pandas(frame)


class _Held:
    in_memory, is_inferred = True, False

    def __init__(self, names: Iterable[object], cells: Callable[[int], Any]) -> None:
        self.names: Sequence[str] = [str(name) for name in names]
        self._cells = cells

    def column(self, index: int) -> MemoryColumn:
        return column_of(self._cells(index))

    def batches(self, indices: Collection[int]) -> Generator[Mapping[int, MemoryColumn], None, None]:
        yield {index: self.column(index) for index in indices}


def _from_pandas(frame: Any) -> Columns:
    # A named index is a column too: ids often end up there.
    levels = [
        at for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns
    ]
    width = frame.shape[1]

    def cells(index: int) -> Any:
        return frame.iloc[:, index] if index < width else frame.index.get_level_values(levels[index - width])

    return _Held([*frame.columns, *(frame.index.names[at] for at in levels)], cells)


def _from_mapping(frame: Mapping[Any, Any]) -> Columns:
    columns = list(frame.values())
    for name, cells in frame.items():
        is_column = (
            isinstance(cells, Collection) or hasattr(cells, "to_pylist") or isinstance(cells, pl.Series)
        )
        if not is_column or isinstance(cells, str | bytes | Mapping | set) or getattr(cells, "ndim", 1) != 1:
            raise TypeError(f"column {name!r} must be a list or an array, with one value for each row")
    if len(set(map(len, columns))) > 1:
        raise ValueError("the columns differ in length: give each one value for every row")
    return _Held(frame, columns.__getitem__)


class _Streamed:
    in_memory = False

    def __init__(self, source: Batches) -> None:
        self.names: Sequence[str] = list(source.schema)
        self._source, self.is_inferred = source, source.is_inferred

    def column(self, index: int) -> MemoryColumn:
        return column_of(pl.Series(dtype=self._source.schema[self.names[index]]))

    def batches(self, indices: Collection[int]) -> Generator[Mapping[int, MemoryColumn], None, None]:
        yield {index: self.column(index) for index in indices}
        frames = iter(self._source.read([self.names[index] for index in sorted(indices)]))
        try:
            for frame in frames:
                yield {index: column_of(frame[self.names[index]]) for index in indices}
        finally:
            if close := getattr(frames, "close", None):
                close()


def _lazy_batches(frame: pl.LazyFrame) -> Batches:
    try:
        schema, steps = frame.collect_schema(), frame.explain(optimized=False)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise ValueError(
            f"the lazy frame has no schema ({type(error).__name__}): call its collect_schema() to see why"
        ) from None

    def read(names: list[str]) -> Iterator[pl.DataFrame]:
        # By position, since Polars reads names such as "*" and "^a$" as patterns.
        needed = frame.select(pl.nth([schema.names().index(name) for name in names]))
        yield from needed.collect_batches(chunk_size=_BATCH_ROWS, maintain_order=False, engine="streaming")

    return Batches(schema, read, _INFERRING_SCAN.search(steps) is not None)
