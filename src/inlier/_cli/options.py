"""The arguments and flags that commands share."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from inlier._cli import flags
from inlier._cli.groups import OptionGroup

_privacy = partial(Option, rich_help_panel="Privacy")
_rows = partial(Option, rich_help_panel="Groups and filters")
_values = partial(Option, rich_help_panel="Values")
_output = partial(Option, rich_help_panel="Output")
_file = partial(Option, rich_help_panel="Reading a file (detected, unless given)")
_database = partial(Option, rich_help_panel="Reading a database")


@dataclass(frozen=True)
class FileOptions(OptionGroup):
    sheet: Annotated[
        str | None, _file(metavar="NAME", help="A workbook's sheet, by name or by number from 1.")
    ] = None
    encoding: Annotated[
        str | None, _file(metavar="NAME", help="The text encoding, such as utf-8, utf-16 or windows-1252.")
    ] = None
    separator: Annotated[
        str | None, _file(metavar="CHAR", help="What separates fields, such as ',', ';', '|', tab or none.")
    ] = None
    header_row: Annotated[
        int | None, _file(metavar="N", help="The row of column names, from 1; 0 for none.")
    ] = None
    decimal: Annotated[
        list[str] | None,
        _file(
            metavar="CHAR",
            help="The decimal mark: '.' or ','. This and the next four also take COLUMN=VALUE, repeated.",
        ),
    ] = None
    date_order: Annotated[
        list[str] | None, _file(metavar="ORDER", help="How to read 03/04/2024: dmy, mdy or ymd.")
    ] = None
    latest_year: Annotated[
        list[str] | None, _file(metavar="YEAR", help="The latest that a two-digit year can be, if not 2068.")
    ] = None
    clock: Annotated[list[str] | None, _file(metavar="FORM", help="How to read 55:06: h:mm or m:ss.")] = None
    censored: Annotated[
        list[str] | None, _file(metavar="HOW", help="What <0.5 and 90+ count as: limit or missing.")
    ] = None
    row_names: Annotated[
        bool | None,
        _file(
            "--row-names/--no-row-names", help="Whether each row starts with a name that the header lacks."
        ),
    ] = None
    skip_totals: Annotated[
        str | None,
        _file(metavar="WHICH", help="The rows of totals and notes to leave out: none, clear or likely."),
    ] = None
    strict: Annotated[
        bool,
        _file(
            "--strict",
            help="Detect nothing from the rows, so that only the private result depends on a cell. "
            "The defaults are then UTF-8, commas, a header first, a decimal point and numbers.",
        ),
    ] = False

    def keywords(self) -> dict[str, Any]:
        """The flags that were given, as `inlier.file` takes them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["strict"] = self.strict or None
        return {
            name: flags.for_columns(value, name) if isinstance(value, list) else value
            for name, value in values.items()
            if value not in (None, [])
        }


@dataclass(frozen=True)
class SourceOptions(OptionGroup):
    """The table and how to read it."""

    file: Annotated[
        str,
        Argument(metavar="FILE", help="A file, a folder, a quoted glob, - for stdin, or a database's URL."),
    ]
    reading: FileOptions
    table: Annotated[str | None, _database(metavar="NAME", help="The table or view of a database.")] = None
    query: Annotated[
        str | None,
        _database(metavar="SQL", help="A query instead. The guarantee covers the rows of its result."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class TableOptions(OptionGroup):
    """What every statistic takes. Numbers stay text, so that the library reads them exactly."""

    epsilon: Annotated[str, _privacy(metavar="E", help="The privacy loss of the whole release. 1 is common.")]
    delta: Annotated[
        str, _privacy(metavar="D", help="Needed to choose group names privately; 1e-8 is common.")
    ] = "0"
    unit: Annotated[
        str | None, _privacy(metavar="COLUMN", help="The ids of the people to protect. Without it, each row.")
    ] = None
    rows_per_unit: Annotated[
        str,
        _privacy(
            metavar="N|auto",
            help="The most rows that a unit counts for in a group. 1 describes the typical unit, "
            "and auto the typical row, with a bound chosen privately.",
        ),
    ] = "1"
    groups_per_unit: Annotated[
        str, _privacy(metavar="N|auto", help="The most groups in which a unit counts in full.")
    ] = "1"
    weight: Annotated[
        str | None, _values(metavar="COLUMN", help="Survey weights. Rows with none above 0 are dropped.")
    ] = None
    max_weight: Annotated[
        str | None,
        _values(metavar="X", help="A public bound on the weights. Without it, one is chosen privately."),
    ] = None
    by: Annotated[
        list[str] | None,
        _rows(
            metavar="COLUMN",
            help="Group by columns or expressions: site,year or 'year(born)'. Needs --keys or --delta.",
        ),
    ] = None
    keys: Annotated[
        list[str] | None,
        _rows(
            metavar="FILE|COLUMN=A,B",
            help="The public groups: a table headed by the --by columns, or each column's values in order.",
        ),
    ] = None
    where: Annotated[
        list[str] | None,
        _rows(
            metavar="TEST",
            help="Keep the rows that pass: COLUMN=VALUE, or an expression such as \"age > 5 and sex = 'F'\". "
            "Put one that starts with COLUMN= in brackets. Repeat it for more values or tests.",
        ),
    ] = None
    missing: Annotated[
        list[str] | None,
        _values(metavar="COLUMN=A,B", help="Codes that mean missing. Repeat it for more columns."),
    ] = None
    kinds: Annotated[
        list[str] | None,
        _values(metavar="COLUMN=KIND", help="What an operand, a key or an id holds. Repeat it for more."),
    ] = None
    neighbors: Annotated[
        str,
        _privacy(metavar="RELATION", help="How neighbouring tables differ by a unit: add-remove or replace."),
    ] = "add-remove"
    ledger: Annotated[
        str | None, _privacy(metavar="FILE", envvar="INLIER_LEDGER", help="The budget to charge.")
    ] = None
    dry_run: Annotated[
        bool, _privacy("--dry-run", help="Check everything and show the cost. Charges and releases nothing.")
    ] = False
    form: Annotated[
        str | None,
        _output("--format", metavar="table|json|csv|xlsx", help="By default, as -o ends, or a table."),
    ] = None
    output: Annotated[
        str | None,
        _output("--output", "-o", metavar="FILE", help="Write to a .json, .csv, .xlsx or .txt file."),
    ] = None
    source: SourceOptions

    def of_the_value(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, kw_only=True)
class ReleaseOptions(TableOptions):
    """What a statistic of a column takes."""

    lower: Annotated[str | None, _values(metavar="X", help="A public hint: smaller values count as X.")] = (
        None
    )
    upper: Annotated[str | None, _values(metavar="X", help="A public hint: larger values count as X.")] = None
    kind: Annotated[
        str | None,
        _values(
            "--kind",
            metavar="KIND",
            help="One of number, integer, decimal, date, datetime, time, duration, text or bytes.",
        ),
    ] = None
    combine: Annotated[
        str | None,
        _values(metavar="HOW", help="One value for each unit in each group: sum, mean, min, max or count."),
    ] = None
    confidence: Annotated[
        str | None,
        _output(
            metavar="P",
            help="Give medians, quantiles and gaps intervals at this level, such as 0.9. "
            "They cover privacy noise, and sampling error too with --sampling.",
        ),
    ] = None
    column: Annotated[
        str, Argument(metavar="COLUMN", help="The column to describe, or an expression: 'left - joined'.")
    ]

    def of_the_value(self) -> dict[str, Any]:
        names = ("column", "lower", "upper", "kind", "combine", "confidence")
        return {name: getattr(self, name) for name in names}


MarginsFlag = Annotated[
    bool, _rows("--margins", help="Add totals over each combination of the --by columns, on the same charge.")
]
SamplingFlag = Annotated[
    bool, _output("--sampling", help="Widen the intervals to cover the population that was sampled.")
]
