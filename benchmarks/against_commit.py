"""This checkout beside an earlier commit, in turns, on work that both can do.

Run it as `python benchmarks/against_commit.py [COMMIT] [--study]`; by default, the first release.
That has none of the later options, so the first rows also show what they cost when they are off.
It needs the packages that `make benchmark` installs.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).parents[1]
TURNS = 9
WORKS = {
    "`async_fedsuplinucb`, main setting": "fb.simulate(make())",
    "`sync_fedsuplinucb`": "fb.simulate(make(arrival='round_robin'), 'sync_fedsuplinucb')",
    "`fedlinucb`": "fb.simulate(make(), 'fedlinucb')",
    "`async_fedsuplinucb` on `hard`, `d = 32`": "fb.simulate(make('hard', dim=32, clients=4))",
    "each one's `examples/thompson.py`": "fb.simulate(make(), 'examples/thompson.py')",
}
TIMER = """
import sys, time
import fedbandits as fb
make = fb.Problem.generate
for work in sys.stdin:
    started = time.process_time()
    eval(work)
    print(time.process_time() - started, flush=True)
"""


def environment(checkout):
    return os.environ | {"PYTHONPATH": str(checkout / "src"), "OPENBLAS_NUM_THREADS": "1"}


def simulations(*checkouts):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", TIMER]
        timers = [
            stack.enter_context(subprocess.Popen(command, cwd=each, env=environment(each), **pipes))
            for each in checkouts
        ]
        for name, work in WORKS.items():
            times = [[seconds(timer, work) for timer in timers] for _ in range(TURNS)]
            yield name, *map(min, zip(*times, strict=True))


def seconds(timer, work):
    print(work, file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def studies(*checkouts):
    """Both at once, a core each, so that a slow spell hits both alike."""
    command = [sys.executable, "-m", "fedbandits", "reproduce", "--cores", "1"]
    with ExitStack() as stack:
        folders = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in checkouts]
        running = [
            subprocess.Popen(command, cwd=folder, env=environment(each), stdout=subprocess.DEVNULL)
            for each, folder in zip(checkouts, folders, strict=True)
        ]
        times = []
        for process in running:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            assert process.wait() == 0
            times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        yield "each one's default study", *times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="1e52558")
    parser.add_argument("--study", action="store_true", help="time the default studies instead")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", given.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        print(f"| work | CPU seconds | at {given.commit} | speed-up |\n|---|--:|--:|--:|")
        for name, now, then in (studies if given.study else simulations)(ROOT, Path(earlier)):
            print(f"| {name} | {now:.3f} | {then:.3f} | {then / now:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
