from pathlib import Path

from fedbandits.pipeline import loading, publish
from fedbandits.pipeline.runner import Runner
from fedbandits.pipeline.resources import Needs
from fedbandits.pipeline.frozen_plan import CONCLUDED, GATHERED, figure_kinds

RUN = Runner(workflow, config)
STUDY, RESULTS = RUN.study, RUN.study.results
NEEDS = Needs(STUDY, STUDY.runs)
NAME = r"[A-Za-z0-9_-]+"


wildcard_constraints:
    cell=NAME,
    code=NAME,
    dataset=NAME,
    experiment=NAME,
    study=NAME,
    first=r"\d+",
    last=r"\d+",


def memory(wildcards, attempt):
    return NEEDS.memory(wildcards, attempt)


def minutes(wildcards, attempt):
    return NEEDS.time(wildcards, attempt)


def trial_runs(wildcards):
    trials = STUDY.cells[wildcards.cell]["trials"]
    return [path for trial in trials for path in trial["files"]]


def data_arguments(wildcards, output):
    return STUDY.data[wildcards.dataset]["arguments"] | {"output": str(output)}


def download_of(wildcards):
    return ancient(STUDY.data[wildcards.dataset]["downloads"])


def gathering_arguments(output):
    return {
        "study": STUDY.outline,
        "files": STUDY.reported(),
        "choices": STUDY.choices(),
        "bits_name": STUDY.bits_name,
        "planned_source": STUDY.frozen,
        "tables": f"{RESULTS}/tables",
        "compute": output.compute,
    }


def drawing_arguments(outline, folder, wildcards, input, output):
    kind = figure_kinds(outline)[wildcards.experiment]
    return {
        "notebook": str(RUN.root / "notebooks" / f"{kind}.ipynb"),
        "executed": f"{folder}/notebooks/{wildcards.experiment}.ipynb",
        "parameters": {
            "folder": str(Path(input[0]).parent),
            "experiment": wildcards.experiment,
            "output": output.png.removesuffix(".png"),
        },
    }


def published_tables(wildcards):
    folder = publish.TABLES / publish.subfolder(wildcards.study)
    return [path for name in (*GATHERED, *CONCLUDED) if (path := folder / name).exists()]


def redrawn_figures(wildcards):
    with loading.exiting_on_bad_input():
        return publish.figures_to_redraw(STUDY.name) if STUDY.publish else STUDY.figures()
