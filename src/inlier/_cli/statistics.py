"""The commands that make a release."""

from typing import Annotated

from typer import Option

from inlier._cli.flags import groupings, split
from inlier._cli.options import MarginsFlag, ReleaseOptions, SamplingFlag, TableOptions
from inlier._cli.releasing import release


def median(options: ReleaseOptions, margins: MarginsFlag = False, sampling: SamplingFlag = False) -> None:
    """A private median.

    Examples:
      inlier median pay.csv salary --epsilon 1
      inlier median pay.xlsx salary --by site --keys sites.csv --epsilon 1
      inlier median postgresql://me@db/hr salary --table pay --epsilon 1
    """
    release(options, "median", margins=margins, sampling=sampling)


def quantile(
    *,
    q: Annotated[
        list[str], Option("-q", metavar="LEVELS", help="From 0 to 1, such as 0.9 or 0.25,0.5,0.75.")
    ],
    options: ReleaseOptions,
    margins: MarginsFlag = False,
    sampling: SamplingFlag = False,
) -> None:
    r"""Private quantiles, which share one epsilon.

    Examples:
      inlier quantile pay.csv salary -q 0.25,0.5,0.75 --epsilon 1
      inlier quantile pay.csv salary -q 0.1,0.9 --unit person --by site \
          --epsilon 1 --delta 1e-8 --confidence 0.9 \
          --ledger office.ledger -o pay.json
    """
    levels = [level for listed in q for level in split(listed)]
    release(options, "quantile", q=levels, margins=margins, sampling=sampling)


def interior(options: ReleaseOptions) -> None:
    """A private value between the smallest and the largest.

    Example:
      inlier interior visits.csv admitted --kind date --epsilon 1
    """
    release(options, "interior_point")


def bounds(options: ReleaseOptions) -> None:
    """A private clipping range for other tools. It is not the minimum and maximum.

    Example:
      inlier bounds pay.csv salary --epsilon 0.5 --format json
    """
    release(options, "bounds")


def mean(options: ReleaseOptions) -> None:
    """A private mean, clipped to a range that it finds itself, or to the hints.

    Example:
      inlier mean pay.csv salary --unit person --where year=2024 --epsilon 1
    """
    release(options, "mean")


def cdf(options: ReleaseOptions) -> None:
    """A private cumulative distribution.

    Examples:
      inlier cdf pay.csv salary --epsilon 1 -o cdf.json
      inlier plot cdf.json -o cdf.svg
    """
    release(options, "cdf")


def threshold(
    *,
    label: Annotated[str, Option(metavar="COLUMN", help="The column to predict, which has two classes.")],
    classes: Annotated[
        str | None,
        Option(metavar="NO,YES", help="The negative label and the positive one, if not 0,1 or false,true."),
    ] = None,
    options: ReleaseOptions,
) -> None:
    """A private cut-off that best predicts a label.

    Examples:
      inlier threshold tests.csv glucose --label diabetic --epsilon 1
      inlier threshold loans.csv income --label paid --classes no,yes --epsilon 1
    """
    if classes is not None and len(split(classes)) != 2:
        raise ValueError(
            f"--classes takes the negative label and the positive one, as no,yes, not {classes!r}"
        )
    release(options, "threshold", label=label, **({} if classes is None else {"classes": split(classes)}))


def count(options: TableOptions, margins: MarginsFlag = False) -> None:
    """A private count of units, or of rows if there is no --unit.

    Examples:
      inlier count jobs.csv --unit person --epsilon 0.5
      inlier count pay.csv --by site,grade --keys cells.csv --margins --epsilon 1
    """
    if str(options.rows_per_unit) != "1" or options.max_weight is not None:
        raise ValueError("count counts each unit once: leave out --rows-per-unit and --max-weight")
    release(options, "count", margins=margins)


def gap(
    *,
    reference: Annotated[
        list[str],
        Option(
            metavar="GROUP",
            help="The group to compare with, such as M. With several --by columns, COLUMN=VALUE compares "
            "within the others; repeat it for more columns.",
        ),
    ],
    options: ReleaseOptions,
    sampling: SamplingFlag = False,
) -> None:
    r"""How far each group's private median lies below that of a reference group.

    Examples:
      inlier gap pay.csv salary --by sex --keys sex=F,M --reference M --epsilon 1
      inlier gap pay.csv salary --by grade,sex --keys cells.csv \
          --reference sex=M --confidence 0.9 --epsilon 1
    """
    release(options, "gap", reference=_reference(reference, groupings(options.by or [])), sampling=sampling)


def _reference(given: list[str], by: list[str]) -> dict[str, str] | list[str]:
    named = {
        name: text[len(name) + 1 :]
        for text in given
        for name in by
        if text.casefold().startswith(f"{name}=".casefold())
    }
    if len(named) == len(given):
        return named
    return given if len(by) == 1 else [part for text in given for part in split(text)]


def shares(
    *,
    bands: Annotated[int, Option(metavar="N", help="How many bands of equally many records.")] = 4,
    options: ReleaseOptions,
) -> None:
    """Each group's private share of each quartile, or of other equal bands.

    Example:
      inlier shares pay.csv salary --by sex --keys sex=F,M --epsilon 1
    """
    release(options, "shares", bands=bands)
