"""A user's environment, held to the model's assumptions."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fedbandits.deferred import Floats, Generator, Ints
from fedbandits.errors import PluginError
from fedbandits.interfaces import Environment, Setting
from fedbandits.plugins import Guard
from fedbandits.registry.scenario import defines

Result = TypeVar("Result")


class CheckedEnvironment(Environment):
    """Wraps a user's environment, and copies the arrays that pass in either direction."""

    def __init__(self, setting: Setting, plugin: type, parameters: dict[str, Any]) -> None:
        """Build the user's environment class, `plugin`, so that its results can be checked.

        `when` says how far play has got, for error messages.
        """
        super().__init__(setting)
        self.guard = Guard.of(plugin)
        self.when = "before the first pull"
        self.inner = self._call(lambda: plugin(setting, **parameters))

    def theta(self, rng: Generator) -> Floats:
        """The user's theta, which is one vector or has a row for each client."""
        d = self.setting.dim
        return self._checked_result(
            "theta", [rng], [(d,), (self.setting.clients, d)], _fault_in_norms
        )

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        """The user's contexts, checked for their shape, norms and any promise to stay fixed."""
        self.when = (
            f"at pulls {pulls[0]} to {pulls[-1]}" if len(pulls) > 1 else f"at pull {pulls[0]}"
        )
        shape = len(pulls), self.setting.arms, self.setting.dim
        fixed = self.fixed_contexts()

        def fault_in(contexts: Floats) -> str | None:
            """None if the contexts are valid, and otherwise what they should have been."""
            is_as_promised = fixed is None or (contexts == fixed).all()
            return _fault_in_norms(contexts) if is_as_promised else "its fixed_contexts()"

        return self._checked_result("contexts", [pulls.copy(), clients.copy()], [shape], fault_in)

    def fixed_contexts(self) -> Floats | None:
        """The contexts that the user's environment promises at every pull, or None."""
        return self._fixed

    @cached_property
    def _fixed(self) -> Floats | None:
        """The user's `fixed_contexts()`, asked for only once, or None if it has none."""
        if not defines(type(self.inner), "fixed_contexts"):
            return None
        shape = self.setting.arms, self.setting.dim
        return self._checked_result("fixed_contexts", [], [shape], _fault_in_norms)

    def pull_means(self, pulls: Ints, clients: Ints, contexts: Floats, means: Floats) -> Floats:
        """The user's true means, which must be finite; or the linear ones, if none are defined."""
        if not defines(type(self.inner), "pull_means"):
            return means
        arguments = [pulls.copy(), clients.copy(), contexts.copy(), means]
        return self._checked_result("pull_means", arguments, [means.shape], _fault_in_numbers)

    def pull_noise(self, pulls: Ints, clients: Ints, levels: Floats) -> Floats:
        """The user's noise level for each pull, which must be finite and at least 0."""
        return self._checked_result(
            "pull_noise", [pulls.copy(), clients.copy(), levels], [pulls.shape], _fault_in_levels
        )

    def pull_rewards(self, pulls: Ints, clients: Ints, means: Floats, noise: Floats) -> Floats:
        """The user's reward for each arm of each pull, which must be finite."""
        arguments = [pulls.copy(), clients.copy(), means.copy(), noise]
        return self._checked_result("pull_rewards", arguments, [means.shape], _fault_in_numbers)

    def observe(self, client: int, arm: int, reward: float) -> None:
        """Tell the user's environment what was pulled and paid, so that it can react."""
        self._call(lambda: self.inner.observe(client, arm, reward))

    def _checked_result(
        self,
        method: str,
        arguments: Sequence[object],
        shapes: list[tuple[int, ...]],
        fault_in: Callable[[Floats], str | None],
    ) -> Floats:
        """Call the user's `method`, and return a copy of its result, in one of `shapes`.

        `fault_in` returns None for a valid result, and otherwise says what it should have been.
        """

        def checked() -> Floats:
            """Call the user's method, copy its result as floats, and refuse a faulty one."""
            values = np.array(getattr(self.inner, method)(*arguments), np.float64, order="C")
            if values.shape not in shapes:
                wanted = " or ".join(map(str, shapes))
                raise ValueError(f"{method}() must return the shape {wanted}, not {values.shape}")
            if fault := fault_in(values):
                raise ValueError(f"{method}() must return {fault}")
            return values

        return self._call(checked)

    def _call(self, function: Callable[[], Result]) -> Result:
        """Run the user's code, and say in any failure at which pulls it came."""
        try:
            return self.guard(function)
        except PluginError as error:
            raise PluginError(f"{self.when}: {error}") from error.__cause__


def _fault_in_norms(vectors: Floats) -> str | None:
    """None if all norms are at most 1, and otherwise what the vectors should have had."""
    largest = np.sqrt(np.einsum("...i,...i", vectors, vectors).max())
    return None if largest <= 1 + 1e-9 else f"finite norms of at most 1, not {largest:.10g}"


def _fault_in_numbers(values: Floats) -> str | None:
    """None if all values are finite, and otherwise what they should have been."""
    return None if np.isfinite(values).all() else "finite numbers"


def _fault_in_levels(values: Floats) -> str | None:
    """None if all noise levels are valid, and otherwise what they should have been."""
    if fault := _fault_in_numbers(values):
        return fault
    return None if values.min() >= 0 else "levels of at least 0"
