"""What a connection to a server does before the charge: bind columns by name, and type their cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager

from inlier._execute.sql.dialect import Dialect, SqlColumn, storage_of
from inlier._execute.sql.kinds import as_kind
from inlier._execute.sql.tokens import Tokens, id_tokens, key_tokens
from inlier._execute.sql.translation import Translation
from inlier._query.plan import RecordPlan
from inlier._query.source import Connection, Schema, match_column
from inlier._query.terms import Read


class EngineSource:
    # An address stays inside `connect`, where no repr or dump of attributes shows it.
    def __init__(
        self, description: str, connect: Callable[[bool], AbstractContextManager[Connection]]
    ) -> None:
        self._description, self._connect = description, connect

    def __repr__(self) -> str:
        return f"<{self._description}>"

    def connect(self, wanted: Sequence[str], *, once: bool = True) -> AbstractContextManager[Connection]:
        return self._connect(once)


class EngineConnection(ABC):
    """Only one projection of the user's table names its columns, as `_aliases`. A second computes `_cells`,
    one for each read. Every plan is then a query on the cells.
    """

    def __init__(self, dialect: Dialect, names: Sequence[str]) -> None:
        self.names, self._dialect = names, dialect
        self._aliases: dict[str, str] = {}
        self._cells: dict[str, Tokens] = {}
        self._reads: dict[Read, Tokens] = {}

    def column(self, typed: str) -> str:
        return self.names[match_column(typed, self.names)]

    def scan(self, reads: Sequence[Read]) -> Schema:
        names = dict.fromkeys(read.name for read in reads)
        self._aliases = {name: f"c{at}" for at, name in enumerate(names)}
        columns = self._bind()
        for at, read in enumerate(reads):
            cell = self._cells[f"r{at}"] = _cell(read, columns[read.name], self._dialect)
            self._reads[read] = cell._replace(expression=f"r{at}")
        self._project()
        types = {
            read: cell.value_type if read.role == "value" else columns[read.name].value_type
            for read, cell in self._reads.items()
        }
        return Schema(types, is_composed=self._dialect.composes)

    def read_ahead(self, plan: RecordPlan) -> None:  # noqa: B027
        """A server reads and bounds in one query, which needs the secret."""

    def notes(self, plans: Sequence[RecordPlan]) -> Sequence[str]:
        return [
            f"{self._dialect.name} cannot put text in one Unicode form here, so an id of {read.name!r} "
            "that was saved in two forms is two units: save ids in one"
            for read, cell in self._reads.items()
            if read.role == "id" and cell.value_type.kind == "text" and not self._dialect.composes
        ]

    @abstractmethod
    def _bind(self) -> Mapping[str, SqlColumn]:
        """Find each name of `_aliases` in the table, and describe it in terms of its alias."""

    @abstractmethod
    def _project(self) -> None:
        """Prepare to compute the cells, or refuse."""

    def _translated(self, plan: RecordPlan) -> Translation:
        return Translation(self._dialect, plan, self._reads)

    def _select_list(self) -> list[str]:
        return [f"{cell.expression} AS {alias}" for alias, cell in self._cells.items()]


def _cell(read: Read, column: SqlColumn, dialect: Dialect) -> Tokens:
    if read.role == "id":
        return id_tokens(column, dialect, is_code=read.kind == "text")
    if read.role == "key":
        return key_tokens(column, dialect)
    value_type, code, _ = as_kind(column, read.kind, dialect)
    if storage_of(value_type) == "bytes":
        code = dialect.cut(code)
    elif storage_of(value_type) == "decimal":
        code = dialect.canonical(code)
    return Tokens(value_type, code)
