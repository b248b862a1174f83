"""Draft a publication file from a data file's layout. Only settings, column names and kinds are copied."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inlier._readers.files import file
from inlier._readers.files.survey import layout_of

_LIKE_AN_ID = re.compile(r"(?i)(?:^|[\W_])(?:id|person|patient|employee|student|user|household)(?:$|[\W_])")
_VALUE_KINDS = ("number", "decimal", "integer", "duration", "date", "datetime")  # the likeliest first

_TEMPLATE = """\
# A draft. Its layout and kinds were detected from the rows, which is NOT PRIVATE: keep only what is
# public knowledge, such as what the export's documentation says. Paths are relative to this file.
title = {title}

[data]
source = {source}
# The column that says whose row each is. Without it each row is protected alone,
# which is right only if nobody has two.
# unit = {unit}
# Codes that mean missing:
# missing = {{ {value_key} = [-9] }}
# With strict, nothing is detected and no cell can cause a refusal: a misfit counts as missing.
# Without it, a column that mostly cannot be read as declared is refused before the charge.
# strict = true
{layout}

# Declare text only for codes: it keeps 250 and 250.0 apart, as ids and as groups.
[data.kinds]
{kinds}

# The cost of the whole publication. Choose it with: inlier publish THIS-FILE --preview PUBLIC-DATA
[privacy]
epsilon = 1
# Needed to choose group names privately, where [keys] does not list them:
delta = 1e-8
# Start a ledger with: inlier budget init office.ledger --epsilon 4 --delta 1e-6
# ledger = "office.ledger"

# Groups that are public, for every table. List them from a public source, never from the data.
[keys]
# {group_key} = ["...", "..."]

# One [[table]] for each table, with any option of its statistic.
[[table]]
name = {name}
statistic = "quantile"
column = {value}
q = [0.25, 0.5, 0.75]
# by = [{group}]
# margins = true
# confidence = 0.9
# With a unit, make one value of each unit's rows:
# combine = "sum"
# Its part of the budget, beside the other tables', and a step to round to in the workbook and the report:
# share = 1
# round = 100
"""


def draft(path: str, reading: Mapping[str, Any], folder: Path) -> tuple[str, list[str]]:
    """The draft, which `folder` will hold, and notes for the holder. `reading` is for `inlier.file`."""
    if path == "-":
        raise ValueError("a publication file names its source: save the data to a file first")
    if "://" in path:
        raise ValueError("inlier init drafts from a file: export a few rows, then set source in the draft")
    layout, kinds, notes, is_typed, may_lack_header = layout_of(file(path, **reading))
    if may_lack_header:
        raise ValueError(
            "the header cannot be told from a row of data, and it would be copied: "
            f"give --header-row {layout['header_row']} if that row names the columns, or 0 if none does"
        )
    ids = [name for name in kinds if _LIKE_AN_ID.search(name)]
    others = [name for name in kinds if name not in ids] or ids
    value = next((name for kind in _VALUE_KINDS for name in others[::-1] if kinds[name] == kind), others[0])
    group = next((name for name in others if kinds[name] in ("text", None) and name != value), "COLUMN")
    declared = [
        "# " * (kind == "text" and name != value) + f"{_key(name)} = {_toml(kind)}"
        for name, kind in kinds.items()
        if kind and not is_typed
    ]
    text = _TEMPLATE.format(
        title=_toml(Path(path).name.partition(".")[0].strip("*") or "Tables"),
        source=_toml(_relative(path, folder)),
        unit=_toml(ids[0] if ids else "COLUMN"),
        layout="\n".join(f"{name} = {_toml(setting)}" for name, setting in layout.items()),
        kinds="\n".join(declared),
        name=_toml(value[:200]),
        value=_toml(value),
        value_key=_key(value),
        group=_toml(group),
        group_key=_key(group),
    )
    return text, notes


def _relative(path: str, folder: Path) -> str:
    if Path(path).expanduser().is_absolute():
        return path
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_key(name)} = {_toml(each)}' for name, each in value.items())} }}"
    # JSON's escapes are TOML's too, but it leaves some control characters as they are.
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
