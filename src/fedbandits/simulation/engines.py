"""The base class of engines, and the engines that play a whole block of pulls in one call."""

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.federation.channel import Channel
from fedbandits.kernels.audit import Auditor, new_auditor
from fedbandits.problems.block import Block, SideInformation
from fedbandits.simulation.assembly import Assembly
from fedbandits.simulation.choosers import CompiledChooser
from fedbandits.simulation.loop import Actions, LearnerState, loop_for
from fedbandits.simulation.run import Audit
from fedbandits.simulation.sharing import CompiledProtocol


class Engine:
    layers = 1
    channel: Channel | None = None

    def __init__(self, assembly: Assembly) -> None:
        self.auditor: Auditor = new_auditor(assembly.rule.limits() if assembly.is_audited else ())

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        raise NotImplementedError

    @property
    def audit(self) -> Audit | None:
        if not len(self.auditor.fixed):
            return None
        failed, eliminated, over_limit, certificate, worst_pull = self.auditor.findings.tolist()
        return Audit(not failed, bool(eliminated), int(over_limit), certificate, worst_pull)

    @property
    def largest_weight(self) -> float | None:
        return None

    @property
    def theta(self) -> Floats | None:
        return None


class CompiledEngine(Engine):
    """The compiled loop, for built-in parts on a perfect network."""

    def __init__(self, assembly: Assembly) -> None:
        super().__init__(assembly)
        self.chooser = CompiledChooser(assembly.rule)
        self.layers = self.chooser.layers
        self.shared = CompiledProtocol(assembly.protocol(self.layers))
        self.learner = LearnerState(
            constants=self.chooser.constants,
            work=self.chooser.work,
            scales=self.chooser.scales,
            state=self.shared.state,
            stats=self.shared.stats,
            turn=np.zeros(1, np.int64),
            clients=assembly.size.clients,
        )
        types = type(self.learner.constants), type(self.learner.state)
        kernels = assembly.rule.choose, *self.shared.protocol.kernels()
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

    def __init__(self, assembly: Assembly) -> None:
        super().__init__(assembly)
        self.rule = assembly.rule
        self.rng = assembly.rng()

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        actions.arm[:] = self.rule.draw(self.rng, np.diff(block.offsets))

    @property
    def theta(self) -> Floats:
        return np.zeros(self.rule.size.dim)
