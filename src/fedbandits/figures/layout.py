"""Work out what a figure for a paper shows, and refuse what cannot be drawn."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.colors import is_color_like

from fedbandits.analysis.settings import (
    fewest_that_identify,
    problems_of,
)
from fedbandits.errors import InputError, unknown
from fedbandits.registry.keys import MEASURES
from fedbandits.results import series
from fedbandits.results.measures import usual_measure
from fedbandits.results.selection import Methods, matching, picked, restricted

MOST_PANELS = 6


class Layout(NamedTuple):
    """What a figure for a paper shows."""

    cells: pd.DataFrame  # each method as one series, in order along it
    x: str
    y: str
    along: str  # the key that a line follows, which is `x` unless that is a measure
    panels: list[tuple[str, list[str]]]  # each one's title and cells


def layout(
    cells: pd.DataFrame,
    measures: Sequence[str],
    x: str | None,
    y: str | None,
    methods: Methods,
    where: Mapping[str, Any],
    colours: Mapping[str, str],
) -> Layout:
    """Choose the cells, axes and panels of a figure for a paper, or refuse what cannot be drawn.

    `x` and `y` name the axes, or are None for the defaults. `methods` and `where` select the
    cells, and `measures` are the names of the results that can be plotted.

    `cells` are an experiment's rows of the summary. Only whether a result is blank matters, so the
    plan can call this before any run.
    """
    cells = _coloured(picked(restricted(cells, where), methods), colours)
    x = x or _usual_x(cells)
    y = y or usual_measure(cells)
    _check_axes(cells, measures, x, y)
    along = x  # the key that changes along a line; if `x` is a measure, it is whatever is swept
    if x in measures and series.swept_rates(cells):
        along = "threshold"
        cells = series.along_rate(cells)
    elif x != "pull":
        along = series.swept_key(cells, "threshold") if x in measures else x
        cells = series.along(cells, along).sort_values(along, kind="stable")
    keys = series.problem_keys(cells, None if x == "pull" else along)
    problems = list(problems_of(cells, keys))
    if len(problems) > MOST_PANELS:
        differing = [key.removeprefix("fixed_") for key in fewest_that_identify(cells, keys)]
        raise InputError(
            f"where: these are {len(problems)} problems, which differ in {', '.join(differing)}, "
            f"and a figure has at most {MOST_PANELS} panels; keep fewer"
        )
    panels = [(title if len(problems) > 1 else "", list(each["cell"])) for title, each in problems]
    return Layout(cells, x, y, along, panels)


def _usual_x(cells: pd.DataFrame) -> str:
    """The default x axis: exchanges if thresholds are swept, else the swept key, else the pulls."""
    return "exchanges" if series.swept_rates(cells) else series.swept_key(cells, "pull")


def _check_axes(cells: pd.DataFrame, measures: Sequence[str], x: str, y: str) -> None:
    """Raise `InputError` unless the cells have values for both axes."""
    measured = [name for name in measures if cells[f"{name}_mean"].notna().any()]
    # In the summary, the study's keys are the columns from `algorithm` up to `task`.
    columns = cells.columns[list(cells).index("algorithm") : list(cells).index("task")]
    keys = [key for key in columns if cells[key].notna().any()]
    for name, given, valid in (("x", x, [*keys, *measured, "pull"]), ("y", y, measured)):
        if given in measures and given not in valid:
            raise InputError(f"{name}: none of these cells has a value of {given}")
        if given not in valid:
            raise InputError(f"{name}: {unknown('axis', given, valid)}")
    if x == "pull" and y not in (*MEASURES, "bits_sent"):
        raise InputError(f"x: {y} is measured only at the end of a run, so it has no curve")


def _coloured(cells: pd.DataFrame, colours: Mapping[str, str]) -> pd.DataFrame:
    """The cells with the column `given_colour`. `colours` are by label, or else by method."""
    if not isinstance(colours, Mapping):
        raise InputError("colours: give each method's, as in {'fedlinucb': 'red'}")
    cells = cells.assign(given_colour="")
    for name, colour in colours.items():
        if not isinstance(colour, str) or not is_color_like(colour):
            raise InputError(
                f"colours: {colour!r} is no colour; give a name such as 'red', or '#0072B2'"
            )
        rows = cells[cells["given_label"] == name]
        rows = rows if len(rows) else matching(cells, name, "colours")
        cells.loc[rows.index, "given_colour"] = colour
    return cells
