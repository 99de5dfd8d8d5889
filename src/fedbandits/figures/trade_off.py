"""Regret, or reward, against communication as the threshold moves."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from fedbandits.analysis.comparisons import comparison_groups
from fedbandits.analysis.ranking import why_unranked
from fedbandits.analysis.settings import problems_of
from fedbandits.figures.axes import scale, spans_decades
from fedbandits.figures.canvas import finish, first_few, styled, wrapped_grid
from fedbandits.figures.comparison import comparison
from fedbandits.figures.costs import cost_column, direction, draw_rates
from fedbandits.figures.palette import Palette
from fedbandits.results.measures import REGRET, Measure
from fedbandits.results.phrases import algorithm_name, number
from fedbandits.results.series import along_rate

__all__ = ["comparison", "reward", "trade_off"]  # released notebooks import all three from here


@styled
def trade_off(
    cells: pd.DataFrame, cost: str | None = None, measure: Measure | None = None
) -> Figure:
    """Draw a measure against communication, as each method's threshold moves.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    cost : {"exchanges", "messages", "scalars", "bits"}, optional
        By default exchanges, or bits if some method sends fewer than 64 a scalar.
    measure : Measure, optional
        From `Tables.measure_of`. By default, regret.

    Returns
    -------
    Figure
        With a panel for each problem, and a line for each method and arrival.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = trade_off(tables.cells("he-et-al"), cost="scalars")
    >>> figure.axes[0].get_xlabel()
    'Scalars sent'
    """
    cost = cost_column(cells, cost)
    measure = measure or REGRET
    cells = along_rate(cells)
    problems, note = first_few(problems_of(cells))
    figure, panels = wrapped_grid(len(problems))
    palette = Palette(cells)
    for panel, (title, problem) in zip(panels, problems, strict=True):
        draw_rates(panel, problem, cost, measure.name, palette)
        default = problem[problem["default_threshold"] & problem["threshold"].notna()]
        if len(default):
            ring: dict[str, Any] = {"markersize": 11, "fillstyle": "none", "markeredgewidth": 0.8}
            points = default[f"{cost}_mean"], default[measure.mean]
            panel.plot(*points, "ko", label="Default threshold", **ring)
        is_log = measure == REGRET or spans_decades(problem[measure.mean])
        scale(panel, "y", measure.heading, log=is_log)
        panel.set_title(title if len(problems) > 1 else "")
    ranges = [
        f"from {number(tried.min())} to {number(tried.max())} for {algorithm_name(str(name))}"
        for name, tried in cells.dropna(subset="threshold").groupby("algorithm")["threshold"]
    ]
    along = (
        f"{direction(cells)} Thresholds are {'; '.join(ranges)}." if ranges else direction(cells)
    )
    return finish(figure, cells, f"{measure.heading} against communication. {along}{note}")


@styled
def reward(cells: pd.DataFrame) -> Figure:
    """Draw reward against exchanges, relative to random play.

    It is a multiple of random play's reward if that is clearly positive, and otherwise a gain.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    Figure
        With a panel for each setting.

    Examples
    --------
    >>> import fedbandits as fb
    >>> figure = reward(fb.Tables("paper_results/movielens").cells("personal"))
    >>> figure.axes[0].get_ylabel()
    "Reward, as a multiple of random play's"
    """
    cells, label, level = _relative_to_random_play(cells)
    cells = along_rate(cells)
    problems, note = first_few(comparison_groups(cells))
    figure, panels = wrapped_grid(len(problems))
    palette = Palette(cells, ())
    for panel, (title, problem) in zip(panels, problems, strict=True):
        draw_rates(panel, problem, "exchanges", "relative", palette, span=cells)
        panel.axhline(level, color="#777777", linewidth=0.8, zorder=1)
        panel.set(title=title if len(problems) > 1 else "", ylabel=label)
        panel.sharey(panels[0])
    panels[0].autoscale(axis="y")
    if reason := why_unranked(cells.to_dict("records")):
        note += f" These differences mean nothing: {reason}."
    return finish(figure, cells, f"Reward against communication. {direction(cells)}{note}")


def _relative_to_random_play(cells: pd.DataFrame) -> tuple[pd.DataFrame, str, int]:
    """Add the measure `relative`: reward as a multiple of random play's, or else as a gain over it.

    Returns the cells, the axis's label, and where random play lies on that axis (1 or 0).
    """
    rewards = {end: cells[f"reward_{end}"] for end in ("mean", "low", "high")}
    if "reward_per_pull_mean" in cells:  # on a log, as if all had as many pulls
        rewards = {
            end: (cells[f"reward_per_pull_{end}"] * cells["horizon"]).fillna(total)
            for end, total in rewards.items()
        }
    chance = cells["random_reward_mean"]
    # A multiple of a reward near 0 would mean nothing.
    if (chance > 0.01 * rewards["mean"].abs().max()).all():
        multiples = {f"relative_{end}": total / chance for end, total in rewards.items()}
        return cells.assign(**multiples), "Reward, as a multiple of random play's", 1
    gains = {
        f"relative_{end}": (total - chance) / cells["horizon"] for end, total in rewards.items()
    }
    return cells.assign(**gains), "Reward per event above random play's", 0
