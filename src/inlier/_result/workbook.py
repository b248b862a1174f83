"""A publication, or one release, as a workbook (docs/reports.md)."""

from datetime import datetime
from typing import TYPE_CHECKING

from inlier._result import labels, notes, review, sheets, wording
from inlier._result.document import Document
from inlier._result.sheets import Book, Sheet
from inlier._result.tabulation import tabulate

if TYPE_CHECKING:
    from inlier._result.publication import Publication

_NOTES = "Notes"
_NOTES_WIDTHS = (34, 17, 17, 17, 17)
_MOST_ACROSS = 101
_UNDATED = datetime(1980, 1, 1)  # as in any zip file that is to be built again byte for byte


def workbook(publication: "Publication") -> bytes:
    """A sheet for each table, then one of notes."""
    banner = "" if publication.preview_runs is None else notes.PREVIEW
    book = Book(publication.title, datetime.combine(publication.date, datetime.min.time()), banner)
    names = sheets.sheet_names([table.name for table in publication.tables], [_NOTES])
    documents = [labels.headed(table.release, publication.headings) for table in publication.tables]
    for name, table, document in zip(names, publication.tables, documents, strict=True):
        _table_sheet(book, name, f"{publication.title}: {table.name}", document, table.round)
    sheet = Sheet(book, _NOTES, _NOTES_WIDTHS)
    sheet.paragraph(f"{publication.title}: notes", "title")
    if publication.preview_runs is not None:
        sheet.paragraph(notes.preview_warning(publication.preview_runs))
    _section(sheet, "Tables", [])
    for name, table, document in zip(names, publication.tables, documents, strict=True):
        sheet.fact(table.name, labels.title(document), link=name)
    _section(sheet, "Privacy", review.guarantee(publication))
    _section(sheet, "How the budget was split", [])
    sheet.table(review.split(publication))
    for table in publication.tables:
        _section(sheet, f"Table: {table.name}", review.terms(publication, table))
        if table.accuracy:
            sheet.table(review.accuracy(table.accuracy))
    return book.content()


def release_workbook(document: Document) -> bytes:
    title = labels.title(document)
    book = Book(title, _UNDATED, notes.PREVIEW if document.get("preview") else "")
    _table_sheet(book, "Table", title, document, None)
    sheet = Sheet(book, _NOTES, _NOTES_WIDTHS)
    sheet.paragraph(f"{title}: notes", "title")
    sheet.paragraph(wording.methods_note(document))
    return book.content()


def _table_sheet(book: Book, name: str, title: str, document: Document, step: float | None) -> None:
    table, confidence = tabulate(document, step=step, most_across=_MOST_ACROSS), document.get("confidence")
    level = "" if confidence is None else f"{labels.percent(confidence)}% "
    sheet = Sheet(book, name, sheets.widths(table, level))
    sheet.paragraph(title, "title")
    sheet.paragraph(notes.introduction(document))
    entries = (entry for column in table.values if column.has_interval for entry in column.entries)
    is_open = any(entry.value and None in entry for entry in entries)
    key = notes.key(document, table, step)
    key += [f"{sheets.OPEN_END} marks an interval with no certified end on that side."] * is_open
    sheet.paragraph(" ".join([*key, f"All figures include random noise: see the {_NOTES} sheet."]), "faint")
    sheet.table(table, level, is_main=True)


def _section(sheet: Sheet, heading: str, facts: review.Facts) -> None:
    sheet.skip()
    sheet.paragraph(heading, "section")
    for term, text in facts:
        sheet.fact(term, text)
