"""The cells that a user picks for a figure or a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fedbandits.errors import InputError, unknown
from fedbandits.study.selecting import selects

Methods = Sequence[str] | Mapping[str, str]


def matching(cells: pd.DataFrame, selector: str, flag: str = "methods") -> pd.DataFrame:
    """A method as the tables spell it; or an algorithm, with any of its values."""
    if (exact := cells["method"] == selector).any():
        return cells[exact]
    found = cells[[selects(selector, row) for row in cells.to_dict("records")]]
    if found.empty:
        raise InputError(f"{flag}: {unknown('method', selector, cells['method'].unique())}")
    return found


def picked(cells: pd.DataFrame, methods: Methods, where: Mapping[str, Any]) -> pd.DataFrame:
    """With the columns `pick`, the place of a row's selector, and `given_label`."""
    for key, value in where.items():
        if key not in cells:
            raise InputError(
                f"where: {unknown('key', key, cells.columns[: list(cells).index('seeds')])}"
            )
        has_it = [
            selects(f"{row['algorithm']} {key}={value}", row) for row in cells.to_dict("records")
        ]
        if not any(has_it):
            valid = {
                f"{each:g}" if isinstance(each, float) else str(each)
                for each in cells[key].dropna()
            }
            raise InputError(f"where: {unknown(key, value, valid)}")
        cells = cells[
            cells[key].isna().to_numpy() | has_it
        ]  # a cell that does not take the key stays
    labels = methods if isinstance(methods, Mapping) else dict.fromkeys(methods, "")
    parts = [
        matching(cells, selector).assign(pick=place, given_label=label)
        for place, (selector, label) in enumerate(labels.items())
    ]
    return (
        pd.concat(parts).drop_duplicates("cell") if parts else cells.assign(pick=0, given_label="")
    )


def usual_measure(cells: pd.DataFrame) -> str:
    return "regret" if cells["regret_mean"].notna().any() else "reward_per_pull"
