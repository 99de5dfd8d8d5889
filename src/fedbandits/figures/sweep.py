"""Regret and communication against any one key."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.analysis.contests import contests
from fedbandits.analysis.labels import named_in, unnamed
from fedbandits.analysis.phrases import words_for
from fedbandits.analysis.published import matches
from fedbandits.analysis.selection import usual_measure
from fedbandits.figures.canvas import (
    PUBLISHED,
    band,
    finish,
    first_few,
    grid,
    scale,
    spans_decades,
    styled,
)
from fedbandits.figures.palette import Palette
from fedbandits.study.selecting import tuned_keys


def swept_key(cells: pd.DataFrame, otherwise: str = "horizon") -> str:
    """Of the numeric keys that the labels name, the one with the most values."""
    rows = cells.drop_duplicates(["task", "method"]).to_dict("records")
    named = {key for row in rows for label in ("task", "method") for key in named_in(row, label)}
    counts = {
        str(key): cells.groupby(["algorithm", "horizon", "clients", "dim"])[key].nunique().max()
        for key in cells.select_dtypes("number")
        if key in named - {key for row in rows for key in tuned_keys(row)}
    }
    return max(counts, key=counts.__getitem__) if max(counts.values(), default=0) > 1 else otherwise


def draw_against(panel: Axes, cells: pd.DataFrame, x: str, y: str, palette: Palette) -> None:
    """A method that does not take `x` is a level line."""
    for line, look in palette.lines(cells.sort_values(x)):
        if line[x].isna().all() and cells[x].notna().any():
            ends = cells[x].min(), cells[x].max()
            line, look = line.iloc[[0, 0]].assign(**{x: ends}), look | {"marker": ""}
        band(panel, line[x], line, y, **look)


@styled
def sweep(cells: pd.DataFrame, along: str | None = None) -> Figure:
    """A row a problem. `along` is by default the key that the experiment sweeps."""
    along = along or swept_key(cells)
    published = [(each, rows.iloc[0]) for each, rows in matches(cells)]
    cells = unnamed(cells, along)
    problems, note = first_few(contests(cells, by_arrival=False))
    has_exchanges = cells["exchanges_mean"].nunique() > 1
    figure, panels = grid(len(problems), 1 + has_exchanges, height=3.2)
    palette = Palette(cells, ("arrival", *({"tuned_threshold"} - {f"tuned_{along}"})))
    for row, (title, problem) in zip(panels, problems, strict=True):
        for panel, measure in zip(row, (usual_measure(problem), "exchanges"), strict=False):
            draw_against(panel, problem, along, measure, palette)
            for each, cell in published:
                if each.measure == measure and cell["cell"] in set(problem["cell"]):
                    panel.plot(cell[along], each.mean, **PUBLISHED)
            values = problem[along].dropna()
            scale(panel, "x", words_for(along), log=spans_decades(values, 7), ticks=values)
            scale(panel, "y", words_for(measure), log=spans_decades(problem[f"{measure}_mean"]))
        row[0].set_title(title if len(problems) > 1 else "")
    return finish(figure, cells, f"A sweep of the key {along}.{note}")
