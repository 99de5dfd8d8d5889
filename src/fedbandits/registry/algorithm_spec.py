"""An algorithm put together from its components, and the values that it takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fedbandits.declarations.compiled import has_compiled_choose
from fedbandits.declarations.component import NamedAlgorithm
from fedbandits.declarations.key import Key, Size, Values
from fedbandits.declarations.protocol import NETWORK, THRESHOLD, Protocol
from fedbandits.declarations.rule import DELTA, NOISE_SCALE, Rule
from fedbandits.errors import InputError, unknown
from fedbandits.federation.custom import FederatedAlgorithm
from fedbandits.federation.validity import check_classes
from fedbandits.interfaces import Algorithm, ChoiceRule, LayeredRule
from fedbandits.registry import catalog
from fedbandits.registry.catalog import ComponentRef, Reference
from fedbandits.registry.keys import PARTS
from fedbandits.registry.parameters import owners_by_name, parameter_defaults, parameter_values
from fedbandits.registry.resolving import Resolved, refuse_above_memory, resolve

_Finder = Callable[[str, Any], ComponentRef]  # like `catalog.find`


class _PlainLayeredRule(Rule):
    """Stands in for a user's `LayeredRule`, to say which built-in keys it takes."""

    is_layered = True


@dataclass(frozen=True)
class AlgorithmSpec:
    """The classes that make up an algorithm: its rule, protocol, trigger and channel."""

    algorithm: ComponentRef
    # An `Algorithm` or a `FederatedAlgorithm` has no separate rule, so this is None.
    rule: ComponentRef | None
    protocol: type[Protocol] | None
    replaced: dict[str, ComponentRef]  # the components that the user swapped in, by key

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def is_federated(self) -> bool:
        """Whether it is a `FederatedAlgorithm`, with a client and a server of its own."""
        return issubclass(self.algorithm.cls, FederatedAlgorithm)

    @property
    def has_compiled_rule(self) -> bool:
        """Whether its rule is a `ChoiceRule` whose `choose` has the decorator `@fb.compiled`."""
        return self.rule is not None and has_compiled_choose(self.rule.cls)

    @property
    def needs_fixed_arms(self) -> bool:
        """Whether the algorithm needs the same arms at every pull, as phased elimination does."""
        return self.is_federated and bool(self.algorithm.cls.needs_fixed_arms)

    @property
    def trigger(self) -> ComponentRef | None:
        """The user's trigger that replaces the protocol's own, if there is one."""
        return self.replaced.get("trigger")

    @property
    def channel(self) -> ComponentRef | None:
        """The user's channel that messages pass through, if there is one."""
        return self.replaced.get("channel")

    @property
    def has_parties(self) -> bool:
        """Whether the algorithm has separate client objects, as `federate` hands out.

        A centralised one has not, and nor has an `Algorithm`, which plays all parties in one
        object.
        """
        if self.rule is None or self.protocol is None:
            return self.is_federated
        return not self.protocol.is_one_learner

    @property
    def has_network(self) -> bool:
        """Whether its parties exchange messages, which loss, delay and a channel can touch."""
        if self.rule is None or self.protocol is None:
            return self.is_federated
        return self.protocol.communicates and not self.protocol.is_one_learner

    @property
    def never_communicates(self) -> bool:
        """Whether it is a rule under a protocol that sends nothing."""
        return bool(self.rule and self.protocol and not self.protocol.communicates)

    @property
    def condition_names(self) -> list[str]:
        """The key `channel` and its parameters, if the channel counts as part of the problem.

        Such a channel, an attack for one, sets `is_condition`. These names then describe the
        setting in which methods are compared, and not a method.
        """
        if self.channel is None or not self.channel.cls.is_condition:
            return []
        return ["channel", *owners_by_name([self.channel])]

    @property
    def replaceable(self) -> list[str]:
        """The keys, such as `rule` or `channel`, that may replace a component of this algorithm."""
        if self.rule is None or self.protocol is None:
            return ["channel"] if self.is_federated else []
        if not self.has_network:
            return ["rule", "protocol"]
        return [
            "rule",
            "protocol",
            *(["trigger"] if self.protocol.takes_trigger else []),
            "channel",
        ]

    def is_ideal(self, values: Values) -> bool:
        """Whether it has a built-in trigger and a perfect network, as the bounds assume."""
        has_channel = self.channel and self.has_network
        # `trigger` and `channel` are a user's, and `NETWORK` has the keys `loss` and `delay`.
        return not (self.trigger or has_channel or any(values.get(key.name) for key in NETWORK))

    def plays_by_messages(self, values: Values) -> bool:
        """Whether a simulation needs client and server objects that exchange messages.

        It does not if the protocol's compiled form can be used, or for a user's whole `Algorithm`.
        """
        if self.rule is None or self.protocol is None:
            return self.is_federated
        return not (self.is_ideal(values) and self.protocol.is_compiled(values))

    @property
    def parts(self) -> list[ComponentRef]:
        """The rule (or the algorithm, if it has no rule), then the trigger and channel, if any."""
        return [self.rule or self.algorithm, *filter(None, [self.trigger, self.channel])]

    @property
    def modules(self) -> list[str]:
        """The names of the modules whose code decides this algorithm's results."""
        classes = [self.algorithm.cls, self.protocol, *(component.cls for component in self.parts)]
        return [cls.__module__ for cls in (*classes, *self._matching_algorithms) if cls]

    @property
    def _matching_algorithms(self) -> list[type[NamedAlgorithm]]:
        """The built-in algorithms with the same rule and protocol, whose defaults it takes."""
        pair = self.rule and self.rule.cls, self.protocol  # (the rule's class or None, protocol)
        return [named for named in catalog.PAIRS.values() if (named.rule, named.protocol) == pair]

    @property
    def needs_rounds(self) -> bool:
        """Whether the protocol plays in rounds, as the synchronous one does."""
        return self.protocol is not None and self.protocol.needs_rounds

    @property
    def rule_type(self) -> type[Rule]:
        """The rule's class, or for a rule in plain Python a stand-in with the default keys."""
        if self.rule and self.rule.is_declared:
            return self.rule.cls
        return _PlainLayeredRule if self.rule and issubclass(self.rule.cls, LayeredRule) else Rule

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The default of each parameter of users' classes. If two share a name, the first wins."""
        parameters: dict[str, Any] = {}
        for component in self.parts:
            parameters |= {k: v for k, v in component.parameters.items() if k not in parameters}
        return parameters

    @property
    def parameter_names(self) -> list[str]:
        """The names by which the parameters of users' classes can be set: `name` and `Class.name`.

        `threshold` is left out, since it is handled as the built-in key of that name.
        """
        return [name for name in owners_by_name(self.parts) if name != "threshold"]

    @property
    def parameter_defaults(self) -> dict[str, Any]:
        """The defaults of users' parameters, by `name` and by `Class.name`."""
        return self._only_parameters(parameter_defaults(self.parts))

    def _only_parameters(self, values: Values) -> dict[str, Any]:
        """Those of the values that are parameters of users' classes."""
        return {name: value for name, value in values.items() if name in self.parameter_names}

    @property
    def usual_parts(self) -> dict[str, str]:
        """The algorithm's default values of the keys `rule` and `protocol`, where they still apply.

        One that the user replaced is left out.
        """
        refs = {"rule": self.rule, "protocol": self.protocol}
        return {key: ref.name for key, ref in refs.items() if ref and key not in self.replaced}

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        """The built-in keys that this algorithm takes, each with the default that it has here.

        They are the keys of its rule and protocol. A user's trigger removes `threshold` if nothing
        else reads it, and a user's class with a parameter of that name brings it back, with its own
        default.
        """
        network_keys = NETWORK if self.is_federated else ()
        keys = {key.name: key for key in (NOISE_SCALE, DELTA, *network_keys)}
        if self.rule and self.protocol:
            component_keys = *self.rule_type.keys, *self.protocol.keys_for(self.rule_type)
            keys = {key.name: key for key in component_keys}
            for named in self._matching_algorithms:
                for name, find_default in named.defaults.items():
                    keys[name] = replace(keys[name], default=find_default)
            if self.trigger and self.protocol.threshold_is_for_trigger:
                del keys["threshold"]
        if "threshold" in self.parameters:
            declared = self.parameters["threshold"]
            default = None if declared is None else float(declared)
            keys["threshold"] = replace(THRESHOLD, default=lambda size, values: default)
        return tuple(keys.values())

    def resolve(self, size: Size, given: Values) -> Resolved:
        """Check the `given` values for a problem of this size, and fill in the defaults."""
        if self.needs_rounds and not size.gives_rounds:
            self._require_whole_rounds(size)
        # Here the problem marks its own rounds. If it is generated (its noise is known), they may
        # leave clients out, which only a rule under a protocol can follow.
        elif self.needs_rounds and self.rule is None and size.noise is not None:
            raise InputError(f"participation: {self.name} asks for whole rounds, not partial ones")
        parameters = self._only_parameters(parameter_values(self.parts, given))
        values = resolve(self.keys, size, given, parameters)
        rule = self.rule_type(size, values.built_in)
        if rule.needs_noise_scale and values.built_in["noise_scale"] is None:
            raise InputError(
                f"noise_scale: {self.name} needs it, as the noise in data is unknown; "
                "give the standard deviation of a reward around its mean, roughly"
            )
        self.rule_type.check(size, values.built_in)
        if self.rule and self.protocol:
            self.protocol.check_rule(values.built_in, self.rule.is_declared)
        refuse_above_memory(f"the statistics of {self.name}", self.statistics_bytes(rule))
        names = {key: component.name for key, component in self.replaced.items()}
        return replace(values, built_in=names | values.built_in)

    def statistics_bytes(self, rule: Rule) -> int:
        """An upper bound on the bytes of all the matrices and unsent pulls of a run."""
        if self.rule is None or self.protocol is None or rule.is_blind:
            return 0
        size = rule.size
        clients = 1 if self.protocol.is_one_learner else size.clients
        # A party has up to four padded matrices in each layer, and eight unsent pulls.
        # Padding adds at most 7 columns. A number takes 8 bytes, and the server is one party more.
        numbers_per_layer = (size.dim + 1) * (4 * (size.dim + 7) + 8)
        return 8 * numbers_per_layer * (clients + 1) * rule.layers

    def lacking_fixed_arms(self, problem: str) -> InputError:
        """The error for a problem whose arms change, when the algorithm needs fixed ones."""
        return InputError(
            f"{self.name} needs the same arms in the same order at every pull, and {problem} "
            "changes them; use the environment fixed, or data whose events all offer the same"
        )

    def refuse_unreached_condition(self) -> None:
        """Refuse a condition on an `Algorithm` that has communicated, as it would look immune."""
        if self.condition_names and self.rule is None and not self.is_federated:
            raise InputError(
                f"channel: {self.name} plays all its parties in one object, so its messages would "
                "escape this condition; write it as an fb.FederatedAlgorithm, or leave it out"
            )

    def _require_whole_rounds(self, size: Size) -> None:
        """Refuse a horizon that is no multiple of the clients, and suggest the nearest ones."""
        if extra := size.horizon % size.clients:
            below = size.horizon - extra
            above = size.horizon - extra + size.clients
            raise InputError(
                f"horizon: {self.name} plays whole rounds, so it needs a multiple of the "
                f"{size.clients} clients, such as {f'{below} or ' if below else ''}{above}, "
                f"not {size.horizon}"
            )


def algorithm_spec(
    algorithm: Reference, given: Values, find: _Finder = catalog.find
) -> AlgorithmSpec:
    """Find an algorithm, and swap in the rule, protocol, trigger or channel that `given` names.

    A component that the algorithm cannot take is ignored, except a channel that sets
    `is_condition`, such as an attack.
    """
    spec = _with_replacements(find("algorithm", algorithm), given, find)
    if given.get("channel") is None or spec.channel or "channel" in spec.parameters:
        return spec
    # A condition is part of the problem, so an algorithm with no network keeps it too.
    channel = find("channel", given["channel"])
    if not channel.cls.is_condition:
        return spec
    return replace(spec, replaced=spec.replaced | {"channel": channel})


def _with_replacements(named: ComponentRef, given: Values, find: _Finder) -> AlgorithmSpec:
    """The spec of the class `named`, with the components that `given` swaps in.

    `given` may name a `rule`, `protocol`, `trigger` or `channel`, and `find` looks each up. One is
    skipped if the algorithm cannot take it, or if a user's class has a parameter of that name.
    """
    if issubclass(named.cls, Algorithm):
        return AlgorithmSpec(named, None, catalog.PROTOCOLS.get(str(named.cls.protocol)), {})
    if issubclass(named.cls, FederatedAlgorithm):
        return _federated(named, given, find)
    if issubclass(named.cls, NamedAlgorithm):
        rule = catalog.built_in_ref("rule", named.cls.rule.name)
        protocol = named.cls.protocol.name
    else:
        rule = named
        protocol = getattr(named.cls, "protocol", ChoiceRule.protocol)
        if protocol not in catalog.PROTOCOLS:
            raise InputError(f"{named.name}: {unknown('protocol', protocol, catalog.PROTOCOLS)}")
    chosen = {"rule": rule, "protocol": catalog.built_in_ref("protocol", protocol)}
    spec = AlgorithmSpec(named, rule, chosen["protocol"].cls, {})
    # The order matters: whether a trigger can be replaced depends on the protocol.
    for kind in (key.name for key in PARTS):
        if given.get(kind) is None or kind not in spec.replaceable or kind in spec.parameters:
            continue
        component = find(kind, given[kind])
        if kind not in chosen or component.cls is not chosen[kind].cls:
            chosen[kind] = component
            replaced = spec.replaced | {kind: component}
            spec = AlgorithmSpec(named, chosen["rule"], chosen["protocol"].cls, replaced)
    return spec


def _federated(named: ComponentRef, given: Values, find: _Finder) -> AlgorithmSpec:
    """The spec of a `FederatedAlgorithm`, with the channel that `given` names, if any."""
    check_classes(named.cls)
    has_channel = given.get("channel") is not None and "channel" not in named.parameters
    replaced = {"channel": find("channel", given["channel"])} if has_channel else {}
    # It has no rule. The class's `protocol` is None, or a name that asks for rounds.
    return AlgorithmSpec(named, None, catalog.PROTOCOLS.get(str(named.cls.protocol)), replaced)
