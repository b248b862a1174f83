"""A snapshot of records that an engine streams to this process, held as those of a file are."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain

import numpy as np
import polars as pl

from inlier._execute.failures import failing_locally
from inlier._execute.polars.sorting import Sorter
from inlier._execute.polars.tidying import GroupNumbers
from inlier._execute.sql.cuts import ResultRow
from inlier._execute.sql.dialect import Storage
from inlier._execute.sql.translation import Translation
from inlier._questions import Key, Snapshot

MEMORY = 96 << 20
# Neither Polars nor Arrow has a type for every wide integer or decimal, so those travel as text.
_DTYPES: dict[Storage, type[pl.DataType]] = {
    "float": pl.Float64,
    "integer": pl.Int64,
    "bytes": pl.Binary,
    "wide": pl.String,
    "decimal": pl.String,
}


def streamed(query: Translation, records: str) -> str:
    """The query for the records, in the types that `collected` takes."""
    columns = (
        f"CAST({name} AS VARCHAR) AS {name}" if _DTYPES[storage] == pl.String else name
        for name, storage in query.record_columns.items()
    )
    return f"SELECT {', '.join(columns)} FROM ({records}) AS records"


def frame_of(query: Translation, rows: Sequence[ResultRow]) -> pl.DataFrame:
    schema = {name: _DTYPES[storage] for name, storage in query.record_columns.items()}
    return pl.DataFrame(rows, schema, orient="row")


@contextmanager
def collected(query: Translation, batches: Iterable[pl.DataFrame]) -> Iterator[Snapshot]:
    plan, groups, units = query.plan, _TokenNumbers(query), np.zeros(0, np.int64)
    key_names = [name for name in query.series_columns if name != "label"]
    with ExitStack() as cleanup:
        with failing_locally():
            sorter = Sorter(plan.value_type, None, None, 1 + query.has_label, MEMORY, cleanup)
            for batch in chain([frame_of(query, [])], batches):
                records = batch.select(pl.col("v").alias("code"), pl.col("^(label|w)$").cast(pl.UInt32))
                if key_names:
                    records = records.with_columns(group=groups.of(batch.select(key_names)))
                if query.has_unit:
                    units = np.pad(units, (0, len(groups.keys) - len(units)))
                    numbers = records["group"].to_numpy() if key_names else np.zeros(len(batch), np.intp)
                    np.add.at(units, numbers, batch["opens_unit"].cast(pl.Int64).to_numpy())
                sorter.add(records)
            snapshot = sorter.snapshot(groups.keys, units if query.has_unit else None, lists_empty=True)
        yield snapshot


class _TokenNumbers(GroupNumbers):
    def __init__(self, query: Translation) -> None:
        super().__init__(query.plan)
        self._tokens = query.keys

    def _keys_of(self, distinct: pl.DataFrame) -> list[Key]:
        columns = zip(self._tokens, distinct, strict=True)
        return list(zip(*(map(tokens.key, cells) for tokens, cells in columns), strict=True))
