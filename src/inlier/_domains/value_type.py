"""The public type of a column, and the codes that stand for its values.

Sources and mechanisms exchange *codes*: plain Python values that sort as the column does.

    kind                    code
    number                  float (narrower floats widened exactly); never NaN or -0.0
    integer                 int
    decimal with a scale    int, the value times 10**scale
    decimal without one     Decimal, rounded by `scalars.canonical_decimal`
    date                    int, days since 1970-01-01
    datetime                int, ticks of `unit` since 1970-01-01 (UTC if zoned)
    time                    int, microseconds since midnight
    duration                int, ticks of `unit`
    text, bytes             bytes (text as UTF-8), cut to MAX_BYTES even inside a character
    category                int, the index in `categories`
"""

from dataclasses import dataclass
from datetime import tzinfo
from decimal import Decimal
from typing import Any, Literal, get_args

Kind = Literal[
    "number", "integer", "decimal", "date", "datetime", "time", "duration", "text", "bytes", "category"
]
TimeUnit = Literal["s", "ms", "us", "ns"]
# float, int, Decimal or bytes: one of them throughout a column.
Code = Any

DECLARABLE_KINDS: tuple[Kind, ...] = tuple(kind for kind in get_args(Kind) if kind != "category")
NUMERIC_KINDS: tuple[Kind, ...] = ("number", "integer", "decimal")
TEMPORAL_KINDS: tuple[Kind, ...] = ("date", "datetime", "time", "duration")
MEASURABLE_KINDS = (*NUMERIC_KINDS, *TEMPORAL_KINDS)
MAX_BYTES = 1 << 20
MAX_INTEGER_DIGITS = 10_000
DECIMAL_DIGITS = 50
DIGITS_IN_128_BITS = 38
DECIMAL_MAX_EXPONENT = 999
TICKS_PER_SECOND: dict[TimeUnit, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # 0001-01-01 and 9999-12-31
_INT64_MAX = 2**63 - 1
_LARGEST_INTEGER = 10**MAX_INTEGER_DIGITS - 1
_LARGEST_DECIMAL = Decimal((0, (9,) * DECIMAL_DIGITS, DECIMAL_MAX_EXPONENT + 1 - DECIMAL_DIGITS))


@dataclass(frozen=True)
class ValueType:
    """Fixed before any value is read. The defaults are those of a list, which has no dtype."""

    kind: Kind
    bits: int | None = None  # number: 16, 32 or 64 (None is 64); integer: its width, None for Python ints
    signed: bool = True
    precision: int | None = None  # decimal: digits in all and after the point, or None for both
    scale: int | None = None
    unit: TimeUnit = "us"
    zone: str | tzinfo | None = None  # datetime: an IANA name, "+05:30" or a tzinfo; None is naive
    categories: tuple[Any, ...] = ()

    def limits(self) -> tuple[Code, Code] | None:
        """The least and greatest code, where values are clamped; None for floats, text and bytes."""
        if self.kind == "integer":
            if self.bits is None:
                return -_LARGEST_INTEGER, _LARGEST_INTEGER
            least = -(1 << self.bits - 1) if self.signed else 0
            return least, least + (1 << self.bits) - 1
        if self.kind == "decimal":
            if self.precision is None:
                return _LARGEST_DECIMAL.copy_negate(), _LARGEST_DECIMAL
            return 1 - 10**self.precision, 10**self.precision - 1
        if self.kind == "date":
            return _FIRST_DAY, _LAST_DAY
        if self.kind == "datetime":
            day = 86_400 * TICKS_PER_SECOND[self.unit]
            # A day's margin, so that every instant's local time is within the limits too.
            margin = 0 if self.zone is None else day
            first, last = max(_FIRST_DAY * day, -_INT64_MAX), min((_LAST_DAY + 1) * day - 1, _INT64_MAX)
            return first + margin, last - margin
        if self.kind == "time":
            return 0, 86_400 * 10**6 - 1
        if self.kind == "duration":
            longest = min(_INT64_MAX, _INT64_MAX * TICKS_PER_SECOND[self.unit] // 10**6)
            return -longest, longest
        if self.kind == "category":
            return 0, len(self.categories) - 1
        return None


BOOLEAN = ValueType("category", categories=(False, True))
