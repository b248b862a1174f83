"""Dates, times and durations as people write them. Each cell is read alone, given the column's date order."""

from functools import partial

import polars as pl

from inlier._readers.files.words import narrowed
from inlier._readers.memory.polars_codes import by_distinct_value, only

DAY = 86_400_000_000  # all arithmetic is in microseconds
# The cells whose reading depends on the order of day and month, and those among them with a short year.
NEEDS_ORDER = r"^\D*\d{1,2}\D+\d{1,2}\D+\d{2}"
HAS_FULL_YEAR = r"^(?:[^:]*[^:\d])?\d{4}(?:\D|$)|^\d{5}| \d{4}$"

_MONTH_NAMES = (
    "january januar jänner janvier janv enero ene gennaio gen januari janeiro jan",
    "february februar février févr fevrier febrero febbraio februari fevereiro fev feb",
    "march märz mär mrz mars marzo maart mrt março mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio mag mei maio",
    "june juni juin junio giugno giu junho jun",
    "july juli juillet juil julio luglio lug julho jul",
    "august août aout agosto ago augustus aug",
    "september septembre septiembre settembre setembro set sept sep",
    "october oktober okt octobre octubre ottobre ott outubro out oct",
    "november novembre noviembre novembro nov",
    "december dezember dez décembre déc decembre diciembre dic dicembre dezembro dec",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_ISO = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,9})?(?:Z|[+-][0-9]{2}:[0-9]{2})?)?$"
)
# Beyond English only in full, since mar is both Tuesday and March.
_WEEKDAY = (
    "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag"
    "|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche|lunes|martes|miércoles|jueves|viernes|s[áa]bado|domingo"
    "|(?:lune|marte|mercole|giove|vener)dì|sabato|domenica|(?:maan|dins|woens|donder|vrij|zater|zon)dag"
    "|(?:segunda|terça|quarta|quinta|sexta)-feira"
)
_GAP = r"(?:[-/.,\s]+(?:(?:de|of) )?)"
_WRITTEN = (
    rf"^(?:(?:{_WEEKDAY})\.?,?\s+)?"
    rf"(?P<a>[0-9]{{1,4}}|\p{{L}}+)(?:st|nd|rd|th|er)?{_GAP}"
    rf"(?P<b>[0-9]{{1,2}}|\p{{L}}+)(?:st|nd|rd|th)?{_GAP}(?P<c>[0-9]{{1,4}})\.?"
    r"(?:(?:[t:]|,?\s+(?:at )?)(?P<hour>[0-9]{1,2})[:h](?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]{1,9}))?)?\s*(?:(?P<half>[ap])\.?m\.?|uhr)?\s*"
    r"(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+−])(?P<hours>[0-9]{1,2})(?::?(?P<minutes>[0-9]{2}))?)?)?$"
)
_MAY_BE_WRITTEN = r"\d\D+\d{1,4}\D+\d|\d{5}|\p{L}{3}.*\d.*\d"
SERIAL = r"^[0-9]{5}(?:[.,][0-9]+)?$"
_SERIAL_OF_1970 = 25_569
_POSIX_LATEST_YEAR = 2068

_COUNT = r"[0-9]{1,15}"
_DURATIONS = (
    rf"^(?P<sign>-)?p(?:(?P<w>{_COUNT})w)?(?:(?P<d>{_COUNT})d)?"
    rf"(?:t(?:(?P<h>{_COUNT})h)?(?:(?P<m>{_COUNT})m)?(?:(?P<s>{_COUNT})(?:[.,](?P<f>[0-9]+))?s)?)?$",
    # As Python and pandas print them, "-1 day, 23:00:00" is minus one hour.
    rf"^(?:(?P<d>-?{_COUNT}) days?,? \+?|(?P<sign>-))?"
    rf"(?P<h>{_COUNT}):(?P<m>[0-5][0-9])(?::(?P<s>[0-5][0-9])(?:[.,](?P<f>[0-9]+))?)?$",
    rf"^(?P<sign>-)?(?:(?P<w>{_COUNT}) ?w(?:eeks?)?,? ?)?(?:(?P<d>{_COUNT}) ?d(?:ays?)?,? ?)?"
    rf"(?:(?P<h>{_COUNT}) ?h(?:ours?|rs?)?,? ?)?(?:(?P<m>{_COUNT}) ?min(?:ute)?s?,? ?)?"
    rf"(?:(?P<s>{_COUNT})(?:\.(?P<f>[0-9]+))? ?s(?:ec(?:ond)?s?)?)?$",
)
# Two parts are minutes and seconds if they are declared to be, or if a fraction follows.
_MINUTES_SECONDS = rf"^(?P<sign>-)?(?P<m>{_COUNT}):(?P<s>[0-5][0-9])(?:[.,](?P<f>[0-9]+))?$"
CLOCK_FORMS = {
    "short": r"^-?\d+:\d\d$",
    "long": r"^-?\d+:\d\d[:.,]",
    "past a day": r"^-?(?:2[4-9]|[3-9][0-9]|[0-9]{3,}):\d\d$",
}
_SECONDS_IN = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}


def moments(cells: pl.Series, order: str | None, latest_year: int | None = None) -> pl.DataFrame:
    """For each trimmed cell, `local` time since 1970 (null if it is no date) and `offset` (null if none).

    With no order, no date such as 03/04/2024 is read. Two-digit years go up to `latest_year`.
    """
    iso = cells.str.contains(_ISO)
    if iso.any():
        found = _iso(cells if iso.all() else only(cells, iso))
    else:
        found = pl.DataFrame(schema={"local": pl.Int64, "offset": pl.Int64}).clear(len(cells))
    # Dates repeat, so the slow grammar sees each spelling once.
    others = only(cells, ~iso & (cells.str.len_bytes() < 100)).to_frame("cell")
    distinct = others.drop_nulls().unique().filter(pl.col("cell").str.contains(_MAY_BE_WRITTEN))
    if distinct.is_empty():
        return found
    written = others.join(
        distinct.hstack(_written(narrowed(distinct["cell"]), order, latest_year or _POSIX_LATEST_YEAR)),
        on="cell",
        how="left",
        maintain_order="left",
    )
    return pl.DataFrame({name: found[name].fill_null(written[name]) for name in found.columns})


def _whole(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Int64, strict=False)


def _microseconds(fraction: pl.Expr) -> pl.Expr:
    return _whole(fraction.str.slice(0, 6).str.pad_end(6, "0")).fill_null(0)


def _iso(cells: pl.Series) -> pl.DataFrame:
    cell = pl.col("cell")
    places = {"year": (0, 4), "month": (5, 2), "day": (8, 2)}
    parts = {name: _whole(cell.str.slice(*place)) for name, place in places.items()}
    if not (cells.str.len_bytes() > 10).any():
        nothing = dict.fromkeys(("hour", "minute", "second", "micro", "offset"), pl.lit(None, pl.Int64))
        return _combined(cells.to_frame("cell").lazy().select(**parts, **nothing))
    places = {"hour": (11, 2), "minute": (14, 2), "second": (17, 2)}
    parts |= {name: _whole(cell.str.slice(*place)) for name, place in places.items()}
    rest, sign = cell.str.slice(19), cell.str.slice(-6, 1)
    has_offset = (rest.str.len_bytes() >= 6) & sign.is_in(["+", "-"])
    offset = _offset(sign, _whole(cell.str.slice(-5, 2)), _whole(cell.str.slice(-2)))
    fraction = pl.when(has_offset).then(rest.str.head(-6)).otherwise(rest.str.strip_suffix("Z")).str.slice(1)
    parts["micro"] = _microseconds(fraction)
    parts["offset"] = pl.when(has_offset).then(offset).when(cell.str.ends_with("Z")).then(0)
    return _combined(cells.to_frame("cell").lazy().select(**parts))


def _offset(sign: pl.Expr, hours: pl.Expr, minutes: pl.Expr) -> pl.Expr:
    length = pl.when(minutes < 60).then(hours * 60 + minutes).otherwise(24 * 60) * 60_000_000
    return pl.when(sign == "+").then(length).otherwise(-length)


def _written(cells: pl.Series, order: str | None, latest_year: int) -> pl.DataFrame:
    text = (
        cells.str.to_lowercase()
        .str.replace(r"^([0-9]{8})t([0-9]{2})([0-9]{2})([0-9]{2})", "${1}t${2}:${3}:${4}")
        .str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})($|[t ])", "${1}-${2}-${3}${4}")
        .str.replace(r"^([0-9]{1,2})([a-z]{3})([0-9]{2})", "${1}-${2}-${3}")  # 31JAN2024, from SAS and Stata
        .str.replace(r"^([a-z]{3} [a-z]{3} +[0-9]{1,2}) (.+) ([0-9]{4})$", "${1} ${3} ${2}")  # C's ctime
        .str.replace(r"( [0-9]{2})\.([0-9]{2})\.([0-9]{2}[.0-9]* [ap]m)$", "${1}:${2}:${3}")  # from Oracle
    )
    a, b, c, half = pl.col("a"), pl.col("b"), pl.col("c"), pl.col("half")
    roles = (
        pl.when(_whole(a).is_null())
        .then(pl.lit("mdy"))
        .when((a.str.len_bytes() == 4) | ((c.str.len_bytes() <= 2) & (order == "ymd")))
        .then(pl.lit("ymd"))
        .when(_whole(b).is_null())
        .then(pl.lit("dmy"))
        .otherwise(pl.lit(order, pl.String))
    )

    def part(dmy: pl.Expr, mdy: pl.Expr, ymd: pl.Expr) -> pl.Expr:
        return pl.when(roles == "dmy").then(dmy).when(roles == "mdy").then(mdy).when(roles == "ymd").then(ymd)

    year, month, day, hour = part(c, c, a), part(b, a, b), part(a, b, c), _whole(pl.col("hour"))
    short_year = latest_year - (latest_year - _whole(year)) % 100
    afternoon = pl.when(hour.is_between(1, 12)).then(hour % 12 + 12 * (half == "p")).otherwise(24)
    offset = _offset(pl.col("sign"), _whole(pl.col("hours")), _whole(pl.col("minutes")).fill_null(0))
    digits = year.str.len_bytes()
    found = _combined(
        text.str.extract_groups(_WRITTEN)
        .struct.unnest()
        .lazy()
        .select(
            year=pl.when(digits == 4).then(_whole(year)).when(digits == 2).then(short_year),
            month=pl.when(month.str.len_bytes() <= 2)
            .then(_whole(month))
            .otherwise(month.replace_strict(MONTHS, default=None, return_dtype=pl.Int64)),
            day=pl.when(day.str.len_bytes() <= 2).then(_whole(day)),
            hour=pl.when(half.is_null()).then(hour).otherwise(afternoon),
            minute=_whole(pl.col("minute")),
            second=_whole(pl.col("second")),
            micro=_microseconds(pl.col("fraction")),
            offset=pl.when(pl.col("sign").is_not_null())
            .then(offset)
            .when(pl.col("utc").is_not_null())
            .then(0),
        )
    )
    # Excel counts days, and keeps a time to the millisecond.
    serial = only(cells, cells.str.contains(SERIAL)).str.replace(",", ".").cast(pl.Float64)
    from_serial = ((serial - _SERIAL_OF_1970) * 86_400_000).round().cast(pl.Int64) * 1000
    return found.with_columns(found["local"].fill_null(from_serial))


def _combined(parts: pl.LazyFrame) -> pl.DataFrame:
    year, month, day, offset = (pl.col(name) for name in ("year", "month", "day", "offset"))
    hour, minute, second, micro = (
        pl.col(name).fill_null(0) for name in ("hour", "minute", "second", "micro")
    )
    # Polars raises on 30 February, so it is given only the first of a real month.
    first = pl.date(pl.when(year >= 1).then(year), pl.when(month.is_between(1, 12)).then(month), 1)
    valid = day.is_between(1, first.dt.days_in_month())
    valid &= (hour < 24) & (minute < 60) & (second < 60) & (offset.fill_null(0).abs() < DAY)
    local = (first.cast(pl.Int64) + day - 1) * DAY + ((hour * 60 + minute) * 60 + second) * 1_000_000 + micro
    query = parts.select(local=pl.when(valid).then(local), offset=pl.when(valid).then(offset.cast(pl.Int64)))
    return query.collect(engine="streaming")


def durations(cells: pl.Series, clock: str | None = None) -> pl.Series:
    """Each trimmed cell's length in microseconds, or null."""
    return by_distinct_value(only(cells, cells.str.len_bytes() < 100), partial(_lengths, clock))


def _lengths(clock: str | None, cells: pl.Series) -> pl.Series:
    # A bare m is minutes only beside hours or seconds: alone it may be metres, months or millions.
    text = (
        narrowed(cells)
        .str.to_lowercase()
        .str.replace(r"^([^p]*h ?[0-9]+ ?)m\b|^(-?[0-9]+ ?)m( ?[0-9])", "${1}${2}min${3}")
    )
    patterns = (_MINUTES_SECONDS, *_DURATIONS) if clock == "m:ss" else (*_DURATIONS, _MINUTES_SECONDS)
    return pl.select(pl.coalesce([_duration(text, pattern) for pattern in patterns])).to_series()


def _duration(text: pl.Series, pattern: str) -> pl.Series:
    parts = text.str.extract_groups(pattern).struct.unnest()
    units = [unit for unit in _SECONDS_IN if unit in parts.columns]
    seconds = pl.sum_horizontal(_whole(pl.col(unit)).cast(pl.Int128) * _SECONDS_IN[unit] for unit in units)
    length = (seconds * 1_000_000 + _microseconds(pl.col("f"))).clip(1 - 2**63, 2**63 - 1).cast(pl.Int64)
    signed = pl.when(pl.col("sign").is_null()).then(length).otherwise(-length)
    return parts.select(pl.when(pl.any_horizontal(pl.col(units).is_not_null())).then(signed)).to_series()
