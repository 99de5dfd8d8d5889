"""Numbers that others have published, and the cells that replay their settings."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from fedbandits.components.algorithms.async_linucb import AsyncLinUCB
from fedbandits.components.algorithms.linucb import LinUCB
from fedbandits.components.arrivals.uniform import UniformDraws
from fedbandits.components.environments.cube import Cube
from fedbandits.results.options import label
from fedbandits.results.subjects import FEDLINUCB, method


class Published(NamedTuple):
    cell: dict[str, Any]  # the values that a cell's columns must have
    measure: str
    mean: float
    margin: float  # how far from it ours may be


def _he_et_al_cell(algorithm: str, threshold: float | None = None) -> dict[str, Any]:
    """The column values that identify our replay of He et al.'s published run of this algorithm."""
    setting = {"task": Cube.name, "horizon": 30_000, "clients": 15, "dim": 15, "arms": 25}
    setting |= {"noise": 0.3, "arrival": UniformDraws.name, "method": method(algorithm, beta=0.5)}
    return setting | ({"threshold": threshold} if threshold else {})


# He, Wang, Min and Gu: repository uclaml/FedLinUCB, folder M-15, 20 runs. The margins are their
# standard deviations for regret, and 5% for messages.
HE_ET_AL = (
    Published(_he_et_al_cell(FEDLINUCB, 1), "regret", 92.2, 10.1),
    Published(_he_et_al_cell(FEDLINUCB, 1), "messages", 400.4, 0.05 * 400.4),
    Published(_he_et_al_cell(LinUCB.name), "regret", 60.0, 9.9),
    Published(_he_et_al_cell(AsyncLinUCB.name, 5), "regret", 112.8, 15.4),
    Published(_he_et_al_cell(AsyncLinUCB.name, 5), "messages", 705, 0.05 * 705),
)

# He, Zhou, Zhang and Gu: repository uclaml/CW-OFUL, Corruption.ipynb, 100 runs. Their notebook
# carries 1% of each printed value into the next; these have that taken out.
CW_OFUL = tuple(
    Published(
        {"task": label(Cube.name, {"flipped": flipped} if flipped else {})}
        | {"horizon": 10_000, "dim": 5, "arms": 20, "noise": 0.1}
        | {"method": method(LinUCB.name, **options)},
        "regret",
        mean,
        max(0.05 * mean, 1),
    )
    for options, means in (
        ({"beta": 1}, (9.6, 276.8, 1265.2)),
        ({"beta": 0}, (3.7, 305.8, 1401.1)),
        ({"weights": "robust", "weight_cap": 0.2, "beta": 1.5}, (21.9, 198.8, 1101.1)),
    )
    for flipped, mean in zip((0, 100, 450), means, strict=True)
)


def matches(
    table: pd.DataFrame, published: tuple[Published, ...] = (*HE_ET_AL, *CW_OFUL)
) -> Iterator[tuple[Published, pd.DataFrame]]:
    """Yield each result that others published, with the table's rows that replay its setting.

    A result whose setting the table lacks is skipped.
    """
    for number in published:
        is_match = table[list(number.cell)].eq(pd.Series(number.cell)).all(axis=1)
        if is_match.any():
            yield number, table[is_match]
