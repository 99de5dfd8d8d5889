"""When federating pays: personal models, fixed schedules, privacy and elimination."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from fedbandits.analysis.claims.registry import (
    BELOW_ZERO,
    TIGHTENED,
    Estimates,
    Finding,
    claim,
    judged,
    together,
)
from fedbandits.results.grouping import PROBLEM, groups
from fedbandits.results.subjects import ALONE, ASYNC, FEDLINUCB
from fedbandits.stats.intervals import mean_interval, ratio, ratio_interval

GROUP = "When federating pays"
BATCHED = "batched_linucb"
_AFTER_TRIALS = "This criterion was set after trial runs of a separate implementation."
Values = dict[str, Any]  # columns and values that pick out one cell; None stands for a blank

_ALONE = {"algorithm": ALONE}
_PERSONAL = {"algorithm": FEDLINUCB, "personal": True}
_SHARED = {"algorithm": FEDLINUCB, "personal": False}
_TRIGGERED = {"method": FEDLINUCB, "fixed_threshold": 10}
_LENIENT = {"algorithm": ASYNC, "explore": "lenient", "fixed_threshold": 10}


def _where(runs: pd.DataFrame, values: Values) -> pd.DataFrame:
    """The runs whose columns have these values. None matches a blank, or a missing column."""
    columns = runs.reindex(columns=list(values))
    matches = [
        columns[key].isna() if value is None else columns[key].eq(value)
        for key, value in values.items()
    ]
    return runs[pd.concat(matches, axis=1).all(axis=1)]


def _pairs(
    runs: pd.DataFrame, first: Values, second: Values, measure: str
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Pair two cells by seed, on each problem that has both. `first` and `second` select them.

    Each is a dict of column values. This yields the first cell's runs, and a table of the measure
    with a row for each seed and a column for each cell.
    """
    for problem in groups(runs, (*PROBLEM, "arrival")):
        cells = [_where(problem, first), _where(problem, second)]
        if all(cell["cell"].nunique() == 1 for cell in cells):
            columns = [cell.set_index("seed")[measure] for cell in cells]
            yield cells[0], pd.concat(columns, axis=1, join="inner")


def _ratios(
    runs: pd.DataFrame, first: Values, second: Values, measure: str = "regret"
) -> Estimates:
    """The ratio of two cells' means of a measure, with its interval, on each problem with both.

    `first` and `second` are the column values that select the cells. Each ratio comes after the
    first cell's runs.
    """
    pairs = _pairs(runs, first, second, measure)
    return [(cell, ratio_interval(both, ratio)) for cell, both in pairs]


def _differences(
    runs: pd.DataFrame, first: Values, second: Values, measure: str = "regret"
) -> Estimates:
    """The paired difference in a measure between two cells, on each problem that has both.

    `first` and `second` are the column values that select the cells. Each difference comes after
    the first cell's runs.
    """
    pairs = _pairs(runs, first, second, measure)
    return [(cell, mean_interval(both.iloc[:, 0] - both.iloc[:, 1])) for cell, both in pairs]


def _less_regret(runs: pd.DataFrame, first: Values, second: Values, than: str) -> Finding | None:
    """Judge whether one cell has less regret than another, on each problem that has both.

    `first` and `second` are the column values that select them, and `than` names the second in the
    verdict's text.
    """
    parts = _differences(runs, first, second)
    return judged(f"its regret less that of {than} is", parts, most=BELOW_ZERO)


@claim(
    "personal-is-safe",
    GROUP,
    "personal",
    "At every heterogeneity, personal clients have at most 1.4 times the regret of the better of "
    "sharing and learning alone.",
    f"The ratio of mean regrets is at most 1.4, against each of the two. {_AFTER_TRIALS}",
)
def personal_is_safe(runs: pd.DataFrame) -> Finding | None:
    parts = []
    for problem in groups(runs, (*PROBLEM, "arrival")):
        both = _ratios(problem, _PERSONAL, _SHARED) + _ratios(problem, _PERSONAL, _ALONE)
        if len(both) == 2:
            parts.append(max(both, key=lambda part: (part[1].high, part[1].value)))
    return judged("the ratio to the better of the two is", parts, most=1.4)


@claim(
    "personal-beats-both",
    GROUP,
    "personal",
    "At a heterogeneity of 0.3, personal clients have less regret than both sharing and learning "
    "alone.",
    f"Both paired differences are below 0. {_AFTER_TRIALS}",
)
def personal_beats_both(runs: pd.DataFrame) -> Finding | None:
    runs = _where(runs, {"heterogeneity": 0.3})
    return together(
        _less_regret(runs, _PERSONAL, _SHARED, "sharing"),
        _less_regret(runs, _PERSONAL, _ALONE, "learning alone"),
    )


@claim(
    "schedule-wins-on-sphere",
    GROUP,
    "comparison",
    "On random contexts and at default widths, LinUCB in 8 fixed batches has less regret than "
    "FedLinUCB at a threshold of 10, with no more exchanges.",
    f"The paired difference is below 0 in regret, and at most 0 in exchanges. {_AFTER_TRIALS}",
)
def schedule_wins(runs: pd.DataFrame) -> Finding | None:
    runs = _where(runs, {"environment": "sphere"})
    scheduled = {"algorithm": BATCHED, "batches": 8}
    exchanges = _differences(runs, scheduled, _TRIGGERED, "exchanges")
    return together(
        _less_regret(runs, scheduled, _TRIGGERED, "FedLinUCB"),
        judged("the difference in exchanges is", exchanges, most=0),
    )


@claim(
    "triggers-win-on-drifting",
    GROUP,
    "comparison",
    "On drifting contexts and at default widths, FedLinUCB and lenient FedSupLinUCB at a threshold "
    "of 10 beat learning alone, and have under a fifth of the regret of LinUCB in 16 fixed "
    "batches.",
    "Both ratios of mean regrets are at most 0.2, and both paired differences from learning alone "
    f"are below 0. {_AFTER_TRIALS} {TIGHTENED}",
)
def triggers_win(runs: pd.DataFrame) -> Finding | None:
    runs = _where(runs, {"environment": "drifting"})
    against_schedule = partial(_ratios, runs, second={"algorithm": BATCHED, "batches": 16})
    # Learning alone beats that schedule too, so beating it does not show that a trigger helps.
    return together(
        judged("FedLinUCB's ratio is", against_schedule(_TRIGGERED), most=0.2),
        _less_regret(runs, _TRIGGERED, _ALONE, "learning alone"),
        judged("FedSupLinUCB's ratio is", against_schedule(_LENIENT), most=0.2),
        _less_regret(runs, _LENIENT, _ALONE, "learning alone"),
    )


@claim(
    "private-beats-alone",
    GROUP,
    "privacy",
    "With many clients in few dimensions, private sharing at an epsilon of 10 has less regret "
    "than learning alone.",
    f"The paired difference is below 0. {_AFTER_TRIALS}",
)
def private_beats_alone(runs: pd.DataFrame) -> Finding | None:
    private = {"algorithm": BATCHED, "privacy_epsilon": 10}
    return _less_regret(runs, private, _ALONE, "learning alone")


@claim(
    "elimination-is-cheap",
    GROUP,
    "elimination",
    "On fixed arms with little noise, phased elimination has less regret than DisLinUCB, and "
    "sends under a hundredth of its scalars.",
    "The paired difference in regret is below 0, and the ratio of mean scalars is at most 0.01. "
    f"{_AFTER_TRIALS}",
)
def elimination_is_cheap(runs: pd.DataFrame) -> Finding | None:
    eliminating = {"algorithm": "phased_elimination"}
    rival = {"algorithm": "dislinucb", "personal": False, "fixed_threshold": None}
    scalars = _ratios(runs, eliminating, rival, "scalars")
    return together(
        _less_regret(runs, eliminating, rival, "DisLinUCB"),
        judged("the ratio of scalars is", scalars, most=0.01),
    )
