"""`fedbandits figure` and `fedbandits table`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fedbandits.cli.repeated import by_method, every_value
from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline.cache.manifest import Manifest, keep_copies

Results = Annotated[Path, Argument(help="A study's results, such as results/mine.")]
Experiment = Annotated[str | None, Option(help="By default, the study's only one.")]
Methods = Annotated[
    list[str] | None,
    Option("--method", help="Such as 'fedlinucb width=0.3', or 'fedlinucb: My label'. Repeat it."),
]
Where = Annotated[
    list[str] | None,
    Option(help="KEY=VALUE, to keep such cells. Repeat it for more keys or values."),
]
Math = Annotated[bool, Option(help="Take $...$ in labels as mathematics.")]
_FORMATS = {".tex": "latex", ".csv": "csv"}


def _experiment(results: Path, given: str | None) -> str:
    from fedbandits.results.tables import Tables

    names = list(Tables(results).summary["experiment"].unique())
    if given is None and len(names) > 1:
        raise InputError(f"--experiment: give one of {', '.join(names)}")
    return given or str(names[0])


def figure(
    results: Results,
    experiment: Experiment = None,
    x: Annotated[str | None, Option("--x", help="A key, a parameter, a measure, or pull.")] = None,
    y: Annotated[
        str | None,
        Option(
            "--y",
            help="A measure or a metric. By default the experiment's measure, "
            "or else regret; on a log, reward_per_pull.",
        ),
    ] = None,
    methods: Methods = None,
    where: Where = None,
    size: Annotated[str, Option(help="column (3.25 inches) or page (6.75).")] = "column",
    caption: Annotated[bool, Option(help="Write the setting under it.")] = False,
    xlabel: Annotated[str | None, Option(help="The words under the x axis.")] = None,
    ylabel: Annotated[str | None, Option(help="The words beside the y axis.")] = None,
    xscale: Annotated[str | None, Option(help="linear or log.")] = None,
    yscale: Annotated[str | None, Option(help="linear or log.")] = None,
    colour: Annotated[list[str] | None, Option(help="Such as 'fedlinucb: red'. Repeat it.")] = None,
    math: Math = False,
    output: Annotated[Path | None, Option(help="A .pdf, .svg or .png file.")] = None,
) -> None:
    """Draw a figure for a paper from a finished study."""
    from fedbandits.figures.paper import figure as draw

    name = _experiment(results, experiment)
    chosen = by_method("--method", methods)
    colours = by_method("--colour", colour)
    kept = every_value("--where", where)
    is_unnamed = output is None
    output = output or Path(f"{name}.pdf")
    manifest = Manifest("results")
    if is_unnamed and not manifest.made(output):
        for notice in keep_copies([output], "results"):
            print(notice, file=sys.stderr)
    draw(
        results,
        name,
        x=x,
        y=y,
        methods=chosen,
        where=kept,
        size=size,
        caption=caption,
        output=output,
        xlabel=xlabel,
        ylabel=ylabel,
        xscale=xscale,
        yscale=yscale,
        colours=colours,
        math=math,
    )
    if is_unnamed:
        manifest.record([output])
    print(f"Wrote {output}")


def table(
    results: Results,
    experiment: Experiment = None,
    methods: Methods = None,
    measure: Annotated[list[str] | None, Option(help="A measure or a metric. Repeat it.")] = None,
    where: Where = None,
    reference: Annotated[
        str | None, Option(help="A method to take paired differences from.")
    ] = None,
    maximise: Annotated[list[str] | None, Option(help="A metric of which more is better.")] = None,
    form: Annotated[
        str | None,
        Option(
            "--format", help="latex, markdown or csv. By default as --output ends, or markdown."
        ),
    ] = None,
    math: Math = False,
    output: Annotated[Path | None, Option(help="A file, instead of standard output.")] = None,
) -> None:
    """Write a table for a paper from a finished study."""
    from fedbandits.report.paper_table import table as write

    extension = output.suffix.lower() if output else ""
    text = write(
        results,
        _experiment(results, experiment),
        methods=by_method("--method", methods),
        measures=measure or (),
        where=every_value("--where", where),
        reference=reference,
        maximise=maximise or (),
        format=form or _FORMATS.get(extension, "markdown"),
        math=math,
    )
    if output:
        write_whole(output, text)
    else:
        print(text, end="")
