"""Where one algorithm has less regret than another, over a grid of settings."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fedbandits.analysis.contests import like_for_like, reference_of
from fedbandits.analysis.grouping import PROBLEM
from fedbandits.analysis.phrases import describe, number, shared_setting, varying
from fedbandits.analysis.subjects import FEDLINUCB
from fedbandits.figures.canvas import WORDS, finish, first_few, grid, styled
from fedbandits.figures.palette import method_name


def _name(cell: pd.Series) -> str:
    tuned = describe(cell, ["tuned_threshold"])
    return ", ".join(filter(None, [method_name(cell), tuned]))


def _ratios(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell's mean regret over that of its contest's reference."""
    keys = varying(cells, [key for key in PROBLEM if key not in ("horizon", "gap")])
    keys += ["tuned_gap"] if varying(cells, ["tuned_gap"]) else []
    pairs = [(contest, reference_of(contest, FEDLINUCB)) for _, contest in like_for_like(cells)]
    if len({reference["arrival"] for _, reference in pairs}) > 1:
        keys.append("arrival")
    rows = [
        {
            **{key: reference[key] for key in (*keys, "horizon")},
            "setting": describe(reference, keys),
            "contender": _name(cell),
            "rival": _name(reference),
            "ratio": cell["regret_mean"] / (reference["regret_mean"] or np.nan),
        }
        for contest, reference in pairs
        for _, cell in contest.iterrows()
        if len(contest) == 1 or cell["cell"] != reference["cell"]
    ]
    return pd.DataFrame(rows).sort_values([*keys, "horizon"])


@styled
def search(cells: pd.DataFrame) -> Figure:
    """A panel a contender, a row a setting, and a column a horizon."""
    ratios = _ratios(cells)
    settings, horizons = ratios["setting"].unique(), sorted(ratios["horizon"].unique())
    contenders, note = first_few(ratios.groupby("contender"))
    figure, (panels,) = grid(1, len(contenders), height=0.8 + 0.22 * len(settings))
    figure.set_figwidth(max(9.6, 3.4 + 1.9 * len(contenders)))
    for panel, (name, own) in zip(panels, contenders, strict=True):
        ratio = own.pivot(index="setting", columns="horizon", values="ratio")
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
    caption = (
        f"Mean regret as a multiple of that of {' or '.join(ratios['rival'].unique())}: blue is "
        f"less. Setting: {shared_setting(cells)}. {cells['seeds'].min()} seeds; paired intervals "
        f"are in differences.csv.{note}"
    )
    return finish(figure, cells, caption, setting=False)
