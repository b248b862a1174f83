"""Tables of each library behind one face: names, a schema, and rows in batches."""

import io
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

_BATCH_ROWS = 250_000
_INFERRING_SCAN = re.compile(r"(?i)\b(csv|ndjson) scan \[")
_REMEMBERING_SCAN = re.compile(r"(?i)\b(parquet|ipc) scan \[")


class Batches(NamedTuple):
    """A table that arrives in pieces, which need not fit in memory together.

    `read` is called once for each release, before the charge, with the names of the columns needed. Its
    frames have the schema's dtypes. It may report progress, and raise `ReleaseFailed`. A generator is
    closed however the release ends.
    """

    schema: Mapping[str, pl.DataType]
    read: Callable[[list[str]], Iterable[pl.DataFrame]]
    is_inferred: bool = False  # whether the rows may have had a say in the schema


class Columns(NamedTuple):
    names: Sequence[str]
    column: Callable[[int], Any]  # as its library has it; an empty one of its dtype if there is a `stream`
    stream: Batches | None = None

    def batches(self, indices: Collection[int]) -> Generator[Mapping[int, Any], None, None]:
        """Each row once. There is at least one batch."""
        yield {index: self.column(index) for index in indices}
        if self.stream is None:
            return
        frames = iter(self.stream.read([self.names[index] for index in sorted(indices)]))
        try:
            for frame in frames:
                yield {index: frame[self.names[index]] for index in indices}
        finally:
            if close := getattr(frames, "close", None):
                close()


def table_of(frame: Any) -> Columns:
    if isinstance(frame, pl.LazyFrame):
        frame = _lazy_batches(frame)
    if isinstance(frame, Batches):
        dtypes = list(frame.schema.values())
        return Columns(list(frame.schema), lambda index: pl.Series(dtype=dtypes[index]), frame)
    if isinstance(frame, pl.DataFrame):
        return Columns(frame.columns, frame.to_series)
    if isinstance(frame, Mapping):
        return _from_mapping(frame)
    if hasattr(type(frame), "column_names"):
        return Columns(frame.column_names, frame.column)
    return _from_pandas(frame)


def _from_pandas(frame: Any) -> Columns:
    # A named index is a column too: ids often end up there.
    levels = [
        at for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns
    ]
    width = frame.shape[1]

    def cells(index: int) -> Any:
        return frame.iloc[:, index] if index < width else frame.index.get_level_values(levels[index - width])

    return Columns([str(name) for name in (*frame.columns, *(frame.index.names[at] for at in levels))], cells)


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
    return Columns(list(map(str, frame)), columns.__getitem__)


def _lazy_batches(frame: pl.LazyFrame) -> Batches:
    try:
        steps = frame.explain(optimized=False)
        if _REMEMBERING_SCAN.search(steps):
            # Polars keeps a file's footer, and finds columns by their old places if the file was rewritten.
            # A copy of the query has no footer. One that cannot be copied is left to the caller.
            with suppress(pl.exceptions.PolarsError):
                frame = pl.LazyFrame.deserialize(io.BytesIO(frame.serialize()))
        schema = frame.collect_schema()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise ValueError(
            f"the lazy frame has no schema ({type(error).__name__}): call its collect_schema() to see why"
        ) from None

    def read(names: list[str]) -> Iterator[pl.DataFrame]:
        # By position, since Polars reads names such as "*" and "^a$" as patterns.
        needed = frame.select(pl.nth([schema.names().index(name) for name in names]))
        yield from needed.collect_batches(chunk_size=_BATCH_ROWS, maintain_order=False, engine="streaming")

    return Batches(schema, read, _INFERRING_SCAN.search(steps) is not None)
