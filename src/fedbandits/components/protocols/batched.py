"""The batched protocol: its client and server. It has no compiled form."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from math import ceil, log2
from numbers import Integral
from typing import Any, Literal

from fedbandits.declarations.key import Key, Look, Values, whole
from fedbandits.declarations.protocol import NETWORK, Protocol
from fedbandits.errors import InputError
from fedbandits.federation.gram import privacy
from fedbandits.federation.gram.rounds import RoundClient, RoundServer
from fedbandits.federation.message import Message

_SCOPE = "it needs the protocol batched"
BATCHES = Key(
    "batches",
    whole(1, 1_000_000),
    "B: the rounds are cut into at most so many batches, with a Sync between each two.",
    default=lambda size, _: max(1, ceil(log2(size.horizon / size.clients))),
    default_in_words="`ceil(log2 T_c)`",
    scope=_SCOPE,
)
SCHEDULE = Key(
    "schedule",
    Literal["geometric", "even"],
    "Whether batches grow by a constant factor, or have one length.",
    default="geometric",
    legacy="geometric",
    looks={"geometric": None, "even": Look((0, (3, 1)), "right")},
    scope=_SCOPE,
)


class BatchedClient(RoundClient):
    is_lazy = True  # it decides from its last download, without its unsent pulls

    def on_request(self, request: Message) -> list[Message]:
        """Upload the requested layers, or decline with a `pass` while a download is awaited."""
        if self.awaited:
            return [self.signal("pass", layers=request.layers)]
        return [self.upload(request.layers)]


class BatchedServer(RoundServer):
    protocol: Batched

    def __init__(self, protocol: Protocol, federation: int) -> None:
        super().__init__(protocol, federation)
        self.pulls_made = 0  # all clients' pulls in the rounds that have ended

    def end_round(self, *, pulls: int | None = None) -> list[Message]:
        """End a round, and return the messages to send.

        `pulls` is how many pulls the round held, if not one for each client.
        """
        if pulls is None:
            return super().end_round()
        if isinstance(pulls, bool) or not isinstance(pulls, Integral) or pulls < 0:
            raise InputError(f"end_round: pulls should be a whole number from 0, not {pulls!r:.60}")
        return self._after_pulls(int(pulls))

    def _end_round(self, pulled_by: Sequence[int] | None) -> list[Message]:
        """Count the round's pulls (one a client if unknown), and Sync if they end a batch."""
        clients = self.protocol.size.clients
        return self._after_pulls(clients if pulled_by is None else len(pulled_by))

    def _after_pulls(self, pulls: int) -> list[Message]:
        """Count a round's pulls, and if they end a batch, ask every client for every layer."""
        overdue = self.owed_downloads()  # end the last Sync, even if some client never answered
        self.unanswered = set()
        batch = self.protocol.batch_after(self.pulls_made)
        self.pulls_made += pulls
        if self.protocol.batch_after(self.pulls_made) == batch:
            return overdue
        clients = range(self.protocol.size.clients)
        layers = tuple(range(self.protocol.layers))
        self.unanswered = {(client, s) for client in clients for s in layers}
        return [*overdue, *(self.signal("request", client, layers=layers) for client in clients)]


class PrivateBatchedClient(privacy.PrivateClient, BatchedClient):
    """A batched client that adds noise to its uploads."""


class PrivateBatchedServer(privacy.PrivateServer, BatchedServer):
    """A batched server that repairs the noisy statistics before it sends them."""


class Batched(Protocol):
    """Clients pull in rounds, and all exchange after rounds that are fixed in advance."""

    place = 3
    needs_rounds = True
    takes_trigger = False
    keys = (BATCHES, SCHEDULE, *privacy.PRIVACY_KEYS, *NETWORK)
    client_type = BatchedClient
    server_type = BatchedServer

    @cached_property
    def sync_rounds(self) -> list[int]:
        """The rounds after which all the clients Sync."""
        rounds = self.size.horizon / self.size.clients
        B = self.values["batches"]
        if self.values["schedule"] == "geometric":
            ends = [rounds ** (k / B) for k in range(1, B)]
        else:
            ends = [rounds * k / B for k in range(1, B)]
        whole_ends = {ceil(end - 1e-9) for end in ends}  # the margin undoes rounding errors
        return sorted(end for end in whole_ends if end < rounds)

    def batch_after(self, pulls: int) -> int:
        """The index of the batch that is under way after so many pulls by all the clients."""
        return bisect_right(self.sync_rounds, pulls // self.size.clients)

    def classes(self) -> tuple[Any, Any]:
        """The server's class and the clients', which add noise if `privacy_epsilon` is set."""
        if self.values["privacy_epsilon"] is None:
            return super().classes()
        return PrivateBatchedServer, PrivateBatchedClient

    @classmethod
    def check_rule(cls, values: Values, is_built_in: bool) -> None:
        """Refuse a private run whose rule could give pulls away."""
        if values["privacy_epsilon"] is not None:
            privacy.refuse_leaky_rule(values, is_built_in)

    @classmethod
    def pools_exactly(cls, values: Values) -> bool:
        """Whether the statistics are plain sums of pulls, with no noise added for privacy."""
        # The proved bounds and the confidence intervals assume such sums.
        return values.get("privacy_epsilon") is None

    def exchange_bound(self, doublings: Sequence[float]) -> float:
        """The most exchanges of any run: one for each client at each scheduled Sync.

        The schedule is fixed, so `doublings`, the growth of each layer's determinant, plays no
        part.
        """
        return self.size.clients * len(self.sync_rounds)
