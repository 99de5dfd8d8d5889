"""What a worker can be asked to do.

Each step imports all that it runs. That starts a worker quickly, and tells `fingerprints.py` which
source a step depends on.
"""

import json
from pathlib import Path
from typing import Any

from fedbandits.errors import FedbanditsError
from fedbandits.pipeline.step_result import StepResult

CAUSE = "The job failed: "  # starts the last lines of a failed job's log


def simulate(
    *, frozen: dict[str, str] | None = None, choice: str | None = None, **batch: Any
) -> StepResult:
    """`frozen` is the source of the cell's plugins, if any; `choice` is a file from `tune`."""
    from fedbandits.pipeline.cache import fingerprints
    from fedbandits.plugins import tracking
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
    return StepResult([f"[{batch['played']}] {note}" for note in simulate_batch(**batch)])


def tune(**arguments: Any) -> None:
    from fedbandits.results.choosing import choose

    choose(**arguments)


def gather(**arguments: Any) -> StepResult:
    from fedbandits.results.gather import gather

    return StepResult(gather(**arguments))


def conclude(*, frozen: dict[str, str] | None = None, **arguments: Any) -> StepResult:
    from fedbandits.analysis.conclude import conclude
    from fedbandits.plugins import tracking

    if frozen is not None:
        tracking.start(frozen)
    conclude(**arguments)
    return StepResult(files=list(tracking.inputs()) if frozen is not None else [])


def draw(**arguments: Any) -> StepResult:
    from fedbandits.pipeline.notebooks import run_notebook

    return StepResult(run_notebook(**arguments))


def paper_figure(*, results: str, output: str, choices: dict[str, Any]) -> None:
    from fedbandits.figures.output import save
    from fedbandits.figures.paper import figure

    drawn = figure(results, **{key: value for key, value in choices.items() if key != "formats"})
    save(drawn, output)


def report(**arguments: Any) -> None:
    from fedbandits.report.render import write_report

    write_report(**arguments)


def download(**arguments: Any) -> None:
    from fedbandits.pipeline.preparing import download

    download(**arguments)


def film_features(**arguments: Any) -> None:
    from fedbandits.pipeline.preparing import film_features

    film_features(**arguments)


def liked_events(**arguments: Any) -> StepResult:
    from fedbandits.pipeline.preparing import liked_events

    return liked_events(**arguments)


def read_table(**arguments: Any) -> StepResult:
    from fedbandits.pipeline.preparing import read_table

    return read_table(**arguments)


def publish(**arguments: Any) -> StepResult:
    from fedbandits.pipeline.publish import publish

    return publish(**arguments)


def install_redrawn(**arguments: Any) -> StepResult:
    from fedbandits.pipeline.publish import install_redrawn

    return install_redrawn(**arguments)
