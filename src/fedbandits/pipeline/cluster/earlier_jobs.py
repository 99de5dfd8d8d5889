"""Jobs outlive a workflow that is killed. The next run of the study waits until they have ended."""

import shlex
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.pipeline.cluster import slurm

_LONGEST_PAUSE_SECONDS = 30


def _record(results: str) -> Path:
    """The file that holds the name of the SLURM jobs which the study's last run submitted."""
    return Path(results, ".slurm-jobs")


def remember(results: str, job_name: str) -> None:
    """Record the name of this run's SLURM jobs, so that the next run can wait for any left over."""
    write_whole(_record(results), job_name)


def forget(results: str) -> None:
    """Record that no job of the study is left in the queue."""
    _record(results).unlink(missing_ok=True)


def wait_for_them(results: str) -> None:
    """Return once the queue holds no job that an earlier run of this study submitted."""
    record = _record(results)
    if not record.exists() or not shutil.which("squeue"):  # the folder may be a copy, elsewhere
        return
    name = record.read_text("utf-8")
    jobs = slurm.jobs_named(name)
    if jobs is None:
        raise InputError(
            f"squeue does not answer, so an earlier run's jobs may still be at work in {results}/. "
            f"Try again later; or, if they have ended, delete {record}"
        )
    if jobs:
        print(
            f"Waiting for the jobs of an earlier run ({len(jobs)} left), whose work is kept. "
            f"To go on at once, cancel them: scancel --name={shlex.quote(name)}",
            file=sys.stderr,
        )
        _sleep_while_queued(name)
    forget(results)


def _sleep_while_queued(job_name: str) -> None:
    pause = 1.0
    with _ending_on_ctrl_c():
        while slurm.jobs_named(job_name) != {}:
            time.sleep(pause)
            pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)


@contextmanager
def _ending_on_ctrl_c() -> Iterator[None]:
    """Let Ctrl-C end the process at once, within this block.

    While it plans, Snakemake puts off Ctrl-C until our code returns, which may take hours.
    """
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
