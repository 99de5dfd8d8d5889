"""Worst-case regret against any swept key, such as a width."""

import pandas as pd
from matplotlib.figure import Figure

from fedbandits.analysis.settings import problems_of
from fedbandits.figures.axes import scale, spans_decades
from fedbandits.figures.canvas import finish, first_few, styled, wrapped_grid
from fedbandits.figures.palette import Palette
from fedbandits.figures.sweep import draw_against, line_keys
from fedbandits.results import series
from fedbandits.results.grouping import CONTENDER, PROBLEM, groups
from fedbandits.results.phrases import noun_for, words_for


def ladders_of(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Split cells or runs into groups of one method on one problem, at different gaps.

    The gap is how far apart the arms' means are. The worst case is taken over each group.
    """
    return list(groups(table, [key for key in (*PROBLEM, *CONTENDER) if key != "gap"]))


def worst_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """For each method and problem, the cell at the gap between arms that costs the most regret."""
    return pd.concat([ladder.nlargest(1, "regret_mean") for ladder in ladders_of(cells)])


@styled
def worst_sweep(cells: pd.DataFrame) -> Figure:
    """Draw the largest mean regret over a ladder of gaps, against the other key that is swept.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    Figure
        With a panel for each problem.

    Examples
    --------
    >>> import fedbandits as fb
    >>> figure = worst_sweep(fb.Tables("paper_results").cells("regret-dimension"))
    >>> figure.axes[0].get_xlabel()
    'Dimension d'
    """
    worst = worst_cells(cells).assign(gap=float("nan"), fixed_gap=float("nan"))
    along = series.swept_key(worst)
    worst = series.along(worst, along).sort_values(along)
    keys = series.problem_keys(worst, along)
    problems, note = first_few(problems_of(worst, keys))
    figure, panels = wrapped_grid(len(problems))
    palette = Palette(worst, line_keys(along))
    values = worst[along].dropna()
    for panel, (title, problem) in zip(panels, problems, strict=True):
        draw_against(panel, problem, along, "regret", palette, values)
        scale(panel, "x", words_for(along), log=spans_decades(values, 7), ticks=values)
        scale(panel, "y", "Largest regret over the gaps", log=True)
        panel.set_title(title if len(problems) > 1 else "")
    return finish(figure, worst, f"The effect of {noun_for(along)} on worst-case regret.{note}")
