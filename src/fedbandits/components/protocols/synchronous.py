"""The synchronous protocol: Algorithm 4 as messages, the same compiled, and its bounds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf, log, sqrt
from typing import Any, NamedTuple

from fedbandits.declarations.key import Size, Values
from fedbandits.declarations.protocol import NETWORK, THRESHOLD, Layer, Protocol
from fedbandits.deferred import Floats
from fedbandits.federation.client import Client
from fedbandits.federation.message import FLAG, PASS, REQUEST, UPLOAD, Message
from fedbandits.federation.server import Server
from fedbandits.kernels import knowledge
from fedbandits.kernels.jit import inlined


def _default_threshold(size: Size, _: Values) -> float:
    """Wang et al.'s `T_c ln(T) / (d M)`."""
    return size.horizon / size.clients * log(size.horizon) / (size.dim * size.clients)


class SynchronousClient(Client):
    is_in_round = False

    def is_due(self, layer: int, gain: float) -> bool:
        """Line 8: `(t - t_last) log(det(A + dA) / det(A)) > D`."""
        return bool((self.round - self.last_sync[layer]) * gain > self.protocol.values["threshold"])

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        """Line 9: add the layer to CommLayers."""
        self.is_in_round = True
        return [self.send(FLAG, layers=[layer])] if is_triggered else []

    def on_request(self, request: Message) -> list[Message]:
        """Line 14: Sync each layer of CommLayers, and `t_last = t`."""
        takes_part, self.is_in_round = self.is_in_round and not self.awaited, False
        for s in request.layers:
            self.last_sync[s] = self.round
        self.round += 1
        return [
            self.upload([s]) if takes_part else self.send(PASS, layers=[s]) for s in request.layers
        ]

    def undelivered(self, message: Message) -> list[Message]:
        super().undelivered(message)
        return [self.send(PASS, layers=message.layers)] if message.kind == UPLOAD else []


class SynchronousServer(Server):
    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation)
        self.comm_layers: set[int] = set()
        self.unanswered: set[tuple[int | None, int]] = set()  # a client and a layer
        self.uploaded: list[tuple[int | None, int]] = []

    def on_flag(self, flag: Message) -> None:
        self.comm_layers.update(flag.layers)

    def end_round(self) -> list[Message]:
        """Line 13. Every client gets the request, even if it is empty: it is also their clock."""
        self.unanswered.clear()  # a client that never answered holds up nobody for long
        late, clients = self._downloads(), range(self.protocol.size.clients)
        layers, self.comm_layers = sorted(self.comm_layers), set()
        self.unanswered = {(client, s) for client in clients for s in layers}
        return [*late, *(self.send(REQUEST, client, layers) for client in clients)]

    def on_upload(self, upload: Message) -> list[Message]:
        self.aggregate(upload)
        self.uploaded += [(upload.sender, s) for s in upload.layers]
        return self.on_pass(upload)

    def on_pass(self, answer: Message) -> list[Message]:
        self.unanswered -= {(answer.sender, s) for s in answer.layers}
        return [] if self.unanswered else self._downloads()

    def _downloads(self) -> list[Message]:
        uploaded, self.uploaded = self.uploaded, []
        return [self.download(client, [s]) for client, s in uploaded]


class State(NamedTuple):
    limit: float  # D
    rounds_since_sync: Any  # for each layer, `round - last_s`
    flagged: Any  # for each layer, whether it is in the slides' CommLayers
    members: Any  # how many clients have pulled in this round, then who they are
    is_member: Any  # for each client


class Synchronous(Protocol):
    """Clients pull in rounds, and all exchange when one has learnt enough (Wang et al. 2019)."""

    place, needs_rounds = 2, True
    keys = (replace(THRESHOLD, default=_default_threshold), *NETWORK)
    client_type, server_type = SynchronousClient, SynchronousServer

    def state(self) -> State:
        S, M = self.layers, self.size.clients
        return State(float(self.values["threshold"]), [1] * S, [0] * S, [0] * (M + 1), [0] * M)

    @staticmethod
    @inlined
    def learn(
        state: State, known: knowledge.Knowledge, client: int, layer: int, x: Floats, reward: float
    ) -> None:
        """If `(round - last_s) * gain > D`, flag the layer."""
        knowledge.record(known, client, layer, x, reward)
        if state.rounds_since_sync[layer] * knowledge.gain(known, client, layer) > state.limit:
            state.flagged[layer] = 1
        if not state.is_member[client]:
            state.members[0] += 1
            state.members[state.members[0]], state.is_member[client] = client, 1

    @staticmethod
    @inlined
    def end_round(state: State, known: knowledge.Knowledge) -> None:
        """Sync each flagged layer among the round's clients."""
        members = state.members[1 : state.members[0] + 1]
        for s in range(len(state.flagged)):
            if state.flagged[s]:
                for place in range(len(members)):
                    knowledge.upload(known, members[place], s)
                for place in range(len(members)):
                    knowledge.download(known, members[place], s)
                knowledge.count(known, 2 * len(members), 1)
                state.rounds_since_sync[s] = state.flagged[s] = 0
            state.rounds_since_sync[s] += 1
        for place in range(len(members)):
            state.is_member[members[place]] = 0
        state.members[0] = 0

    def exchange_bound(self, doublings: Sequence[float]) -> float:
        T, M, D = self.size.horizon, self.size.clients, self.values["threshold"]
        return M * sum(sqrt(T / M * L * log(2) / D) for L in doublings) if D else inf

    def regret_bound(self, layer: Layer, exchanges: float) -> float:
        (n, L, scale, rho), M, D = layer, self.size.clients, self.values["threshold"]
        # Under a ridge below 1 a norm can pass 1, but its pull still costs at most rho.
        stale = max(scale, rho) if self.ridge < 1 else scale
        return scale * sqrt(2 * n * L) + stale * M * L * (1 + sqrt(D / log(2)))
