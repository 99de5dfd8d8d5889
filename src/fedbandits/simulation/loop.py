"""The loop of pulls, compiled for each built-in rule under each built-in protocol."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fedbandits.deferred import Ints
from fedbandits.kernels.audit import Auditor, audit_pull
from fedbandits.kernels.jit import from_python
from fedbandits.kernels.knowledge import MESSAGES, SCALARS, Knowledge, view
from fedbandits.kernels.weighing import Scales, weigh
from fedbandits.kernels.working import Work, offer
from fedbandits.problems.block import IN_TURN, Block, Cues


class Moves(NamedTuple):
    """What a learner did at each pull of a block. The counts are cumulative."""

    arm: Ints
    layer: Ints
    messages: Ints
    scalars: Ints
    bits_saved: Ints  # against 64 a scalar

    @classmethod
    def blank(cls, pulls: int) -> "Moves":
        return cls(*np.zeros((len(cls._fields), pulls), np.int64))


class Learner(NamedTuple):
    constants: Any  # the rule's
    work: Work
    scales: Scales
    state: Any  # the protocol's
    known: Knowledge
    turn: Ints  # the pulls so far in this round, and how many a whole round has


@cache
def loop_for(
    choose: Any, holder: Any, learn: Any, end_round: Any, *types: Any
) -> Callable[..., None]:
    """The arguments are a rule's kernel, a protocol's, and the types of their own tuples."""

    @from_python
    def play(learner: Learner, block: Block, cues: Cues, moves: Moves, auditor: Auditor) -> None:
        constants, work, scales, state, known, turn = learner
        for t in range(len(block.clients)):
            first, stop = block.offsets[t], block.offsets[t + 1]
            client = turn[0] if block.clients[t] == IN_TURN else block.clients[t]
            contexts, seen = block.contexts[first:stop], view(known, holder(client))

            offer(work, contexts)
            arm, layer = choose(constants, seen, work)

            reward = block.rewards[first + arm]
            if not math.isnan(reward):  # in a log, only the logged arm's is known
                level = cues.noise_levels[t] if len(cues.noise_levels) else 0.0
                x, root = weigh(scales, seen, layer, contexts[arm], level)
                learn(state, known, client, max(layer, 0), x, root * reward)
                turn[0] += 1
                if cues.ends_round[t] > 0 if len(cues.ends_round) else turn[0] == turn[1]:
                    end_round(state, known)
                    turn[0] = 0

            moves.arm[t], moves.layer[t] = arm, layer
            moves.messages[t], moves.scalars[t] = known.sent[MESSAGES], known.sent[SCALARS]
            if len(auditor.fixed):
                audit_pull(auditor, work, block.means[first:stop], arm, layer)

    return play
