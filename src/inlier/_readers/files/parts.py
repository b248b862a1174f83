"""The files that a path names: one file, a glob, or a folder of parts with its partition columns."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Beside such a log lie files that are no longer, or not yet, in the table. They would count people twice.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata": "Iceberg", "_spark_metadata": "Spark"}
_PARTITION = re.compile(r"([^=]+)=(.*)", re.S)


class FilePart(NamedTuple):
    path: str
    name: str  # for messages: the path less its partition values, which are cells
    partition: Mapping[str, str]


def paths_for(pattern: str) -> list[str]:
    return [part.path for part in parts_of(pattern)]


def parts_of(pattern: str) -> list[FilePart]:
    """Each file once. A file that has the very name wins over a glob."""
    if "://" in pattern:
        raise ValueError(
            "a file must be on this machine: download it first, or give a database to inlier.sql"
        )
    if pattern == "-":
        return [FilePart(pattern, "standard input", {})]
    path = pattern if os.path.lexists(pattern) else os.path.expanduser(pattern)  # noqa: PTH111
    depth = len(Path(path).parts)
    if Path(path).is_dir():
        files = _files_in(Path(path))
    elif os.path.lexists(path):
        files = []
    else:
        matches = sorted(map(Path, glob.glob(path, recursive=True)))  # noqa: PTH207
        # ~$ starts Excel's lock files.
        files = [each for each in matches if each.is_file() and not re.match(r"~\$|_SUCCESS$", each.name)]
        depth = next((at for at, step in enumerate(Path(path).parts) if re.search(r"[*?[]", step)), depth)
        if not files and re.search("[*?]", pattern):
            raise ValueError(f"no file matches {pattern}")
    # A file reached twice, through a link, would count its people twice.
    distinct = {file.resolve(): file for file in files}
    return [_part(file, depth) for file in distinct.values()] or [FilePart(path, path, {})]


def _part(file: Path, depth: int) -> FilePart:
    """The folders below the first `depth` may each give a column its value."""
    steps, partition = list(file.parts), {}
    for at in range(depth, len(steps) - 1):
        if found := _PARTITION.fullmatch(steps[at]):
            column, value = (unquote(os.fsencode(text)) for text in found.groups())
            partition[column], steps[at] = "" if value == _NO_VALUE else value, f"{found[1]}=*"
    return FilePart(str(file), str(Path(*steps)), partition)


def _files_in(folder: Path) -> list[Path]:
    try:
        files = list(_walk(folder, folder))
    except OSError as error:
        raise ValueError(f"cannot read all of {folder}: {error.strerror or 'the system refused'}") from None
    if not files:
        raise ValueError(f"{folder} is a folder that holds no table: name a file")
    if len({_format_suffix(file) for file in files}) > 1:
        raise ValueError(
            f"{folder} is a folder with files of several kinds: name one, "
            f"or a glob such as '{folder / '*'}{files[0].suffix}'"
        )
    return files


def _walk(root: Path, folder: Path) -> Iterator[Path]:
    for log, keeper in _LOGS.items():
        if (folder / log).is_dir():
            raise ValueError(
                f"{root} looks like a table of {keeper}, whose folder keeps replaced rows too: "
                "read it with Spark or DuckDB"
            )
    for entry in sorted(folder.iterdir()):
        if entry.is_dir() and _PARTITION.fullmatch(entry.name) and not entry.name.startswith("."):
            yield from _walk(root, entry)
        elif re.match(r"[_.]|~\$|(?i:readme)", entry.name):
            continue
        elif entry.is_dir():
            raise ValueError(
                f"{root} holds a folder that is not named COLUMN=VALUE, and may be another table: "
                f"name the files with a glob, such as '{root / '**' / '*.parquet'}'"
            )
        elif entry.stat().st_size or not entry.name.startswith("part-"):  # Spark leaves empty ones.
            yield entry


def _format_suffix(file: Path) -> str:
    return file.suffix.lower() if file.suffix[1:2].isalpha() else ""
