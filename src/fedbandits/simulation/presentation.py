"""Reward scaling and tie-breaking, which stand between data and the learner."""

import numpy as np

from fedbandits.problems.block import Block, SideInformation
from fedbandits.problems.problem import Problem
from fedbandits.simulation.builder import RunBuilder
from fedbandits.simulation.engines import Engine
from fedbandits.simulation.loop import Actions


class Presentation:
    """Scales rewards to about 1, and keeps the order of a table's rows from deciding ties.

    A built-in rule gives a tie to the first arm, so it is shown the arms shuffled. A user's rule
    may rely on the arms' order, so it sees them unshuffled. The seed then picks among the arms
    that have the same features as the one that the rule chose.
    """

    def __init__(self, problem: Problem, builder: RunBuilder, engine: Engine) -> None:
        """Decide how rewards are scaled for the engine, and how ties between arms are broken.

        Where the seed should break ties, and not the order of a table's rows, a built-in rule is
        shown the arms shuffled. A user's rule may rely on their order, so its engine instead picks
        at random among the arms with the same context as the chosen one.
        """
        self.engine = engine
        self.unit = problem.size.reward_unit
        self.rng = builder.rng("ties")
        has_ties = problem.feed.ties_by_seed and not builder.rule.is_blind
        # The first part is the rule, and it `is_declared` if it is a built-in `Rule`.
        self.shuffles = has_ties and builder.spec.parts[0].is_declared
        if has_ties and not self.shuffles:
            engine.tie_rng = self.rng

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """Have the engine play the block, with rewards scaled and, if need be, the arms shuffled.

        Shuffling keeps the order of a table's rows from deciding ties. It is undone in `actions`,
        which numbers the arms as the problem does.
        """
        if self.unit != 1:
            block = block._replace(rewards=block.rewards / self.unit)
            side_info = side_info._replace(noise_levels=side_info.noise_levels / self.unit)
        if not self.shuffles:
            self.engine.play(block, side_info, actions)
            return
        firsts = block.offsets[:-1]
        pull_of_row = np.repeat(firsts, np.diff(block.offsets))
        # Sorting by pull, and then by a random key, shuffles the rows within each pull.
        rows = np.lexsort((self.rng.random(len(pull_of_row)), pull_of_row))
        shuffled = block._replace(contexts=block.contexts[rows], rewards=block.rewards[rows])
        self.engine.play(shuffled, side_info, actions)
        actions.arm[:] = rows[firsts + actions.arm] - firsts
