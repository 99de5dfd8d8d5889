"""A user's environment, held to the model's assumptions."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from fedbandits.deferred import Floats, Generator, Ints
from fedbandits.errors import PluginError
from fedbandits.interfaces import Environment, Setting
from fedbandits.plugins import Guard
from fedbandits.registry.scenario import defines


class CheckedEnvironment(Environment):
    """Wraps a user's environment, and copies the arrays that pass in either direction."""

    def __init__(self, setting: Setting, plugin: type, parameters: dict[str, Any]) -> None:
        super().__init__(setting)
        self.guard = Guard.of(plugin)
        self.when = "before the first pull"
        self.inner = self._call(lambda: plugin(setting, **parameters))

    def theta(self, rng: Generator) -> Floats:
        d = self.setting.dim
        return self._ask("theta", [rng], [(d,), (self.setting.clients, d)], _within_unit_ball)

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        self.when = (
            f"at pulls {pulls[0]} to {pulls[-1]}" if len(pulls) > 1 else f"at pull {pulls[0]}"
        )
        shape = len(pulls), self.setting.arms, self.setting.dim
        fixed = self.fixed_contexts()

        def fault_in(contexts: Floats) -> str | None:
            is_as_promised = fixed is None or (contexts == fixed).all()
            return _within_unit_ball(contexts) if is_as_promised else "its fixed_contexts()"

        return self._ask("contexts", [pulls.copy(), clients.copy()], [shape], fault_in)

    def fixed_contexts(self) -> Floats | None:
        return self._fixed

    @cached_property
    def _fixed(self) -> Floats | None:
        if not defines(type(self.inner), "fixed_contexts"):
            return None
        shape = self.setting.arms, self.setting.dim
        return self._ask("fixed_contexts", [], [shape], _within_unit_ball)

    def pull_means(self, pulls: Ints, clients: Ints, contexts: Floats, means: Floats) -> Floats:
        if not defines(type(self.inner), "pull_means"):
            return means
        given = [pulls.copy(), clients.copy(), contexts.copy(), means]
        return self._ask("pull_means", given, [means.shape], _finite)

    def pull_noise(self, pulls: Ints, clients: Ints, levels: Floats) -> Floats:
        return self._ask(
            "pull_noise", [pulls.copy(), clients.copy(), levels], [pulls.shape], _levels
        )

    def pull_rewards(self, pulls: Ints, clients: Ints, means: Floats, noise: Floats) -> Floats:
        given = [pulls.copy(), clients.copy(), means.copy(), noise]
        return self._ask("pull_rewards", given, [means.shape], _finite)

    def observe(self, client: int, arm: int, reward: float) -> None:
        self._call(lambda: self.inner.observe(client, arm, reward))

    def _ask(
        self,
        method: str,
        arguments: list[Any],
        shapes: list[tuple[int, ...]],
        fault_in: Callable[[Floats], str | None],
    ) -> Floats:
        """Call the user's method. `fault_in` says what a wrong result should have been."""

        def checked() -> Floats:
            values = np.array(getattr(self.inner, method)(*arguments), np.float64, order="C")
            if values.shape not in shapes:
                wanted = " or ".join(map(str, shapes))
                raise ValueError(f"{method}() must return the shape {wanted}, not {values.shape}")
            if fault := fault_in(values):
                raise ValueError(f"{method}() must return {fault}")
            return values

        return np.asarray(self._call(checked))

    def _call(self, function: Callable[[], Any]) -> Any:
        try:
            return self.guard(function)
        except PluginError as error:
            raise PluginError(f"{self.when}: {error}") from error.__cause__


def _within_unit_ball(vectors: Floats) -> str | None:
    largest = np.sqrt(np.einsum("...i,...i", vectors, vectors).max())
    return None if largest <= 1 + 1e-9 else f"finite norms of at most 1, not {largest:.10g}"


def _finite(values: Floats) -> str | None:
    return None if np.isfinite(values).all() else "finite numbers"


def _levels(values: Floats) -> str | None:
    if fault := _finite(values):
        return fault
    return None if values.min() >= 0 else "levels of at least 0"
