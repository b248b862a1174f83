"""The words that stand around a table, wherever it is shown."""

import re

from inlier._result import contributions, wording
from inlier._result.document import Document, value_fields
from inlier._result.rounding import CLOCK_KINDS
from inlier._result.tabulation import WITHHELD, Tabulation
from inlier._text import printable

PREVIEW = "Preview: not for publication"
_MOST_ADVICE = 5


def introduction(document: Document) -> str:
    """What a table holds. How it was made comes later."""
    subject = wording.subject(document) + contributions.weighting(document)
    return printable(f"{subject}. {wording.meaning(document)}".strip())


def key(document: Document, table: Tabulation, step: float | None = None) -> list[str]:
    """How to read a table's marks and figures."""
    value_type, privacy = value_fields(document)["estimate"], document["privacy"]
    rounded = "Estimates are rounded"
    if step is not None:
        unit = "day" if value_type.kind == "date" else "second" * (value_type.kind in CLOCK_KINDS)
        rounded += f" to the nearest {step:,.15g}" + f" {unit}{'s' * (step != 1)}" * bool(unit)
    sentences = [
        not document["results"] and "No group had enough data to be named.",
        any(table.withheld) and f"{WITHHELD} marks an estimate that is withheld for too little data.",
        table.is_rounded and rounded + ", and intervals outwards" * table.has_intervals + ".",
        any(table.totals) and "Lines in bold are totals.",
        any(table.totals)
        and privacy.get("unit")
        and privacy["groups_per_unit"] != 1
        and f"Any {privacy['unit']} in several groups is in a total once for each.",
        document["statistic"] == "gap" and document["kind"] == "date" and "Gaps are in days.",
        value_type.zone and f"Times are in the zone {value_type.zone}.",
    ]
    return [printable(str(sentence)) for sentence in sentences if sentence]


def advice(document: Document) -> list[str]:
    """What would help where estimates are withheld. It is for the analyst, and not for the report."""
    given = [fields["advice"] for fields in (document, *document["results"]) if fields.get("advice")]
    parts = [re.split(r"(?<=\.) (?=[A-Z])", text) for text in dict.fromkeys(given)]
    findings = list(dict.fromkeys(part[0] for part in parts))
    remedies = dict.fromkeys(sentence for part in parts for sentence in part[1:])
    more = ["JSON and CSV give the advice for each row."] * (len(findings) > _MOST_ADVICE)
    return [printable(" ".join([*findings[:_MOST_ADVICE], *remedies, *more]))] * bool(given)


def preview_warning(runs: int) -> str:
    return (
        "These figures come from a stand-in for the real data, and are not private. Each table shows one of "
        f"{runs} trial runs, with its accuracy over them all. Nothing was charged."
    )
