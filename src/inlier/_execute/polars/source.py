"""A reader and the Polars executor make a source."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

import polars as pl

from inlier import _progress
from inlier._execute.failures import failing_locally
from inlier._execute.polars.snapshot import SnapshotBuilder
from inlier._execute.polars.terms import Rows
from inlier._execute.polars.tidying import GroupNumbers, records_of
from inlier._query.plan import RecordPlan
from inlier._query.source import Connection, Schema
from inlier._query.terms import CellRead, Logic, Masked, Not, OneOf, Read, Term, reads_of, walk
from inlier._query.typed_columns import FALSE
from inlier._questions import Snapshot
from inlier._readers.reader import Batch, KeyUse, Readable, Reader
from inlier._readers.spool import Spool

MEMORY_BYTES = 32 << 20


@dataclass(frozen=True)
class PolarsSource:
    """The records of a table that is not in memory go to temporary files if they exceed `memory` bytes."""

    readable: Readable
    memory: int = field(default_factory=lambda: MEMORY_BYTES)

    @contextmanager
    def connect(self, wanted: Sequence[str], *, once: bool = True) -> Iterator[Connection]:
        with self.readable.reader(wanted) as reader, ExitStack() as cleanup:
            yield _Connection(reader, self.memory, cleanup, once)


class _Connection:
    def __init__(self, reader: Reader, memory: int, cleanup: ExitStack, once: bool) -> None:
        """A lone plan takes its records straight from the reader. Several share a copy of the rows."""
        self._reader, self._memory, self._cleanup, self._once = reader, memory, cleanup, once
        self.names, self.column = reader.names, reader.column
        self._reads: Sequence[Read] = ()
        self._copy: Spool | None = None
        self._ahead: SnapshotBuilder | None = None

    def scan(self, reads: Sequence[Read]) -> Schema:
        self._reads = reads
        self._schema = self._reader.scan(reads)
        return self._schema

    def read_ahead(self, plan: RecordPlan) -> None:
        _progress.report("Reading")
        with failing_locally():
            if self._once:
                self._ahead = self._gathered(plan, self._cleanup)
            else:
                self._copied()

    @contextmanager
    def open(self, plan: RecordPlan, secret: bytes) -> Iterator[Snapshot]:
        with ExitStack() as cleanup:
            with failing_locally():
                builder = self._ahead or self._gathered(plan, cleanup)
                assert builder.plan == plan, "the plan that was read ahead is the only one"
                snapshot = builder.snapshot(secret)
            yield snapshot

    def _gathered(self, plan: RecordPlan, cleanup: ExitStack) -> SnapshotBuilder:
        # Bounding takes several times the records' size, and is no quicker for having more of them at once.
        memory = self._memory if plan.unit is None else min(self._memory, MEMORY_BYTES)
        groups = GroupNumbers(plan)
        builder = SnapshotBuilder(plan, groups.keys, None if self._reader.in_memory else memory, cleanup)
        with closing(self._batches(plan)) as batches:
            for batch in batches:
                builder.add(records_of(Rows(batch, self._schema.types), plan, groups))
        return builder

    def _batches(self, plan: RecordPlan) -> Generator[Batch, None, None]:
        if self._once:
            yield from self._reader.batches(plan.reads())
        else:
            for frame in self._copied():
                yield dict(zip(self._reads, frame.get_columns(), strict=True))

    def _copied(self) -> Spool:
        if self._copy is None:
            copy = Spool(self._cleanup, spills=not self._reader.in_memory)
            with closing(self._reader.batches(self._reads)) as batches:
                for batch in batches:
                    copy.append(pl.DataFrame({str(at): batch[read] for at, read in enumerate(self._reads)}))
            self._copy = copy
        return self._copy

    def notes(self, plans: Sequence[RecordPlan]) -> Sequence[str]:
        return list(dict.fromkeys(note for plan in plans for note in self._reader.notes(_key_uses(plan))))


def _key_uses(plan: RecordPlan) -> dict[Read, KeyUse]:
    uses = {read: KeyUse(is_needed=read.role == "id") for read in plan.reads() if read.role != "value"}
    for place, key in enumerate(plan.by):
        if isinstance(key, CellRead):
            uses[next(reads_of(key))] = KeyUse(frozenset(group[place] for group in plan.keys or ()))
    for test in plan.keep:
        for read, spellings in _listed(test):
            uses[read] = KeyUse(frozenset(spellings), is_needed=False)
    if isinstance(plan.label, CellRead):
        read = next(reads_of(plan.label))
        uses[read] = KeyUse(uses[read].listed, classes=frozenset(plan.classes[0] + plan.classes[1]))
    for part in (part for term in (*plan.by, *plan.keep) for part in walk(term)):
        if isinstance(part, Masked) and part.aliases:
            uses[part.read] = uses[part.read]._replace(aliases=dict(part.aliases))
        elif isinstance(part, Not) and isinstance(part.term, OneOf) and part.term.spellings == FALSE:
            read = next(reads_of(part))
            uses[read] = uses[read]._replace(is_flag=True)
    return uses


def _listed(test: Term) -> Iterator[tuple[Read, Sequence[str]]]:
    """The keys that a row must have for the test to be true."""
    if isinstance(test, OneOf):
        yield next(reads_of(test)), test.spellings
    elif isinstance(test, Logic) and test.operator == "and":
        for part in test.terms:
            yield from _listed(part)
