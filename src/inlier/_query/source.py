"""What a release asks of a table, whatever holds it."""

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from inlier._domains.value_type import Kind, ValueType
from inlier._query.plan import Combine, RecordPlan
from inlier._query.terms import Read
from inlier._questions import Key, Snapshot


@dataclass(frozen=True)
class Selection:
    """The records that a release is about. Names are as the user typed them, and values are canonical keys.

    `column`, `label`, `weight` and each of `by` is a column if there is one of that name, or an expression.
    """

    column: str | None  # None counts rows, whatever they hold
    kind: Kind | None = None
    unit: str | None = None
    rows_per_unit: int | Literal["auto"] = 1  # in each group
    groups_per_unit: int | Literal["auto"] = 1
    by: tuple[str, ...] = ()
    keys: tuple[Key, ...] | None = None
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each column must hold one of its values
    label: str | None = None
    classes: tuple[tuple[str, ...], tuple[str, ...]] = (("false", "0"), ("true", "1"))  # spellings of each
    conditions: tuple[str, ...] = ()  # expressions that must be true
    filters: tuple[str, ...] = ()  # each `--where`, which the binder turns into `where` or a condition
    key_lists: tuple[tuple[str, tuple[str, ...]], ...] = ()  # instead of `keys`: some of `by`, each in order
    missing: tuple[tuple[str, tuple[str, ...]], ...] = ()
    kinds: tuple[tuple[str, Kind], ...] = ()
    reference: tuple[tuple[str, str], ...] = ()  # some of `by`, each with the value that a gap is from
    combine: Combine | None = None
    weight: str | None = None
    max_weight: float | None = None  # with a weight, None has it chosen privately
    place: str = ""  # in a publication file, for refusals


class Schema(NamedTuple):
    """What is public about the columns that a release reads."""

    types: Mapping[Read, ValueType]  # of each value, and of each key whose column has a type
    detected: bool = False  # whether any of it was inferred from data rows
    # Gives the values that a user lists the canonical keys that they would have as cells of this source.
    canonicalize: Callable[[Sequence[str]], Sequence[str]] = list
    is_composed: bool = True  # whether its text comes in Unicode's NFC
    # For each column of a file that declares its type: its value labels, by the spellings of their codes.
    # Its keys are those labels, or else their own spellings, and are not canonicalized again.
    labels: Mapping[str, Mapping[str, str]] = {}

    def is_canonicalized(self, key: Read) -> bool:
        return key.kind is None and self.canonicalize is not list and key.name not in self.labels

    def is_untyped(self, key: Read) -> bool:
        """Whether a key's cells are Python objects, or those of a text file, which may stand for anything."""
        return (key.kind is None and key not in self.types) or self.is_canonicalized(key)


class Connection(Protocol):
    """A table, for the length of one charge. Before the charge, a refusal is a ValueError or a TypeError."""

    @property
    def names(self) -> Sequence[str]: ...

    def column(self, typed: str) -> str:
        """The one of `names` that a user means, as `match_column` finds it, or a refusal."""

    def scan(self, reads: Sequence[Read]) -> Schema:
        """Called once, before the charge, with all that any plan will read. Refuses what it cannot read."""

    def read_ahead(self, plan: RecordPlan) -> None:
        """Called just before the charge, with the first plan to be opened.

        A source in this process reads its rows here, so that a cell which its library rejects costs nothing.
        """

    def open(self, plan: RecordPlan, secret: bytes) -> AbstractContextManager[Snapshot]:
        """The records of a plan, after the charge. Every plan opened sees the same rows.

        `secret` is a fresh key for contribution bounding. A failure is a `ReleaseFailed` that quotes no cell.
        """

    def notes(self, plans: Sequence[RecordPlan]) -> Sequence[str]:
        """Remarks so far for whoever holds the data. Not private: they go to stderr and nowhere else."""


class Source(Protocol):
    def connect(self, wanted: Sequence[str], *, once: bool = True) -> AbstractContextManager[Connection]:
        """`wanted` are names as typed, which help to find a header. `once` promises a single `open`.

        Leaving cleans up.
        """


def match_column(typed: str, names: Sequence[str]) -> int:
    """The index of the column that `typed` names, forgiving case and spaces."""
    matches = [index for index, name in enumerate(names) if name == typed] or [
        index for index, name in enumerate(names) if folded(name) == folded(typed)
    ]
    if len(matches) > 1:
        raise ValueError(f"{len(matches)} columns are named {typed!r}: rename all but one")
    if matches:
        return matches[0]
    by_fold = {folded(name): name for name in names}
    nearest = [by_fold[fold] for fold in difflib.get_close_matches(folded(typed), by_fold, 3, 0.5)]
    if nearest:
        raise ValueError(f"no column {typed!r}: did you mean {' or '.join(map(repr, nearest))}?")
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    raise ValueError(f"no column {typed!r}: choose one of {listed}")


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(name.split()).casefold())


def distinct_columns(by: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(by)) < len(by):
        raise ValueError("by names a column twice: give each once")
    return by


def unnamed_groups(selection: Selection) -> ValueError:
    """For groups that are not public, with no delta to choose them."""
    listed = dict(selection.key_lists)
    private = ", ".join(repr(name) for name in selection.by if name not in listed)
    return ValueError(
        f"group names are private too: declare {f'those of {private}' if listed else 'them'} with keys= "
        "(--keys FILE), or have them chosen privately with delta=1e-8 (--delta 1e-8)"
    )


def merged_where(where: Iterable[tuple[str, tuple[str, ...]]]) -> dict[str, list[str]]:
    """One filter for each column, once names are as the table spells them."""
    merged: dict[str, list[str]] = {}
    for column, values in where:
        merged[column] = [value for value in values if value in merged.get(column, values)]
        if not merged[column]:
            raise ValueError(
                f"where names {column!r} in two spellings, and no row can match both: spell it one way"
            )
    return merged
