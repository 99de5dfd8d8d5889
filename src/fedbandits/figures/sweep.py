"""A measure and communication against any one key."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.published import matches
from fedbandits.analysis.settings import problems_of
from fedbandits.figures.axes import band, scale, spans_decades
from fedbandits.figures.canvas import PUBLISHED, finish, first_few, grid, styled
from fedbandits.figures.palette import Palette
from fedbandits.results import series
from fedbandits.results.measures import Measure, usual_measure
from fedbandits.results.phrases import noun_for, words_for
from fedbandits.results.series import swept_key

__all__ = ["draw_against", "line_keys", "sweep", "swept_key"]


def line_keys(along: str) -> tuple[str, ...]:
    """The columns that split a method into several lines, in a plot against the key `along`.

    They are the order of arrival and the threshold, less whichever is on the axis.
    """
    columns = {"arrival": "arrival", "threshold": "fixed_threshold"}
    return tuple(column for key, column in columns.items() if key != along)


def draw_against(
    panel: Axes, cells: pd.DataFrame, x: str, y: str, palette: Palette, span: pd.Series
) -> None:
    """Draw the measure `y` against the column `x`, with a line for each method.

    A method without a value of `x` is a level line, as wide as the values `span`.
    """
    for line, look in palette.lines(cells):
        if line[x].isna().all() and span.notna().any():
            if span.nunique() > 1:
                look["marker"] = ""
            if look["linestyle"] == "-":
                look["linestyle"] = (0, (4, 1.5))
            for place in range(len(line)):
                band(panel, [span.min(), span.max()], line.iloc[[place, place]], y, **look)
        else:
            band(panel, line[x], line, y, **look)


@styled
def sweep(cells: pd.DataFrame, along: str | None = None, measure: Measure | None = None) -> Figure:
    """Draw a measure and the exchanges against one key.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    along : str, optional
        The key. By default, the one that the experiment sweeps.
    measure : Measure, optional
        From `Tables.measure_of`. By default, regret.

    Returns
    -------
    Figure
        With a row for each problem.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = sweep(tables.cells("cw-oful"))
    >>> figure.axes[0].get_xlabel()
    'Pulls with flipped rewards'
    """
    along = along or swept_key(cells)
    published = [(each, rows.iloc[0]) for each, rows in matches(cells)]
    cells = series.along(cells, along).sort_values(along)
    keys = series.problem_keys(cells, along)
    problems, note = first_few(problems_of(cells, keys))
    exchanges_vary = cells.loc[cells["exchanges_mean"] > 0, "exchanges_mean"].nunique() > 1
    is_about_exchanges = measure is not None and measure.name == "exchanges"
    others = [Measure("exchanges")] if exchanges_vary and not is_about_exchanges else []
    figure, panels = grid(len(problems), 1 + len(others), height=3.2)
    palette = Palette(cells, line_keys(along))
    for row, (title, problem) in zip(panels, problems, strict=True):
        values = (problem if problem[along].notna().any() else cells)[along].dropna()
        measures = [measure or Measure(usual_measure(problem)), *others]
        for panel, shown in zip(row, measures, strict=True):
            draw_against(panel, problem, along, shown.name, palette, values)
            for each, cell in published:
                if each.measure == shown.name and cell["cell"] in set(problem["cell"]):
                    panel.plot(cell[along], each.mean, **PUBLISHED)
            scale(panel, "x", words_for(along), log=spans_decades(values, 7), ticks=values)
            scale(panel, "y", shown.heading, log=spans_decades(problem[shown.mean], 10))
        row[0].set_title(title if len(problems) > 1 else "")
    return finish(figure, cells, f"The effect of {noun_for(along)}.{note}")
