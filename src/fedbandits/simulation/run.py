"""The result of one simulation."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fedbandits.deferred import Floats

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, NDArray[Any]]


def equal_values(left: object, right: object) -> bool:
    """Like `==`, but it looks inside arrays, dicts and tuples, and NaN equals NaN."""
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return np.array_equal(left, right, equal_nan=left.dtype.kind == right.dtype.kind == "f")
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return False
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal_values(left[k], right[k]) for k in left)
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return len(left) == len(right) and all(map(equal_values, left, right))
    are_both_nan = left != left and right != right
    return bool(left == right or are_both_nan)


def equal_fields(self: Any, other: Any) -> bool:
    """An `__eq__` for a dataclass that holds arrays, which compares it by `equal_values`."""
    if other.__class__ is not self.__class__:
        return False
    names = [declared.name for declared in fields(self) if declared.compare]
    return all(equal_values(getattr(self, name), getattr(other, name)) for name in names)


class Audit(NamedTuple):
    """How S-LUCB's decisions in one run compare with the true means, which it never sees.

    Attributes
    ----------
    confidence_held : bool
        Whether every confidence interval that a decision used held its arm's mean.
    best_eliminated : bool
        Whether the best arm was ever screened out.
    pulls_over_limit : int
        How many pulls had more regret than their layer's limit, which is proved while the
        intervals hold.
    certificate : float
        The sum of the pulls' limits.
    worst_pull : float
        The largest regret of a pull, as a share of its limit.

    Examples
    --------
    >>> import fedbandits as fb
    >>> run = fb.simulate(fb.Problem.generate(horizon=1000, clients=4, dim=3, arms=5))
    >>> run.audit.confidence_held, run.totals["regret"] <= run.audit.certificate
    (True, True)
    """

    confidence_held: bool
    best_eliminated: bool
    pulls_over_limit: int
    certificate: float
    worst_pull: float


class Folds(NamedTuple):
    """A replay's sums in each fold of a log's rows, from which its sampling error is estimated."""

    rows: Floats  # offered to the learner
    logged_reward: Floats  # of the rows offered
    pulls: Floats  # the rows that counted
    reward: Floats  # of the rows that counted

    def __eq__(self, other: object) -> bool:
        return equal_values(self, other)

    def __ne__(self, other: object) -> bool:
        return not equal_values(self, other)


@dataclass(frozen=True, eq=False)
class Run:
    """The result of `simulate`. Two runs are equal if all but their channels are.

    Attributes
    ----------
    totals : dict
        The final `pulls`, `regret`, `reward`, `exchanges`, `messages`, `scalars` and `bits`.
    curve : DataFrame
        The same measures at up to 200 checkpoints. `checkpoints` has its columns as arrays.
    pulls : DataFrame or None
        With `record_pulls`, a row for every pull. `recorded` has its columns as arrays.
    parameters : dict
        Every value that the algorithm used, with the defaults filled in.
    layer_pulls : list of int
        How many pulls were added to each layer.
    random_regret, random_reward : float
        What uniformly random play would expect on the same pulls.
    audit : Audit or None
        For S-LUCB on a generated problem, its decisions checked against the true means.
    largest_weight : float or None
        The largest weight of a pull, if the pulls were weighted.
    theta : ndarray or None
        The estimate from all that a built-in server has at the end, in the rewards' units.
    folds : Folds or None
        On a log, the sums from which `replay_interval` estimates the sampling error.
    fold_sums : dict or None
        On any data, the sums of each measure in each fold of the rows.
    channel : Channel or None
        Your channel as the run left it, so that a metric can read what it saw.

    Examples
    --------
    >>> import fedbandits as fb
    >>> problem = fb.Problem.generate(horizon=1000, clients=4, dim=3, arms=5)
    >>> run = fb.simulate(problem, "fedlinucb")
    >>> list(run.totals)
    ['pulls', 'regret', 'reward', 'exchanges', 'messages', 'scalars', 'bits']
    >>> run == fb.simulate(problem, "fedlinucb")
    True
    """

    parameters: dict[str, Any]
    layer_pulls: list[int]
    random_regret: float
    random_reward: float
    audit: Audit | None
    checkpoints: Columns = field(repr=False)
    recorded: Columns | None = field(repr=False)
    largest_weight: float | None = None
    theta: Floats | None = field(default=None, repr=False)
    folds: Folds | None = field(default=None, repr=False)
    channel: Any = field(default=None, repr=False, compare=False)  # of the user's own class
    fold_sums: Columns | None = field(default=None, repr=False)

    __eq__ = equal_fields

    @property
    def totals(self) -> dict[str, int | float]:
        """The final value of each measure. On a log, the regret is NaN."""
        last = {name: column[-1].item() for name, column in self.checkpoints.items()}
        return {"pulls": last.pop("pull"), **last}

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """Cumulative measures after `pull` pulls, at up to 200 checkpoints."""
        return _frame(self.checkpoints)

    @cached_property
    def pulls(self) -> "pd.DataFrame | None":
        """With `record_pulls`, each pull's client, arm and layer, and the cumulative measures."""
        return None if self.recorded is None else _frame(self.recorded)


def _frame(columns: Columns) -> "pd.DataFrame":
    """The columns as a pandas DataFrame."""
    import pandas as pd  # slow to import, and a study's jobs never need it

    return pd.DataFrame(columns)
