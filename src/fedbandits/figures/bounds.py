"""Every run against its explicit bounds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.grouping import on_confidence_event
from fedbandits.figures.canvas import WORDS, finish, grid, scale, styled
from fedbandits.figures.palette import Palette

# The measure, its bound, the trivial bound, and the bound in words.
_PANELS = (
    ("regret", "regret_bound", "random_regret", "Closed-form bound on regret"),
    ("regret", "certificate", "random_regret", "Certificate (sum of the pulls' limits)"),
    ("exchanges", "exchange_bound", "horizon", "Bound on exchanges"),
)


@styled
def against_bounds(runs: pd.DataFrame) -> Figure:
    """`runs` is `Tables.distinct_runs`."""
    runs = runs.assign(method=runs["algorithm"])
    held = on_confidence_event(runs)
    drawn = []
    for columns in _PANELS:
        subject = held if columns[0] == "regret" else runs
        if columns[1] in subject and (finite := np.isfinite(subject[columns[1]])).any():
            drawn.append((subject[finite], columns))
    figure, (panels,) = grid(1, max(len(drawn), 1), height=3.2)
    palette = Palette(runs, ())
    for panel, (subject, columns) in zip(panels, drawn, strict=False):
        _draw(panel, subject, columns, palette)
    if not drawn:
        panels[0].set_axis_off()
        panels[0].set_title("No bound is proved for these algorithms.")
    caption = (
        "A point is one run, and must lie on or under the diagonal. Grey points have a vacuous "
        "bound: above one exchange a pull, or above the regret of random play."
    )
    if len(held):
        caption += " The regret panels show the runs whose confidence intervals held."
    return finish(figure, runs, caption, setting=False)


def _draw(panel: Axes, runs: pd.DataFrame, columns: tuple[str, ...], palette: Palette) -> None:
    measure, bound, trivial, words = columns
    dots: dict[str, Any] = {
        "linestyle": "none",
        "markersize": 3,
        "markeredgewidth": 0,
        "rasterized": True,
    }
    vacuous = runs[runs[bound] >= runs[trivial]]
    if len(vacuous):
        grey: dict[str, Any] = {"color": "#C4C4C4", "marker": "o", "label": "Vacuous bound"}
        panel.plot(vacuous[bound], vacuous[measure], **(grey | dots))
    for points, look in palette.lines(runs[runs[bound] < runs[trivial]]):
        panel.plot(points[bound], points[measure], **(look | dots))
    ends = [runs[bound].min(), max(runs[bound].min() * 2, runs[measure].max() * 3)]
    panel.plot(ends, ends, color="black", linewidth=0.8, label="Measured = bound")
    scale(panel, "x", words, log=True)
    scale(panel, "y", WORDS[measure], log=True)
