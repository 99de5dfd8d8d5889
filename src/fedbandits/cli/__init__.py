"""The `fedbandits` command. Commands import what they need, so that `--help` is quick."""

import sys
import warnings
from functools import partial
from typing import Annotated

import typer

from fedbandits import __version__
from fedbandits.cli import listing, one_result, papers, single, studies
from fedbandits.cli.repeated import CommandWarningOfRepeats
from fedbandits.errors import FedbanditsError, InputError, one_line

app = typer.Typer(
    help="Federated linear bandits: one simulation, or a whole study.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_command = partial(app.command, cls=CommandWarningOfRepeats)
_command()(single.run)
_command()(studies.reproduce)
_command()(studies.plan)
_command()(studies.init)
_command()(studies.compare)
_command()(papers.figure)
_command()(papers.table)
_command()(one_result.inspect)
_command()(one_result.archive)
_command()(studies.clean)
_command()(studies.schema)
_command("list")(listing.list_components)
_command()(listing.check)


def _print_version(wanted: bool) -> None:
    """Print the version and exit, if --version was given."""
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    # This exists only to declare the flags that come before any command.
    pass


def main() -> None:
    """Run the command line. It exits with 2 on bad input, and with 1 on any other failure."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="fedbandits")
    except (FedbanditsError, OSError, MemoryError, ImportError) as error:
        cause = error if isinstance(error, FedbanditsError) else one_line(error)
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
