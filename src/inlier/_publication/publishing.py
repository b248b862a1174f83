"""Run a publication: one reading of the source, and one charge."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from inlier._accounting import Budget
from inlier._accounting.account import paid_before
from inlier._accounting.events import spent_under
from inlier._domains.value_type import MEASURABLE_KINDS
from inlier._errors import refusals_at
from inlier._parameters import fraction_text
from inlier._publication.spec import Spec
from inlier._release.runner import PreparedRun
from inlier._result import Release, labels
from inlier._result.document import Document, value_fields
from inlier._result.publication import BudgetPart, Guarantee, LedgerCharge, Publication, PublishedTable


def publish(path: str | os.PathLike[str], source: Any = None, *, again: bool = False) -> dict[str, Release]:
    """Make every table of a publication file, on one charge to its ledger. No file is written.

    Args:
        path: The publication file, in TOML. `inlier init` drafts one.
        source: Read in place of the file's own source: anything that `protect` takes.
        again: Pay for a publication that the ledger shows was paid for before. Otherwise that is refused.

    Returns:
        Each table's release, by its name.
    """
    spec = Spec.read(path)
    budget = None if spec.ledger is None else Budget.open(spec.ledger)
    with prepared(spec, budget, source, again=again) as run:
        documents = released(spec, run, again=again)
    return {table.name: Release(document) for table, document in zip(spec.tables, documents, strict=True)}


@contextmanager
def prepared(
    spec: Spec, budget: Budget | None, source: Any = None, *, again: bool = False
) -> Iterator[PreparedRun]:
    """Everything that can be refused has been, and nothing is charged yet."""
    # First, so that a ledger with no room left does not advise paying again at a smaller epsilon.
    if budget is not None and not again and (earlier := budget._paid(spec.fingerprint)):
        raise paid_before(earlier)
    with spec.prepared(source, budget) as run:
        _check_presentation(spec, run)
        yield run


def _check_presentation(spec: Spec, run: PreparedRun) -> None:
    for table, terms in zip(spec.tables, run.terms, strict=True):
        with refusals_at(table.request.selection.place):
            document = labels.headed(terms | {"results": []}, spec.headings)
            if table.round is not None and value_fields(document)["estimate"].kind not in MEASURABLE_KINDS:
                raise ValueError(
                    f"round is for numbers and times, and this column is {terms['kind']}: take it out"
                )


def released(spec: Spec, run: PreparedRun, *, again: bool = False) -> list[Document]:
    documents = run.release(f"publication {spec.title!r}: ", spec.fingerprint, again=again)
    return [{"format": each["format"], "publication": spec.title} | each for each in documents]


def described(
    spec: Spec, run: PreparedRun, documents: Sequence[Document], budget: Budget | None
) -> Publication:
    """Everything in releases.json. It needs no data, so it can be made before the charge too."""
    bill, receipt, privacy = run.spending.bill, run.spending.receipt, documents[0]["privacy"]
    charge = None
    if budget is not None and budget.path is not None and receipt is not None:
        epsilon, delta = map(fraction_text, receipt.remaining)
        charge = LedgerCharge(
            ledger=budget.path.name,
            number=receipt.number,
            time=receipt.time,
            remaining_epsilon=epsilon,
            remaining_delta=delta,
        )
    return Publication(
        title=spec.title,
        version=version("inlier"),
        date=datetime.now(UTC).date(),
        privacy=Guarantee(
            **{name: privacy[name] for name in ("epsilon", "delta", "neighbors", "unit")},
            accounting=bill.accounting,
        ),
        charge=charge,
        data=dict(spec.data),
        headings=dict(spec.headings),
        split=_split(spec, run),
        tables=[
            PublishedTable(name=table.name, round=table.round, release=document)
            for table, document in zip(spec.tables, documents, strict=True)
        ],
    )


def _split(spec: Spec, run: PreparedRun) -> list[BudgetPart]:
    total = sum(part.share for part in run.parts)
    return [
        BudgetPart(
            purpose="names" if part.only_names else "table",
            tables=[spec.tables[index].name for index in part.serves],
            share=float(part.share / total),
            epsilon=float(spent_under(spec.privacy.neighbors, calibrated.event).epsilon),
        )
        for part, calibrated in zip(run.parts, run.spending.mechanisms, strict=True)
    ]
