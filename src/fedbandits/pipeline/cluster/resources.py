"""The memory and time that a job asks for. Both double with each attempt, as far as is allowed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fedbandits.pipeline.cluster.site import Site
from fedbandits.pipeline.cluster.slurm import Limits
from fedbandits.pipeline.frozen_plan import FrozenPlan
from fedbandits.study import cost

# An estimate can be out by a factor of two, and a node can be slow or busy.
_TIME_MARGIN = 3
_MEMORY_MARGIN = 1.25
# These minutes allow for starting Snakemake, and for compiling on a new kind of node.
_START_MINUTES = 5


class Request(NamedTuple):
    """What a job asks the cluster for."""

    megabytes: int
    minutes: int


def _growth(attempt: int) -> int:
    """The factor on a job's memory and time, which doubles with each retry: 1, 2, 4 and so on."""
    return int(2 ** (attempt - 1))


def megabytes(needed: float, attempt: int) -> int:
    """The memory to ask for, for a job that is estimated to need so many bytes."""
    return math.ceil(_MEMORY_MARGIN * needed / 2**20) * _growth(attempt)


def minutes(seconds: float, attempt: int) -> int:
    """The time to ask for, for a job that is estimated to take so many seconds."""
    return math.ceil(_START_MINUTES + _TIME_MARGIN * seconds / 60) * _growth(attempt)


def _within(limits: Limits, wanted: Request, least_megabytes: int) -> Request:
    """Cut a request down to the limits, but never below the memory that the job needs."""
    memory = min(wanted.megabytes, max(limits.megabytes, least_megabytes))
    return Request(int(memory), int(min(wanted.minutes, limits.minutes)))


class Needs:
    """Works out the request of each job of a study, at one site."""

    def __init__(self, study: FrozenPlan, site: Site) -> None:
        self.study = study
        self.site = site

    def of_job(self, rule: str, wildcards: dict[str, str], attempt: int) -> Request:
        """The memory and time to ask the cluster for, for one job on this attempt.

        The wildcards tell its kind: `first` and `last` seeds for a simulation, a `dataset` for
        preparing data, and neither for work on the tables.
        """
        study = self.study
        if "first" in wildcards:
            cell = study.cells[wildcards["cell"]]
            seeds = int(wildcards["last"]) - int(wildcards["first"]) + 1
            needed, seconds = cell["bytes"], seeds * cell["seconds"]
        elif "dataset" in wildcards:
            data = study.data[wildcards["dataset"]]
            needed, seconds = data["bytes"], data["seconds"]
        else:
            needed, seconds = cost.gathering_bytes(study.runs), cost.gathering_seconds(study.runs)
        wanted = Request(megabytes(needed, attempt), minutes(seconds, attempt))
        return _within(self.site.limits(rule), wanted, megabytes(needed, attempt=1))

    def of_pack(self, paths: Sequence[str], attempt: int) -> Request:
        """The memory and time to ask for, for a pack: simulation jobs that run in turn as one job.

        `paths` are their outputs. It needs the memory of the largest, and the time of all together.
        """
        memory = max(self.simulation_megabytes(path, attempt) for path in paths)
        time = sum(self.simulation_minutes(path, attempt) for path in paths)
        if self._set_by_user("runtime", paths[0], attempt) is None:
            time += _START_MINUTES * _growth(attempt)
        least_memory = max(map(self.simulation_megabytes, paths))
        return _within(self.pack_limits(), Request(memory, math.ceil(time)), least_memory)

    def pack_limits(self) -> Limits:
        """The most time and memory allowed to a pack, a cluster job of many simulations."""
        return self.site.limits(self.site.rule_name("pack"))

    def pack_capacity(self) -> float:
        """How many minutes of simulation jobs may be packed into one cluster job.

        It is the study's `job_seconds` with a safety margin, or less if the partition's time limit,
        after start-up, demands that.
        """
        limit = self.pack_limits().minutes
        # In a partition with a very short limit, start-up is allowed only half of it.
        allowed = max(limit - _START_MINUTES, limit / 2)
        return min(_TIME_MARGIN * self.study.job_seconds / 60, allowed)

    def simulation_megabytes(self, path: str, attempt: int = 1) -> int:
        """The memory allowed for the simulation job that writes this file."""
        needed = self.study.cells[self.study.jobs[path].cell]["bytes"]
        return self._set_by_user("mem_mb", path, attempt) or megabytes(needed, attempt)

    def simulation_minutes(self, path: str, attempt: int = 1) -> float:
        """The minutes to allow the simulation job that writes this file, without start-up.

        It is the user's `runtime`, or else the estimate with a margin, doubled for each retry.
        """
        estimated = _TIME_MARGIN * self.study.seconds_of(self.study.jobs[path]) / 60
        return self._set_by_user("runtime", path, attempt) or estimated * _growth(attempt)

    def _set_by_user(self, resource: str, path: str, attempt: int) -> int | None:
        """What `--set-resources simulate:RESOURCE` gives the job that writes this file, if any."""
        cell, first, last = self.study.jobs[path]
        code = self.study.cells[cell]["arguments"]["code"]
        wildcards = {"cell": cell, "code": code, "first": str(first), "last": str(last)}
        return self.site.set_for_simulation(resource, wildcards, attempt)
