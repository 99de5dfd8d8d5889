"""Check `fedbandits plan` against a finished default study, and refit its coefficients.

Run it as `python benchmarks/estimates.py` in the folder where the study ran. With the argument
`clients`, it instead times a few runs with many clients, and needs no study.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

import fedbandits as fb
from fedbandits.pipeline.estimate import estimate
from fedbandits.pipeline.freezing import freeze
from fedbandits.simulation.store import load_runs
from fedbandits.study import cost
from fedbandits.study.cells import Cell
from fedbandits.study.plan import Plan


def main():
    plan = Plan.from_files([])
    measured, estimated, work = [], [], []
    for path, job in freeze(plan).jobs.items():
        cell, seeds = plan.cells.get(job.cell), job.seeds
        if not isinstance(cell, Cell) or cell.source:  # a trial, a tuned cell, or one on data
            continue
        measured.append(load_runs(path).header.cpu_seconds)
        estimated.append(len(seeds) * cost.seconds_per_run(cell))
        pulls = len(seeds) * cell.problem["horizon"]
        work.append([pulls * units / 1e9 for units in cost.work_per_pull(cell).values()])
    low, high = np.quantile(np.divide(estimated, measured), [0.05, 0.95])
    print(f"CPU seconds: estimated {sum(estimated):.0f}, measured {sum(measured):.0f}")
    print(f"Estimate over measurement, for nine jobs in ten: {low:.2f} to {high:.2f}")
    disk = sum(path.stat().st_size for path in Path("results/paper").rglob("*") if path.is_file())
    print(
        f"Disk, MB: estimated {estimate(plan)['disk_bytes'] / 1e6:.0f}, measured {disk / 1e6:.0f}"
    )
    weights = np.array(measured) ** -0.5  # between absolute and relative error
    fitted = nnls(np.array(work) * weights[:, None], measured * weights)[0]
    print(
        "Refitted:",
        {name: float(f"{v:.3g}") for name, v in zip(cost.NANOSECONDS, fitted, strict=True)},
    )


def many_clients():
    """Time one seed with few clients and with many, and print each beside its estimate."""
    sweep = {
        "algorithm": ["async_fedsuplinucb", "sync_fedsuplinucb", "fedlinucb"],
        "clients": [4, 100, 1000],
        "horizon": 200_000,
    }
    for cell in Plan({"name": "clients", "experiments": {"e": sweep}}).cells.values():
        fb.simulate(fb.Problem.generate(horizon=100), cell.spec.name)  # compiles it
        started = time.process_time()
        fb.simulate(fb.Problem.generate(**cell.problem), cell.spec.name)
        measured = time.process_time() - started
        print(f"{cell.label}: estimated {cost.seconds_per_run(cell):.2f} s, took {measured:.2f} s")


if __name__ == "__main__":
    many_clients() if sys.argv[1:] == ["clients"] else main()
