"""Long values as the prefix method sees them: byte strings that sort as the values do."""

from typing import NamedTuple, Protocol

from inlier._domains.domain import Domain
from inlier._domains.space import Space
from inlier._domains.strings import StringDomain
from inlier._domains.value_type import MAX_BYTES, MAX_INTEGER_DIGITS, Code, ValueType

_INTEGER_BYTES = (2 * 10**MAX_INTEGER_DIGITS).bit_length() // 8 + 1
_INTEGER_OFFSET = 1 << 8 * _INTEGER_BYTES - 1


class Point(NamedTuple):
    """A value, and one of the equal slots in its span."""

    code: Code
    slot: int


class Shape(NamedTuple):
    """The tree of keys. Tests shrink it until they can follow every path."""

    longest: int  # symbols in a key, at most
    radix: int = 256
    slot_symbols: int = 4
    rarity_bits: int = 28  # a cut weighs 2**-rarity_bits of the prior

    @property
    def slots(self) -> int:
        return int(self.radix**self.slot_symbols)


class Keys(Protocol):
    shape: Shape
    # Lengths at which to cut the records, tried in turn. The last is `shape.longest`, which cuts nothing.
    limits: tuple[int, ...]
    # Codes where the answers must stop short of the domain's ends.
    lower: Code | None
    upper: Code | None

    def domain(self, limit: int) -> Domain:
        """The prior, on keys of at most `limit` symbols. Its size divides that for a higher limit."""

    def key(self, code: Code) -> bytes: ...

    def first_from(self, key: bytes) -> Point:
        """The least point whose key is at least this, or else the greatest point."""


class StringKeys:
    shape = Shape(MAX_BYTES)
    limits: tuple[int, ...] = (1 << 7, 1 << 10, 1 << 13, 1 << 16, MAX_BYTES)

    def __init__(self, space: Space) -> None:
        self._text = space.value_type.kind == "text"
        self.lower, self.upper = space.lower, space.upper

    def domain(self, limit: int) -> Domain:
        return StringDomain(self._text, limit)

    def key(self, code: bytes) -> bytes:
        return code

    def first_from(self, key: bytes) -> Point:
        return Point(key, 0)


class IntegerKeys:
    shape = Shape(_INTEGER_BYTES)
    limits: tuple[int, ...] = (_INTEGER_BYTES,)
    # The domain of the space already ends at the hints.
    lower: Code | None = None
    upper: Code | None = None

    def __init__(self, space: Space) -> None:
        self._domain = space.domain
        self._ends: tuple[Code, Code] = space.lower, space.upper

    def domain(self, limit: int) -> Domain:
        return self._domain

    def key(self, code: int) -> bytes:
        return int.to_bytes(code + _INTEGER_OFFSET, _INTEGER_BYTES)

    def first_from(self, key: bytes) -> Point:
        code = int.from_bytes(key.ljust(_INTEGER_BYTES, b"\0")) - _INTEGER_OFFSET
        lower, upper = self._ends
        return Point(upper, self.shape.slots - 1) if code > upper else Point(max(code, lower), 0)


def shape_for(value_type: ValueType) -> Shape | None:
    """None for a type whose values are all short."""
    if value_type.kind in ("text", "bytes"):
        return StringKeys.shape
    return IntegerKeys.shape if value_type.kind == "integer" and value_type.bits is None else None


def keys_for(space: Space) -> Keys:
    return IntegerKeys(space) if space.value_type.kind == "integer" else StringKeys(space)
