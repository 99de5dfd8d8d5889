"""Read rewards or costs, and choose the unit in which the learner sees them."""

import numpy as np
from numpy.typing import NDArray

from fedbandits.data.table.columns.decimals import read_numbers
from fedbandits.data.table.options import Options
from fedbandits.data.table.sheet import Column, Sheet
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

# The algorithms assume rewards of size about 1. Rewards are left unscaled if the largest
# lies between these two sizes.
MIN_USUAL_SIZE = 0.25
MAX_USUAL_SIZE = 2.0
# Below fewer rows than this, a row may equal their sum by chance.
_ROWS_TO_SHOW_A_TOTAL = 5
_OUTLIER_RATIO = 100


def read_rewards(
    sheet: Sheet, column: Column, decimal: str, options: Options
) -> NDArray[np.float64]:
    """Read a column of rewards or of their means. If the table holds costs, negate them."""
    values = read_numbers(sheet, column, decimal)
    # Unlike `-values`, this turns a cost of 0 into 0.0, and not -0.0.
    return 0.0 - values if "cost" in options.columns else values


def read_arm_rewards(sheet: Sheet, columns: list[Column], decimal: str) -> NDArray[np.float64]:
    """The reward of each arm in each row. A last row of totals is refused."""
    rewards = np.column_stack([read_numbers(sheet, column, decimal) for column in columns])
    last = rewards[-1]
    above = rewards[:-1]
    if len(above) >= _ROWS_TO_SHOW_A_TOTAL:
        stands_out = (np.abs(last) > np.abs(above).max(axis=0)).any()
        if stands_out and np.allclose(last, above.sum(axis=0), rtol=1e-3, atol=0):
            raise InputError(
                f"{sheet.label}, {sheet.name_row(len(above))}: holds the sums of the rewards "
                "above it. Remove this row of totals."
            )
    return rewards


def choose_unit(sheet: Sheet, rewards: NDArray[np.float64], options: Options) -> float:
    """The number by which the learner's rewards are divided, to bring them to about size 1."""
    largest = float(max(rewards.max(), -rewards.min()))
    is_usual = largest == 0 or MIN_USUAL_SIZE <= largest <= MAX_USUAL_SIZE
    unit = float(options.reward_unit or (1 if is_usual else largest))
    if unit != 1:
        why = "as `reward_unit` says" if options.reward_unit else "the largest in size"
        sheet.notes.append(
            f"The learner sees rewards, and all else in their units, divided by {unit:.7g}, {why}. "
            "Totals stay in your units. A `reward_unit` of 1 turns this off."
        )
    if unit != 1 and not options.reward_unit:
        _warn_of_an_outlier(sheet, rewards, largest)
    return unit


def _warn_of_an_outlier(sheet: Sheet, rewards: NDArray[np.float64], largest: float) -> None:
    """Add a warning if one row has a reward that dwarfs all the others."""
    sizes = np.abs(rewards).reshape(len(rewards), -1).max(axis=1)
    is_large = sizes > largest / _OUTLIER_RATIO
    if is_large.sum() == 1 and sizes[~is_large].any():
        sheet.notes.append(
            f"Warning: one row's reward is over {_OUTLIER_RATIO} times any other, so the learner "
            "sees the rest as nearly 0. Remove it if it is a mistake, or give `reward_unit`."
        )


def describe_rewards(roles: dict[str, Column], rewards: NDArray[np.float64]) -> str:
    """A line on the range of the rewards, and on the column that they came from."""
    means = f", with their means in {quoted(roles['mean'].header)}" if "mean" in roles else ""
    line = f"Rewards run from {rewards.min():.4g} to {rewards.max():.4g}{means}."
    if "cost" in roles:
        header = quoted(roles["cost"].header)
        return f"{line} They are minus {header}: more reward is better, so the cost is minimised."
    if roles["reward"].header.casefold() != "reward":
        return (
            f"{line} They are {quoted(roles['reward'].header)}, and more reward is better. "
            "To minimise a column, name it as the `cost` in `columns`."
        )
    return line
