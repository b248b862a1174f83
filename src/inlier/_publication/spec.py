"""A publication file (docs/publications.md), read and checked whole before any data is touched."""

import hashlib
import json
import os
import re
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from inlier._accounting import Budget
from inlier._api.checks import check_public
from inlier._api.sources import URL, located, source_for
from inlier._api.table import Table, protect
from inlier._errors import refusals_at
from inlier._parameters import Privacy, checked_privacy, exact
from inlier._publication import sections
from inlier._publication.messages import in_toml, refusals_in_toml
from inlier._query.source import Source, folded
from inlier._readers.files import FileSource, file
from inlier._readers.files.options import Notation
from inlier._release.job import Request
from inlier._release.runner import PreparedRun, prepared_run

MOST_BYTES = 4 << 20
_PASSWORD = re.compile(r"://[^/@:]*:.*@|(?:^|[\s?&'])(?:ssl)?password\s*=", re.IGNORECASE | re.DOTALL)


class TableSpec(NamedTuple):
    name: str
    round: float | None
    request: Request
    keys: Any  # as `Table` was given them


@dataclass(frozen=True)
class Spec:
    path: Path
    title: str
    data: Mapping[str, Any]  # as written, but for the source
    source: str | None  # a path, relative to the working folder, or a database's address
    privacy: Privacy
    ledger: Path | None
    tables: tuple[TableSpec, ...]
    headings: Mapping[str, str]
    fingerprint: str  # of what is paid for: no title, heading or rounding changes it

    @classmethod
    @refusals_in_toml()
    def read(cls, path: str | os.PathLike[str]) -> Self:
        path = Path(path)
        fields = _parsed(path)
        sections.check(sections.Head, fields, path.name)
        data, cost, keys = dict(fields["data"]), fields["privacy"], fields.get("keys", {})
        sections.check(sections.data_section(), data, f"{path.name}, [data]")
        sections.check(sections.PrivacySection, cost, f"{path.name}, [privacy]")
        with refusals_at(f"{path.name}, [privacy]"):
            privacy = checked_privacy(
                cost["epsilon"], cost.get("delta", 0), cost.get("neighbors", "add-remove")
            )
        with refusals_at(f"{path.name}, [data]"):
            _refuse_passwords(data)
            source = _source(data.pop("source", None), path.parent, "table" in data or "query" in data)
            file("-", **_options(data, file))
            drafter = protect({}, **_options(data, protect))
        tables = tuple(
            _table(table, f"{path.name}, [[table]] {number}", drafter, privacy, keys, path.parent)
            for number, table in enumerate(fields["table"], 1)
        )
        _check_together(tables, keys, path.name)
        headings = fields.get("headings", {})
        _check_headings(tables, headings, path.name)
        ledger = path.parent / Path(cost["ledger"]).expanduser() if "ledger" in cost else None
        title = fields.get("title") or path.stem
        return cls(path, title, data, source, privacy, ledger, tables, headings, _fingerprint(fields))

    @contextmanager
    def prepared(
        self, source: Any, budget: Budget | None, *, repeated: bool = False
    ) -> Iterator[PreparedRun]:
        """A run on `source`, read with the file's options. None stands for the file's own source."""
        requests = [table.request for table in self.tables]
        with (
            refusals_in_toml(),
            prepared_run(
                self._located(source), requests, self.privacy, budget, repeated=repeated, worded=in_toml
            ) as run,
        ):
            yield run

    def _located(self, source: Any) -> Source:
        reading, engine = _options(self.data, file), {}
        if source is None:
            if self.source is None:
                raise ValueError(
                    f"{self.path.name}, [data] needs source: the path or the address of the table"
                )
            source = self.source
            engine = {name: self.data[name] for name in ("table", "query") if name in self.data}
        with refusals_at(f"{self.path.name}, [data]"):
            if isinstance(source, str | os.PathLike):
                if isinstance(engine.get("table"), list):
                    engine["table"] = tuple(engine["table"])
                source = located(os.fsdecode(source), reading, **engine)
            elif unused := [name for name in reading if name in Notation._fields]:
                warnings.warn(
                    f"{self.path.name}, [data]: {' and '.join(unused)} cannot apply to this source, which is "
                    "no path: text written that way counts as missing, so convert those columns first",
                    stacklevel=1,
                )
        if isinstance(source, FileSource):
            source = replace(source, options=replace(source.options, checks_kinds=True))
        for table in self.tables:
            with refusals_at(table.request.selection.place):
                check_public(table.keys, source)
                check_public(table.keys, self.source)
        return source_for(source)


def _options(data: Mapping[str, Any], function: Any) -> dict[str, Any]:
    return {name: data[name] for name in sections.options_of(function) if name in data}


def _parsed(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as handle:
            content = handle.read(MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(
            f"cannot read {str(path)!r} ({error.strerror}): draft one with inlier init"
        ) from None
    if len(content) > MOST_BYTES:
        raise ValueError(
            f"{path.name} is over 4 MiB, the limit for a publication file: put long keys in a CSV"
        )
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text: save it again with that encoding") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f"{path.name} is not valid TOML: {error}. Text goes in straight quotes, and a Windows path "
            "in single ones"
        ) from None


def _refuse_passwords(data: Mapping[str, Any]) -> None:
    for key in ("source", "query"):
        if _PASSWORD.search(data.get(key, "")):
            raise ValueError(
                f"{key} holds a password, and this file is made to be shown: "
                "take it out, and set PGPASSWORD or use ~/.pgpass"
            )


def _source(written: str | None, folder: Path, is_database: bool) -> str | None:
    if written is None or written == "-":
        return written
    if written.startswith("duckdb://"):
        return f"duckdb://{folder / Path(written.removeprefix('duckdb://')).expanduser()}"
    return written if is_database or URL.match(written) else str(folder / Path(written).expanduser())


def _table(
    fields: dict[str, Any],
    place: str,
    drafter: Table,
    privacy: Privacy,
    keys: Mapping[str, Any],
    folder: Path,
) -> TableSpec:
    if isinstance(fields.get("name"), str):
        place += f" ({fields['name'][:40]!r})"
    if fields.get("statistic") in ("interior", "interior-point"):  # as the command and the JSON spell it
        fields = fields | {"statistic": "interior_point"}
    sections.check(sections.TableHead, fields, place)
    sections.check(sections.table_section(fields["statistic"]), fields, place)
    options = {name: value for name, value in fields.items() if name not in sections.TableHead.model_fields}
    if (declared := _keys(options, keys, folder)) is not None:
        options["keys"] = declared
    with refusals_at(place):
        request, _ = drafter._draft(fields["statistic"], **options, **privacy._asdict())
    share = exact(fields.get("share", 1), "share")
    request = request._replace(share=share, selection=replace(request.selection, place=place))
    return TableSpec(fields["name"], fields.get("round"), request, declared)


def _keys(options: Mapping[str, Any], shared: Mapping[str, Any], folder: Path) -> Any:
    """A table's own list or file of groups, or else [keys] for its columns, with its own mapping on top."""
    own, by = options.get("keys", {}), options.get("by", [])
    if not isinstance(own, dict):
        return folder / Path(own).expanduser() if isinstance(own, str) else own
    left = set(map(folded, [by] if isinstance(by, str) else by)) - set(map(folded, own))
    return {name: values for name, values in shared.items() if folded(name) in left} | own or None


def _check_together(tables: tuple[TableSpec, ...], keys: Mapping[str, Any], place: str) -> None:
    names = [table.name.strip().casefold() for table in tables]
    for number, name in enumerate(names, 1):
        if name in names[: number - 1]:
            raise ValueError(f"{place}, [[table]] {number} has the name of an earlier one: rename it")
    # Left unused, a misspelt name would have its groups chosen privately instead.
    grouped = {folded(name): name for table in tables for name in table.request.selection.by}
    for name in keys:
        if folded(name) not in grouped:
            advice = sections.nearest(name, grouped.values()) if grouped else "take it out"
            raise ValueError(f"{place}, [keys] has {name!r}, which no table groups by: {advice}")


def _check_headings(tables: tuple[TableSpec, ...], headings: Mapping[str, str], place: str) -> None:
    selections = [table.request.selection for table in tables]
    used = {folded(name): name for each in selections for name in (each.column, each.label, *each.by) if name}
    for name in headings:
        if folded(name) not in used:
            advice = sections.nearest(name, used.values()) if used else "take it out"
            raise ValueError(f"{place}, [headings] has {name!r}, which no table shows: {advice}")


def _fingerprint(fields: Mapping[str, Any]) -> str:
    tables = [{key: table[key] for key in table.keys() - {"name", "round"}} for table in fields["table"]]
    cost = {key: value for key, value in fields["privacy"].items() if key != "ledger"}
    text = json.dumps([fields["data"], cost, fields.get("keys"), tables], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
