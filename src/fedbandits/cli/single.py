"""`fedbandits run`: one simulation."""

import json
import math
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
    reading = {name: keys.pop(name) for name in FLAGS if name in keys}
    algorithm = keys.pop("algorithm", KEYS["algorithm"].default)
    own = one_value("--parameter", parameter)
    made = algorithm_spec(algorithm, keys)
    environment = catalog.find("environment", keys.get("environment", KEYS["environment"].default))
    parts = [*made.parts, *([environment] if data is None else [])]
    names = owners_by_name(parts)
    for name in sorted(own.keys() - names.keys()):
        raise InputError(f"--parameter: {unknown('parameter', name, names)}")
    typed = typed_parameters(parts, keys | own)
    keys = _among(keys, keys.keys() - names.keys())
    options = _among(typed, owners_by_name(made.parts))
    if data is None:
        _refuse_given(reading | _among(keys, ("regroup", "skew")), "needs --data")
        problem = _generated(made, keys, _among(typed, owners_by_name([environment])), seed)
    else:
        problem = _from_table(data, keys, reading, seed)
    options |= _among(keys, OF_ALGORITHMS)
    result = simulate(problem, algorithm, record_pulls=record_pulls is not None, **options)
    if curve is not None:
        write_whole(curve, result.curve.to_csv(index=False))
    if record_pulls is not None and result.pulls is not None:
        write_whole(record_pulls, result.pulls.to_csv(index_label="pull"))
    totals = {name: None if math.isnan(value) else value for name, value in result.totals.items()}
    print(json.dumps(totals) if as_json else _in_words(made, problem, result))


with_keys(run, (name for name in KEYS if name not in ("data", "rounds")), FLAGS)


def _among(keys: dict[str, Any], names: Any) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if name in names}


def _generated(
    made: AlgorithmSpec, keys: dict[str, Any], own: dict[str, Any], seed: int
) -> "Problem":
    from fedbandits.problems.problem import Problem

    given = own | _among(keys, KEYS.keys() - OF_ALGORITHMS)
    if made.needs_rounds:
        given.setdefault("arrival", RoundRobin.name)
    return Problem.generate(**given, seed=seed)


def _from_table(data: Path, keys: dict[str, Any], reading: dict[str, Any], seed: int) -> "Problem":
    generating = _among(keys, KEYS.keys() - OF_ALGORITHMS - {*_PLAYING})
    _refuse_given(generating, "describes a generated problem, and cannot go with --data")
    problem: Problem = problem_from(data, reading, _among(keys, _PLAYING) | {"seed": seed})
    return problem


def _in_words(made: AlgorithmSpec, problem: "Problem", result: "Run") -> str:
    used = [
        f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v}"
        for k, v in result.parameters.items()
        if k not in LEGACY or v != LEGACY[k] or k in made.parameters
    ]
    lines = [" ".join([made.name, *used])]
    if problem.noise is not None:  # a table has described itself already
        lines.append(problem.description)
    chance = {"regret": result.random_regret, "reward": result.random_reward}
    for name, value in result.totals.items():
        beside = f"   (random play: {chance[name]:,.1f})" if name in chance else ""
        shown = f"{value:,.{1 if isinstance(value, float) else 0}f}"
        if math.isnan(value):
            lines.append(f"  {name:<10}{'unknown':>16}")
        else:
            lines.append(f"  {name:<10}{shown:>16}{beside}")
    if problem.feed.log_rows is not None and result.totals["pulls"]:
        earned = result.totals["reward"] / result.totals["pulls"]
        by_chance = result.random_reward / problem.horizon
        lines.append(f"  {'per pull':<10}{earned:>16.4g}   (random play: {by_chance:.4g})")
    return "\n".join(lines)


def _refuse_given(flags: dict[str, Any], reason: str) -> None:
    if flags:
        raise InputError(f"{flag_of(next(iter(flags)))} {reason}")


def _check_files(*paths: Path | None) -> None:
    given = [path.resolve() for path in paths if path is not None]
    for path in given:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file's name")
    if len(set(given)) < len(given):
        raise InputError("--data, --curve and --record-pulls must name different files")
