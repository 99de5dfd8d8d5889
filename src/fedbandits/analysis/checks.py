"""The small tables in the notebooks: a measured value beside its bound or criterion."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fedbandits.analysis.claims.ladders import worst_case_steps
from fedbandits.analysis.comparisons import comparison_groups
from fedbandits.analysis.published import matches
from fedbandits.results.grouping import PROBLEM, audited, groups, on_confidence_event, series
from fedbandits.results.phrases import varying
from fedbandits.results.tables import Tables
from fedbandits.stats.intervals import exponent, proportion

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

# A bound's column: what it bounds, and the trivial bound on that.
BOUNDS = {
    "regret_bound": ("regret", "random_regret"),
    "certificate": ("regret", "random_regret"),
    "exchange_bound": ("exchanges", "horizon"),
}


def identified(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Some columns of a table, after those that tell its rows apart.

    Parameters
    ----------
    table : DataFrame
        Rows of the summary, or of `runs.csv`.
    *columns : str
        The columns to show.

    Returns
    -------
    DataFrame
        Sorted by the method, and by whatever else varies.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results").cells("arrivals")
    >>> list(identified(cells, "regret_mean"))
    ['method', 'arrival', 'regret_mean']
    """
    keys = ["method", *varying(table, [*PROBLEM, "arrival", "fixed_threshold"])]
    shown = table.reindex(columns=list(dict.fromkeys([*keys, *columns])))
    return shown.sort_values(keys).reset_index(drop=True)


telling = identified  # its name in released notebooks


def claims_on(tables: Tables, experiment: str) -> "Styler":
    """The verdicts of the claims on one experiment.

    Parameters
    ----------
    tables : Tables
        A study's tables.
    experiment : str
        Its name, or "bounds" for the claims on every run.

    Returns
    -------
    Styler
        A notebook shows it whole, where it would cut a plain table's sentences short.

    Examples
    --------
    >>> import fedbandits as fb
    >>> list(claims_on(fb.Tables("paper_results"), "arrivals").index)
    ['arrival-robustness']
    """
    claims = tables.table("claims")
    columns = ["verdict", "measured", "criterion"]
    shown = claims[claims["experiment"] == experiment].set_index("claim")[columns]
    return shown.style.format(escape="html", na_rep="").format_index(escape="html")


def cheapest_within(cells: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """In each sweep of thresholds, the cell with the fewest exchanges and nearly the least regret.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    tolerance : float
        How far above the sweep's least its regret may be, as a share.

    Returns
    -------
    DataFrame
        A row a sweep.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results").cells("trade-off")
    >>> bool(cheapest_within(cells, 0.1)["extra_regret"].max() <= 0.1)
    True
    """
    rows = []
    for sweep in series(cells, "fixed_threshold"):
        extra = sweep["regret_mean"] / sweep["regret_mean"].min() - 1
        near = sweep.assign(extra_regret=extra)[~(extra > tolerance)]  # keeps 0 / 0
        cheapest = near.nsmallest(1, "exchanges_mean")
        rows.append(cheapest.assign(most_exchanges=sweep["exchanges_mean"].max()))
    return identified(
        pd.concat(rows), "threshold", "extra_regret", "exchanges_mean", "most_exchanges"
    )


def best_within(cells: pd.DataFrame, cost: str, budget: float, most: int = 3) -> pd.DataFrame:
    """For each problem, the cells with the least regret whose mean cost is within a budget.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    cost : str
        A measure of communication, such as "exchanges".
    budget : float
        The most that its mean may be.
    most : int, default=3
        How many cells to give for each problem.

    Returns
    -------
    DataFrame
        A row a cell, best first.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results").cells("comparison")
    >>> len(best_within(cells, "exchanges", 500, most=1))
    2
    """
    rows = []
    for title, group in comparison_groups(cells):
        affordable = group[group[f"{cost}_mean"] <= budget]
        rows.append(affordable.nsmallest(most, "regret_mean").assign(problem=title))
    columns = ["problem", "method", "threshold", "regret_mean", f"{cost}_mean"]
    return pd.concat(rows)[columns].reset_index(drop=True)


def late_shares(curves: pd.DataFrame, after: float) -> pd.DataFrame:
    """The shares of each cell's regret and exchanges that come late in the run.

    Parameters
    ----------
    curves : DataFrame
        From `Tables.curves`.
    after : float
        The share of the pulls after which the run is late.

    Returns
    -------
    DataFrame
        A row a cell, with the shares that linear and square-root growth would give.

    Examples
    --------
    >>> import fedbandits as fb
    >>> curves = fb.Tables("paper_results").curves("arrivals")
    >>> float(late_shares(curves, 0.25)["if_square_root"][0])
    0.5
    """
    totals = curves.groupby("cell").tail(1).set_index("cell")
    early = (
        curves[curves["pull"] <= after * curves["horizon"]]
        .groupby("cell")
        .tail(1)
        .set_index("cell")
    )
    shares = {
        f"late_{name}": 1 - early[f"{name}_mean"] / totals[f"{name}_mean"]
        for name in ("regret", "exchanges")
    }
    table = totals.assign(**shares, if_linear=1 - after, if_square_root=1 - after**0.5)
    return identified(table, *shares, "if_linear", "if_square_root")


def spreads(cells: pd.DataFrame, along: str, limit: float) -> pd.DataFrame:
    """For each sweep of a key, the largest mean regret over the smallest.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    along : str
        The key that is swept.
    limit : float
        The most that the ratio should be.

    Returns
    -------
    DataFrame
        A row a sweep, with the ratio as `spread` and whether it is `within` the limit.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results").cells("arrivals")
    >>> table = spreads(cells, "arrival", 1.25)
    >>> table.set_index("method")["within"].to_dict()
    {'async_fedsuplinucb': True, 'independent': True}
    """
    rows = [
        sweep.head(1).assign(spread=sweep["regret_mean"].max() / sweep["regret_mean"].min())
        for sweep in series(cells, along)
        if len(sweep) > 1
    ]
    table = pd.concat(rows) if rows else cells.head(0).assign(spread=0.0)
    table = table.assign(**{along: np.nan}, limit=limit, within=table["spread"] <= limit)
    return identified(table, "spread", "limit", "within")


def worst_cases(runs: pd.DataFrame, along: str) -> pd.DataFrame:
    """For each method and size, the gap that gives the most mean regret.

    Parameters
    ----------
    runs : DataFrame
        Rows of `runs.csv`, as from `Tables.runs_of`.
    along : str
        The size that is swept, such as "horizon".

    Returns
    -------
    DataFrame
        With that regret, and its log-log `slope` from the size before.

    Examples
    --------
    >>> import fedbandits as fb
    >>> runs = fb.Tables("paper_results").runs_of("regret-rate")
    >>> list(worst_cases(runs, "horizon"))
    ['method', 'horizon', 'gap', 'regret', 'slope']
    """
    sweeps = series(runs.assign(gap=runs["gap"].fillna(0)), along, "gap")
    rows = [
        worst_case_steps(sweep, along).assign(method=sweep["method"].iloc[0]) for sweep in sweeps
    ]
    return pd.concat(rows, ignore_index=True)[["method", along, "gap", "regret", "slope"]]


def exponents(worst: pd.DataFrame, along: str, limit: float) -> pd.DataFrame:
    """Each method's log-log slope of regret against a size.

    Parameters
    ----------
    worst : DataFrame
        From `worst_cases`.
    along : str
        The size.
    limit : float
        The most that the slope should be.

    Returns
    -------
    DataFrame
        A row a method, with its `exponent` and whether that is `within` the limit.

    Examples
    --------
    >>> import pandas as pd
    >>> worst = pd.DataFrame({"method": "mine", "horizon": [1, 100], "regret": [1, 10]})
    >>> float(exponents(worst, "horizon", 0.65)["exponent"].round(2)["mine"])
    0.5
    """
    with np.errstate(all="ignore"):
        fits = {
            name: exponent(rows[along], rows["regret"].to_numpy())
            for name, rows in worst.groupby("method")
        }
    table = pd.DataFrame({"exponent": fits, "limit": limit})
    return table.assign(within=table["exponent"] <= limit)


def against_bound(runs: pd.DataFrame, bound: str) -> pd.DataFrame:
    """The runs to which a bound applies, with how much of it each used.

    Parameters
    ----------
    runs : DataFrame
        Rows of `runs.csv`, as from `Tables.runs_of`.
    bound : {"regret_bound", "certificate", "exchange_bound"}
        The bound's column.

    Returns
    -------
    DataFrame
        Those runs, with the share `used`, and `says_anything` if the bound beats the trivial one.

    Examples
    --------
    >>> import fedbandits as fb
    >>> runs = fb.Tables("paper_results").runs_of("arrivals")
    >>> bool(against_bound(runs, "exchange_bound")["used"].max() <= 1)
    True
    """
    measure, trivial = BOUNDS[bound]
    runs = runs if measure == "exchanges" else on_confidence_event(runs)
    runs = runs if bound in runs else runs.assign(**{bound: np.nan})
    runs = runs[np.isfinite(runs[bound].astype(float))]
    return runs.assign(used=runs[measure] / runs[bound], says_anything=runs[bound] < runs[trivial])


def coverages(runs: pd.DataFrame, level: float) -> pd.DataFrame:
    """For each audited cell, in how many runs every confidence interval held.

    Parameters
    ----------
    runs : DataFrame
        Rows of `runs.csv`, as from `Tables.runs_of`.
    level : float
        The level of Clopper and Pearson's interval for that share, such as 0.95.

    Returns
    -------
    DataFrame
        A row a cell. `shown` says whether the lower limit reaches the promised `1 - delta`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> runs = fb.Tables("paper_results").runs_of("coverage")
    >>> int(coverages(runs, 0.95)["of"][0])
    100
    """
    rows = []
    for cell in groups(audited(runs), ["cell"]):
        held = int(cell["confidence_held"].eq(True).sum())
        lower, promised = proportion(held, len(cell), level).low, 1 - cell["delta"].iloc[0]
        found = {"held": held, "of": len(cell), "lower_limit": lower, "promised": promised}
        rows.append(cell.head(1).assign(**found, shown=lower >= promised))
    table = pd.concat(rows) if rows else runs.head(0)
    return identified(table, "held", "of", "lower_limit", "promised", "shown")


def beside_published(cells: pd.DataFrame) -> pd.DataFrame:
    """Our means beside those that others have published for the same settings.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    DataFrame
        A row for each published number that the cells replay, with its allowed `margin`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results").cells("he-et-al")
    >>> len(beside_published(cells))
    5
    """
    rows = []
    for (_, measure, theirs, margin), found in matches(cells):
        cell = found.iloc[0]
        rows.append(
            [cell["task"], cell["method"], measure, cell[f"{measure}_mean"], theirs, margin]
        )
    return pd.DataFrame(rows, columns=["task", "method", "measure", "ours", "theirs", "margin"])


def end_to_end(cells: pd.DataFrame, along: str, measure: str) -> pd.DataFrame:
    """For each sweep, a measure's mean at the key's last value over that at its first.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    along : str
        The key that is swept.
    measure : str
        Such as "regret".

    Returns
    -------
    DataFrame
        A row a sweep, with the ratio as `last_over_first`.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results").cells("partial-rounds")
    >>> table = end_to_end(cells, "participation", "regret")
    >>> table.set_index("method")["last_over_first"].round(2).to_dict()
    {'independent': 1.0, 'sync_fedsuplinucb': 0.98}
    """
    rows = []
    for sweep in series(cells.sort_values(along), along):
        first, last = sweep[f"{measure}_mean"].iloc[[0, -1]]
        rows.append(sweep.head(1).assign(last_over_first=last / (first or np.nan)))
    return identified(pd.concat(rows), "last_over_first")


def cheapest_keeping(cells: pd.DataFrame, aim: float) -> pd.DataFrame:
    """For each problem, the cell with the fewest exchanges that keeps most of the best gain.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    aim : float
        The least share to keep of the best cell's gain in reward over random play.

    Returns
    -------
    DataFrame
        A row a problem, with the `share` that its cell keeps; none if no cell beats random play.

    Examples
    --------
    >>> import fedbandits as fb
    >>> cells = fb.Tables("paper_results/movielens").cells("reward")
    >>> bool(cheapest_keeping(cells, 0.9)["share"][0] >= 0.9)
    True
    """
    rows = []
    for title, group in comparison_groups(cells):
        gains = group["reward_mean"] - group["random_reward_mean"]
        best_gain = gains.where(gains > 0).max()  # blank, like each share, if no cell gains
        shares = group.assign(problem=title, share=gains / best_gain)
        rows.append(shares[shares["share"] >= aim].nsmallest(1, "exchanges_mean"))
    columns = ["problem", "method", "threshold", "exchanges_mean", "share"]
    return pd.concat(rows)[columns].reset_index(drop=True)
