"""Which commands there are, and how a command line reaches one."""

from importlib import import_module
from typing import Annotated, Any

import typer

from inlier._cli import progress
from inlier._cli.groups import spread
from inlier._cli.help import Command, described, page

# Each name is a function, or a Typer of subcommands, in the module given.
COMMANDS = {
    "demo": "demo",
    "median": "statistics",
    "quantile": "statistics",
    "interior": "statistics",
    "bounds": "statistics",
    "mean": "statistics",
    "cdf": "statistics",
    "threshold": "statistics",
    "count": "statistics",
    "gap": "statistics",
    "shares": "statistics",
    "init": "publication",
    "publish": "publication",
    "report": "publication",
    "inspect": "inspect",
    "budget": "budget",
    "plot": "plot",
    "plan": "plan",
    "audit": "audit",
    "theory": "theory",
}


def run(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    # Only the command that was named is built, to start quickly.
    named = arguments[:1] if arguments and arguments[0] in COMMANDS else list(COMMANDS)
    if not arguments or (len(arguments) == 1 and isinstance(_find(arguments[0]), typer.Typer)):
        arguments = [*arguments, "--help"]
    command = _build(named)
    try:
        with progress.shown(), command.make_context("inlier", arguments) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    return 0


def _find(name: str) -> Any:
    return getattr(import_module(f"inlier._cli.{COMMANDS[name]}"), name) if name in COMMANDS else None


def _build(names: list[str]) -> Any:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(**described(_root))(_root)
    for name in names:
        found = _find(name)
        if isinstance(found, typer.Typer):
            for info in found.registered_commands:
                info.cls = Command
                if info.callback and not info.help:
                    vars(info).update(described(info.callback))
            if isinstance(found.info.help, str):
                found.info.help = page(found.info.help)
            app.add_typer(found, name=name)
        else:
            app.command(name, cls=Command, **described(found))(spread(found))
    return typer.main.get_command(app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"inlier {version('inlier')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Differentially private medians, quantiles and thresholds that need no bounds.

    Examples:
      inlier demo
      inlier median pay.csv salary --epsilon 1
      inlier quantile pay.csv salary -q 0.25,0.5,0.75 --unit person --epsilon 1
      inlier publish earnings.toml -o out
      inlier quantile --help

    Exit status: 0 done (even with too little data); 1 failed, possibly after a charge; 2 bad usage or input
    and 3 budget exhausted, both with nothing charged; 4 the audit found a violation.
    """
