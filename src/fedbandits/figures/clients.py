"""Regret and communication against the number of clients."""

import pandas as pd
from matplotlib.figure import Figure

from fedbandits.figures.axes import band, scale
from fedbandits.figures.canvas import finish, first_few, grid, styled
from fedbandits.figures.palette import Palette
from fedbandits.results.phrases import WORDS
from fedbandits.results.series import client_sweeps

_PANELS = {
    "per_client": "Regret per client",
    "regret": "Total regret",
    "exchanges": WORDS["exchanges"],
}


@styled
def against_clients(cells: pd.DataFrame) -> Figure:
    """Draw regret and exchanges against the number of clients.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    Figure
        With a row for each sweep: at fixed pulls per client, or at a fixed horizon.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = against_clients(tables.cells("he-et-al"))
    >>> figure.axes[0].get_ylabel()
    'Regret per client'
    """
    for end in ("mean", "low", "high"):
        cells = cells.assign(**{f"per_client_{end}": cells[f"regret_{end}"] / cells["clients"]})
    cells = cells.sort_values("clients")
    sweeps, note = first_few(list(client_sweeps(cells)) or [("", cells)])
    figure, panels = grid(len(sweeps), 3)
    palette = Palette(cells, ("arrival", "fixed_threshold"))
    for row, (title, sweep) in zip(panels, sweeps, strict=True):
        for panel, (measure, label) in zip(row, _PANELS.items(), strict=True):
            for line, look in palette.lines(sweep):
                band(panel, line["clients"], line, measure, **look)
            scale(panel, "x", WORDS["clients"], log=True, ticks=sweep["clients"])
            scale(panel, "y", label, log=True)
        row[1].set_title(title)
    return finish(figure, cells, f"The effect of the number of clients.{note}")
