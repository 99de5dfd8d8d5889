"""The loop of pulls, compiled for each protocol with each built-in rule, and with users' rules."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fedbandits.deferred import Ints
from fedbandits.kernels.audit import Auditor, audit_pull
from fedbandits.kernels.jit import from_python
from fedbandits.kernels.statistics import MESSAGES, SCALARS, AllStatistics, view_of
from fedbandits.kernels.users import calling
from fedbandits.kernels.weighing import Scales, weigh
from fedbandits.kernels.workspace import Workspace, offer
from fedbandits.problems.block import IN_TURN, Block, SideInformation


class Actions(NamedTuple):
    """What a learner did at each pull of a block. The counts are cumulative."""

    arm: Ints
    layer: Ints
    messages: Ints
    scalars: Ints
    bits_saved: Ints  # compared with sending 64 bits for each scalar

    @classmethod
    def blank(cls, pulls: int) -> "Actions":
        """Zeroed actions for a block of so many pulls."""
        return cls(*np.zeros((len(cls._fields), pulls), np.int64))


class LearnerState(NamedTuple):
    """All that the compiled loop carries from one block to the next."""

    constants: Any  # a built-in rule's NamedTuple, or the `Call` of a user's
    work: Workspace
    scales: Scales
    state: Any  # the protocol's NamedTuple
    stats: AllStatistics
    turn: Ints  # one number: the pulls so far in this round
    clients: int


@cache
def loop_for(
    choose: Callable[..., Any],
    owner: Callable[[int], int],
    learn: Callable[..., None],
    end_round: Callable[..., None],
    *types: int,
) -> Callable[..., None]:
    """The loop of pulls around a rule's and a protocol's kernels, compiled at its first call.

    The rule's `choose` picks an arm. The protocol's `owner` says whose statistics a client decides
    from, `learn` adds a pull and communicates if that is due, and `end_round` runs after each
    round. `types` has the ids of the types of the rule's constants and the protocol's state, so
    that the cache keeps a loop for each pair.
    """

    is_users_rule = choose is calling.choose

    @from_python
    def play(
        learner: LearnerState,
        block: Block,
        side_info: SideInformation,
        actions: Actions,
        auditor: Auditor,
    ) -> None:
        """For each pull of the block: choose an arm, learn its reward, and record the action.

        `turn[0]` counts the pulls so far in this round. A pull whose client is `IN_TURN` goes to
        the client of that number. If the run is audited, each pull is also checked against the true
        means.
        """
        constants, work, scales, state, stats, turn, clients = learner
        noise_levels, ends_round = side_info
        for t in range(len(block.clients)):
            first, stop = block.offsets[t], block.offsets[t + 1]
            client = turn[0] if block.clients[t] == IN_TURN else block.clients[t]
            contexts = block.contexts[first:stop]
            view = view_of(stats, owner(client))

            if is_users_rule:  # a constant, so numba compiles only one branch
                arm, layer = choose(constants, stats.pool.gram, view, contexts, t), 0
            else:
                offer(work, contexts)
                arm, layer = choose(constants, view, work)

            reward = block.rewards[first + arm]
            if not math.isnan(reward):  # in a log, only the logged arm's reward is known
                level = noise_levels[t] if len(noise_levels) else 0.0
                # A pull of weight `root^2` is learnt as its context and reward times `root`.
                x, root = weigh(scales, view, layer, contexts[arm], level)
                # A negative layer means none. Such a pull has weight 0, so no sum changes.
                learn(state, stats, client, max(layer, 0), x, root * reward)
                turn[0] += 1
                is_last = ends_round[t] > 0 if len(ends_round) else turn[0] == clients
                if is_last:
                    end_round(state, stats)
                    turn[0] = 0

            actions.arm[t] = arm
            actions.layer[t] = layer
            actions.messages[t] = stats.sent[MESSAGES]
            actions.scalars[t] = stats.sent[SCALARS]
            if len(auditor.fixed):
                audit_pull(auditor, work, block.means[first:stop], arm, layer)

    return play
