"""Every method's regret against its communication, on the same seeds."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.comparisons import comparison_groups, on_pareto_front
from fedbandits.analysis.settings import within_budget
from fedbandits.figures.axes import band, scale
from fedbandits.figures.canvas import Canvas, finish, first_few, styled
from fedbandits.figures.costs import cost_column, direction, draw_rates, saves_bits
from fedbandits.figures.palette import PROMINENT, Palette
from fedbandits.figures.style import font_size
from fedbandits.results.options import is_variant, options_of
from fedbandits.results.phrases import WORDS
from fedbandits.results.series import along_rate
from fedbandits.results.subjects import BLIND, CENTRAL, FEDSUPLINUCB

_WIDTH = 9.0
_PANEL_HEIGHT = 3.4
_USERS_METHODS = "This study's own"
_PAPERS = "The paper's algorithms"
_VARIANTS = "Their variants"
_OTHERS = "Other algorithms"


@styled
def comparison(cells: pd.DataFrame, cost: str | None = None) -> Figure:
    """Draw every method's regret against its communication, with the Pareto front.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    cost : {"exchanges", "messages", "scalars", "bits"}, optional
        By default, one setting gets a panel of exchanges and one of the data sent. Several
        get exchanges alone, or bits if some are saved.

    Returns
    -------
    Figure
        With a panel for each setting and cost.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = comparison(tables.cells("he-et-al"))
    >>> figure.axes[0].get_ylabel()
    'Regret'
    """
    cells = along_rate(cells)
    problems, note = first_few(list(comparison_groups(cells)) or [("", cells)])
    costs = [cost_column(cells, cost)]
    if cost is None and len(problems) == 1:
        costs = ["exchanges", "bits_sent" if saves_bits(cells) else "scalars"]
    shown = [(title, problem, each) for title, problem in problems for each in costs]
    figure, panels = _panels(len(shown))
    palette = Palette(cells, ())
    is_level = _is_level(cells)
    headings = {
        look["label"]: _heading(line.iloc[0], palette)
        for line, look in palette.lines(cells[~is_level])
    }
    for panel, (title, problem, unit) in zip(panels, shown, strict=True):
        curves, levels = problem[~is_level[problem.index]], problem[is_level[problem.index]]
        draw_rates(panel, curves, unit, "regret", palette)
        scale(panel, "y", WORDS["regret"], log=True, also=levels["regret_mean"])
        _emphasise(panel, headings)
        _shade_under_front(panel, problem, unit)
        _draw_levels(panel, levels, palette, is_labelled=unit == costs[-1])
        panel.set_title(title if len(problems) > 1 else "", fontweight="bold")
    in_order = [_USERS_METHODS, _PAPERS, _VARIANTS, _OTHERS]
    columns = {each: [label for label in headings if headings[label] == each] for each in in_order}
    caption = (
        f"Lower and further left is better. {direction(cells)} The shading ends at the Pareto "
        f"front.{note}"
    )
    return finish(figure, cells, caption, headings=columns)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    """A figure with so many panels, two in a row."""
    rows, columns = math.ceil(count / 2), min(count, 2)
    figure = Canvas(figsize=(_WIDTH, rows * _PANEL_HEIGHT + 1.2), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _is_level(cells: pd.DataFrame) -> pd.Series:
    """For each cell, whether it is drawn as a level line, having no communication to trade.

    Those are learning alone, central learning and random play, unless there is nothing else.
    """
    is_silent = cells.groupby("method")["exchanges_mean"].transform("max") == 0
    # Central learning and random play are baselines, whatever they count as sent.
    is_level = is_silent | cells["algorithm"].isin([*CENTRAL, *BLIND])
    return is_level & (not is_level.all())


def _heading(cell: Any, palette: Palette) -> str:
    """The legend's heading for a cell's method: the user's, the paper's, a variant, or other."""
    if palette.is_users(cell):
        return _USERS_METHODS
    if cell["algorithm"] not in FEDSUPLINUCB:
        return _OTHERS
    return _VARIANTS if any(is_variant(*each) for each in options_of(cell).items()) else _PAPERS


def _emphasise(panel: Axes, headings: dict[str, str]) -> None:
    """Thicken the lines of the user's methods or, if there are none, those of the paper's.

    `headings` has the legend's group for each line's label. Variants of the paper's are thinned.
    """
    prominent = _USERS_METHODS if _USERS_METHODS in headings.values() else _PAPERS
    for line in panel.lines:
        heading = headings.get(str(line.get_label()))
        if heading == prominent:
            line.set(**PROMINENT | {"linewidth": 2.8, "markersize": 7})
        elif heading == _VARIANTS:
            line.set(linewidth=1)


def _shade_under_front(panel: Axes, cells: pd.DataFrame, cost: str) -> None:
    """Shade the region under the Pareto front, which no cell reaches."""
    cells = within_budget(cells)
    if cells.empty:
        return
    front = cells[on_pareto_front(cells, cost)].sort_values(f"{cost}_mean")
    (left, right), (bottom, top) = panel.get_xlim(), panel.get_ylim()
    x = [*front[f"{cost}_mean"].clip(left, right), right]
    y = [*front["regret_mean"], front["regret_mean"].iloc[-1]]
    panel.fill_between(x, y, bottom, color="#FBF6DC", linewidth=0, zorder=0)
    panel.set(xlim=(left, right), ylim=(bottom, top))


def _draw_levels(panel: Axes, cells: pd.DataFrame, palette: Palette, is_labelled: bool) -> None:
    """Draw each cell's regret as a thin line across the panel, as a baseline for the curves.

    If `is_labelled`, each is named in the right margin.
    """
    names = []  # each line's height as a share of the panel, its name, and its colour
    for line, look in palette.lines(cells):
        for place, regret in enumerate(line["regret_mean"]):
            thin = {"color": look["color"], "linewidth": 0.8, "linestyle": (0, (2, 2)), "zorder": 1}
            band(panel, panel.get_xlim(), line.iloc[[place, place]], "regret", **thin)
            height = (panel.transScale + panel.transLimits).transform((1, regret))[1]
            names.append((height, look["label"].replace(", ", ",\n"), look["color"]))
    names = sorted(name for name in names if is_labelled and np.isfinite(name[0]))
    line_counts = [1 + name.count("\n") for _, name, _ in names]
    heights = _spread([height for height, _, _ in names], line_counts)
    for height, (_, name, colour) in zip(heights, names, strict=True):
        panel.text(
            1.02,
            height,
            name,
            color=colour,
            fontsize=font_size(8.5),
            va="center",
            transform=panel.transAxes,
        )


def _spread(heights: list[float], lines: list[int], line_height: float = 0.06) -> list[float]:
    """Move labels apart, just enough that they do not overlap.

    `heights` are their places in rising order, as shares of the panel. `lines` has the number of
    lines of text in each.
    """
    heights = list(heights)
    gaps = [line_height * (lines[n] + lines[n + 1]) / 2 for n in range(len(lines) - 1)]
    for place, gap in enumerate(gaps):
        heights[place + 1] = max(heights[place + 1], heights[place] + gap)
    if heights:
        heights[-1] = min(heights[-1], 1)
    for place, gap in reversed(list(enumerate(gaps))):
        heights[place] = min(heights[place], heights[place + 1] - gap)
    return heights
