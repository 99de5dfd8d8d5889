"""Play one pull at a time, wherever some component is in Python or the network is not perfect."""

import math
import operator
from functools import cache

from fedbandits.declarations.rule import Chooser
from fedbandits.deferred import Floats
from fedbandits.errors import PluginError
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.server import GramServer
from fedbandits.federation.network import Network
from fedbandits.interfaces import SCALAR_BITS, Ledger
from fedbandits.kernels.audit import audit_one
from fedbandits.kernels.users.calling import identical_arm_of
from fedbandits.plugins.guard import checked_index
from fedbandits.problems.block import IN_TURN, Block, SideInformation
from fedbandits.simulation.builder import RunBuilder, before_the_first_pull
from fedbandits.simulation.choosers import CompiledChooser
from fedbandits.simulation.compiled_protocol import CompiledProtocol
from fedbandits.simulation.engines import Engine
from fedbandits.simulation.loop import Actions

Counts = tuple[int, int, int]  # messages, scalars and bits saved


class FallingCountError(ValueError):
    """A user's algorithm took back communication that it had reported."""


class SteppingEngine(Engine):
    """An engine that takes the compiled loop's steps in Python, one pull at a time."""

    chooser: Chooser | None = None

    def __init__(self, builder: RunBuilder) -> None:
        super().__init__(builder)
        self.clients = builder.size.clients
        self.pull = 0  # how many pulls have counted so far
        self.turn = 0  # how many pulls have counted in this round

    def play(self, block: Block, side_info: SideInformation, actions: Actions) -> None:
        """For each pull of the block: choose an arm, learn its reward, and record the action.

        A pull whose client is `IN_TURN` goes to the next client of the round. If the run is
        audited, each pull is also checked against the true means.
        """
        # Lists are much quicker than arrays to read one number at a time.
        offsets = block.offsets.tolist()
        levels = side_info.noise_levels.tolist() or [None] * len(block.clients)
        ends_round = side_info.ends_round.tolist()
        is_audited = len(self.auditor.fixed) > 0  # an auditor with no limits checks nothing
        played: list[int] = []  # each pull's fields of `Actions`, one pull after another
        try:
            for t, client in enumerate(block.clients.tolist()):
                first, stop = offsets[t], offsets[t + 1]
                if client == IN_TURN:
                    client = self.turn
                contexts = block.contexts[first:stop]
                arm, layer = self.choose(client, contexts)
                if self.tie_rng is not None:
                    arm = identical_arm_of(contexts, arm, self.tie_rng.random())

                reward = block.rewards.item(first + arm)
                if not math.isnan(reward):  # in a log, only the logged arm's reward is known
                    self.learn(client, layer, contexts[arm], reward, levels[t])
                    self.pull += 1
                    self.turn += 1
                    is_last = ends_round[t] if ends_round else self.turn == self.clients
                    if is_last:
                        self.end_round()
                        self.turn = 0

                played += arm, layer
                played += self.counts()
                if is_audited and isinstance(self.chooser, CompiledChooser):
                    audit_one(self.auditor, self.chooser.work, block.means[first:stop], arm, layer)
        except PluginError as error:
            raise PluginError(f"at pull {self.pull}: {error}") from error.__cause__
        for field, column in enumerate(actions):
            column[:] = played[field :: len(actions)]

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        """The row of `contexts` that the client pulls, and the layer that the pull is added to."""
        raise NotImplementedError

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        """Give the client the reward of its pull of `x`. `level` is the noise level, if known."""
        raise NotImplementedError

    def end_round(self) -> None:
        """A hook that runs after the last pull of each round. By default it does nothing."""

    def counts(self) -> Counts:
        """The messages and scalars sent so far, and the bits that compression has saved."""
        raise NotImplementedError

    @property
    def largest_weight(self) -> float | None:
        return self.chooser.largest_weight if self.chooser else None


class WholeAlgorithm(SteppingEngine):
    """Plays a user's `Algorithm` on copies of the contexts, as a view would expose later pulls."""

    def __init__(self, builder: RunBuilder) -> None:
        """Make the user's `Algorithm`, which plays all the parties and counts its own messages."""
        super().__init__(builder)
        self.algorithm, _, self.guard = builder.plugin(builder.spec.algorithm)
        self.sent: Counts = (0, 0, 0)
        if not hasattr(self.algorithm, "ledger"):
            failure = self.guard.failure(TypeError("__init__ must call super().__init__(setting)"))
            raise PluginError(f"before the first pull: {failure}")

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        """Ask the user's algorithm for an arm, and check that it is on offer. The layer is 0."""
        chosen = self.guard(self.algorithm.choose, client, contexts.copy())
        return checked_index(self.guard, chosen, len(contexts), "choose() must return"), 0

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        """Give the user's algorithm its reward, and read how much it says that it has sent."""
        self.guard(self.algorithm.update, client, x.copy(), reward)
        self.sent = self.guard(self._checked_counts, self.algorithm.ledger)

    def _checked_counts(self, ledger: Ledger) -> Counts:
        """The ledger's messages, scalars and bits saved, which must be whole and must not fall."""
        counts = ledger.messages, ledger.scalars, getattr(ledger, "bits_saved", 0)
        messages, scalars, saved = map(operator.index, counts)
        messages_before, scalars_before, saved_before = self.sent
        new_bits = SCALAR_BITS * (scalars - scalars_before) - (saved - saved_before)
        if messages < messages_before or scalars < scalars_before or new_bits < 0:
            raise FallingCountError("the ledger's counts fell")
        return messages, scalars, saved

    def counts(self) -> Counts:
        """The messages, scalars and bits saved that the user's algorithm has reported so far."""
        return self.sent


class UnderCompiledProtocol(SteppingEngine):
    """Plays a rule in Python under a compiled protocol, which needs a perfect network."""

    chooser: Chooser

    def __init__(self, builder: RunBuilder) -> None:
        """Pair a rule that runs in Python with a compiled protocol, which keeps the statistics."""
        super().__init__(builder)
        self.chooser = builder.chooser()
        self.layers = self.chooser.layers
        self.shared = CompiledProtocol(builder.protocol(self.layers))
        self.view_of = cache(self.shared.view_of)

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        """The arm and the layer that the rule chooses from this client's statistics."""
        return self.chooser.choose(self.view_of(client), contexts)

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        """Weigh the pull if the rule has weights, and pass it to the protocol to learn and share.

        `level` is the pull's noise level, if known. Scaling the context and the reward by the
        square root of a weight gives the pull that weight.
        """
        if self.chooser.largest_weight is not None:
            x, root = self.chooser.weigh(self.view_of(client), layer, x, level)
            reward *= root
        self.shared.learn(client, layer, x, reward)

    def end_round(self) -> None:
        self.shared.end_round()

    def counts(self) -> Counts:
        """The messages and scalars sent so far, and the bits saved by compression, which are 0."""
        messages, scalars = self.shared.stats.sent.tolist()
        return messages, scalars, 0

    @property
    def theta(self) -> Floats:
        return self.shared.theta


class ByMessages(SteppingEngine):
    """Clients and a server that exchange messages over a simulated network."""

    def __init__(self, builder: RunBuilder, record: bool = False) -> None:
        """Make the server and the clients, and start a simulated network between them.

        With `record`, the network keeps each message sent, so that `steps` can show it.
        """
        super().__init__(builder)
        server, clients = builder.federation(is_simulated=True)
        self.network = Network(
            server,
            clients,
            channel=self.channel,
            rng=builder.rng("loss"),
            loss=builder.values.built_in.get("loss", 0),
            delay=builder.values.built_in.get("delay", 0),
            has_rounds=builder.spec.needs_rounds,
            record=record,
        )
        if isinstance(clients[0], GramClient):
            self.chooser = clients[0].chooser
            self.layers = self.chooser.layers
        with before_the_first_pull():
            self.network.start()

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        return self.network.choose(client, contexts)

    def learn(self, client: int, layer: int, x: Floats, reward: float, level: float | None) -> None:
        """Give the client its reward and noise `level`, and carry any messages that follow.

        The client remembers its own choice, so `layer` and `x` are not needed.
        """
        self.network.learn(client, reward, level)

    def end_round(self) -> None:
        self.network.end_round()

    def counts(self) -> Counts:
        """The messages and scalars sent so far, and the bits that compression has saved."""
        ledger = self.network.ledger
        return ledger.messages, ledger.scalars, ledger.bits_saved

    @property
    def theta(self) -> Floats | None:
        """A built-in server's estimate of the model, or None for any other server."""
        server = self.network.server
        return server.theta if isinstance(server, GramServer) else None
