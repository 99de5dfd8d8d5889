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
        cell = study.cells[job.cell]["arguments"]
        if cell["data"] and not Path(cell["data"]).exists():
            steps.ReadTable(study.data[cell["played"]]["arguments"], cell["data"]).run()
        if choice := study.choice_of(job.cell):
            steps.Tune(study.tunings[job.cell], choice).run()
        steps.Simulate(cell, job.seeds, path, choice).run()
    return study


def gather(study, files=None):
    tables, compute = f"{study.results}/tables", f"{study.results}/compute.json"
    runs = files or study.reported()
    steps.Gather(study.outline, runs, study.choices(), study.bits_name, {}, tables, compute).run()
    steps.Conclude(tables, study.claims).run()
    return Tables(Path(tables).absolute())


def tables_of(study):
    """Writes under the current folder."""
    return gather(simulate_all(Plan(study)))
