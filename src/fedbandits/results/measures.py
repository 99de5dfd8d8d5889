"""The measure that an experiment, a figure or a table is about."""

from typing import NamedTuple

import pandas as pd

from fedbandits.registry.keys import REWARDS
from fedbandits.results.phrases import capitalised, noun_for, words_for

# The measures of communication.
COSTS = ("exchanges", "messages", "scalars", "bits", "bits_sent")


class Measure(NamedTuple):
    """A column of results, with its name in words and the direction that is better."""

    name: str  # its column
    label: str = ""  # the study's own words for it
    maximise: bool = False
    minimise: bool = False  # for a reward of which the study wants the least

    @property
    def more_is_better(self) -> bool:
        """Whether higher is better: by default only for a reward, unless the study says."""
        return self.maximise or (self.name in REWARDS and not self.minimise)

    @property
    def mean(self) -> str:
        """The name of the summary's column that has this measure's mean, such as `regret_mean`."""
        return f"{self.name}_mean"

    @property
    def noun(self) -> str:
        """The measure's name for the middle of a sentence: the study's label, or else ours."""
        return self.label or noun_for(self.name)

    @property
    def heading(self) -> str:
        """The measure's name for an axis or a column's heading: the study's label, or else ours."""
        return capitalised(self.label) if self.label else words_for(self.name)


REGRET = Measure("regret")


def usual_measure(cells: pd.DataFrame) -> str:
    """The measure to draw by default: regret, or on a log, where that is unknown, reward a pull."""
    return "regret" if cells["regret_mean"].notna().any() else "reward_per_pull"
