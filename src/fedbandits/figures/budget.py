"""Each method's result within a budget, against the communication that it used."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.comparisons import comparison_groups
from fedbandits.analysis.settings import has_budget, within_budget
from fedbandits.figures.axes import band, scale, spans_decades
from fedbandits.figures.canvas import finish, first_few, styled, wrapped_grid
from fedbandits.figures.costs import cost_column
from fedbandits.figures.palette import Palette, Style
from fedbandits.results.measures import Measure, usual_measure
from fedbandits.results.options import unnamed
from fedbandits.results.phrases import WORDS, comma_joined, rate_words

_BUDGET_LINE: Style = {"color": "#777777", "linewidth": 0.8, "linestyle": ":", "zorder": 1}


@styled
def budget(cells: pd.DataFrame, measure: Measure | None = None) -> Figure:
    """Draw a measure against communication, for methods that were held to a budget.

    With several budgets each method is a line. With one, each is a row, best first. A method that
    never communicates is a line across the panel. Cells over their budget are left out.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    measure : Measure, optional
        From `Tables.measure_of`. By default regret, or on a log reward a pull.

    Returns
    -------
    Figure
        With a panel for each setting, apart from the budget.

    Examples
    --------
    >>> import fedbandits as fb
    >>> figure = budget(fb.Tables("paper_results").cells("he-et-al"))
    >>> figure.axes[0].get_xlabel()
    'Regret'
    """
    measure = measure or Measure(usual_measure(cells))
    budgeted = cells.dropna(subset="budget_unit")
    cost = cost_column(cells, budgeted["budget_unit"].iloc[0] if len(budgeted) else None)
    limits = sorted(budgeted["budget"].unique())
    shown = within_budget(unnamed(cells, "budget") if has_budget(cells) else cells)
    if shown.empty:
        return finish(wrapped_grid(1)[0], cells, "No method could meet the budget.")
    # With its unit blanked the budget splits no settings, so all budgets share a panel.
    settings, note = first_few(comparison_groups(shown.assign(budget_unit=None)))
    figure, panels = wrapped_grid(len(settings))
    palette = Palette(shown, ())
    for panel, (title, setting) in zip(panels, settings, strict=True):
        if len(limits) > 1:
            _draw_lines(panel, setting, measure, cost, limits, palette)
        else:
            _draw_rows(panel, setting, measure, cost, palette, names_rows=len(settings) == 1)
        panel.set_title(title if len(settings) > 1 else "")
    if len(limits) > 1:
        caption = f"{measure.heading} against the communication used. Dotted lines are the budgets."
    else:
        caption = f"{measure.heading} of each method, best first, and the communication it used."
    return finish(figure, cells, caption + note)


def _draw_lines(
    panel: Axes,
    cells: pd.DataFrame,
    measure: Measure,
    cost: str,
    limits: list[float],
    palette: Palette,
) -> None:
    """Draw the measure against the communication used (`cost`), with a line for each method.

    A method that never communicates is a level line. Dotted lines mark the budgets, `limits`.
    """
    spent = cells.loc[cells[f"{cost}_mean"] > 0, f"{cost}_mean"]
    ends = [min([*spent, *limits]), max([*spent, *limits])]
    for line, look in palette.lines(cells.sort_values(["budget", f"{cost}_mean"])):
        if len(line) == 1 and line[f"{cost}_mean"].iloc[0] == 0:
            level = look | {"marker": "", "linestyle": (0, (4, 1.5))}
            band(panel, ends, line.iloc[[0, 0]], measure.name, **level)
        else:
            band(panel, line[f"{cost}_mean"], line, measure.name, **look)
    scale(panel, "x", WORDS[cost], log=True, ticks=limits, also=limits)
    scale(panel, "y", measure.heading, log=spans_decades(cells[measure.mean], 3))
    for limit in limits:
        panel.axvline(limit, **_BUDGET_LINE)


def _draw_rows(
    panel: Axes,
    cells: pd.DataFrame,
    measure: Measure,
    cost: str,
    palette: Palette,
    names_rows: bool,
) -> None:
    """Draw a row for each cell, best first: its mean and interval, and what it sent (`cost`).

    With `names_rows`, the methods are named on the left. Otherwise the legend names them.
    """
    rows = [(cell, look) for line, look in palette.lines(cells) for cell in line.to_dict("records")]
    rows.sort(key=lambda row: row[0][measure.mean], reverse=measure.more_is_better)
    uses = []
    for place, (cell, look) in enumerate(rows):
        mean, low, high = (cell[f"{measure.name}_{end}"] for end in ("mean", "low", "high"))
        panel.hlines(place, low, high, color=look["color"])
        label = None if names_rows else look["label"]
        point: Style = look | {"linestyle": "none", "markersize": 7, "label": label}
        panel.plot(mean, place, **point)
        if cell[f"{cost}_mean"] == 0:
            panel.axvline(mean, color=look["color"], linewidth=0.8, linestyle=(0, (4, 1.5)))
        use = f"{cell[f'{cost}_mean']:,.0f} {cost.removesuffix('_sent')}"
        uses.append(comma_joined(use, rate_words(cell) if names_rows else ""))
    places = range(len(rows))
    panel.set_yticks(places, [look["label"] if names_rows else "" for _, look in rows])
    panel.secondary_yaxis("right").set_yticks(places, uses)
    panel.set(ylim=(len(rows) - 0.5, -0.5), xlabel=measure.heading)
