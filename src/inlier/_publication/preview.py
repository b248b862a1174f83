"""Run a publication many times on a stand-in that is not private, free of charge."""

import filecmp
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from inlier import _progress
from inlier._parameters import Privacy
from inlier._publication.accuracy import accuracy
from inlier._publication.publishing import described, released
from inlier._publication.spec import Spec
from inlier._readers.files.parts import paths_for
from inlier._release.runner import PreparedRun
from inlier._result.document import Document
from inlier._result.publication import Publication

RUNS = 20
_NO_NOISE = Fraction(10**6)


def preview(spec: Spec, stand_in: str) -> Publication:
    """The first run, marked as a preview, with the accuracy of them all."""
    _refuse_the_source(spec, stand_in)
    with spec.prepared(stand_in, None, repeated=True) as run:
        run.cost(Privacy(_NO_NOISE * len(spec.tables), spec.privacy.delta), None)
        exact = _quietly(spec, run, 0)
        run.cost(spec.privacy, None)
        runs = [_quietly(spec, run, done) for done in range(1, RUNS + 1)]
    made = described(spec, run, [{"preview": True} | document for document in runs[0]], None)
    tables = [
        table.model_copy(update={"accuracy": accuracy(exact[index], [each[index] for each in runs])})
        for index, table in enumerate(made.tables)
    ]
    return made.model_copy(update={"preview_runs": RUNS, "tables": tables})


def _quietly(spec: Spec, run: PreparedRun, done: int) -> list[Document]:
    _progress.report(f"Preview, run {done + 1} of {RUNS + 1}", done / (RUNS + 1))
    with _progress.listening(None):
        return released(spec, run)


def _refuse_the_source(spec: Spec, stand_in: str) -> None:
    paths = [] if stand_in == "-" or "://" in stand_in else list(map(Path, paths_for(stand_in)))
    if not paths or any(path.exists() and not path.is_file() for path in paths):  # a pipe
        raise ValueError("--preview takes a file, so that it can be told from the real source: save it first")
    real = _real_files(spec)
    for path in filter(Path.is_file, paths):
        if any(filecmp.cmp(path, other, shallow=False) for other in real):
            raise ValueError(
                f"{path} is the publication's real source, or a copy of it. A preview is not private: "
                "give it a public or made-up stand-in"
            )


def _real_files(spec: Spec) -> list[Path]:
    if spec.source is None or spec.source == "-":
        return []
    source = spec.source.removeprefix("duckdb://")
    found: list[Path] = []
    with suppress(OSError, ValueError):  # a database, or files that have yet to arrive
        found += Path(source).rglob("*")  # even of a folder that cannot be read as one table
        found += map(Path, paths_for(source))
    return [path for path in set(found) if path.is_file()]
