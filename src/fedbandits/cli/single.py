"""`fedbandits run`: one simulation."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from fedbandits.errors import InputError, unknown
from fedbandits.files import write_whole
from fedbandits.study import catalog
from fedbandits.study.keys import TYPES, like_default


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
    regroup: Annotated[bool, Option("--regroup", help=TYPES["regroup"][1])] = False,
    column: Annotated[list[str] | None, Option(help="ROLE=HEADER, as in client=site.")] = None,
    feature: Annotated[list[str] | None, Option(help="A feature column; repeat it.")] = None,
    decimal: Annotated[str | None, Option(help="The table's decimal mark.")] = None,
    time_format: Annotated[str | None, Option(help="Such as %d/%m/%Y.")] = None,
    curve: Annotated[Path | None, Option(help="Write the checkpoints to this CSV file.")] = None,
    record_pulls: Annotated[Path | None, Option(help="Write every pull to this CSV file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run one simulation. What is left out comes from the main setting."""
    from fedbandits.problems.problem import Problem
    from fedbandits.simulation.simulate import simulate

    entry, own = catalog.algorithm(algorithm), pairs("--parameter", parameter)
    generating: dict[str, Any] = {"environment": environment, "clients": clients, "dim": dim}
    generating |= {
        "arms": arms,
        "noise": noise,
        "gap": gap,
        "rung": rung,
        "rank": rank,
        "leak": leak,
    }
    reading: dict[str, Any] = {
        "column": pairs("--column", column) or None,
        "feature": feature or None,
    }
    reading |= {"decimal": decimal, "time_format": time_format, "regroup": regroup or None}
    _check_files(data, curve, record_pulls)
    if data is None:
        _refuse_given(reading, "needs --data")
        generating["environment"] = environment or "sphere"
        generating |= _take(own, catalog.environment(generating["environment"]))
        natural = "round_robin" if entry.protocol == "synchronous" else "random"
        problem = Problem.generate(
            arrival=arrival or natural, horizon=horizon, seed=seed, **generating
        )
    else:
        _refuse_given(generating, "describes a generated problem, and cannot go with --data")
        problem = Problem.from_table(
            data,
            columns=reading["column"],
            features=reading["feature"],
            decimal=decimal,
            time_format=time_format,
            arrival=arrival or "recorded",
            regroup=regroup,
            horizon=horizon,
            seed=seed,
        )
    options: dict[str, Any] = _take(own, entry)
    for name in own:
        raise InputError(f"--parameter: {unknown('parameter', name, entry.parameters)}")
    given = {"threshold": threshold, "noise_scale": noise_scale, "delta": delta, "beta": beta}
    options |= {k: v for k, v in given.items() if v is not None}
    options |= {"explore": explore, "sync_layers": sync_layers}
    result = simulate(problem, algorithm, record_pulls=record_pulls is not None, **options)
    if curve is not None:
        write_whole(curve, result.curve.to_csv(index=False))
    if record_pulls is not None and result.pulls is not None:
        write_whole(record_pulls, result.pulls.to_csv(index_label="pull"))
    if as_json:
        print(json.dumps(result.totals))
        return
    used = ", ".join(
        f"{k}={v:.6g}" if isinstance(v, float) else f"{k}={v}" for k, v in result.parameters.items()
    )
    print(f"{entry.name}: {used}" if used else entry.name)
    if data is None:
        print(problem.description)
    chance = {"regret": result.random_regret, "reward": result.random_reward}
    for name, value in result.totals.items():
        beside = f"   (random play: {chance[name]:,.1f})" if name in chance else ""
        print(f"  {name:<10}{value:>16,.{1 if isinstance(value, float) else 0}f}{beside}")


def _take(texts: dict[str, str], entry: catalog.Entry) -> dict[str, Any]:
    """Remove the entry's own parameters from `texts`, and return them in their types."""
    own = [name for name in entry.parameters if name in texts]
    return {name: like_default(name, texts.pop(name), entry.parameters[name]) for name in own}


def _refuse_given(values: dict[str, Any], reason: str) -> None:
    for name, value in values.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} {reason}")


def _check_files(*paths: Path | None) -> None:
    given = [path.resolve() for path in paths if path is not None]
    for path in given:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file's name")
    if len(set(given)) < len(given):
        raise InputError("--data, --curve and --record-pulls must name different files")
