"""Fill in the values that a user left out, and refuse combinations that cannot run."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from fedbandits.errors import InputError, unknown
from fedbandits.study.catalog import GENERATED_ARRIVALS, Entry

MAIN_SETTING = {"horizon": 40_000, "clients": 20, "dim": 25, "arms": 20, "noise": 0.01}
DELTA = 0.1
MAX_MEMORY = 64 * 2**30


class Size(NamedTuple):
    """What an algorithm may know of a problem in advance."""

    horizon: int
    clients: int
    dim: int
    arms: int
    noise: float | None  # unknown for data

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Size":
        return cls(*(values[key] for key in cls._fields))


def problem_values(environment: Entry, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every value that a generated problem uses."""
    values = {key: given.get(key, default) for key, default in MAIN_SETTING.items()}
    values["arrival"] = given.get("arrival", "random")
    if values["arrival"] not in GENERATED_ARRIVALS:
        raise InputError(unknown("arrival", values["arrival"], GENERATED_ARRIVALS))
    if environment.name == "hard":
        values |= _hard_values(given, values["horizon"], values["dim"])
    if "rank" in environment.keys:
        values["rank"] = given.get("rank", min(3, values["dim"]))
        if values["rank"] > values["dim"]:
            raise InputError(f"rank: {values['rank']} is more than dim, {values['dim']}")
    if "leak" in environment.keys:
        values["leak"] = given.get("leak", 0.05)
    _refuse_above_memory("one pull's contexts", 32 * values["arms"] * values["dim"])
    return values | {key: given.get(key, value) for key, value in environment.parameters.items()}


def default_gap(horizon: int, dim: int) -> float:
    return min(math.sqrt(dim / horizon), 2 / math.sqrt(dim))


def _hard_values(given: Mapping[str, Any], horizon: int, dim: int) -> dict[str, Any]:
    widest = 2 / math.sqrt(dim)
    if "rung" in given and "gap" in given:
        raise InputError("give gap or rung, not both")
    gap = given.get("gap", default_gap(horizon, dim))
    if "rung" in given:
        gap = widest / 2 ** given["rung"]
    if gap > widest * (1 + 1e-9):
        raise InputError(f"gap: {gap} is above 2 / sqrt(dim) = {widest:.4g}, so |theta| > 1")
    return {"arms": 2, "gap": gap}


def default_threshold(algorithm: Entry, size: Size) -> float:
    if "threshold" in algorithm.parameters:
        return float(algorithm.parameters["threshold"])
    if algorithm.protocol != "synchronous":
        return 1 / size.clients**2
    rounds = size.horizon // size.clients
    if algorithm.rule == "s_lucb":
        return rounds * math.log(rounds) / (size.dim**2 * size.clients)
    return rounds * math.log(size.horizon) / (size.dim * size.clients)


def algorithm_values(algorithm: Entry, size: Size, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every value that the algorithm uses on a problem of this size."""
    if algorithm.protocol == "synchronous":
        _require_whole_rounds(algorithm, size)
    _refuse_above_memory(f"the statistics of {algorithm.name}", statistics_bytes(algorithm, size))
    defaults = {
        "noise_scale": size.noise,
        "delta": DELTA,
        "explore": "widest",
        "sync_layers": "all",
        **algorithm.parameters,
    }
    if "threshold" in algorithm.keys:
        defaults["threshold"] = default_threshold(algorithm, size)
    keys = [*algorithm.keys, *algorithm.parameters]
    values = {key: given.get(key, defaults.get(key)) for key in keys}
    if values.get("noise_scale", 0) is None and values.get("beta") is None:
        raise InputError(
            f"noise_scale: {algorithm.name} needs it, as the noise in data is unknown; "
            "give the standard deviation of a reward around its mean, roughly"
        )
    if values.get("beta", 0) is None:
        spread = size.dim * math.log(1 + size.horizon / size.dim) - 2 * math.log(values["delta"])
        values["beta"] = 1 + values["noise_scale"] * math.sqrt(spread)
    return values


def _require_whole_rounds(algorithm: Entry, size: Size) -> None:
    if extra := size.horizon % size.clients:
        below, above = size.horizon - extra, size.horizon - extra + size.clients
        raise InputError(
            f"horizon: {algorithm.name} plays whole rounds, so it needs a multiple of the "
            f"{size.clients} clients, such as {f'{below} or ' if below else ''}{above}, "
            f"not {size.horizon}"
        )


def layer_count(algorithm: Entry, size: Size) -> int:
    if algorithm.rule == "s_lucb":
        return 1 + max(1, (size.dim - 1).bit_length())
    if algorithm.rule == "suplinucb":
        return 1 + max(1, math.ceil(math.log(size.horizon)))
    return 1


def statistics_bytes(algorithm: Entry, size: Size) -> int:
    """At most: two views a client and layer, each of two matrices, and its unsent pulls."""
    if algorithm.rule in (None, "uniform"):
        return 0
    clients = 1 if algorithm.protocol == "centralised" else size.clients
    numbers = (size.dim + 1) * (4 * (size.dim + 7) + 8)
    return 8 * numbers * (clients + 1) * layer_count(algorithm, size)


def _refuse_above_memory(what: str, estimate: int) -> None:
    if estimate > MAX_MEMORY:
        raise InputError(
            f"{what} would take about {estimate / 2**30:,.0f} GiB, and the limit is "
            f"{MAX_MEMORY // 2**30} GiB: lower clients, dim or arms"
        )


def refuse_other_keys(entry: Entry, given: Mapping[str, Any], also: tuple[str, ...]) -> None:
    valid = {*entry.keys, *entry.parameters, *also}
    for key in given:
        if key not in valid:
            raise InputError(f"{entry.name}: {unknown('parameter', key, valid)}")
