"""A client: Algorithm 2's last lines, and its side of Algorithm 1.

Each protocol's file says when it uploads.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from fedbandits.declarations.protocol import Protocol
from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError
from fedbandits.federation.choosers import Chooser
from fedbandits.federation.message import UPLOAD, Message
from fedbandits.federation.party import Party
from fedbandits.interfaces import TriggerState
from fedbandits.kernels import holdings

Fires = Callable[[TriggerState], bool]


class Client(Party):
    is_lazy: ClassVar[bool] = False  # whether it decides from A, and not from A + dA
    awaits_answers: ClassVar[bool] = True  # whether a download answers each upload

    def __init__(
        self, protocol: Protocol, federation: int, index: int, chooser: Chooser, fires: Fires | None
    ) -> None:
        super().__init__(protocol, federation, index)
        self.chooser, self.fires, layers = chooser, fires, protocol.layers
        self.held = holdings.Holdings(layers, protocol.size.dim, protocol.ridge)
        self.seen = self.held.view(self.is_lazy)
        self.pulls, self.round, self.last_sync = 0, 1, [0] * layers
        self.awaited = 0  # downloads; while there are any, it sends nothing
        self.newest = [-1] * layers  # the number of each layer's last download
        self.chosen: tuple[Floats, int] | None = None  # the context pulled, and its layer

    def choose(self, contexts: Any) -> int:
        """The row of `contexts`, of shape (arms, dim), to pull."""
        size, contexts = self.protocol.size, np.array(contexts, np.float64, order="C")
        if contexts.shape[1:] != (size.dim,) or not 1 <= len(contexts) <= size.arms:
            raise InputError(
                f"contexts: should have 1 to {size.arms} rows of {size.dim} numbers, but the shape "
                f"is {contexts.shape}"
            )
        if not (largest := np.linalg.norm(contexts, axis=1).max()) <= 1.001:
            raise InputError(f"contexts: should have finite norms of at most 1, not {largest:.6g}")
        return self.decide(contexts)[0]

    def decide(self, contexts: Floats) -> tuple[int, int]:
        """`choose`, for contexts that are known to be sound. Also returns the pull's layer."""
        arm, layer = self.chooser.choose(self.seen, contexts)
        self.chosen = contexts[arm], layer
        return arm, layer

    def learn(
        self, reward: float, noise_level: float | None = None, pull: int | None = None
    ) -> list[Message]:
        """Line 17, for the arm just chosen. Returns the messages to send next.

        `pull` is for a trigger that wants everyone's pulls counted, if you can count them.
        """
        if self.chosen is None:
            raise InputError("learn: choose an arm first")
        if not math.isfinite(reward) or not 0 <= (noise_level or 0) < math.inf:
            raise InputError("learn: the reward must be finite, and the noise level at least 0 too")
        x, layer = self.chosen
        x, root = self.chooser.weigh(self.seen, layer, x, noise_level)
        self.chosen, s = None, max(layer, 0)
        gain = self.held.add(s, x, root * float(reward))
        if self.fires is None:
            is_due = self.is_due(s, gain)
        else:
            counts = self.held.unsent[s], self.round, self.round - self.last_sync[s]
            when = self.pulls if pull is None else pull
            is_due = self.fires(TriggerState(self.index or 0, when, s, gain, *counts))
        messages = self.after_pull(s, is_due and not self.awaited)
        self.pulls += 1
        self.round += not self.protocol.needs_rounds
        return messages

    def is_due(self, layer: int, gain: float) -> bool:
        """The protocol's determinant test."""
        return False

    def after_pull(self, layer: int, is_triggered: bool) -> list[Message]:
        return []

    def upload(self, layers: Sequence[int]) -> Message:
        """Line 2 of Algorithm 1: send `dA` and `db`, which start again from 0."""
        pulls = [self.held.unsent[s] for s in layers]
        for s in layers if not self.protocol.needs_rounds else ():
            self.last_sync[s] = self.round
        self.awaited += self.awaits_answers
        return self.send(UPLOAD, None, layers, pulls, self.held.hand_over(layers, self.is_lazy))

    def on_download(self, download: Message) -> None:
        """Line 7 of Algorithm 1: take the server's `A` and `b`."""
        self.awaited = max(self.awaited - 1, 0)
        if all(download.number > self.newest[s] for s in download.layers):  # not overtaken
            self.held.adopt(download.layers, download.A, download.b)
            for s in download.layers:
                self.newest[s] = download.number

    def undelivered(self, message: Message) -> list[Message]:
        """Its wait ends. The pulls of a lost upload are unsent again."""
        self.awaited = max(self.awaited - self.awaits_answers, 0)
        if message.kind == UPLOAD:
            self.held.take_back(message.layers, message.pulls, message.A, message.b, self.is_lazy)
        return []
