"""CSV and its relatives."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice

import polars as pl

from inlier._readers.detect.header import find_header, header_notes
from inlier._readers.detect.row_names import has_row_names
from inlier._readers.detect.separator import find_separator
from inlier._readers.detect.summaries import Judged, Summaries
from inlier._readers.files import totals
from inlier._readers.files.decoding import Decoded
from inlier._readers.files.layout import CLUE_COLUMNS, CLUE_ROWS, HEAD_ROWS, TextRow, counted, too_long
from inlier._readers.files.options import (
    MAX_COLUMNS,
    MAX_FIELD_BYTES,
    MAX_HEAD_BYTES,
    MIB,
    NO_SEPARATOR,
    Options,
    flag,
)
from inlier._readers.files.splitter import Broken, Splitter, TextBlock, line_count, with_line_feeds
from inlier._readers.files.table import FileTable, RawCells, Shortcut

_MANY_ROWS = 10


class Delimited(FileTable):
    format = "CSV"
    header_row: int
    separator: str

    def __init__(self, name: str, text: Decoded, options: Options, wanted: Sequence[str]) -> None:
        self.name, self._text, self._strict = name, text, options.strict
        chunks, head = iter(text), text.head
        # Under strict, the header says what ends a line, so that no cell can split its own row in two.
        if not options.strict or (options.header_row != 0 and re.match(rb"[^\r\n]*+\r(?!\r?\n)", head)):
            chunks, head = with_line_feeds(chunks), b"".join(with_line_feeds([head[: 4 * MIB]]))
        self.separator, guessed = options.separator or ",", False
        if not options.separator and not options.strict:
            self.separator, guessed = find_separator(name, head, options, wanted)
        self._splitter = Splitter(self.separator, strict=options.strict)
        self._blocks = self._split(chunks)
        self._take_header(options, wanted)
        self.header_is_guessed |= guessed
        self._row_names = options.row_names
        if not options.strict:
            below = self._rows_below()
            self.first_rows = [row[:CLUE_COLUMNS] for row, _ in below]
        self._asks_row_names = options.row_names is None and not options.strict and self.header_row > 0
        if self._asks_row_names:
            self._row_names = has_row_names(name, self.names, below)
        self.names = ["", *self.names] if self._row_names else self.names
        self._summaries = Summaries(self, options, wanted, sees_all=False)
        self._rows = self._overfull = self._swallowed = 0
        self._starts_with_integers = False
        self._widths: Counter[int] = Counter()

    def _take_header(self, options: Options, wanted: Sequence[str]) -> None:
        rows: list[TextRow] = []
        ends: list[tuple[int, int]] = []
        first_blocks: list[TextBlock] = []
        enough = (options.header_row or 1) + (0 if options.strict else HEAD_ROWS)
        # Very wide rows are sampled less, to bound the memory.
        while len(rows) < (enough if len(first_blocks) < 2 else options.header_row or 1):
            if (block := next(self._blocks, None)) is None:
                break
            for row, end in islice(self._splitter.rows(block), enough - len(rows)):
                rows.append(row[: MAX_COLUMNS + 1])
                ends.append((len(first_blocks), end))
            first_blocks.append(block)
        header = find_header(self.name, rows, options, wanted)
        self.header_row, self.names, self.names_are_sure, self.header_is_guessed = header
        self.notes = header_notes(self.name, rows, header, options, wanted)
        if self.header_row:
            last, end = ends[self.header_row - 1]
            first_blocks[: last + 1] = [TextBlock(first_blocks[last].data[end:], first_blocks[last].quoted)]
        self._blocks = chain(first_blocks, self._blocks)

    def _rows_below(self) -> list[tuple[TextRow, bytes]]:
        """The first rows below the header, each with the start of its bytes. They are still to be read."""
        rows: list[tuple[TextRow, bytes]] = []
        blocks: list[TextBlock] = []
        while len(rows) <= CLUE_ROWS and (block := next(self._blocks, None)) is not None:
            blocks.append(block)
            if sum(len(each.data) for each in blocks) > MAX_HEAD_BYTES:
                raise too_long(self.name)
            start = 0
            for row, end in islice(self._splitter.rows(block), CLUE_ROWS + 1 - len(rows)):
                rows.append((row[: len(self.names) + 2], bytes(block.data[start : min(end, start + 1000)])))
                start = end
        self._blocks = chain(blocks, self._blocks)
        return rows

    def settings(self) -> dict[str, str | int]:
        found: dict[str, str | int] = {
            "encoding": "windows-1252" if self._text.encoding == "cp1252" else self._text.encoding,
            "separator": {"\t": "tab", NO_SEPARATOR: "none"}.get(self.separator, self.separator),
            "header_row": self.header_row,
            "skip_totals": self._summaries.level or "clear",
        }
        return found | {"row_names": True} if self._row_names else found

    def _split(self, chunks: Iterator[bytes]) -> Iterator[TextBlock]:
        try:
            yield from self._splitter.blocks(chunks)
        except Broken as problem:
            raise ValueError(f"{self.name} {problem}") from None

    def batches(self, columns: Sequence[int], shortcut: Shortcut | None = None) -> Iterator[list[RawCells]]:
        yield from self._summaries.without(self._parsed_blocks(columns, shortcut))
        self.notes += self._summaries.notes + self._text.detector.notes()
        if not self._strict:
            self._judge_structure()

    def _parsed_blocks(self, columns: Sequence[int], shortcut: Shortcut | None) -> Iterator[Judged]:
        # Polars parses each block while we read and cut the next.
        with ThreadPoolExecutor(1) as worker:
            parsing: list[Future[Judged]] = []
            for block in self._blocks:
                if block.data:
                    dtype = shortcut() if shortcut and columns[0] not in columns[1:] else None
                    parsing.append(worker.submit(self._cells, block, columns, dtype))
                if len(parsing) > 1:
                    yield parsing.pop(0).result()
            yield from (batch.result() for batch in parsing)

    def _judge_structure(self) -> None:
        if self._swallowed:
            problem = f"{self.name} has a quoted cell whose {self._swallowed + 1:,} lines look like rows"
            if self._swallowed >= _MANY_ROWS:
                raise ValueError(
                    f"{problem}: mend the quote that is never closed, or if it is one cell, pass --strict"
                )
            self.notes.append(f"{problem}, read as one cell: check its quotes")
        ragged = self._widths.total() - max(self._widths.values(), default=0) - self._overfull
        if ragged > 0:
            self.notes.append(
                f"{self.name} has {counted(ragged, 'row')} with more or fewer fields than most, "
                "read from the left: check that no cell has shifted"
            )
        if not self._overfull:
            return
        problem = f"{self.name} has {counted(self._overfull, 'row')} with more fields than its header"
        # If nearly all rows are one field too long, a few with a value there show that all have shifted.
        wide = self._widths[len(self.names) + 1]
        longer = sum(count for width, count in self._widths.items() if width > len(self.names) + 1)
        has_shifted = self._asks_row_names and 2 * wide > self._rows and self._overfull > longer
        if self._overfull > 1 and (5 * self._overfull > self._rows or has_shifted):
            raise ValueError(
                f"{problem}: quote the cells that hold the separator, name every column, "
                f"or pass {flag('separator')}, {flag('header_row')} or {flag('row_names')}"
            )
        self.notes.append(f"{problem}, left out since the cells may have shifted")

    def _cells(self, block: TextBlock, columns: Sequence[int], dtype: pl.DataType | None) -> Judged:
        frame = self._parse_quickly(block, columns, dtype)
        self._rows += frame.height
        if not self._strict:
            self._widths += self._splitter.widths(block, frame.height, len(self.names))
        if block.quoted and not self._strict and line_count(block) > frame.height:
            self._swallowed = max(self._swallowed, self._splitter.most_swallowed(block, len(self.names)))
        verdicts = self._verdicts(block, frame["0"]) if self._summaries.names else None
        cells = (RawCells(frame[str(column)]) for column in columns)
        batch = Judged([each.within_limit(self.name, strict=self._strict) for each in cells], verdicts)
        extra = frame[str(len(self.names))]
        if extra.null_count() == frame.height or not self.header_row:
            return batch
        fits = extra.str.strip_chars().fill_null("") == ""
        self._overfull += int((~fits).sum())
        return Judged(batch.where(fits), verdicts and (verdicts[0].filter(fits), verdicts[1].filter(fits)))

    def _verdicts(self, block: TextBlock, first: pl.Series) -> tuple[pl.Series, pl.Series] | None:
        if totals.are_all_records(first, self._summaries.names):
            return None
        frame = self._parse(block, range(len(self._summaries.names)), {})
        frame = frame.drop(frame.columns[-1])
        labels = totals.labels_of(frame)
        return totals.verdicts(labels, self._summaries.names, frame.__getitem__), labels

    def _parse_quickly(
        self, block: TextBlock, columns: Sequence[int], dtype: pl.DataType | None
    ) -> pl.DataFrame:
        """The columns, and the first too if rows are judged. Plain numbers need never be text."""
        dtypes = {} if dtype is None else {str(columns[0]): dtype}
        if self._starts_with_integers and 0 not in columns:
            dtypes["0"] = pl.Int64()
        columns = [*columns, 0] if self._summaries.names else columns
        if dtypes and len(block.data) <= MAX_FIELD_BYTES:
            with suppress(pl.exceptions.ComputeError):
                frame = self._parse(block, columns, dtypes)
                # An infinity may be a numeral too long to count, which only its text shows.
                if dtype != pl.Float64 or not frame[str(columns[0])].is_infinite().any():
                    return frame
        frame = self._parse(block, columns, {})
        if self._summaries.names:
            self._starts_with_integers = not frame["0"].head(1000).cast(pl.Int64, strict=False).has_nulls()
        return frame

    def _parse(
        self, block: TextBlock, columns: Sequence[int], dtypes: dict[str, pl.DataType]
    ) -> pl.DataFrame:
        # Our own header, with a spare column for extra fields. Polars then judges nothing by the first row.
        names = [str(column) for column in range(len(self.names) + 1)]
        return (
            pl.scan_csv(
                b"".join([self.separator.join(names).encode(), b"\n", block.data]),
                separator=self.separator,
                quote_char='"' if block.quoted else None,
                schema=dict.fromkeys(names, pl.String()) | dtypes,
                null_values=dict.fromkeys(dtypes, "NA") or None,
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            )
            .select(*(names[column] for column in sorted(set(columns))), names[-1])
            .collect()
        )
