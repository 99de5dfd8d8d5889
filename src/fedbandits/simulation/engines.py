"""The base class of engines, and the engines that play a whole block of pulls in one call."""

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.federation.channel import Channel
from fedbandits.kernels.audit import Auditor, new_auditor
from fedbandits.problems.block import Block, SideInformation
from fedbandits.simulation.builder import RunBuilder
from fedbandits.simulation.choosers import CompiledChooser
from fedbandits.simulation.compiled_protocol import CompiledProtocol
from fedbandits.simulation.loop import Actions, LearnerState, loop_for
from fedbandits.simulation.run import Audit


class Engine:
    """A way to play an algorithm, one block of pulls at a time."""

    layers = 1

    def __init__(self, builder: RunBuilder) -> None:
        self.auditor: Auditor = new_auditor(builder.rule.limits() if builder.is_audited else ())
        self.channel: Channel | None = None
        if builder.spec.channel:
            self.channel = builder.plugin(builder.spec.channel, "channel").instance

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """Play the block's pulls in order, and write what was done at each into `actions`."""
        raise NotImplementedError

    @property
    def audit(self) -> Audit | None:
        """The audit's findings so far, or None if this run is not audited."""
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


class CompiledEngine(Engine):
    """Plays a compiled rule under a compiled protocol, on a perfect network."""

    def __init__(self, builder: RunBuilder) -> None:
        super().__init__(builder)
        self.chooser = CompiledChooser(builder.rule)
        self.layers = self.chooser.layers
        protocol = builder.protocol(self.layers)
        self.shared = CompiledProtocol(protocol)
        self.learner = LearnerState(
            constants=self.chooser.constants,
            work=self.chooser.work,
            scales=self.chooser.scales,
            state=self.shared.state,
            stats=self.shared.stats,
            turn=np.zeros(1, np.int64),
            clients=builder.size.clients,
        )
        types = type(self.learner.constants), type(self.learner.state)
        kernels = builder.rule.choose, *protocol.kernels()
        self.loop = loop_for(*kernels, *map(id, types))

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        self.loop(self.learner, block, side_info, actions, self.auditor)

    @property
    def largest_weight(self) -> float | None:
        return float(self.chooser.scales.largest[0]) if self.chooser.is_weighted else None

    @property
    def theta(self) -> Floats:
        return self.shared.theta


class BlindEngine(Engine):
    """The engine for a rule that reads no statistics, under a protocol that sends none."""

    def __init__(self, builder: RunBuilder) -> None:
        super().__init__(builder)
        self.rule = builder.rule
        self.rng = builder.rng()

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        actions.arm[:] = self.rule.draw(self.rng, np.diff(block.offsets))

    @property
    def theta(self) -> Floats:
        return np.zeros(self.rule.size.dim)
