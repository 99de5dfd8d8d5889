"""The chances with which a logger pulled its arms, and what they leave for a replay."""

import re

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.records import Decisions
from fedbandits.data.table.columns.decimals import read_numbers
from fedbandits.data.table.columns.headers import Assignment
from fedbandits.data.wording import counted, quoted

_NAMES_A_PROPENSITY = re.compile(r"(?i)propens|pscore|prob(ability)?$")
# A log is expected to show every arm once it has this many rows for each.
_ROWS_TO_SHOW_AN_ARM = 10
# Rounding may move a propensity by this share of itself.
ROUNDING = 0.05
_MOST_LOST_TO_A_FLOOR = 0.2


def read_propensities(table: Assignment, arm_count: int, decimal: str) -> NDArray[np.float64]:
    """Each row's propensity. Without such a column, every arm is taken to be equally likely."""
    sheet = table.sheet
    if (column := table.roles.get("propensity")) is None:
        note = f"With no propensity column, the logger is assumed uniform: 1/{arm_count} an arm."
        for feature in table.features:
            if _NAMES_A_PROPENSITY.search(feature.header):
                note += f" If {quoted(feature.header)} holds the propensity, say so in `columns`."
        sheet.notes.append(note)
        return np.full(sheet.rows, 1 / arm_count)
    values = read_numbers(sheet, column, decimal)
    if (bad := (values <= 0) | (values > 1)).any():
        row = int(bad.argmax())
        cause = "is not a propensity: a chance above 0 and at most 1."
        raise sheet.refusal(row, column, f"{column.shown(row)} {cause}")
    chance = values.min()
    # Equal propensities imply a uniform logger, so they should be 1 / arm_count.
    if chance == values.max() and abs(chance * arm_count - 1) > ROUNDING:
        # A smaller one implies more arms, which a short log may just not have pulled.
        may_lack_arms = chance * arm_count < 1 and chance * sheet.rows < _ROWS_TO_SHOW_AN_ARM
        opening = "Some arms may be absent" if may_lack_arms else "Warning"
        sheet.notes.append(
            f"{opening}: every propensity is {chance:.4g}, but a uniform choice among the "
            f"{arm_count:,} arms in this log has {1 / arm_count:.4g}."
        )
    return values


def floor_warnings(log: Decisions) -> list[str]:
    """A warning if `min_propensity` is so high that a replay of the log is biased.

    Rows below that floor count for less than they should. The warning comes if that costs random
    play a large share of its pulls.
    """
    assert log.propensities is not None
    if log.p_min() == log.propensities.min():
        return []
    # An unbiased replay keeps `p_min` pulls for each row. This is the share of those missing.
    lost = 1 - log.expected_pulls / (len(log.arms) * log.p_min())
    if lost <= _MOST_LOST_TO_A_FLOOR:
        return []
    return [
        f"Warning: with this `min_propensity`, the replay lacks about {lost:.0%} of the pulls of "
        "random play, all on arms that the logger avoided, so it is biased. Lower it."
    ]


def describe_replay(log: Decisions) -> list[str]:
    """Lines that say how many rows of a log will count, and what `min_propensity` changes.

    A row counts as a pull only if the learner picks its logged arm. `p_min` is the least
    propensity, or `min_propensity` if that is higher.
    """
    assert log.propensities is not None
    rows = len(log.arms)
    smallest = log.propensities.min()
    below = int(np.count_nonzero(log.propensities < log.p_min()))
    reason = (
        "under random play" if below else f"the rows times the smallest propensity, {smallest:.4g}"
    )
    lines = [
        f"About {_roughly(log.expected_pulls)} of the {rows:,} rows will count ({reason}), "
        f"with about {_roughly(log.expected_payouts)} rewards other than 0."
    ]
    if log.has_too_few_payouts:
        lines.append("That is too few to tell algorithms apart: any ranking would be chance.")
    if below:
        lines.append(
            f"`min_propensity` raises p_min from {smallest:.4g} to {log.p_min():.4g}. The "
            f"{counted(below, 'row')} below it, {100 * below / rows:.3g}% of the log, always count "
            "when their arm is picked. This trades bias for rows: the logger's rarest choices "
            "weigh too little."
        )
    elif log.min_propensity:
        lines.append("`min_propensity` changes nothing in this log.")
    return lines


def _roughly(count: float) -> str:
    """An expected count as text: whole from 10 up, and otherwise to two digits."""
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
