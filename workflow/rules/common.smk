from pathlib import Path
from typing import Any

from fedbandits.pipeline import loading, publish, steps
from fedbandits.pipeline.runner import Runner
from fedbandits.pipeline.frozen_plan import CONCLUDED, GATHERED, figure_kinds
from fedbandits.study.outline import Outline

RUN = Runner(workflow, config)
STUDY = RUN.study
RESULTS = STUDY.results
NEEDS = RUN.cluster.needs
NAME = r"[A-Za-z0-9_-]+"


wildcard_constraints:
    cell=NAME,
    code=NAME,
    dataset=NAME,
    experiment=NAME,
    pack=NAME,
    study=NAME,
    first=r"\d+",
    last=r"\d+",


def memory(wildcards: Any, attempt: int, rulename: str) -> int:
    return NEEDS.of_job(rulename, dict(wildcards.items()), attempt).megabytes


def minutes(wildcards: Any, attempt: int, rulename: str) -> int:
    return NEEDS.of_job(rulename, dict(wildcards.items()), attempt).minutes


def simulation(cell: str, code: str, seeds: range, output: str) -> steps.Simulate:
    """The step that simulates these seeds of a cell, alone or in a pack."""
    return steps.Simulate(
        cell=RUN.arguments_of(cell, code),
        seeds=seeds,
        output=output,
        choice=STUDY.choice_of(cell),
        plugins=STUDY.cells[cell]["plugins"],
        plugin_source=STUDY.plugin_source,
    )


def packed_runs(wildcards: Any) -> list[str]:
    return RUN.packs.runs[wildcards.pack]


def packed_simulations(wildcards: Any) -> list[steps.Simulate]:
    jobs = {path: STUDY.jobs[path] for path in packed_runs(wildcards)}
    return [
        simulation(job.cell, Path(path).parent.name, job.seeds, path) for path, job in jobs.items()
    ]


def needed_by_pack(wildcards: Any) -> Any:
    """The prepared data and the tuned values that a pack's simulations read."""
    cells = {STUDY.jobs[path].cell for path in packed_runs(wildcards)}
    return ancient(sorted({path for cell in cells for path in RUN.needed_to_simulate(cell)}))


def trial_runs(wildcards: Any) -> list[str]:
    """The runs from which a tuned cell's values are chosen."""
    trials = STUDY.tunings[wildcards.cell]["trials"]
    return [path for trial in trials for path in trial["files"]]


def download_of(wildcards: Any) -> Any:
    return ancient(STUDY.data[wildcards.dataset]["downloads"])


def notebook_of(experiment: str, study: Outline = STUDY.outline) -> str:
    return str(RUN.root / "notebooks" / f"{figure_kinds(study)[experiment]}.ipynb")


def published_notebook(wildcards: Any) -> str:
    outline = publish.published_outline(wildcards.study)
    assert outline is not None  # `redrawn_figures` has checked
    return notebook_of(wildcards.experiment, outline)


def published_tables(wildcards: Any) -> list[Path]:
    """Those of a published study's tables that exist: an older one may lack some."""
    folder = publish.TABLES / publish.subfolder(wildcards.study)
    return [path for name in (*GATHERED, *CONCLUDED) if (path := folder / name).exists()]


def redrawn_figures(wildcards: Any) -> list[str]:
    """The figures to redraw from paper_results/. An unpublished study draws from its runs."""
    with loading.exiting_on_bad_input():
        return publish.figures_to_redraw(STUDY.name) if STUDY.publish else STUDY.figures()
