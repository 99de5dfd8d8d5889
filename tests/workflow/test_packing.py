"""What is submitted to a cluster, and what becomes of it. SLURM's commands are scripts here."""

import json
import math
import os
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import ROOT, fedbandits, reproduce, small_study, write_study
from hypothesis import given
from hypothesis import strategies as st

from fedbandits.errors import InputError
from fedbandits.pipeline.cluster import earlier_jobs, site, slurm
from fedbandits.pipeline.cluster.packing import fill_bins, pack, warning_of_long_jobs
from fedbandits.pipeline.cluster.preview import preview
from fedbandits.pipeline.cluster.resources import Needs
from fedbandits.pipeline.cluster.site import Site
from fedbandits.pipeline.cluster.watcher import Watcher
from fedbandits.pipeline.freezing import freeze
from fedbandits.study.plan import Plan

SLURM = ["--profile", str(ROOT / "profiles/slurm")]
SHORT = ["--default-resources", "slurm_partition=short"]
# Forty cells, of about twenty seconds each.
MEDIUM = small_study({"threshold": list(range(1, 41)), "horizon": 2_000_000}, defaults={})


@pytest.fixture
def answer(here, monkeypatch):
    """Returns a function that sets what a command of SLURM prints. With None, it fails."""
    folder = here / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    site._limits_of.cache_clear()

    def answer(command, text):
        body = "exit 1" if text is None else f"echo '{text}'"
        (folder / command).write_text(f"#!/bin/sh\n{body}\n")
        (folder / command).chmod(0o755)

    answer("sinfo", "long*|2-00:00:00|8000\nshort|10:00|500\nshort|10:00|1000")
    answer("squeue", "")  # Snakemake's SLURM plugin refuses to load with `sinfo` alone
    return answer


def requests(study, *flags, attempt=1):
    """The request of each pack, with the number of its simulation jobs."""
    study = freeze(Plan(study))
    needs = Needs(study, Site.from_flags([*SLURM, *flags]))
    return [(needs.of_pack(runs, attempt), len(runs)) for runs in pack(study, needs).runs.values()]


@given(st.lists(st.floats(0.001, 15), max_size=60))
def test_bins_hold_each_item_once_and_are_few(numbers):
    sizes = {str(index): size for index, size in enumerate(numbers)}
    bins = fill_bins(sizes, 10)
    assert sorted(item for items in bins for item in items) == sorted(sizes)
    assert all(len(items) == 1 or sum(map(sizes.get, items)) <= 10 + 1e-9 for items in bins)
    assert len(bins) <= 2 * sum(numbers) / 10 + 1


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("10:00", 10), ("2:30:00", 150), ("1-12:00:00", 2160), ("infinite", math.inf)],
)
def test_slurms_times(text, minutes):
    assert slurm.minutes_in(text) == minutes


def test_the_packaged_studies_are_few_long_jobs(answer):
    default = json.loads(fedbandits("plan", "--profile", "slurm", "--json").stdout)
    assert default["cluster"]["jobs"] <= 20
    assert default["cluster"]["requested_hours"] <= 10 * default["cpu_hours"]
    large = preview(freeze(Plan.from_files([ROOT / "config/large.yaml"])), SLURM)["pack_seconds"]
    assert sum(seconds < 60 for seconds in large) < 0.02 * len(large)


def test_a_retry_asks_for_double_but_no_more_than_the_partition_allows(answer):
    (first, _), *_ = requests(MEDIUM)
    (second, _), *_ = requests(MEDIUM, attempt=2)
    assert second.megabytes == 2 * first.megabytes
    assert second.minutes == pytest.approx(2 * first.minutes, abs=1)
    assert first.minutes > 10
    assert {request for request, _ in requests(MEDIUM, *SHORT, attempt=3)} == {(1000, 10)}
    assert len(requests(MEDIUM, *SHORT)) > len(requests(MEDIUM))

    study = freeze(Plan(small_study({"horizon": 900_000_000}, defaults={})))
    needs = Needs(study, Site.from_flags([*SLURM, *SHORT]))
    assert needs.of_job("gather", {}, attempt=3).minutes == 10
    assert "the partition allows 10." in warning_of_long_jobs(study, needs)


def test_resources_set_for_simulate_hold_for_each_cell(answer):
    flags = "--set-resources", "simulate:runtime=7", "simulate:mem=3G"
    assert set(requests(MEDIUM, *flags)) == {((3000, 14), 2)}
    flags = "--set-resources", "simulate:runtime=600*attempt"
    assert {(r.minutes, cells) for r, cells in requests(MEDIUM, *flags, attempt=2)} == {(1200, 1)}
    flags = "--set-resources", "simulate:slurm_partition=short"
    assert max(request.minutes for request, _ in requests(MEDIUM, *flags)) == 10


def test_a_flag_for_the_partition_leaves_the_profiles_account(answer):
    Path("profile").mkdir()
    text = (ROOT / "profiles/slurm/config.yaml").read_text()
    Path("profile/config.yaml").write_text(text.replace("# slurm_account", "slurm_account"))
    defaults = Site.from_flags(["--profile", "profile", *SHORT]).defaults
    assert (defaults["slurm_account"].raw, defaults["slurm_partition"].raw) == ("my-lab", "short")


def test_a_dry_run_shows_the_packs_unless_it_singles_out_simulations(answer):
    experiment = {"algorithm": "fedlinucb", "threshold": [1, 2], "tune": {"width": [0.1, 1]}}
    write_study(Path(), small_study(experiment))

    def planned(*flags):
        said = reproduce(Path(), *SLURM, "--", "-n", *flags).stdout
        return dict(re.findall(r"^(pack|simulate|tune) +(\d+)$", said, re.M))

    assert planned() == {"pack": "2", "tune": "2"}  # the trials, and then the tuned cells
    assert planned("--forcerun", "simulate") == {"simulate": "6", "tune": "2"}


class Job:
    def __init__(self, name):
        self.name = name
        self.resources = {}


class Executor:
    """As much of an executor as the watcher uses. It takes jobs while it has `room`."""

    def __init__(self, *job_ids):
        self.active_jobs = [SimpleNamespace(job=Job(id), external_jobid=id) for id in job_ids]
        self.running = {submission.job for submission in self.active_jobs}
        self.workflow = SimpleNamespace(scheduler=self)
        self.executor_settings = SimpleNamespace(
            init_seconds_before_status_checks=10**6, status_attempts=5
        )
        self.lock = threading.Lock()
        self.run_uuid = "run"
        self.wait = True
        self.room = 0
        self.events = []

    def run_job(self, job):
        if self.room:
            self.room -= 1
            self.events.append(("submitted", job.name))
        else:
            refusal = "SLURM sbatch failed. The error message was 'AssocMaxSubmitJobLimit"
            self.report_job_error(SimpleNamespace(job=job), msg=refusal)

    def report_job_success(self, submission):
        self.events.append(("succeeded", submission.job.name))

    def report_job_error(self, submission, msg=None):
        self.events.append(("failed", submission.job.name))


def test_preempted_and_vanished_jobs_are_noticed_but_not_during_an_outage(answer, capsys):
    executor = Executor("1", "2", "3", "4")
    vanished = executor.active_jobs[3]
    executor.room = 2
    watcher = Watcher(executor)
    answer("squeue", None)
    watcher.check_queue()
    assert len(executor.active_jobs) == 4

    answer("squeue", "1|RUNNING|None\n2|PREEMPTED|None\n3|PENDING|QOSMaxWallDurationPerJobLimit")
    answer("sacct", None)
    for _ in range(2):
        watcher.check_queue()
        watcher.submit_held_jobs()
    assert executor.events == [("submitted", "2"), ("submitted", "4")]
    assert capsys.readouterr().err.count("will not start job 3") == 1

    executor.active_jobs.append(vanished)
    watcher.check_queue()
    assert executor.events[2:] == [("failed", "4")]

    answer("squeue", "3|RUNNING|None")
    answer("sacct", "1|COMPLETED")
    watcher.check_queue()
    assert executor.events[3:] == [("succeeded", "1")]


def test_a_job_over_the_limit_waits_and_any_other_refusal_is_an_error():
    executor = Executor()
    watcher = Watcher(executor)
    watcher.start()
    for name in "abc":
        executor.run_job(Job(name))
    for room in (0, 2, 0, 2):
        executor.room = room
        watcher.submit_held_jobs()
    assert sorted(executor.events) == [("submitted", name) for name in "abc"]
    refused = SimpleNamespace(job=Job("d"))
    executor.report_job_error(refused, msg="SLURM sbatch failed. Invalid partition name specified")
    assert executor.events[3:] == [("failed", "d")]
    executor.wait = False


def test_a_job_that_the_plugin_forgot_in_an_outage_is_given_back_once():
    executor = Executor("1", "2")
    forgotten, finished = executor.active_jobs
    watcher = Watcher(executor)
    watcher.restore_forgotten_jobs(second=1)
    executor.active_jobs.clear()
    executor.running.remove(finished.job)
    watcher.restore_forgotten_jobs(second=300)  # five queries can take so long
    assert executor.active_jobs == []
    for second in (600, 601, 1200):
        watcher.restore_forgotten_jobs(second)
        assert executor.active_jobs == [forgotten]


def test_a_restart_does_not_take_silence_for_an_empty_queue(answer):
    earlier_jobs.remember("results/s", "run")
    answer("squeue", None)
    with pytest.raises(InputError, match="squeue does not answer"):
        earlier_jobs.wait_for_them("results/s")
    answer("squeue", "")
    earlier_jobs.wait_for_them("results/s")
    assert not os.listdir("results/s")
