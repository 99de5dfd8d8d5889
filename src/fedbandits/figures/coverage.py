"""How often every confidence interval of a run held."""

import pandas as pd
from matplotlib.figure import Figure

from fedbandits.figures.canvas import finish, grid, styled
from fedbandits.figures.palette import Palette
from fedbandits.results.grouping import PROBLEM, audited
from fedbandits.results.phrases import comma_joined, describe, shared_setting, varying
from fedbandits.stats.intervals import proportion


@styled
def coverage(runs: pd.DataFrame) -> Figure:
    """Draw the share of runs in which every confidence interval held, beside the promised share.

    Parameters
    ----------
    runs : DataFrame
        The experiment's runs, from `Tables.runs_of`.

    Returns
    -------
    Figure
        With a row for each audited cell.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = coverage(tables.runs_of("coverage"))
    >>> figure.axes[0].get_xlabel()
    'Share of runs in which every interval held'
    """
    differing = varying(runs, PROBLEM)
    palette = Palette(runs, ("arrival", "fixed_threshold"))
    rows = [
        (cell, look)
        for line, look in palette.lines(audited(runs))
        for _, cell in line.groupby("cell")
    ]
    figure, ((panel,),) = grid(1, 1, height=0.8 + 0.35 * len(rows))
    figure.set_figwidth(9.6)
    names = []
    for place, (cell, look) in enumerate(rows):
        share = proportion(int(cell["confidence_held"].eq(True).sum()), len(cell))
        names.append(comma_joined(look["label"], describe(cell.iloc[0], differing)))
        panel.hlines(place, share.low, share.high, color=look["color"])
        panel.plot(share.value, place, color=look["color"], marker=look["marker"], markersize=6)
        label = "Promised: 1 - delta" if place == 0 else None
        promise = 1 - cell["delta"].iloc[0]
        panel.vlines(promise, place - 0.5, place + 0.5, "black", "dotted", label=label)
    panel.set_yticks(range(len(rows)), names)
    panel.set(xlim=(-0.02, 1.02), xlabel="Share of runs in which every interval held")
    panel.invert_yaxis()
    panel.set_title("" if rows else "Only S-LUCB on a generated problem is audited.")
    caption = (
        f"Setting: {shared_setting(runs)}. {runs['seed'].nunique()} seeds, with 95% "
        "Clopper-Pearson intervals."
    )
    return finish(figure, runs, caption, setting=False)
