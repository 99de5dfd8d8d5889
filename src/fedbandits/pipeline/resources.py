"""The memory and time that a job asks a cluster for. Both double with each attempt."""

import math

# Nodes can be several times slower than the processor that the estimates come from.
_SLOWER_NODE = 4
# Starting Snakemake, and compiling on a kind of node that has not been used yet.
_START_MINUTES = 5


def megabytes(needed: float, attempt: int) -> int:
    return math.ceil(1.25 * needed / 2**20) << (attempt - 1)


def minutes(seconds: float, attempt: int) -> int:
    return math.ceil(_START_MINUTES + _SLOWER_NODE * seconds / 60) << (attempt - 1)
