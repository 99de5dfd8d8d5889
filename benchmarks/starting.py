"""How long a newcomer waits, at this checkout's last commit and at an earlier one.

Run it as `python benchmarks/starting.py [COMMIT]`; by default, the second release. Each commit is
exported afresh and has empty caches of its own, so every package is downloaded. The two run at the
same time, so that a slow spell hits both alike. Times are CPU seconds, with all child processes.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = ".venv/bin/fedbandits"
FORGET_COMPILED_CODE = "rm -r cache/fedbandits"
# Each is what to do beforehand, and what to time. They run in this order.
WORKS = {
    "`make quick` in a fresh clone": ("true", "make quick"),
    "the first run of `async_fedsuplinucb`": (FORGET_COMPILED_CODE, f"{COMMAND} run"),
    "then the first run of `fedlinucb`": ("true", f"{COMMAND} run --algorithm fedlinucb"),
    "a later run": ("true", f"{COMMAND} run"),
    "the first `fedbandits plan quick`": (FORGET_COMPILED_CODE, f"{COMMAND} plan quick"),
    "a later one": ("true", f"{COMMAND} plan quick"),
}


def export(commit, folder):
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def start(command, folder):
    outer = ("FEDBANDITS_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR", "PYTHONPATH", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    env["XDG_CACHE_HOME"] = str(folder / "cache")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, shell=True, cwd=folder, env=env, **quiet)


def cpu_seconds(command, folders):
    times = []
    for process in [start(command, folder) for folder in folders]:
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{command} failed")
        times.append(usage.ru_utime + usage.ru_stime)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="f4192f7")
    earlier = parser.parse_args().commit
    with tempfile.TemporaryDirectory() as root:
        folders = [export("HEAD", Path(root, "now")), export(earlier, Path(root, "then"))]
        print(f"| work | CPU seconds | at {earlier} | ratio |\n|---|--:|--:|--:|")
        for name, (beforehand, timed) in WORKS.items():
            cpu_seconds(beforehand, folders)
            now, then = cpu_seconds(timed, folders)
            print(f"| {name} | {now:.1f} | {then:.1f} | {now / then:.2f} |", flush=True)


if __name__ == "__main__":
    main()
