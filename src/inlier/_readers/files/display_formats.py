"""Stata, SPSS and SAS store a time as a number. Its display format says what it counts, and from when."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

import polars as pl

from inlier._domains.times import EPOCH_ORDINAL
from inlier._readers.files.times import DAY
from inlier._readers.memory.polars_codes import only

_SECOND = 10**6
_1960, _1582 = (day.toordinal() - EPOCH_ORDINAL for day in (date(1960, 1, 1), date(1582, 10, 14)))
# The days, since 1960, that came right after a leap second.
_AFTER_LEAPS = sorted(
    (day - date(1960, 1, 1)).days
    for day in (
        *(date(year, 7, 1) for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)),
        *(date(year, 1, 1) for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)),
    )
)


class Clock(NamedTuple):
    dtype: pl.DataType
    microseconds: Callable[[pl.Series], pl.Series]  # since 1970, of floats with no NaN

    def read(self, numbers: pl.Series) -> pl.Series:
        """No number makes this raise: one beyond the calendar is at its end."""
        ticks = self.microseconds(numbers.cast(pl.Float64).fill_nan(None))
        if self.dtype == pl.Date:
            return (ticks // DAY).cast(pl.Int32).cast(pl.Date)
        return (ticks % DAY * 1000 if self.dtype == pl.Time else ticks).cast(self.dtype)


def _elapsed(unit: int, epoch: int, numbers: pl.Series) -> pl.Series:
    # The whole units apart from the fraction, since a float cannot count microseconds since 1582.
    numbers = numbers.clip(-(2**62) // unit, 2**62 // unit)
    whole = numbers.floor()
    return whole.cast(pl.Int64) * unit + ((numbers - whole) * unit).round().cast(pl.Int64) + epoch * DAY


def _less_leap_seconds(numbers: pl.Series) -> pl.Series:
    starts = pl.Series([day * 86_400_000.0 + 1000 * passed for passed, day in enumerate(_AFTER_LEAPS)])
    return _elapsed(1000, _1960, numbers - starts.search_sorted(numbers.fill_null(0), "right") * 1000.0)


def _period_start(per_year: int, numbers: pl.Series) -> pl.Series:
    periods = numbers.fill_null(0).floor().clip(-1959 * per_year, 8040 * per_year - 1).cast(pl.Int64)
    year, part = 1960 + periods // per_year, periods % per_year
    month, days = (1, 7 * part) if per_year == 52 else (part * (12 // per_year) + 1, 0)
    starts = pl.select(pl.date(pl.lit(year), pl.lit(month), 1)).to_series().cast(pl.Int64) + days
    return only(starts * DAY, numbers.is_not_null())


_DATE, _DATETIME, _DURATION = pl.Date(), pl.Datetime("us"), pl.Duration("us")
_SECONDS = partial(_elapsed, _SECOND, 0)
_STATA = {
    r"%-?t?d.*": Clock(_DATE, partial(_elapsed, DAY, _1960)),
    r"%-?t[cC](?:[Hh]{2}|MM|SS|\.s+|[AaPp]\.?[Mm]\.?|Hh|[^A-Za-z])+": Clock(
        pl.Time(), partial(_elapsed, 1000, 0)
    ),
    r"%-?tc.*": Clock(_DATETIME, partial(_elapsed, 1000, _1960)),
    r"%-?tC.*": Clock(_DATETIME, _less_leap_seconds),
    **{
        f"%-?t{letter}.*": Clock(_DATE, partial(_period_start, per_year))
        for letter, per_year in (("w", 52), ("m", 12), ("q", 4), ("h", 2))
    },
}
# In SPSS and SAS, a format's name is followed by its width and decimals.
_SPSS = {
    "[AEJS]?DATE|QYR|MOYR|WKYR": Clock(_DATE, partial(_elapsed, _SECOND, _1582)),
    "DATETIME|YMDHMS": Clock(_DATETIME, partial(_elapsed, _SECOND, _1582)),
    "[DM]?TIME": Clock(_DURATION, _SECONDS),
}
_SAS = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|(?:[EB]|IS)8601(?:D[TNXZ]|LX)|NLDATM\w*?"
    r"|[A-Z]{3}DFDT": Clock(_DATETIME, partial(_elapsed, _SECOND, _1960)),
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MON(?:NAME|TH|YY)|QTRR?|YEAR|YYMON|WEEK(?:DAY|DAT[EX]|[UVW])|WORDDAT[EX]"
    r"|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(?:[EB]|IS)8601DA|NLDATE\w*?|MINGUO|NENGO"
    r"|[A-Z]{3}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)": Clock(_DATE, partial(_elapsed, DAY, _1960)),
    "TOD|TIMEAMPM|NLTIM(?:E|AP)|(?:[EB]|IS)8601(?:T[MXZ]|LZ)": Clock(pl.Time(), _SECONDS),
    "TIME|HHMM|HOUR|MMSS": Clock(_DURATION, _SECONDS),
}


def clock_of(format: str, shown: str) -> Clock | None:
    """None if a column with this display format holds plain numbers."""
    clocks = {"Stata": _STATA, "SPSS": _SPSS}.get(format, _SAS)
    name = shown if format == "Stata" else shown.upper().rstrip("0123456789. ")
    return next((clock for pattern, clock in clocks.items() if re.fullmatch(pattern, name)), None)
