"""How many pulls each layer of S-LUCB explores on `sphere`: the prediction, and the runs."""

import numpy as np
import pandas as pd

from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.key import Size
from fedbandits.deferred import Floats
from fedbandits.results.grouping import groups
from fedbandits.results.phrases import number
from fedbandits.results.subjects import FEDSUPLINUCB, MAIN_TASK

COLUMNS = ["cell", "layer", "pulls", "predicted", "is_cut_short"]


def rule_of(run: pd.Series) -> SLUCB:
    """Rebuild the S-LUCB rule that a row of runs.csv played, in order to read its constants."""
    T, M, d, K = (int(run[name]) for name in ("horizon", "clients", "dim", "arms"))
    values = {key.name: run[key.name] for key in SLUCB.keys if pd.notna(run.get(key.name))}
    return SLUCB(Size(T, M, d, K, run["noise"]), values)


def layer_pulls(runs: pd.DataFrame) -> Floats:
    """How many pulls went into each layer, with a row for each run and a column for each layer."""
    return np.array([text.split() for text in runs["layer_pulls"].astype(str)], float)


def predicted_pulls(rule: SLUCB) -> Floats:
    """Predict how many pulls S-LUCB spends exploring in each layer but the last.

    Layer `s` explores until every arm's width, `alpha_s |x|`, is below its target `wbar_s`. After
    `n` evenly spread pulls, `|x|^2` is about `d / n` for a unit context. So that takes `n = d
    (alpha_s / wbar_s)^2` pulls, which is `alpha_s^2 T 4^s / d^2`.
    """
    alpha, wbar, *_ = rule.constants()
    return np.asarray(rule.size.dim * (np.array(alpha) / np.array(wbar))[:-1] ** 2)


def with_slides_rule(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs of FedSupLinUCB exactly as the slides give it, unweighted, on `sphere`.

    Only for those can the number of exploring pulls be predicted.
    """
    has_usual_parts = runs.reindex(columns=["rule", "protocol"]).isna().all(axis=1)
    is_plain = has_usual_parts & runs["explore"].eq("widest") & runs["weights"].eq("uniform")
    return runs[runs["algorithm"].isin(FEDSUPLINUCB) & runs["task"].eq(MAIN_TASK) & is_plain]


def exploration_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell and each layer that explores: its mean pulls, and the prediction.

    `is_cut_short` marks a layer that is predicted not to finish within nine tenths of the horizon.
    """
    rows = []
    for cell in groups(with_slides_rule(runs), ["cell"]):
        first = cell.iloc[0]
        predicted = predicted_pulls(rule_of(first))
        is_cut_short = np.cumsum(predicted) > 0.9 * first["horizon"]
        for layer, pulls in enumerate(layer_pulls(cell).mean(axis=0)[:-1]):
            rows.append([first["cell"], layer, pulls, predicted[layer], is_cut_short[layer]])
    return pd.DataFrame(rows, columns=COLUMNS)


def exploration_cause(runs: pd.DataFrame) -> str:
    """Explain FedSupLinUCB's high regret in a failed claim by the share of pulls that explore.

    It describes the first cell that plays the slides' rule. The text is empty if there is none, or
    if under a tenth of its pulls explore.
    """
    if (runs := with_slides_rule(runs)).empty:
        return ""
    first = runs.iloc[0]
    exploring = layer_pulls(runs[runs["cell"] == first["cell"]]).mean(axis=0)[:-1]
    if (share := exploring.sum() / first["horizon"]) < 0.1:
        return ""
    rule = rule_of(first)
    s = int(exploring.argmax())
    alpha, from_ridge = rule.plain_alphas()[s], rule.ridge**0.5
    return (
        f"{share:.0%} of its pulls explore, taking the widest arm whatever its estimate. Layer s "
        f"explores about alpha_s^2 T 4^s / d^2 times, and alpha_{s} is {number(alpha)}: "
        f"{number(from_ridge)} from the ridge, and {number(alpha - from_ridge, 2)} from the "
        "assumed noise."
    )
