"""Make the objects that a recipe names, for one run."""

import hashlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK, Protocol
from fedbandits.declarations.rule import DELTA, Rule
from fedbandits.deferred import Generator
from fedbandits.errors import PluginError
from fedbandits.federation import choosers
from fedbandits.federation.client import Client
from fedbandits.federation.server import Server
from fedbandits.interfaces import LayeredRule, Setting, TriggerState
from fedbandits.plugins import Guard
from fedbandits.problems.block import stream
from fedbandits.study.catalog import Part, Reference
from fedbandits.study.recipe import Recipe, recipe
from fedbandits.study.settling import Settled, refuse_other_keys
from fedbandits.study.vocabulary import checked


def checked_recipe(algorithm: Reference, given: dict[str, Any]) -> tuple[Recipe, dict[str, Any]]:
    """For a call from Python: the recipe, and the given values in their proper types."""
    given = {key: value for key, value in given.items() if value is not None}
    made = recipe(algorithm, given)
    keys, parts = [key.name for key in made.keys], made.replaceable
    # These are taken even where they do nothing, so that one call can loop over algorithms.
    idle = ["noise_scale", "delta", "threshold", "seed"]
    if made.rule and made.protocol and not made.protocol.communicates:
        idle, parts = [*idle, *(key.name for key in NETWORK)], [*parts, "channel"]
    refuse_other_keys(made.name, given, [*keys, *parts, *made.parameters, *idle])
    if "threshold" in given and "threshold" not in keys:
        warnings.warn(f"{made.name} has no threshold, so it is ignored", stacklevel=3)
    own = {key: given[key] for key in made.own_defaults if key in given}
    return made, checked({k: v for k, v in given.items() if k not in (*own, *parts)}) | own


@dataclass(frozen=True)
class Assembly:
    recipe: Recipe
    size: Size
    values: Settled
    seed: int

    @cached_property
    def rule(self) -> Rule:
        return self.recipe.rule_type(self.size, self.values.built_in)

    def protocol(self, layers: int) -> Protocol:
        assert self.recipe.protocol
        return self.recipe.protocol(self.size, self.values.built_in, layers, self.rule.ridge)

    def rng(self, name: str = "algorithm") -> Generator:
        return stream(self.seed, name)

    def plain(self, part: Part, stream_name: str = "algorithm") -> Any:
        """An instance of a class in plain Python."""
        delta = self.values.built_in.get("delta", DELTA.default)
        setting = Setting(*self.size[:4], self.rng(stream_name), self.rule.sigma, delta)
        own = {key: self.values.used[key] for key in part.parameters}
        try:
            return Guard.of(part.cls)(part.cls, setting, **own)
        except PluginError as error:
            raise PluginError(f"before the first pull: {error}") from error.__cause__

    def chooser(self) -> choosers.Chooser:
        part = self.recipe.parts[0]
        if self.rule.is_blind:
            return choosers.BlindChooser(self.rule, self.rng())
        if part.is_declared:
            return choosers.CompiledChooser(self.rule)
        made, guard = self.plain(part), Guard.of(part.cls)
        if isinstance(made, LayeredRule):
            return choosers.LayeredChooser(guard, made, self.rule)
        return choosers.PlainChooser(guard, made)

    def federation(self, name: str = "") -> tuple[Server, list[Client]]:
        """The clients share one object for the rule and one for the trigger."""
        chooser, trigger = self.chooser(), self.recipe.trigger
        protocol = self.protocol(chooser.layers)
        fires: Callable[[TriggerState], bool] | None = None
        if trigger:
            fires = partial(Guard.of(trigger.cls), _fires, self.plain(trigger, "trigger"))
        # Rounded, since a default's last bit may differ between machines.
        values = [
            f"{k}={v:.9g}" if isinstance(v, float) else f"{k}={v}"
            for k, v in self.values.used.items()
        ]
        terms = repr([name, self.recipe.name, self.seed, self.size[:4], sorted(values)])
        identity = int.from_bytes(hashlib.sha256(terms.encode()).digest()[:8])
        clients = [
            protocol.client_type(protocol, identity, index, chooser, fires)
            for index in range(self.size.clients)
        ]
        return protocol.server_type(protocol, identity), clients


def _fires(trigger: Any, state: TriggerState) -> bool:
    fires = trigger.fires(state)
    if fires not in (True, False):
        raise ValueError(f"fires() must return True or False, not {fires!r}")
    return bool(fires)
