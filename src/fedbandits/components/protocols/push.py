"""Li and Wang's protocol."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from fedbandits.declarations.key import Key
from fedbandits.declarations.protocol import THRESHOLD, Protocol, gain_limit
from fedbandits.deferred import Floats
from fedbandits.kernels import knowledge
from fedbandits.kernels.jit import inlined

PUSH_TO = Key(
    "push_to",
    Literal["all", "seen"],
    "Whether the server pushes to every client, or to those that have pulled.",
    default="all",
    legacy="all",
)


class State(NamedTuple):
    limit: float  # ln(1 + C)
    listens: Any  # for each client, whether the server pushes to it


class Push(Protocol):
    """Uploads and downloads have separate triggers (Li and Wang 2022)."""

    place, visits_every_client = 3, True
    keys = (THRESHOLD, PUSH_TO)

    def state(self) -> State:
        listens = [int(self.values["push_to"] == "all")] * self.size.clients
        return State(gain_limit(self.values["threshold"]), listens)

    @staticmethod
    @inlined
    def learn(
        state: State, known: knowledge.Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        state.listens[client] = 1
        knowledge.record(known, client, layer, x, reward)
        if knowledge.gain(known, client, layer) <= state.limit:
            return
        knowledge.upload(known, client, layer)
        knowledge.count(known, 1, 1)
        for each in range(len(state.listens)):
            if state.listens[each] and knowledge.lag(known, each, layer) > state.limit:
                knowledge.download(known, each, layer)
                knowledge.count(known, 1, 1)
