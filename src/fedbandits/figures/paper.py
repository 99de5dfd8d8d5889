"""A figure for a paper: the user's methods and axes, at a journal's size."""

import math
import textwrap
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.settings import has_budget
from fedbandits.errors import InputError, unknown
from fedbandits.figures.axes import REACHES_ZERO, band, scale, spans_decades
from fedbandits.figures.canvas import Canvas, column_count, setting_of
from fedbandits.figures.layout import Layout, layout
from fedbandits.figures.mathematics import check_mathematics, wrapped
from fedbandits.figures.output import save
from fedbandits.figures.palette import Palette
from fedbandits.figures.style import drawing_style, font_size, user_parameters, user_style
from fedbandits.figures.sweep import draw_against, line_keys
from fedbandits.results.measures import Measure
from fedbandits.results.options import PART_KEYS
from fedbandits.results.phrases import algorithm_name, exact, words_for
from fedbandits.results.selection import Methods
from fedbandits.results.tables import Tables

INCHES = {"column": 3.25, "page": 6.75}
_SCALES = ("linear", "log")
_SMALL: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "lines.markersize": 4,
    "lines.linewidth": 1.1,
    "legend.fontsize": 7,
    "legend.columnspacing": 1,
    "legend.handlelength": 3,
    "legend.borderpad": 0.1,
}


class Appearance(NamedTuple):
    """The arguments of `figure` that change how it looks, and not what it shows."""

    size: str
    xlabel: str | None
    ylabel: str | None
    xscale: str | None
    yscale: str | None
    math: bool

    def check(self, plan: Layout) -> None:
        """Raise `InputError` for a choice that this layout cannot be drawn with."""
        if self.size not in INCHES:
            raise InputError(f"size: {unknown('size', self.size, INCHES)}")
        for name, given in (("xscale", self.xscale), ("yscale", self.yscale)):
            if given not in (None, *_SCALES):
                raise InputError(f"{name}: {unknown('scale', given, _SCALES)}")
        if self.xscale == "log" and _categories(plan):
            raise InputError(f"xscale: {plan.x} has names and not numbers, so it cannot be log")
        labels = [("methods", label) for label in plan.cells["given_label"].unique()]
        for place, text in [("xlabel", self.xlabel), ("ylabel", self.ylabel), *labels]:
            if self.math and text:
                check_mathematics(place, text)


def figure(
    results: str | Path,
    experiment: str,
    *,
    x: str | None = None,
    y: str | None = None,
    methods: Methods | None = (),
    where: Mapping[str, Any] | None = None,
    size: str = "column",
    caption: bool = False,
    output: str | Path | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    colours: Mapping[str, str] | None = None,
    math: bool = False,
    style: str | Path | None = None,
) -> Figure:
    """Draw a figure for a paper from a finished study.

    Parameters
    ----------
    results : str or Path
        The study's results, such as `results/mine`.
    experiment : str
        The experiment's name.
    x : str, optional
        A key, a parameter, a measure, `budget`, or `pull` for curves over time. By default, what
        the experiment sweeps.
    y : str, optional
        A measure or a metric. By default the experiment's measure, or else regret.
    methods : str, list of str or dict, optional
        The methods in order, such as `"fedlinucb width=0.3"`, or a dict from each to its label.
        By default, all.
    where : dict, optional
        Keeps the cells that have each key's value, or one of a list of values.
    size : {"column", "page"}
        3.25 or 6.75 inches wide.
    caption : bool
        Whether to write the setting under the figure.
    output : str or Path, optional
        A .pdf, .svg or .png file to write.
    xlabel, ylabel : str, optional
        The words on the axes.
    xscale, yscale : {"linear", "log"}, optional
        By default, whichever suits the values.
    colours : dict, optional
        From a method, or its label, to a colour that Matplotlib knows.
    math : bool
        Whether `$...$` in a label is mathematics.
    style : str or Path, optional
        A `.mplstyle` file with your own fonts and sizes.

    Returns
    -------
    matplotlib.figure.Figure
        With a panel for each problem.

    Examples
    --------
    >>> import fedbandits as fb
    >>> drawn = fb.figure("paper_results", "he-et-al", x="pull", methods=["fedlinucb"])
    >>> drawn.axes[0].get_ylabel()
    'Regret'
    """
    tables = Tables(results)
    main_measure = tables.measure_of(experiment)
    y = y or (main_measure.name if main_measure else None)
    cells = tables.cells(experiment)
    plan = layout(cells, tables.measures, x, y, methods or (), where or {}, colours or {})
    appearance = Appearance(size, xlabel, ylabel, xscale, yscale, math)
    appearance.check(plan)
    if plan.x == "pull":
        plan = plan._replace(cells=_curves(tables, experiment, plan.cells))
    measure = tables.measure(plan.y, experiment)
    _warn_of_cells_over_budget(plan.cells)
    with user_style(style), drawing_style(_SMALL):
        drawn = _draw(plan, measure, appearance)
        if caption:
            _add_caption(drawn, setting_of(plan.cells))
        if inches := user_parameters().get("figure.figsize"):
            drawn.set_size_inches(inches)
    if output is not None:
        save(drawn, output)
    return drawn


def _warn_of_cells_over_budget(cells: pd.DataFrame) -> None:
    """Warn of the cells that are not drawn for being over budget, as there may be no caption."""
    over = cells[cells["over_budget"]].drop_duplicates("cell").to_dict("records")
    if over:
        names = [f"{algorithm_name(cell['algorithm'])} at {exact(cell['budget'])}" for cell in over]
        warnings.warn(f"not drawn, as unable to meet the budget: {', '.join(names)}", stacklevel=3)


def _curves(tables: Tables, experiment: str, cells: pd.DataFrame) -> pd.DataFrame:
    """The curves over time of these cells, with the user's order, labels and colours."""
    curves = tables.curves(experiment).merge(cells[["cell", "pick", "given_label", "given_colour"]])
    if set(curves["cell"]) != set(cells["cell"]):
        raise InputError(
            f"x: {tables.folder} lacks the curves of {experiment}; choose another axis"
        )
    return curves


def _x_heading(plan: Layout) -> str:
    """The label of the x axis: its key or measure in words, and for a budget also its unit."""
    if plan.x == "budget" and has_budget(plan.cells):
        return f"Budget ({plan.cells['budget_unit'].dropna().iloc[0]})"
    return words_for(plan.x)


def _x_column(plan: Layout) -> str:
    """The column of the cells to plot on the x axis.

    If `x` is the key that varies along each line, that is its own column. Otherwise `x` is a
    measure, and it is the column of its means.
    """
    return plan.x if plan.along == plan.x else f"{plan.x}_mean"


def _categories(plan: Layout) -> list[Any]:
    """The values on the x axis if they are names, or an empty list if they are numbers.

    They are in the order of the user's list of methods (`pick`).
    """
    if plan.x == "pull":
        return []
    values = plan.cells.sort_values("pick", kind="stable")[_x_column(plan)].dropna()
    is_numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    return [] if is_numeric else list(values.unique())


def _draw(plan: Layout, measure: Measure, appearance: Appearance) -> Figure:
    """Draw a figure for a paper as `plan` lays it out: a panel for each problem, and a legend."""
    count = len(plan.panels)
    is_column = appearance.size == "column"
    columns = 1 if is_column else column_count(count)
    rows = math.ceil(count / columns)
    height = 2.1 if is_column or columns > 1 else 2.9
    width = user_parameters().get("figure.figsize", [INCHES[appearance.size]])[0]
    drawn = Canvas(figsize=(width, rows * height), layout="constrained")
    palette = Palette(plan.cells, line_keys(plan.along))
    for place, (title, cells) in enumerate(plan.panels):
        panel = drawn.add_subplot(rows, columns, place + 1)
        shown = plan.cells[plan.cells["cell"].isin(cells)]
        if categories := _categories(plan):
            _draw_categories(panel, shown, plan, categories, palette)
        else:
            _draw_numbers(panel, shown, plan, palette, appearance.xscale)
        ends = shown.groupby("cell")[measure.mean].last()
        is_log = appearance.yscale == "log" if appearance.yscale else spans_decades(ends, 10)
        scale(panel, "y", measure.heading, log=is_log, insist=appearance.yscale == "log")
        for axis, label in ((panel.xaxis, appearance.xlabel), (panel.yaxis, appearance.ylabel)):
            if label is not None:
                axis.set_label_text(label, parse_math=appearance.math)
        panel.set_title(textwrap.fill(title, 36 if is_column else 80 // columns))
    _add_legend(drawn, set(plan.cells["given_label"]) - {""} if appearance.math else set())
    return drawn


def _draw_numbers(
    panel: Axes, cells: pd.DataFrame, plan: Layout, palette: Palette, xscale: str | None
) -> None:
    """Draw one panel of a figure whose x axis is numeric, with a line for each method.

    `plan` says what is on the axes. `xscale` is "log", "linear", or None for whichever suits.
    """
    x = _x_column(plan)
    values = (cells if cells[x].notna().any() else plan.cells)[x].dropna()
    if x == "pull":
        for line, look in palette.lines(cells):
            band(panel, line[x], line, plan.y, markevery=0.2, **look)
    else:
        draw_against(panel, cells, x, plan.y, palette, values)
    suits_log = x != "pull" and spans_decades(values, factor=7)
    is_log = xscale == "log" if xscale else suits_log
    is_swept_key = x == plan.x and x != "pull"
    ticks = values if is_swept_key else None
    scale(panel, "x", _x_heading(plan), log=is_log, ticks=ticks, insist=xscale == "log")
    if x == "pull" and not is_log:
        panel.xaxis.set_major_locator(ticker.MaxNLocator(5))


def _draw_categories(
    panel: Axes, cells: pd.DataFrame, plan: Layout, categories: list[Any], palette: Palette
) -> None:
    """Draw one panel's points above named categories, whose names slant if they are long."""
    places = {each: place for place, each in enumerate(categories)}
    cells = cells.assign(x_place=cells[plan.x].map(places)).sort_values("x_place")
    span = pd.Series([-0.3, len(categories) - 0.7])  # level lines reach just past both ends
    draw_against(panel, cells, "x_place", plan.y, palette, span)
    is_named = plan.x in ("algorithm", *PART_KEYS)
    names = [algorithm_name(each) if is_named else exact(each) for each in categories]
    panel.set_xticks(range(len(names)), names)
    characters_that_fit = 11 * panel.get_position().width * INCHES["column"]  # 11 an inch
    if max(map(len, names)) * len(names) > characters_that_fit:
        for name in panel.get_xticklabels():
            name.set(rotation=30, ha="right", rotation_mode="anchor")
    panel.set(xlim=(-0.4, len(categories) - 0.6), xlabel=words_for(plan.x))


def _fitted(drawn: Figure, make: Callable[[int], Artist], choices: range) -> None:
    """Add a legend or caption that fits the figure's width, and make the figure taller for it.

    `make` adds one for a choice, such as a number of columns. The first choice that fits is kept,
    or else the last.
    """
    for choice in choices:
        artist = make(choice)
        box = artist.get_window_extent()
        if box.width < drawn.bbox.width - 0.1 * drawn.dpi or choice == choices[-1]:
            drawn.set_figheight(drawn.get_figheight() + box.height / drawn.dpi)
            return
        if artist in drawn.legends:
            artist.remove()


def _add_legend(drawn: Figure, with_math: set[str]) -> None:
    """Add one legend for all panels. In the labels `with_math`, `$...$` is mathematics."""
    entries: dict[str, Artist] = {
        str(line.get_label()): line for panel in drawn.axes for line in panel.lines
    }
    for panel in drawn.axes:
        for bars in panel.collections:
            if bars.get_label() == REACHES_ZERO:
                entries[REACHES_ZERO] = bars
    has_math = [label.startswith(tuple(with_math)) for label in entries]
    widest = int(drawn.get_figwidth() * 15)  # in characters, at 15 an inch

    def legend(choice: int) -> Artist:
        """Add one attempt at the figure's legend, so that the caller can see whether it fits.

        A positive `choice` is its number of columns. From 0 down it has one column, and wraps
        its labels 4 characters sooner at each step.
        """
        width = widest + 4 * min(choice, 0)
        columns = min(max(choice, 1), len(entries))
        blanks = ["-"] * len(entries)  # Matplotlib would leave out a label that starts with `_`
        added = drawn.legend(entries.values(), blanks, loc="outside upper center", ncols=columns)
        for text, label, is_math in zip(added.texts, entries, has_math, strict=True):
            text.set(text=wrapped(label, width, is_math), parse_math=is_math)
        return added

    # Try five columns down to one, and then ever shorter lines.
    _fitted(drawn, legend, range(5, -8, -1))


def _add_caption(drawn: Figure, text: str) -> None:
    """Write the text under the panels, in lines as long as fit."""
    size = font_size(7, usual=_SMALL["font.size"])

    def caption(characters: int) -> Artist:
        """Write the caption under the figure, wrapped to lines of so many characters."""
        return drawn.supxlabel(textwrap.fill(text, characters), fontsize=size, color="#444444")

    longest = int(drawn.get_figwidth() * 20)  # in characters; no more than 20 fit in an inch
    _fitted(drawn, caption, range(longest, 15, -4))
