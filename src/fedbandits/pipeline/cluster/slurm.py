"""Questions put to SLURM's own commands."""

import math
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

_TIMEOUT_SECONDS = 60
# sinfo prints a time as [days-][hours:]minutes:seconds.
_TIME = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+")


class Limits(NamedTuple):
    """The most that one job may ask a partition for."""

    minutes: float = math.inf
    megabytes: float = math.inf


class JobStatus(NamedTuple):
    state: str  # such as RUNNING or PREEMPTED
    reason: str  # why it is pending


def _rows(*command: str) -> list[list[str]] | None:
    """The command's output, split into lines and at each `|`, or None if SLURM gave no answer."""
    try:
        done = subprocess.run(
            [*command, "--noheader"],
            capture_output=True,
            text=True,
            check=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return [line.strip().split("|") for line in done.stdout.splitlines() if "|" in line]


def limits_of(partitions: Sequence[str]) -> Limits:
    """The limits that hold in all of these partitions, or in the default one if none is named."""
    minutes: dict[str, float] = {}
    megabytes: dict[str, float] = {}
    # There is a row for each kind of node in a partition. A * marks the default partition.
    for name, time, memory in _rows("sinfo", "--all", "--exact", "--format=%P|%l|%m") or []:
        if name.rstrip("*") in partitions or (name.endswith("*") and not partitions):
            minutes[name] = minutes_in(time)
            megabytes[name] = max(megabytes.get(name, 0), int(memory.rstrip("+")))
    return Limits(min(minutes.values()), min(megabytes.values())) if minutes else Limits()


def minutes_in(time: str) -> float:
    """The whole minutes in a time as SLURM prints it, such as `1-12:00:00` or `infinite`."""
    if not (match := _TIME.fullmatch(time)):
        return math.inf
    days, hours, minutes = (int(number or 0) for number in match.groups())
    return (24 * days + hours) * 60 + minutes


def jobs_named(name: str, with_ended: bool = False) -> dict[str, JobStatus] | None:
    """The jobs of this name in the queue, by id, or None if SLURM gave no answer.

    `with_ended` adds those that ended in the last few minutes, after which the queue forgets them.
    """
    states = ["--states=all"] if with_ended else []
    rows = _rows("squeue", "--all", f"--name={name}", "--format=%i|%T|%r", *states)
    return None if rows is None else {row[0]: JobStatus(row[1], row[2]) for row in rows}


def recorded_state(job_id: str) -> str | None:
    """A job's state in the accounting database, if the cluster has one and it knows the job."""
    rows = _rows(
        "sacct", f"--jobs={job_id}", "--allocations", "--parsable2", "--format=JobID,State"
    )
    return rows[-1][1] if rows else None
