"""Whether to federate at all: each problem's best sharing against its best learning alone."""

import pandas as pd

from fedbandits.analysis.contests import contests
from fedbandits.analysis.grouping import by_seed
from fedbandits.analysis.intervals import mean_interval
from fedbandits.analysis.phrases import contender, number, with_interval
from fedbandits.analysis.subjects import ALONE
from fedbandits.analysis.tables import Tables


def federation_answers(tables: Tables, experiment: str) -> list[str]:
    """For each generated problem on which LinUCB clients also learnt alone."""
    cells = tables.cells(experiment)
    cells, answers = cells[cells["data"].isna()], []
    regret = by_seed(tables.runs_of(experiment), "cell", "regret")
    for title, contest in contests(cells) if len(cells) else ():
        ranked = contest.sort_values(["regret_mean", "cell"])
        alone, sharing = ranked[ranked["algorithm"] == ALONE], ranked[ranked["exchanges_mean"] > 0]
        if len(alone) and len(sharing):
            answers.append(_answer(title, alone.iloc[0], sharing.iloc[0], regret))
    return answers


def _answer(title: str, alone: pd.Series, sharing: pd.Series, regret: pd.DataFrame) -> str:
    saved = mean_interval(regret[alone["cell"]] - regret[sharing["cell"]])
    # One seed gives no interval, and is then taken at its word.
    advice = "federate" if saved.value > 0 and not saved.low <= 0 else "do not federate"
    return (
        f"{title}: {advice}. LinUCB clients that never talk have regret "
        f"{number(alone['regret_mean'])}, and the best that communicates on these seeds, "
        f"{contender(sharing)}, has {number(sharing['regret_mean'])}: a saving of "
        f"{with_interval(*saved)}."
    )
