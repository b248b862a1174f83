"""From a file to its bytes, unpacked, and which format they are in."""

import difflib
import io
import os
import re
import stat
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal

from inlier._readers.files.options import MIB, Options
from inlier._readers.files.packing import PACKINGS, ZIP_MAGIC, Stream, only_table, refusing_damage, unpacked
from inlier._readers.files.parts import FilePart
from inlier._readers.files.workbook_guard import OLE_MAGIC, is_workbook
from inlier._scratch import scratch_file

FileFormat = Literal[
    "text", "Excel", "Parquet", "Arrow IPC", "Arrow IPC stream", "Stata", "SPSS", "SAS", "SAS transport"
]

CHUNK_BYTES = 8 * MIB
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
BINARY_SUFFIXES = (
    *(".parquet", ".arrow", ".feather", ".ipc"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"),
)

_PACKED_SUFFIXES = [suffix for packing in PACKINGS for suffix in packing.suffixes]
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", *BINARY_SUFFIXES, *_PACKED_SUFFIXES)
_MOST_PACKINGS = 2
# No pattern reaches past the first line, where a cell could match it.
_FORMATS: dict[bytes, FileFormat] = {
    ZIP_MAGIC + b"|" + OLE_MAGIC: "Excel",
    rb"PAR1\x15": "Parquet",
    rb"ARROW1\0": "Arrow IPC",
    rb"\xff{4}": "Arrow IPC stream",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "Stata",
    rb"\$FL[23]": "SPSS",
    rb"\0{12}\xc2\xea\x81\x60": "SAS",
    rb"HEADER RECORD\*{7}LIB": "SAS transport",
}
_FOREIGN = {
    rb"%PDF-": "a PDF",
    rb"SQLite format 3": "a SQLite database",
    rb"[^\r\n]{257}ustar(?:\x0000|  \x00)": "a tar archive",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"\*\*COMPRESSED\*\*": "from SAS's PROC CPORT",
    rb"RD[XA][23]\n": "in R's own format",
    rb"[^\r\n]{8}ENCRYPTEDSAV": "an SPSS file with a password",
}


class Opened:
    """One file's bytes, unpacked, to be read once."""

    def __init__(
        self, name: str, handle: BinaryIO, size: int | None, options: Options, cleanup: ExitStack
    ) -> None:
        self.name, self.suffix = name, Path(name).suffix.lower()
        self.packings: list[str] = []
        self._handle, self._size, self._options, self._cleanup = handle, size, options, cleanup
        self._whole = None if size is None else handle  # the unpacked bytes, if a file holds them
        self._outermost = self._stream = Stream(handle.read)
        inner_name = name
        while (unpacked_name := self._unpack(inner_name)) is not None:
            if len(self.packings) > _MOST_PACKINGS:
                raise ValueError(f"{name} is packed over {_MOST_PACKINGS} times, the limit: unpack it first")
            inner_name, self.suffix = unpacked_name, Path(unpacked_name).suffix.lower()
        self.format: FileFormat = "text" if self._is_known_by_name() else self._format()

    def _is_known_by_name(self) -> bool:
        """With no header the first bytes are a data row's, so under strict only the name tells the format."""
        binary = self.suffix in BINARY_SUFFIXES or self._options.sheet is not None
        headless = self.suffix in JSON_SUFFIXES or (self._options.header_row == 0 and not binary)
        return self._options.strict and headless

    def _unpack(self, inner_name: str) -> str | None:
        """Take off one packing, and give the name of what is inside. None if there is none."""
        by_name, head = self._is_known_by_name(), self._stream.head
        for packing in PACKINGS:
            is_named = self.suffix in packing.suffixes
            if is_named if by_name else re.match(packing.magic, head):
                self._descend(packing.name, packing.open(self._stream))
                return inner_name[: -len(self.suffix)] if is_named else inner_name
        if not (self.suffix == ".zip" if by_name else head.startswith(ZIP_MAGIC)):
            return None
        with refusing_damage(self.name, "zip" if self.suffix == ".zip" else "workbook or zip"):
            archive = self._cleanup.enter_context(zipfile.ZipFile(self.seekable()))
            if is_workbook(archive):
                return None
            member = only_table(self.name, archive, _TABLE_SUFFIXES)
            self._descend("zip", self._cleanup.enter_context(archive.open(member)))
        return member.filename

    def _descend(self, packing: str, source: IO[bytes]) -> None:
        self.packings.append(packing)
        self._whole, self._stream = None, unpacked(self.name, packing, source, self._packed_size)

    def _packed_size(self) -> int:
        # An archive is read from the file itself, and not through the stream.
        return self._size if self._size and self.packings[0] == "zip" else self._outermost.consumed

    def _format(self) -> FileFormat:
        head = self._stream.head
        for magic, what in _FOREIGN.items():
            if re.match(magic, head):
                raise ValueError(f"{self.name} is {what}: save its table as CSV, Excel or Parquet")
        return next((found for magic, found in _FORMATS.items() if re.match(magic, head)), "text")

    def chunks(self) -> Iterator[bytes]:
        yield self._stream.read(16 + CHUNK_BYTES)  # enough for any byte-order mark, and possibly empty
        while chunk := self._stream.read(CHUNK_BYTES):
            yield chunk

    def fraction_read(self) -> float | None:
        return min(self._handle.tell() / self._size, 1) if self._size else None

    def seekable(self) -> BinaryIO:
        """The whole file, for formats that keep their index at the end."""
        if self._whole is None:
            copy: Any = scratch_file()
            self._whole = self._cleanup.enter_context(io.BufferedRandom(copy))
            self._whole.writelines(self.chunks())
        self._whole.seek(0)
        return self._whole


@contextmanager
def opened(part: FilePart, options: Options) -> Iterator[Opened]:
    """Open a file once. One that is replaced meanwhile is read as it was; one written in place is refused."""
    path, name = Path(part.path), part.name
    try:
        with ExitStack() as cleanup:
            if part.path == "-":
                if sys.stdin is None or sys.stdin.isatty():
                    raise ValueError("nothing is piped to standard input: pipe a file, or name one")
                yield Opened(name, sys.stdin.buffer, None, options, cleanup)
                return
            handle = cleanup.enter_context(path.open("rb"))
            before = os.fstat(handle.fileno())
            regular = stat.S_ISREG(before.st_mode)
            yield Opened(name, handle, before.st_size if regular else None, options, cleanup)
            after = os.fstat(handle.fileno())
            if regular and (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
                raise ValueError(f"{name} changed while it was being read: try again when it is complete")
    except FileNotFoundError:
        folder = path.parent
        names = [each.name for each in folder.iterdir()] if os.access(folder, os.R_OK) else []
        nearest = difflib.get_close_matches(path.name, names, 1, 0.8) if not part.partition else []
        remedy = f"did you mean {folder / nearest[0]}?" if nearest else "check the path"
        raise ValueError(f"cannot read {name}, as there is no such file: {remedy}") from None
    except OSError as error:
        raise ValueError(f"cannot read {name}: {error.strerror or 'the system refused'}") from None
