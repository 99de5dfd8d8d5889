"""One job of a study: simulate a cell for a batch of seeds, and store the runs."""

import hashlib
import math
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from llvmlite import binding

from fedbandits import __version__
from fedbandits.data import prepared
from fedbandits.errors import FedbanditsError, InputError, one_line
from fedbandits.files import set_aside
from fedbandits.plugins import Guard, tracking
from fedbandits.plugins.functions import find_function
from fedbandits.problems.problem import Problem
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.keys import LOG_MEASURES, MAIN_SETTING
from fedbandits.registry.resolving import defaults_beside
from fedbandits.registry.scenario import scenario
from fedbandits.simulation.run import Run
from fedbandits.simulation.simulate import simulate
from fedbandits.simulation.store import FORMAT, SIMULATING_LIBRARIES, Header, save_runs


def simulate_batch(
    *,
    cell: str,
    algorithm: str,
    options: dict[str, Any],
    played: str,
    problem: dict[str, Any],
    data: str | None,
    metrics: Mapping[str, str],
    seeds: list[int],
    output: str,
    tuned: Sequence[str] = (),
    **digests: Any,
) -> list[str]:
    """`played` is an environment, or the name of the prepared data set in the file `data`.

    Returns the notes on how data was played.
    """
    started = time.process_time()
    make, of_problem = (
        _generated(played, problem) if data is None else _recorded(played, problem, data)
    )
    functions = {name: find_function(reference) for name, reference in metrics.items()}
    runs = {}
    measured = {}
    for seed in seeds:
        try:
            instance = make(seed=seed)
            run = simulate(instance, algorithm, record_pulls=bool(metrics), **options)
            measured[seed] = _measured(run, functions, instance.feed.log_rows is not None)
        except FedbanditsError as error:
            raise type(error)(f"cell {cell}, seed {seed}, {error}") from error.__cause__
        except MemoryError as error:
            raise FedbanditsError(f"cell {cell}, seed {seed}: {one_line(error)}") from error
        runs[seed] = replace(run, recorded=None, channel=None)

    made = algorithm_spec(algorithm, options)
    size = instance.size
    values = made.resolve(size, options)
    header = Header(
        format=FORMAT,
        version=__version__,
        cell=cell,
        algorithm=made.name,
        rule=("custom" if made.rule.is_users else made.rule.name) if made.rule else None,
        protocol=made.protocol.name if made.protocol else None,
        problem=of_problem["named"] | problem | {key: getattr(size, key) for key in MAIN_SETTING},
        options=values.identifying,
        defaults=defaults_beside(made.keys, size, values.built_in) | made.parameter_defaults,
        description="" if data is None else instance.description,
        processor=binding.get_host_cpu_name(),
        cpu_seconds=time.process_time() - started,
        legacy=made.usual_parts | of_problem.get("legacy", {}) | values.legacy,
        own=[*of_problem.get("own", ()), *values.parameters],
        told=size.told,
        bounds_claimed=made.is_ideal(values.built_in) and instance.feed.keeps_bounds(),
        is_too_small=of_problem.get("is_too_small", False),
        is_biased=of_problem.get("is_biased", False),
        tuned=list(tuned),
        metrics=list(measured[seeds[0]]),
        inputs=tracking.inputs(),
        libraries=_versions() | tracking.libraries(),
        data_digest=hashlib.sha256(of_problem["text"].encode()).hexdigest()[:16] if data else "",
        **digests,
    )
    save_runs(Path(output), header, runs, measured)
    return header.description.removeprefix(of_problem.get("text", "")).split("\n")[1:]


def _generated(
    played: str, problem: dict[str, Any]
) -> tuple[Callable[..., Problem], dict[str, Any]]:
    environment = catalog.find("environment", played)
    return partial(Problem.generate, played, **problem), {
        "named": {"environment": environment.name},
        "own": list(environment.parameters),
        "legacy": scenario(environment, problem).values.legacy,
    }


def _recorded(
    played: str, problem: dict[str, Any], data: str
) -> tuple[Callable[..., Problem], dict[str, Any]]:
    try:
        record: Any = prepared.load(data)
    except InputError as error:
        with suppress(FileNotFoundError):  # another job found the damage first
            set_aside(Path(data))
        raise FedbanditsError(f"{data} was damaged; the same command will make it again") from error
    return partial(Problem.from_record, record, **problem), {
        "named": {"data": played},
        "text": record.description,
        "is_too_small": getattr(record, "has_too_few_payouts", False),
        "is_biased": getattr(record, "is_biased", False),
    }


def _measured(run: Run, metrics: Mapping[str, Any], is_log: bool) -> dict[str, float]:
    found = {name: Guard.of(metric)(_finite, metric, run) for name, metric in metrics.items()}
    if is_log:
        pulls = run.totals["pulls"]
        reward = run.totals["reward"]
        found |= zip(LOG_MEASURES, (pulls, reward / max(pulls, 1)), strict=True)
    return found


def _finite(metric: Callable[[Run], Any], run: Run) -> float:
    value = metric(run)
    if isinstance(value, str) or not hasattr(value, "__float__") or math.isinf(value):
        raise ValueError(f"{metric.__name__} must return a finite number, not {value!r:.60}")
    return float(value)


@cache
def _versions() -> dict[str, str]:
    return {
        "Python": platform.python_version(),
        **{name: version(name) for name in SIMULATING_LIBRARIES},
    }
