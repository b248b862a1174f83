"""One record for each unit in each group, whatever the order of rows (docs/proofs/capping.md, section 2)."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import polars as pl

from inlier._domains.arrays import Array
from inlier._query.plan import HIGH_BITS, LOW_BITS, RecordPlan


class Chunks(Protocol):
    """All the records of some units, in chunks that can be gone through again."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[pl.DataFrame]: ...


def cell_columns(plan: RecordPlan) -> list[str]:
    return ["unit", "group"] if plan.by else ["unit"]


def aggregated(chunks: Chunks, by: list[str], **steps: tuple[pl.Expr, str]) -> pl.DataFrame:
    """Each step is an aggregate of a chunk, and the name of the aggregate that merges two of its results."""
    merges = [getattr(pl.col(name), merge)() for name, (_, merge) in steps.items()]
    total = None
    for chunk in chunks:
        found = chunk.group_by(by).agg(**{name: step for name, (step, _) in steps.items()})
        total = found if total is None else pl.concat([total, found]).group_by(by).agg(merges)
    assert total is not None
    return total


def combined(plan: RecordPlan, chunks: Chunks) -> pl.DataFrame:
    dtype = next(iter(chunks))["code"].dtype
    cell, code = cell_columns(plan), pl.col("code")
    adds = plan.combine in ("sum", "mean")
    steps = {"rows": (pl.len().cast(pl.Int64), "sum")}
    largest = [name for name, term in (("label", plan.label), ("weight", plan.weight)) if term is not None]
    steps |= {name: (pl.col(name).max(), "max") for name in largest}
    if plan.combine == "min" or (adds and dtype.is_float()):
        steps["least"] = code.min(), "min"
    if plan.combine == "max" or (adds and dtype.is_float()):
        steps["greatest"] = code.max(), "max"
    if adds and not dtype.is_float():
        steps["total"] = code.cast(pl.Int128).sum(), "sum"
    cells = aggregated(chunks, cell, **steps)
    if adds and dtype.is_float():
        cells = _with_float_totals(cells, cell, chunks)
    value = _value(plan, dtype).alias("code")
    return cells.select(value, *cell, *largest)


def _value(plan: RecordPlan, dtype: pl.DataType) -> pl.Expr:
    total, rows = pl.col("total"), pl.col("rows")
    match plan.combine:
        case "min":
            return pl.col("least")
        case "max":
            return pl.col("greatest")
        case "count":
            return rows
        case "groups":
            return pl.len().over("unit").cast(pl.Int64)
        case "mean" if dtype.is_float():
            return (total / rows).clip("least", "greatest")
        case "mean":
            return (total // rows).cast(pl.Int64)
    if dtype.is_float() or plan.value_type.kind == "decimal":
        return total
    return total.clip(*plan.value_type.limits() or ()).cast(pl.Int64)


def _with_float_totals(cells: pl.DataFrame, cell: list[str], chunks: Chunks) -> pl.DataFrame:
    sizes = np.maximum(-cells["least"].to_numpy(), cells["greatest"].to_numpy())
    step = np.ldexp(1.0, np.frexp(sizes)[1] - 1 - HIGH_BITS)
    highs, lows = np.zeros((2, len(cells)), dtype=np.int64)
    for chunk in chunks:
        at = cell_numbers(chunk, cells, cell)
        fraction, high = np.modf(chunk["code"].to_numpy() / step[at])
        np.add.at(highs, at, high.astype(np.int64))
        np.add.at(lows, at, (fraction * 2.0**LOW_BITS).astype(np.int64))
    return cells.with_columns(total=(highs + lows / 2.0**LOW_BITS) * step)


def cell_numbers(records: pl.DataFrame, cells: pl.DataFrame, cell: list[str]) -> Array:
    """The row of `cells` that each record belongs to."""
    numbered = cells.select(cell).with_row_index("at")
    return records.select(cell).join(numbered, on=cell, how="left", maintain_order="left")["at"].to_numpy()
