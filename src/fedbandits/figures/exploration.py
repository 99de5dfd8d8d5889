"""Regret at each ridge, beside the pulls that S-LUCB's layers explore."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.exploration import exploration_table
from fedbandits.analysis.settings import problems_of
from fedbandits.figures.axes import scale
from fedbandits.figures.canvas import finish, first_few, grid, styled
from fedbandits.figures.palette import Palette, Style
from fedbandits.results.phrases import WORDS, number

_PREDICTED: dict[str, Any] = {
    "label": "Predicted",
    "color": "black",
    "marker": "o",
    "markersize": 9,
    "fillstyle": "none",
    "linestyle": "none",
}


@styled
def exploration(cells: pd.DataFrame, runs: pd.DataFrame) -> Figure:
    """Draw each method's regret, and each layer's exploring pulls beside their prediction.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    runs : DataFrame
        Its runs, from `Tables.runs_of`.

    Returns
    -------
    Figure
        With a row of two panels for each problem.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = exploration(tables.cells("arrivals"), tables.runs_of("arrivals"))
    >>> figure.axes[1].get_xlabel()
    'Layer'
    """
    problems, note = first_few(problems_of(cells))
    figure, panels = grid(len(problems), 2, height=2.9)
    palette = Palette(cells, ("arrival", "fixed_threshold"))
    layers = exploration_table(runs)
    for (left, right), (title, problem) in zip(panels, problems, strict=True):
        lines = palette.lines(problem)
        _draw_regrets(left, lines)
        left.set_title(title if len(problems) > 1 else "")
        _draw_layers(right, lines, layers)
    caption = (
        "Regret, and the pulls that each layer of the slides' rule explored. The prediction is "
        "alpha_s^2 T 4^s / d^2, and is left out where the run ends before the layer is done. "
        "It is too low where it is under a few times d."
    )
    return finish(figure, cells, caption + note)


def _draw_regrets(panel: Axes, lines: list[tuple[pd.DataFrame, Style]]) -> None:
    """Draw a row for each method, with its mean regret and 95% interval.

    `lines` has each method's cells and its Matplotlib style.
    """
    for row, (line, look) in enumerate(lines):
        cell = line.iloc[0]
        marker: Style = look | {"linestyle": "none", "label": None}
        panel.plot(cell["regret_mean"], row, **marker)
        panel.hlines(row, cell["regret_low"], cell["regret_high"], color=look["color"])
        point = cell["regret_mean"], row
        panel.annotate(
            number(point[0]), point, xytext=(7, 0), textcoords="offset points", va="center"
        )
    scale(panel, "x", WORDS["regret"], log=True)
    panel.set_xlim(right=2 * panel.get_xlim()[1])  # room for the last number
    panel.set_yticks(range(len(lines)), [look["label"] for _, look in lines])
    panel.set_ylim(len(lines) - 0.5, -0.5)


def _draw_layers(
    panel: Axes, lines: list[tuple[pd.DataFrame, Style]], layers: pd.DataFrame
) -> None:
    """Plot each method's exploring pulls in each layer, beside the number that theory predicts.

    `lines` has each method's cells and style, and `layers` has a row for each cell and layer. A
    layer that the run ended too soon to finish gets no prediction.
    """
    for line, look in lines:
        rows = layers[layers["cell"].eq(line["cell"].iloc[0]) & layers["pulls"].gt(0)]
        if len(rows):
            panel.plot(rows["layer"], rows["pulls"], **look)
            finished = rows[~rows["is_cut_short"]]
            panel.plot(finished["layer"], finished["predicted"], **_PREDICTED)
    if not panel.lines:
        panel.set_axis_off()
        panel.set_title("The prediction is for the slides' rule on sphere.")
        return
    scale(panel, "y", "Exploring pulls", log=True)
    panel.set_xlabel("Layer")
    panel.locator_params(axis="x", integer=True)
