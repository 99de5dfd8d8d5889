"""What a study will cost, before anyone spends it."""

import os
from collections.abc import Sequence
from typing import Any

from fedbandits.pipeline.freezing import freeze
from fedbandits.pipeline.frozen_plan import CellSpec, FrozenPlan
from fedbandits.simulation.batches import FIRST_TUNING_SEED
from fedbandits.study import cost
from fedbandits.study.plan import Plan


def estimate(plan: Plan, snakemake_flags: Sequence[str] = ()) -> dict[str, Any]:
    """The study's counts, CPU time, memory and disk space, as `fedbandits plan` prints them.

    A cell that two experiments list is in both their rows, and once in the totals. If
    `snakemake_flags` name a cluster, the key `cluster` describes the jobs that would be submitted.
    """
    study = freeze(plan)
    seconds = {path: study.seconds_of(job) for path, job in study.jobs.items()}
    waiting = [seconds[path] for path in study.jobs if not os.path.exists(path)]
    trials = [job for job in study.jobs.values() if job.first_seed >= FIRST_TUNING_SEED]
    runs = sum(plan.seeds.values()) + sum(len(trial.seeds) for trial in trials)
    peaks = [spec["bytes"] for spec in study.cells.values()]
    peaks += [spec["bytes"] for spec in study.data.values()]
    costs: dict[str, Any] = {
        "study": study.name,
        "experiments": [
            {
                "name": experiment.name,
                "cells": len(experiment.cells),
                "seeds": experiment.seeds,
                "cpu_hours": sum(
                    _seconds(study, cell.id, experiment.seeds) for cell in experiment.cells
                )
                / 3600,
            }
            for experiment in plan.experiments
        ],
        "cells": len(plan.cells),
        "runs": runs,
        "searches": sum(1 for spec in study.cells.values() if _is_search(spec)),
        "jobs": len(study.jobs),
        "jobs_left": len(waiting),
        "cpu_hours": sum(seconds.values()) / 3600,
        "cpu_hours_left": sum(waiting) / 3600,
        "longest_job_seconds": max(seconds.values()),
        "peak_memory_bytes": max(*peaks, cost.gathering_bytes(runs)),
        "disk_bytes": cost.disk_bytes(runs, len(plan.experiments)),
        "is_rough": bool(study.data) or any(cell.plugins for cell in plan.played),
    }
    if snakemake_flags:
        from fedbandits.pipeline.cluster.preview import preview  # it loads Snakemake

        if jobs := preview(study, snakemake_flags):
            costs["cluster"] = jobs
    return costs


def _seconds(study: FrozenPlan, cell: str, seeds: int) -> float:
    """The estimated CPU time of a cell's seeds, and of its tuning."""
    spec = study.cells[cell]
    trials = study.tunings[cell]["trials"] if cell in study.tunings else []
    jobs = [study.jobs[path] for trial in trials for path in trial["files"]]
    return seeds * spec["seconds"] + sum(map(study.seconds_of, jobs))


def _is_search(spec: CellSpec) -> bool:
    """Whether this cell is a tuning trial that searches for the threshold that meets a budget."""
    measuring = spec["arguments"].get("measuring")
    return bool(measuring and measuring["limit"])
