"""Play one pull at a time, wherever some part is in Python or the network is not perfect."""

import math
import operator
from collections.abc import Callable
from functools import cache

from fedbandits.components.protocols._client import GramClient
from fedbandits.components.protocols._server import GramServer
from fedbandits.declarations.rule import Chooser
from fedbandits.deferred import Floats
from fedbandits.errors import PluginError
from fedbandits.federation.network import Network
from fedbandits.interfaces import SCALAR_BITS, Ledger
from fedbandits.kernels.audit import audit_one
from fedbandits.plugins.guard import checked_index
from fedbandits.problems.block import IN_TURN, Block, SideInformation
from fedbandits.simulation.assembly import Assembly, before_the_first_pull
from fedbandits.simulation.choosers import CompiledChooser
from fedbandits.simulation.engines import Engine
from fedbandits.simulation.loop import Actions
from fedbandits.simulation.sharing import CompiledProtocol

Counts = tuple[int, int, int]  # messages, scalars and bits saved


class FallingCountError(ValueError):
    """A user's algorithm took back communication that it had reported."""


class SteppingEngine(Engine):
    """The same steps as the compiled loop."""

    chooser: Chooser | None = None

    def __init__(self, parts: Assembly) -> None:
        super().__init__(parts)
        self.pull, self.turn, self.clients = 0, 0, parts.size.clients
        # Given the contexts and the row chosen, another row that the rule cannot tell from it.
        self.among_twins: Callable[[Floats, int], int] = lambda contexts, arm: arm

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        offsets, count = block.offsets.tolist(), len(block.clients)
        levels = side_info.noise_levels.tolist() or [None] * count
        ends, played = side_info.ends_round.tolist(), []
        for t, client in enumerate(block.clients.tolist()):
            rows = slice(offsets[t], offsets[t + 1])
            client, contexts = self.turn if client == IN_TURN else client, block.contexts[rows]
            try:
                arm, layer = self.choose(client, contexts)
                arm = self.among_twins(contexts, arm)
                if not math.isnan(reward := float(block.rewards[rows.start + arm])):
                    self.learn(client, layer, contexts[arm], reward, levels[t])
                    self.pull, self.turn = self.pull + 1, self.turn + 1
                    if ends[t] if ends else self.turn == self.clients:
                        self.end_round()
                        self.turn = 0
            except PluginError as error:
                raise PluginError(f"at pull {self.pull}: {error}") from error.__cause__
            played.append((arm, layer, *self.counts()))
            if len(self.auditor.fixed) and isinstance(self.chooser, CompiledChooser):
                audit_one(self.auditor, self.chooser.work, block.means[rows], arm, layer)
        for column, values in zip(actions, zip(*played, strict=True), strict=True):
            column[:] = values

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        raise NotImplementedError

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        raise NotImplementedError

    def end_round(self) -> None:
        pass

    def counts(self) -> Counts:
        raise NotImplementedError

    @property
    def largest_weight(self) -> float | None:
        return self.chooser.largest_weight if self.chooser else None


class WholeAlgorithm(SteppingEngine):
    """A user's `Algorithm`. It gets copies: a view would expose later pulls."""

    def __init__(self, parts: Assembly) -> None:
        super().__init__(parts)
        self.algorithm, _, self.guard = parts.plugin(parts.recipe.algorithm)
        self.sent: Counts = (0, 0, 0)
        if not hasattr(self.algorithm, "ledger"):
            failure = self.guard.failure(TypeError("__init__ must call super().__init__(setting)"))
            raise PluginError(f"before the first pull: {failure}")

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        chosen = self.guard(self.algorithm.choose, client, contexts.copy())
        return checked_index(self.guard, chosen, len(contexts), "choose() must return"), 0

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        self.guard(self.algorithm.update, client, x.copy(), reward)
        self.sent = self.guard(self._risen, self.algorithm.ledger)

    def _risen(self, ledger: Ledger) -> Counts:
        counts = ledger.messages, ledger.scalars, getattr(ledger, "bits_saved", 0)
        messages, scalars, saved = map(operator.index, counts)
        more = scalars - self.sent[1]
        if messages < self.sent[0] or more < 0 or saved - self.sent[2] > SCALAR_BITS * more:
            raise FallingCountError("the ledger's counts fell")
        return messages, scalars, saved

    def counts(self) -> Counts:
        return self.sent


class UnderCompiledProtocol(SteppingEngine):
    """A rule in Python, where the network is perfect: only the rule need be slow."""

    chooser: Chooser

    def __init__(self, parts: Assembly) -> None:
        super().__init__(parts)
        self.chooser = parts.chooser()
        self.layers, self.shared = (
            self.chooser.layers,
            CompiledProtocol(parts.protocol(self.chooser.layers)),
        )
        self.view_of, self.end_round = cache(self.shared.view_of), self.shared.end_round  # type: ignore[method-assign]

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        return self.chooser.choose(self.view_of(client), contexts)

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        x, root = self.chooser.weigh(self.view_of(client), layer, x, level)
        self.shared.learn(client, layer, x, root * reward)

    def counts(self) -> Counts:
        messages, scalars = self.shared.stats.sent.tolist()
        return messages, scalars, 0

    @property
    def theta(self) -> Floats:
        return self.shared.theta


class ByMessages(SteppingEngine):
    """The federation of messages."""

    def __init__(self, parts: Assembly) -> None:
        super().__init__(parts)
        server, clients = parts.federation(is_simulated=True)
        part = parts.recipe.channel
        self.network = Network(
            server,
            clients,
            channel=parts.plugin(part, "channel").instance if part else None,
            rng=parts.rng("loss"),
            loss=parts.values.built_in.get("loss", 0),
            delay=parts.values.built_in.get("delay", 0),
            has_rounds=parts.recipe.needs_rounds,
        )
        self.channel = self.network.channel
        if isinstance(clients[0], GramClient):
            self.chooser = clients[0].chooser
            self.layers = self.chooser.layers
        with before_the_first_pull():
            self.network.start()

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        return self.network.choose(client, contexts)

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        self.network.learn(client, reward, level)

    def end_round(self) -> None:
        self.network.end_round()

    def counts(self) -> Counts:
        ledger = self.network.ledger
        return ledger.messages, ledger.scalars, ledger.bits_saved

    @property
    def theta(self) -> Floats | None:
        server = self.network.server
        return server.theta if isinstance(server, GramServer) else None
