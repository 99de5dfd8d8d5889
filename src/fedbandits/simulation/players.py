"""One way to play a block for each kind of algorithm: compiled, random, or a user's."""

import operator
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from fedbandits import plugins
from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import Protocol
from fedbandits.declarations.rule import Rule
from fedbandits.deferred import Floats, Generator
from fedbandits.errors import PluginError
from fedbandits.interfaces import Algorithm, ChoiceRule, Setting, Statistics
from fedbandits.kernels.audit import FINDINGS, Auditor
from fedbandits.kernels.jit import from_python
from fedbandits.kernels.knowledge import Knowledge, new_knowledge
from fedbandits.kernels.weighing import new_scales
from fedbandits.kernels.working import new_work
from fedbandits.problems.block import Block, Cues
from fedbandits.simulation.loop import Learner, Moves, loop_for
from fedbandits.simulation.run import Audit
from fedbandits.study.recipe import Recipe
from fedbandits.study.settling import Settled


def with_arrays(declared: Any) -> Any:
    """A component's NamedTuple, as compiled code takes it."""
    fields = [np.array(field) if isinstance(field, list) else field for field in declared]
    return type(declared)(*fields)


def _state_and_knowledge(protocol: type[Protocol], rule: Rule) -> tuple[Any, Knowledge]:
    size, layers = rule.size, rule.layers
    state = protocol(size, rule.values, layers, rule.ridge).state()
    clients = 1 if protocol.is_one_learner else size.clients
    return with_arrays(state), new_knowledge(clients, layers, size.dim, rule.ridge)


class CompiledPlayer:
    def __init__(self, rule: Rule, protocol: type[Protocol]) -> None:
        size, self.rule = rule.size, rule
        self.learner = Learner(
            with_arrays(rule.constants()),
            new_work(rule.layers, size.arms, size.dim),
            new_scales(np.array(rule.weight_caps, float), rule.least_noise_level, size.dim),
            *_state_and_knowledge(protocol, rule),
            np.array([0, size.clients]),
        )
        types: Any = type(self.learner.constants), type(self.learner.state)
        self.loop = loop_for(rule.choose, *protocol.kernels(), *types)
        # Only a generated problem is known to have linear means.
        limits = rule.limits() if size.noise is not None else []
        per_width, fixed = np.array([limit[:2] for limit in limits], float).reshape(-1, 2).T
        self.auditor = Auditor(per_width.copy(), fixed.copy(), np.zeros(FINDINGS))

    def play(self, block: Block, cues: Cues, moves: Moves) -> None:
        self.loop(self.learner, block, cues, moves, self.auditor)

    @property
    def largest_weight(self) -> float | None:
        return float(self.learner.scales.largest[0]) if self.rule.is_weighted else None

    @property
    def audit(self) -> Audit | None:
        failed, eliminated, over_limit, *sums = self.auditor.findings.tolist()
        audit = Audit(not failed, bool(eliminated), int(over_limit), *sums)
        return audit if len(self.auditor.fixed) else None


class BlindPlayer:
    audit = largest_weight = None

    def __init__(self, rule: Rule, rng: Generator) -> None:
        self.rule, self.rng = rule, rng

    def play(self, block: Block, cues: Cues, moves: Moves) -> None:
        moves.arm[:] = self.rule.draw(self.rng, np.diff(block.offsets))


class PluginPlayer:
    """Shows a user's algorithm only what it may see, and holds it to its contract."""

    audit = largest_weight = None

    def __init__(self, recipe: Recipe, size: Size, values: Settled, rng: Generator) -> None:
        (part,), rule = recipe.parts, Rule(size, values.built_in)
        self.file, self.pull, self.counts = plugins.file_of(part.cls), 0, (0, 0)
        setting = Setting(*size[:4], rng, rule.sigma, values.built_in["delta"])
        try:
            made = part.cls(setting, **{key: values.used[key] for key in part.parameters})
            if isinstance(made, ChoiceRule) and recipe.protocol:
                made = _UnderProtocol(setting, made, recipe.protocol, rule)
            elif not hasattr(made, "ledger"):
                raise TypeError("__init__ must call super().__init__(setting)")
        except Exception as error:
            where = plugins.describe(error, self.file)
            raise PluginError(f"before the first pull: {where}") from error
        self.algorithm: Algorithm = made

    def play(self, block: Block, cues: Cues, moves: Moves) -> None:
        offsets = block.offsets.tolist()
        if isinstance(self.algorithm, _UnderProtocol):
            self.algorithm.ends_round = iter(cues.ends_round.tolist())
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


@cache
def _steps_of(holder: Any, learn: Any, end_round: Any) -> tuple[Any, Any]:
    @from_python
    def holder_of(client: int) -> int:
        return int(holder(client))

    @from_python
    def learn_one(
        state: Any, known: Knowledge, client: int, x: Floats, reward: float, ends_round: bool
    ) -> None:
        learn(state, known, client, 0, x, reward)
        if ends_round:
            end_round(state, known)

    return holder_of, learn_one


class _UnderProtocol(Algorithm):
    """A user's choice rule under a compiled protocol."""

    def __init__(
        self, setting: Setting, chooser: ChoiceRule, protocol: type[Protocol], rule: Rule
    ) -> None:
        super().__init__(setting)
        self.chooser, (self.holder_of, self.learn) = chooser, _steps_of(*protocol.kernels())
        self.ends_round: Iterator[int] = iter(())
        self.state, self.known = _state_and_knowledge(protocol, rule)

    def choose(self, client: int, contexts: Floats) -> int:
        pool, d = self.known.pool, self.setting.dim
        slot = pool.slot[self.holder_of(client), 0]
        gram, inverse = pool.gram[slot, :, :d].copy(), pool.inverse[slot, :, :d].copy()
        return self.chooser.choose(contexts, Statistics(gram[:d], inverse[:d], gram[d], inverse[d]))

    def update(self, client: int, context: Floats, reward: float) -> None:
        is_last = bool(next(self.ends_round, client == self.setting.clients - 1))
        self.learn(self.state, self.known, client, context, reward, is_last)
        self.ledger.messages, self.ledger.scalars = self.known.sent.tolist()
