"""`fedbandits figure` and `fedbandits table`."""

import sys
from pathlib import Path
from typing import Annotated, Any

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


def warn_if_behind(*folders: Path) -> None:
    """Warn of each folder of results whose tables are older than its study's last start."""
    from fedbandits.pipeline.cache.receipts import are_tables_behind

    for folder in filter(are_tables_behind, folders):
        print(
            f"Warning: the last run in {folder} has not finished; its tables are an earlier run's.",
            file=sys.stderr,
        )


def _experiment(results: Path, given: str | None) -> str:
    """The experiment that was given, or else the study's only one."""
    from fedbandits.results.tables import Tables

    names = list(Tables(results).summary["experiment"].unique())
    if given is None and len(names) > 1:
        raise InputError(f"--experiment: give one of {', '.join(names)}")
    return given or str(names[0])


def figure(
    results: Results,
    experiment: Experiment = None,
    x: Annotated[str | None, Option("--x", help="A key, a parameter, a measure or pull.")] = None,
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
    size: Annotated[
        str | None, Option(help="column (3.25 inches, the default) or page (6.75).")
    ] = None,
    caption: Annotated[bool | None, Option(help="Write the setting under it.")] = None,
    xlabel: Annotated[str | None, Option(help="The words under the x axis.")] = None,
    ylabel: Annotated[str | None, Option(help="The words beside the y axis.")] = None,
    xscale: Annotated[str | None, Option(help="linear or log.")] = None,
    yscale: Annotated[str | None, Option(help="linear or log.")] = None,
    colour: Annotated[list[str] | None, Option(help="Such as 'fedlinucb: red'. Repeat it.")] = None,
    math: Annotated[bool | None, Option(help="Take $...$ in labels as mathematics.")] = None,
    output: Annotated[Path | None, Option(help="A .pdf, .svg or .png file.")] = None,
    name: Annotated[
        str | None,
        Option(help="Redraw this one of the study's `figures`, or else this experiment's own."),
    ] = None,
    style: Annotated[Path | None, Option(help="A .mplstyle file of fonts and sizes.")] = None,
) -> None:
    """Draw a figure for a paper from a finished study, or redraw one of the study's by name."""
    from fedbandits.figures.by_name import redraw
    from fedbandits.figures.output import save
    from fedbandits.figures.paper import figure as draw

    warn_if_behind(results)
    flags: dict[str, Any] = {
        "x": x,
        "y": y,
        "methods": by_method("--method", methods) or None,
        "where": every_value("--where", where) or None,
        "size": size,
        "caption": caption,
        "xlabel": xlabel,
        "ylabel": ylabel,
        "xscale": xscale,
        "yscale": yscale,
        "colours": by_method("--colour", colour) or None,
        "math": math,
    }
    given = {key: value for key, value in flags.items() if value is not None}
    if name is None:
        name = _experiment(results, experiment)
        drawn = draw(results, name, style=style, **given)
    elif experiment is None:
        drawn = redraw(results, name, style, **given)
    else:
        raise InputError("--name: give it or --experiment, and not both")

    if output is None:
        # The user did not choose this path, so a file of theirs that lies there is kept.
        output, manifest = Path(f"{name}.pdf"), Manifest("results")
        if not manifest.made(output):
            for notice in keep_copies([output], "results"):
                print(notice, file=sys.stderr)
        save(drawn, output)
        manifest.record([output])
    else:
        save(drawn, output)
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

    warn_if_behind(results)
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
