"""What a study will cost, before anyone spends it."""

import os
from typing import Any

from fedbandits.pipeline.plan import Plan
from fedbandits.study import cost


def estimate(plan: Plan) -> dict[str, Any]:
    """A cell that two experiments list is in both their rows, and once in the totals."""
    seconds = {name: cost.seconds_per_run(cell) for name, cell in plan.cells.items()}
    jobs = {path: len(seeds) * seconds[cell.id] for path, (cell, seeds) in plan.jobs.items()}
    waiting = [job for path, job in jobs.items() if not os.path.exists(path)]
    runs = sum(plan.seeds.values())
    peaks = [cost.memory_bytes(cell) for cell in plan.cells.values()]
    peaks += [cost.preparing_bytes(source) for source in plan.sources.values()]
    return {
        "study": plan.study.name,
        "experiments": [
            {
                "name": listing.name,
                "cells": len(listing.cells),
                "seeds": listing.seeds,
                "cpu_hours": listing.seeds * sum(seconds[c.id] for c in listing.cells) / 3600,
            }
            for listing in plan.listings
        ],
        "cells": len(plan.cells),
        "runs": runs,
        "jobs": len(jobs),
        "jobs_left": len(waiting),
        "cpu_hours": sum(jobs.values()) / 3600,
        "cpu_hours_left": sum(waiting) / 3600,
        "longest_job_seconds": max(jobs.values()),
        "peak_memory_bytes": max(*peaks, cost.gathering_bytes(runs)),
        "disk_bytes": cost.disk_bytes(runs, len(plan.listings)),
        "is_rough": bool(plan.sources)
        or any(c.algorithm.entry.plugin for c in plan.cells.values()),
    }
