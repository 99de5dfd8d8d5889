"""A built-in client: Algorithm 2's last lines, and its side of Algorithm 1.

Each protocol's subclass says when the client uploads.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, ClassVar

from fedbandits.compat import with_current_names
from fedbandits.declarations.protocol import Protocol
from fedbandits.declarations.rule import Chooser, Screening
from fedbandits.deferred import Floats, np
from fedbandits.errors import MessageError
from fedbandits.federation import custom_state, ranges
from fedbandits.federation.gram.party import REJOIN, UPLOAD, GramParty, ranges_in
from fedbandits.federation.learner import Decision, Learner
from fedbandits.federation.message import Message
from fedbandits.interfaces import Trigger, TriggerState
from fedbandits.kernels import local_statistics, workspace
from fedbandits.plugins.guard import Plugin


class GramClient(GramParty, Learner):
    """A built-in client. Each layer has synced statistics `A`, `b` and unsent ones `dA`, `db`."""

    is_lazy: ClassVar[bool] = False  # whether it decides from A, and not from A + dA
    awaits_answers: ClassVar[bool] = True  # whether a download answers each upload

    def __init__(
        self,
        protocol: Protocol,
        federation: int,
        index: int,
        chooser: Chooser,
        trigger: Plugin | None,
    ) -> None:
        """Make client number `index`, with empty statistics in each layer.

        `federation` is the digest of the settings, which its messages carry. `chooser` applies
        the rule. `trigger` is a user's trigger, or None for the protocol's own.
        """
        super().__init__(protocol, federation, index)
        self._shape = protocol.size.arms, protocol.size.dim
        self.chooser = chooser
        self.trigger = trigger
        self.statistics = local_statistics.LocalStatistics(
            protocol.layers, protocol.size.dim, protocol.ridge, self.is_lazy
        )
        self.pulls = 0
        self.reset_session()

    def reset_session(self) -> None:
        """Set the bookkeeping to that of a client which has just joined. The statistics stay."""
        layers = self.protocol.layers
        self._open = {}
        self.round = 1
        self.last_sync = [0] * layers  # the round of each layer's last Sync
        self.awaited = 0  # how many downloads are due; the client uploads nothing until they come
        self.newest = [-1] * layers  # the number of each layer's last download
        # For each layer, how many messages the client had sent when its last download came.
        self.sent_before_newest = [0] * layers
        # Each layer's pulls are numbered from 0, so that the server can tell one that comes twice.
        self.first_new = [0] * layers  # the number of the first pull that was never uploaded
        self.returned: dict[int, ranges.Ranges] = {}  # by layer, the pulls of lost uploads

    @property
    def view(self) -> workspace.StatisticsView:
        """The statistics that the client decides from."""
        return self.statistics.view

    @property
    def theta(self) -> Floats:
        """A copy of the estimate that the client's next decision would use.

        Its shape is (dim,), or (layers, dim) under a rule with several layers. A lazy client's
        estimate, and so a private one's, leaves out the pulls since its last download.

        Examples
        --------
        >>> import fedbandits as fb
        >>> settings = {"horizon": 9, "clients": 2, "dim": 2, "arms": 2, "beta": 1}
        >>> server, clients = fb.federate("independent_linucb", **settings)
        >>> clients[0].learn(1.0, context=[1, 0])
        []
        >>> clients[0].theta
        array([0.5, 0. ])
        """
        estimates = np.array([self.estimate(s) for s in range(self.protocol.layers)])
        return estimates if len(estimates) > 1 else estimates[0]

    def estimate(self, layer: int) -> Floats:
        """One layer's `A^-1 b`, from the statistics that the client decides from.

        The view keeps it ready, as the row below that layer's inverse of `A`.
        """
        estimate: Floats = self.view.inverses[layer, -1, : self.protocol.size.dim]
        return estimate

    @property
    def chosen(self) -> tuple[Floats, int] | None:
        """The context and the layer of the pull that awaits its reward, or None.

        Only a pull chosen without a `decision=` id is meant.
        """
        decision = self._open.get(None)
        return decision and (decision.context.copy(), decision.layer)

    def rejoin(self) -> list[Message]:
        """Get back in step with the server, after a restart from an older state or from none.

        Unsent pulls and open decisions are dropped: they may have been sent before the restart.

        Returns
        -------
        list of Message
            The messages to carry. The server answers with its statistics.

        Examples
        --------
        >>> import fedbandits as fb
        >>> settings = {"horizon": 9, "clients": 2, "dim": 2, "arms": 2, "beta": 1}
        >>> server, clients = fb.federate("fedlinucb", **settings)
        >>> _ = server.receive(*clients[0].learn(1.0, context=[1, 0]))
        >>> restarted = fb.federate("fedlinucb", **settings)[1][0]
        >>> restarted.receive(*server.receive(*restarted.rejoin()))
        []
        >>> restarted.theta
        array([0.5, 0. ])
        """
        if not self.protocol.communicates:
            return []
        # The clock numbers this restart, since a client that lost its state cannot count restarts.
        incarnation = max(time.time_ns(), self._mailbox.incarnations.get(None, 0) + 1)
        self._mailbox.start_incarnation(None, incarnation)
        self.statistics.discard_unsent()
        self.reset_session()
        self.awaited = 1 if self.awaits_answers else 0
        return [self.signal(REJOIN)]

    def _select(self, contexts: Floats) -> tuple[int, int]:
        """Ask the rule for an arm, and for the layer that its pull joins."""
        return self.chooser.choose(self.view, contexts)

    def _screening_of_last_selection(self, layer: int) -> Screening | None:
        """Which arms the rule kept in each layer at its last choice, if it can tell."""
        return self.chooser.screening(layer)

    def _layer_of(self, context: Floats) -> int:
        """The layer that the rule would put this context in, if it were the only arm on offer."""
        return self._select(context[None])[1]

    def _check_pull(self, noise_level: float | None) -> None:
        """Refuse a pull without a noise level, if the rule weighs pulls by their noise."""
        self.chooser.check_noise_level(noise_level)

    def _update(
        self, decision: Decision, reward: float, noise_level: float | None, pull: int | None
    ) -> list[Message]:
        """Add a pull to its layer's unsent statistics, and return any messages that it triggers.

        This is line 17 of the paper's Algorithm 2. The gain is how much the unsent pulls raise `ln
        det A`, and nothing is triggered while a download is awaited.
        """
        # Scaling both `x` and the reward by the root of a weight gives the pull that weight.
        x, root_weight = self.chooser.weigh(
            self.view, decision.layer, decision.context, noise_level
        )
        # A rule gives the layer -1 to a pull that it does not record, whose weight is 0.
        s = max(decision.layer, 0)
        gain = self.add_pull(s, x, root_weight * reward)
        is_due = self.is_due(s, gain) if self.trigger is None else self._fires(s, gain, pull)
        messages = self.after_pull(s, is_due and not self.awaited)
        self.pulls += 1
        # Without rounds, each of the client's pulls counts as one, for a user's trigger.
        if not self.protocol.needs_rounds:
            self.round += 1
        return messages

    def _fires(self, layer: int, gain: float, pull: int | None) -> bool:
        """Ask the user's trigger whether to communicate after a pull in this layer."""
        assert self.trigger is not None
        state = TriggerState(
            # A client's index is never None; `or 0` is for the type checker.
            client=self.index or 0,
            pull=self.pulls if pull is None else pull,
            layer=layer,
            gain=gain,
            unsent=self.statistics.unsent[layer],
            round=self.round,
            rounds_since_sync=self.round - self.last_sync[layer],
        )
        return bool(self.trigger.guard(_checked_fires, self.trigger.instance, state))

    def add_pull(self, layer: int, x: Floats, reward: float) -> float:
        """Add a pull to `dA` and `db`, and return the layer's `logdet(A + dA) - logdet(A)`."""
        return self.statistics.add(layer, x, reward)

    def is_due(self, layer: int, gain: float) -> bool:
        """Whether a pull that leaves this layer with this gain triggers communication.

        Each protocol with a trigger overrides this. By default, it never does.
        """
        return False

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        """The messages to send after a pull. `is_triggered` says whether to communicate now.

        Protocols override this. By default, nothing is sent.
        """
        return []

    def upload(self, layers: Sequence[int]) -> Message:
        """Write an upload of these layers' unsent statistics, `dA` and `db`, and reset them.

        This is line 2 of Algorithm 1. The header's `spans` number the pulls in it, so that the
        server can tell if one comes twice.
        """
        pulls = tuple([self.statistics.unsent[s] for s in layers])
        numbers: list[int] = []
        for s, count in zip(layers, pulls, strict=True):
            # With rounds, it is the server that says when a layer was last synced.
            if not self.protocol.needs_rounds:
                self.last_sync[s] = self.round
            if count:
                numbers += self.number_unsent(s, count)
        if self.awaits_answers:
            self.awaited += 1
        stacked = self.statistics.hand_over(layers)
        return self.send(UPLOAD, None, stacked, layers=(*layers,), pulls=pulls, spans=(*numbers,))

    def number_unsent(self, layer: int, count: int) -> list[int]:
        """Number a layer's `count` unsent pulls, as (layer, start, stop) triples in one flat list.

        Pulls from lost uploads keep the numbers that they had, and the rest get new ones.
        """
        flat = []
        for start, stop in self.returned.pop(layer, ()):
            flat += [layer, start, stop]
            count -= stop - start
        first = self.first_new[layer]
        self.first_new[layer] = first + count
        return [*flat, layer, first, first + count]

    def on_download(self, download: Message) -> None:
        """Line 7 of Algorithm 1: take the server's `A` and `b`, unless newer ones came first."""
        self.awaited = max(self.awaited - 1, 0)
        for place, s in enumerate(download.layers):
            if download.number > self.newest[s]:
                self.adopt(s, download.arrays["A"][place], download.arrays["b"][place])
                self.newest[s] = download.number
                # How many messages have gone to the server so far, in case one is reported lost.
                self.sent_before_newest[s] = self._mailbox.sent.get(None, 0)

    def adopt(self, layer: int, A: Floats, b: Floats) -> None:
        """Replace a layer's `A` and `b` with the server's, and keep its unsent pulls."""
        self.statistics.adopt(layer, A, b)

    def _receive(self, message: Message) -> list[Message]:
        """Note that the uploads which this message answers have arrived, and then handle it."""
        for number in message.header.get("answers", ()):
            self._mailbox.settle_outgoing(None, number)
        return self._dispatch_received(message)

    def _check(self, message: Message) -> None:
        """Also refuse a download whose `A` is not positive definite."""
        super()._check(message)
        if message.arrays:
            self.require_positive_definite(message.A, message)

    def _check_lost(self, message: Message) -> None:
        """Refuse a lost upload whose pulls this client never sent, or has taken back already.

        Each layer's pulls are numbered. Those from `first_new` on were never uploaded, and those in
        `returned` came back from an earlier loss.
        """
        self.check_form(message)
        for s, start, stop in ranges_in(message):
            is_unsent = ranges.overlaps(self.returned.get(s, []), start, stop)
            if s not in message.layers or stop > self.first_new[s] or is_unsent:
                raise MessageError("this upload was sent by another copy of the client")

    def _handle_outgoing_loss(self, message: Message) -> list[Message]:
        """Stop waiting for an answer, and count the pulls of a lost upload as unsent again."""
        if message.kind in (UPLOAD, REJOIN):
            self._stop_waiting()
        if message.kind == UPLOAD:
            # Keep the numbers of these pulls, so that the next upload gives them the same ones.
            for s, start, stop in ranges_in(message):
                ranges.add(self.returned.setdefault(s, []), start, stop)
            self.keep_for_next_upload(message)
        return []

    def keep_for_next_upload(self, lost: Message) -> None:
        """Put a lost upload's pulls back into the unsent statistics, `dA` and `db`."""
        for place, s in enumerate(lost.layers):
            # A client that decides from its unsent pulls too (one that is not lazy) moved these
            # into its `A` when it uploaded them, unless a download has since replaced that `A`.
            # The comparison holds if the upload was sent after the layer's last download came.
            is_in_A = not self.is_lazy and lost.number >= self.sent_before_newest[s]
            if pulls := lost.pulls[place]:
                self.statistics.take_back(s, pulls, lost.A[place], lost.b[place], is_in_A)

    def _handle_incoming_loss(self, message: Message) -> list[Message]:
        """Stop waiting for a download that was lost."""
        if not message.is_signal:
            self._stop_waiting()
        return []

    def _stop_waiting(self) -> None:
        """Give up on one awaited download, since it or the message that it answers was lost."""
        # A client whose downloads come unasked never counted a lost one as awaited.
        if self.awaits_answers:
            self.awaited = max(self.awaited - 1, 0)

    def _can_be_lost(self, message: Message) -> bool:
        """Whether a simulated network may lose a download to this client.

        An upload and its answer are lost together, at the upload. So only a download that answers
        no upload, which the server pushed, can be lost by itself.
        """
        return not self.awaits_answers

    def _expect(self, message: Message) -> None:
        """Note that the simulated network has delayed a download, so that uploads wait for it.

        A client whose uploads are answered (`awaits_answers`) counted the download when it
        uploaded.
        """
        if not self.awaits_answers:
            self.awaited += 1

    def _state(self) -> dict[str, Any]:
        """All that is saved of the client. Its plain attributes go under the stored name `own`."""
        return {
            "own": self.attributes_except("chooser", "trigger", "statistics", "_open"),
            "statistics": self.statistics.__getstate__(),
            "decisions": self._saved_decisions(),
            "plugins": [
                custom_state.users_state(plugin.instance, plugin.setting)
                for plugin in self._plugin_objects()
            ],
        }

    def _load(self, state: dict[str, Any]) -> None:
        """Restore what `_state` returned, in this release or an earlier one."""
        # The user's objects go first, since only they can fail.
        custom_state.load_users_states(self._plugin_objects(), state["plugins"])
        vars(self).update(with_current_names(self, state["own"]))
        self.statistics.__setstate__(state["statistics"])
        self._load_decisions(state["decisions"])

    def _plugin_objects(self) -> list[Plugin]:
        """The client's rule and trigger, where those are objects in Python with a state."""
        return [plugin for plugin in (self.chooser.plugin, self.trigger) if plugin is not None]

    def _plugins(self) -> list[type]:
        """The classes of the user's rule and trigger, whose files unpickling must load first."""
        return [type(plugin.instance) for plugin in self._plugin_objects()]


def _checked_fires(trigger: Trigger, state: TriggerState) -> bool:
    """Call a user's `fires`, and refuse an answer that is neither true nor false."""
    fires = trigger.fires(state)
    if fires not in (True, False):
        raise ValueError(f"fires() must return True or False, not {fires!r}")
    return fires
