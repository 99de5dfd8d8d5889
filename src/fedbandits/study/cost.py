"""Estimate what a cell costs, before it runs.

The coefficients are fitted to the default study's stored times by `benchmarks/estimates.py`.
"""

from fedbandits.declarations.key import Size
from fedbandits.declarations.rule import Rule
from fedbandits.study.cells import Cell
from fedbandits.study.sources import Source

# Nanoseconds for each unit of `work_per_pull`.
NANOSECONDS = {"pull": 52, "draw": 0.67, "arm": 8.2, "score": 0.0073, "update": 1.1, "push": 9.6}
_PYTHON_NANOSECONDS = 50_000
_PROCESS_BYTES = 500 * 2**20  # Snakemake, and a worker with NumPy, numba and pyarrow
_RUN_BYTES = 4_600
_EXPERIMENT_BYTES = 300_000  # a figure, its notebook, and its place in the report
_SMALL_RELEASES = ("ml-latest-small", "ml-100k")


def expected_size(cell: Cell) -> Size:
    """For data that has not been read yet, a guess from the size of its file."""
    if cell.scenario:
        return cell.scenario.size
    assert cell.source is not None
    events = cell.problem.get("horizon", max(_data_bytes(cell.source) // 150, 1))
    return Size(events, 50, cell.source.options.dim, cell.problem.get("arms", 5), None)


def _data_bytes(source: Source | None) -> int:
    if source is None:
        return 0
    if (path := source.path) is None:
        return 3 * 10**6 if source.options.movielens in _SMALL_RELEASES else 10**9
    if path.is_dir():
        return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    is_plain = path.suffix.lower() in (".csv", ".tsv", ".txt")
    return path.stat().st_size * (1 if is_plain else 4)


def _rule_of(cell: Cell) -> Rule:
    return cell.recipe.rule_type(expected_size(cell), cell.settled.built_in)


def work_per_pull(cell: Cell) -> dict[str, float]:
    rule, protocol = _rule_of(cell), cell.recipe.protocol
    size, learns = rule.size, not rule.is_blind
    layers = min(rule.layers, 4) * learns
    return {
        "pull": 1,
        "draw": size.arms * size.dim,
        "arm": (size.arms + 4) * layers,
        "score": (size.arms + 2) * size.dim**2 * layers,
        "update": size.dim**2 * learns,
        "push": size.clients * bool(protocol and protocol.visits_every_client),
    }


def seconds_per_run(cell: Cell) -> float:
    nanoseconds = sum(NANOSECONDS[part] * units for part, units in work_per_pull(cell).items())
    if not all(part.is_declared for part in cell.recipe.parts):
        nanoseconds += _PYTHON_NANOSECONDS
    return expected_size(cell).horizon * nanoseconds / 1e9


def memory_bytes(cell: Cell) -> int:
    size = expected_size(cell)
    held = cell.recipe.statistics_bytes(_rule_of(cell)) + 32 * size.arms * size.dim
    return _PROCESS_BYTES + held + 4 * _data_bytes(cell.source)


def preparing_bytes(source: Source) -> int:
    return 2 * _PROCESS_BYTES + 8 * _data_bytes(source)


def preparing_seconds(source: Source) -> float:
    return _data_bytes(source) / 10**7


def gathering_seconds(runs: int) -> float:
    return runs / 1000


def gathering_bytes(runs: int) -> int:
    return 2 * _PROCESS_BYTES + 5_000 * runs


def disk_bytes(runs: int, experiments: int) -> int:
    return _RUN_BYTES * runs + _EXPERIMENT_BYTES * (experiments + 1)
