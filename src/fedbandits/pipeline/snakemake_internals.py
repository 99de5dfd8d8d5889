"""Every change that the workflow makes to Snakemake's own objects.

Snakemake promises none of these attributes, so `pyproject.toml` allows only the minor version that
the tests have run on.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import snakemake.io
from snakemake.resources import Resources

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
        """Call our action, unless this is a dry run, and then Snakemake's `delete_output`."""
        if not dryrun:
            action()
        delete_output(only_temp=only_temp, dryrun=dryrun)

    workflow.delete_output = act_and_delete


def add_hooks(workflow: Any, on_start: Callable[[], None], on_success: Callable[[], None]) -> None:
    """Call these after the workflow's own hooks. Snakemake ignores the hooks of a module."""

    def followed_by(hook: Callable[[Any], None], action: Callable[[], None]) -> Any:
        """A Snakemake hook that calls `hook`, and then `action`."""

        def both(log: Any) -> None:
            """Call the workflow's own hook, and then ours."""
            hook(log)
            action()

        return both

    workflow._onstart = followed_by(workflow._onstart, on_start)
    workflow._onsuccess = followed_by(workflow._onsuccess, on_success)


def give_jobs_this_config(workflow: Any, config_file: Path) -> None:
    """Have a cluster's jobs read this file, and not the study file, which may be edited."""
    workflow.config_settings.configfiles = [config_file.absolute()]
    workflow.config_settings.config_args = []


def force_files(workflow: Any, paths: Iterable[str]) -> None:
    """Have these files made again, as `--forcerun` would."""
    workflow.dag.forcefiles.update(paths)


def forget_metadata(workflow: Any, paths: Iterable[str]) -> None:
    """Drop what Snakemake has recorded of these files, as `--cleanup-metadata` would."""
    for path in paths:
        workflow.persistence.cleanup_metadata(snakemake.io.IOFile(path))


def resources_given(settings: Any) -> tuple[Any, dict[str, Any]]:
    """The default resources, and those set for each rule. Rules defined later see any change."""
    return settings._parsed_default_resources, settings._parsed_overwrite_resources


def set_default(by_rule: dict[str, Any], rule: str, name: str, resource: Any) -> None:
    """Give a rule this resource, unless `by_rule` has a value for it already."""
    by_rule.setdefault(rule, Resources()).setdefault(name, resource)


def executor_of(workflow: Any) -> Any:
    """The object that submits the jobs."""
    return workflow.scheduler._executor


def intercept_job_errors(executor: Any, handle: Callable[[Any, str], bool]) -> None:
    """Call `handle(job, message)` when a job fails. If it returns True, Snakemake is not told."""
    report_job_error = executor.report_job_error

    def handle_or_report(submission: Any, msg: str | None = None, **details: Any) -> None:
        """Offer a job's failure to `handle`, and tell Snakemake only if that returns False."""
        if not handle(submission.job, msg or ""):
            report_job_error(submission, msg, **details)

    executor.report_job_error = handle_or_report


def stop_tracking(executor: Any, submission: Any) -> bool:
    """Take a submitted job off the list that the executor polls, so that the caller can settle it.

    Returns False if it was not listed, which means that the executor is dealing with it.
    """
    with executor.lock:
        is_listed = submission in executor.active_jobs
        if is_listed:
            executor.active_jobs.remove(submission)
    return is_listed


def resume_tracking(executor: Any, submission: Any) -> None:
    """Put a job back on the list of those whose state the executor asks for."""
    with executor.lock:
        executor.active_jobs.append(submission)


def is_waited_for(executor: Any, job: Any) -> bool:
    """Whether Snakemake has started this job, and has not yet heard that it ended."""
    return job in executor.workflow.scheduler.running


def drop_idle_rate_limit(workflow: Any) -> None:
    """Turn off a limit on jobs a second that is too high to matter, which no flag can do.

    Under any limit, each finished job leaves a timer that wakes the scheduler every second for
    good, so the scheduler's work grows with the square of the number of jobs.
    """
    limit = workflow.scheduler.job_rate_limiter
    if limit and limit.max_jobs / limit.timespan >= _UNLIMITED_JOBS_A_SECOND:
        workflow.scheduler.job_rate_limiter = None
