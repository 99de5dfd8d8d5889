"""tuning.csv: every run of every candidate, and whether the choice among them was clear."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.results.choosing import Choice, Tried
from fedbandits.results.csv_files import rounded
from fedbandits.stats.folds import FOLD_COLUMNS, FOLDED_MEASURES, FoldSums, fold_interval
from fedbandits.stats.intervals import mean_interval

_OF_CELL = ["cell", "experiment", "task", "method"]
_COLUMNS = [*_OF_CELL, "seed", "regret", "reward", "chosen", "at_edge"]


def tuning_table(cells: pd.DataFrame, choices: Mapping[str, Path]) -> pd.DataFrame:
    """Build tuning.csv, which has a row for each candidate of each tuned cell on each seed.

    `cells` has the columns that identify each cell, and `choices` the file that tuning left for it.
    """
    rows = []
    for cell in cells[cells["cell"].isin(choices)].drop_duplicates("cell").to_dict("records"):
        choice: Choice = json.loads(choices[cell["cell"]].read_bytes())
        for row in _rows(choice):
            rows.append({name: cell[name] for name in _OF_CELL} | row)
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=_COLUMNS)


def _rows(choice: Choice) -> Iterator[dict[str, Any]]:
    """The rows of tuning.csv for one tuned cell: one for each candidate on each tuning seed.

    Each says whether its candidate was chosen or came second, and whether that lead `is_clear` of
    chance. `at_edge` lists the keys whose chosen value was the least or the most tried.
    """
    best, *others = choice["ranking"]
    measure = choice["measure"]
    # With no runner-up there was nothing to choose.
    is_clear = (
        _differ(choice["tried"][best], choice["tried"][others[0]], measure) if others else None
    )
    for place, tried in enumerate(choice["tried"]):
        outcome: dict[str, Any] = {
            "chosen": place == best,
            "at_edge": " ".join(choice["edges"] if place == best else ()),
            "tuned_by": measure,
            "runner_up": place in others[:1],
            "is_clear": is_clear,
        }
        if budget := tried["budget"]:
            outcome |= {"budget": budget["limit"], "budget_unit": budget["unit"]}
            outcome |= {
                "budget_used": budget["use"],
                "over_budget": budget["use"] > budget["limit"],
            }
        for run in tried["runs"]:
            names = [name for name in ("seed", "regret", "reward", measure) if name in run]
            row = tried["values"] | {name: run[name] for name in names} | outcome
            yield {name: rounded(value) for name, value in row.items()}


def _differ(chosen: Tried, runner_up: Tried, measure: str) -> bool:
    """Whether two candidates' paired difference is beyond the luck of the seeds and of any data."""
    folds = [_fold_sums(each) for each in (chosen, runner_up)]
    if measure in FOLDED_MEASURES and all(folds):
        difference = fold_interval(folds, measure)
    else:
        pairs = zip(chosen["runs"], runner_up["runs"], strict=True)
        difference = mean_interval([first[measure] - second[measure] for first, second in pairs])
    return difference.low > 0 or difference.high < 0


def _fold_sums(tried: Tried) -> FoldSums:
    """A candidate's totals, such as its reward, in each fold of the data, with a row for each seed.

    They put the luck of the rows into an interval. On a generated problem there are none.
    """
    return {
        column.removeprefix("fold_"): np.array([run[column] for run in tried["runs"]])
        for column in FOLD_COLUMNS
        if column in tried["runs"][0]
    }
