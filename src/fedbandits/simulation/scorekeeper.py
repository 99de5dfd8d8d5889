"""Regret and reward, kept outside the learner."""

import math

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.interfaces import SCALAR_BITS
from fedbandits.kernels.jit import from_python
from fedbandits.problems.block import FOLDS, IN_TURN, Block
from fedbandits.problems.problem import Problem
from fedbandits.simulation.loop import Actions
from fedbandits.simulation.run import Columns

CHECKPOINTS = 200
_PULLS, _REGRET, _REWARD, _RANDOM_REGRET, _RANDOM_REWARD = range(5)


class Scorekeeper:
    """Adds up regret and reward. Its checkpoints are spread evenly over the rows offered.

    In a log, only the rows whose logged arm was chosen count as pulls.
    """

    def __init__(self, problem: Problem, layers: int, record_pulls: bool) -> None:
        """Start a run's totals at zero, and choose the rows after which its curves get a point.

        A log has no true means, so its regret is NaN. With `record_pulls`, every pull is kept too.
        """
        rows = problem.feed.log_rows or problem.horizon
        count = min(problem.horizon, CHECKPOINTS)
        self.checkpoint_rows = -(-rows * np.arange(1, count + 1) // count)  # rounded up
        self.offered = 0  # the rows played so far, whether they counted or not
        self.clients = problem.clients
        # The pulls, regret and reward, and then the regret and reward of random play.
        self.sums = np.zeros(5)
        self.sums[[_REGRET, _RANDOM_REGRET]] = math.nan if problem.feed.log_rows else 0
        self.layer_pulls = np.zeros(layers, np.int64)
        self.at_checkpoints: list[Columns] = []
        self.every_pull: list[Columns] | None = [] if record_pulls else None
        self.fold_of_row = problem.feed.row_folds
        self.is_log = problem.feed.log_rows is not None
        self.fold_sums: Columns = {}

    def add(self, block: Block, actions: Actions) -> None:
        """Score a block that has been played, and keep any checkpoints that fall in it.

        A checkpoint is a point of the run's curves: the cumulative measures after a certain row. If
        pulls are recorded each is kept too, and on data each row is added to the sums of its fold.
        """
        count = len(block.clients)
        pulls_before = self.sums[_PULLS]
        running = np.empty((3, count))
        _tally(block, actions, self.sums, self.layer_pulls, running)
        measures: Columns = {"regret": running[_REGRET], "reward": running[_REWARD]}
        measures |= {
            "messages": actions.messages,
            "scalars": actions.scalars,
            "bits_saved": actions.bits_saved,
        }
        block_range = [self.offered, self.offered + count]
        first, stop = self.checkpoint_rows.searchsorted(block_range, side="right")
        if first < stop:
            places = self.checkpoint_rows[first:stop] - self.offered - 1
            measures = {"pull": running[_PULLS].astype(np.int64), **measures}
            self.at_checkpoints.append({name: sums[places] for name, sums in measures.items()})
        if self.every_pull is not None:
            turns = (running[_PULLS].astype(np.int64) - 1) % self.clients
            clients = np.where(block.clients == IN_TURN, turns, block.clients)
            columns = {"client": clients, "arm": actions.arm, "layer": actions.layer, **measures}
            counted = np.diff(running[_PULLS], prepend=pulls_before) > 0
            self.every_pull.append({k: v[counted] for k, v in columns.items() if k != "pull"})
        if self.fold_of_row is not None:
            fold_of_row = self.fold_of_row[self.offered : self.offered + count]
            self._add_to_folds(fold_of_row, block, actions)
        self.offered += count

    def _add_to_folds(self, fold_of_row: Ints, block: Block, actions: Actions) -> None:
        """Add each row's measures to its fold's sums, from which sampling error is estimated."""
        by_row = _rows_of_log(block, actions) if self.is_log else _rows_of_data(block, actions)
        for name, values in by_row.items():
            sums = self.fold_sums.setdefault(name, np.zeros(FOLDS))
            np.add.at(sums, fold_of_row, values)  # in order, so the block size changes no sum

    @property
    def random_play(self) -> tuple[float, float]:
        """The regret and the reward that uniformly random play would expect on the same pulls."""
        return float(self.sums[_RANDOM_REGRET]), float(self.sums[_RANDOM_REWARD])

    def checkpoints(self) -> Columns:
        """The cumulative measures at each checkpoint, as columns."""
        return _joined(self.at_checkpoints)

    def recorded(self) -> Columns | None:
        """The columns with a row for every pull, or None if pulls were not recorded."""
        return None if self.every_pull is None else _joined(self.every_pull)


def _rows_of_log(block: Block, actions: Actions) -> Columns:
    """What each row of a log adds to its fold. A row has the reward of exactly one arm."""
    logged = block.rewards[~np.isnan(block.rewards)]
    is_counted = ~np.isnan(block.rewards[block.offsets[:-1] + actions.arm])
    return {
        "rows": np.ones(len(logged)),
        "logged_reward": logged,
        "pulls": is_counted * 1.0,
        "reward": is_counted * logged,
    }


def _rows_of_data(block: Block, actions: Actions) -> Columns:
    """What each row adds to its fold, where every arm's reward is known."""
    firsts = block.offsets[:-1]
    pulled = firsts + actions.arm
    return {
        "pulls": np.ones(len(pulled)),
        "reward": block.rewards[pulled],
        "regret": np.maximum.reduceat(block.means, firsts) - block.means[pulled],
        "random_reward": np.add.reduceat(block.rewards, firsts) / np.diff(block.offsets),
    }


def _joined(blocks: list[Columns]) -> Columns:
    """Join the blocks' columns end to end, and work out the `exchanges` and `bits` from them."""
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    messages, scalars, saved = (columns.pop(name) for name in ("messages", "scalars", "bits_saved"))
    # Half an exchange is left over when an upload has no download.
    exchanges = messages / 2 if (messages % 2).any() else messages // 2
    sent = {"exchanges": exchanges, "messages": messages, "scalars": scalars}
    return {**columns, **sent, "bits": SCALAR_BITS * scalars - saved}


@from_python
def _tally(
    block: Block, actions: Actions, sums: Floats, layer_pulls: Ints, running: Floats
) -> None:
    """Add each pull of the block to the totals in `sums`, and count it in `layer_pulls`.

    `running[:, t]` gets the cumulative pulls, regret and reward after the block's pull `t`. `sums`
    also gets what uniformly random play would expect. A row of a log whose chosen arm has no reward
    is no pull.
    """
    for t in range(len(block.clients)):
        first, stop = block.offsets[t], block.offsets[t + 1]
        means = block.means[first:stop]
        rewards = block.rewards[first:stop]
        best = means[0]
        all_means = 0.0
        all_rewards = 0.0
        for arm in range(len(means)):
            best = max(best, means[arm])
            all_means += means[arm]
            all_rewards += 0.0 if math.isnan(rewards[arm]) else rewards[arm]
        sums[_RANDOM_REGRET] += best - all_means / len(means)
        sums[_RANDOM_REWARD] += all_rewards / len(means)
        if not math.isnan(rewards[actions.arm[t]]):
            sums[_PULLS] += 1
            sums[_REGRET] += best - means[actions.arm[t]]
            sums[_REWARD] += rewards[actions.arm[t]]
            if actions.layer[t] >= 0:
                layer_pulls[actions.layer[t]] += 1
        for total in range(len(running)):
            running[total, t] = sums[total]
