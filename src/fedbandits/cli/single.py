"""`fedbandits run`: one simulation."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fedbandits.errors import InputError, unknown
from fedbandits.files import write_whole
from fedbandits.study import catalog
from fedbandits.study.keys import TYPES, like_default

if TYPE_CHECKING:
    from fedbandits.problems.problem import Problem
    from fedbandits.simulation.run import Run

_PLAYING = ("arrival", "horizon", "seed")
_GENERATING = ("environment", "clients", "dim", "arms", "noise", "gap", "rung", "rank", "leak")
_READING = ("regroup", "column", "feature", "decimal", "time_format")
_ALGORITHM = ("threshold", "noise_scale", "delta", "beta", "explore", "sync_layers")


def _key(name: str) -> Any:
    return Option(help=TYPES[name][1].replace("`", ""))


def pairs(flag: str, texts: list[str] | None) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise InputError(f"{flag}: expected NAME=VALUE, not {text!r}")
    return dict(text.split("=", 1) for text in texts or [])


def run(
    algorithm: Annotated[str, _key("algorithm")] = "async_fedsuplinucb",
    environment: Annotated[str | None, _key("environment")] = None,
    arrival: Annotated[str | None, _key("arrival")] = None,
    horizon: Annotated[int | None, _key("horizon")] = None,
    clients: Annotated[int | None, _key("clients")] = None,
    dim: Annotated[int | None, _key("dim")] = None,
    arms: Annotated[int | None, _key("arms")] = None,
    noise: Annotated[float | None, _key("noise")] = None,
    gap: Annotated[float | None, _key("gap")] = None,
    rung: Annotated[int | None, _key("rung")] = None,
    rank: Annotated[int | None, _key("rank")] = None,
    leak: Annotated[float | None, _key("leak")] = None,
    seed: Annotated[int, Option(help="Fixes the problem and the algorithm's draws.")] = 0,
    threshold: Annotated[float | None, _key("threshold")] = None,
    noise_scale: Annotated[float | None, _key("noise_scale")] = None,
    delta: Annotated[float | None, _key("delta")] = None,
    beta: Annotated[float | None, _key("beta")] = None,
    explore: Annotated[str | None, Option(help="widest or guided.")] = None,
    sync_layers: Annotated[str | None, Option(help="all or triggering.")] = None,
    parameter: Annotated[
        list[str] | None, Option(help="NAME=VALUE, for your own algorithm or environment.")
    ] = None,
    data: Annotated[Path | None, Option(help="An event table, instead of an environment.")] = None,
    regroup: Annotated[bool | None, Option("--regroup", help=TYPES["regroup"][1])] = None,
    column: Annotated[list[str] | None, Option(help="ROLE=HEADER, as in client=site.")] = None,
    feature: Annotated[list[str] | None, Option(help="A feature column; repeat it.")] = None,
    decimal: Annotated[str | None, Option(help="The table's decimal mark.")] = None,
    time_format: Annotated[str | None, Option(help="Such as %d/%m/%Y.")] = None,
    curve: Annotated[Path | None, Option(help="Write the checkpoints to this CSV file.")] = None,
    record_pulls: Annotated[Path | None, Option(help="Write every pull to this CSV file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run one simulation. What is left out comes from the main setting."""
    flags = {name: value for name, value in locals().items() if value is not None}
    from fedbandits.simulation.simulate import simulate

    _check_files(data, curve, record_pulls)
    entry, own = catalog.algorithm(algorithm), pairs("--parameter", parameter)
    problem = _generated(flags, entry, own) if data is None else _from_table(flags)
    options = _take(own, entry) | _among(flags, _ALGORITHM)
    if own:
        raise InputError(f"--parameter: {unknown('parameter', next(iter(own)), entry.parameters)}")
    result = simulate(problem, algorithm, record_pulls=record_pulls is not None, **options)
    if curve is not None:
        write_whole(curve, result.curve.to_csv(index=False))
    if record_pulls is not None and result.pulls is not None:
        write_whole(record_pulls, result.pulls.to_csv(index_label="pull"))
    print(json.dumps(result.totals) if as_json else _in_words(entry.name, problem, result))


def _among(flags: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: flags[name] for name in names if name in flags}


def _generated(flags: dict[str, Any], algorithm: catalog.Entry, own: dict[str, str]) -> "Problem":
    from fedbandits.problems.problem import Problem

    _refuse_given(_among(flags, _READING), "needs --data")
    given = _among(flags, (*_PLAYING, *_GENERATING))
    if algorithm.protocol == "synchronous":
        given.setdefault("arrival", "round_robin")
    environment = catalog.environment(given.get("environment", "sphere"))
    return Problem.generate(**given, **_take(own, environment))


def _from_table(flags: dict[str, Any]) -> "Problem":
    from fedbandits.problems.problem import Problem

    reason = "describes a generated problem, and cannot go with --data"
    _refuse_given(_among(flags, _GENERATING), reason)
    given = _among(flags, (*_PLAYING, *_READING))
    columns, features = pairs("--column", given.pop("column", None)), given.pop("feature", None)
    return Problem.from_table(flags["data"], columns=columns or None, features=features, **given)


def _in_words(algorithm: str, problem: "Problem", result: "Run") -> str:
    used = [
        f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v}" for k, v in result.parameters.items()
    ]
    lines = [" ".join([algorithm, *used])]
    if problem.noise is not None:  # a table has described itself already
        lines.append(problem.description)
    chance = {"regret": result.random_regret, "reward": result.random_reward}
    for name, value in result.totals.items():
        beside = f"   (random play: {chance[name]:,.1f})" if name in chance else ""
        lines.append(f"  {name:<10}{value:>16,.{1 if isinstance(value, float) else 0}f}{beside}")
    return "\n".join(lines)


def _take(texts: dict[str, str], entry: catalog.Entry) -> dict[str, Any]:
    """Remove the entry's own parameters from `texts`, and return them in their types."""
    own = [name for name in entry.parameters if name in texts]
    return {name: like_default(name, texts.pop(name), entry.parameters[name]) for name in own}


def _refuse_given(flags: dict[str, Any], reason: str) -> None:
    if flags:
        raise InputError(f"--{next(iter(flags)).replace('_', '-')} {reason}")


def _check_files(*paths: Path | None) -> None:
    given = [path.resolve() for path in paths if path is not None]
    for path in given:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file's name")
    if len(set(given)) < len(given):
        raise InputError("--data, --curve and --record-pulls must name different files")
