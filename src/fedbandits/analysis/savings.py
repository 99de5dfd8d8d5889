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


def savings_table(tables: Tables) -> pd.DataFrame:
    """Build savings.csv: on data, the cheapest cell that keeps nearly all of the best reward.

    Each setting has a row that chooses among all its cells, whose `scope` is `all`, and a row for
    each method that chooses among its thresholds, whose `scope` is `method`.
    """
    rows = []
    for experiment in tables.study["experiments"]:
        name = experiment["name"]
        on_data = tables.cells(name).dropna(subset="data")
        if on_data.empty:
            continue
        runs = tables.runs_of(name)
        for title, cells, _ in settings_of(on_data):
            played = runs[runs["cell"].isin(cells["cell"])]
            for row in _savings_in_setting(cells, played, tables.bits_name):
                rows.append({"experiment": name, "problem": title} | row)
    columns = ["experiment", "problem", "scope", *_OF_CHOSEN, "share", "share_low", "share_high"]
    columns += ["best_method", "best_threshold", "best_exchanges", "best_reward"]
    columns += [f"{tables.bits_name}_mean", "share_alone", "tied_cell"]
    return pd.DataFrame(rows, columns=columns)


def _savings_in_setting(
    cells: pd.DataFrame, runs: pd.DataFrame, bits_name: str
) -> Iterator[dict[str, Any]]:
    """Rows for the cell with the fewest exchanges that keeps nearly all of the best cell's gain.

    A gain is the reward above random play's. The first row chooses among all the setting's cells,
    and the others within each method. There are none unless some cell beats random play.
    """
    learners = cells[~cells["algorithm"].isin(BLIND)]  # without those that ignore the rewards
    if learners.empty or why_unranked(cells.to_dict("records")):
        return
    judge = Judge(runs)
    learners = learners.assign(gain=learners["cell"].map(_gains(runs).mean()))
    best_cell = learners["cell"].iloc[int(learners["gain"].argmax())]
    if has_folds(runs) and not judge.beats_random_play(best_cell, among=len(learners)):
        return
    gain_alone = learners.loc[learners["algorithm"] == ALONE, "gain"].max()
    scopes = [("all", learners)]
    scopes += [("method", of_method) for of_method in groups(learners, ["method"])]
    for scope, choices in scopes:
        best = choices.iloc[int(choices["gain"].argmax())]
        if not best["gain"] > 0:
            continue
        enough = choices[choices["gain"] >= NEARLY_ALL * best["gain"]]
        order = ["exchanges_mean", "regret_mean", "gain", "cell"]
        chosen = enough.sort_values(order, ascending=[True, True, False, True]).iloc[0]
        share = _share_of_gain(runs, chosen["cell"], best["cell"])
        yield {
            "scope": scope,
            **{column: chosen[column] for column in _OF_CHOSEN},
            "share": rounded(share.value),
            "share_low": rounded(share.low),
            "share_high": rounded(share.high),
            "best_method": best["method"],
            "best_threshold": best["threshold"],
            "best_exchanges": best["exchanges_mean"],
            "best_reward": best["reward_mean"],
            f"{bits_name}_mean": chosen["bits_sent_mean"],
            "share_alone": rounded(float(gain_alone / best["gain"])),
            "tied_cell": _cheapest_tie(judge, chosen["cell"], choices) if has_folds(runs) else None,
        }


def _gains(runs: pd.DataFrame) -> pd.DataFrame:
    """Each run's reward above random play's, with a row for each seed and a column for each cell.

    On a log, runs keep different numbers of pulls, so each is scaled up to the whole horizon.
    """
    if has_folds(runs):
        gain = measured(folds_of(runs.to_dict("records")), "gain") * runs["horizon"]
        return by_seed(runs.assign(gain=gain), "cell", "gain")
    reward = runs["reward"]
    if "reward_per_pull" in runs:
        reward = (runs["reward_per_pull"] * runs["horizon"]).fillna(reward)
    return by_seed(runs.assign(gain=reward - runs["random_reward"]), "cell", "gain")


def _share_of_gain(runs: pd.DataFrame, cell: str, best: str) -> Estimate:
    """A cell's reward above random play's, as a share of the `best` cell's, with its interval."""
    if not has_folds(runs):
        return ratio_interval(_gains(runs)[[cell, best]], ratio)
    seeds, without_fold = samples(folds_by_cell(runs, [cell, best]), "gain")
    return ratio_interval(seeds, ratio, without_fold=without_fold)


def _cheapest_tie(judge: Judge, cell: str, rivals: pd.DataFrame) -> str | None:
    """The id of the cell in `rivals` with the fewest exchanges, of those that tie with `cell`.

    Two cells tie if the interval of their difference in reward includes 0.
    """
    for rival in rivals.sort_values(["exchanges_mean", "cell"])["cell"]:
        difference = judge.difference(cell, rival, "reward_per_pull")
        if rival != cell and difference.low <= 0 <= difference.high:
            return str(rival)
    return None
