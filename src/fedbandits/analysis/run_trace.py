"""Sum up one run as its steps go by, in memory that does not grow with the horizon."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.problems.problem import Problem
from fedbandits.results.selection import matching, restricted
from fedbandits.results.tables import Tables
from fedbandits.simulation.steps import Step

BINS = 200
COSTLIEST = 10
_MOST_CLIENTS_ASKED = 200  # for their estimates, each of which takes a solve
_MOST_CELLS_LISTED = 12


class CostlyPull(NamedTuple):
    """One pull, beside the best arm that was on offer."""

    regret: float
    pull: int
    client: int
    layer: int
    arm: int
    mean: float
    best_arm: int


class RunTrace:
    """A run's measures in each of `BINS` stretches of its pulls. Nothing here is cumulative."""

    def __init__(self, problem: Problem) -> None:
        """Start empty totals for the charts of one run, whose pulls are cut into equal stretches.

        Each measure is summed by client or by layer within each stretch, so memory does not grow
        with the horizon.
        """
        self.theta = problem.theta
        # On a log the horizon is only expected, so the last stretch takes any further pulls.
        self.bin_size = math.ceil(problem.horizon / BINS)
        self.bins = math.ceil(problem.horizon / self.bin_size)
        self.pulls = 0
        # By client and stretch.
        self.client_pulls = np.zeros((problem.clients, self.bins))
        self.regret = np.zeros_like(self.client_pulls)
        self.reward = np.zeros_like(self.client_pulls)
        self.messages = np.zeros_like(self.client_pulls)  # to or from that client
        self.lost = np.zeros_like(self.client_pulls)
        # By layer, and then by stretch.
        self.layer_pulls: dict[int, Floats] = defaultdict(lambda: np.zeros(self.bins))
        self.layer_regret: dict[int, Floats] = defaultdict(lambda: np.zeros(self.bins))
        # By pull: the distance of each client's estimate from theta, with a column for each layer.
        self.errors: dict[int, Floats] = {}
        self.lost_messages = 0
        self._costliest: list[CostlyPull] = []

    def add(self, step: Step) -> None:
        """Add one pull's regret, reward and messages to the totals for its stretch of the run.

        It also keeps the pulls with the most regret. At the end of each stretch, and at each power
        of two, it measures how far the clients' estimates are from the true model.
        """
        stretch = min(self.pulls // self.bin_size, self.bins - 1)
        self.pulls += 1
        self.client_pulls[step.client, stretch] += 1
        self.regret[step.client, stretch] += step.regret
        self.reward[step.client, stretch] += step.reward
        self.layer_pulls[step.layer][stretch] += 1
        self.layer_regret[step.layer][stretch] += step.regret
        for message, has_arrived in step.messages:
            clients = [client for client in {message.sender, message.to} if client is not None]
            self.messages[clients, stretch] += 1
            self.lost[clients, stretch] += not has_arrived
            self.lost_messages += not has_arrived
        if step.regret > 0:
            self._rank(step)
        if self.pulls % self.bin_size == 0 or self.pulls.bit_count() == 1:
            self._measure_estimates(step)

    def _rank(self, step: Step) -> None:
        """Keep this pull if its regret is among the `COSTLIEST` highest so far."""
        if len(self._costliest) == COSTLIEST and step.regret <= self._costliest[0].regret:
            return
        mean = float(step.means[step.arm])
        best = int(np.argmax(step.means))
        pull = CostlyPull(step.regret, step.pull, step.client, step.layer, step.arm, mean, best)
        heapq.heappush(self._costliest, pull)
        if len(self._costliest) > COSTLIEST:
            heapq.heappop(self._costliest)

    def _measure_estimates(self, step: Step) -> None:
        """Record how far the clients' estimates now are from the true model, in each layer.

        Of many clients, only a sample is asked. Nothing is recorded unless there is one true model,
        and each client has an estimate `theta` of that dimension.
        """
        if self.theta is None or step.clients is None:
            return
        stride = math.ceil(len(step.clients) / _MOST_CLIENTS_ASKED)
        estimates = [getattr(client, "theta", None) for client in step.clients[::stride]]
        shapes = {np.shape(each) if isinstance(each, np.ndarray) else () for each in estimates}
        if len(shapes) == 1 and shapes.pop()[-1:] == self.theta.shape:
            by_layer = np.reshape(np.array(estimates), (len(estimates), -1, len(self.theta)))
            self.errors[self.pulls] = np.linalg.norm(by_layer - self.theta, axis=2)

    @property
    def knows_regret(self) -> bool:
        """Whether the run's regret is known.

        It is not on a log, which lacks the other arms' rewards.
        """
        return not np.isnan(self.regret).any()

    @property
    def pulls_for_most_regret(self) -> float:
        """The pulls by which nine tenths of the regret had come, rounded up to a whole stretch."""
        so_far = np.cumsum(self.regret.sum(axis=0))
        stretch = int(np.argmax(so_far >= 0.9 * so_far[-1]))
        return float(self.client_pulls[:, : stretch + 1].sum())

    @property
    def costliest(self) -> list[CostlyPull]:
        """The pulls with the most regret, the worst first."""
        return sorted(self._costliest, key=lambda each: (-each.regret, each.pull))


def chosen_cell(
    tables: Tables,
    cell: str | None,
    experiment: str | None,
    method: str | None,
    where: Mapping[str, Sequence[str]],
) -> str:
    """The id of the cell that the user means: `cell`, or else the only one that fits the filters.

    `where` gives the values allowed for some keys. If several cells fit, the error lists them.
    """
    if cell is not None:
        if experiment or method or where:
            raise InputError("give --cell, or --experiment, --method and --where, but not both")
        return cell
    cells = tables.cells(experiment) if experiment else tables.summary
    if method:
        cells = matching(cells, method, "--method")
    cells = restricted(cells, where).drop_duplicates("cell")
    if len(cells) == 1:
        return str(cells["cell"].item())
    # The columns before `task` describe a cell. The first, its id, always differs and is skipped.
    keys = [*cells.columns[: list(cells).index("task")], "method"]
    differing = [key for key in keys[1:] if cells[key].nunique(dropna=False) > 1]
    listed = cells[["cell", *differing[:4]]].head(_MOST_CELLS_LISTED).to_string(index=False)
    raise InputError(
        f"{len(cells)} cells fit, which differ in {', '.join(differing) or 'their ids'}. Choose "
        f"one with --experiment, --method, --where or --cell:\n{listed}"
    )


def worst_seed(tables: Tables, cell: str) -> int | None:
    """The seed with the most regret, or on a log the least reward per pull; None for no cell."""
    runs = tables.distinct_runs
    of_cell = runs[runs["cell"] == cell]
    if of_cell.empty:
        return None
    loss = -of_cell["reward_per_pull"] if of_cell["regret"].isna().all() else of_cell["regret"]
    return int(of_cell["seed"].iloc[int(loss.argmax())])
