"""inlier theory: the lower bound, step by step, with real numbers."""

import random
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inlier._cli import terminal
from inlier._cli.output import Destination
from inlier._errors import MissingExtra
from inlier._parameters import checked_count, checked_epsilon, fraction_text

if TYPE_CHECKING:
    from inlier.theory._walk import TextTable

# Above about 0.64 the bound on success passes 3/4, and the theorem says nothing.
_LEAST_EPSILON, _LARGEST_EPSILON = Fraction(1, 100), Fraction(3, 5)
_MOST_TRIALS = 100_000


class PictureFormat(StrEnum):
    PNG = "png"
    SVG = "svg"


def theory(
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FOLDER", help="Also draw three pictures there.")
    ] = None,
    format: Annotated[PictureFormat, typer.Option(help="Of the pictures.")] = PictureFormat.PNG,
    epsilon: Annotated[str, typer.Option(metavar="E", help="From 0.01 to 0.6.")] = "0.25",
    trials: Annotated[int, typer.Option(metavar="N", help="Runs behind each measured share.")] = 400,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the draws and the simulations.")] = 1,
) -> None:
    """Walk through the proof that no private algorithm finds an interior point on every domain.

    It reads no data. The linear program needs SciPy: without it, the command says what it left out.

    Examples:
      inlier theory
      inlier theory -o pictures
    """
    from inlier.theory._walk import walk

    loss = checked_epsilon(epsilon)
    if not _LEAST_EPSILON <= loss <= _LARGEST_EPSILON:
        least, largest = map(fraction_text, (_LEAST_EPSILON, _LARGEST_EPSILON))
        raise ValueError(f"--epsilon must be from {least} to {largest}: the theorem is about a small epsilon")
    if checked_count(trials, "--trials") > _MOST_TRIALS:
        raise ValueError(f"--trials must be at most {_MOST_TRIALS:,}: more would take hours")
    folder = None if output is None else _folder(output)
    # Printed at the end, so that the progress bar does not cut through the text.
    blocks = list(walk(loss, trials, random.Random(seed)))
    if folder is None:
        blocks.append("For the pictures, run `inlier theory -o FOLDER`.")
    else:
        blocks.append(_draw(folder, loss, format))
    print("\n\n".join(map(_shown, blocks)))


def _shown(block: "str | TextTable") -> str:
    if isinstance(block, str):
        return terminal.paragraph(block)
    lines = terminal.table(block.headings, block.rows, right=range(1, len(block.headings))).split("\n")
    return "\n".join(f"  {line}" for line in lines)


def _folder(name: str) -> Path:
    if not name or (Path(name).exists() and not Path(name).is_dir()):
        raise ValueError(f"-o {name!r} is not a folder: give a folder for the pictures")
    Path(name).mkdir(parents=True, exist_ok=True)
    return Path(name)


def _draw(folder: Path, epsilon: Fraction, form: str) -> str:
    from inlier.theory._pictures import pictures

    try:
        drawn = {str(folder / name): content for name, content in pictures(epsilon, form)}
    except MissingExtra as missing:
        return f"Left out: the pictures ({missing})."
    for path, content in drawn.items():
        Destination(path).write(content)
    return f"Drew {', '.join(drawn)}."
