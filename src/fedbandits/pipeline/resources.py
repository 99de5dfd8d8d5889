"""The memory and time that a job asks a cluster for. Both double with each attempt."""

import math
from typing import Any, NamedTuple

from fedbandits.pipeline.frozen_plan import FrozenPlan
from fedbandits.study import cost

# Nodes can be several times slower than the processor that the estimates come from.
_SLOWER_NODE = 4
# These minutes allow for starting Snakemake, and for compiling on a new kind of node.
_START_MINUTES = 5


def _growth(attempt: int) -> int:
    return int(2 ** (attempt - 1))


def megabytes(needed: float, attempt: int) -> int:
    return math.ceil(1.25 * needed / 2**20) * _growth(attempt)


def minutes(seconds: float, attempt: int) -> int:
    return math.ceil(_START_MINUTES + _SLOWER_NODE * seconds / 60) * _growth(attempt)


class Needs(NamedTuple):
    """A job's wildcards say whether it simulates, prepares data, or works on the tables."""

    study: FrozenPlan
    runs: int

    def memory(self, wildcards: Any, attempt: int) -> int:
        needed, _ = self._bytes_and_seconds(dict(wildcards.items()))
        return megabytes(needed, attempt)

    def time(self, wildcards: Any, attempt: int) -> int:
        _, seconds = self._bytes_and_seconds(dict(wildcards.items()))
        return minutes(seconds, attempt)

    def _bytes_and_seconds(self, wildcards: dict[str, str]) -> tuple[float, float]:
        if "first" in wildcards:
            cell = self.study.cells[wildcards["cell"]]
            seeds = int(wildcards["last"]) - int(wildcards["first"]) + 1
            return cell["bytes"], seeds * cell["seconds"]
        if "dataset" in wildcards:
            data = self.study.data[wildcards["dataset"]]
            return data["bytes"], data["seconds"]
        return cost.gathering_bytes(self.runs), cost.gathering_seconds(self.runs)
