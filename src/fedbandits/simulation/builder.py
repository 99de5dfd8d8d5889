"""Make the objects that a spec names, for one run."""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK, Protocol
from fedbandits.declarations.rule import DELTA, Chooser, Rule
from fedbandits.deferred import Floats, Generator
from fedbandits.errors import PluginError
from fedbandits.federation.learner import Learner
from fedbandits.federation.mailbox import Mailbox, name_of
from fedbandits.federation.party import Party
from fedbandits.interfaces import LayeredRule, Setting
from fedbandits.plugins import Guard
from fedbandits.plugins.guard import Plugin
from fedbandits.problems.block import stream
from fedbandits.registry import released
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.catalog import ComponentRef, Reference
from fedbandits.registry.keys import checked
from fedbandits.registry.parameters import arguments_for
from fedbandits.registry.resolving import Resolved, refuse_other_keys
from fedbandits.simulation import choosers


def checked_spec(
    algorithm: Reference, given: dict[str, Any]
) -> tuple[AlgorithmSpec, dict[str, Any]]:
    """For a call from Python: the spec, and the given values in their proper types."""
    given = {key: value for key, value in given.items() if value is not None}
    made = algorithm_spec(algorithm, given)
    keys = [key.name for key in made.keys]
    parts = [*made.replaceable, *made.replaced]
    # These keys are accepted even where they do nothing, so that a call can loop over algorithms.
    idle = ["noise_scale", "delta", "threshold", "seed"]
    if made.rule and made.protocol and not made.protocol.communicates:
        idle = [*idle, *(key.name for key in NETWORK)]
        parts = [*parts, "channel"]
    refuse_other_keys(made.name, given, [*keys, *parts, *made.parameter_names, *idle])
    if "threshold" in given and "threshold" not in keys:
        warnings.warn(f"{made.name} has no threshold, so it is ignored", stacklevel=3)
    own = {key: given[key] for key in made.parameter_names if key in given}
    return made, checked({k: v for k, v in given.items() if k not in (*own, *parts)}) | own


@dataclass(frozen=True)
class RunBuilder:
    spec: AlgorithmSpec
    size: Size
    values: Resolved
    seed: int
    fixed_contexts: Floats | None = None  # if the algorithm needs them

    @cached_property
    def rule(self) -> Rule:
        return self.spec.rule_type(self.size, self.values.built_in)

    @property
    def is_audited(self) -> bool:
        """The audit needs a generated problem, and a protocol that pools plain sums of pulls."""
        protocol = self.spec.protocol
        pools_exactly = protocol is None or protocol.pools_exactly(self.values.built_in)
        return self.size.noise is not None and pools_exactly

    def protocol(self, layers: int) -> Protocol:
        assert self.spec.protocol
        return self.spec.protocol(self.size, self.values.built_in, layers, self.rule.ridge)

    def rng(self, name: str = "algorithm") -> Generator:
        return stream(self.seed, name)

    def setting(self, stream_name: str = "algorithm") -> Setting:
        delta = self.values.built_in.get("delta", DELTA.default)
        fixed = None if self.fixed_contexts is None else self.fixed_contexts.copy()
        return Setting(*self.size[:4], self.rng(stream_name), self.rule.sigma, delta, fixed)

    def plugin(self, part: ComponentRef, stream_name: str = "algorithm") -> Plugin:
        """An instance of a class in plain Python."""
        setting = self.setting(stream_name)
        guard = Guard.of(part.cls)
        own = arguments_for(part, self.values.used)
        with before_the_first_pull():
            return Plugin(guard(part.cls, setting, **own), setting, guard)

    def chooser(self) -> Chooser:
        part = self.spec.parts[0]
        if self.rule.is_blind:
            return choosers.BlindChooser(self.rule, self.setting())
        if part.is_declared:
            return choosers.CompiledChooser(self.rule)
        if issubclass(part.cls, LayeredRule):
            return choosers.LayeredChooser(self.plugin(part), self.rule)
        return choosers.PlainChooser(self.plugin(part))

    def federation(
        self, name: str = "", is_simulated: bool = False
    ) -> tuple[Party | None, list[Learner]]:
        """The server, if there is one, and the clients."""
        identity = self._identity(name)
        return (
            self._own_parties(identity)
            if self.spec.is_federated
            else self._built_in_parties(identity, is_simulated)
        )

    def _built_in_parties(self, identity: int, is_simulated: bool) -> tuple[Party, list[Learner]]:
        """The clients share one object for the rule and one for the trigger."""
        chooser = self.chooser()
        trigger = self.spec.trigger and self.plugin(self.spec.trigger, "trigger")
        protocol = self.protocol(chooser.layers)
        if is_simulated:
            protocol.simulated_rng = self.rng("protocol")
        server_type, client_type = protocol.classes()
        clients = [
            client_type(protocol, identity, index, chooser, trigger)
            for index in range(self.size.clients)
        ]
        return server_type(protocol, identity), clients

    def _own_parties(self, identity: int) -> tuple[Party | None, list[Learner]]:
        algorithm = self.plugin(self.spec.algorithm).instance

        def party(cls: Any, index: int | None) -> Any:
            mailbox = Mailbox(identity, index, self.size.clients)
            return cls._new(algorithm, self.setting(name_of(index)), mailbox)

        with before_the_first_pull():
            clients = [party(type(algorithm).client, index) for index in range(self.size.clients)]
            server = type(algorithm).server
            return server and party(server, None), clients

    def _identity(self, name: str) -> int:
        """A digest of the federation's name and settings, which its messages carry.

        A key added since format 1 is left out at its legacy value, so stored messages stay valid.
        """
        left_out = (
            self.values.legacy.keys()
            - released.LEGACY_KEYS_OF_MESSAGES
            - self.values.parameters.keys()
        )
        # Numbers are rounded, since a default's last bit may differ between machines.
        values = [
            f"{key}={value:.9g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in self.values.used.items()
            if key not in left_out
        ]
        terms = [name, self.spec.name, self.seed, self.size[:4], sorted(values)]
        if self.fixed_contexts is not None:
            terms.append(self.fixed_contexts.tolist())
        return int.from_bytes(hashlib.sha256(repr(terms).encode()).digest()[:8])


@contextmanager
def before_the_first_pull() -> Iterator[None]:
    try:
        yield
    except PluginError as error:
        raise PluginError(f"before the first pull: {error}") from error.__cause__
