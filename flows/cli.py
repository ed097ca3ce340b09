"""The `wavelens` command. Each command imports what it needs, so that the rest start quickly."""

import sys

import typer

from wavelens import __version__

from . import USERS_ERRORS, collect_garbage_rarely, explain
from .commands import files, operate, research, simulate, site, station

app = typer.Typer(
    help="Sea state from radar.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(site.app)
app.add_typer(files.app)
app.add_typer(operate.app)
app.add_typer(research.app)
app.add_typer(station.app)
app.add_typer(simulate.app, name="simulate")


@app.callback(invoke_without_command=True)
def options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    collect_garbage_rarely()
    try:
        app()
    except USERS_ERRORS as error:
        sys.exit(explain(error))
