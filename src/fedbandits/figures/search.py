"""Where one algorithm has less regret than another, over a grid of settings."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fedbandits.analysis.labels import describe, number, shared_setting, varying
from fedbandits.analysis.tables import PROBLEM
from fedbandits.figures.canvas import WORDS, finish, grid, styled
from fedbandits.figures.palette import method_name


@styled
def search(cells: pd.DataFrame) -> Figure:
    """Each method's mean regret over FedLinUCB's (or the first method's): a row a setting."""
    keys = varying(cells, [k for k in (*PROBLEM, "tuned_threshold") if k not in ("horizon", "gap")])
    cells = cells.sort_values([*keys, "horizon"])
    cells = cells.assign(setting=[describe(row, keys) for _, row in cells.iterrows()])
    regret = {
        str(method): group.pivot_table("regret_mean", "setting", "horizon", sort=False)
        for method, group in cells.groupby("method")
    }
    rival = "fedlinucb" if "fedlinucb" in regret else next(iter(regret))
    methods = [method for method in regret if method != rival] or [rival]
    figure, (panels,) = grid(1, len(methods), height=0.8 + 0.26 * len(regret[rival]))
    for panel, method in zip(panels, methods, strict=True):
        ratio = regret[method].reindex_like(regret[rival]) / regret[rival]
        sns.heatmap(
            np.log10(ratio.where(np.isfinite(ratio) & (ratio > 0))),
            annot=ratio.map(lambda value: number(value, 2 if value < 10 else 3)),
            fmt="",
            cmap="RdBu_r",
            vmin=-2,
            vmax=2,
            cbar=False,
            linewidths=1,
            xticklabels=[number(float(horizon)) for horizon in ratio.columns],
            yticklabels=panel is panels[0],
            ax=panel,
        )
        panel.set(title=method_name(method), xlabel=WORDS["horizon"], ylabel="")
        panel.tick_params(length=0, labelrotation=0)
        panel.grid(False)
    caption = (
        f"Mean regret as a multiple of {method_name(rival)}'s: under 1 (blue) is less. "
        f"Setting: {shared_setting(cells)}. {cells['seeds'].min()} seeds; paired intervals are in "
        "differences.csv."
    )
    return finish(figure, cells, caption, setting=False)
