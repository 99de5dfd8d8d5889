"""What a study will cost, before anyone spends it."""

import os
from typing import Any

from fedbandits.pipeline.plan import Plan
from fedbandits.study import cost


def estimate(plan: Plan) -> dict[str, Any]:
    """A cell that two experiments list is in both their rows, and once in the totals."""
    study = plan.submission
    jobs = {path: study.seconds_of(job) for path, job in study.jobs.items()}
    waiting = [job for path, job in jobs.items() if not os.path.exists(path)]
    runs = sum(plan.seeds.values())
    peaks = [order["bytes"] for order in study.cells.values()]
    peaks += [order["bytes"] for order in study.data.values()]
    return {
        "study": study.name,
        "experiments": [
            {
                "name": each.name,
                "cells": len(each.cells),
                "seeds": each.seeds,
                "cpu_hours": each.seeds
                * sum(study.cells[c.id]["seconds"] for c in each.cells)
                / 3600,
            }
            for each in plan.experiments
        ],
        "cells": len(plan.cells),
        "runs": runs,
        "jobs": len(jobs),
        "jobs_left": len(waiting),
        "cpu_hours": sum(jobs.values()) / 3600,
        "cpu_hours_left": sum(waiting) / 3600,
        "longest_job_seconds": max(jobs.values()),
        "peak_memory_bytes": max(*peaks, cost.gathering_bytes(runs)),
        "disk_bytes": cost.disk_bytes(runs, len(plan.experiments)),
        "is_rough": bool(study.data) or any(cell.plugins for cell in plan.cells.values()),
    }
