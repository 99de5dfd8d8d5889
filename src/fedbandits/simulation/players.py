"""One way to play a block for each kind of algorithm: compiled, random, or a user's."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from fedbandits import plugins
from fedbandits.algorithms import protocols
from fedbandits.algorithms.learner import new_federation, new_learner
from fedbandits.algorithms.network import Network
from fedbandits.compiled.arrays import Floats
from fedbandits.errors import PluginError
from fedbandits.interfaces import Algorithm, ChoiceRule, Setting, Statistics
from fedbandits.problems.block import Block
from fedbandits.simulation.audit import FINDINGS, Audit
from fedbandits.simulation.loop import Moves, play
from fedbandits.study.catalog import Entry
from fedbandits.study.defaults import Size


class CompiledPlayer:
    def __init__(self, algorithm: Entry, size: Size, values: Mapping[str, Any]) -> None:
        self.learner = new_learner(algorithm, size, values)
        # Only a generated problem is known to have linear means.
        self.audited = algorithm.rule == "s_lucb" and size.noise is not None
        self.findings = np.zeros(FINDINGS)

    def play(self, block: Block, moves: Moves) -> None:
        play(self.learner, block, moves, self.audited, self.findings)

    @property
    def audit(self) -> Audit | None:
        return Audit.of(self.findings) if self.audited else None


class RandomPlayer:
    audit = None

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def play(self, block: Block, moves: Moves) -> None:
        moves.arm[:] = self.rng.random(len(block.clients)) * np.diff(block.offsets)


class PluginPlayer:
    """Shows a user's algorithm only what it may see, and holds it to its contract."""

    audit = None

    def __init__(
        self, algorithm: Entry, size: Size, values: Mapping[str, Any], rng: np.random.Generator
    ) -> None:
        assert algorithm.plugin is not None
        self.file, self.pull, self.counts = plugins.file_of(algorithm.plugin), 0, (0, 0)
        setting = Setting(*size[:4], rng, values["noise_scale"], values["delta"])
        try:
            made = algorithm.plugin(setting, **{key: values[key] for key in algorithm.parameters})
            if isinstance(made, ChoiceRule):
                made = _UnderProtocol(setting, made, *new_federation(algorithm, size, values))
            elif not hasattr(made, "ledger"):
                raise TypeError("__init__ must call super().__init__(setting)")
        except Exception as error:
            where = plugins.describe(error, self.file)
            raise PluginError(f"before the first pull: {where}") from error
        self.algorithm: Algorithm = made

    def play(self, block: Block, moves: Moves) -> None:
        offsets = block.offsets.tolist()
        for t, client in enumerate(block.clients.tolist()):
            rows = slice(offsets[t], offsets[t + 1])
            try:
                moves.arm[t] = self._pull(client, block.contexts[rows], block.rewards[rows])
            except Exception as error:
                where = plugins.describe(error, self.file)
                raise PluginError(f"at pull {self.pull}: {where}") from error
            moves.messages[t], moves.scalars[t] = self.counts
            self.pull += 1

    def _pull(self, client: int, contexts: Floats, rewards: Floats) -> int:
        # Copies: a view would expose later pulls, and let the algorithm change the problem.
        chosen = self.algorithm.choose(client, contexts.copy())
        if not isinstance(chosen, int | np.integer) or not 0 <= chosen < len(contexts):
            raise ValueError(f"choose() must return 0 to {len(contexts) - 1}, not {chosen!r}")
        arm = operator.index(chosen)
        self.algorithm.update(client, contexts[arm].copy(), float(rewards[arm]))
        ledger = self.algorithm.ledger
        if ledger.messages < self.counts[0] or ledger.scalars < self.counts[1]:
            raise ValueError("the ledger's counts fell")
        self.counts = operator.index(ledger.messages), operator.index(ledger.scalars)
        return arm


class _UnderProtocol(Algorithm):
    """A user's choice rule under a compiled protocol."""

    def __init__(
        self, setting: Setting, rule: ChoiceRule, protocol: protocols.Protocol, network: Network
    ) -> None:
        super().__init__(setting)
        self.rule, self.federation, self.pool = rule, (protocol, network), network.pool

    def choose(self, client: int, contexts: Floats) -> int:
        slot, d = protocols.slot_in_view(*self.federation, client), self.setting.dim
        gram, inverse = self.pool.gram[slot, :, :d].copy(), self.pool.inverse[slot, :, :d].copy()
        return self.rule.choose(contexts, Statistics(gram[:d], inverse[:d], gram[d], inverse[d]))

    def update(self, client: int, context: Floats, reward: float) -> None:
        protocols.learn_one(*self.federation, client, context, reward)
        self.ledger.messages, self.ledger.scalars = self.federation[0].sent.tolist()
