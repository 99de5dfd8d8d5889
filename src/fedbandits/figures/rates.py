"""How regret and communication grow with the size of the problem."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fedbandits.figures.axes import band, scale
from fedbandits.figures.canvas import finish, first_few, grid, styled
from fedbandits.figures.palette import Palette
from fedbandits.results.grouping import PROBLEM, groups
from fedbandits.results.phrases import WORDS, describe, varying

_KEYS = ("arrival", "fixed_threshold")
_BOUND: dict[str, Any] = {"dashes": (6, 3), "marker": "_"}
_GUIDE: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": (0, (1, 2))}


def swept_size(cells: pd.DataFrame) -> str:
    """Find which size an experiment sweeps.

    At fixed pulls per client the horizon varies too, but it is the clients that are swept.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    str
        `horizon`, `dim`, `clients` or `noise`; `horizon` if none varies.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> swept_size(tables.cells("regret-dimension"))
    'dim'
    """
    fixed_rounds = (cells["horizon"] / cells["clients"]).nunique() == 1
    # The first of these that varies is the answer, then the noise, and failing all the horizon.
    order = ("clients", "dim") if fixed_rounds else ("horizon", "dim", "clients")
    return (varying(cells, (*order, "noise")) or ["horizon"])[0]


def _sweeps(cells: pd.DataFrame, along: str, *also: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Split the cells into sweeps of the size `along`, such as `dim`, as (title, cells) pairs.

    Within a sweep the horizon and the gap may vary too, as they often move with the size. The rest
    of the problem is fixed, and so are the columns `also`.
    """
    others = [*(key for key in PROBLEM if key not in (along, "horizon", "gap")), *also]
    for sweep in groups(cells.sort_values([*others, along, "gap"]), others):
        yield describe(sweep.iloc[0], varying(cells, others)), sweep


@styled
def worst_case(cells: pd.DataFrame) -> Figure:
    """Draw the largest mean regret over the gaps against a size, and regret against the gap.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    Figure
        With a row for each sweep. Its second panel is at the largest size.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = worst_case(tables.cells("regret-dimension"))
    >>> figure.axes[0].get_ylabel()
    'Largest regret over the gaps'
    """
    along = swept_size(cells)
    sweeps, note = first_few(_sweeps(cells, along))
    figure, panels = grid(len(sweeps), 2, height=3.4)
    palette = Palette(cells, _KEYS)
    for (left, right), (title, sweep) in zip(panels, sweeps, strict=True):
        largest = sweep[along].max()
        for line, look in palette.lines(sweep):
            worst = line.loc[line.groupby(along)["regret_mean"].idxmax()]
            band(left, worst[along], worst, "regret", **look)
            ladder = line[line[along] == largest]
            band(right, ladder["gap"], ladder, "regret", **look)
        sizes = np.array([sweep[along].min(), largest])
        # A guide with the slope that theory predicts starts just under the lowest line.
        start = 0.8 * min(np.asarray(line.get_ydata())[0] for line in left.lines)
        power, words = (1, "Slope 1") if along == "noise" else (0.5, "Slope 1/2")
        left.plot(sizes, start * (sizes / sizes[0]) ** power, label=words, **_GUIDE)
        scale(left, "x", WORDS[along], log=True, ticks=sweep[along])
        scale(left, "y", "Largest regret over the gaps", log=True)
        scale(right, "x", WORDS["gap"], log=True)
        scale(right, "y", f"Regret at {describe({along: largest}, [along])}", log=True)
        left.set_title(title)
        if sweep["gap"].isna().all():
            left.set_ylabel(WORDS["regret"])
            right.clear()
            right.set_axis_off()
            right.set_title("This environment has no gap.")
    return finish(figure, cells, f"Worst-case regret; each point is a separate set of runs.{note}")


@styled
def growth(cells: pd.DataFrame, runs: pd.DataFrame) -> Figure:
    """Draw exchanges and regret against a size, beside their bounds and the trivial ones.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    runs : DataFrame
        The experiment's runs, from `Tables.runs_of`.

    Returns
    -------
    Figure
        With a row for each sweep.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = growth(tables.cells("arrivals"), tables.runs_of("arrivals"))
    >>> figure.axes[0].get_ylabel()
    'Exchanges with the server'
    """
    limits = runs.reindex(columns=["cell", "exchange_bound", "regret_bound"]).groupby("cell").mean()
    cells = cells.join(limits, on="cell")
    along = swept_size(cells)
    sweeps, note = first_few(_sweeps(cells, along, "fixed_gap"))
    figure, panels = grid(len(sweeps), 2, height=3.4)
    palette = Palette(cells, _KEYS)
    for (left, right), (title, sweep) in zip(panels, sweeps, strict=True):
        # Each triple names a measure, its proved bound, and the trivial bound.
        _draw_growth(left, sweep, along, ("exchanges", "exchange_bound", "horizon"), palette)
        _draw_growth(right, sweep, along, ("regret", "regret_bound", "random_regret_mean"), palette)
        left.set_title(title)
    caption = (
        "A bound is vacuous where it lies above the trivial one: an exchange at every pull, or "
        "the regret of random play."
    )
    return finish(figure, cells, caption + note)


def _draw_growth(
    panel: Axes, sweep: pd.DataFrame, along: str, columns: tuple[str, str, str], palette: Palette
) -> None:
    """Draw a measure against the size `along`, with its proved bound and the trivial one.

    `columns` name those three, in that order.
    """
    measure, bound, trivial = columns
    for line, look in palette.lines(sweep):
        band(panel, line[along], line, measure, **look)
        if np.isfinite(line[bound]).any():
            label = f"Bound: {look['label']}"
            panel.plot(line[along], line[bound], color=look["color"], label=label, **_BOUND)
    level = sweep.groupby(along)[[trivial]].mean()
    panel.plot(level.index, level[trivial], label="Trivial bound", **_GUIDE)
    scale(panel, "x", WORDS[along], log=True, ticks=sweep[along])
    scale(panel, "y", WORDS[measure], log=True)
