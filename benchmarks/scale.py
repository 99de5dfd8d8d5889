"""How planning and aggregation grow with a study: at one size, and at ten times that size.

Run it as `python benchmarks/scale.py`. The runs are real but short, since a stored run has the
same size whatever its horizon.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fedbandits.study.plan import Plan

ROOT = Path(__file__).parents[1]
DEFAULT_CELLS, SEEDS = 650, 20
PREAMBLE = f"""
import json, sys
sys.path.insert(0, {str(ROOT / "tests")!r})
import studies
plan = studies.Plan(json.load(open("study.json")))
"""


def write_study(cells):
    sweep = {"horizon": 200, "clients": 2, "dim": 2, "arms": 2, "figure": "none"}
    sweep["threshold"] = [number / 1000 for number in range(1, cells + 1)]
    study = {"name": "scale", "seeds": SEEDS, "experiments": {"sweep": sweep}}
    Path("study.json").write_text(json.dumps(study))
    return Plan(study)


def measure(*arguments):
    """Seconds and peak megabytes of one Python process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def planning(jobs):
    write_study(jobs)
    command = "-m", "fedbandits", "reproduce", "--configfile", "study.json", "--", "--dry-run"
    return f"planning {jobs:,} jobs", *measure(*command)


def aggregation(cells):
    runs = sum(write_study(cells).seeds.values())
    measure("-c", PREAMBLE + "studies.simulate_all(plan)")
    return f"aggregating {runs:,} runs", *measure(
        "-c", PREAMBLE + "studies.gather(studies.freeze(plan))"
    )


def main():
    print("| work | seconds | peak MB | time against the smaller |\n|---|--:|--:|--:|")
    for work, size in ((planning, 1000), (aggregation, DEFAULT_CELLS)):
        results = []
        for factor in (1, 10):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                results.append(work(size * factor))
            name, seconds, megabytes = results[-1]
            ratio = seconds / results[0][1]
            print(f"| {name} | {seconds:.1f} | {megabytes:,.0f} | {ratio:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
