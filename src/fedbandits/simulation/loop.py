"""The compiled loop that every built-in algorithm runs in."""

from typing import NamedTuple

import numpy as np

from fedbandits.algorithms.learner import Learner
from fedbandits.algorithms.protocols import MESSAGES, SCALARS, learn, view
from fedbandits.algorithms.rules import choose
from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.compiled.jit import entry
from fedbandits.problems.block import Block
from fedbandits.simulation.audit import audit_pull


class Moves(NamedTuple):
    """What a learner did at each pull of a block. The two counts are cumulative."""

    arm: Ints
    layer: Ints
    messages: Ints
    scalars: Ints

    @classmethod
    def blank(cls, pulls: int) -> "Moves":
        return cls(*np.zeros((4, pulls), np.int64))


@entry
def play(learner: Learner, block: Block, moves: Moves, audited: bool, findings: Floats) -> None:
    rule, work, protocol, network = learner
    for t in range(len(block.clients)):
        client, first, stop = block.clients[t], block.offsets[t], block.offsets[t + 1]
        contexts = block.contexts[first:stop]

        arm, layer = choose(rule, network.pool, view(protocol, client), contexts, work)
        learn(protocol, network, client, layer, contexts[arm], block.rewards[first + arm])

        moves.arm[t], moves.layer[t] = arm, layer
        moves.messages[t], moves.scalars[t] = protocol.sent[MESSAGES], protocol.sent[SCALARS]
        if audited:
            audit_pull(findings, rule, work, block.means[first:stop], arm, layer)
