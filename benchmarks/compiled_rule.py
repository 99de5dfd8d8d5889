"""What `@fb.compiled` saves in the main setting, and how often a sweep compiles.

Run it as `python benchmarks/compiled_rule.py`. Times are the least CPU seconds of several turns,
and include drawing the problem. With `--study`, it also runs a sweep from an empty cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fedbandits as fb

TURNS = 7
THOMPSON = Path(__file__).parent.parent / "examples/thompson.py"
UCB = """
import numpy as np
import fedbandits as fb

class Optimist(fb.ChoiceRule):
    def __init__(self, setting, bonus=1.0):
        super().__init__(setting)
        self.bonus = bonus

    @fb.compiled
    def choose(self, contexts, statistics):
        widths = np.sqrt(((contexts @ statistics.inverse) * contexts).sum(axis=1))
        return int(np.argmax(contexts @ statistics.theta + self.bonus * widths))
"""
STUDY = """
name: sweep
seeds: 2
experiments:
  sweep:
    algorithm: ucb.py
    protocol: [asynchronous, synchronous]
    horizon: 400
    dim: [3, 5]
    parameters: {bonus: [0.5, 1, 2]}
    figure: none
"""


def least_times(algorithms):
    """For each name, the least CPU time of its algorithm. All take turns."""
    times = {name: [] for name in algorithms}
    for _ in range(TURNS):
        for name, algorithm in algorithms.items():
            start = time.process_time()
            fb.simulate(fb.Problem.generate(), algorithm)
            times[name].append(time.process_time() - start)
    return {name: min(turns) for name, turns in times.items()}


def compilations(folder):
    """Run the sweep from an empty cache, and count the rules and the loops that it compiled."""
    (folder / "study.yaml").write_text(STUDY)
    command = [sys.executable, "-m", "fedbandits", "reproduce", "--configfile", "study.yaml"]
    environment = os.environ | {"FEDBANDITS_CACHE": str(folder / "cache")}
    subprocess.run([*command, "--cores", "1"], cwd=folder, env=environment, check=True)
    return [len(list(folder.glob(f"cache/**/{name}_*/*.nbc"))) for name in ("users_rule", "play")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", action="store_true")
    with_study = parser.parse_args().study
    with tempfile.TemporaryDirectory() as root:
        algorithms = {"fedlinucb": "fedlinucb"}
        for name, source in {"ucb": UCB, "thompson": THOMPSON.read_text()}.items():
            forms = {name: source, f"plain_{name}": source.replace("    @fb.compiled\n", "")}
            for form, text in forms.items():
                algorithms[form] = Path(root, f"{form}.py")
                algorithms[form].write_text(text)
        times = least_times(algorithms)
        print("| work | CPU seconds | ratio |\n|---|---|--:|")
        for work, ours, other in [
            ("a user's UCB in plain Python, against `fedlinucb`", "plain_ucb", "fedlinucb"),
            ("the same, compiled", "ucb", "fedlinucb"),
            ("`examples/thompson.py`, against its plain form", "thompson", "plain_thompson"),
        ]:
            ratio = times[ours] / times[other]
            print(f"| {work} | {times[ours]:.3f} against {times[other]:.3f} | {ratio:.2f}x |")
        if with_study:
            rules, loops = compilations(Path(root))
            print(f"12 cells under 2 protocols compiled {rules} rule and {loops} loops.")


if __name__ == "__main__":
    main()
