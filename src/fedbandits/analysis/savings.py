"""savings.csv: on data, the fewest exchanges that keep nearly all of the reward.

It compares gains over random play, since rewards may be negative or far from 0.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.analysis.comparison_tables import CELL_NAMES
from fedbandits.analysis.ranking import Judge, why_unranked
from fedbandits.analysis.settings import settings_of
from fedbandits.results.csv_files import rounded
from fedbandits.results.grouping import by_seed, groups
from fedbandits.results.subjects import ALONE, BLIND
from fedbandits.results.tables import Tables
from fedbandits.stats.folds import folds_by_cell, folds_of, has_folds, measured, samples
from fedbandits.stats.intervals import Estimate, ratio, ratio_interval

NEARLY_ALL = 0.95
_OF_CHOSEN = [*CELL_NAMES, "horizon", "exchanges_mean", "reward_mean", "random_reward_mean"]
_OF_BEST = ["method", "threshold", "exchanges_mean", "reward_mean"]


def savings_table(tables: Tables) -> pd.DataFrame:
    """The scope `all` chooses among every cell, and `method` among one method's thresholds."""
    rows = []
    for experiment in tables.study["experiments"]:
        name = experiment["name"]
        on_data, runs = tables.cells(name).dropna(subset="data"), tables.runs_of(name)
        for title, cells, _ in settings_of(on_data) if len(on_data) else ():
            played = runs[runs["cell"].isin(cells["cell"])]
            rows += [[name, title, *row] for row in _savings_in_setting(cells, played)]
    columns = ["experiment", "problem", "scope", *_OF_CHOSEN, "share", "share_low", "share_high"]
    columns += ["best_method", "best_threshold", "best_exchanges", "best_reward"]
    columns += [f"{tables.bits_name}_mean", "share_alone", "tied_cell"]
    return pd.DataFrame(rows, columns=columns)


def _savings_in_setting(cells: pd.DataFrame, runs: pd.DataFrame) -> Iterator[list[Any]]:
    """The table's rows from `scope` on. There are none unless some cell beats random play."""
    learners = cells[~cells["algorithm"].isin(BLIND)]
    if learners.empty or why_unranked(cells.to_dict("records")):
        return
    judge = Judge(runs)
    learners = learners.assign(gain=learners["cell"].map(_gains(runs).mean()))
    best_cell = learners["cell"].iloc[int(learners["gain"].argmax())]
    if has_folds(runs) and not judge.beats_random_play(best_cell, among=len(learners)):
        return
    gain_alone = learners.loc[learners["algorithm"] == ALONE, "gain"].max()
    scopes = [("all", learners), *(("method", method) for method in groups(learners, ["method"]))]
    for scope, rivals in scopes:
        best = rivals.iloc[int(rivals["gain"].argmax())]
        if not best["gain"] > 0:
            continue
        enough = rivals[rivals["gain"] >= NEARLY_ALL * best["gain"]]
        order = ["exchanges_mean", "regret_mean", "gain", "cell"]
        chosen = enough.sort_values(order, ascending=[True, True, False, True]).iloc[0]
        share = _share_of_gain(runs, chosen["cell"], best["cell"])
        yield [
            *(scope, *chosen[_OF_CHOSEN], *map(rounded, share), *best[_OF_BEST]),
            chosen["bits_sent_mean"],
            rounded(float(gain_alone / best["gain"])),
            _cheapest_tie(judge, chosen["cell"], rivals) if has_folds(runs) else None,
        ]


def _gains(runs: pd.DataFrame) -> pd.DataFrame:
    """Reward above random play's, by seed and cell. On a log, as if all had as many pulls."""
    if has_folds(runs):
        gain = measured(folds_of(runs.to_dict("records")), "gain") * runs["horizon"]
        return by_seed(runs.assign(gain=gain), "cell", "gain")
    reward = runs["reward"]
    if "reward_per_pull" in runs:
        reward = (runs["reward_per_pull"] * runs["horizon"]).fillna(reward)
    return by_seed(runs.assign(gain=reward - runs["random_reward"]), "cell", "gain")


def _share_of_gain(runs: pd.DataFrame, cell: str, best: str) -> Estimate:
    """One cell's gain over random play, as a share of the best cell's."""
    if not has_folds(runs):
        return ratio_interval(_gains(runs)[[cell, best]], ratio)
    seeds, without_fold = samples(folds_by_cell(runs, [cell, best]), "gain")
    return ratio_interval(seeds, ratio, without_fold=without_fold)


def _cheapest_tie(judge: Judge, cell: str, rivals: pd.DataFrame) -> str | None:
    """The rival with the fewest exchanges whose reward cannot be told from this cell's."""
    for rival in rivals.sort_values(["exchanges_mean", "cell"])["cell"]:
        difference = judge.difference(cell, rival, "reward_per_pull")
        if rival != cell and difference.low <= 0 <= difference.high:
            return str(rival)
    return None
