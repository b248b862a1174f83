"""`inlier init`, `publish` and `report`: a set of tables from one file."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from inlier._accounting import Budget
from inlier._cli import progress, terminal
from inlier._cli.folder import Folder
from inlier._cli.options import FileOptions
from inlier._cli.output import Destination

if TYPE_CHECKING:
    from inlier._publication.spec import Spec
    from inlier._result.publication import Publication
    from inlier._result.tabulation import Tabulation


def init(
    file: Annotated[str, Argument(metavar="DATA", help="A file, a folder or a quoted glob.")],
    reading: FileOptions,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="The .toml to write; by default, print it.")
    ] = None,
) -> None:
    """Draft a publication file that declares the data's layout. Not private.

    It reads the rows to detect the layout and kinds. No value and no group's name is copied.

    Example:
      inlier init jobs.csv -o earnings.toml
    """
    from inlier._publication.drafting import draft

    if output not in (None, "-") and os.path.lexists(str(output)):
        raise ValueError(f"-o {output!r} is there already: give another path, or delete it first")
    destination = Destination(output)
    text, notes = draft(file, reading.keywords(), Path(destination.name or ".").parent)
    destination.write(text.encode())
    terminal.note(
        "NOT PRIVATE: the layout and kinds were detected from the rows. Check that each is public knowledge."
    )
    for note in notes:
        terminal.note(f"note (not private): {note}")
    if destination.name is not None:
        terminal.note(f"Wrote {destination.name}. Edit it, then run inlier publish on it with --dry-run.")


def publish(
    file: Annotated[str, Argument(metavar="FILE", help="The publication file, in TOML.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FOLDER", help="Gets releases.json, tables.xlsx and report.html."),
    ] = None,
    stand_in: Annotated[
        str | None,
        Option(
            "--preview", metavar="FILE", help="Try it many times on public or made-up data, free of charge."
        ),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check everything and show the split. Charges and writes nothing.")
    ] = False,
    again: Annotated[
        bool, Option("--again", help="Pay for a publication that the ledger shows was paid for before.")
    ] = False,
) -> None:
    """Make every table of a publication file, on one charge.

    Examples:
      inlier publish earnings.toml --preview last-year-public.csv -o trial
      inlier publish earnings.toml --dry-run
      inlier publish earnings.toml -o out
    """
    from inlier._publication.spec import Spec

    spec = Spec.read(file)
    if stand_in is not None:
        if dry_run or again:
            raise ValueError("--preview charges nothing: leave out --dry-run and --again")
        _preview(spec, stand_in, output)
        return
    if output is None and not dry_run:
        raise ValueError("give -o a folder for the results, or check the file with --dry-run")
    _publish(spec, None if dry_run else output, again=again)


def report(
    file: Annotated[str, Argument(metavar="FILE", help="A releases.json that inlier publish wrote.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FOLDER", help="By default, the folder of FILE.")
    ] = None,
) -> None:
    """Rebuild tables.xlsx and report.html from releases.json, at no cost.

    Example:
      inlier report out/releases.json
    """
    from inlier._result import publication

    path = Path(file) / Folder.RELEASES if Path(file).is_dir() else Path(file)
    made = publication.loads(path.read_bytes())
    folder = Folder(output or str(path.parent))
    folder.draw(made, saved_in=path)
    terminal.note(f"Wrote {folder.path / folder.WORKBOOK} and {folder.path / folder.REPORT}.")


def _publish(spec: "Spec", output: str | None, *, again: bool) -> None:
    from inlier._publication import publishing

    ledger = spec.ledger or os.environ.get("INLIER_LEDGER")
    budget = Budget.open(ledger) if ledger else None
    with nullcontext() if output is None else Folder(output).reserved() as folder:
        with (
            progress.fixed("Working") if spec.data.get("strict") else nullcontext(),
            publishing.prepared(spec, budget, again=again or folder is None) as run,
        ):
            # Made now, so that a fault in describing the results comes before the charge.
            made = publishing.described(spec, run, [terms | {"results": []} for terms in run.terms], budget)
            made.dumps()
            if folder is not None:
                made = publishing.described(spec, run, publishing.released(spec, run, again=again), budget)
                folder.save(made)
        if folder is None:
            print(_forecast(made, paid_before=budget is not None and bool(budget._paid(spec.fingerprint))))
            return
    folder.draw(made)
    terminal.note(f"Wrote {folder}. {_ledger_line(made, 'has')}")


def _preview(spec: "Spec", stand_in: str, output: str | None) -> None:
    from inlier._publication.preview import preview
    from inlier._result import review

    with nullcontext() if output is None else Folder(output).reserved(replaces_preview=True) as folder:
        made = preview(spec, stand_in)
        if folder is not None:
            folder.save(made)
    print(terminal.paragraph(f"PREVIEW, NOT FOR PUBLICATION: {made.preview_runs} runs on {stand_in}."))
    for table in made.tables:
        print(f"\n{terminal.paragraph(table.name)}\n{_plain(review.accuracy(table.accuracy or []))}")
    print(f"\n{_split(made)}")
    if folder is not None:
        folder.draw(made)
        terminal.note(f"Wrote {folder}. Nothing was charged.")


def _plain(table: "Tabulation") -> str:
    flat = table.flat()
    lines = list(zip(*([cell.text for cell in cells if cell] for _, _, cells in flat), strict=True))
    return terminal.table([column.heading.lower() for column, _, _ in flat], lines, right=range(1, len(flat)))


def _split(made: "Publication") -> str:
    from inlier._result import review

    text = _plain(review.split(made))
    if made.privacy.accounting == "zcdp":
        why = f"The parts compose by zCDP, so together they cost only epsilon {made.privacy.epsilon}."
        text += f"\n{terminal.paragraph(why)}"
    return text


def _ledger_line(made: "Publication", verb: str) -> str:
    if made.charge is None:
        return "No ledger was given, so nothing records this cost: every run spends as much again."
    left = f"epsilon {made.charge.remaining_epsilon} and delta {made.charge.remaining_delta}"
    return f"The ledger {verb} {left} left."


def _forecast(made: "Publication", *, paid_before: bool) -> str:
    verdict = (
        f"Dry run: nothing was charged or released. This would cost epsilon {made.privacy.epsilon} and "
        f"delta {made.privacy.delta}. {_ledger_line(made, 'would have')}"
        + " It has paid for this publication before, so a real run needs --again."
        * paid_before
    )
    tables = [terminal.paragraph(f"{table.name}: {table.release['description']}") for table in made.tables]
    return "\n\n".join([terminal.paragraph(verdict), _split(made), *tables])
