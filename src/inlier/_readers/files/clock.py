"""Times of day as people write them. Each cell is read alone, as `clock_seconds` reads one value."""

import polars as pl

from inlier._domains.exact_values import CLOCK
from inlier._readers.files.times import DAY


def times_of_day(cells: pl.Series) -> pl.Series:
    """Each trimmed cell's microseconds since midnight, or null."""
    hour, minute, second = (pl.col(name).cast(pl.Int64) for name in ("hour", "minute", "second"))
    half = pl.col("half").str.to_lowercase()
    hours = (
        pl.when(half.is_null() & minute.is_not_null())
        .then(hour)
        .when(half.is_not_null() & hour.is_between(1, 12))
        .then(hour % 12 + 12 * (half == "p"))
    )
    seconds = (hours * 60 + minute.fill_null(0)) * 60 + second.fill_null(0)
    ticks = seconds * 10**6 + pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    parts = cells.str.extract_groups(CLOCK).struct.unnest()
    return parts.select(pl.when(ticks <= DAY).then(ticks.clip(0, DAY - 1))).to_series()
