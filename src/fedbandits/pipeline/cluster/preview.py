"""What a study would submit to a cluster, for `fedbandits plan --profile`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from fedbandits.pipeline.cluster.packing import pack, warning_of_long_jobs
from fedbandits.pipeline.cluster.resources import Needs
from fedbandits.pipeline.cluster.site import Site
from fedbandits.pipeline.frozen_plan import FrozenPlan

_TABLE_RULES = ("gather", "conclude")


class Preview(TypedDict):
    """The jobs that a run would submit, if none of them failed."""

    jobs: int
    pack_seconds: list[float]  # the estimated time of each job that simulates, shortest first
    requested_hours: float  # by all the jobs together
    longest_request_minutes: int
    largest_request_megabytes: int
    warning: str | None


def preview(study: FrozenPlan, flags: Sequence[str]) -> Preview | None:
    """The jobs that Snakemake would submit under these flags, or None if they name no cluster."""
    site = Site.from_flags(flags)
    if site.executor == "local":
        return None
    needs = Needs(study, site)
    packs = pack(study, needs).runs.values()
    requests = [needs.of_pack(paths, attempt=1) for paths in packs]
    for path in map(Path, study.data_files()):
        if path.suffix == ".npz" and not os.path.exists(path):  # downloads stay on the login node
            # The path ends in <data set>/<digests>/<file>. With no rule named, the limits are those
            # of the default resources.
            requests.append(needs.of_job("", {"dataset": path.parts[-3]}, attempt=1))
    requests += [needs.of_job(rule, {}, attempt=1) for rule in _TABLE_RULES]
    seconds = [sum(study.seconds_of(study.jobs[path]) for path in paths) for paths in packs]
    return Preview(
        jobs=len(requests),
        pack_seconds=sorted(seconds),
        requested_hours=sum(request.minutes for request in requests) / 60,
        longest_request_minutes=max(request.minutes for request in requests),
        largest_request_megabytes=max(request.megabytes for request in requests),
        warning=warning_of_long_jobs(study, needs),
    )


def describe(jobs: Preview) -> str:
    """The lines that `fedbandits plan` prints on a cluster's jobs and their requests."""
    seconds = jobs["pack_seconds"]
    lines = [f"Cluster jobs: {jobs['jobs']:,}, of which {len(seconds):,} simulate"]
    if seconds:
        lines[0] += f", for about {seconds[0] / 60:,.1f} to {seconds[-1] / 60:,.1f} minutes each"
    lines.append(
        f"They ask for: {jobs['requested_hours']:,.1f} hours in all, and at most "
        f"{jobs['longest_request_minutes']:,} minutes and "
        f"{jobs['largest_request_megabytes']:,} MB a job"
    )
    if jobs["warning"]:
        lines.append(jobs["warning"])
    return "\n".join(lines)
