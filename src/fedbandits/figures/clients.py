"""Regret and communication against the number of clients."""

import pandas as pd
from matplotlib.figure import Figure

from fedbandits.analysis.grouping import PROBLEM, groups
from fedbandits.analysis.phrases import WORDS, describe, number, varying
from fedbandits.figures.canvas import band, finish, first_few, grid, scale, styled
from fedbandits.figures.palette import Palette

_OTHER = [key for key in PROBLEM if key not in ("horizon", "clients", "gap")]
_PANELS = {"each": "Regret per client", "regret": "Total regret", "exchanges": WORDS["exchanges"]}


@styled
def against_clients(cells: pd.DataFrame) -> Figure:
    """A row for each sweep of M: at fixed pulls per client, or at a fixed horizon."""
    each = {f"each_{e}": cells[f"regret_{e}"] / cells["clients"] for e in ("mean", "low", "high")}
    cells = cells.assign(rounds=cells["horizon"] / cells["clients"], **each).sort_values("clients")
    sweeps, note = first_few(_sweeps(cells) or [("", cells)])
    figure, panels = grid(len(sweeps), 3)
    palette = Palette(cells, ("arrival", "tuned_threshold"))
    for row, (title, sweep) in zip(panels, sweeps, strict=True):
        for panel, (measure, label) in zip(row, _PANELS.items(), strict=True):
            for line, look in palette.lines(sweep):
                band(panel, line["clients"], line, measure, **look)
            scale(panel, "x", WORDS["clients"], log=True, ticks=sweep["clients"])
            scale(panel, "y", label, log=True)
        row[1].set_title(title)
    return finish(figure, cells, f"The effect of the number of clients.{note}")


def _sweeps(cells: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    found = []
    for fixed, words in (("rounds", "pulls per client"), ("horizon", "pulls in all")):
        for sweep in groups(cells, [fixed, *_OTHER, "tuned_gap"]):
            if sweep["clients"].nunique() > 1:
                first = sweep.iloc[0]
                parts = [
                    f"{number(first[fixed])} {words}",
                    describe(first, varying(cells, [*_OTHER, "tuned_gap"])),
                ]
                found.append((", ".join(filter(None, parts)), sweep))
    return found
