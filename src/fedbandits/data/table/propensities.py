"""The chances with which a logger pulled its arms, and what they leave for a replay."""

import re

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from fedbandits.data.records import Decisions
from fedbandits.data.table.decimals import read_numbers
from fedbandits.data.table.headers import Assignment
from fedbandits.data.table.sheet import Sheet
from fedbandits.data.wording import quoted

UNLIKELY = 1e-3  # the p-value at which the arms' counts contradict a uniform logger


def read_propensities(
    sheet: Sheet, assignment: Assignment, arms: NDArray[np.int64], decimal: str
) -> NDArray[np.float64]:
    counts = np.bincount(arms)
    if (column := assignment.roles.get("propensity")) is None:
        _note_uniform(sheet, assignment, counts)
        return np.full(len(arms), 1 / len(counts))
    values = read_numbers(sheet, column, decimal)
    if (bad := (values <= 0) | (values > 1)).any():
        row = int(bad.argmax())
        cause = "is not a propensity: a chance above 0 and at most 1."
        raise sheet.refusal(row, column, f"{column.shown(row)} {cause}")
    if np.ptp(values) == 0 and abs(values[0] * len(counts) - 1) > 0.05:
        sheet.notes.append(
            f"Warning: every propensity is {values[0]:.4g}, but a uniform choice among the "
            f"{len(counts):,} arms in this log has {1 / len(counts):.4g}."
        )
    return values


def _note_uniform(sheet: Sheet, assignment: Assignment, counts: NDArray[np.intp]) -> None:
    note = f"With no propensity column, the logger is assumed uniform: 1/{len(counts)} an arm."
    for column in assignment.features:
        if re.search(r"(?i)propens|pscore|prob(ability)?$", column.header):
            note += f" If {quoted(column.header)} holds the propensity, say so in `columns`."
    sheet.notes.append(note)
    chi_square = np.sum((counts - counts.mean()) ** 2) / counts.mean()
    if chdtrc(len(counts) - 1, chi_square) < UNLIKELY:
        sheet.notes.append(
            f"Warning: the arms' counts, from {counts.min():,} to {counts.max():,}, contradict a "
            "uniform logger. Without its propensities, the replay is biased."
        )


def describe_replay(log: Decisions) -> list[str]:
    assert log.propensities is not None
    lines = [
        f"About {_roughly(log.expected_pulls)} of the {len(log.arms):,} rows will count (the rows "
        f"times the smallest propensity, {log.propensities.min():.4g}), "
        f"with about {_roughly(log.expected_payouts)} rewards other than 0."
    ]
    if log.has_too_few_payouts:
        lines.append("That is too few to tell algorithms apart: any ranking would be chance.")
    return lines


def _roughly(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
