"""A user's environment, held to the model's assumptions."""

from typing import Any

import numpy as np

from fedbandits import plugins
from fedbandits.deferred import Floats, Generator, Ints
from fedbandits.errors import PluginError
from fedbandits.interfaces import Environment, Setting


class CheckedEnvironment(Environment):
    def __init__(self, setting: Setting, plugin: type, parameters: dict[str, Any]) -> None:
        super().__init__(setting)
        self.file = plugins.file_of(plugin)
        try:
            self.inner = plugin(setting, **parameters)
        except Exception as error:
            raise self._failure(error, "before the first pull") from error

    def theta(self, rng: Generator) -> Floats:
        try:
            return _in_unit_ball("theta", self.inner.theta(rng), (self.setting.dim,))
        except Exception as error:
            raise self._failure(error, "before the first pull") from error

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        shape = len(pulls), self.setting.arms, self.setting.dim
        try:
            drawn = self.inner.contexts(pulls.copy(), clients.copy())
            return _in_unit_ball("contexts", drawn, shape)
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
