"""No federation: one learner."""

from __future__ import annotations

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats
from fedbandits.kernels import statistics
from fedbandits.kernels.jit import inlined


class Centralised(Protocol):
    """One learner sees every pull, at the cost of an exchange each."""

    place = 4
    is_one_learner = True

    @staticmethod
    @inlined
    def owner(client: int) -> int:
        """The compiled loop's number for the statistics to decide from: always the server's."""
        return statistics.SERVER

    @staticmethod
    @inlined
    def learn(
        state: tuple[()],
        stats: statistics.AllStatistics,
        client: int,
        layer: int,
        x: Floats,
        reward: float,
    ) -> None:
        """Add the pull at the server, and count two messages of one layer each."""
        statistics.record_at_server(stats, layer, x, reward)
        statistics.count(stats, 2, 1)
