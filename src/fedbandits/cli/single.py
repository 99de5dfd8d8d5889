"""`fedbandits run`: one simulation."""

import json
import math
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fedbandits.cli.flags import flag_of, with_keys
from fedbandits.cli.reading import FLAGS, problem_from
from fedbandits.cli.repeated import one_value
from fedbandits.components.arrivals.round_robin import RoundRobin
from fedbandits.errors import InputError, unknown
from fedbandits.files import write_whole
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.keys import KEYS, LEGACY, OF_ALGORITHMS, SEED
from fedbandits.registry.parameters import owners_by_name, typed_parameters

if TYPE_CHECKING:
    from fedbandits.problems.problem import Problem
    from fedbandits.simulation.run import Run

# The keys of a generated problem that also say how a table is played.
_PLAYING = ("arrival", "horizon", "regroup", "clients", "skew")


def run(
    seed: Annotated[int, Option(help=SEED.help)] = 0,
    parameter: Annotated[
        list[str] | None, Option(help="NAME=VALUE, for a class of your own.")
    ] = None,
    data: Annotated[Path | None, Option(help="A table, instead of an environment.")] = None,
    curve: Annotated[Path | None, Option(help="Write the checkpoints to this CSV file.")] = None,
    record_pulls: Annotated[Path | None, Option(help="Write every pull to this CSV file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    **keys: Any,
) -> None:
    """Run one simulation. What is left out comes from the main setting."""
    from fedbandits.simulation.simulate import simulate

    _check_files(data, curve, record_pulls)
    keys = {name: value for name, value in keys.items() if value is not None}
    # Set apart the flags that say how to read --data.
    reading = {name: keys.pop(name) for name in FLAGS if name in keys}
    algorithm = keys.pop("algorithm", KEYS["algorithm"].default)
    parameters = one_value("--parameter", parameter)
    spec = algorithm_spec(algorithm, keys)
    environment = catalog.find("environment", keys.get("environment", KEYS["environment"].default))
    components = [*spec.parts, *([environment] if data is None else [])]
    # These are the parameters that the user's own classes declare. One may share a built-in key's
    # name, and then that flag's value goes to the class, and is taken out of `keys`.
    names = owners_by_name(components)
    for name in sorted(parameters.keys() - names.keys()):
        raise InputError(f"--parameter: {unknown('parameter', name, names)}")
    typed = typed_parameters(components, keys | parameters)
    keys = _only(keys, keys.keys() - names.keys())
    options = _only(typed, owners_by_name(spec.parts))
    if data is None:
        _refuse_given(reading | _only(keys, ("regroup", "skew")), "needs --data")
        problem = _generated(spec, keys, _only(typed, owners_by_name([environment])), seed)
    else:
        problem = _from_table(data, keys, reading, seed)
    options |= _only(keys, OF_ALGORITHMS)
    result = simulate(problem, algorithm, record_pulls=record_pulls is not None, **options)
    if curve is not None:
        write_whole(curve, result.curve.to_csv(index=False))
    if record_pulls is not None and result.pulls is not None:
        write_whole(record_pulls, result.pulls.to_csv(index_label="pull"))
    totals = {name: None if math.isnan(value) else value for name, value in result.totals.items()}
    print(json.dumps(totals) if as_json else _summary(spec, problem, result))


with_keys(run, (name for name in KEYS if name not in ("data", "rounds")), FLAGS)


def _only(keys: dict[str, Any], names: Container[str]) -> dict[str, Any]:
    """The entries of `keys` whose name is in `names`."""
    return {name: value for name, value in keys.items() if name in names}


def _generated(
    spec: AlgorithmSpec, keys: dict[str, Any], parameters: dict[str, Any], seed: int
) -> "Problem":
    """Generate the problem that the flags `keys` describe, less those that belong to the algorithm.

    `parameters` are for a user's own environment. Clients take turns by default if the algorithm
    needs rounds.
    """
    from fedbandits.problems.problem import Problem

    given = parameters | _only(keys, KEYS.keys() - OF_ALGORITHMS)
    if spec.needs_rounds:
        given.setdefault("arrival", RoundRobin.name)
    return Problem.generate(**given, seed=seed)


def _from_table(data: Path, keys: dict[str, Any], reading: dict[str, Any], seed: int) -> "Problem":
    """The problem in the table `data`. `reading` has the flags that say how to read it."""
    generating = _only(keys, KEYS.keys() - OF_ALGORITHMS - {*_PLAYING})
    _refuse_given(generating, "describes a generated problem, and cannot go with --data")
    problem: Problem = problem_from(data, reading, _only(keys, _PLAYING) | {"seed": seed})
    return problem


def _summary(spec: AlgorithmSpec, problem: "Problem", result: "Run") -> str:
    """The text that `fedbandits run` prints: the values used, and totals beside random play's."""
    used = [
        f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v}"
        for k, v in result.parameters.items()
        # Hide a key at its legacy value, unless a plugin has a parameter of that name.
        if k not in LEGACY or v != LEGACY[k] or k in spec.parameters
    ]
    lines = [" ".join([spec.name, *used])]
    if problem.noise is not None:  # a table has described itself already
        lines.append(problem.description)
    chance = {"regret": result.random_regret, "reward": result.random_reward}
    for name, value in result.totals.items():
        baseline = f"   (random play: {chance[name]:,.1f})" if name in chance else ""
        shown = f"{value:,.{1 if isinstance(value, float) else 0}f}"
        if math.isnan(value):
            lines.append(f"  {name:<10}{'unknown':>16}")
        else:
            lines.append(f"  {name:<10}{shown:>16}{baseline}")
    if problem.feed.log_rows is not None and result.totals["pulls"]:
        earned = result.totals["reward"] / result.totals["pulls"]
        by_chance = result.random_reward / problem.horizon
        lines.append(f"  {'per pull':<10}{earned:>16.4g}   (random play: {by_chance:.4g})")
    return "\n".join(lines)


def _refuse_given(flags: dict[str, Any], reason: str) -> None:
    """If any of these flags was given, raise `InputError` with its name and the reason."""
    if flags:
        raise InputError(f"{flag_of(next(iter(flags)))} {reason}")


def _check_files(*paths: Path | None) -> None:
    """Refuse a path that is a folder, or two paths that name one file."""
    given = [path.resolve() for path in paths if path is not None]
    for path in given:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file's name")
    if len(set(given)) < len(given):
        raise InputError("--data, --curve and --record-pulls must name different files")
