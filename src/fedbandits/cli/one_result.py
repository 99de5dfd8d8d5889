"""`fedbandits inspect` and `fedbandits archive`, which work on a finished study."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from fedbandits.cli.papers import Results, warn_if_behind
from fedbandits.cli.repeated import every_value
from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline.cache.manifest import Manifest, keep_copies


def inspect(
    results: Results,
    cell: Annotated[str | None, Option(help="A cell's id, as in the tables.")] = None,
    experiment: Annotated[str | None, Option(help="Instead of --cell: its experiment.")] = None,
    method: Annotated[str | None, Option(help="Its method, such as 'fedlinucb width=0.3'.")] = None,
    where: Annotated[list[str] | None, Option(help="KEY=VALUE of the cell. Repeat it.")] = None,
    seed: Annotated[int | None, Option(help="By default, the cell's worst.")] = None,
    data_path: Annotated[Path | None, Option(help="The data set, if it has moved.")] = None,
    output: Annotated[Path | None, Option(help="An .html file; by default run.html.")] = None,
) -> None:
    """Draw one run of a study on one page, to show where its regret came from."""
    from fedbandits.analysis.run_trace import chosen_cell, worst_seed
    from fedbandits.report.run_page import run_page
    from fedbandits.results.rerun import stored_run
    from fedbandits.results.tables import Tables

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output: {output} should end in .html")
    warn_if_behind(results)
    tables = Tables(results)
    cell = chosen_cell(tables, cell, experiment, method, every_value("--where", where))
    run = stored_run(tables, cell, worst_seed(tables, cell) if seed is None else seed, data_path)
    _write(output, "run.html", run_page(run, is_worst=seed is None).encode())


def archive(
    results: Results,
    output: Annotated[Path | None, Option(help="A .zip file; by default the study's name.")] = None,
    with_data: Annotated[
        bool, Option("--with-data", help="Include the data sets, and not only their checksums.")
    ] = False,
) -> None:
    """Pack a finished study, with all that is needed to install it, run it again and compare."""
    from fedbandits.pipeline.archive.writing import archive as packed

    if output and output.suffix.lower() != ".zip":
        raise InputError(f"--output: {output} should end in .zip")
    default = f"{results.resolve().name}.zip"
    content, left_out = packed(results, with_data, output or Path(default))
    _write(output, default, content)
    print("Left out:", *(f"  {line}" for line in left_out), sep="\n")


def _write(output: Path | None, default: str, content: bytes) -> None:
    """Write to `output`, or else to `default`, keeping a copy of any file of the user's there."""
    target = output or Path(default)
    manifest = Manifest("results")
    if output is None and not manifest.made(target):
        for notice in keep_copies([target], "results"):
            print(notice, file=sys.stderr)
    write_whole(target, content)
    if output is None:
        manifest.record([target])
    print(f"Wrote {target}")
