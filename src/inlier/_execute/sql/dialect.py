"""What the shared SQL needs from an engine."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol
from zoneinfo import ZoneInfo

from inlier._domains.value_type import ValueType

# How an engine holds a code. "wide" is an integer past 64 bits, and "decimal" has no fixed scale.
Storage = Literal["float", "integer", "wide", "decimal", "bytes"]
Shipment = Mapping[str, tuple[Storage, Sequence[Any]]]  # columns to send to an engine

_OFFSET = re.compile(r"(<.*>|[A-Z]*)(?P<sign>[+-]?)(?P<hours>[01]?\d)(:?(?P<minutes>[0-5]\d))?(:00)?")


def storage_of(value_type: ValueType) -> Storage:
    if value_type.kind == "number":
        return "float"
    if value_type.kind == "decimal" and value_type.precision is None:
        return "decimal"
    limits = value_type.limits()
    if limits is None:
        return "bytes"
    return "integer" if limits[0] >= -(2**63) and limits[1] < 2**63 else "wide"


class SqlColumn(NamedTuple):
    """A column as SQL expressions. Each is null where the cell is missing, and no cell makes one raise."""

    value_type: ValueType
    # Sorts as the column does. A time past the type's limits stays past them; text is not yet cut.
    code: str
    # The cell as a string, if it is text, a label or a decimal.
    text: str | None = None


class Dialect(ABC):
    """The SQL on which engines differ. Every argument and result is an expression."""

    name: str
    types: Mapping[Storage, str]
    string = "VARCHAR"
    random = "random()"
    fence = ""  # ends a subquery whose expressions are to be computed once for each row
    composes = True
    rescans = False  # whether three filtered scans cost less than one that groups every row

    @abstractmethod
    def trimmed(self, text: str) -> str:
        """A string less `keys.BLANKS` at both ends, whatever its collation; null if nothing is left."""

    def composed(self, text: str) -> str:
        """A string in Unicode's NFC, if the engine `composes`."""
        return text

    def tidied(self, text: str) -> str:
        """A string as `keys.canonical_cell` gives it."""
        return self.trimmed(self.composed(text))

    @abstractmethod
    def utf8(self, text: str) -> str:
        """The bytes of a string."""

    @abstractmethod
    def decoded(self, data: str) -> str:
        """The string whose bytes `utf8` gave."""

    @abstractmethod
    def cut(self, data: str) -> str:
        """The first MAX_BYTES bytes."""

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """Whether a string matches a regular expression that has no backslash or quote."""

    @abstractmethod
    def hashed(self, *parts: str) -> str:
        """A sortable hash of the parts, of which the first is a secret."""

    @abstractmethod
    def word(self, hashed: str) -> str:
        """32 bits of a hash, as an integer that is not negative."""

    def fraction(self, hashed: str) -> str:
        """A hash as a float that is at least 0 and less than 1."""
        return f"({self.word(hashed)} / {self.number(2**32)})"

    def number(self, constant: float) -> str:
        """One of our own constants, as a float."""
        return f"CAST('{constant!r}' AS {self.types['float']})"

    @abstractmethod
    def quotient(self, dividend: str, divisor: str) -> str:
        """Exact division of wide integers."""

    @abstractmethod
    def wall_clock(self, instant: str, zone: str) -> str:
        """Seconds since 1970 on the clocks of an IANA zone, given those of UTC in the years 1 to 9999."""

    @abstractmethod
    def divided(self, dividend: str, divisor: int | str) -> str:
        """Division of a 64-bit integer, rounded toward zero."""

    def floored(self, dividend: str, divisor: int) -> str:
        """Division of a 64-bit integer, rounded down."""
        borrow = f"CASE WHEN ({dividend}) % {divisor} < 0 THEN 1 ELSE 0 END"
        return f"({self.divided(f'({dividend})', divisor)} - {borrow})"

    def sealed(self, relation: str, spare_name: str) -> str:
        """The same relation, into which no filter is pushed."""
        return relation

    @abstractmethod
    def nearest_float(self, numeral: str) -> str:
        """The float that a numeral rounds to: infinite if too large, and zero if too small."""

    def truncated(self, number: str) -> str:
        """A float below 2**63 in size, rounded toward zero."""
        return f"CAST(trunc({number}) AS BIGINT)"

    def canonical(self, number: str) -> str:
        """`scalars.canonical_decimal`, where the engine has decimals of no fixed scale."""
        return number

    def checksum(self, code: str) -> str:
        """An aggregate that adds up over parts of the rows, where an engine's copy of them could change."""
        return "0"


class Statement(Protocol):
    """One query in the making. Data reaches the engine through `value` and `table`, never as SQL text."""

    def value(self, value: Any, storage: Storage) -> str:
        """An expression for one bound value."""

    def table(self, columns: Shipment) -> str:
        """A relation of these columns, to be given an alias."""

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        """Run the query. A failure is a `ReleaseFailed` that quotes no cell."""

    def packed(self, columns: Mapping[str, Storage]) -> str:
        """One aggregate of all the rows of these columns of floats or integers."""

    def unpack(self, query: str, columns: Mapping[str, Storage]) -> list[tuple[Any, ...]]:
        """Like `fetch`, where the last cell is `packed`. It comes as a list of writable arrays."""


def clamp(expression: str, lower: object, upper: object) -> str:
    """Clamp a value that may be null, which `least` and `greatest` would turn into a bound."""
    tests = [
        f"WHEN {expression} {sign} {bound} THEN {bound}"
        for sign, bound in (("<", lower), (">", upper))
        if bound is not None
    ]
    return f"CASE {' '.join(tests)} ELSE {expression} END" if tests else expression


def unordered(name: str, engine_type: object) -> TypeError:
    return TypeError(
        f"column {name!r} has the type {engine_type}, which inlier cannot read: "
        "cast it to a number, a date, a timestamp or text"
    )


def known_zone(name: str, *, posix: bool = False) -> str:
    """The session's time zone as an IANA name or an offset, or else UTC. POSIX counts hours westward."""
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        if not (offset := _OFFSET.fullmatch(name)):
            return "UTC"
        sign = "+" if (offset["sign"] == "-") == posix else "-"
        return f"{sign}{offset['hours']:0>2}:{offset['minutes'] or '00'}"
    return "UTC" if name == "Etc/UTC" else name
