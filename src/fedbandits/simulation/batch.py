"""One job of a study: simulate a cell for a batch of seeds, and store the runs."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from llvmlite import binding

from fedbandits import __version__
from fedbandits.data import prepared
from fedbandits.data.records import Events, Ratings
from fedbandits.errors import FedbanditsError
from fedbandits.problems.problem import Problem
from fedbandits.simulation.simulate import simulate
from fedbandits.simulation.store import FORMAT, Header, save_runs
from fedbandits.study import catalog
from fedbandits.study.defaults import DELTA, Size, algorithm_values


def simulate_batch(
    *,
    cell: str,
    code: str,
    algorithm: str,
    options: dict[str, Any],
    played: str,
    problem: dict[str, Any],
    data: str | None,
    seeds: list[int],
    output: str,
) -> str:
    """`played` is an environment, or the name of the prepared data set in the file `data`.

    Returns what was played, if it is data.
    """
    started = time.process_time()
    entry = catalog.algorithm(algorithm)
    make: Callable[..., Problem]
    if data is None:
        make = partial(Problem.generate, played, **problem)
        named = {"environment": catalog.environment(played).name}
    else:
        record = prepared.load(data)
        assert isinstance(record, Events | Ratings)
        make, named = partial(Problem.from_record, record, **problem), {"data": played}
    runs = {}
    for seed in seeds:
        try:
            instance = make(seed=seed)
            runs[seed] = simulate(instance, entry.plugin or algorithm, **options)
        except FedbanditsError as error:
            raise type(error)(f"cell {cell}, seed {seed}, {error}") from error.__cause__
    used = runs[seeds[0]].parameters
    header = Header(
        format=FORMAT,
        version=__version__,
        cell=cell,
        code=code,
        algorithm=entry.name,
        rule=entry.rule,
        protocol=entry.protocol,
        problem={**named, **problem, **instance.size._asdict()},
        options=used,
        defaults=_defaults(entry, instance.size, used),
        description="" if data is None else instance.description,
        processor=binding.get_host_cpu_name(),
        cpu_seconds=time.process_time() - started,
    )
    save_runs(Path(output), header, runs)
    return header.description


def _defaults(entry: catalog.Entry, size: Size, used: dict[str, Any]) -> dict[str, Any]:
    # beta's default follows the noise scale and delta in use.
    confidence = {"noise_scale": used.get("noise_scale") or 0.0, "delta": used.get("delta", DELTA)}
    defaults = algorithm_values(entry, size, confidence)
    return defaults | {
        k: v for k, v in (("noise_scale", size.noise), ("delta", DELTA)) if k in used
    }
