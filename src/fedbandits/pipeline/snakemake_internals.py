"""Every change that the workflow makes to Snakemake's own objects.

Snakemake promises none of these attributes, so `pyproject.toml` allows only the minor version that
the tests have run on.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import snakemake.io

_UNLIMITED_JOBS_A_SECOND = 1000  # as in profiles/default; a user's lower limit stays


def call_before_removing(action: Callable[[str], None]) -> None:
    """Call `action(path)` before Snakemake removes a file, as when a job starts or fails."""
    remove = snakemake.io.remove

    async def act_and_remove(file: Any, **options: bool) -> None:
        action(str(file))
        await remove(file, **options)

    snakemake.io.remove = act_and_remove


def call_before_deleting_all(workflow: Any, action: Callable[[], None]) -> None:
    """Call `action` before `--delete-all-output` or `--delete-temp-output` deletes anything."""
    delete_output = workflow.delete_output

    def act_and_delete(only_temp: bool = False, dryrun: bool = False) -> None:
        if not dryrun:
            action()
        delete_output(only_temp=only_temp, dryrun=dryrun)

    workflow.delete_output = act_and_delete


def give_jobs_this_config(workflow: Any, config_file: Path) -> None:
    """Have a cluster's jobs read this file, and not the study file, which may be edited."""
    workflow.config_settings.configfiles = [config_file.absolute()]
    workflow.config_settings.config_args = []


def force_files(workflow: Any, paths: Iterable[str]) -> None:
    """Have these files made again, as `--forcerun` would."""
    workflow.dag.forcefiles.update(paths)


def drop_idle_rate_limit(workflow: Any) -> None:
    """Turn off a limit on jobs a second that is too high to matter, which no flag can do.

    Under any limit, each finished job leaves a timer that wakes the scheduler every second for
    good, so the scheduler's work grows with the square of the number of jobs.
    """
    limit = workflow.scheduler.job_rate_limiter
    if limit and limit.max_jobs / limit.timespan >= _UNLIMITED_JOBS_A_SECOND:
        workflow.scheduler.job_rate_limiter = None
