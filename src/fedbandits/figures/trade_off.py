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
    """A panel a problem, and a line for each method and arrival.

    `cost` is exchanges, messages, scalars or bits; by default bits only if some are saved.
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
        f"from {number(own.min())} to {number(own.max())} for {algorithm_name(str(name))}"
        for name, own in cells.dropna(subset="threshold").groupby("algorithm")["threshold"]
    ]
    along = (
        f"{direction(cells)} Thresholds are {'; '.join(ranges)}." if ranges else direction(cells)
    )
    return finish(figure, cells, f"{measure.heading} against communication. {along}{note}")


@styled
def reward(cells: pd.DataFrame) -> Figure:
    """Reward relative to random play: as a multiple if that is positive, else as a gain."""
    if "reward_per_pull_mean" in cells:  # in a log, as if all had as many pulls
        evened = {
            e: cells[f"reward_per_pull_{e}"] * cells["horizon"] for e in ("mean", "low", "high")
        }
        cells = cells.assign(
            **{f"reward_{e}": v.fillna(cells[f"reward_{e}"]) for e, v in evened.items()}
        )
    chance, ends = cells["random_reward_mean"], ("mean", "low", "high")
    # A multiple of a reward near 0 would mean nothing.
    if (chance > 0.01 * cells["reward_mean"].abs().max()).all():
        label, level = "Reward, as a multiple of random play's", 1
        relative = {f"relative_{end}": cells[f"reward_{end}"] / chance for end in ends}
    else:
        label, level = "Reward per event above random play's", 0
        relative = {
            f"relative_{e}": (cells[f"reward_{e}"] - chance) / cells["horizon"] for e in ends
        }
    cells = along_rate(cells.assign(**relative))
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
