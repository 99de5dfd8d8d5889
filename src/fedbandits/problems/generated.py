"""Stream a problem from an environment."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fedbandits import plugins
from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.errors import PluginError
from fedbandits.interfaces import Environment, Setting
from fedbandits.problems.arrivals import generated_clients
from fedbandits.problems.block import Block, stream
from fedbandits.problems.directions import project
from fedbandits.problems.environments import BUILT_IN
from fedbandits.study.catalog import Entry


def generated_blocks(
    entry: Entry, values: Mapping[str, Any], seed: int, size: int
) -> Iterator[Block]:
    horizon, clients, dim, arms = (values[key] for key in ("horizon", "clients", "dim", "arms"))
    setting = Setting(horizon, clients, dim, arms, stream(seed, "contexts"))
    parameters = {key: values[key] for key in (*entry.keys, *entry.parameters) if key in values}
    if entry.plugin is None:
        environment = BUILT_IN[entry.name](setting, **parameters)
    else:
        environment = _Checked(setting, entry.plugin, parameters)
    theta, noise = environment.theta(stream(seed, "theta")), stream(seed, "noise")
    start = 0
    for who in generated_clients(
        values["arrival"], horizon, clients, stream(seed, "arrivals"), size
    ):
        contexts = environment.contexts(np.arange(start, start + len(who)), who).reshape(-1, dim)
        means = np.empty(len(contexts))
        project(contexts, theta, means)
        rewards = np.repeat(values["noise"] * noise.standard_normal(len(who)), arms)
        rewards += means
        yield Block(contexts, rewards, means, np.arange(0, len(contexts) + 1, arms), who)
        start += len(who)


class _Checked(Environment):
    """A user's environment, held to the model's assumptions."""

    def __init__(self, setting: Setting, plugin: type, parameters: dict[str, Any]) -> None:
        super().__init__(setting)
        self.file = plugins.file_of(plugin)
        try:
            self.inner = plugin(setting, **parameters)
        except Exception as error:
            raise self._failure(error, "before the first pull") from error

    def theta(self, rng: np.random.Generator) -> Floats:
        try:
            return _in_unit_ball("theta", self.inner.theta(rng), (self.setting.dim,))
        except Exception as error:
            raise self._failure(error, "before the first pull") from error

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        shape = len(pulls), self.setting.arms, self.setting.dim
        try:
            return _in_unit_ball("contexts", self.inner.contexts(pulls, clients.copy()), shape)
        except Exception as error:
            raise self._failure(error, f"at pulls {pulls[0]} to {pulls[-1]}") from error

    def _failure(self, error: Exception, when: str) -> PluginError:
        return PluginError(f"{when}: {plugins.describe(error, self.file)}")


def _in_unit_ball(name: str, returned: Any, shape: tuple[int, ...]) -> Floats:
    vectors = np.array(returned, dtype=np.float64, order="C")
    if vectors.shape != shape:
        raise ValueError(f"{name}() must return the shape {shape}, not {vectors.shape}")
    largest = np.sqrt(np.einsum("...i,...i", vectors, vectors).max())
    if not largest <= 1 + 1e-9:
        raise ValueError(f"{name}() must return finite norms of at most 1, not {largest:.10g}")
    return vectors
