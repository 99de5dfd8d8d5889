"""The synchronous protocol (Algorithm 4): its client and server, its kernels, and its bounds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf, log, sqrt
from typing import Any, NamedTuple

from fedbandits.declarations.key import Size, Values
from fedbandits.declarations.protocol import NETWORK, THRESHOLD, Layer, Protocol
from fedbandits.deferred import Floats
from fedbandits.errors import MessageError
from fedbandits.federation.gram.personal import PERSONAL, PersonalClient, WithPersonal
from fedbandits.federation.gram.rounds import RoundClient, RoundServer
from fedbandits.federation.mailbox import Peer
from fedbandits.federation.message import Message
from fedbandits.kernels import statistics
from fedbandits.kernels.jit import inlined


def _default_threshold(size: Size, _: Values) -> float:
    """Wang et al.'s threshold, `D = T_c ln(T) / (d M)`."""
    return size.horizon / size.clients * log(size.horizon) / (size.dim * size.clients)


class SynchronousClient(RoundClient):
    def reset_session(self) -> None:
        """Start the bookkeeping afresh, as on joining, with no pull made in the current round."""
        super().reset_session()
        self.is_in_round = False

    def is_due(self, layer: int, gain: float) -> bool:
        """Whether the gain, times the rounds since the layer's last Sync, passes the threshold.

        This is line 8 of the paper's Algorithm 4.
        """
        return bool((self.round - self.last_sync[layer]) * gain > self.protocol.values["threshold"])

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        """Note that the client pulled in this round and, if triggered, ask to Sync the layer.

        The server holds that Sync when the round ends (Algorithm 4, line 9).
        """
        self.is_in_round = True
        return [self.signal("flag", layers=(layer,))] if is_triggered else []

    def on_request(self, request: Message) -> list[Message]:
        """Answer the server's request with an upload of each layer that it names.

        A client that did not pull in this round, or still awaits a download, sends a `pass`
        instead. This is line 14 of the paper's Algorithm 4.
        """
        takes_part = self.is_in_round and not self.awaited
        self.is_in_round = False
        self.set_clock(request)
        if takes_part:
            return [self.upload([s]) for s in request.layers]
        return [self.signal("pass", layers=(s,)) for s in request.layers]

    def set_clock(self, request: Message) -> None:
        """Take the current round, and the round of each layer's last Sync, from a request."""
        if "clock" in request.header:
            now, *last_sync = request.header["clock"]
            if now > self.round:  # otherwise a later request has overtaken this one
                self.round = now
                self.last_sync = last_sync
            return
        # A request in format 1 has no clock, and stands for one round.
        for s in request.layers:
            self.last_sync[s] = self.round
        self.round += 1

    def _check(self, message: Message) -> None:
        """Also refuse a `clock` that is not the current round and then each layer's last Sync."""
        super()._check(message)
        if "clock" in message.header and len(message.header["clock"]) != 1 + self.protocol.layers:
            raise MessageError("the request's clock is damaged")


class PersonalSynchronousClient(PersonalClient, SynchronousClient):
    """A synchronous client that decides how far to trust the others' pulls."""


class SynchronousServer(RoundServer):
    def __init__(self, protocol: Protocol, federation: int) -> None:
        """Start in round 1. `comm_layers` collects the layers to Sync when a round ends."""
        super().__init__(protocol, federation)
        self.round = 1
        self.last_sync = [0] * protocol.layers  # the round of each layer's last Sync
        self.told: dict[Peer, int] = {}  # the round that each client believes it is
        self.comm_layers: set[int] = set()

    def on_flag(self, flag: Message) -> None:
        """Note the layers whose trigger has fired at a client, to Sync them after the round.

        This is line 9 of the paper's Algorithm 4.
        """
        self.comm_layers.update(flag.layers)

    def _end_round(self, pulled_by: Sequence[int] | None) -> list[Message]:
        """Ask the clients that pulled in this round (all, if unknown) for the layers due a Sync.

        The request also gives the round's number, so it is sent even if no layer is due.
        """
        everyone = range(self.protocol.size.clients)
        return self.request(everyone if pulled_by is None else sorted(set(pulled_by)))

    def request(self, clients: Sequence[int]) -> list[Message]:
        """End the round: ask these clients to upload the flagged layers, if there are any."""
        overdue = self.owed_downloads()  # end the last Sync, even if some client never answered
        layers = tuple(sorted(self.comm_layers))
        self.comm_layers = set()
        for s in layers:
            self.last_sync[s] = self.round
        self.round += 1
        self.unanswered = {(client, s) for client in clients for s in layers}
        return [*overdue, *(self._request_to(client, layers) for client in clients)]

    def _request_to(self, client: Peer, layers: tuple[int, ...] = ()) -> Message:
        """A request for these layers, which also tells the client the server's clock."""
        # The clock is the current round, and then the round of each layer's last Sync.
        self.told[client] = self.round
        return self.signal("request", client, layers=layers, clock=(self.round, *self.last_sync))

    def _before_pull(self, client: int) -> list[Message]:
        """Tell a client that missed the last round's request which round it is now."""
        # `told` has the round that each client was last told of. All start in round 1.
        return [] if self.told.get(client, 1) == self.round else [self._request_to(client)]

    def on_rejoin(self, rejoin: Message) -> list[Message]:
        """Send a restarted client the server's statistics and its clock."""
        return [*super().on_rejoin(rejoin), self._request_to(rejoin.sender)]


class State(NamedTuple):
    limit: float  # D
    rounds_since_sync: Any  # for each layer, `round - last_s`
    flagged: Any  # for each layer, whether it is in the slides' CommLayers
    members: Any  # how many clients have pulled in this round, then who they are
    is_member: Any  # for each client, whether it has pulled in this round


class Synchronous(WithPersonal):
    """Clients pull in rounds, and all exchange when one has learnt enough (Wang et al. 2019)."""

    place = 2
    needs_rounds = True
    keys = (replace(THRESHOLD, default=_default_threshold), PERSONAL, *NETWORK)
    client_type = SynchronousClient
    server_type = SynchronousServer
    personal_client_type = PersonalSynchronousClient

    def state(self) -> State:
        """The kernels' state before the first round, with no layer flagged."""
        return State(
            limit=float(self.values["threshold"]),
            rounds_since_sync=[1] * self.layers,
            flagged=[0] * self.layers,
            # How many clients have pulled in this round, and then room for their numbers.
            members=[0] * (1 + self.size.clients),
            is_member=[0] * self.size.clients,
        )

    @staticmethod
    @inlined
    def learn(
        state: State,
        stats: statistics.AllStatistics,
        client: int,
        layer: int,
        x: Floats,
        reward: float,
    ) -> None:
        """Record a pull of the context `x`, and flag its layer for a Sync if the trigger fires.

        This is the compiled form of Algorithm 4's lines 8 to 10. `state.members` has the count
        of the round's clients, and then their numbers.
        """
        statistics.record(stats, client, layer, x, reward)  # Algorithm 2, line 17
        # Lines 8 and 9: if (t - t_last) log(det(A + dA) / det(A)) > D, add s to CommLayers.
        if state.rounds_since_sync[layer] * statistics.gain(stats, client, layer) > state.limit:
            state.flagged[layer] = 1
        if not state.is_member[client]:  # note who has pulled in this round
            state.members[0] += 1
            state.members[state.members[0]] = client
            state.is_member[client] = 1

    @staticmethod
    @inlined
    def end_round(state: State, stats: statistics.AllStatistics) -> None:
        """Sync each layer whose trigger fired, among the clients that pulled in this round.

        This is the compiled form of Algorithm 4's lines 13 to 15. `state.members` has the count
        of those clients, and then their numbers.
        """
        members = state.members[1 : state.members[0] + 1]
        for s in range(len(state.flagged)):
            if state.flagged[s]:
                for place in range(len(members)):  # Algorithm 1, lines 1 to 4
                    statistics.upload(stats, members[place], s)
                for place in range(len(members)):  # Algorithm 1, lines 5 to 8
                    statistics.download(stats, members[place], s)
                # Two messages for each client, each with one layer.
                statistics.count(stats, 2 * len(members), 1)
                state.rounds_since_sync[s] = state.flagged[s] = 0
            state.rounds_since_sync[s] += 1
        for place in range(len(members)):
            state.is_member[members[place]] = 0
        state.members[0] = 0

    def exchange_bound(self, doublings: Sequence[float]) -> float:
        """The most exchanges of any run, as derived in docs/theory.md.

        `doublings` has, for each layer, the most times `L` that its determinant can double.
        """
        T, M, D = self.size.horizon, self.size.clients, self.values["threshold"]
        return M * sum(sqrt(T / M * L * log(2) / D) for L in doublings) if D else inf

    def regret_bound(self, layer: Layer, exchanges: float) -> float:
        """The most regret in one layer of a run, as derived in docs/theory.md.

        The layer has `n` pulls, and its determinant doubles at most `L` times. A pull's regret
        is at most `scale * sqrt(x' A^-1 x)`, and never above `rho`.
        """
        (n, L, scale, rho) = layer
        # Under a ridge below 1 a norm can pass 1, but its pull still costs at most rho.
        stale_scale = max(scale, rho) if self.ridge < 1 else scale
        # The pulls decided from nearly current statistics, and then those from outdated ones.
        return scale * sqrt(2 * n * L) + stale_scale * self._stale_norms(L)

    def pull_bound(self, L: float, least_norm: float, exchanges: float) -> float:
        """The most pulls in a layer, if each has `sqrt(x' A^-1 x)` above `least_norm`.

        `L` is the most times that the layer's determinant can double. See docs/theory.md.
        """
        norm = min(least_norm, 1)  # the sums count a norm above 1 as 1
        # The pulls decided from nearly current statistics, and then those from outdated ones.
        return 2 * L / norm**2 + self._stale_norms(L) / norm

    def _stale_norms(self, L: float) -> float:
        """Bound the sum of `sqrt(x' A^-1 x)` over pulls decided from badly outdated statistics.

        Those lie between two Syncs across which the determinant more than doubles. It can double
        at most `L` times in all. See docs/theory.md.
        """
        return self.size.clients * L * (1 + sqrt(self.values["threshold"] / log(2)))
