"""Numbers as people write them. Each cell is read alone, given the column's decimal mark."""

from collections.abc import Callable
from functools import cache

import polars as pl

from inlier._domains.scalars import to_code
from inlier._domains.value_type import ValueType
from inlier._readers.files.words import narrowed
from inlier._readers.memory.polars_codes import only

_SPACES = " \u00a0\u202f\u2009"
_MINUSES = "-\u2212\u2013"
_SIGNS = "$€£¥₹₩₽₺₪₫₴₦₱฿￥"
_CODES = (
    "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN ZAR KRW RUB TRY SGD HKD "
    "US$ CA$ AU$ NZ$ HK$ C$ A$ R$ S$ kr. kr Kč zł Ft Fr. Rs. Rs"
)
CURRENCIES = [*_CODES.split(), *_SIGNS]
# Excel's accounting format shows zero as a currency sign and a dash.
_ACCOUNTING_ZERO = rf"^(?:[{_SIGNS}]\s*-|-\s*[{_SIGNS}])$"
# Longer numerals that overflow are junk, not a way to write infinity.
_LONGEST_INFINITY = 1000


@cache
def _grammar(mark: str) -> str:
    other, point = (",", r"\.") if mark == "." else (r"\.", ",")
    grouped = "|".join(f"(?:{group}[0-9]{{3}})+" for group in (other, f"[{_SPACES}]", "['’]"))
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouped}){lakhs})"
    digits = f"(?:{whole}(?:{point}[0-9]+)?|{point}[0-9]+)"
    gap, sign = f"[{_SPACES}]*", f"[{_MINUSES}+]"
    currency = "(?:" + "|".join(pl.escape_regex(each) for each in CURRENCIES) + ")"
    before, after = f"(?:{currency}{gap})?", f"(?:{gap}(?:{currency}|%))?"
    forms = (
        f"'?{sign}?(?:{digits}|[0-9]+{point})(?:[eE]{sign}?[0-9]+)?",
        f"(?:{sign}{gap})?{before}{digits}{after}",
        f"{currency}{gap}{sign}{gap}{digits}",
        rf"{before}\({gap}{before}{digits}{after}{gap}\){after}",
        f"{before}{digits}{gap}[{_MINUSES}]{after}",
        f"{before}{whole}{point}[{_MINUSES}]{after}",  # 12,- is twelve
        f"{sign}?(?:(?i-u:inf|infinity)|∞)",
    )
    return f"^(?:{'|'.join(forms)})$"


@cache
def _spellings(mark: str) -> dict[str, str]:
    dropped = [
        *CURRENCIES,
        *(mark + minus for minus in _MINUSES),
        *_SPACES,
        *"'’)",
        "," if mark == "." else ".",
    ]
    changed = {"(": "-", "%": "e-2", "∞": "inf"} | dict.fromkeys(_MINUSES[1:], "-")
    return dict.fromkeys(dropped, "") | changed | ({",": "."} if mark == "," else {})


def numerals(cells: pl.Series, mark: str) -> pl.Series:
    """Each trimmed cell as a plain numeral, such as -1234.5e-2, or null."""
    cell, spellings = pl.col("cell"), _spellings(mark)
    plain = cell.str.replace_many(list(spellings), list(spellings.values()), leftmost=True)
    zero = pl.when(cell.str.contains(_ACCOUNTING_ZERO)).then(pl.lit("0"))
    numeral = pl.when(cell.str.contains(_grammar(mark))).then(plain).otherwise(zero)
    query = narrowed(cells).to_frame("cell").lazy().select(numeral)
    found = query.collect(engine="streaming").to_series()
    if found.str.ends_with("-").any() or found.str.ends_with("-e-2").any():
        found = found.str.replace(r"^(.*)-(e-2)?$", "-${1}${2}")
    return found


def floats(cells: pl.Series, mark: str) -> pl.Series:
    """Each trimmed cell as the nearest float, or null."""
    if mark == ".":
        values = cells.cast(pl.Float64, strict=False).fill_nan(None)
        values = _completed(values, cells, lambda rest: _amounts(rest, mark))
    else:
        values = _amounts(cells, mark)
    values = _completed(values, cells, lambda rest: numerals(rest, mark).cast(pl.Float64, strict=False))
    if (infinite := values.is_infinite()).any():
        values = only(values, ~infinite | (cells.str.len_bytes() <= _LONGEST_INFINITY))
    return values


def _completed(values: pl.Series, cells: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The values, with `read` tried on just the cells that have none yet."""
    if values.null_count() == cells.null_count():
        return values
    places = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(places, read(cells.gather(places)))


def _amounts(cells: pl.Series, mark: str) -> pl.Series:
    """A quicker way for the commonest forms, such as -$1,234.50: all but digits, sign and mark can go."""
    group, point = (",", r"\.") if mark == "." else (r"\.", ",")
    digits = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:[{_SPACES}][0-9]{{3}})+))"
    pattern = f"^-?(?:[{_SIGNS}] ?)?{digits}(?:{point}[0-9]+)?(?:[{_SPACES}]?[{_SIGNS}])?$"
    lines = only(cells, cells.str.contains(pattern)).fill_null("").str.join("\n").cast(pl.Binary).item()
    others = bytes(set(range(256)) - set(f"0123456789-\n{mark}".encode()))
    plain = b"value\n%b\n" % lines.translate(bytes.maketrans(b",", b"."), others)
    values = pl.read_csv(plain, schema={"value": pl.Float64}, quote_char=None).to_series()
    return values.head(len(cells))


def uncensored(cells: pl.Series) -> pl.Series:
    """Trimmed cells such as <0.5 and 90+ as their limits, and the others as they are."""
    return cells.str.replace_all(r"^[<>≤≥][<>≤≥=\s]*|([0-9])[\s+]*\+$", "${1}")


def units(cells: pl.Series) -> set[str]:
    """The currency and per cent signs among these numbers, with "" for a number that has none."""
    return set(cells.str.extract(f"([%{_SIGNS}])").fill_null("").unique())


def whole_only(plain: pl.Series) -> pl.Series:
    """The numerals that are integers. Any with a point or exponent is judged exactly, never as a float."""
    plain = plain.str.replace(r"\.0*$", "")
    doubtful = plain.filter(plain.str.contains(r"[^-+0-9]")).unique()
    broken = [text for text in doubtful if to_code(text, ValueType("integer")) is None]
    return only(plain, ~plain.is_in(broken)) if broken else plain
