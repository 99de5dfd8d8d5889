"""Put many simulation jobs into one pack, which a cluster runs as one job in one warm process.

A pack's only output is an empty receipt. Snakemake deletes a failed job's outputs, but it does not
know of the runs that a pack has stored, so they stay, and the next attempt skips them.
"""

import heapq
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fedbandits.files import digest, write_whole
from fedbandits.pipeline.cluster.resources import Needs
from fedbandits.pipeline.frozen_plan import FrozenPlan


@dataclass(frozen=True)
class Packs:
    """The packs of one run of a study."""

    results: str
    runs: dict[str, list[str]]  # by each pack's name, the files that it is to store

    @cached_property
    def receipts(self) -> dict[str, str]:
        """For each file of runs, the marker file that its cluster job writes when it is done."""
        return {
            path: f"{self.results}/.packs/{name}.done"
            for name, paths in self.runs.items()
            for path in paths
        }

    def in_place_of(self, paths: Iterable[str]) -> list[str]:
        """These paths, with each file that a pack will store replaced by the pack's marker.

        A pack is one cluster job of many simulations. Snakemake knows only its marker file as an
        output, so a rule has to wait for that.
        """
        return list(dict.fromkeys(self.receipts.get(path, path) for path in paths))

    def save(self) -> None:
        """Save which files of runs each cluster job is to store, for those jobs to read."""
        write_whole(f"{self.results}/.packs/packs.json", json.dumps(self.runs))

    @classmethod
    def saved(cls, results: str) -> "Packs":
        """Load which files of runs each cluster job is to store, from the study's folder."""
        return cls(results, json.loads(Path(results, ".packs", "packs.json").read_bytes()))


def pack(study: FrozenPlan, needs: Needs) -> Packs:
    """Group the simulation jobs still to run into packs, each of which is one cluster job.

    Only jobs with like needs share a pack, and it is filled up to a limit on its time.
    """
    kinds: dict[object, dict[str, float]] = defaultdict(dict)
    for path in study.jobs:
        if not os.path.exists(path):
            kinds[_kind_of(study, needs, path)][path] = needs.simulation_minutes(path)
    capacity = needs.pack_capacity()
    packs = [paths for minutes in kinds.values() for paths in fill_bins(minutes, capacity)]
    return Packs(study.results, {digest(paths): paths for paths in packs})


def _kind_of(study: FrozenPlan, needs: Needs, path: str) -> tuple[bool, tuple[str, ...], int]:
    """What simulation jobs must have in common to be packed into one cluster job.

    That is whether the cell is tuned, its plugins, and its memory to a power of two. Tuned cells
    must wait for their trials. A plugin needs a worker of its own, and may be slow or fail. And a
    pack holds its largest job's memory throughout.
    """
    cell = study.jobs[path].cell
    gigabytes = max(1, needs.simulation_megabytes(path) / 1024)
    plugins = tuple(study.cells[cell]["plugins"])
    return cell in study.tunings, plugins, math.ceil(math.log2(gigabytes))


def fill_bins(sizes: Mapping[str, float], capacity: float) -> list[list[str]]:
    """Share the items among few, evenly filled bins. Only a lone item can overfill its bin.

    From the largest item down, each goes to the emptiest bin, or to a new one if it does not fit.
    """
    fewest = math.ceil(sum(min(size, capacity) for size in sizes.values()) / capacity)
    bins: list[tuple[float, list[str]]] = [(0.0, []) for _ in range(max(1, fewest))]
    for item in sorted(sizes, key=sizes.__getitem__, reverse=True):
        load, items = bins[0]
        if items and load + sizes[item] > capacity:
            heapq.heappush(bins, (sizes[item], [item]))
        else:
            items.append(item)
            heapq.heapreplace(bins, (load + sizes[item], items))
    return [items for _, items in sorted(bins, reverse=True) if items]


def warning_of_long_jobs(study: FrozenPlan, needs: Needs) -> str | None:
    """A warning if some batch of seeds is expected to take longer than the partition allows."""
    limit = needs.pack_limits().minutes
    waiting = [job for path, job in study.jobs.items() if not os.path.exists(path)]
    longest = max(waiting, key=study.seconds_of, default=None)
    if longest is None or study.seconds_of(longest) <= 60 * limit:
        return None
    return (
        f"Warning: a job of {longest.cell} takes about {study.seconds_of(longest) / 60:,.0f} "
        f"minutes, and the partition allows {limit:,.0f}. Choose another partition, or lower "
        "job_seconds or batch_size."
    )
