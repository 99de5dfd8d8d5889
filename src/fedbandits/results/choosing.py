"""Choose a tuned cell's values, from its candidates' runs on the tuning seeds."""

from fedbandits.simulation.arguments import Trial
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from fedbandits.files import write_whole
from fedbandits.simulation.integrity import open_batches, with_seeds
from fedbandits.simulation.batches import FIRST_TUNING_SEED


def choose(trials: list[Trial], seeds: int, output: str) -> None:
    """The least mean regret wins; on a log, the most reward a pull. A tie goes to the first."""
    wanted = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + seeds)
    tried = [list(_rows(trial["files"], wanted)) for trial in trials]
    losses = [fmean(row.pop("loss") for row in rows) for rows in tried]
    best = losses.index(min(losses))
    values = trials[best]["values"]
    edges = [
        key for key in values if _is_at_edge(values[key], [each["values"][key] for each in trials])
    ]
    rows = [
        {**trial["values"], **row, "chosen": place == best}
        for place, (trial, own) in enumerate(zip(trials, tried, strict=True))
        for row in own
    ]
    choice = {
        "values": values,
        "arguments": trials[best]["arguments"] | {"tuned": list(values)},
        "edges": edges,
        "rows": rows,
    }
    write_whole(output, json.dumps(choice))


def _rows(files: list[str], seeds: range) -> Iterator[dict[str, Any]]:
    stored = with_seeds(open_batches([*map(Path, files)]), seeds)
    for place, run in enumerate(stored.runs):
        row = {name: float(stored.curves[name][place, -1]) for name in ("regret", "reward")}
        loss = row["regret"]
        if "reward_per_pull" in run:
            row["reward_per_pull"] = run["reward_per_pull"]
            loss = -run["reward_per_pull"]
        yield {"seed": run["seed"], **row, "loss": loss}


def _is_at_edge(value: Any, grid: list[Any]) -> bool:
    """Whether it is the least or the most of the numbers tried. No grid can go below 0."""
    numbers = {
        each for each in grid if isinstance(each, int | float) and not isinstance(each, bool)
    }
    return len(numbers) > 1 and value in (min(numbers), max(numbers)) and value != 0
