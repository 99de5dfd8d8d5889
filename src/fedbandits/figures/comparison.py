"""Every method's regret against its communication, on the same seeds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.comparisons import comparison_groups, on_pareto_front
from fedbandits.analysis.options import is_variant, options_of
from fedbandits.analysis.phrases import WORDS
from fedbandits.analysis.series import along_rate
from fedbandits.analysis.subjects import BLIND, CENTRAL, FEDSUPLINUCB
from fedbandits.figures.axes import band, scale
from fedbandits.figures.canvas import Canvas, finish, first_few, styled
from fedbandits.figures.costs import direction, draw_rates, saves_bits
from fedbandits.figures.palette import PROMINENT, Palette

_WIDTH = 9.0
_EXCHANGES_HEIGHT, _DATA_HEIGHT = 3.0, 1.6
_OWN, _PAPERS, _VARIANTS, _OTHERS = (
    "This study's own",
    "The paper's algorithms",
    "Their variants",
    "Other algorithms",
)


@styled
def comparison(cells: pd.DataFrame) -> Figure:
    """For each problem, regret against exchanges, and under it against the data sent."""
    cells = along_rate(cells)
    problems, note = first_few(comparison_groups(cells))
    figure, panels = _panels(len(problems))
    palette = Palette(cells, ())
    is_level = _is_level(cells)
    headings = {
        look["label"]: _heading(line.iloc[0], palette)
        for line, look in palette.lines(cells[~is_level])
    }
    prominent = _OWN if _OWN in headings.values() else _PAPERS
    bold = {label for label, heading in headings.items() if heading == prominent}
    data = "bits_sent" if saves_bits(cells) else "scalars"
    for (upper, lower), (title, problem) in zip(panels, problems, strict=True):
        curves, levels = problem[~is_level[problem.index]], problem[is_level[problem.index]]
        for panel, cost in ((upper, "exchanges"), (lower, data)):
            draw_rates(panel, curves, cost, "regret", palette)
            scale(panel, "y", WORDS["regret"], log=True, also=levels["regret_mean"])
            _emphasise(panel, bold)
            _shade_under_front(panel, problem, cost)
            _draw_levels(panel, levels, palette, is_labelled=panel is upper)
        upper.set_title(title, fontweight="bold")
    in_order = [_OWN, _PAPERS, _VARIANTS, _OTHERS]
    columns = {each: [label for label in headings if headings[label] == each] for each in in_order}
    caption = (
        f"Lower and further left is better. {direction(cells)} The shading ends at the Pareto "
        f"front.{note}"
    )
    return finish(figure, cells, caption, headings=columns)


def _panels(count: int) -> tuple[Figure, list[tuple[Axes, Axes]]]:
    """For each problem, its panels for exchanges and for data."""
    if count == 1:
        figure = Canvas(figsize=(_WIDTH, _EXCHANGES_HEIGHT + 1.4), layout="constrained")
        return figure, [tuple(figure.subplots(1, 2, width_ratios=[3, 2]))]
    heights = [_EXCHANGES_HEIGHT, _DATA_HEIGHT] * ((count + 1) // 2)
    figure = Canvas(figsize=(_WIDTH, sum(heights) + 1.4), layout="constrained")
    places = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    pairs = []
    for problem in range(count):
        row, column = divmod(problem, 2)
        upper = figure.add_subplot(places[2 * row, column])
        pairs.append((upper, figure.add_subplot(places[2 * row + 1, column])))
    return figure, pairs


def _is_level(cells: pd.DataFrame) -> pd.Series:
    """Learning alone, central learning and random play have no communication to trade."""
    is_silent = cells.groupby("method")["exchanges_mean"].transform("max") == 0
    is_level = is_silent | cells["algorithm"].isin([*CENTRAL, *BLIND])
    return is_level & (not is_level.all())


def _heading(cell: Any, palette: Palette) -> str:
    if palette.is_users(cell):
        return _OWN
    if cell["algorithm"] not in FEDSUPLINUCB:
        return _OTHERS
    return _VARIANTS if any(is_variant(*each) for each in options_of(cell).items()) else _PAPERS


def _emphasise(panel: Axes, labels: set[str]) -> None:
    for line in panel.lines:
        if line.get_label() in labels:
            line.set(**PROMINENT | {"linewidth": 2.8, "markersize": 7})
        elif labels:
            line.set(linewidth=1.1)


def _shade_under_front(panel: Axes, cells: pd.DataFrame, cost: str) -> None:
    """The region under the Pareto front."""
    front = cells[on_pareto_front(cells, cost)].sort_values(f"{cost}_mean")
    (left, right), (bottom, top) = panel.get_xlim(), panel.get_ylim()
    x = [*front[f"{cost}_mean"].clip(left, right), right]
    y = [*front["regret_mean"], front["regret_mean"].iloc[-1]]
    panel.fill_between(x, y, bottom, color="#FBF6DC", linewidth=0, zorder=0)
    panel.set(xlim=(left, right), ylim=(bottom, top))


def _draw_levels(panel: Axes, cells: pd.DataFrame, palette: Palette, is_labelled: bool) -> None:
    """Thin lines across the panel, named in its margin."""
    names = []
    for line, look in palette.lines(cells):
        for place, regret in enumerate(line["regret_mean"]):
            thin = {"color": look["color"], "linewidth": 0.8, "linestyle": (0, (2, 2)), "zorder": 1}
            band(panel, panel.get_xlim(), line.iloc[[place, place]], "regret", **thin)
            height = (panel.transScale + panel.transLimits).transform((1, regret))[1]
            names.append((height, look["label"].replace(", ", ",\n"), look["color"]))
    names = sorted(name for name in names if is_labelled and np.isfinite(name[0]))
    heights = _spread([height for height, _, _ in names], [1 + n.count("\n") for _, n, _ in names])
    for height, (_, name, colour) in zip(heights, names, strict=True):
        panel.text(
            1.02, height, name, color=colour, fontsize=8.5, va="center", transform=panel.transAxes
        )


def _spread(heights: list[float], lines: list[int], line_height: float = 0.06) -> list[float]:
    """Rising heights in a panel, moved just enough that labels of so many lines do not meet."""
    heights = list(heights)
    gaps = [line_height * (lines[n] + lines[n + 1]) / 2 for n in range(len(lines) - 1)]
    for place, gap in enumerate(gaps):
        heights[place + 1] = max(heights[place + 1], heights[place] + gap)
    if heights:
        heights[-1] = min(heights[-1], 1)
    for place, gap in reversed(list(enumerate(gaps))):
        heights[place] = min(heights[place], heights[place + 1] - gap)
    return heights
