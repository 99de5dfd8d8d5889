"""A compiled protocol and all its statistics, for the compiled loop or for a rule in Python."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fedbandits.declarations.protocol import Protocol, pooled_estimate
from fedbandits.deferred import Floats
from fedbandits.kernels.jit import at_every_pull, from_python, with_arrays
from fedbandits.kernels.statistics import SERVER, AllStatistics, new_statistics
from fedbandits.kernels.workspace import StatisticsView


@cache
def _for_python(
    owner: Callable[[int], int],
    learn: Callable[..., None],
    end_round: Callable[..., None],
    state_type: int,
) -> tuple[Callable[[int], int], Callable[..., None], Callable[..., None]]:
    """Wrap a protocol's three kernels, which only compiled code can call, for Python to call.

    `owner` says whose statistics a client decides from, `learn` adds a pull and communicates if
    that is due, and `end_round` runs after each round. `state_type`, the id of the type of the
    protocol's state, gives each such type its own entry in the cache.
    """

    @from_python
    def owner_of(client: int) -> int:
        """The index, in the pool of regressions, of the statistics that the client decides from."""
        return int(owner(client))

    @at_every_pull
    def learn_one(
        state: Any, stats: AllStatistics, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        """Add the client's pull of `x` to a layer, and communicate if the protocol says so."""
        learn(state, stats, client, layer, x, reward)

    @from_python
    def end_one(state: Any, stats: AllStatistics) -> None:
        """Do what the protocol does after the last pull of a round, such as a Sync."""
        end_round(state, stats)

    return owner_of, learn_one, end_one


class CompiledProtocol:
    """The statistics of the server and of every client, and the kernels that update them."""

    def __init__(self, protocol: Protocol) -> None:
        """Set up the statistics of the server and all clients, and the kernels that update them."""
        clients = 1 if protocol.is_one_learner else protocol.size.clients
        self.protocol = protocol
        self.state = with_arrays(protocol.state())
        self.stats = new_statistics(clients, protocol.layers, protocol.size.dim, protocol.ridge)
        wrapped = _for_python(*protocol.kernels(), id(type(self.state)))
        self._owner, self._learn, self._end = wrapped

    def view_of(self, client: int) -> StatisticsView:
        """A live view of the statistics that the client decides from."""
        pool = self.stats.pool
        return StatisticsView(pool.gram, pool.inverse, pool.slot[self._owner(client)])

    def learn(self, client: int, layer: int, x: Floats, reward: float) -> None:
        """Add the client's pull to a layer, and communicate if the protocol says so."""
        self._learn(self.state, self.stats, client, layer, x, reward)

    def end_round(self) -> None:
        """Run the protocol's step for the end of a round, such as a Sync, if it has rounds."""
        if self.protocol.needs_rounds:
            self._end(self.state, self.stats)

    @property
    def theta(self) -> Floats:
        """The server's estimate, from all of its layers together."""
        pool = self.stats.pool
        return pooled_estimate(pool.gram[pool.slot[SERVER]], pool.ridge)
