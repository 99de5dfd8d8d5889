"""Every stop has a cause and a way out, and caches heal themselves."""

import errno
import fcntl
import resource
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import SMALL, call, fedbandits, small_study

import fedbandits as fb
from fedbandits.pipeline.estimate import estimate
from fedbandits.pipeline.lock import hold_folder
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.usefixtures("here")


def test_truncated_machine_code_is_compiled_again():
    code = "import fedbandits as fb; print(next(fb.Problem.generate().blocks()).contexts.sum())"
    env = {"FEDBANDITS_CACHE": "cache"}
    first = call([sys.executable, "-c", code], env=env).stdout
    files = list(Path("cache").rglob("*.nb[ic]"))
    for path in files:
        path.write_bytes(path.read_bytes()[:100])
    assert call([sys.executable, "-c", code], env=env).stdout == first
    assert min(path.stat().st_size for path in files) > 100


def test_a_file_system_without_locks_gets_a_warning(monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    hold_folder.__wrapped__()
    assert "has no flock (No locks available)" in capsys.readouterr().err


def test_a_full_home_folder_is_told_from_one_that_takes_an_empty_file():
    code = "import os; from fedbandits.pipeline import home; home.avoid_unwritable_cache()\n"
    code += "print(os.environ['XDG_CACHE_HOME'])"
    no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
    env = {"XDG_CACHE_HOME": "home", "PYTHONDONTWRITEBYTECODE": "1"}
    run = partial(call, [sys.executable, "-c", code], env=env)
    assert run().stdout == "home\n"
    assert run(preexec_fn=no_room).stdout.endswith("/.snakemake/cache\n")


def test_numba_switched_off_is_one_line():
    (line,) = fedbandits("run", env={"NUMBA_DISABLE_JIT": "1"}, status=2).stderr.splitlines()
    assert "unset it" in line


@pytest.mark.parametrize("failure", [SystemExit(0), MemoryError()], ids=repr)
def test_a_plugin_that_exits_or_runs_out_of_memory_is_named_with_its_pull(failure):
    class Stopping(fb.ChoiceRule):
        def choose(self, contexts, statistics):
            raise failure

    with pytest.raises(fb.PluginError, match=r"at pull 0: .*test_stops.py, line \d+"):
        fb.simulate(fb.Problem.generate(**SMALL), Stopping)


def test_the_plan_allows_for_a_tables_real_shape():
    table = pd.DataFrame(np.random.default_rng(0).random((1000, 400)).round(2)).add_prefix("x")
    events = np.arange(1000) // 2
    table.assign(event=events, client=events, reward=table["x0"]).to_csv("d.csv", index=False)
    experiment = {"data": "d", "algorithm": "fedlinucb", "noise_scale": 0.1}
    study = small_study(experiment, datasets={"d": {"table": "d.csv"}}, defaults={})
    # Each of 500 clients holds two matrices of 400 by 400.
    assert estimate(Plan(study))["peak_memory_bytes"] > 500 * 2 * 400**2 * 8
