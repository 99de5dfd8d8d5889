"""No federation: one learner."""

from __future__ import annotations

from typing import Any

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats
from fedbandits.kernels import knowledge
from fedbandits.kernels.jit import inlined


class Centralised(Protocol):
    """One learner sees every pull, at the cost of an exchange each."""

    place, is_one_learner = 4, True

    @staticmethod
    @inlined
    def holder(client: int) -> int:
        return knowledge.SERVER

    @staticmethod
    @inlined
    def learn(
        state: Any, known: knowledge.Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        knowledge.record_at_server(known, layer, x, reward)
        knowledge.count(known, 2, 1)
