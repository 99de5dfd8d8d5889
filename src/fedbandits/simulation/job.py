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
from fedbandits.study.recipe import recipe
from fedbandits.study.scenario import scenario
from fedbandits.study.settling import defaults_beside
from fedbandits.study.vocabulary import MAIN_SETTING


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
) -> list[str]:
    """`played` is an environment, or the name of the prepared data set in the file `data`.

    Returns the notes on how data was played.
    """
    started = time.process_time()
    make: Callable[..., Problem]
    if data is None:
        environment = catalog.find("environment", played)
        make, named = (
            partial(Problem.generate, played, **problem),
            {"environment": environment.name},
        )
        own, legacy = [*environment.parameters], scenario(environment, problem).values.legacy
    else:
        record = prepared.load(data)
        assert isinstance(record, Events | Ratings)
        make, named = partial(Problem.from_record, record, **problem), {"data": played}
        own, legacy = [], {}
    runs = {}
    for seed in seeds:
        try:
            instance = make(seed=seed)
            runs[seed] = simulate(instance, algorithm, **options)
        except FedbanditsError as error:
            raise type(error)(f"cell {cell}, seed {seed}, {error}") from error.__cause__

    made, size = recipe(algorithm, options), instance.size
    values = made.settle(size, options)
    header = Header(
        format=FORMAT,
        version=__version__,
        cell=cell,
        code=code,
        algorithm=made.name,
        rule=("custom" if made.rule.is_users else made.rule.name) if made.rule else None,
        protocol=made.protocol.name if made.protocol else None,
        problem={**named, **problem, **{key: getattr(size, key) for key in MAIN_SETTING}},
        options=values.telling,
        defaults=defaults_beside(made.keys, size, values.built_in) | made.own_defaults,
        description="" if data is None else instance.description,
        processor=binding.get_host_cpu_name(),
        cpu_seconds=time.process_time() - started,
        legacy=made.usual_parts | legacy | values.legacy,
        own=[*own, *values.own],
        told=size.told,
        bounds_claimed=instance.keeps_bounds,
    )
    save_runs(Path(output), header, runs)
    return header.description.removeprefix(record.description).split("\n")[1:] if data else []
