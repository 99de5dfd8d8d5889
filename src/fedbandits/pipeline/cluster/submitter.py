"""The cluster's side of a running workflow: its packs, its requests, and the watch on its jobs."""

import os
import sys
import time
from typing import Any

from fedbandits.pipeline import home, snakemake_internals
from fedbandits.pipeline.cluster import earlier_jobs
from fedbandits.pipeline.cluster.packing import Packs, pack, warning_of_long_jobs
from fedbandits.pipeline.cluster.resources import Needs
from fedbandits.pipeline.cluster.site import Site, parse_flags
from fedbandits.pipeline.cluster.watcher import Watcher
from fedbandits.pipeline.frozen_plan import FrozenPlan


class Submitter:
    """Prepares a study's jobs for a cluster. On one machine it only estimates their needs."""

    def __init__(self, workflow: Any, study: FrozenPlan) -> None:
        """Read the resources and executor that the user gave, to size each job's request."""
        self.workflow = workflow
        self.study = study
        self.site = Site(workflow.resource_settings, workflow.modifier.modify_rulename)
        if workflow.is_main_process and workflow.nodes is not None:  # a cluster needs --jobs
            self.site.apply_flags(parse_flags(sys.argv[1:]))
        self.needs = Needs(study, self.site)

    def plan_packs(self) -> Packs:
        """Group the simulations still to run into packs, each of which is one cluster job.

        Snakemake is made to run every pack. There are none if the jobs are not to be grouped.
        """
        if not self._uses_packs():
            return Packs(self.study.results, {})
        packs = pack(self.study, self.needs)
        if warning := warning_of_long_jobs(self.study, self.needs):
            print(warning, file=sys.stderr)
        # `receipts` maps each file of runs to the marker file that its pack writes when done. An
        # earlier pack of the same jobs may have left that marker, so it is forced.
        snakemake_internals.force_files(self.workflow, packs.receipts.values())
        if not self.workflow.dryrun:
            # Snakemake would redo a run that a killed `simulate` job had left marked incomplete.
            snakemake_internals.forget_metadata(self.workflow, packs.receipts.keys())
            packs.save()
        return packs

    def _uses_packs(self) -> bool:
        """Whether to group simulation jobs into larger cluster jobs, called packs.

        That is so on a cluster, unless the command singles out the rule `simulate` or its files,
        forces every job, or restricts the jobs with `--batch` or `--allowed-rules`.
        """
        workflow = self.workflow
        is_dry_run_for_cluster = workflow.dryrun and self.site.executor != "local"
        if not (workflow.non_local_exec or is_dry_run_for_cluster):
            return False
        asked = workflow.dag_settings
        named = {*asked.targets, *asked.forcerun, *asked.until, *asked.omit_from}
        names_rule = self.site.rule_name("simulate") in named
        names_run = any(f"{self.study.results}/runs/" in str(name) for name in named)
        return not (names_rule or names_run or asked.forceall or asked.batch or asked.allowed_rules)

    def start(self) -> None:
        """Get ready to submit to a cluster, just before the first job; on one machine, do nothing.

        Jobs get a cache outside the home folder. On SLURM, their name is recorded so that a later
        run can wait for them, and a thread starts to watch for lost ones.
        """
        if not self.workflow.non_local_exec:
            return
        home.keep_jobs_out_of_home()
        if self.workflow.executor_plugin.name == "slurm":
            executor = snakemake_internals.executor_of(self.workflow)
            earlier_jobs.remember(self.study.results, executor.run_uuid)
            Watcher(executor).start()

    def wait_until_visible(self, paths: list[str]) -> None:
        """Wait for runs that a pack has stored, since a shared file system may show them late."""
        deadline = time.monotonic() + self.workflow.execution_settings.latency_wait
        while not all(map(os.path.exists, paths)) and time.monotonic() < deadline:
            time.sleep(1)
