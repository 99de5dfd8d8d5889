"""`fedbandits run`: one simulation."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fedbandits.cli.flags import flag_of, with_keys
from fedbandits.components.arrivals.round_robin import RoundRobin
from fedbandits.errors import InputError, unknown
from fedbandits.files import write_whole
from fedbandits.study import catalog
from fedbandits.study.load import pairs
from fedbandits.study.recipe import Recipe, recipe
from fedbandits.study.vocabulary import KEYS, LEGACY, OF_ALGORITHMS, SEED, like_default

if TYPE_CHECKING:
    from fedbandits.problems.problem import Problem
    from fedbandits.simulation.run import Run

_PLAYING = ("arrival", "horizon", "regroup")


def run(
    seed: Annotated[int, Option(help=SEED.help)] = 0,
    parameter: Annotated[
        list[str] | None, Option(help="NAME=VALUE, for a class of your own.")
    ] = None,
    data: Annotated[Path | None, Option(help="An event table, instead of an environment.")] = None,
    column: Annotated[list[str] | None, Option(help="ROLE=HEADER, as in client=site.")] = None,
    feature: Annotated[list[str] | None, Option(help="A feature column; repeat it.")] = None,
    decimal: Annotated[str | None, Option(help="The table's decimal mark.")] = None,
    time_format: Annotated[str | None, Option(help="Such as %d/%m/%Y.")] = None,
    curve: Annotated[Path | None, Option(help="Write the checkpoints to this CSV file.")] = None,
    record_pulls: Annotated[Path | None, Option(help="Write every pull to this CSV file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    **keys: Any,
) -> None:
    """Run one simulation. What is left out comes from the main setting."""
    from fedbandits.simulation.simulate import simulate

    _check_files(data, curve, record_pulls)
    keys = {name: value for name, value in keys.items() if value is not None}
    reading = {"column": column, "feature": feature, "decimal": decimal, "time_format": time_format}
    reading = {name: value for name, value in reading.items() if value is not None}
    algorithm, own = (
        keys.pop("algorithm", KEYS["algorithm"].default),
        pairs("--parameter", parameter),
    )
    made = recipe(algorithm, keys)
    options = _take(made.parameters, own, keys)
    if data is None:
        _refuse_given(reading | _among(keys, ("regroup",)), "needs --data")
        problem = _generated(made, keys, own, seed)
    else:
        problem = _from_table(data, keys, reading, seed)
    if own:
        raise InputError(f"--parameter: {unknown('parameter', next(iter(own)), made.parameters)}")
    options |= _among(keys, OF_ALGORITHMS)
    result = simulate(problem, algorithm, record_pulls=record_pulls is not None, **options)
    if curve is not None:
        write_whole(curve, result.curve.to_csv(index=False))
    if record_pulls is not None and result.pulls is not None:
        write_whole(record_pulls, result.pulls.to_csv(index_label="pull"))
    print(json.dumps(result.totals) if as_json else _in_words(made, problem, result))


with_keys(run, (name for name in KEYS if name not in ("data", "rounds")))


def _among(keys: dict[str, Any], names: Any) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if name in names}


def _take(parameters: dict[str, Any], own: dict[str, str], keys: dict[str, Any]) -> dict[str, Any]:
    """Remove a plugin's parameters from `own` and `keys`, and return them in their types."""
    taken = {name: given.pop(name) for given in (keys, own) for name in parameters if name in given}
    return {name: like_default(name, value, parameters[name]) for name, value in taken.items()}


def _generated(made: Recipe, keys: dict[str, Any], own: dict[str, str], seed: int) -> "Problem":
    from fedbandits.problems.problem import Problem

    environment = catalog.find("environment", keys.get("environment", KEYS["environment"].default))
    given = _take(environment.parameters, own, keys) | _among(keys, KEYS.keys() - OF_ALGORITHMS)
    if made.needs_rounds:
        given.setdefault("arrival", RoundRobin.name)
    return Problem.generate(**given, seed=seed)


def _from_table(data: Path, keys: dict[str, Any], reading: dict[str, Any], seed: int) -> "Problem":
    from fedbandits.problems.problem import Problem

    generating = _among(keys, KEYS.keys() - OF_ALGORITHMS - {*_PLAYING})
    _refuse_given(generating, "describes a generated problem, and cannot go with --data")
    reading["columns"] = pairs("--column", reading.pop("column", None)) or None
    reading["features"] = reading.pop("feature", None)
    return Problem.from_table(data, **reading, **_among(keys, _PLAYING), seed=seed)


def _in_words(made: Recipe, problem: "Problem", result: "Run") -> str:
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
        lines.append(f"  {name:<10}{value:>16,.{1 if isinstance(value, float) else 0}f}{beside}")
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
