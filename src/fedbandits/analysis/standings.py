"""Tables that compare algorithms on paired seeds."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.analysis.contests import contests, like_for_like, on_pareto_front, reference_of
from fedbandits.analysis.csv_files import rounded
from fedbandits.analysis.grouping import by_seed, groups
from fedbandits.analysis.intervals import bootstrap, mean_interval, ratio
from fedbandits.analysis.subjects import ASYNC, BLIND, FEDLINUCB
from fedbandits.analysis.tables import Tables

COSTS = ("exchanges", "scalars")
NEARLY_ALL = 0.95
_WHO = ["cell", "method", "threshold", "default_threshold"]
_MEANS = ["regret_mean", "exchanges_mean", "scalars_mean"]
_SPENT = ["horizon", "exchanges_mean", "reward_mean", "random_reward_mean"]
_COMPARED = ("comparison", "search", "reward", "trade-off", "sweep")


def _contests(tables: Tables, on_data: bool = False) -> Iterator[tuple[list[str], Any, Any]]:
    """The experiment and title, the cells, and their runs."""
    for experiment in tables.study["experiments"]:
        cells, runs = tables.cells(experiment["name"]), tables.runs_of(experiment["name"])
        if on_data:
            cells = cells[cells["data"].notna()]
        if len(cells) and (on_data or experiment["figure"] in _COMPARED):
            split = like_for_like if experiment["figure"] == "search" else contests
            for title, contest in split(cells):
                yield [experiment["name"], title], contest, runs[runs["cell"].isin(contest["cell"])]


def _table(rows: list[list[Any]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["experiment", "problem", *columns])


def differences_table(tables: Tables) -> pd.DataFrame:
    """Each cell's regret minus the reference's, seed by seed, and its place on the fronts."""
    rows = []
    searches = [each["name"] for each in tables.study["experiments"] if each["figure"] == "search"]
    for where, cells, runs in _contests(tables):
        regret = by_seed(runs, "cell", "regret")
        rival = FEDLINUCB if where[0] in searches else ASYNC
        reference = reference_of(cells, rival)["cell"]
        fronts = [on_pareto_front(cells, cost) for cost in COSTS]
        for index, cell in cells.iterrows():
            difference = map(rounded, mean_interval(regret[cell["cell"]] - regret[reference]))
            on_fronts = [front[index] for front in fronts]
            rows.append([*where, *cell[_WHO + _MEANS], reference, *difference, *on_fronts])
    results = ["reference", "difference_mean", "difference_low", "difference_high"]
    return _table(rows, [*_WHO, *_MEANS, *results, *(f"pareto_{cost}" for cost in COSTS)])


def budgets_table(tables: Tables) -> pd.DataFrame:
    """The cell with the least mean regret whose mean cost is within each power of ten."""
    rows = []
    for where, cells, _ in _contests(tables):
        for cost in COSTS:
            spent = cells[f"{cost}_mean"]
            for budget in [
                0,
                *(10**k for k in range(1, math.ceil(math.log10(spent.max() + 1)) + 1)),
            ]:
                within = cells[spent <= budget].sort_values(["regret_mean", f"{cost}_mean", "cell"])
                if len(within):
                    rows.append([*where, cost, budget, *within.iloc[0][_WHO + _MEANS]])
    return _table(rows, ["unit", "budget", *_WHO, *_MEANS])


def savings_table(tables: Tables) -> pd.DataFrame:
    """On data: the fewest exchanges that keep nearly all of the best gain over random play.

    The scope `all` chooses among every cell; the scope `method` among one method's thresholds.
    Gains and not rewards are compared, since rewards may be negative or far from 0.
    """
    rows = []
    for where, cells, runs in _contests(tables, on_data=True):
        runs = runs.assign(gain=runs["reward"] - runs["random_reward"])
        gain = by_seed(runs, "cell", "gain")
        learners = cells[~cells["algorithm"].isin(BLIND)]
        scopes = [("all", learners), *(("method", each) for each in groups(learners, ["method"]))]
        for scope, rivals in scopes:
            means = rivals["cell"].map(gain.mean())
            if not means.max() > 0:
                continue
            best = rivals.iloc[int(means.argmax())]
            enough = rivals[means >= NEARLY_ALL * means.max()]
            chosen = enough.sort_values(["exchanges_mean", "regret_mean", "cell"]).iloc[0]
            share = bootstrap(gain[[chosen["cell"], best["cell"]]], ratio)
            rows.append(
                [
                    *(*where, scope, *chosen[[*_WHO, *_SPENT]], *map(rounded, share)),
                    *best[["method", "threshold", "exchanges_mean", "reward_mean"]],
                ]
            )
    of_best = ["best_method", "best_threshold", "best_exchanges", "best_reward"]
    return _table(rows, ["scope", *_WHO, *_SPENT, "share", "share_low", "share_high", *of_best])
