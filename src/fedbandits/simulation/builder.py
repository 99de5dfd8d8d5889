"""Build the objects that a spec names, for one run."""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK, Protocol
from fedbandits.declarations.rule import DELTA, Chooser, Rule
from fedbandits.deferred import Floats, Generator
from fedbandits.errors import PluginError
from fedbandits.federation.custom import Client, Server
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

_UsersParty = TypeVar("_UsersParty", Client, Server)


def checked_spec(
    algorithm: Reference, given: dict[str, Any]
) -> tuple[AlgorithmSpec, dict[str, Any]]:
    """Check the algorithm and the options that were `given` to a call such as `simulate`.

    Returns the algorithm's spec and the options in their proper types. Options that name a
    component, such as `rule`, are in the spec instead. An option that the algorithm does not take
    is refused.
    """
    given = {key: value for key, value in given.items() if value is not None}
    spec = algorithm_spec(algorithm, given)
    keys = [key.name for key in spec.keys]
    component_keys = [*spec.replaceable, *spec.replaced]
    # These keys are accepted even where they do nothing, so that a call can loop over algorithms.
    ignored = ["noise_scale", "delta", "threshold", "seed"]
    if spec.rule and spec.protocol and not spec.protocol.communicates:
        ignored = [*ignored, *(key.name for key in NETWORK)]
        component_keys = [*component_keys, "channel"]
    refuse_other_keys(spec.name, given, [*keys, *component_keys, *spec.parameter_names, *ignored])
    if "threshold" in given and "threshold" not in keys:
        warnings.warn(f"{spec.name} has no threshold, so it is ignored", stacklevel=3)
    parameters = {key: given[key] for key in spec.parameter_names if key in given}
    built_in = {key: given[key] for key in given if key not in (*parameters, *component_keys)}
    return spec, checked(built_in) | parameters


@dataclass(frozen=True)
class RunBuilder:
    """Builds the rule, protocol, plugins and parties of one run, from checked values."""

    spec: AlgorithmSpec
    size: Size
    values: Resolved
    seed: int
    fixed_contexts: Floats | None = None  # if the algorithm needs them

    @cached_property
    def rule(self) -> Rule:
        """The built-in rule, or for a user's class a stand-in that knows the ridge and noise."""
        return self.spec.rule_type(self.size, self.values.built_in)

    @property
    def is_audited(self) -> bool:
        """Whether the run's pulls can be checked against the true means.

        The problem must be generated, which is when its noise is known, and the clients must decide
        from plain sums of pulls, as the confidence intervals assume.
        """
        protocol = self.spec.protocol
        pools_exactly = protocol is None or protocol.pools_exactly(self.values.built_in)
        return self.size.noise is not None and pools_exactly

    def protocol(self, layers: int) -> Protocol:
        """The protocol with its values, for a rule with this many layers."""
        assert self.spec.protocol
        return self.spec.protocol(self.size, self.values.built_in, layers, self.rule.ridge)

    def rng(self, name: str = "algorithm") -> Generator:
        """A new generator at the start of the run's random stream of this name."""
        return stream(self.seed, name)

    def setting(self, stream_name: str = "algorithm") -> Setting:
        """The `Setting` for a user's class, whose `rng` is the random stream of this name."""
        delta = self.values.built_in.get("delta", DELTA.default)
        fixed = None if self.fixed_contexts is None else self.fixed_contexts.copy()
        # The first four fields of a size are the horizon, clients, dim and arms.
        return Setting(*self.size[:4], self.rng(stream_name), self.rule.sigma, delta, fixed)

    def plugin(self, component: ComponentRef, stream_name: str = "algorithm") -> Plugin:
        """Make an instance of a user's class, with its setting and its parameters.

        It comes with that setting, and with the guard that turns its exceptions into
        `PluginError`s. `stream_name` names the random stream that it draws from.
        """
        setting = self.setting(stream_name)
        guard = Guard.of(component.cls)
        arguments = arguments_for(component, self.values.used)
        with before_the_first_pull():
            return Plugin(guard(component.cls, setting, **arguments), setting, guard)

    def chooser(self) -> Chooser:
        """The object that asks the rule for arms, of the class that suits this kind of rule."""
        # The first part is the rule. It `is_declared` if it is a built-in `Rule`.
        component = self.spec.parts[0]
        if self.rule.is_blind:
            return choosers.BlindChooser(self.rule, self.setting())
        if component.is_declared:
            return choosers.CompiledChooser(self.rule)
        if issubclass(component.cls, LayeredRule):
            return choosers.LayeredChooser(self.plugin(component), self.rule)
        if self.spec.has_compiled_rule:
            return choosers.UsersCompiledChooser(self.plugin(component))
        return choosers.PlainChooser(self.plugin(component))

    def federation(
        self, name: str = "", is_simulated: bool = False
    ) -> tuple[Party | None, list[Learner]]:
        """The server, if there is one, and the clients of the federation with this name.

        If `is_simulated`, the seed also fixes the protocol's draws, such as privacy's noise.
        """
        identity = self._identity(name)
        return (
            self._users_parties(identity)
            if self.spec.is_federated
            else self._built_in_parties(identity, is_simulated)
        )

    def _built_in_parties(self, identity: int, is_simulated: bool) -> tuple[Party, list[Learner]]:
        """A built-in protocol's server and clients, which share one rule and one trigger.

        `identity` is the number that marks this federation's messages. If `is_simulated`, the run's
        seed also fixes the protocol's random draws.
        """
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

    def _users_parties(self, identity: int) -> tuple[Party | None, list[Learner]]:
        """The server, if there is one, and the clients of a `FederatedAlgorithm`.

        `identity` is the number that marks this federation's messages.
        """
        algorithm = self.plugin(self.spec.algorithm).instance

        def party(cls: type[_UsersParty], index: int | None) -> _UsersParty:
            """Make the user's client of this number, or their server if `index` is None."""
            mailbox = Mailbox(identity, index, self.size.clients)
            return cls._new(algorithm, self.setting(name_of(index)), mailbox)

        with before_the_first_pull():
            clients = [party(type(algorithm).client, index) for index in range(self.size.clients)]
            server = type(algorithm).server
            return server and party(server, None), clients

    def _identity(self, name: str) -> int:
        """A digest of the federation's name and settings, by which parties refuse others' messages.

        Keys added since the first format of messages are left out while they have their legacy
        values, so that stored messages stay valid.
        """
        # Keys at their legacy values, except those that format 1 had and plugins' parameters.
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


def require_compilable(spec: AlgorithmSpec, size: Size, values: Resolved) -> None:
    """Compile a rule that has `@fb.compiled`, or raise `InputError` with the line at fault.

    An error of the rule's `__init__` is left for its run to report, as `size` may be a guess.
    """
    with suppress(PluginError):
        RunBuilder(spec, size, values, seed=0).chooser()


@contextmanager
def before_the_first_pull() -> Iterator[None]:
    """Add to any error of a user's code in this block that it came before the first pull."""
    try:
        yield
    except PluginError as error:
        raise PluginError(f"before the first pull: {error}") from error.__cause__
