"""The JSON of a publication (docs/release-format.md): its releases, and how they were paid for."""

import datetime
import json
import textwrap
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from inlier._result import document as documents
from inlier._result.document import Document

FORMAT = 1


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)


class Guarantee(_Model):
    """The cost of the whole publication. Costs are text that spells an exact number."""

    epsilon: str
    delta: str
    neighbors: Literal["add-remove", "replace"]
    unit: str | None
    accounting: Literal["basic", "zcdp"]


class LedgerCharge(_Model):
    ledger: str  # the file's name, without its folder
    number: int  # among the ledger's charges, from 1
    time: str
    remaining_epsilon: str
    remaining_delta: str


class BudgetPart(_Model):
    """What one table got, or the choice of group names that several share."""

    purpose: Literal["table", "names"]
    tables: list[str]
    share: float
    epsilon: float  # as if it ran alone; under zCDP these add up to more than the publication's


class Accuracy(_Model):
    """Over all runs of a preview, for the cells of one table that hold this many records or units."""

    least: int
    most: int | None
    cells: int
    published: float  # the share of estimates
    error: float | None  # the median distance from the exact value, in `error_unit`
    relative_error: float | None  # the median of that over the exact value, for numbers
    error_unit: str = ""


class PublishedTable(_Model):
    name: str
    round: float | None = Field(None, gt=0)  # a step for estimates, in the workbook and the report only
    release: Document
    accuracy: list[Accuracy] | None = None


class Publication(_Model):
    format: int = FORMAT
    title: str
    version: str
    date: datetime.date
    preview_runs: int | None = None  # if set, this was made from a stand-in and is not for publication
    privacy: Guarantee
    charge: LedgerCharge | None = None
    data: dict[str, Any] = {}  # the options that the source was read with, but not where it is
    headings: dict[str, str] = {}  # what the workbook and the report call a column or an expression
    split: list[BudgetPart]
    tables: list[PublishedTable] = Field(min_length=1)

    def dumps(self) -> str:
        """Laid out as releases are: in ASCII, with one result to a line."""
        fields = self.model_dump(mode="json", exclude={"tables": {"__all__": {"release"}}})
        tables = [
            f'{json.dumps(own)[:-1]}, "release": {documents.dumps(table.release)}}}'
            for own, table in zip(fields.pop("tables"), self.tables, strict=True)
        ]
        listed = textwrap.indent(",\n".join(tables), "    ")
        return f'{json.dumps(fields, indent=2)[:-2]},\n  "tables": [\n{listed}\n  ]\n}}\n'


def loads(text: str | bytes) -> Publication:
    """Read what `dumps` wrote. Text that is damaged, or of a newer format, is a ValueError."""
    try:
        fields = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or "tables" not in fields:
        raise ValueError("this is not a publication: give the releases.json that inlier publish wrote")
    if isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
        raise ValueError(
            f"this publication has format {fields['format']}, which is newer than {FORMAT}: upgrade inlier"
        )
    try:
        publication = Publication.model_validate(fields)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise ValueError(f"this publication is damaged at {place}: restore it from a copy") from None
    for table in publication.tables:
        documents.loads(json.dumps(table.release))
    return publication
