"""One job of a study: simulate a cell for a batch of seeds, and store the runs."""

import hashlib
import math
import platform
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from llvmlite import binding

from fedbandits import __version__
from fedbandits.data import prepared
from fedbandits.data.records import Decisions, Events, Ratings
from fedbandits.errors import FedbanditsError, InputError, one_line
from fedbandits.files import set_aside
from fedbandits.plugins import Guard, tracking
from fedbandits.plugins.functions import find_function
from fedbandits.problems.problem import Problem
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.budgets import Budget, searched_key
from fedbandits.registry.keys import LOG_MEASURES, MAIN_SETTING
from fedbandits.registry.resolving import defaults_beside
from fedbandits.registry.scenario import scenario
from fedbandits.simulation.arguments import BudgetUse, CellArguments, Measuring
from fedbandits.simulation.budget import search
from fedbandits.simulation.run import Run
from fedbandits.simulation.simulate import simulate
from fedbandits.simulation.store import FORMAT, SIMULATING_LIBRARIES, Header, save_runs


class _Problems(NamedTuple):
    """A cell's problem for any seed, and what a stored run says of where it came from."""

    for_seed: Callable[..., Problem]
    name: dict[str, str]  # the `environment`, or the `data`
    parameters: list[str]  # those of a user's environment
    legacy: dict[str, Any]
    record: Events | Decisions | Ratings | None = None


def simulate_batch(cell: CellArguments, seeds: range, output: Path) -> list[str]:
    """Simulate the cell for these seeds, and store the runs. Returns any notes on the data."""
    started = time.process_time()
    problems = _problems(cell)
    if "measuring" in cell:  # a tuning trial under a budget of communication
        cell = _fitted_to_budget(cell, cell["measuring"], seeds)
    metrics = {name: find_function(reference) for name, reference in cell["metrics"].items()}
    runs = {}
    measured = {}
    for seed in seeds:
        with _naming_failures(f"cell {cell['cell']}, seed {seed}"):
            problem = problems.for_seed(seed=seed)
            run = simulate(
                problem, cell["algorithm"], record_pulls=bool(metrics), **cell["options"]
            )
            measured[seed] = _measured(run, metrics, problem.feed.log_rows is not None)
        # Only the metrics needed each pull and the channel, so their memory is freed.
        runs[seed] = replace(run, recorded=None, channel=None)

    seconds = time.process_time() - started
    header = _header(cell, problems, problem, list(measured[seeds[0]]), seconds)
    save_runs(output, header, runs, measured)
    of_record = problems.record.description if problems.record else ""
    # The notes are the lines that the problem adds to its data set's own description.
    notes = header.description.removeprefix(of_record).split("\n")[1:]
    return [*notes, *tracking.warnings()]


def _fitted_to_budget(cell: CellArguments, measuring: Measuring, seeds: range) -> CellArguments:
    """A copy of the cell that records its mean communication on these seeds, under `budget`.

    If there is a limit, and the protocol has a threshold or a number of batches, that key is first
    set so that the limit is just met. `measuring` has the unit, the limit and the problem to
    measure on: the one whose results are reported, which on data has other rows than tuning plays.
    Nothing but the count of communication is read from those runs.
    """
    reported = cell.copy()
    reported["problem"] = measuring["problem"]
    for_seed = _problems(reported).for_seed
    unit = measuring["unit"]

    def mean_use(**searched: Any) -> float:
        """The mean communication over the seeds, with the threshold or batches in `searched`."""
        options = cell["options"] | searched
        runs = (simulate(problem, cell["algorithm"], **options) for problem in problems)
        return fmean(run.totals[unit] for run in runs)

    spec = algorithm_spec(cell["algorithm"], cell["options"])
    key = searched_key(spec)
    fitted = cell.copy()
    with _naming_failures(f"cell {cell['cell']}, while measuring its {unit}"):
        problems = [for_seed(seed=seed) for seed in seeds]
        if key and measuring["limit"]:
            found = search(spec, problems[0].horizon, Budget(unit, measuring["limit"]), mean_use)
            fitted["options"] = cell["options"] | {key: found.value}
            use = found.use
        else:
            use = mean_use()
    fitted["budget"] = BudgetUse(unit=unit, limit=measuring["limit"] or 0, use=use)
    return fitted


@contextmanager
def _naming_failures(place: str) -> Iterator[None]:
    """Start the message of any failure with `place`."""
    try:
        yield
    except FedbanditsError as error:
        raise type(error)(f"{place}, {error}") from error.__cause__
    except MemoryError as error:
        raise FedbanditsError(f"{place}: {one_line(error)}") from error


def _header(
    cell: CellArguments, problems: _Problems, problem: Problem, metrics: list[str], seconds: float
) -> Header:
    """The header of a file of stored runs: what was simulated, with which values and code.

    `problems` says where the cell's problems come from, and `problem` is that of any one seed.
    `metrics` names the runs' further columns, and `seconds` is the CPU time that they took.
    """
    spec = algorithm_spec(cell["algorithm"], cell["options"])
    size = problem.size
    values = spec.resolve(size, cell["options"])
    record = problems.record
    sizes = {key: getattr(size, key) for key in MAIN_SETTING}
    return Header(
        format=FORMAT,
        version=__version__,
        cell=cell["cell"],
        code=cell["code"],
        algorithm=spec.name,
        rule=("custom" if spec.rule.is_users else spec.rule.name) if spec.rule else None,
        protocol=spec.protocol.name if spec.protocol else None,
        problem=problems.name | cell["problem"] | sizes,
        options=values.identifying,
        defaults=defaults_beside(spec.keys, size, values.built_in) | spec.parameter_defaults,
        description=problem.description if record else "",
        processor=binding.get_host_cpu_name(),
        cpu_seconds=seconds,
        legacy=spec.usual_parts | problems.legacy | values.legacy,
        own=[*problems.parameters, *values.parameters],  # the names of plugins' parameters
        told=size.told,  # what else the algorithm knew in advance, such as the rewards' unit
        bounds_claimed=spec.is_ideal(values.built_in) and problem.feed.keeps_bounds(),
        is_too_small=getattr(record, "has_too_few_payouts", False),
        is_biased=problem.feed.is_biased,
        tuned=cell.get("tuned", []),
        metrics=metrics,
        conditions=[name for name in spec.condition_names if name in values.identifying],
        budget=cell.get("budget"),
        package=cell["package"],
        modules=list(cell["modules"]),
        inputs=tracking.inputs(),
        libraries=_versions() | tracking.libraries(),
        data_digest=hashlib.sha256(record.description.encode()).hexdigest()[:16] if record else "",
    )


def _problems(cell: CellArguments) -> _Problems:
    """A maker of the cell's problem for any seed, from an environment or from a data set."""
    return _generated(cell) if cell["data"] is None else _recorded(cell, cell["data"])


def _generated(cell: CellArguments) -> _Problems:
    """A maker of the cell's problem for any seed, from its environment, `cell["played"]`."""
    environment = catalog.find("environment", cell["played"])
    return _Problems(
        for_seed=partial(Problem.generate, cell["played"], **cell["problem"]),
        name={"environment": environment.name},
        parameters=list(environment.parameters),
        # The keys left at their legacy values, at which they change nothing.
        legacy=scenario(environment, cell["problem"]).values.legacy,
    )


def _recorded(cell: CellArguments, path: str) -> _Problems:
    """A maker of the cell's problem for any seed, from the data set prepared at `path`.

    A damaged file is set aside, so that the next run of the study prepares it again.
    """
    try:
        record: Any = prepared.load(path)
    except InputError as error:
        with suppress(FileNotFoundError):  # another job found the damage first
            set_aside(Path(path))
        raise FedbanditsError(f"{path} was damaged; the same command will make it again") from error
    for_seed = partial(Problem.from_record, record, **cell["problem"])
    return _Problems(for_seed, {"data": cell["played"]}, [], {}, record)


def _measured(run: Run, metrics: Mapping[str, Any], is_log: bool) -> dict[str, float]:
    """The run's value of the study's metrics, and on a log its pulls and reward per pull."""
    found = {name: Guard.of(metric)(_finite, metric, run) for name, metric in metrics.items()}
    if is_log:
        pulls = run.totals["pulls"]
        reward = run.totals["reward"]
        found |= zip(LOG_MEASURES, (pulls, reward / max(pulls, 1)), strict=True)
    return found


def _finite(metric: Callable[[Run], Any], run: Run) -> float:
    """Call a user's metric, and refuse a result that is no number. NaN stands for undefined."""
    value = metric(run)
    if isinstance(value, str) or not hasattr(value, "__float__") or math.isinf(value):
        raise ValueError(f"{metric.__name__} must return a finite number, not {value!r:.60}")
    return float(value)


@cache
def _versions() -> dict[str, str]:
    """The versions of Python and of the libraries that can change a run."""
    return {
        "Python": platform.python_version(),
        **{name: version(name) for name in SIMULATING_LIBRARIES},
    }
