"""The result of one simulation."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, NDArray[Any]]


class Audit(NamedTuple):
    confidence_held: bool  # every interval that a decision used held its mean
    best_eliminated: bool
    pulls_over_limit: int
    certificate: float  # the sum of the pulls' limits
    worst_pull: float  # the largest regret of a pull, as a share of its limit


class Folds(NamedTuple):
    """A replay's sums in each fold of a log's rows, from which its sampling error is estimated."""

    rows: NDArray[Any]  # offered to the learner
    logged_reward: NDArray[Any]  # of the rows offered
    pulls: NDArray[Any]  # the rows that counted
    reward: NDArray[Any]  # of the rows that counted


@dataclass(frozen=True)
class Run:
    parameters: dict[str, Any]  # every value that the algorithm used
    layer_pulls: list[int]
    random_regret: float  # what uniform play would expect on the same pulls
    random_reward: float
    audit: Audit | None  # for S-LUCB on generated problems
    checkpoints: Columns = field(repr=False)
    recorded: Columns | None = field(repr=False)
    largest_weight: float | None = None  # None unless the pulls were weighted
    # The estimate from all that the server has at the end; None for a user's whole algorithm.
    theta: NDArray[Any] | None = field(default=None, repr=False)
    folds: Folds | None = field(default=None, repr=False)  # None unless the problem is a log
    # The user's channel as the run left it, so that a metric can read what it saw.
    channel: Any = field(default=None, repr=False, compare=False)
    # On any data, the sums in each fold of its rows. `stats/folds.py` names them.
    fold_sums: Columns | None = field(default=None, repr=False)

    @property
    def totals(self) -> dict[str, int | float]:
        """`pulls, regret, reward, exchanges, messages, scalars, bits`. On a log, regret is NaN."""
        last = {name: column[-1].item() for name, column in self.checkpoints.items()}
        return {"pulls": last.pop("pull"), **last}

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """Cumulative measures after `pull` pulls, at up to 200 checkpoints."""
        return _frame(self.checkpoints)

    @cached_property
    def pulls(self) -> "pd.DataFrame | None":
        """With `record_pulls`, a row a pull: client, arm, layer, and cumulative measures."""
        return None if self.recorded is None else _frame(self.recorded)


def _frame(columns: Columns) -> "pd.DataFrame":
    import pandas as pd  # slow to import, and a study's jobs never need it

    return pd.DataFrame(columns)
