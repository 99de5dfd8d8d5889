"""Lines along which a method communicates more or less."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fedbandits.errors import InputError, unknown
from fedbandits.figures.axes import band, scale
from fedbandits.figures.palette import Palette
from fedbandits.interfaces import SCALAR_BITS
from fedbandits.results.measures import COSTS
from fedbandits.results.phrases import WORDS, listed
from fedbandits.results.series import along_rate, swept_rates

_DIRECTIONS = {"threshold": "the threshold rises", "batches": "the number of batches falls"}


def saves_bits(cells: pd.DataFrame) -> bool:
    """Whether some cell sends other than 64 bits a scalar."""
    return not np.allclose(cells["bits_sent_mean"], SCALAR_BITS * cells["scalars_mean"], rtol=1e-5)


def cost_column(cells: pd.DataFrame, cost: str | None) -> str:
    """The measure of communication to show, for the unit `cost` that a user asked for.

    If that is None, it is exchanges, or bits if some method compresses its messages.
    """
    cost = cost or ("bits" if saves_bits(cells) else "exchanges")
    if cost not in COSTS:
        raise InputError(f"cost: {unknown('cost', cost, COSTS)}")
    return "bits_sent" if cost == "bits" else cost


def direction(cells: pd.DataFrame) -> str:
    """A sentence for the caption on what makes a method communicate less along its line.

    That is its threshold or its number of batches. It is '' if the cells sweep neither.
    """
    moves = [_DIRECTIONS[rate] for rate in swept_rates(cells)]
    return f"From right to left along a line, {listed(moves, 'or')}." if moves else ""


def draw_rates(
    panel: Axes,
    cells: pd.DataFrame,
    cost: str,
    measure: str,
    palette: Palette,
    span: pd.DataFrame | None = None,
) -> None:
    """Draw a measure against a cost, with a line through each method's thresholds or batches.

    The axis of costs also has room for the cells `span`, so that several panels can share it.
    """
    for line, look in palette.lines(along_rate(cells)):
        if len(line) == 1:
            look |= {"linestyle": "none", "markersize": 7}
        band(panel, line[f"{cost}_mean"], line, measure, **look)
    scale(panel, "x", WORDS[cost], log=True, also=[] if span is None else span[f"{cost}_mean"])
