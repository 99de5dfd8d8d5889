"""No communication."""

from __future__ import annotations

from typing import Any

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats
from fedbandits.federation.client import Client
from fedbandits.federation.server import Server
from fedbandits.kernels import knowledge
from fedbandits.kernels.jit import inlined


class Alone(Protocol):
    """Each client learns from its own pulls alone."""

    label, place, communicates = "alone", 5, False
    client_type, server_type = Client, Server

    @staticmethod
    @inlined
    def learn(
        state: Any, known: knowledge.Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        knowledge.record(known, client, layer, x, reward)
