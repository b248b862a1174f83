"""JSON Lines. Each line is read alone, and a number keeps the digits it was written with."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import polars as pl

from inlier._query.source import folded
from inlier._query.syntax import operand_names
from inlier._readers.detect.json_keys import check_key, names_in
from inlier._readers.files.decoding import Decoded
from inlier._readers.files.layout import (
    CLUE_COLUMNS,
    CLUE_ROWS,
    HEAD_ROWS,
    check_width,
    counted,
    holds,
    named_column,
    too_long,
)
from inlier._readers.files.options import MAX_HEAD_BYTES, MAX_ROW_BYTES, MIB, Options
from inlier._readers.files.splitter import with_line_feeds
from inlier._readers.files.table import FileTable, RawCells, Shortcut
from inlier._readers.memory.polars_codes import only

_SPACE = r"[ \t\r]*"
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|-?Infinity"
_SCALAR = rf'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*"|{_NUMBER}|true|false|null|NaN'
# With plain keys and no nesting, a pattern finds a key's value. Other lines go to the json module.
_MEMBER = rf'{_SPACE}"[^"\\,:}}\s][^"\\]*"{_SPACE}:{_SPACE}(?:{_SCALAR}){_SPACE}'
_FLAT = rf"^{_SPACE}\{{{_MEMBER}(?:,{_MEMBER})*\}}{_SPACE}$"
_TRAILING_COMMA = re.compile(r",[ \t]*\}$")


class _Numeral(str):
    """A JSON number, as written."""


_DECODER = json.JSONDecoder(parse_float=_Numeral, parse_int=_Numeral, parse_constant=_Numeral, strict=False)


class JsonLines(FileTable):
    format = "JSON Lines"

    def __init__(self, name: str, text: Decoded, options: Options, wanted: Sequence[str]) -> None:
        self.name, self.notes, self._text, self._strict = name, [], text, options.strict
        self._blocks = self._lines(text if options.strict else with_line_feeds(text))
        if options.strict:
            # The keys are in the data rows, so they are taken as typed. Rows are found by reading one.
            self.names = list(dict.fromkeys(wanted)) or [""]
            return
        blocks = self._first_blocks()
        objects = [_parsed(line) or {} for line in pl.concat(blocks).head(HEAD_ROWS + 1)]
        if not any(objects[:HEAD_ROWS]):
            raise self._not_json_lines()
        self._first_keys = [list(found) for found in objects]
        self.names = list(dict.fromkeys(chain.from_iterable(objects[:HEAD_ROWS])))
        for typed in names_in(wanted):
            self.check_meaning(typed)
        self.first_rows = [
            [
                cell
                for cell in islice(found.values(), CLUE_COLUMNS)
                if type(cell) is str and cell.isprintable()
            ]
            for found in objects[: CLUE_ROWS + 1]
        ]
        if not wanted or holds(self.names, wanted) < len(wanted):
            # A key may be left out where its value is missing: look at one line of each shape.
            shapes = blocks[0].str.extract_all(r'"[^"]*"\s*:').list.join("")
            lines = blocks[0].filter(shapes.is_first_distinct()).head(10_000)
            late = dict.fromkeys(key for line in lines for key in _parsed(line) or ())
            # Such a key must be typed exactly, so that no one line can say what a name means.
            plain = [
                each for each in names_in(wanted) if not operand_names(each) and not holds(self.names, [each])
            ]
            self.names = list(
                dict.fromkeys([*self.names, *(key for key in late if key in plain or not wanted)])
            )
        check_width(name, self.names)

    def _first_blocks(self) -> list[pl.Series]:
        """Those that hold the first lines. They are still to be read."""
        blocks: list[pl.Series] = []
        while sum(map(len, blocks)) <= HEAD_ROWS and (block := next(self._blocks, None)) is not None:
            blocks.append(block)
            if sum(each.estimated_size() for each in blocks) > MAX_HEAD_BYTES:
                raise too_long(self.name)
        if not blocks:
            raise ValueError(f"{self.name} is empty: it needs at least one line with a JSON object")
        self._blocks = chain(blocks, self._blocks)
        return blocks

    def check_meaning(self, typed: str) -> None:
        if not self._strict:
            check_key(self.name, self._first_keys, typed)

    def index(self, typed: str) -> int:
        index = named_column(self.name, typed, self.names)
        if not self._strict and sum(folded(name) == folded(typed) for name in self.names) > 1:
            self.notes.append(
                f"{self.name} spells the key {typed!r} in several ways, and only this one is read"
            )
        return index

    def settings(self) -> dict[str, str | int]:
        return {"encoding": self._text.encoding}

    def _not_json_lines(self) -> ValueError:
        return ValueError(
            f"{self.name} is not JSON Lines: write one whole object on each line, with no array round them"
        )

    def _lines(self, chunks: Iterable[bytes]) -> Iterator[pl.Series]:
        rest = b""
        for chunk in chain(chunks, [b"\n"]):
            whole, _, rest = (rest + chunk).rpartition(b"\n")
            if len(rest) > MAX_ROW_BYTES:
                rest = b"x" * (MAX_ROW_BYTES + 1)
            lines = pl.Series([whole.decode(errors="replace")]).str.split("\n").explode()
            lines = lines.str.strip_chars(" \t\r\ufeff\x1a")
            fits = lines.str.len_bytes() <= MAX_ROW_BYTES
            if not self._strict and (len(rest) > MAX_ROW_BYTES or not fits.all()):
                raise ValueError(
                    f"{self.name} has a line of over {MAX_ROW_BYTES // MIB} MiB, which is the limit"
                )
            if len(lines := lines.filter(fits & (lines != ""))):
                yield lines

    def batches(self, columns: Sequence[int], shortcut: Shortcut | None = None) -> Iterator[list[RawCells]]:
        keys = [self.names[column] for column in columns]
        total = broken = 0
        for lines in self._blocks:
            flat = lines.str.contains(_FLAT)
            objects = [found for line in lines.filter(~flat) if (found := _parsed(line)) is not None]
            total, broken = total + len(lines), broken + int((~flat).sum()) - len(objects)
            quick = list(_extracted(lines.filter(flat), keys)) if flat.any() else []
            slow = [_looked_up(objects, key) for key in keys] if objects else []
            for batch in filter(None, (quick, slow)):
                yield [cells.within_limit(self.name, strict=self._strict) for cells in batch]
        self.notes += self._text.detector.notes()
        if broken and not self._strict:
            if 2 * broken > total:
                raise self._not_json_lines()
            self.notes.append(f"{self.name}: left out {counted(broken, 'line')} with no whole JSON object")


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        found = _DECODER.decode(_TRAILING_COMMA.sub("}", line))
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _encodable(text: str) -> str:
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _looked_up(objects: list[dict[str, Any]], key: str) -> RawCells:
    values = [found.get(key) for found in objects]
    texts = [
        _encodable(str(value))
        if isinstance(value, str)
        else json.dumps(value)
        if isinstance(value, bool)
        else None
        for value in values
    ]
    numerals = [str(value) if isinstance(value, _Numeral) and value != "NaN" else None for value in values]
    return RawCells.of_lists(texts, numerals)


def _extracted(lines: pl.Series, keys: Sequence[str]) -> Iterator[RawCells]:
    def token(key: str) -> pl.Expr:
        if not re.fullmatch(r'[^"\\,:}\s\ud800-\udfff][^"\\\ud800-\udfff]*', key):
            return pl.when(False).then(pl.col("line"))
        return pl.col("line").str.extract(rf'"{pl.escape_regex(key)}"{_SPACE}:{_SPACE}({_SCALAR})')

    query = (
        lines.to_frame("line").lazy().select(token(key).alias(str(place)) for place, key in enumerate(keys))
    )
    for tokens in query.collect(engine="streaming"):
        texts = tokens.str.strip_prefix('"').str.strip_suffix('"')
        escaped = texts.filter(texts.str.contains("\\", literal=True)).unique()
        if len(escaped):
            texts = texts.replace(
                escaped, pl.Series([_encodable(_DECODER.decode(f'"{each}"')) for each in escaped])
            )
        yield RawCells(texts, only(tokens, tokens.str.contains(r"^[-0-9I]")))
