"""Priors for floats, integers and decimals: a sign, a heavy-tailed decade, and few digits before many."""

import math
import struct
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from inlier._domains.pieces import Bands, Grids, Signed, heavy_tailed
from inlier._domains.value_type import DECIMAL_DIGITS, DECIMAL_MAX_EXPONENT

_LIKELIEST_DECADE, _DECADE_WIDTH = 2, 4
_DIGIT_WEIGHT_TOTAL = 3000
# Longer mantissas keep a grid for each of their first digits, and treat the rest as one large digit.
_MOST_GRIDS, _LEADING_GRIDS = 80, 20
_TO_DIGITS = bytes.maketrans(b"0123456789", bytes(range(10)))
_TO_TEXT = bytes.maketrans(bytes(range(10)), b"0123456789")
# Width: significant digits of the longest shortest repr, and the least and greatest decade.
_FLOAT_SHAPES = {16: (5, -8, 4), 32: (9, -45, 38), 64: (17, -324, 308)}
NARROW_FLOATS: dict[int, type[np.float16 | np.float32]] = {16: np.float16, 32: np.float32}


@lru_cache(maxsize=128)
def _mantissas(length: int) -> Grids:
    radices = [10] * length
    if length > _MOST_GRIDS:
        radices[_LEADING_GRIDS:] = [10 ** (length - _LEADING_GRIDS)]
    weights = [1000 // (digits + 1) if digits < 18 else 4 for digits in range(1, len(radices))]
    return Grids(radices, [*weights, _DIGIT_WEIGHT_TOTAL - sum(weights)], least=1)


def _decades(least: int, greatest: int, length: int) -> Bands:
    weights = heavy_tailed(range(least, greatest + 1), _LIKELIEST_DECADE, _DECADE_WIDTH)
    return Bands(weights, lambda _: _mantissas(length), _mantissas(length).size)


def _parse(text: str) -> tuple[int, bytes]:
    """The decade and significant digits of a positive decimal, such as "0.012" or "1.2e-02"."""
    mantissa, _, exponent = text.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    decade = len(digits) - len(fraction) - 1 + (int(exponent) if exponent else 0)
    return decade, digits.rstrip("0").encode().translate(_TO_DIGITS)


def _spell(sign: int, decade: int, digits: Sequence[int]) -> str:
    return f"{'-' if sign < 0 else ''}{bytes(digits).translate(_TO_TEXT).decode()}e{decade + 1 - len(digits)}"


def shortest_repr(code: float, bits: int) -> str:
    """The fewest digits that give this float back in its own width."""
    return repr(code) if bits == 64 else np.format_float_scientific(NARROW_FLOATS[bits](code), trim="-")


def nearest_float(number: Decimal, bits: int) -> float:
    wide = float(number)
    if bits == 64:
        return wide + 0.0
    # Rounding twice can miss the nearest value, unless the first rounding is to an odd last bit.
    if (
        math.isfinite(wide)
        and (seen := Decimal.from_float(wide)) != number
        and not struct.pack("<d", wide)[0] & 1
    ):
        wide = math.nextafter(wide, math.inf if number > seen else -math.inf)
    with np.errstate(all="ignore"):
        return float(NARROW_FLOATS[bits](wide)) + 0.0


class FloatDomain:
    """Each float stands at its shortest decimal; other decimals decode to the nearest float."""

    def __init__(self, bits: int) -> None:
        length, self._least, greatest = _FLOAT_SHAPES[bits]
        self._bits = bits
        self._line = Signed(_decades(self._least, greatest, length), infinities=True)
        self.size = self._line.size

    def span(self, code: float) -> tuple[int, int]:
        if not code:
            return self._line.zero
        if math.isinf(code):
            return (0, self._line.infinity) if code < 0 else (self.size - self._line.infinity, self.size)
        decade, digits = _parse(shortest_repr(abs(code), self._bits))
        return self._line.span(code < 0, decade - self._least, digits)

    def decode(self, position: int) -> float:
        if not self._line.infinity <= position < self.size - self._line.infinity:
            return -math.inf if position < self._line.infinity else math.inf
        sign, band, digits = self._line.decode(position)
        return nearest_float(Decimal(_spell(sign, band + self._least, digits)), self._bits)

    def shortest_span(self, start: int, end: int) -> int:
        return self._line.shortest_span(start, end)


class DecimalDomain:
    """Decimals with no fixed scale."""

    def __init__(self) -> None:
        self._line = Signed(_decades(-DECIMAL_MAX_EXPONENT, DECIMAL_MAX_EXPONENT, DECIMAL_DIGITS))
        self.size = self._line.size

    def span(self, code: Decimal) -> tuple[int, int]:
        if not code:
            return self._line.zero
        decade, digits = _parse(format(code.copy_abs(), "e"))
        return self._line.span(code < 0, decade + DECIMAL_MAX_EXPONENT, digits)

    def decode(self, position: int) -> Decimal:
        sign, band, digits = self._line.decode(position)
        return Decimal(_spell(sign, band - DECIMAL_MAX_EXPONENT, digits) if sign else 0)

    def shortest_span(self, start: int, end: int) -> int:
        return self._line.shortest_span(start, end)


class IntegerDomain:
    """Integers of up to `length` digits, the last `scale` of which stand after a decimal point."""

    def __init__(self, length: int, scale: int = 0) -> None:
        weights = heavy_tailed(range(length), _LIKELIEST_DECADE + scale, _DECADE_WIDTH)
        self._line = Signed(Bands(weights, lambda decade: _mantissas(decade + 1), _mantissas(length).size))
        self.size = self._line.size

    def span(self, code: int) -> tuple[int, int]:
        if not code:
            return self._line.zero
        # Through Decimal, since str() refuses very long integers.
        decade, digits = _parse(str(Decimal(abs(code))))
        if decade >= _MOST_GRIDS and len(digits) > _LEADING_GRIDS:
            rest = abs(code) % 10 ** (decade + 1 - _LEADING_GRIDS)
            return self._line.span(code < 0, decade, [*digits[:_LEADING_GRIDS], rest])
        return self._line.span(code < 0, decade, digits)

    def decode(self, position: int) -> int:
        sign, decade, digits = self._line.decode(position)
        rest = digits.pop() if decade >= _MOST_GRIDS and len(digits) > _LEADING_GRIDS else 0
        leading = int(bytes(digits).translate(_TO_TEXT))
        magnitude: int = leading * 10 ** (decade + 1 - len(digits)) + rest
        return sign * magnitude

    def shortest_span(self, start: int, end: int) -> int:
        return self._line.shortest_span(start, end)
