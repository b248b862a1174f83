"""What every format's reader gives: column names, then batches of cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from inlier._query.source import folded
from inlier._readers.files.layout import CLUE_ROWS, TextRow, check_width, column_index, named_column
from inlier._readers.files.options import MAX_FIELD_BYTES, MIB
from inlier._readers.memory.polars_codes import only


class RawCells(NamedTuple):
    """One column of a batch. Text is as it was typed; a typed file's columns keep their dtype."""

    cells: pl.Series
    # Numerals for the cells that the format itself marks as numbers, which no decimal mark applies to.
    numerals: pl.Series | None = None

    def written(self) -> pl.Series:
        """The cells that a person wrote, to which a notation applies."""
        return self.cells if self.numerals is None else only(self.cells, self.numerals.is_null())

    def within_limit(self, name: str, *, strict: bool) -> "RawCells":
        """Under `strict` an oversized cell is missing, and otherwise the file is refused."""
        if self.cells.dtype != pl.String or (fits := self.cells.str.len_bytes() <= MAX_FIELD_BYTES).all():
            return self
        if not strict:
            raise ValueError(f"{name} has a field of over {MAX_FIELD_BYTES // MIB} MiB, which is the limit")
        return RawCells(*(only(each, fits) for each in self if each is not None))

    def to_frame(self) -> pl.DataFrame:
        numerals = self.cells.clear(len(self.cells)) if self.numerals is None else self.numerals
        return pl.DataFrame({"0": self.cells, "numerals": numerals})

    @staticmethod
    def of_lists(texts: Sequence[str | None], numerals: Sequence[str | None]) -> "RawCells":
        return RawCells(pl.Series(texts, dtype=pl.String), pl.Series(numerals, dtype=pl.String))

    @staticmethod
    def of_frame(frame: pl.DataFrame) -> "RawCells":
        return RawCells(frame["0"], frame["numerals"])


class Declared(NamedTuple):
    """What a typed file says of a column."""

    dtype: pl.DataType
    labels: Mapping[str, str] = {}  # by their codes, as `keys.canonical_key` gives them
    numerals: bool = False  # whether its text stands for decimals that Polars cannot hold
    lacks_categories: bool = False  # being ordered, in a file with no rows to list them beside
    detected: bool = False  # whether the cells had a say in which of the parts' types it is


# A dtype that the first column may be parsed to at once, if all of a batch's cells are plainly of it.
Shortcut = Callable[[], pl.DataType | None]


class FileTable:
    format: str
    name: str
    names: TextRow
    names_are_sure = True  # if not, they may be a record's cells, which no message may list
    typed = False  # whether the file declares its columns' types
    separator: str | None = None
    header_row: int | None = None
    header_is_guessed = False  # rather than found by the names in it, which no release may rest on
    has_merged_keys = False  # once it has been read
    # The text of one row more than `CLUE_ROWS`, or of all if there are fewer.
    first_rows: Sequence[TextRow] = ()
    notes: list[str]
    fraction_read: float | None = None  # where the position in the file does not tell
    partition: Mapping[str, str] = {}  # the columns that its folders add, as untyped text
    _value_count = 0  # among the columns that `batches` is given

    @property
    def columns(self) -> list[str]:
        added = set(map(folded, self.partition))
        return [*(name for name in self.names if folded(name) not in added), *self.partition]

    def column(self, typed: str) -> str:
        added = [name for name in self.partition if folded(name) == folded(typed)]
        return added[0] if added else self.names[self.index(typed)]

    def check_meaning(self, typed: str) -> None:
        """Refuses if one row decides which column a name means. With a header, none does."""

    def read(
        self, columns: Sequence[str], shortcut: Shortcut | None = None, *, values: int = 0
    ) -> Iterator[list[RawCells]]:
        """As `batches`, but of any of `columns`, by name. They start with so many `values`, then keys."""
        names = list(map(self.column, columns))
        self._value_count = sum(name not in self.partition for name in names[:values])
        own = [self.index(name) for name in names if name not in self.partition]
        for batch in self.batches(own or [0], None if names[0] in self.partition else shortcut):
            rest, height = iter(batch), len(batch[0].cells)
            yield [
                RawCells(pl.repeat(self.partition[name], height, dtype=pl.String, eager=True))
                if name in self.partition
                else next(rest)
                for name in names
            ]

    def declared(self, column: int) -> Declared:
        """Only of a `typed` table."""
        raise NotImplementedError

    def index(self, typed: str) -> int:
        return column_index(self.name, typed, self.names, sure=self.names_are_sure)

    def batches(self, columns: Sequence[int], shortcut: Shortcut | None = None) -> Iterator[list[RawCells]]:
        """The given columns, in batches. This can be done once."""
        raise NotImplementedError

    def settings(self) -> dict[str, str | int]:
        """The options that would read the file in this way, once it has been read."""
        return {}


class Clues:
    """What the parts of a table show beyond one column. It is of them all, since one row can make a part."""

    def __init__(self) -> None:
        self.first_rows: list[TextRow] = []
        self.separators: set[str | None] = set()

    def add(self, part: FileTable) -> None:
        self.first_rows += part.first_rows[: CLUE_ROWS + 1 - len(self.first_rows)]
        self.separators.add(part.separator)


class TypedTable(FileTable):
    typed = True

    def __init__(self, names: TextRow) -> None:
        self.names, self.notes = names, []
        check_width(self.name, names)

    def index(self, typed: str) -> int:
        return named_column(self.name, typed, self.names)
