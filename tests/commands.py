"""Run the product as its users do, in real processes."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
FEDBANDITS = [sys.executable, "-P", "-m", "fedbandits"]
SNAKEMAKE = [sys.executable, "-P", "-m", "snakemake"]
SMALL = {"horizon": 600, "clients": 3, "dim": 3, "arms": 4, "noise": 0.1}


def call(command, *arguments, cwd=None, status=0, env=None, **options):
    done = subprocess.run(
        [*map(str, command), *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        **options,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def fedbandits(*arguments, **options):
    return call(FEDBANDITS, *arguments, **options)


def snakemake(*arguments, **options):
    return call(SNAKEMAKE, *arguments, **options)


def small_study(experiment=None, **keys):
    experiment = experiment or {"algorithm": ["async_fedsuplinucb", "random"], "figure": "none"}
    return {"name": "s", "seeds": 3, "defaults": SMALL, "experiments": {"e": experiment}} | keys


def write_study(folder, study):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def reproduce(folder, *arguments, cores=2, **options):
    flags = "--configfile", "study.yaml", "--cores", cores
    return fedbandits("reproduce", *flags, *arguments, cwd=folder, **options)


def outputs(results):
    """The bytes of a study's tables and figures."""
    paths = [*results.glob("tables/*"), *results.glob("figures/*")]
    assert len(paths) > 5
    return {str(path.relative_to(results)): path.read_bytes() for path in paths}


def stored_runs(results):
    """Each stored batch, and when it was written."""
    return {path: path.stat().st_mtime_ns for path in results.glob("runs/*/*/*.parquet")}


def copy_of_checkout(target, *also):
    """Returns the environment in which the copy's own source is the package."""
    target.mkdir(exist_ok=True)
    # Byte code comes along to save compiling, except what another test is still writing.
    for name in ("src", "workflow", "config", "notebooks", "profiles", *also):
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("*.pyc.*"))
    shutil.copy(ROOT / "Snakefile", target)
    return {"PYTHONPATH": str(target / "src")}


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found
