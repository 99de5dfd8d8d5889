"""Carry a federation's messages in a simulation: through a user's channel, with loss and delay."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from fedbandits.deferred import Floats, Generator, np
from fedbandits.errors import MessageError, PluginError
from fedbandits.federation.channel import Channel
from fedbandits.federation.learner import Decision, Learner
from fedbandits.federation.mailbox import Peer
from fedbandits.federation.message import Message
from fedbandits.federation.party import Party
from fedbandits.interfaces import SCALAR_BITS, Ledger
from fedbandits.plugins import Guard

_MESSAGES_AT_ONE_PULL = 100_000
_envelope = attrgetter("federation", "number", "kind", "sender", "to")


class Transmission(NamedTuple):
    """A counted message, and what became of it."""

    message: Message  # a copy of it as it left the channel, or as it was sent if dropped there
    arrived: bool  # False if it was lost or dropped; a delayed message counts as arrived


class Network:
    """Drives the parties through a run's pulls, and carries and counts their messages.

    Messages go first in, first out. Each is lost with the chance `loss`, and one to a client is
    held for `delay` pulls. Signals always arrive at once, and are not counted.
    """

    def __init__(
        self,
        server: Party | None,
        clients: Sequence[Learner],
        channel: Channel | None,
        rng: Generator,
        loss: float = 0.0,
        delay: int = 0,
        has_rounds: bool = True,
        record: bool = False,
    ) -> None:
        """Connect the parties by a simulated network, before the first pull.

        Each message is lost with the chance `loss`, drawn from `rng`, and one to a client is
        held for `delay` pulls. `has_rounds` says whether the parties are told when a round ends.
        """
        self.server = server
        self.clients = clients
        self.parties: dict[Peer, Party] = {
            party.index: party for party in (*clients, server) if party is not None
        }
        self.channel = channel
        self.rng = rng
        self.loss = loss
        self.delay = delay
        self.has_rounds = has_rounds
        self.ledger = Ledger()
        self.record = record  # whether to keep each counted message for `take_transmissions`
        self._transmissions: list[Transmission] = []
        self.pull = -1  # the number of the last pull
        self.pulled_by: list[int] = []  # the client of each pull in this round
        self.on_the_way: deque[tuple[int, Message]] = deque()  # each with its pull of arrival
        self.held_back: list[Message] = []  # sent after a loss, and waiting for the next pull
        # Every client may write to every other, and each message may get an answer.
        self.most_messages = _MESSAGES_AT_ONE_PULL + 2 * len(clients) ** 2
        # Only these parties do anything at the end of a round.
        self.round_listeners = [
            party
            for party in self.parties.values()
            if type(party)._end_round is not Party._end_round
        ]

    def start(self) -> None:
        """Start every party, and only then deliver their first messages."""
        self._route([message for party in self.parties.values() for message in party._start()])

    def choose(self, client: int, contexts: Floats) -> tuple[int, int]:
        """Deliver the messages that are due, and then ask a client for its arm and layer."""
        # First send what parties wrote in answer to a loss since the last pull.
        if self.held_back:
            held_back = self.held_back
            self.held_back = []
            self._route(held_back)
        # Then deliver delayed messages. Each is queued as (its pull of arrival, the message).
        while self.on_the_way and self.on_the_way[0][0] <= self.pull + 1:
            message = self.on_the_way.popleft()[1]
            self._route(self.parties[message.to]._dispatch_received(message))
        if self.has_rounds and self.server is not None:
            # The server may have to tell a client that sat out which round it is.
            owed = self.server._before_pull(client)
            if owed:
                self._route(owed)
        arm, layer = self.clients[client]._select(contexts)
        self.decision = Decision(arm, contexts[arm], layer)
        return arm, layer

    def learn(self, client: int, reward: float, noise_level: float | None) -> None:
        """Give a client the reward of the last `choose`, and carry whatever it sends."""
        self.pull += 1
        if self.has_rounds:
            self.pulled_by.append(client)
        if messages := self.clients[client]._update(self.decision, reward, noise_level, self.pull):
            self._route(messages)

    def end_round(self) -> None:
        """Tell the parties that a round has ended, if the protocol has rounds."""
        if self.has_rounds:
            pulled_by = self.pulled_by
            self.pulled_by = []
            for party in self.round_listeners:
                self._route(party._end_round(pulled_by))

    def take_transmissions(self) -> list[Transmission]:
        """Return the messages recorded since the last call, in order, and forget them."""
        taken = self._transmissions
        self._transmissions = []
        return taken

    def _route(self, messages: Iterable[Message]) -> None:
        """Deliver, delay or lose each message, and then each answer, until none is left.

        A signal is a message with no data, such as a request, and always arrives at once. What a
        party sends in answer to a loss waits for the next pull, unless it is a signal.
        """
        waiting = list(messages)
        for sent in waiting:  # answers join the list as it is walked
            recipient = self.parties[sent.to]
            arrived = sent if sent.is_signal else self._carried(sent, recipient)
            if arrived is None:
                answers = self.parties[sent.sender]._handle_outgoing_loss(sent)
                answers += recipient._handle_incoming_loss(sent)
                waiting += [answer for answer in answers if answer.is_signal]
                # These are sent, and may be lost in turn, just before the next pull.
                self.held_back += [answer for answer in answers if not answer.is_signal]
            elif self.delay and sent.to is not None and not sent.is_signal:
                # A delayed message is queued with the number of the pull before which it arrives.
                self.on_the_way.append((self.pull + self.delay + 1, arrived))
                recipient._expect(arrived)
            else:
                waiting += recipient._dispatch_received(arrived)
            if len(waiting) > self.most_messages:
                raise _endless(waiting)
        # Delayed messages can multiply without end too, over many pulls.
        if len(self.on_the_way) + len(self.held_back) > 10 * self.most_messages:
            raise _endless([*self.held_back, *(message for _, message in self.on_the_way)])

    def _carried(self, sent: Message, recipient: Party) -> Message | None:
        """Count a message, and return it as it will arrive, or None if it is dropped or lost."""
        arrived = self._through_channel(sent, recipient) if self.channel else sent
        scalars = sent.bits // SCALAR_BITS
        self.ledger.messages += 1
        self.ledger.scalars += scalars
        if arrived is not None:
            self.ledger.bits_saved += sent.bits - int(arrived.bits)
        is_lost = self.loss and recipient._can_be_lost(sent) and self.rng.random() < self.loss
        if self.record:
            carried = sent if arrived is None else arrived
            snapshot = carried.changed()  # its recipient may write to the arrays
            self._transmissions.append(Transmission(snapshot, arrived is not None and not is_lost))
        return None if is_lost else arrived

    def _through_channel(self, sent: Message, recipient: Party) -> Message | None:
        """Pass a message through the user's channel, and check what comes out."""
        assert self.channel is not None
        guard = Guard.of(type(self.channel))
        # The channel gets copies, since a lost message goes back to its sender as it was.
        arrived = guard(self.channel.carry, sent.changed())
        if arrived is None:
            return None
        try:
            if not isinstance(arrived, Message):
                raise MessageError(f"carry() must return a Message or None, not {arrived!r:.40}")
            # The envelope is what a channel may not change, such as the kind and the two ends.
            if _envelope(arrived) != _envelope(sent):
                raise MessageError(
                    f"carry() must return the {sent.kind} that it was given, changed or not, and "
                    f"not another {arrived.kind}"
                )
            # Only the arrays and the size in bits are taken from the channel's result.
            arrived = sent.changed(**arrived.arrays, bits=arrived.bits)
            for name, value in sent.arrays.items():
                if np.shape(arrived[name]) != np.shape(value):
                    raise MessageError(
                        f"carry() must keep the shapes: {name} has {np.shape(value)}"
                    )
            recipient._check(arrived)
        except MessageError as error:
            raise guard.failure(error) from None
        return arrived


def _endless(messages: list[Message]) -> PluginError:
    """The error for parties that answer each other for ever. It names the latest kinds sent."""
    kinds = Counter(message.kind for message in messages[len(messages) // 2 :])
    return PluginError(
        f"the parties' messages never end: there are {len(messages):,} at once, of the kinds "
        f"{', '.join(kinds)}"
    )
