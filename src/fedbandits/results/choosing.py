"""Choose a tuned cell's values, from its candidates' runs on the tuning seeds."""

import json
import math
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, TypedDict

from fedbandits.files import write_whole
from fedbandits.registry.keys import REWARDS
from fedbandits.simulation.arguments import BudgetUse, CellArguments, Trial, Tuning
from fedbandits.simulation.batches import FIRST_TUNING_SEED
from fedbandits.simulation.integrity import open_batches, with_seeds
from fedbandits.simulation.store import StoredRuns


class Tried(TypedDict):
    """What one candidate did on the tuning seeds."""

    values: dict[str, Any]  # of the tuned keys, with any that a search found
    runs: list[dict[str, Any]]  # for each seed, its measures and any sums by fold
    budget: BudgetUse | None


class Choice(TypedDict):
    """The file that tuning leaves for a cell."""

    arguments: CellArguments  # what the cell's jobs simulate
    measure: str
    tried: list[Tried]
    ranking: list[int]  # places in `tried`, best first, without those that are over the budget
    edges: list[str]  # the keys whose chosen value is the least or the most that was tried


class _Rank(NamedTuple):
    """Orders candidates. Of those over the budget, the one that is least over comes first."""

    excess: float
    loss: float


def choose(tuning: Tuning, output: str) -> None:
    """Pick a tuned cell's best candidate, and write that `Choice` as JSON to `output`.

    The best has the best mean of the measure among those within any budget, and a tie goes to the
    first. If none is within the budget, it is the one that uses least.
    """
    tried = [_tried(trial, tuning) for trial in tuning["trials"]]
    is_log = "reward_per_pull" in tried[0]["runs"][0]
    measure = tuning["measure"] or ("reward_per_pull" if is_log else "regret")
    maximise = measure in REWARDS if tuning["maximise"] is None else tuning["maximise"]
    sign = -1 if maximise else 1
    ranks = [_rank(each, measure, sign) for each in tried]
    best, *others = sorted(range(len(tried)), key=ranks.__getitem__)

    trial = tuning["trials"][best]
    values = tried[best]["values"]
    arguments = trial["arguments"].copy()
    arguments["tuned"] = list(values)
    if key := trial["searched"]:  # the key that was adjusted until the runs met the budget
        arguments["options"] = arguments["options"] | {key: values[key]}
    if budget := tried[best]["budget"]:
        arguments["budget"] = budget
    grids = {key: [each["values"].get(key) for each in tried] for key in trial["values"]}
    choice = Choice(
        arguments=arguments,
        measure=measure,
        tried=tried,
        ranking=[best, *(place for place in others if not ranks[place].excess)],
        edges=[key for key, grid in grids.items() if _is_at_edge(values[key], grid)],
    )
    write_whole(output, json.dumps(choice))


def _tried(trial: Trial, tuning: Tuning) -> Tried:
    """Read what one candidate (a combination of tuned values) did on the tuning seeds.

    If a key was searched for the value that meets a budget, the value found joins the candidate's.
    """
    seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + tuning["seeds"])
    stored = with_seeds(open_batches([*map(Path, trial["files"])]), seeds)
    values = dict(trial["values"])
    if key := trial["searched"]:
        values[key] = stored.header.options[key]
    budget = stored.header.budget
    # A trial that searched for nothing is shared by all the budgets, so put in this cell's limit.
    if budget and tuning["budget"]:
        budget["limit"] = tuning["budget"]
    runs = [_totals(stored, place) for place in range(len(seeds))]
    return Tried(values=values, runs=runs, budget=budget)


def _totals(stored: StoredRuns, place: int) -> dict[str, Any]:
    """The final results of run number `place`: its stored columns, and where each curve ends."""
    totals = {name: float(curves[place, -1]) for name, curves in stored.curves.items()}
    # An exchange is two messages.
    derived = {"exchanges": totals["messages"] / 2, "bits_sent": totals["bits"]}
    return totals | derived | stored.runs[place]


def _rank(tried: Tried, measure: str, sign: int) -> _Rank:
    """A candidate's sort key: how far it is over any budget, and then its mean of the measure.

    `sign` is 1 if less of the measure is better, and -1 if more is.
    """
    budget = tried["budget"]
    mean = fmean(run[measure] for run in tried["runs"])
    return _Rank(
        excess=max(budget["use"] - budget["limit"], 0) if budget else 0,
        loss=math.inf if math.isnan(mean) else sign * mean,  # a metric may be undefined
    )


def _is_at_edge(value: Any, grid: list[Any]) -> bool:
    """Whether a tuned value is the least or the most tried, so that a wider grid may do better.

    0 is not an edge, as no grid can go below it.
    """
    numbers = {
        each for each in grid if isinstance(each, int | float) and not isinstance(each, bool)
    }
    return len(numbers) > 1 and value in (min(numbers), max(numbers)) and value != 0
