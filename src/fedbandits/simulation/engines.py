"""The base class of engines, and the engines that play a whole block of pulls in one call."""

from collections.abc import Callable

import numpy as np

from fedbandits.deferred import Floats, Generator, Ints
from fedbandits.errors import FedbanditsError, PluginError
from fedbandits.federation.channel import Channel
from fedbandits.kernels.audit import Auditor, new_auditor
from fedbandits.kernels.jit import with_arrays
from fedbandits.kernels.users import calling
from fedbandits.kernels.weighing import new_scales
from fedbandits.kernels.workspace import new_workspace
from fedbandits.problems.block import Block, SideInformation
from fedbandits.simulation.builder import RunBuilder
from fedbandits.simulation.choosers import UsersCompiledChooser
from fedbandits.simulation.compiled_protocol import CompiledProtocol
from fedbandits.simulation.loop import Actions, LearnerState, loop_for
from fedbandits.simulation.run import Audit


class Engine:
    """A way to play an algorithm, one block of pulls at a time."""

    layers = 1
    # If this is set, a user's choice is replaced by a random arm with the same context.
    tie_rng: Generator | None = None

    def __init__(self, builder: RunBuilder) -> None:
        """Set up what every way of playing needs: the audit, if any, and the user's channel."""
        self.auditor: Auditor = new_auditor(builder.rule.limits() if builder.is_audited else ())
        self.channel: Channel | None = None
        if builder.spec.channel:
            self.channel = builder.plugin(builder.spec.channel, "channel").instance

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """Play the block's pulls in order, and write what was done at each into `actions`.

        Each subclass defines this. `side_info` has the pulls' noise levels and the ends of rounds.
        """
        raise NotImplementedError

    @property
    def audit(self) -> Audit | None:
        """What the audit of the pulls has shown so far, or None if this run is not audited."""
        # An auditor with no limits on regret checks nothing.
        if not len(self.auditor.fixed):
            return None
        failed, eliminated, over_limit, certificate, worst_pull = self.auditor.findings.tolist()
        return Audit(not failed, bool(eliminated), int(over_limit), certificate, worst_pull)

    @property
    def largest_weight(self) -> float | None:
        """The largest weight of any pull so far, or None if the rule does not weigh its pulls."""
        return None

    @property
    def theta(self) -> Floats | None:
        """The server's estimate of the model, or None if the algorithm does not show one."""
        return None


class LoopEngine(Engine):
    """Plays in the compiled loop, which needs a compiled protocol and a perfect network."""

    def __init__(
        self, builder: RunBuilder, choose: Callable[..., object], constants: tuple[object, ...]
    ) -> None:
        """Set up the learner's state, and the compiled loop for this rule and protocol.

        `choose` is the rule's kernel, and `constants` is that kernel's first argument.
        """
        super().__init__(builder)
        rule, size = builder.rule, builder.size
        self.layers = rule.layers
        self.is_weighted = rule.is_weighted
        protocol = builder.protocol(self.layers)
        self.shared = CompiledProtocol(protocol)
        self.learner = LearnerState(
            constants=constants,
            work=new_workspace(self.layers, size.arms, size.dim),
            scales=new_scales(rule.weight_caps, rule.least_noise_level, size.dim),
            state=self.shared.state,
            stats=self.shared.stats,
            turn=np.zeros(1, np.int64),
            clients=size.clients,
        )
        types = type(constants), type(self.shared.state)
        self.loop = loop_for(choose, *protocol.kernels(), *map(id, types))

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """Play the block's pulls in the compiled loop, which writes each into `actions`."""
        self.loop(self.learner, block, side_info, actions, self.auditor)

    @property
    def largest_weight(self) -> float | None:
        """The largest weight of any pull so far, or None if the rule does not weigh its pulls."""
        return float(self.learner.scales.largest[0]) if self.is_weighted else None

    @property
    def theta(self) -> Floats:
        """The server's estimate of the model."""
        return self.shared.theta


class CompiledEngine(LoopEngine):
    """Plays a built-in rule in the compiled loop."""

    def __init__(self, builder: RunBuilder) -> None:
        """Set up the compiled loop with a built-in rule's kernel and constants."""
        super().__init__(builder, builder.rule.choose, with_arrays(builder.rule.constants()))


class UsersCompiledEngine(LoopEngine):
    """Plays a user's compiled rule in the same loop, and says where any error of it arose."""

    def __init__(self, builder: RunBuilder) -> None:
        """Compile the user's rule, and set up the loop with a kernel that calls it."""
        self.chooser = UsersCompiledChooser(builder.plugin(builder.spec.parts[0]))
        super().__init__(builder, calling.choose, self.chooser.call())
        self.pulls = 0  # how many pulls have counted so far

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """Play the block in the compiled loop, and name the pull at which the user's rule fails.

        With `tie_rng`, each pull gets a random number that picks among arms with identical
        contexts.
        """
        call = self.learner.constants  # the addresses and arrays for calling the user's rule
        if self.tie_rng is not None:
            call = call._replace(tie_draws=self.tie_rng.random(len(block.clients)))
        try:
            learner = self.learner._replace(constants=call)
            self.loop(learner, block, side_info, actions, self.auditor)
        except FedbanditsError:  # the loop itself could not be compiled
            raise
        except Exception as error:
            # `call.last[PULL]` is the row of this block at which the rule failed.
            pull = self.pulls + _pulls_among(block, actions.arm[: call.last[calling.PULL]])
            failure = self.chooser.failure(error)
            raise PluginError(f"at pull {pull}: {failure}") from failure.__cause__
        self.pulls += _pulls_among(block, actions.arm)


def _pulls_among(block: Block, arms: Ints) -> int:
    """How many of the block's first `len(arms)` rows counted as pulls, given the arms chosen.

    In a log, a row counts only if its logged arm was chosen. Any other arm's reward is NaN.
    """
    rewards = block.rewards[block.offsets[: len(arms)] + arms]
    return int(np.count_nonzero(~np.isnan(rewards)))


class BlindEngine(Engine):
    """The engine for a rule that reads no statistics, under a protocol that sends none."""

    def __init__(self, builder: RunBuilder) -> None:
        super().__init__(builder)
        self.rule = builder.rule
        self.rng = builder.rng()

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """Draw the arms of all the block's pulls at once, from the number that each offers."""
        actions.arm[:] = self.rule.draw(self.rng, np.diff(block.offsets))

    @property
    def theta(self) -> Floats:
        """An estimate of zero, since a rule that reads no contexts learns nothing."""
        return np.zeros(self.rule.size.dim)
