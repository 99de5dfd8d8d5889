"""Where one algorithm has less regret than another, over a grid of settings."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fedbandits.analysis.comparisons import regret_ratios
from fedbandits.figures.canvas import finish, first_few, grid, styled
from fedbandits.results.phrases import (
    WORDS,
    number,
    shared_setting,
)


@styled
def search(cells: pd.DataFrame) -> Figure:
    """Draw each method's regret as a multiple of its rival's, over a grid of settings.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.

    Returns
    -------
    Figure
        With a panel for each method, a row for each setting, and a column for each horizon.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> figure = search(tables.cells("he-et-al"))
    >>> figure.axes[0].get_xlabel()
    'Horizon T (pulls)'
    """
    ratios = regret_ratios(cells)
    settings, horizons = ratios["setting"].unique(), sorted(ratios["horizon"].unique())
    contenders, note = first_few(ratios.groupby("contender"))
    figure, (panels,) = grid(1, len(contenders), height=0.8 + 0.22 * len(settings))
    figure.set_figwidth(max(9.6, 3.4 + 1.9 * len(contenders)))
    for panel, (name, rows) in zip(panels, contenders, strict=True):
        ratio = rows.pivot(index="setting", columns="horizon", values="ratio")
        ratio = ratio.reindex(index=settings, columns=horizons)
        sns.heatmap(
            np.log10(ratio.clip(lower=1e-9)),
            annot=ratio.map(lambda value: number(value, 2 if value < 10 else 3)),
            fmt="",
            cmap="RdBu_r",
            vmin=-2,
            vmax=2,
            cbar=False,
            linewidths=1,
            xticklabels=[number(horizon) for horizon in horizons],
            yticklabels=panel is panels[0],
            ax=panel,
        )
        panel.set(title=str(name).replace(", ", "\n"), xlabel=WORDS["horizon"], ylabel="")
        panel.tick_params(length=0, labelrotation=0)
        panel.grid(False)
    if "fixed_gap" in ratios:
        note += " A row that names no gap has its problem's default."
    caption = (
        f"Mean regret as a multiple of the matching rival's ({'; '.join(ratios['rival'].unique())}"
        f"): blue is less. Setting: {shared_setting(cells)}. {cells['seeds'].min()} seeds; paired "
        f"intervals are in differences.csv.{note}"
    )
    return finish(figure, cells, caption, setting=False)
