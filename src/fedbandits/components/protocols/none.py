"""No communication."""

from __future__ import annotations

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats
from fedbandits.federation.gram.client import GramClient
from fedbandits.federation.gram.server import GramServer
from fedbandits.kernels import statistics
from fedbandits.kernels.jit import inlined


class Alone(Protocol):
    """Each client learns from its own pulls alone."""

    label = "alone"
    place = 5
    communicates = False
    client_type = GramClient
    server_type = GramServer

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
        """Add the pull to the client's statistics, and send nothing."""
        statistics.record(stats, client, layer, x, reward)
