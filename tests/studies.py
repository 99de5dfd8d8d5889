"""Run a study's steps in this process, without Snakemake or notebooks."""

from pathlib import Path

from fedbandits.analysis.tables import Tables
from fedbandits.pipeline import steps
from fedbandits.pipeline.plan import Plan


def simulate_all(plan):
    for path, (cell, seeds) in plan.jobs.items():
        data = next(iter(plan.data_of(cell.id)), None)
        if data and not Path(data).exists():
            options = cell.source.options.model_dump()
            steps.read_table(source=str(cell.source.path), options=options, output=data)
        files = {"data": data, "output": path}
        steps.simulate(
            **plan.batch_arguments(cell.id), code=plan.code(cell), seeds=[*seeds], **files
        )


def gather(plan, files=None):
    tables, compute = f"{plan.results}/tables", f"{plan.results}/compute.json"
    steps.gather(study=plan.outline, files=files or list(plan.jobs), tables=tables, compute=compute)
    steps.conclude(tables=tables)
    return Tables(Path(tables).absolute())


def tables_of(study):
    """Writes under the current folder."""
    plan = Plan(study)
    simulate_all(plan)
    return gather(plan)
