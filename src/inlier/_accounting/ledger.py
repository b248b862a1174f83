"""An account in one SQLite file. docs/budget.md gives the format."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from inlier._accounting.account import Account, Charge, Cost, Entry
from inlier._accounting.bill import Bill
from inlier._accounting.events import Spend
from inlier._accounting.zcdp import PrivacyFilter
from inlier._errors import MissingExtra, ReleaseFailed
from inlier._parameters import fraction_text

try:
    import sqlite3
except ImportError:
    raise MissingExtra("this Python was built without sqlite3, which a ledger needs: use another") from None

APPLICATION_ID = int.from_bytes(b"inlr")
WAIT_SECONDS = 60.0

# By format. A basic budget is written in format 1, which every version of inlier reads.
_BUDGET_COLUMNS = {1: ["id", "epsilon", "delta"], 2: ["id", "epsilon", "delta", "rho", "selection_delta"]}
_CHARGE_COLUMNS = {1: list(Charge._fields), 2: [*Charge._fields, "pure_epsilon", "rho", "selection_delta"]}
StoredRow = Sequence[Any]

# SQLite's record of its locks must not be copied into a child, so a fork waits for any open connection.
_connected = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_connected.acquire, after_in_parent=_connected.release, after_in_child=_connected.release
    )


class LedgerMissing(FileNotFoundError, ValueError):
    """Both what Python raises for a missing file and what inlier raises for bad input."""


class LedgerExists(FileExistsError, ValueError):
    """Likewise for a file that is in the way."""


class Ledger:
    """Holds only a path and an id, so every copy of it charges the same file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = repr(os.fspath(path))
        self.path = Path(os.path.realpath(path))
        self._id: str | None = None
        self.read()

    @classmethod
    def create(cls, path: str | os.PathLike[str], account: Account) -> "Ledger":
        name = repr(os.fspath(path))
        for taken in (os.fspath(path), f"{os.fspath(path)}-journal"):
            # SQLite would play an old ledger's journal back into the new one.
            if os.path.lexists(taken):
                raise LedgerExists(f"{taken!r} already exists and is never replaced: choose another name")
        try:
            _write_new(Path(path).absolute(), account)
        except FileExistsError:
            raise LedgerExists(f"{name} already exists and is never replaced: choose another name") from None
        except OSError as error:
            raise ValueError(
                f"cannot create the ledger {name} ({error.strerror}): try another folder"
            ) from None
        except sqlite3.Error as error:
            raise ValueError(f"cannot create the ledger {name} ({error}): try another folder") from None
        return cls(path)

    def read(self) -> Account:
        with self._transaction("DEFERRED") as connection:
            return _account(self._rows(connection))

    def check(self, bill: Bill, charge: Charge) -> Account:
        account = self.read().after(bill, charge)
        self._require_writable()
        return account

    def add(self, bill: Bill, charge: Charge, new_tag: str | None = None) -> Account:
        # IMMEDIATE takes the write lock before reading, so no one else can spend the same remainder.
        with self._transaction("IMMEDIATE") as connection:
            rows = self._rows(connection)
            account = _account(rows).after(bill, charge, new_tag)
            self._require_writable()
            row = _spelled([*charge, *(account.entries[-1].spend or ())])
            try:
                _insert(connection, "charges", _CHARGE_COLUMNS[_format_of(account)], row)
                connection.execute("UPDATE budget SET checksum = ?", [_checksum([*rows, row])])
                connection.execute("COMMIT")
            except sqlite3.Error as error:
                raise ReleaseFailed(
                    f"cannot write to the ledger {self._name} ({error}), so nothing was released: "
                    "check for a full disk, and see what was charged with `inlier budget show`"
                ) from None
        return account

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        """Whatever is not committed is rolled back."""
        self._require_file()
        uri = _uri(self.path)
        try:
            with (
                _connected,
                closing(sqlite3.connect(uri, timeout=WAIT_SECONDS, isolation_level=None, uri=True)) as db,
            ):
                db.executescript(f"PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; BEGIN {mode}")
                yield db
        except sqlite3.Error as error:
            raise self._explained(error) from None
        except UnicodeDecodeError:
            raise self._damaged() from None

    def _rows(self, connection: sqlite3.Connection) -> list[StoredRow]:
        """The budget's row and then each charge's, verified."""
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise self._not_a_ledger()
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > max(_BUDGET_COLUMNS):
            raise ValueError(
                f"the ledger {self._name} has format {version}, newer than this inlier reads: upgrade inlier"
            )
        if version < 1:
            raise self._damaged()
        budget_columns, charge_columns = (
            ", ".join(_BUDGET_COLUMNS[version]),
            ", ".join(_CHARGE_COLUMNS[version]),
        )
        budgets = connection.execute(f"SELECT {budget_columns}, checksum FROM budget").fetchall()
        if len(budgets) != 1 or connection.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise self._damaged()
        *budget, checksum = budgets[0]
        rows = [budget, *connection.execute(f"SELECT {charge_columns} FROM charges ORDER BY number")]
        if checksum != _checksum(rows):
            raise self._damaged()
        if self._id not in (None, budget[0]):
            raise ValueError(f"{self._name} is no longer the ledger that was opened: put the original back")
        self._id = budget[0]
        return rows

    def _require_file(self) -> None:
        try:
            self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            raise LedgerMissing(
                f"no ledger at {self._name}: check the path, or start one with `inlier budget init` "
                "(Budget.create)"
            ) from None
        except OSError as error:
            raise ValueError(
                f"cannot open the ledger {self._name} ({error.strerror}): check the path"
            ) from None
        if not self.path.is_file():
            raise self._not_a_ledger()

    def _require_writable(self) -> None:
        if not (os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)):
            raise self._not_allowed()

    def _explained(self, error: sqlite3.Error) -> ValueError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return ValueError(f"another program keeps the ledger {self._name} locked: close it and try again")
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            return self._not_allowed()
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL):
            return ValueError(f"cannot read the ledger {self._name} ({error}): check the disk")
        return self._not_a_ledger() if code == sqlite3.SQLITE_NOTADB else self._damaged()

    def _not_allowed(self) -> ValueError:
        return ValueError(
            f"the ledger {self._name} is closed to you: get permission to write to it and to its folder"
        )

    def _not_a_ledger(self) -> ValueError:
        return ValueError(f"{self._name} is not a ledger, or is damaged: check the path, or restore a backup")

    def _damaged(self) -> ValueError:
        return ValueError(f"the ledger {self._name} is damaged or was edited by hand: restore a backup")


def _format_of(account: Account) -> int:
    return 1 if account.filter is None else 2


def _uri(path: PurePath) -> str:
    """`mode=rw` never creates a file. SQLite takes a Windows share's server only as part of the path."""
    uri = path.as_uri()
    return (uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)) + "?mode=rw"


def _checksum(rows: Sequence[StoredRow]) -> str:
    """SQLite does not notice a changed digit or a deleted row."""
    return hashlib.sha256(json.dumps(rows, separators=(",", ":"), default=repr).encode()).hexdigest()


@lru_cache(maxsize=256)
def _fraction(text: str) -> Fraction:
    return Fraction(text if "/" in text else Decimal(text))


def _spelled(fields: StoredRow) -> StoredRow:
    return [fraction_text(field) if isinstance(field, Fraction) else field for field in fields]


def _account(rows: Sequence[StoredRow]) -> Account:
    (_, *limits), *charges = rows
    epsilon, delta, *zcdp = map(_fraction, limits)
    account = Account(Cost(epsilon, delta), PrivacyFilter(epsilon, *zcdp) if zcdp else None)
    return account.with_entries([_entry(*row) for row in charges])


def _entry(
    time: str, epsilon: str, delta: str, unit: str | None, neighbors: str, purpose: str, *spend: str
) -> Entry:
    charge = Charge(time, _fraction(epsilon), _fraction(delta), unit, neighbors, purpose)
    return Entry(charge, Spend(*map(_fraction, spend)) if spend else None)


def _insert(connection: sqlite3.Connection, table: str, columns: Sequence[str], row: StoredRow) -> None:
    connection.execute(
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(row))})", row
    )


def _declared(columns: Sequence[str]) -> str:
    return ", ".join(f"{name} TEXT" + " NOT NULL" * (name != "unit") for name in columns)


def _fill(draft: Path, account: Account) -> None:
    version = _format_of(account)
    zcdp = () if account.filter is None else (account.filter.rho, account.filter.selection_delta)
    budget, columns = (
        _spelled([os.urandom(16).hex(), *account.total, *zcdp]),
        [*_BUDGET_COLUMNS[version], "checksum"],
    )
    with _connected, closing(sqlite3.connect(_uri(draft), isolation_level=None, uri=True)) as connection:
        connection.executescript(f"""
            PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN;
            PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version};
            CREATE TABLE budget ({_declared(columns)});
            CREATE TABLE charges (number INTEGER PRIMARY KEY, {_declared(_CHARGE_COLUMNS[version])});
        """)
        _insert(connection, "budget", columns, [*budget, _checksum([budget])])
        connection.execute("COMMIT")


def _write_new(path: Path, account: Account) -> None:
    """Make the whole file appear at once, and never over another."""
    draft = path.with_name(f".inlier-{os.urandom(8).hex()}.tmp")
    draft.touch(exist_ok=False)
    try:
        _fill(draft, account)
        try:
            os.link(draft, path)
        except FileExistsError:
            raise
        except OSError:  # a file system with no hard links
            _write_exclusive(path, draft.read_bytes())
    finally:
        draft.unlink()
    # Not every system can sync a folder. A ledger lost here is missing, which spends nothing.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _write_exclusive(path: Path, content: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()
        raise
