"""The `fedbandits` command. Commands import what they need, so that `--help` is quick."""

import sys
import warnings
from typing import Annotated

import typer

from fedbandits import __version__
from fedbandits.cli import listing, papers, single, studies
from fedbandits.errors import FedbanditsError, InputError, one_line

app = typer.Typer(
    help="Federated linear bandits: one simulation, or a whole study.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(single.run)
app.command()(studies.reproduce)
app.command()(studies.plan)
app.command()(studies.init)
app.command()(studies.compare)
app.command()(papers.figure)
app.command()(papers.table)
app.command()(studies.clean)
app.command()(studies.schema)
app.command("list")(listing.list_components)
app.command()(listing.check)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exits with 2 on bad input, and with 1 on any other failure."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="fedbandits")
    except (FedbanditsError, OSError, MemoryError, ImportError) as error:
        cause = error if isinstance(error, FedbanditsError) else one_line(error)
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
