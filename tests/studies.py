"""Run a study's steps in this process, without Snakemake or notebooks."""

from pathlib import Path

from fedbandits.pipeline import steps
from fedbandits.pipeline.freezing import freeze
from fedbandits.results.tables import Tables
from fedbandits.study.plan import Plan


def simulate_all(plan):
    """Returns the submission."""
    study = freeze(plan)
    for path, job in study.jobs.items():
        order, choice = study.cells[job.cell], study.choice_of(job.cell)
        arguments = order["arguments"]
        if arguments["data"] and not Path(arguments["data"]).exists():
            steps.read_table(
                **study.data[arguments["played"]]["arguments"], output=arguments["data"]
            )
        if choice:
            steps.tune(trials=order["trials"], seeds=study.tune_seeds, output=choice)
        steps.simulate(**arguments, choice=choice, seeds=[*job.seeds], output=path)
    return study


def gather(study, files=None):
    tables, compute = f"{study.results}/tables", f"{study.results}/compute.json"
    given = {
        "files": files or study.reported(),
        "choices": study.choices(),
        "bits_name": study.bits_name,
    }
    steps.gather(study=study.outline, tables=tables, compute=compute, **given)
    steps.conclude(tables=tables, claims=study.claims)
    return Tables(Path(tables).absolute())


def tables_of(study):
    """Writes under the current folder."""
    return gather(simulate_all(Plan(study)))
