"""The prior for text and bytes: a code for each symbol, which keeps their order.

A string is written as the bits of its bytes' codes, then the code for its end, which sorts first. Its
span is every position that begins with those bits. The codes are complete, so spans leave no gaps.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from inlier._domains.pieces import ROOM
from inlier._domains.value_type import MAX_BYTES

_TEXT_BITS, _BYTE_BITS = 14, 9  # the longest code of a symbol
_FIRST_BITS = 40  # the same for the first symbol, which is paid for only once
_LAST_CHARACTER = "\U0010ffff"
_SURROGATES = range(0xD800, 0xE000)

_LOWER, _UPPER, _DIGITS = range(97, 123), range(65, 91), range(48, 58)
_CONTINUATIONS, _LEADS = range(0x80, 0xC0), range(0xC2, 0xF1)


class _Alphabet(NamedTuple):
    """Codes for what comes next: the end of the string, or a byte."""

    end: str
    of_byte: list[str]
    starts: list[int]  # of the end's code and then each byte's, padded to _FIRST_BITS
    lengths: list[int]


def _alphabet(weights: Sequence[int], end_bits: int, longest: int) -> _Alphabet:
    """Split the symbols where their weight is halved, as far as codes of `longest` bits allow."""
    whole = [sum(weights) // ((1 << end_bits) - 1), *weights]
    totals = list(accumulate(whole, initial=0))

    def codes(first: int, stop: int, prefix: str) -> list[str]:
        if stop - first == 1:
            return [prefix]
        most = 1 << longest - len(prefix) - 1
        middle = min(
            range(max(first + 1, stop - most), min(stop - 1, first + most) + 1),
            key=lambda cut: abs(2 * totals[cut] - totals[first] - totals[stop]),
        )
        return codes(first, middle, prefix + "0") + codes(middle, stop, prefix + "1")

    found = codes(0, len(whole), "")
    starts = [int(code.ljust(_FIRST_BITS, "0"), 2) for code in found]
    return _Alphabet(found[0], found[1:], starts, [len(code) for code in found])


def _text_weights(lower: int, upper: int, digit: int, lead: int = 4, continuation: int = 0) -> list[int]:
    """Each byte's weight, from those of one letter, one digit and so on."""
    weights = [0] * 256
    for symbols, weight in (
        (range(33, 127), 12),
        (b"@=:,", 40),
        (b" -./_", 150),
        (_LOWER, lower),
        (b"jqxz", lower // 2),
        (b"aeinorst", 2 * lower),
        (_UPPER, upper),
        (_DIGITS, digit),
        (_LEADS, lead),
        (_CONTINUATIONS, continuation),
    ):
        for symbol in symbols:
            weights[symbol] = weight
    return [1 + (weight << 30) for weight in weights]


@cache
def _alphabets(text: bool) -> tuple[_Alphabet, list[_Alphabet]]:
    """The alphabet of the first symbol, and that which follows each byte."""
    if not text:
        only = _alphabet([1] * 256, 4, _BYTE_BITS)
        return only, [only] * 256
    following = [_alphabet(_text_weights(120, 50, 120), 2, _TEXT_BITS)] * 256
    for symbols, weights, end_bits in (
        (_LOWER, _text_weights(200, 12, 60), 2),
        (_UPPER, _text_weights(120, 120, 60), 2),
        (_DIGITS, _text_weights(60, 30, 600), 2),
        (_LEADS, _text_weights(0, 0, 0, 0, 10_000), 10),
        (_CONTINUATIONS, _text_weights(60, 6, 12, 80, 80), 2),
    ):
        alphabet = _alphabet(weights, end_bits, _TEXT_BITS)
        for symbol in symbols:
            following[symbol] = alphabet
    return _alphabet(_text_weights(120, 120, 160, 16), 5, _FIRST_BITS), following


class StringDomain:
    """Byte strings of at most `limit` bytes; with `text`, those that look like UTF-8 text are favoured.

    A string of the full length has no end to pay for, so it takes the prior of all its extensions. A
    lower limit therefore gives a coarser view of the same prior, on much shorter integers.
    """

    def __init__(self, text: bool, limit: int = MAX_BYTES) -> None:
        self.text, self.limit = text, limit
        self._first, self._following = _alphabets(text)
        bits = 2 * _FIRST_BITS + limit * (_TEXT_BITS if text else _BYTE_BITS) + ROOM.bit_length()
        self._bits = bits + -bits % 8
        self.size = 1 << self._bits

    def span(self, code: bytes) -> tuple[int, int]:
        following = self._following
        words = [self._first.of_byte[byte] for byte in code[:1]]
        words += [following[before].of_byte[byte] for before, byte in pairwise(code)]
        if len(code) < self.limit:
            words.append((following[code[-1]] if code else self._first).end)
        bits = "".join(words)
        leading, spare = int(bits or "0", 2), self._bits - len(bits)
        return leading << spare, leading + 1 << spare

    def decode(self, position: int) -> bytes:
        # Most strings end early, so try the leading bytes before converting a long integer.
        for length in (min(256, self._bits // 8), self._bits // 8):
            leading = (position >> self._bits - 8 * length).to_bytes(length)
            if (code := self._read(leading)) is not None:
                return code
        raise AssertionError("a whole position always holds a string")

    def shortest_span(self, start: int, end: int) -> int:
        return 1

    def _read(self, stream: bytes) -> bytes | None:
        code, alphabet = bytearray(), self._first
        held = count = taken = 0
        while len(code) < self.limit:
            if count < _FIRST_BITS:
                if taken >= len(stream):
                    return None
                held = held << 64 | int.from_bytes(stream[taken : taken + 8].ljust(8, b"\0"))
                count, taken = count + 64, taken + 8
            symbol = bisect_right(alphabet.starts, held >> count - _FIRST_BITS) - 1
            if not symbol:
                break
            code.append(symbol - 1)
            count -= alphabet.lengths[symbol]
            held &= (1 << count) - 1
            alphabet = self._following[symbol - 1]
        return bytes(code)

    def rarest_bits(self, length: int) -> int:
        """Every string of at most `length` bytes has a prior of at least 2 ** -rarest_bits."""
        return max(self._first.lengths) + length * (_TEXT_BITS if self.text else _BYTE_BITS)


def valid_text(code: bytes) -> str:
    """The least valid text whose UTF-8 is at least `code`; past all of them, the greatest that fits."""
    try:
        return code.decode()
    except UnicodeDecodeError as error:
        head, rest = code[: error.start].decode(), code[error.start : error.start + 4]
    characters = range(ord(_LAST_CHARACTER) + 1 - len(_SURROGATES))
    index = bisect_left(characters, rest, key=lambda index: _character(index).encode())
    if index in characters:
        return head + _character(index)
    if not (head := head.rstrip(_LAST_CHARACTER)):
        return _LAST_CHARACTER * (MAX_BYTES // 4)
    point = ord(head[-1]) + 1
    return head[:-1] + chr(_SURROGATES.stop if point in _SURROGATES else point)


def _character(index: int) -> str:
    return chr(index if index < _SURROGATES.start else index + len(_SURROGATES))
