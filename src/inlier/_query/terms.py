"""The terms of a record plan. Each looks at one row, cannot fail on it, and is null where it has no value.

A `CellRead` is a column as it was read. Every other term has a `type`:

    integer   from -LARGEST to LARGEST
    float     64 bits, never NaN
    text      UTF-8, compared as bytes
    truth     true or false

A term is null if any of its operands is, except `IsNull` and `Logic`. Every executor gives the same value,
to the last bit. Units, kinds and literals are the binder's business: nothing here knows of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import ClassVar, Literal

from inlier._domains.value_type import Code, Kind
from inlier._query.groups import Naming

Type = Literal["integer", "float", "text", "truth"]
Comparator = Literal["=", "<>", "<", "<=", ">", ">="]

LARGEST = 2**63 - 1
# The sum, product or quotient of two floats of these sizes can neither overflow nor underflow.
TINY, HUGE = 1e-150, 1e150


@dataclass(frozen=True)
class Read:
    """A cell of the column with exactly this name.

    value: its code, read as `kind` or else as the column's own kind.
    key: its text, as `keys.canonical_cell` gives it.
    id: something that is equal exactly where the tidied ids are.

    The only `kind` of a key or an id is "text", which keeps 7.0 apart from 7.
    """

    name: str
    role: Literal["value", "key", "id"]
    kind: Kind | None = None
    # What a value with no `kind` is, where the source has no types and may not detect them.
    assumed: Kind = field(default="number", compare=False)


@dataclass(frozen=True)
class Masked:
    """The read, but null where it is one of `missing`.

    These are codes for a value, compared after clamping to the type's limits, and spellings for a key.
    A key with no type, which no engine has, is first respelled as `aliases` says: (from, to).
    """

    read: Read
    missing: tuple[Code, ...]
    aliases: tuple[tuple[str, str], ...] = ()


CellRead = Read | Masked


@dataclass(frozen=True)
class Operand:
    """A cell as something to compute with.

    integer: a value's code, if that is an int: clamped to the type's limits, then null beyond LARGEST.
    float: the float nearest to a value that is a number, an integer or a decimal, as `kind="number"` reads
        it. A narrower float is widened exactly.
    text: a key, or a value, of a column of text, tidied as a key is; null if nothing is left.
    """

    cell: CellRead
    type: Literal["integer", "float", "text"]


@dataclass(frozen=True)
class Constant:
    """An int, a float, bytes for text, a bool, or None. It reaches an engine as data."""

    value: int | float | bytes | None
    type: Type


@dataclass(frozen=True)
class Cast:
    """An integer as the nearest float, or a truth as the integer 0 or 1."""

    term: "Scalar"
    type: Literal["integer", "float"]


@dataclass(frozen=True)
class Arithmetic:
    """Both operands have the `type` of the result.

    integer: + - * are exact, and null beyond LARGEST. // and % round down, as Python's do, and their right
        operand is a positive `Constant`.
    float: + - * / are IEEE 754's, rounded once, and x / 0 is null. Each operand is zero or from TINY to HUGE
        in size. The result may be -0.0, and the binder always wraps it in `Tamed`.
    """

    operator: Literal["+", "-", "*", "/", "//", "%"]
    left: "Scalar"
    right: "Scalar"
    type: Literal["integer", "float"]


@dataclass(frozen=True)
class Tamed:
    """A float, but null if its size is above HUGE, and +0.0 if it is below TINY."""

    term: "Scalar"
    type: ClassVar[Type] = "float"


@dataclass(frozen=True)
class Within:
    """An integer, but null outside `least` to `greatest`."""

    term: "Scalar"
    least: int
    greatest: int
    type: ClassVar[Type] = "integer"


@dataclass(frozen=True)
class Months:
    """12 * year + month - 1, on the Gregorian calendar, of a day since 1970 within the years 1 to 9999."""

    term: "Scalar"
    type: ClassVar[Type] = "integer"


@dataclass(frozen=True)
class WallClock:
    """Seconds since 1970 in UTC, plus the offset that `zone` has at that instant.

    The instant is from 0001-01-02 to 9999-12-30. `zone` is that of a column's type, and is never a fixed
    offset, which the binder adds itself.
    """

    term: "Scalar"
    zone: object
    type: ClassVar[Type] = "integer"


@dataclass(frozen=True)
class Band:
    """How many of `cuts` are at or below an integer or a float. They are of its type, and never decrease."""

    term: "Scalar"
    cuts: tuple[int, ...] | tuple[float, ...]
    type: ClassVar[Type] = "integer"


@dataclass(frozen=True)
class Compare:
    """Two integers, two floats or two texts."""

    operator: Comparator
    left: "Scalar"
    right: "Scalar"
    type: ClassVar[Type] = "truth"


@dataclass(frozen=True)
class Among:
    """Whether an integer, a float or a text is one of `values`: at least one, and all of its type."""

    term: "Scalar"
    values: tuple[int | float | bytes, ...]
    type: ClassVar[Type] = "truth"


@dataclass(frozen=True)
class OneOf:
    """Whether a key has one of these spellings. There may be none, and then only a null key is not false."""

    key: CellRead
    spellings: tuple[str, ...]
    type: ClassVar[Type] = "truth"


@dataclass(frozen=True)
class IsNull:
    """Never null itself."""

    term: "CellRead | Scalar"
    type: ClassVar[Type] = "truth"


@dataclass(frozen=True)
class Not:
    term: "Scalar"
    type: ClassVar[Type] = "truth"


@dataclass(frozen=True)
class Logic:
    """As in SQL: false and null is false, and true or null is true. There are at least two terms."""

    operator: Literal["and", "or"]
    terms: tuple["Scalar", ...]
    type: ClassVar[Type] = "truth"


@dataclass(frozen=True)
class Named:
    """An integer or a float as a key. Rows are grouped by the number, and `naming` spells it."""

    term: "Scalar"
    naming: Naming


Numeric = Operand | Constant | Cast | Arithmetic | Tamed | Within | Months | WallClock | Band
Scalar = Numeric | Compare | Among | OneOf | IsNull | Not | Logic
# In a plan: the value and the weight are cells, or integers or floats that are codes of their type; each of
# `keep` is a truth; each of `by`, and the label, is a cell read as a key or is `Named`; the unit is a `Read`.
Term = CellRead | Scalar | Named


def walk(term: Term) -> Iterator[Term]:
    """A term, and then each of its operands in the same way."""
    yield term
    for part in (
        term.terms if isinstance(term, Logic) else (getattr(term, each.name) for each in fields(term))
    ):
        if isinstance(part, Term):
            yield from walk(part)


def reads_of(term: Term) -> Iterator[Read]:
    return (part for part in walk(term) if isinstance(part, Read))
