"""Estimate what a cell costs, before it runs.

The coefficients are fitted to the default study's stored times by `benchmarks/estimates.py`, which
also measures the slowdown with many clients.
"""

from fedbandits.declarations.key import Size
from fedbandits.declarations.rule import Rule
from fedbandits.study.cells import Cell
from fedbandits.study.sources import Source

# Nanoseconds for each unit of `work_per_pull`.
NANOSECONDS = {"pull": 52, "draw": 0.67, "arm": 8.2, "score": 0.0073, "update": 1.1, "push": 9.6}
# Those were fitted on a recent processor, and an older, busy one took 2.3 times as long. This
# factor puts the estimates between the two.
_TYPICAL_PROCESSOR = 1.5
# With this many bytes of statistics, hardly any pull finds its client's in the cache.
_BEYOND_CACHE_BYTES = 64 * 2**20
_SLOWDOWN_BEYOND_CACHE = 1.5
_PYTHON_NANOSECONDS = 50_000
_PROCESS_BYTES = 500 * 2**20  # Snakemake, and a worker with NumPy, numba and pyarrow
_RUN_BYTES = 4_600
_RECORDED_PULL_BYTES = 250  # for a metric
_EXPERIMENT_BYTES = 300_000  # a figure, its notebook, and its place in the report


def expected_size(cell: Cell) -> Size:
    """The size of the cell's problem. On data, it is estimated from the table's shape."""
    if cell.scenario:
        return cell.scenario.size
    assert cell.source is not None
    shape = cell.source.shape
    problem = cell.problem
    # A study that tunes on data plays only a stretch of the rows, between these two shares.
    share = problem.get("to_share", 1) - problem.get("from_share", 0)
    rows = max(1, int(problem.get("horizon", shape.rows) * share))
    return Size(
        rows, shape.clients or problem["clients"], shape.dim, shape.arms or problem["arms"], None
    )


def _rule_of(cell: Cell) -> Rule:
    """Build the cell's choice rule, to read what its cost depends on, such as its layers."""
    return cell.spec.rule_type(expected_size(cell), cell.resolved.built_in)


def work_per_pull(cell: Cell) -> dict[str, float]:
    """How many units of each kind of work one pull takes, to estimate a run's time.

    The kinds are a fixed overhead, drawing the contexts, visiting and scoring the arms in each
    layer, updating the statistics, and pushing to every client. `NANOSECONDS` has their prices.
    """
    rule = _rule_of(cell)
    protocol = cell.spec.protocol
    size = rule.size
    # The cap of 4 layers, and the 4 and 2 added to the arms, are part of the fitted model.
    layers = 0 if rule.is_blind else min(rule.layers, 4)
    return {
        "pull": 1,
        "draw": size.arms * size.dim,
        "arm": (size.arms + 4) * layers,
        "score": (size.arms + 2) * size.dim**2 * layers,
        "update": 0 if rule.is_blind else size.dim**2,
        "push": size.clients if protocol and protocol.visits_every_client else 0,
    }


def _slowdown_by_clients(cell: Cell) -> float:
    """How much slower a pull is because the clients' matrices outgrow the processor's cache."""
    held = cell.spec.statistics_bytes(_rule_of(cell))
    return 1 + (_SLOWDOWN_BEYOND_CACHE - 1) * min(1, held / _BEYOND_CACHE_BYTES)


def seconds_per_run(cell: Cell) -> float:
    """The estimated CPU time of one seed of the cell."""
    size = expected_size(cell)
    spec = cell.spec
    nanoseconds = sum(NANOSECONDS[kind] * units for kind, units in work_per_pull(cell).items())
    nanoseconds *= _TYPICAL_PROCESSOR * _slowdown_by_clients(cell)
    if spec.has_compiled_rule:  # the user's code takes about as long as the loop around it
        nanoseconds *= 2
    # The first component is the rule or algorithm, which is a user's unless `is_declared`.
    is_in_python = not (spec.parts[0].is_declared or spec.has_compiled_rule)
    # An environment that observes the pulls is called in Python at each one.
    is_adaptive = cell.scenario is not None and cell.scenario.defines("observe")
    if is_in_python or is_adaptive or spec.plays_by_messages(cell.resolved.built_in):
        # Python's own time, and about one solve: a user's, or a client's after a download.
        python = 4 * _PYTHON_NANOSECONDS if is_adaptive else _PYTHON_NANOSECONDS
        nanoseconds += python + 10 * size.dim**2 + size.dim**3 / 8
    return size.horizon * nanoseconds / 1e9


def memory_bytes(cell: Cell, records_pulls: bool = False) -> int:
    """The estimated peak memory of a job that simulates the cell.

    `records_pulls` says that the job keeps every pull, as it does for a user's metric.
    """
    size = expected_size(cell)
    spec = cell.spec
    held = spec.statistics_bytes(_rule_of(cell))
    if spec.rule is None:  # a user's algorithm, which is taken to hold what a built-in does
        held = 32 * size.dim**2 * (size.clients + 1)  # four matrices of 8-byte floats a party
    elif spec.plays_by_messages(cell.resolved.built_in):
        held *= 2  # the clients share no matrices, and messages hold copies
    held += 32 * size.arms * size.dim  # room for four copies of a pull's contexts
    if records_pulls:
        held += _RECORDED_PULL_BYTES * size.horizon
    if cell.source:
        held += 2 * cell.source.shape.held_bytes
    return _PROCESS_BYTES + held


def preparing_bytes(source: Source) -> int:
    """The estimated peak memory of reading a data set."""
    return 2 * _PROCESS_BYTES + source.shape.reading_bytes


def preparing_seconds(source: Source) -> float:
    """The estimated time to read a data set."""
    return source.shape.reading_bytes / (5 * 10**7)  # at 50 MB a second


def gathering_seconds(runs: int) -> float:
    """The estimated time to turn this many runs into tables."""
    return runs / 1000


def gathering_bytes(runs: int) -> int:
    """The estimated peak memory of turning this many runs into tables."""
    return 2 * _PROCESS_BYTES + 5_000 * runs  # about 5 kB for each run's rows


def disk_bytes(runs: int, experiments: int) -> int:
    """The estimated size of a finished study's folder."""
    # Every study has one more figure than experiments: that of all runs against their bounds.
    return _RUN_BYTES * runs + _EXPERIMENT_BYTES * (experiments + 1)
