"""What it costs to leave the compiled loop, at this checkout and at an earlier commit.

Run it as `python benchmarks/python_parts.py [COMMIT]`; by default, the second release. Each ratio
is to the same commit's compiled FedLinUCB in the main setting, with the drawing of the problem.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from against_commit import ROOT, TIMER, TURNS, environment, seconds
from starting import export

PARTS = """
import fedbandits as fb
class Idle(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        return 0
"""
COMPILED = "compiled FedLinUCB"
WORKS = {
    COMPILED: "fb.simulate(make(), 'fedlinucb')",
    "a user's rule that does nothing": "fb.simulate(make(), Idle)",
    # No message is lost at this rate, but all must be written and carried.
    "FedLinUCB by messages": "fb.simulate(make(), 'fedlinucb', loss=1e-300)",
    "compiled FedSupLinUCB": "fb.simulate(make())",
}


def least_times(checkouts):
    """For each work, the least CPU time at each checkout. All take turns."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", PARTS + TIMER]
    times = {name: [] for name in WORKS}
    with ExitStack() as stack:
        timers = [
            stack.enter_context(subprocess.Popen(command, env=environment(each), **pipes))
            for each in checkouts
        ]
        for _ in range(TURNS):
            for name, work in WORKS.items():
                times[name].append([seconds(timer, work) for timer in timers])
    return {name: list(map(min, zip(*turns, strict=True))) for name, turns in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="f4192f7")
    earlier = parser.parse_args().commit
    with tempfile.TemporaryDirectory() as root:
        times = least_times([ROOT, export(earlier, Path(root, "then"))])
    compiled_now, compiled_then = times[COMPILED]
    print(f"| work | CPU seconds | ratio | at {earlier} | ratio |\n|---|--:|--:|--:|--:|")
    for name, (now, then) in times.items():
        ours = f"{now:.3f} | {now / compiled_now:.1f}x"
        print(f"| {name} | {ours} | {then:.3f} | {then / compiled_then:.1f}x |")


if __name__ == "__main__":
    main()
