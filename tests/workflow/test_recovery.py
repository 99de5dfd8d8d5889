"""Whatever stops a run, the same command ends with the same bytes as an undisturbed one."""

import os
import re
import resource
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest
from commands import (
    FEDBANDITS,
    fedbandits,
    outputs,
    reproduce,
    small_study,
    stored_runs,
    wait_until,
    write_study,
)

# Waits while the file `hold` exists, so that a test can act at a known point; fails on `break`.
GATED = """\
import time
from pathlib import Path
import fedbandits as fb

class Gated(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        while Path("hold").exists():
            Path("held").touch()
            time.sleep(0.02)
        if Path("break").exists() and statistics.b.any():
            raise RuntimeError("broken on purpose")
        return int((contexts @ statistics.theta).argmax())
"""
STUDY = small_study({"algorithm": ["fedlinucb", "gated.py", "random"]}, seeds=2)


def prepare(folder):
    write_study(folder, STUDY)
    (folder / "gated.py").write_text(GATED)
    return folder


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = prepare(tmp_path_factory.mktemp("undisturbed"))
    reproduce(folder)
    return outputs(folder / "results/s")


@pytest.fixture
def folder(tmp_path):
    return prepare(tmp_path)


@contextmanager
def running(folder):
    command = [*FEDBANDITS, "reproduce", "--configfile", "study.yaml", "--cores", "2"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            command,
            cwd=folder,
            stdout=log,
            stderr=log,
            start_new_session=True,
            # A background shell ignores Ctrl-C, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def assert_resumes(folder, undisturbed):
    finished = stored_runs(folder / "results/s")
    for gate in ("hold", "break"):
        (folder / gate).unlink(missing_ok=True)
    reproduce(folder)
    assert outputs(folder / "results/s") == undisturbed
    assert finished.items() <= stored_runs(folder / "results/s").items()


@pytest.mark.parametrize(
    ("kill", "number"),
    [(os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)],
    ids=["kill -9 of all", "kill -9 of the first process", "Ctrl-C"],
)
def test_stopped_while_simulating(folder, undisturbed, kill, number):
    (folder / "hold").touch()
    with running(folder) as process:
        wait_until(
            lambda: (folder / "held").exists() and len(stored_runs(folder / "results/s")) == 2
        )
        kill(process.pid, number)
        assert process.wait(120) != 0
        assert_resumes(folder, undisturbed)


@pytest.mark.parametrize("after", ["config.json", "tables/runs.csv", "figures/e.pdf"])
def test_killed_at_other_moments(folder, undisturbed, after):
    with running(folder) as process:
        wait_until((folder / "results/s" / after).exists)
        os.killpg(process.pid, signal.SIGKILL)
    assert_resumes(folder, undisturbed)


def test_a_second_run_is_refused_while_the_first_lives(folder, undisturbed):
    (folder / "hold").touch()
    with running(folder) as process:
        wait_until((folder / "held").exists)
        assert f"process {process.pid}" in reproduce(folder, status=2).stderr
        (folder / "hold").unlink()
        assert process.wait(300) == 0
    assert outputs(folder / "results/s") == undisturbed


def test_one_failed_job(folder, undisturbed):
    (folder / "break").touch()
    said = reproduce(folder, status=1).stderr
    assert re.search(
        r"cell Gated-\S+, seed 0, at pull \d+: \S*gated.py, line 11: RuntimeError", said
    )
    assert not (folder / "results/s/tables/runs.csv").exists()
    assert_resumes(folder, undisturbed)


@pytest.mark.parametrize("room", [3_000, 25_000])
def test_writes_that_fail_part_way_as_on_a_full_disk(folder, undisturbed, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    env = {"PYTHONDONTWRITEBYTECODE": "1"}  # under this limit, Python would save half a .pyc
    assert reproduce(folder, status=None, preexec_fn=limit, env=env).returncode != 0
    assert_resumes(folder, undisturbed)


def test_a_truncated_run_is_named_and_then_replaced(folder, undisturbed):
    reproduce(folder)
    victim = min(stored_runs(folder / "results/s"))
    victim.write_bytes(victim.read_bytes()[:500])
    assert str(victim.relative_to(folder)) in reproduce(folder, status=2).stderr
    assert_resumes(folder, undisturbed)
    assert "3 simulation jobs (0 still" in fedbandits("plan", "study.yaml", cwd=folder).stdout
