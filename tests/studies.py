"""Run a study's steps in this process, without Snakemake or notebooks."""

from pathlib import Path

from fedbandits.analysis.tables import Tables
from fedbandits.pipeline import steps
from fedbandits.pipeline.plan import Plan


def simulate_all(plan):
    study = plan.submission
    for path, job in study.jobs.items():
        arguments = study.cells[job.cell]["arguments"]
        if arguments["data"] and not Path(arguments["data"]).exists():
            steps.read_table(
                **study.data[arguments["played"]]["arguments"], output=arguments["data"]
            )
        steps.simulate(**arguments, seeds=[*job.seeds], output=path)


def gather(plan, files=None):
    study = plan.submission
    tables, compute = f"{study.results}/tables", f"{study.results}/compute.json"
    steps.gather(study=study.outline, files=files or [*study.jobs], tables=tables, compute=compute)
    steps.conclude(tables=tables)
    return Tables(Path(tables).absolute())


def tables_of(study):
    """Writes under the current folder."""
    plan = Plan(study)
    simulate_all(plan)
    return gather(plan)
