"""The keyword options of `Problem`'s constructors, with their types, for editors and checkers.

The constructors' docstrings say what each option means.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

# A column is named by its header. In a file without headers, it is named by its number, from 1.
Header = str | int


class GenerateOptions(TypedDict, total=False):
    """The keys of the built-in environments, arrivals and conditions."""

    gap: float | None
    rung: float | None
    rank: int | None
    leak: float | None
    participation: float | None
    flipped: int | None
    heterogeneity: float | None
    misspecification: float | None
    quiet_share: float | None
    switches: int | None


class PlayOptions(TypedDict, total=False):
    """Which rows of any data are played, and in which order."""

    arrival: str
    regroup: bool
    horizon: int | None
    seed: int


class ArrayOptions(PlayOptions, total=False):
    """The options of `Problem.from_arrays`."""

    from_share: float
    to_share: float


class _FileOptions(PlayOptions, total=False):
    ignore: Sequence[Header] | None
    header: bool | None
    reward_unit: float | None


class TableOptions(_FileOptions, total=False):
    """The options of `Problem.from_table`, besides those that its signature names."""

    scale_columns: bool | None


class _DecisionOptions(_FileOptions, total=False):
    clients: int | None
    columns: Mapping[str, Header] | None
    features: Sequence[Header] | None
    categories: Sequence[Header] | None
    missing: Literal["mean", "drop", "refuse"] | None
    components: int | None
    decimal: Literal[".", ","] | None
    time_format: str | None


class LabelOptions(_DecisionOptions, total=False):
    """The options of `Problem.from_labels`."""

    rewards: Sequence[Header] | None
    skew: float | None


class LogOptions(_DecisionOptions, total=False):
    """The options of `Problem.from_log`."""

    min_propensity: float | None
