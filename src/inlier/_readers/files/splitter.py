"""Delimited text, cut into blocks of whole records whose quoting Polars reads as we do.

A quote opens a field only at the field's start. Anywhere else it is a character, so that a stray one
touches no other row. Polars instead pairs off every quote, so such fields are requoted before it sees them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from inlier._readers.files.options import MAX_COLUMNS, MAX_FIELD_BYTES, MAX_ROW_BYTES, MIB

_QUOTE, _LF, _CR = b'"\n\r'
_INSIDE_QUOTES = rb'(?:[^"]++|"")*+'


class TextBlock(NamedTuple):
    data: bytes | memoryview  # ends with a line feed
    quoted: bool  # if not, any quote in it is a character


class Broken(ValueError):
    """The text does not split into records. The message continues a sentence that starts with its name."""


def line_count(block: TextBlock) -> int:
    return int(np.count_nonzero(np.frombuffer(block.data, np.uint8) == _LF))


def with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Turn each carriage return that ends a line alone into a line feed."""
    held = b""
    for chunk in chunks:
        chunk, held = held + chunk, b""
        if _CR in chunk:
            body = chunk.rstrip(b"\r")
            chunk, held = body, chunk[len(body) :][-2:]
            if _has_lone_return(chunk):
                # Python's csv module writes \r\r\n on Windows.
                chunk = chunk.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk


def _has_lone_return(chunk: bytes) -> bool:
    codes, step = np.frombuffer(chunk, np.uint8), 1 << 16  # pieces that stay in the processor's cache
    pieces = (codes[start : start + step + 1] for start in range(0, len(codes), step))
    return any(((piece[:-1] == _CR) & (piece[1:] != _LF)).any() for piece in pieces)


class Splitter:
    def __init__(self, separator: str, *, strict: bool) -> None:
        self._separator, self._strict = separator.encode(), strict
        edge = re.escape(self._separator) + rb"\n"
        padding = b"" if separator == " " else b" *+"
        self._is_edge = np.zeros(256, np.bool_)
        self._is_edge[[ord(separator), _LF, _QUOTE]] = True
        self._regular = re.compile(
            rb'(?:[^"]++|(?<![^%b])"%b"(?=[%b]|\r\n))*+' % (edge, _INSIDE_QUOTES, edge)
        )
        self._field = re.compile(rb'(?:%b"(%b)("?))?([^%b]*+)' % (padding, _INSIDE_QUOTES, edge))

    def blocks(self, chunks: Iterable[bytes]) -> Iterator[TextBlock]:
        rest = b""
        for chunk in chunks:
            block, rest = self.cut(rest + chunk)
            if len(rest) > MAX_FIELD_BYTES:
                rest = self._shrunk(rest)
            if block.data:
                yield block
        if rest.strip(b"\x1a"):  # DOS ends a file with this
            block, rest = self.cut(rest.rstrip(b"\x1a") + b"\n")
            if rest:
                raise _unclosed()
            yield block

    def cut(self, text: bytes) -> tuple[TextBlock, bytes]:
        """The whole records that `text` starts with, and what is left."""
        end = text.rfind(b"\n") + 1
        if text.find(b'"', 0, end) < 0:
            return TextBlock(memoryview(text)[:end], quoted=False), text[end:]
        codes = np.frombuffer(text, np.uint8, end)
        quotes = np.flatnonzero(codes == _QUOTE)
        # At index -1 is the last line feed, which stands in for the one before the text.
        before = codes[quotes - 1]
        closers = quotes[1::2]
        after = codes[closers + 1]
        closed = self._is_edge[after] | ((after == _CR) & (codes[np.minimum(closers + 2, end - 1)] == _LF))
        if self._is_edge[before[::2]].all() and closed.all():
            while (count := int(np.searchsorted(quotes, end))) % 2:
                end = text.rfind(b"\n", 0, quotes[count - 1]) + 1
            return TextBlock(memoryview(text)[:end], quoted=True), text[end:]
        if not np.isin(before, [self._separator[0], _LF, ord(" ")]).any():
            return TextBlock(memoryview(text)[:end], quoted=False), text[end:]
        return self._requoted(text, end)

    def _requoted(self, text: bytes, end: int) -> tuple[TextBlock, bytes]:
        pieces: list[bytes] = []
        done = 0
        while (quote := _match(self._regular, text, done, end).end()) < end:
            start = (
                max(text.rfind(self._separator, done, quote), text.rfind(b"\n", done, quote), done - 1) + 1
            )
            field = _match(self._field, text, start, end)
            inside, closer, trailer = field.groups()
            pieces.append(text[done:start])
            if inside is not None and not closer:
                # All that precedes is regular now, and the unfinished record is cut off as usual.
                block, rest = self.cut(b"".join(pieces) + b'"\n')
                return block, rest[:-2] + text[start:]
            if inside is not None and not trailer.strip():
                pieces.append(b'"%b"' % inside)
            elif inside is not None and _LF in inside:
                raise _unclosed()
            else:
                pieces.append(b'"%b"' % field[0].rstrip(b"\r").replace(b'"', b'""'))
            done = field.end()
        return TextBlock(b"".join([*pieces, text[done:end]]), quoted=True), text[end:]

    def _shrunk(self, record: bytes) -> bytes:
        """An unfinished record with its oversized fields cut down to the least that is still oversized."""
        if len(record) > MAX_ROW_BYTES:
            raise Broken(f"has a row of over {MAX_ROW_BYTES // MIB} MiB, which is the limit: mend the file")
        pieces, done = [], 0
        # The pattern also matches the nothing after each field.
        for field in islice(self._field.finditer(record), 2 * MAX_COLUMNS):
            inside, closer, trailer = field.groups()
            if len(field[0]) > MAX_FIELD_BYTES and not self._strict:
                raise Broken(
                    f"has a field of over {MAX_FIELD_BYTES // MIB} MiB, which is the limit, "
                    "or a quote that is never closed: mend the file"
                )
            if len(field[0]) > 2 * MAX_FIELD_BYTES + 2:
                filler = b"x" * (MAX_FIELD_BYTES + 1)
                if inside is not None:
                    ending = (b"\n" if _LF in inside else b"") + closer + (trailer.strip() or trailer)[:1]
                    filler = b'"' + filler + ending
                pieces += [record[done : field.start()], filler]
                done = field.end()
        return b"".join([*pieces, record[done:]])

    def widths(self, block: TextBlock, rows: int, width: int) -> Counter[int]:
        """How many of the block's rows have each number of fields, leaving out those with only one."""
        codes = np.frombuffer(block.data, np.uint8)
        is_separator = codes == self._separator[0]
        # The total is much quicker to check, though a long row and a short one cancel out in it.
        if rows > 10_000 and np.count_nonzero(is_separator) == rows * (width - 1):
            return Counter({width: rows})
        separators, ends = np.flatnonzero(is_separator), np.flatnonzero(codes == _LF)
        if block.quoted:
            quotes = np.flatnonzero(codes == _QUOTE)
            separators, ends = (at[np.searchsorted(quotes, at) % 2 == 0] for at in (separators, ends))
        fields = np.diff(np.searchsorted(separators, ends), prepend=0) + 1
        found, counts = np.unique(fields[fields > 1], return_counts=True)
        return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))

    def most_swallowed(self, block: TextBlock, width: int) -> int:
        """The most rows that any one quoted field seems to hold: two stray quotes can enclose many."""
        codes = np.frombuffer(block.data, np.uint8)
        quotes = np.flatnonzero(codes == _QUOTE)
        breaks, separators = (
            np.diff(np.searchsorted(np.flatnonzero(codes == code), quotes))[::2]
            for code in (_LF, self._separator[0])
        )
        return int(breaks[separators == breaks * (width - 1)].max(initial=0))

    def rows(self, block: TextBlock) -> Iterator[tuple[list[str], int]]:
        """Each record's fields, and where it ends. Slow: for the ends of a file only."""
        text, position = bytes(block.data), 0
        while position < len(text):
            end = text.index(b"\n", position)
            if not block.quoted or text.find(b'"', position, end) < 0:
                fields, position = text[position:end].split(self._separator, MAX_COLUMNS), end + 1
            else:
                fields = []
                while not fields or (position <= len(text) and text[position - 1] != _LF):
                    field = _match(self._field, text, position, len(text))
                    fields.append(field[3] if field[1] is None else field[1].replace(b'""', b'"'))
                    position = field.end() + 1
            yield [field.decode(errors="replace").strip() for field in fields], position


def _match(pattern: re.Pattern[bytes], text: bytes, start: int, end: int) -> re.Match[bytes]:
    found = pattern.match(text, start, end)
    assert found, "these patterns match the empty string"
    return found


def _unclosed() -> Broken:
    return Broken("has a quote that is never closed, so its rows cannot be told apart: mend the file")
