"""A publication as one web page that needs no network, and a release as a notebook shows it."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from inlier._result import labels, notes, review, wording
from inlier._result.document import Document
from inlier._result.tabulation import WITHHELD, abridged, tabulate
from inlier._text import printable

if TYPE_CHECKING:
    from inlier._result.publication import Publication, PublishedTable

_MOST_ACROSS = 9
_NOTEBOOK_LINES = 60


def report(publication: "Publication") -> str:
    script = (files(__package__) / "templates/report.js").read_text(encoding="utf-8")
    return _rendered(
        "report.html",
        publication=publication,
        is_preview=publication.preview_runs is not None,
        sections=[_section(table, publication.headings) for table in publication.tables],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def notebook_table(document: Document) -> str:
    table = tabulate(abridged(document, _NOTEBOOK_LINES + 1), most_across=_MOST_ACROSS)
    return _rendered("notebook.html", document=document, table=table, most_lines=_NOTEBOOK_LINES)


def _section(published: "PublishedTable", headings: dict[str, str]) -> dict[str, Any]:
    from inlier._result import plot  # a notebook's table needs no Matplotlib

    document = labels.headed(published.release, headings)
    chart = plot.bare_chart(document)
    return {
        "published": published,
        "document": document,
        "table": tabulate(document, step=published.round, most_across=_MOST_ACROSS),
        "chart": chart,
        "picture": chart and base64.b64encode(chart.svg).decode(),
    }


def _rendered(template: str, **fields: Any) -> str:
    return _environment().get_template(template).render(**fields)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.globals.update(labels=labels, notes=notes, review=review, wording=wording, WITHHELD=WITHHELD)
    return environment
