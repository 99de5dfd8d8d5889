"""Regret and reward, kept outside the learner."""

import numpy as np

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import from_python
from fedbandits.problems.block import Block
from fedbandits.simulation.loop import Moves
from fedbandits.simulation.run import Columns

CHECKPOINTS = 200
_REGRET, _REWARD, _RANDOM_REGRET, _RANDOM_REWARD = range(4)


class Scorekeeper:
    def __init__(self, horizon: int, layers: int, record_pulls: bool) -> None:
        self.marks = np.unique(-(-horizon * np.arange(1, CHECKPOINTS + 1) // CHECKPOINTS))
        self.played = 0
        self.sums = np.zeros(4)
        self.layer_pulls = np.zeros(layers, np.int64)
        self.at_marks: list[Columns] = []
        self.every_pull: list[Columns] | None = [] if record_pulls else None

    def add(self, block: Block, moves: Moves) -> None:
        count = len(block.clients)
        regret, reward = np.empty(count), np.empty(count)
        _tally(block, moves, self.sums, self.layer_pulls, regret, reward)
        measures: Columns = {"regret": regret, "reward": reward}
        measures |= {"messages": moves.messages, "scalars": moves.scalars}
        first, stop = self.marks.searchsorted([self.played, self.played + count], side="right")
        if first < stop:
            places = self.marks[first:stop] - self.played - 1
            self.at_marks.append({name: column[places] for name, column in measures.items()})
        if self.every_pull is not None:
            who = {"client": block.clients, "arm": moves.arm, "layer": moves.layer}
            self.every_pull.append({**who, **measures})
        self.played += count

    @property
    def random_play(self) -> tuple[float, float]:
        """Uniform play's expected regret and reward."""
        return float(self.sums[_RANDOM_REGRET]), float(self.sums[_RANDOM_REWARD])

    def checkpoints(self) -> Columns:
        return {"pull": self.marks, **_joined(self.at_marks)}

    def recorded(self) -> Columns | None:
        return None if self.every_pull is None else _joined(self.every_pull)


def _joined(parts: list[Columns]) -> Columns:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    messages, scalars = columns.pop("messages"), columns.pop("scalars")
    # Half an exchange is left over when an upload has no download.
    exchanges = messages / 2 if (messages % 2).any() else messages // 2
    return {**columns, "exchanges": exchanges, "messages": messages, "scalars": scalars}


@from_python
def _tally(
    block: Block, moves: Moves, sums: Floats, layer_pulls: Ints, regret: Floats, reward: Floats
) -> None:
    for t in range(len(block.clients)):
        first, stop = block.offsets[t], block.offsets[t + 1]
        means, rewards = block.means[first:stop], block.rewards[first:stop]
        best, all_means, all_rewards = means[0], 0.0, 0.0
        for arm in range(len(means)):
            best = max(best, means[arm])
            all_means += means[arm]
            all_rewards += rewards[arm]
        sums[_REGRET] += best - means[moves.arm[t]]
        sums[_REWARD] += rewards[moves.arm[t]]
        sums[_RANDOM_REGRET] += best - all_means / len(means)
        sums[_RANDOM_REWARD] += all_rewards / len(means)
        regret[t], reward[t] = sums[_REGRET], sums[_REWARD]
        if moves.layer[t] >= 0:
            layer_pulls[moves.layer[t]] += 1
