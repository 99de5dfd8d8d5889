"""What a worker can be asked to do. Each step imports its own libraries, to start quickly."""

import json
from pathlib import Path
from typing import Any

from fedbandits.errors import FedbanditsError
from fedbandits.pipeline import fingerprints
from fedbandits.pipeline.dispatch import Answer
from fedbandits.pipeline.preparing import download, film_features, liked_events, read_table
from fedbandits.pipeline.publish import install_redrawn, publish
from fedbandits.plugins import tracking

__all__ = ["download", "film_features", "install_redrawn", "liked_events", "publish", "read_table"]

CAUSE = "The job failed: "  # starts the last lines of a failed job's log


def simulate(
    *, frozen: dict[str, str] | None = None, choice: str | None = None, **batch: Any
) -> Answer:
    """`frozen` is the source of the cell's plugins, if any; `choice` is a file from `tune`."""
    from fedbandits.simulation.job import simulate_batch

    if choice:
        chosen = json.loads(Path(choice).read_bytes())
        own = {key: batch[key] for key in ("cell", "code", "seeds", "output")}
        batch = chosen["arguments"] | own | {"tuned": list(chosen["values"])}
    if fingerprints.of_run(batch["modules"], batch["data"] is not None) != batch["package"]:
        raise FedbanditsError(
            "fedbandits was edited or upgraded while the study ran; run the same command again"
        )
    if frozen is not None:
        tracking.start(frozen)
    return Answer([f"[{batch['played']}] {note}" for note in simulate_batch(**batch)])


def tune(**arguments: Any) -> None:
    from fedbandits.analysis.choosing import choose

    choose(**arguments)


def gather(**arguments: Any) -> Answer:
    from fedbandits.analysis.gather import gather

    return Answer(gather(**arguments))


def conclude(*, frozen: dict[str, str] | None = None, **arguments: Any) -> Answer:
    from fedbandits.analysis.conclude import conclude

    if frozen is not None:
        tracking.start(frozen)
    conclude(**arguments)
    return Answer(files=list(tracking.inputs()) if frozen is not None else [])


def draw(**arguments: Any) -> None:
    from fedbandits.pipeline.notebooks import run_notebook

    run_notebook(**arguments)


def paper_figure(*, results: str, output: str, choices: dict[str, Any]) -> None:
    from fedbandits.figures.output import save
    from fedbandits.figures.paper import figure

    drawn = figure(results, **{key: value for key, value in choices.items() if key != "formats"})
    save(drawn, output)


def report(**arguments: Any) -> None:
    from fedbandits.report.render import write_report

    write_report(**arguments)
