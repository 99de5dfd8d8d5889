"""Whatever stops a run, the same command ends with the same bytes as an undisturbed one."""

import os
import re
import resource
import signal
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import pytest
from commands import (
    FEDBANDITS,
    fedbandits,
    reproduce,
    small_study,
    stored_runs,
    wait_until,
    write_study,
)
from studies import tables_of

# Waits while the file `hold` exists, so that a test can act at a known point; fails on `break`.
GATED = """\
import ctypes, os, time
from pathlib import Path
import fedbandits as fb

class Gated(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        while Path("hold").exists():
            Path("held").write_text(str(os.getpid()))
            if Path("hang").exists():
                ctypes.PyDLL(None).sleep(999)  # in C, and holding the interpreter's lock
            time.sleep(0.02)
        if Path("break").exists() and statistics.b.any():
            raise RuntimeError("broken on purpose")
        return int((contexts @ statistics.theta).argmax())
"""
STUDY = small_study({"algorithm": ["fedlinucb", "gated.py", "random"], "figure": "none"}, seeds=2)


def prepare(folder):
    write_study(folder, STUDY)
    (folder / "gated.py").write_text(GATED)
    return folder


@pytest.fixture
def folder(tmp_path):
    return prepare(tmp_path / "disturbed")


@pytest.fixture
def undisturbed(here):
    """The tables, from the same steps in this process."""
    prepare(here)
    return tables_in(tables_of(STUDY).folder.parent)


def tables_in(results):
    return {path.name: path.read_bytes() for path in results.glob("tables/*")}


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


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
            preexec_fn=lambda: signal.signal(SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, SIGKILL)


def assert_resumes(folder, undisturbed):
    finished = stored_runs(folder / "results/s")
    for gate in ("hold", "hang", "break"):
        (folder / gate).unlink(missing_ok=True)
    reproduce(folder)
    assert tables_in(folder / "results/s") == undisturbed
    assert (folder / "results/s/figures/bounds.pdf").read_bytes().endswith(b"%%EOF\n")
    assert finished.items() <= stored_runs(folder / "results/s").items()


def test_stopped_in_each_way_while_a_plugin_hangs_and_then_killed_at_other_moments(
    folder, undisturbed
):
    (folder / "hold").touch()
    (folder / "hang").touch()
    ways = [(os.killpg, SIGKILL), (os.kill, SIGKILL), (os.kill, SIGTERM), (os.killpg, SIGINT)]
    for kill, number in ways:
        (folder / "held").write_text("")
        with running(folder) as process:
            worker = wait_until((folder / "held").read_text)
            kill(process.pid, number)
            assert process.wait(120) != 0
            wait_until(lambda worker=worker: not is_alive(worker), 30)
    (folder / "hold").unlink()
    for after in ("tables/runs.csv", "figures/bounds.pdf"):
        with running(folder) as process:
            wait_until((folder / "results/s" / after).exists)
            os.killpg(process.pid, SIGKILL)
    assert_resumes(folder, undisturbed)


def test_a_second_run_is_refused_while_the_first_lives(folder, undisturbed):
    (folder / "hold").touch()
    with running(folder) as process:
        wait_until((folder / "held").exists)
        assert f"process {process.pid}" in reproduce(folder, status=2).stderr
        deleting = reproduce(folder, "--", "--delete-all-output", status=2)
        assert "another run" in deleting.stderr
        (folder / "hold").unlink()
        assert process.wait(300) == 0
    assert tables_in(folder / "results/s") == undisturbed
    reproduce(folder, "--", "--touch")
    reproduce(folder, "--", "--delete-all-output")
    assert not stored_runs(folder / "results/s")


def test_a_full_disk_a_failed_job_and_a_truncated_run(folder, undisturbed):
    env = {"PYTHONDONTWRITEBYTECODE": "1"}  # under this limit, Python would save half a .pyc
    for room in (3_000, 25_000):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        assert reproduce(folder, status=None, preexec_fn=limit, env=env).returncode != 0

    (folder / "break").touch()
    for path in folder.glob("results/s/runs/Gated*/*/*"):
        path.unlink()
    said = reproduce(folder, status=1).stderr
    assert re.search(r"cell Gated-\S+, seed 0, at pull \d+: \S*gated.py, line 13: Runtime", said)

    (folder / "break").unlink()
    victim = min(stored_runs(folder / "results/s"))
    victim.write_bytes(victim.read_bytes()[:500])
    assert str(victim.relative_to(folder)) in reproduce(folder).stderr
    assert_resumes(folder, undisturbed)
    assert "3 simulation jobs (0 still" in fedbandits("plan", "study.yaml", cwd=folder).stdout
