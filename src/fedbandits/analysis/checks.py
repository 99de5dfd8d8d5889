"""The small tables in the notebooks: a measured value beside its bound or criterion."""

from typing import TYPE_CHECKING, Any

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
    """Those columns, after the ones that tell the rows apart."""
    keys = ["method", *varying(table, [*PROBLEM, "arrival", "fixed_threshold"])]
    shown = table.reindex(columns=list(dict.fromkeys([*keys, *columns])))
    return shown.sort_values(keys).reset_index(drop=True)


telling = identified  # its name in released notebooks


def claims_on(tables: Tables, experiment: str) -> "Styler":
    """Styled, as a plain frame is shown with its sentences cut at 50 characters."""
    claims = tables.table("claims")
    columns = ["verdict", "measured", "criterion"]
    shown = claims[claims["experiment"] == experiment].set_index("claim")[columns]
    return shown.style.format(escape="html", na_rep="").format_index(escape="html")


def cheapest_within(cells: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """For each sweep of thresholds: the fewest exchanges whose regret is near the sweep's least."""
    rows = []
    for sweep in series(cells, "fixed_threshold"):
        extra = sweep["regret_mean"] / sweep["regret_mean"].min() - 1
        near = sweep.assign(extra_regret=extra)[~(extra > tolerance)].nsmallest(1, "exchanges_mean")
        rows.append(near.assign(most_exchanges=sweep["exchanges_mean"].max()))
    return identified(
        pd.concat(rows), "threshold", "extra_regret", "exchanges_mean", "most_exchanges"
    )


def best_within(cells: pd.DataFrame, cost: str, budget: float, most: int = 3) -> pd.DataFrame:
    """For each problem, the cells with the least regret whose mean cost is within the budget."""
    rows = [
        group[group[f"{cost}_mean"] <= budget].nsmallest(most, "regret_mean").assign(problem=title)
        for title, group in comparison_groups(cells)
    ]
    columns = ["problem", "method", "threshold", "regret_mean", f"{cost}_mean"]
    return pd.concat(rows)[columns].reset_index(drop=True)


def late_shares(curves: pd.DataFrame, after: float) -> pd.DataFrame:
    """The share of regret and exchanges that comes after that share of the pulls."""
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
    """For each sweep: the largest mean regret over the smallest."""
    rows = [
        sweep.head(1).assign(spread=sweep["regret_mean"].max() / sweep["regret_mean"].min())
        for sweep in series(cells, along)
        if len(sweep) > 1
    ]
    table = pd.concat(rows) if rows else cells.head(0).assign(spread=0.0)
    table = table.assign(**{along: np.nan}, limit=limit, within=table["spread"] <= limit)
    return identified(table, "spread", "limit", "within")


def worst_cases(runs: pd.DataFrame, along: str) -> pd.DataFrame:
    """For each method and size: the gap that hurts most, and the slope from the size before."""
    ladders = series(runs.assign(gap=runs["gap"].fillna(0)), along, "gap")
    rows = [
        worst_case_steps(each, along, 1).assign(method=each["method"].iloc[0]) for each in ladders
    ]
    return pd.concat(rows, ignore_index=True)[["method", along, "gap", "regret", "slope"]]


def exponents(worst: pd.DataFrame, along: str, limit: float) -> pd.DataFrame:
    with np.errstate(all="ignore"):
        fits = {
            name: exponent(each[along], each["regret"].to_numpy())
            for name, each in worst.groupby("method")
        }
    table = pd.DataFrame({"exponent": fits, "limit": limit})
    return table.assign(within=table["exponent"] <= limit)


def against_bound(runs: pd.DataFrame, bound: str) -> pd.DataFrame:
    """The runs of which the bound speaks: how much of it each used, and if it says anything."""
    measure, trivial = BOUNDS[bound]
    runs = runs if measure == "exchanges" else on_confidence_event(runs)
    runs = runs if bound in runs else runs.assign(**{bound: np.nan})
    runs = runs[np.isfinite(runs[bound].astype(float))]
    return runs.assign(used=runs[measure] / runs[bound], says_anything=runs[bound] < runs[trivial])


def coverages(runs: pd.DataFrame, level: float) -> pd.DataFrame:
    rows = []
    for cell in groups(audited(runs), ["cell"]):
        held = int(cell["confidence_held"].eq(True).sum())
        lower, promised = proportion(held, len(cell), level).low, 1 - cell["delta"].iloc[0]
        found = {"held": held, "of": len(cell), "lower_limit": lower, "promised": promised}
        rows.append(cell.head(1).assign(**found, shown=lower >= promised))
    table = pd.concat(rows) if rows else runs.head(0)
    return identified(table, "held", "of", "lower_limit", "promised", "shown")


def beside_published(cells: pd.DataFrame) -> pd.DataFrame:
    rows: list[list[Any]] = [
        [
            *found.iloc[0][["task", "method"]],
            each.measure,
            found.iloc[0][f"{each.measure}_mean"],
            *each[2:],
        ]
        for each, found in matches(cells)
    ]
    return pd.DataFrame(rows, columns=["task", "method", "measure", "ours", "theirs", "margin"])


def end_to_end(cells: pd.DataFrame, along: str, measure: str) -> pd.DataFrame:
    rows = [
        line.head(1).assign(last_over_first=means.iloc[-1] / (means.iloc[0] or np.nan))
        for line in series(cells.sort_values(along), along)
        for means in [line[f"{measure}_mean"]]
    ]
    return identified(pd.concat(rows), "last_over_first")


def cheapest_keeping(cells: pd.DataFrame, aim: float) -> pd.DataFrame:
    rows = []
    for title, group in comparison_groups(cells):
        gains = group["reward_mean"] - group["random_reward_mean"]
        shares = group.assign(problem=title, share=gains / gains.max())
        rows.append(shares[shares["share"] >= aim].nsmallest(1, "exchanges_mean"))
    columns = ["problem", "method", "threshold", "exchanges_mean", "share"]
    return pd.concat(rows)[columns].reset_index(drop=True)
