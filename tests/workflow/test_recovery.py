"""Whatever stops a run, the same command ends with the same bytes as an undisturbed one."""

import os
import re
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from signal import SIGINT, SIGKILL, SIGTERM

import psutil
import pytest
from commands import (
    FEDBANDITS,
    ROOT,
    SNAKEMAKE,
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
import ctypes, os, signal, time
from pathlib import Path
import fedbandits as fb

class Gated(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        signal.signal(signal.SIGIO, signal.SIG_IGN)  # as on macOS
        while Path("hold").exists():
            Path("held").write_text(str(os.getpid()))
            if Path("hang").exists():
                ctypes.PyDLL(None).sleep(999)  # in C, and holding the interpreter's lock
            time.sleep(0.02)
        if Path("break").exists() and statistics.b.any():
            raise RuntimeError("broken on purpose")
        return int((contexts @ statistics.theta).argmax())
"""
# The command, but it waits for ever before its last step, so that it cannot finish before a kill.
NEVER_REPORTING = """\
import threading
from fedbandits.cli import main
from fedbandits.pipeline import dispatch
run = dispatch.run
never = threading.Event()
dispatch.run = lambda request: never.wait() if request.step.name == "report" else run(request)
main()
"""
REPRODUCE = ("reproduce", "--configfile", "study.yaml", "--cores", "2")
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
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_stops_its_worker(folder, process, kill, number):
    worker = psutil.Process(int(wait_until((folder / "held").read_text)))
    assert is_alive(worker)
    kill(process.pid, number)
    assert process.wait(120) != 0
    wait_until(lambda: not is_alive(worker), 30)


@contextmanager
def running(folder, command=(*FEDBANDITS, *REPRODUCE)):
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
            assert_stops_its_worker(folder, process, kill, number)
    (folder / "hold").unlink()
    for after in ("tables/runs.csv", "figures/bounds.pdf"):
        with running(folder, [sys.executable, "-c", NEVER_REPORTING, *REPRODUCE]) as process:
            wait_until((folder / "results/s" / after).exists)
            os.killpg(process.pid, SIGKILL)
            assert process.wait() == -SIGKILL
    assert_resumes(folder, undisturbed)


def test_a_module_stops_its_worker_too(folder):
    (folder / "Snakefile").write_text(
        f'module bandits:\n    snakefile: "{ROOT}/workflow/Snakefile"\n'
        f"    config: {small_study({'algorithm': 'gated.py'})!r}\n\n"
        "use rule * from bandits\n"
    )
    for name in ("hold", "hang", "held"):
        (folder / name).touch()
    with running(folder, [*SNAKEMAKE, "--cores", "1", "--force-use-threads"]) as process:
        assert_stops_its_worker(folder, process, os.kill, SIGTERM)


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
    # First there is no room for a run, and then there is for all but the largest table.
    smallest_run = min(path.stat().st_size for path in stored_runs(folder.parent / "results/s"))
    for room in (smallest_run // 2, max(map(len, undisturbed.values())) - 1):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        assert reproduce(folder, status=None, preexec_fn=limit, env=env).returncode != 0

    (folder / "break").touch()
    for path in folder.glob("results/s/runs/Gated*/*/*"):
        path.unlink()
    said = reproduce(folder, status=1).stderr
    assert re.search(r"cell Gated-\S+, seed 0, at pull \d+: \S*gated.py, line 14: Runtime", said)

    (folder / "break").unlink()
    victim = min(stored_runs(folder / "results/s"))
    victim.write_bytes(victim.read_bytes()[:500])
    assert str(victim.relative_to(folder)) in reproduce(folder).stderr
    assert_resumes(folder, undisturbed)
    assert "3 simulation jobs (0 still" in fedbandits("plan", "study.yaml", cwd=folder).stdout
