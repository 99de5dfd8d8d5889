"""Regret, or reward, against communication as the threshold moves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.contests import contests, on_pareto_front
from fedbandits.analysis.phrases import WORDS, algorithm_name, number
from fedbandits.analysis.replay import why_unranked
from fedbandits.errors import InputError, unknown
from fedbandits.figures.canvas import band, finish, first_few, grid, scale, styled, wrapped_grid
from fedbandits.figures.palette import Palette
from fedbandits.interfaces import SCALAR_BITS

_COSTS = ("exchanges", "messages", "scalars", "bits", "bits_sent")
_ALONG = "Along each line the threshold rises from right to left."


def _saves_bits(cells: pd.DataFrame) -> bool:
    return not np.allclose(cells["bits_sent_mean"], SCALAR_BITS * cells["scalars_mean"], rtol=1e-5)


def _draw_sweeps(
    panel: Axes,
    cells: pd.DataFrame,
    cost: str,
    measure: str,
    palette: Palette,
    span: pd.DataFrame | None = None,
) -> None:
    """The axis of costs has room for the cells `span`, so that several panels can share one."""
    for sweep, look in palette.lines(cells.sort_values("threshold")):
        if len(sweep) == 1:
            look |= {"linestyle": "none", "markersize": 7}
        band(panel, sweep[f"{cost}_mean"], sweep, measure, **look)
    scale(panel, "x", WORDS[cost], log=True, also=[] if span is None else span[f"{cost}_mean"])


@styled
def trade_off(cells: pd.DataFrame, cost: str | None = None) -> Figure:
    """A panel a problem, and a line for each method and arrival.

    `cost` is exchanges, messages, scalars or bits; by default bits only if some are saved.
    """
    cost = cost or ("bits" if _saves_bits(cells) else "exchanges")
    if cost not in _COSTS:
        raise InputError(f"cost: {unknown('cost', cost, _COSTS)}")
    cost = "bits_sent" if cost == "bits" else cost
    problems, note = first_few(contests(cells, by_arrival=False))
    figure, panels = wrapped_grid(len(problems))
    palette = Palette(cells)
    for panel, (title, problem) in zip(panels, problems, strict=True):
        _draw_sweeps(panel, problem, cost, "regret", palette)
        default = problem[problem["default_threshold"] & problem["threshold"].notna()]
        if len(default):
            ring: dict[str, Any] = {"markersize": 11, "fillstyle": "none", "markeredgewidth": 0.8}
            points = default[f"{cost}_mean"], default["regret_mean"]
            panel.plot(*points, "ko", label="Default threshold", **ring)
        scale(panel, "y", WORDS["regret"], log=True)
        panel.set_title(title if len(problems) > 1 else "")
    ranges = [
        f"from {number(own.min())} to {number(own.max())} for {algorithm_name(str(name))}"
        for name, own in cells.dropna(subset="threshold").groupby("algorithm")["threshold"]
    ]
    along = f"{_ALONG.removesuffix('.')}: {'; '.join(ranges)}." if ranges else ""
    return finish(figure, cells, f"Regret against communication. {along}{note}")


@styled
def comparison(cells: pd.DataFrame) -> Figure:
    """A row a problem: regret against exchanges and against data sent, with the Pareto fronts."""
    problems, note = first_few(contests(cells))
    figure, panels = grid(len(problems), 2, height=3)
    palette = Palette(cells, ())
    for row, (title, problem) in zip(panels, problems, strict=True):
        for panel, cost in zip(
            row, ("exchanges", "bits_sent" if _saves_bits(cells) else "scalars"), strict=True
        ):
            front = problem[on_pareto_front(problem, cost)].sort_values(f"{cost}_mean")
            x, y = front[f"{cost}_mean"], front["regret_mean"]
            look: dict[str, Any] = {
                "color": "#F5E9A8",
                "linewidth": 6,
                "marker": "o",
                "markersize": 11,
            }
            panel.step(x, y, where="post", label="Pareto front", zorder=0.9, **look)
            _draw_sweeps(panel, problem, cost, "regret", palette)
            scale(panel, "y", WORDS["regret"], log=True)
            panel.set_title(title)
    return finish(figure, cells, f"Every algorithm on the same seeds. {_ALONG}{note}")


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
    cells = cells.assign(**relative)
    problems, note = first_few(contests(cells))
    figure, panels = wrapped_grid(len(problems))
    palette = Palette(cells, ())
    for panel, (title, problem) in zip(panels, problems, strict=True):
        _draw_sweeps(panel, problem, "exchanges", "relative", palette, span=cells)
        panel.axhline(level, color="#777777", linewidth=0.8, zorder=1)
        panel.set(title=title if len(problems) > 1 else "", ylabel=label)
        panel.sharey(panels[0])
    panels[0].autoscale(axis="y")
    if reason := why_unranked(cells):
        note += f" These differences mean nothing: {reason}."
    return finish(figure, cells, f"Reward against communication. {_ALONG}{note}")
