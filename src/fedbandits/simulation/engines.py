"""Play a whole block in one call."""

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.federation.channel import Channel
from fedbandits.kernels.audit import Auditor, new_auditor
from fedbandits.problems.block import Block, SideInformation
from fedbandits.simulation.assembly import Assembly
from fedbandits.simulation.choosers import CompiledChooser
from fedbandits.simulation.loop import Actions, Learner, loop_for
from fedbandits.simulation.run import Audit
from fedbandits.simulation.sharing import CompiledProtocol


class Engine:
    layers = 1
    channel: Channel | None = None

    def __init__(self, parts: Assembly) -> None:
        self.auditor: Auditor = new_auditor(parts.rule.limits() if parts.is_audited else ())

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        raise NotImplementedError

    @property
    def audit(self) -> Audit | None:
        failed, eliminated, over_limit, *sums = self.auditor.findings.tolist()
        audit = Audit(not failed, bool(eliminated), int(over_limit), *sums)
        return audit if len(self.auditor.fixed) else None

    @property
    def largest_weight(self) -> float | None:
        return None

    @property
    def theta(self) -> Floats | None:
        return None


class CompiledEngine(Engine):
    """Where every part is built in and the network is perfect."""

    def __init__(self, parts: Assembly) -> None:
        super().__init__(parts)
        chooser = self.chooser = CompiledChooser(parts.rule)
        shared = self.shared = CompiledProtocol(parts.protocol(chooser.layers))
        self.layers, turn = chooser.layers, np.array([0, parts.size.clients])
        self.learner = Learner(
            chooser.constants, chooser.work, chooser.scales, shared.state, shared.stats, turn
        )
        types = type(chooser.constants), type(shared.state)
        self.loop = loop_for(parts.rule.choose, *shared.protocol.kernels(), *map(id, types))

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        self.loop(self.learner, block, side_info, actions, self.auditor)

    @property
    def largest_weight(self) -> float | None:
        return float(self.chooser.scales.largest[0]) if self.chooser.is_weighted else None

    @property
    def theta(self) -> Floats:
        return self.shared.theta


class BlindEngine(Engine):
    """Where nothing reads the statistics, and nothing sends them."""

    def __init__(self, parts: Assembly) -> None:
        super().__init__(parts)
        self.rule, self.rng = parts.rule, parts.rng()

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        actions.arm[:] = self.rule.draw(self.rng, np.diff(block.offsets))

    @property
    def theta(self) -> Floats:
        return np.zeros(self.rule.size.dim)
