"""Tables that compare algorithms on paired seeds."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.analysis.comparisons import (
    comparison_groups,
    like_for_like,
    on_pareto_front,
    reference_of,
)
from fedbandits.analysis.ranking import tied_with, why_unranked
from fedbandits.results.csv_files import rounded
from fedbandits.results.grouping import by_seed, groups
from fedbandits.results.subjects import ALONE, ASYNC, BLIND, FEDLINUCB
from fedbandits.results.tables import Tables
from fedbandits.stats.folds import (
    fold_interval,
    folds_by_cell,
    folds_of,
    has_folds,
    measured,
    samples,
)
from fedbandits.stats.intervals import LEVEL, Estimate, mean_interval, ratio, ratio_interval

NEARLY_ALL = 0.95
_WHO = ["cell", "method", "threshold", "default_threshold"]
_COMPARED = ("comparison", "search", "reward", "trade-off", "sweep")


def _groups_compared(tables: Tables, on_data: bool = False) -> Iterator[tuple[list[str], Any, Any]]:
    """Each comparison group's experiment and title, its cells, and their runs."""
    for experiment in tables.study["experiments"]:
        cells, runs = tables.cells(experiment["name"]), tables.runs_of(experiment["name"])
        cells = cells[cells["data" if on_data else "regret_mean"].notna()]
        if len(cells) and (on_data or experiment["figure"] in _COMPARED):
            split = like_for_like if experiment["figure"] == "search" else comparison_groups
            for title, group in split(cells):
                yield [experiment["name"], title], group, runs[runs["cell"].isin(group["cell"])]


def _table(rows: list[list[Any]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["experiment", "problem", *columns])


def _costs(tables: Tables) -> list[str]:
    return ["exchanges", "scalars", tables.bits_name]


def differences_table(tables: Tables) -> pd.DataFrame:
    """Each cell's regret minus the reference's, seed by seed, and its place on the fronts."""
    rows = []
    costs = _costs(tables)
    means = [f"{name}_mean" for name in ("regret", *costs)]
    searches = [each["name"] for each in tables.study["experiments"] if each["figure"] == "search"]
    for where, cells, runs in _groups_compared(tables):
        regret = by_seed(runs, "cell", "regret")
        reference = reference_of(cells, FEDLINUCB if where[0] in searches else ASYNC)["cell"]
        fronts = [on_pareto_front(cells, cost) for cost in costs]
        for index, cell in cells.iterrows():
            difference = map(rounded, mean_interval(regret[cell["cell"]] - regret[reference]))
            on_fronts = [front[index] for front in fronts]
            rows.append([*where, *cell[_WHO + means], reference, *difference, *on_fronts])
    results = ["reference", "difference_mean", "difference_low", "difference_high"]
    return _table(rows, [*_WHO, *means, *results, *(f"pareto_{cost}" for cost in costs)])


def budgets_table(tables: Tables) -> pd.DataFrame:
    """The cell with the least mean regret whose mean cost is within each power of ten."""
    rows = []
    costs = _costs(tables)
    means = [f"{name}_mean" for name in ("regret", *costs)]
    for where, cells, _ in _groups_compared(tables):
        for cost in costs:
            ranked = cells.sort_values(["regret_mean", f"{cost}_mean", "cell"])[_WHO + means]
            spent = ranked[f"{cost}_mean"].to_numpy()
            largest_power = math.ceil(math.log10(spent.max() + 1))
            for budget in [0, *(10**power for power in range(1, largest_power + 1))]:
                if (spent <= budget).any():
                    rows.append([*where, cost, budget, *ranked.iloc[(spent <= budget).argmax()]])
    return _table(rows, ["unit", "budget", *_WHO, *means])


def gains(runs: pd.DataFrame) -> pd.DataFrame:
    """Reward above random play's, by seed and cell. On a log, as if all had as many pulls."""
    if has_folds(runs):
        gain = measured(folds_of(runs.to_dict("records")), "gain") * runs["horizon"]
        return by_seed(runs.assign(gain=gain), "cell", "gain")
    reward = runs["reward"]
    if "reward_per_pull" in runs:
        reward = (runs["reward_per_pull"] * runs["horizon"]).fillna(reward)
    return by_seed(runs.assign(gain=reward - runs["random_reward"]), "cell", "gain")


def _beats_random_play(runs: pd.DataFrame, cell: str, among: int) -> bool:
    """Whether the best of so many cells gains more on a log than chance would give one of them."""
    level = 1 - (1 - LEVEL) / among
    return fold_interval(folds_by_cell(runs, [cell]), "gain", level).low > 0


def _why_no_ranking(cells: pd.DataFrame, runs: pd.DataFrame) -> str | None:
    if reason := why_unranked(cells):
        return reason
    learners = cells.loc[~cells["algorithm"].isin(BLIND), "cell"]
    if has_folds(runs) and len(learners):
        best = gains(runs)[learners].mean().idxmax()
        if not _beats_random_play(runs, str(best), len(learners)):
            return "the best gain over random play is within the log's sampling error"
    return None


def learners_on_data(tables: Tables, experiment: str) -> dict[str, pd.DataFrame]:
    """The cells among which `savings_table` chooses, by the problem's title there.

    They are matched by their ids, as a stored table may word its titles otherwise.
    """
    savings = tables.table("savings")
    problems = groups(savings[savings["experiment"] == experiment], ["problem"])
    chosen = {rows["problem"].iloc[0]: set(rows["cell"]) for rows in problems}
    return {
        title: cells[~cells["algorithm"].isin(BLIND)]
        for (name, _), cells, _ in _groups_compared(tables, on_data=True)
        for title, ids in chosen.items()
        if name == experiment and ids <= set(cells["cell"])
    }


def unranked_problems(tables: Tables, experiment: str) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """The title and cells of each problem on data whose methods cannot be ranked, and why."""
    for (name, title), cells, runs in _groups_compared(tables, on_data=True):
        if name != experiment:
            continue
        if reason := _why_no_ranking(cells, runs) or _gain_may_be_chance(cells, runs):
            yield title, cells, reason


def _gain_may_be_chance(cells: pd.DataFrame, runs: pd.DataFrame) -> str | None:
    """Whether even the best gain over random play is within the spread of the seeds."""
    learners = cells.loc[~cells["algorithm"].isin(BLIND), "cell"]
    if has_folds(runs) or learners.empty:
        return None
    gain = gains(runs)[learners]
    best = mean_interval(gain[gain.mean().idxmax()], 1 - (1 - LEVEL) / len(learners))
    if best.value <= 0 or best.low <= 0:
        return "none clearly earns more than random play"
    return None


def _share_of_gain(runs: pd.DataFrame, cell: str, best: str) -> Estimate:
    if not has_folds(runs):
        return ratio_interval(gains(runs)[[cell, best]], ratio)
    seeds, without_fold = samples(folds_by_cell(runs, [cell, best]), "gain")
    return ratio_interval(seeds, ratio, without_fold=without_fold)


def _cheapest_tie(runs: pd.DataFrame, cell: str, rivals: pd.DataFrame) -> str | None:
    """The rival with the fewest exchanges that a log cannot tell from this cell."""
    if not has_folds(runs):
        return None
    cheapest_first = rivals.sort_values(["exchanges_mean", "cell"])["cell"]
    return next(iter(tied_with(runs, cell, cheapest_first, "reward_per_pull")), None)


def savings_table(tables: Tables) -> pd.DataFrame:
    """On data: the fewest exchanges that keep nearly all of the best gain over random play.

    The scope `all` chooses among every cell; the scope `method` among one method's thresholds.
    Gains and not rewards are compared, since rewards may be negative or far from 0.
    """
    rows = []
    spent = ["horizon", "exchanges_mean", "reward_mean", "random_reward_mean"]
    for where, cells, runs in _groups_compared(tables, on_data=True):
        if _why_no_ranking(cells, runs):
            continue
        gain, learners = gains(runs), cells[~cells["algorithm"].isin(BLIND)]
        alone = gain.mean()[cells.loc[cells["algorithm"] == ALONE, "cell"]].max()
        scopes = [("all", learners), *(("method", each) for each in groups(learners, ["method"]))]
        for scope, rivals in scopes:
            means = rivals["cell"].map(gain.mean())
            if not means.max() > 0:
                continue
            best = rivals.iloc[int(means.argmax())]
            enough = rivals.assign(worse=-means)[means >= NEARLY_ALL * means.max()]
            chosen = enough.sort_values(["exchanges_mean", "regret_mean", "worse", "cell"]).iloc[0]
            share = _share_of_gain(runs, chosen["cell"], best["cell"])
            rows.append(
                [
                    *(*where, scope, *chosen[[*_WHO, *spent]], *map(rounded, share)),
                    *best[["method", "threshold", "exchanges_mean", "reward_mean"]],
                    *(chosen["bits_sent_mean"], rounded(float(alone / means.max()))),
                    _cheapest_tie(runs, chosen["cell"], rivals),
                ]
            )
    of_best = ["best_method", "best_threshold", "best_exchanges", "best_reward"]
    later = [f"{tables.bits_name}_mean", "share_alone", "tied_cell"]
    return _table(
        rows, ["scope", *_WHO, *spent, "share", "share_low", "share_high", *of_best, *later]
    )
