"""A compiled protocol and all its statistics, for the compiled loop or for a rule in Python."""

from functools import cache
from typing import Any

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats
from fedbandits.federation.server import pooled_estimate
from fedbandits.kernels.jit import at_every_pull, from_python, with_arrays
from fedbandits.kernels.knowledge import SERVER, Knowledge, new_knowledge
from fedbandits.kernels.working import Seen


@cache
def _steps_of(holder: Any, learn: Any, end_round: Any, *types: Any) -> tuple[Any, Any, Any]:
    @from_python
    def holder_of(client: int) -> int:
        return int(holder(client))

    @at_every_pull
    def learn_one(
        state: Any, known: Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        learn(state, known, client, layer, x, reward)

    @from_python
    def end_one(state: Any, known: Knowledge) -> None:
        end_round(state, known)

    return holder_of, learn_one, end_one


class CompiledProtocol:
    def __init__(self, protocol: Protocol) -> None:
        clients = 1 if protocol.is_one_learner else protocol.size.clients
        self.protocol, self.state = protocol, with_arrays(protocol.state())
        self.known = new_knowledge(clients, protocol.layers, protocol.size.dim, protocol.ridge)
        self._holder, self._learn, self._end = _steps_of(*protocol.kernels(), id(type(self.state)))

    def seen_by(self, client: int) -> Seen:
        """It follows the client's statistics as they change."""
        pool = self.known.pool
        return Seen(pool.gram, pool.inverse, pool.slot[self._holder(client)])

    def learn(self, client: int, layer: int, x: Floats, reward: float) -> None:
        self._learn(self.state, self.known, client, layer, x, reward)

    def end_round(self) -> None:
        if self.protocol.needs_rounds:
            self._end(self.state, self.known)

    @property
    def theta(self) -> Floats:
        pool = self.known.pool
        return pooled_estimate(pool.gram[pool.slot[SERVER]], pool.ridge)
