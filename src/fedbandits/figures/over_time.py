"""Regret and communication as a run goes on."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.published import matches
from fedbandits.analysis.settings import problems_of
from fedbandits.figures.axes import band, scale, spans_decades
from fedbandits.figures.canvas import PUBLISHED, finish, first_few, grid, styled
from fedbandits.figures.palette import Palette
from fedbandits.results.phrases import WORDS

_KEYS = ("arrival", "fixed_threshold")


def _draw_curves(panel: Axes, curves: pd.DataFrame, measure: str, palette: Palette) -> None:
    """Draw each method's measure over time in one panel, with any published value.

    A published value is another paper's result in the same setting, drawn as a ring at the end.
    """
    lines = palette.lines(curves)
    for place, (curve, look) in enumerate(lines):
        # Staggered markers keep lines that coincide apart.
        step = max(1, len(curve) // 5)
        every = (step * (place + 1) // (len(lines) + 1), step)
        band(panel, curve["pull"], curve, measure, markevery=every, **look)
    for published, rows in matches(curves):
        # Their logs count messages, of which an exchange has two.
        in_messages = published.measure == "messages"
        factor = 0.5 if in_messages else 1
        if measure == ("exchanges" if in_messages else published.measure):
            panel.plot(rows["pull"].max(), published.mean * factor, **PUBLISHED)
    finals = [curve[f"{measure}_mean"].iloc[-1] for curve, _ in lines]
    scale(panel, "x", WORDS["pull"])
    scale(panel, "y", WORDS[measure], log=spans_decades(finals))


@styled
def over_time(curves: pd.DataFrame) -> Figure:
    """Draw regret, exchanges and scalars as the runs go on.

    Parameters
    ----------
    curves : DataFrame
        An experiment's curves, from `Tables.curves`.

    Returns
    -------
    Figure
        With a row for each problem.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = over_time(tables.curves("he-et-al"))
    >>> figure.axes[0].get_ylabel()
    'Regret'
    """
    problems, note = first_few(problems_of(curves))
    figure, panels = grid(len(problems), 3, height=3)
    palette = Palette(curves, _KEYS)
    for row, (title, problem) in zip(panels, problems, strict=True):
        for panel, measure in zip(row, ("regret", "exchanges", "scalars"), strict=True):
            _draw_curves(panel, problem, measure, palette)
        row[1].set_title(title if len(problems) > 1 else "")
    return finish(figure, curves, f"Cumulative regret and communication.{note}")


@styled
def constants(curves: pd.DataFrame, runs: pd.DataFrame) -> Figure:
    """Draw regret over time, beside the share of the pulls that each layer took.

    Parameters
    ----------
    curves : DataFrame
        An experiment's curves, from `Tables.curves`.
    runs : DataFrame
        The experiment's runs, from `Tables.runs_of`.

    Returns
    -------
    Figure
        With a row for each problem.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = constants(tables.curves("constants"), tables.runs_of("constants"))
    >>> figure.axes[0].get_ylabel()
    'Regret'
    """
    problems, note = first_few(problems_of(curves))
    figure, panels = grid(len(problems), 2, height=3.2)
    palette = Palette(curves, _KEYS)
    for (left, right), (title, problem) in zip(panels, problems, strict=True):
        _draw_curves(left, problem, "regret", palette)
        left.set_title(title if len(problems) > 1 else "")
        for curve, look in palette.lines(problem):
            texts = runs.loc[runs["cell"] == curve["cell"].iloc[0], "layer_pulls"].astype(str)
            pulls = np.array([text.split() for text in texts], float).mean(axis=0)
            if len(pulls) > 1:
                right.plot(100 * pulls / curve["horizon"].iloc[0], **look)
        scale(right, "y", "Share of the pulls (%)")
        right.set_xlabel("Layer")
        right.locator_params(axis="x", integer=True)
    caption = "Regret over time, and the layers that the pulls went to."
    return finish(figure, curves, f"{caption} The slides' constants have noise scale 1.{note}")
