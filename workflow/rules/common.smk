from pathlib import Path

from fedbandits.pipeline import bundle, hooks, publish, resources as needs
from fedbandits.pipeline.hooks import step
from fedbandits.pipeline.plan import CONCLUDED, GATHERED
from fedbandits.study import cost

ROOT = bundle.root_around(str(workflow.current_basedir))
if workflow.modifier.parent_modifier is not None:  # imported as a module
    PLAN = hooks.plan_for_module(config, ROOT)
else:
    PLAN = hooks.plan_for(
        workflow.config_settings.configfiles, workflow.config_settings.config, ROOT
    )

RESULTS = PLAN.results
KINDS = publish.figure_kinds(PLAN.outline)
RUNS = sum(PLAN.seeds.values())
RECEIPT = f"{RESULTS}/published.json"
NAME = r"[A-Za-z0-9_-]+"


wildcard_constraints:
    cell=NAME,
    code=NAME,
    dataset=NAME,
    experiment=NAME,
    study=NAME,
    first=r"\d+",
    last=r"\d+",


def final_files(wildcards):
    files = [*PLAN.jobs, *PLAN.tables(), *figure_files(), *rules.report.output]
    if PLAN.study.publish:
        publish.forget_if_altered(Path(RECEIPT))
        files.append(RECEIPT)
    return files


def figure_files():
    return [f"{RESULTS}/figures/{name}" for name in publish.figure_files(PLAN.outline)]


def seeds_of(wildcards):
    return list(range(int(wildcards.first), int(wildcards.last) + 1))


def batch_arguments(wildcards, input, output):
    files = {"data": str(input) or None, "output": str(output)}
    batch = {"code": wildcards.code, "seeds": seeds_of(wildcards)}
    return PLAN.batch_arguments(wildcards.cell) | batch | files


def data_arguments(wildcards, input):
    source = PLAN.sources[wildcards.dataset]
    path = source.path or input.archive[0]
    return {"source": str(path), "options": source.options.model_dump()}


def download_of(wildcards):
    return PLAN.download_of(wildcards.dataset)


def data_memory(wildcards, attempt):
    source = PLAN.sources[wildcards.dataset]
    return needs.megabytes(cost.preparing_bytes(source), attempt)


def data_minutes(wildcards, attempt):
    source = PLAN.sources[wildcards.dataset]
    return needs.minutes(cost.preparing_seconds(source), attempt)


def simulation_memory(wildcards, attempt):
    return needs.megabytes(cost.memory_bytes(PLAN.cells[wildcards.cell]), attempt)


def simulation_minutes(wildcards, attempt):
    seconds = cost.seconds_per_run(PLAN.cells[wildcards.cell])
    return needs.minutes(len(seeds_of(wildcards)) * seconds, attempt)


def table_memory(wildcards, attempt):
    return needs.megabytes(cost.gathering_bytes(RUNS), attempt)


def table_minutes(wildcards, attempt):
    return needs.minutes(cost.gathering_seconds(RUNS), attempt)


def notebook_for(wildcards):
    outline = PLAN.outline
    if "study" in wildcards.keys():
        outline = publish.published_outline(wildcards.study)
    kind = publish.figure_kinds(outline)[wildcards.experiment]
    return ROOT / "notebooks" / f"{kind}.ipynb"


def figure_signature(wildcards):
    return PLAN.signature("figures", notebook_for(wildcards).read_text("utf-8"))


def drawing_arguments(wildcards, input, output, log):
    return {
        "notebook": str(notebook_for(wildcards)),
        "executed": log.notebook,
        "parameters": {
            "folder": str(Path(input[0]).parent),
            "experiment": wildcards.experiment,
            "output": output.png.removesuffix(".png"),
        },
    }


def published_tables(wildcards):
    folder = publish.TABLES / publish.subfolder(wildcards.study)
    return [folder / name for name in (*GATHERED, *CONCLUDED)]


def redrawn_figures(wildcards):
    return hooks.figures_to_redraw(PLAN) if PLAN.study.publish else figure_files()
