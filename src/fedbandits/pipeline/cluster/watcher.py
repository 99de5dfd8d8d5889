"""Look after the SLURM jobs that the executor plugin would wait for without end, or give up on.

The plugin never acts on a job that was pre-empted and cancelled, or that has left the queue. It
forgets all its jobs if SLURM does not answer. And it counts a submission over the user's limit as a
failed attempt. No setting of it changes these.
"""

import itertools
import re
import sys
import threading
import time
from collections import deque
from typing import Any

from fedbandits.pipeline import snakemake_internals
from fedbandits.pipeline.cluster import slurm

# What sbatch says when the same job may be accepted later.
_TRY_LATER = re.compile(r"\w*(?:Max|Grp)Submit\w*|Unable to contact slurm controller")
# Reasons for a job to be pending that do not pass unless someone acts.
_STUCK = re.compile(r"Partition(TimeLimit|Config|Down|Inactive)|MaxWall|PerJob|[Hh]eld")
_OTHER_CLUSTER = ("cluster", "clusters", "slurm_cluster")  # resources that send a job elsewhere
_SECONDS_A_QUERY = 90  # the plugin gives up on each of its queries well within this


class Watcher:
    """Compares the jobs that Snakemake waits for with SLURM's queue, in a thread of its own."""

    def __init__(self, executor: Any) -> None:
        self.executor = executor
        self.unsubmitted: deque[Any] = deque()  # Snakemake's jobs that wait for room in the queue
        # By job, its latest submission, and the last second at which the plugin had it listed.
        self.last_listed: dict[Any, tuple[Any, int]] = {}
        # The jobs that have vanished from the queue once. A second time counts as a failure.
        self.vanished: set[Any] = set()
        self.notices_shown: set[str] = set()

    def start(self) -> None:
        """Start a thread that rescues lost SLURM jobs, and retries those refused for now."""
        snakemake_internals.intercept_job_errors(self.executor, self.hold_if_refused)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """Look after the SLURM jobs until the executor shuts down.

        Each second, this restores any that the executor has forgotten. At longer intervals, it
        checks SLURM's queue, and submits the jobs that are waiting for another try.
        """
        interval = self.executor.executor_settings.init_seconds_before_status_checks
        for second in itertools.count(1):  # unlike the clock, this stops while we are suspended
            time.sleep(1)
            if not self.executor.wait:
                return
            self.restore_forgotten_jobs(second)
            if second % interval == 0:
                self.check_queue()
                self.submit_held_jobs()

    def restore_forgotten_jobs(self, second: int) -> None:
        """Have Snakemake's SLURM executor track again each unfinished job that it has lost.

        It takes jobs off its list while it asks SLURM about them, and never puts them back if SLURM
        does not answer. So a job that is off the list too long is put back. `second` counts the
        seconds since the watch began.
        """
        executor = self.executor
        self.last_listed |= {listed.job: (listed, second) for listed in list(executor.active_jobs)}
        longest_absence = _SECONDS_A_QUERY * executor.executor_settings.status_attempts
        for job, (submission, listed_at) in list(self.last_listed.items()):
            if not snakemake_internals.is_waited_for(executor, job) or job in list(
                self.unsubmitted
            ):
                del self.last_listed[job]
            elif second - listed_at > longest_absence:
                snakemake_internals.resume_tracking(executor, submission)
                del self.last_listed[job]

    def hold_if_refused(self, job: Any, message: str) -> bool:
        """If sbatch refused the job only for now, hold it for a later try, and return True."""
        if not (
            message.startswith("SLURM sbatch failed") and (cause := _TRY_LATER.search(message))
        ):
            return False
        self._tell_once(f"SLURM takes no more jobs for now ({cause[0]}). The rest wait for room.")
        self.unsubmitted.append(job)
        return True

    def submit_held_jobs(self) -> None:
        """Submit the jobs that SLURM refused, pre-empted or lost, until one is refused again."""
        # The executor's `wait` is true until it shuts down.
        while self.unsubmitted and self.executor.wait:
            job = self.unsubmitted.popleft()
            self.executor.run_job(job)
            # If SLURM refused it again, `hold_if_refused` has put it back.
            if job in list(self.unsubmitted):
                return

    def check_queue(self) -> None:
        """Deal with each submitted job that is pre-empted, gone from the queue, or stuck in it."""
        # Skip jobs whose resources send them to another cluster, since this queue never lists them.
        submissions = [
            submission
            for submission in list(self.executor.active_jobs)
            if not any(map(submission.job.resources.get, _OTHER_CLUSTER))
        ]
        queue = slurm.jobs_named(self.executor.run_uuid, with_ended=True) if submissions else None
        if queue is None:
            return
        for submission in submissions:
            status = queue.get(submission.external_jobid)
            if status is None:
                self._take_over(submission, slurm.recorded_state(submission.external_jobid))
            elif status.state == "PREEMPTED":
                self._take_over(submission, status.state)
            elif status.state == "PENDING" and _STUCK.search(status.reason):
                self._tell_once(
                    f"Warning: SLURM will not start job {submission.external_jobid} as things "
                    f"stand ({status.reason}). Release or change it with scontrol, or interrupt "
                    "the workflow, and run it with another partition or a lower job_seconds."
                )

    def _take_over(self, submission: Any, state: str | None) -> None:
        """Settle a SLURM job that has ended unnoticed by Snakemake's executor.

        It is reported as done, submitted again, or reported as failed, according to its SLURM
        `state`, which is None if unknown. A job that vanishes is submitted again only once.
        """
        if not snakemake_internals.stop_tracking(self.executor, submission):
            return
        job = f"SLURM job {submission.external_jobid}"
        if state == "COMPLETED":
            self.executor.report_job_success(submission)
        elif state == "PREEMPTED":  # no fault of the job's, so it uses up no attempt
            self._tell_once(f"{job} was pre-empted, and is submitted again.")
            self.unsubmitted.append(submission.job)
        elif state in (None, "NODE_FAIL") and submission.job not in self.vanished:
            self._tell_once(f"{job} has vanished from the queue, and is submitted again.")
            self.vanished.add(submission.job)
            self.unsubmitted.append(submission.job)
        else:
            message = f"{job} has left the queue, in the state {state or 'unknown'}. "
            self.executor.report_job_error(submission, msg=message)

    def _tell_once(self, notice: str) -> None:
        if notice not in self.notices_shown:
            self.notices_shown.add(notice)
            print(notice, file=sys.stderr)
