"""Ask any rule, built in or a user's, for one pull's arm, layer and weight."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from fedbandits.declarations.rule import MAX_CONDITION, Rule
from fedbandits.deferred import Floats, Generator, np
from fedbandits.errors import InputError
from fedbandits.interfaces import LayeredRule, Statistics
from fedbandits.kernels import weighing, working
from fedbandits.kernels.jit import at_every_pull, with_arrays
from fedbandits.plugins import Guard


class Chooser:
    layers = 1
    largest_weight: float | None = None  # if it weighs its pulls

    def choose(self, seen: working.Seen, contexts: Floats) -> tuple[int, int]:
        raise NotImplementedError

    def weigh(
        self, seen: working.Seen, layer: int, x: Floats, noise_level: float | None
    ) -> tuple[Floats, float]:
        """`sqrt(u) x` and `sqrt(u)`, for the pull's weight `u`."""
        return x, 1.0


class BlindChooser(Chooser):
    def __init__(self, rule: Rule, rng: Generator) -> None:
        self.rule, self.rng = rule, rng

    def choose(self, seen: working.Seen, contexts: Floats) -> tuple[int, int]:
        return int(self.rule.draw(self.rng, np.array([len(contexts)]))[0]), 0


@cache
def _choosing(choose: Any, *types: Any) -> Callable[..., Any]:
    @at_every_pull
    def choose_one(
        constants: Any, work: working.Work, inverses: Floats, places: Any, contexts: Floats
    ) -> Any:
        working.offer(work, contexts)
        return choose(constants, working.View(inverses, places), work)

    return choose_one


class CompiledChooser(Chooser):
    """The same kernel that the compiled loop calls."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.layers, self.is_weighted = rule, rule.layers, rule.is_weighted
        self.constants = with_arrays(rule.constants())
        self.work = working.new_work(self.layers, rule.size.arms, rule.size.dim)
        self.scales = weighing.new_scales(rule.weight_caps, rule.least_noise_level, rule.size.dim)

    def choose(self, seen: working.Seen, contexts: Floats) -> tuple[int, int]:
        choose_one = _choosing(self.rule.choose, id(type(self.constants)))
        arm, layer = choose_one(self.constants, self.work, seen.inverses, seen.places, contexts)
        return arm, layer

    def weigh(
        self, seen: working.Seen, layer: int, x: Floats, noise_level: float | None
    ) -> tuple[Floats, float]:
        if layer >= 0 and not self.is_weighted:
            return x, 1.0
        if noise_level is None and self.scales.least_level:
            raise InputError("noise_level: variance weights need one at every pull")
        view = working.View(seen.inverses, seen.places)
        root = weighing.root_of_weight(self.scales, view, layer, x, float(noise_level or 0))
        self.largest_weight = float(self.scales.largest[0]) if self.is_weighted else None
        return root * x, root


def statistics_of(seen: working.Seen, layer: int) -> Statistics:
    """Copies, so that a user's rule cannot change what the client holds."""
    place, d = seen.places[layer], seen.grams.shape[1] - 1
    gram, inverse = seen.grams[place, :, :d].copy(), seen.inverses[place, :, :d].copy()
    return Statistics(gram[:d], inverse[:d], gram[d], inverse[d])


def checked_index(guard: Guard, chosen: Any, count: int, what: str = "return") -> int:
    if not isinstance(chosen, int | np.integer) or not 0 <= chosen < count:
        raise guard.failure(ValueError(f"choose() must {what} 0 to {count - 1}, not {chosen!r}"))
    return operator.index(chosen)


class PlainChooser(Chooser):
    """A user's `ChoiceRule`. It gets a copy of the contexts: a view would expose later pulls."""

    def __init__(self, guard: Guard, rule: Any) -> None:
        self.guard, self.rule = guard, rule

    def choose(self, seen: working.Seen, contexts: Floats) -> tuple[int, int]:
        chosen = self.guard(self.rule.choose, contexts.copy(), statistics_of(seen, 0))
        return checked_index(self.guard, chosen, len(contexts)), 0


class _Layers(Sequence[Statistics]):
    """Copies a layer only when it is read."""

    def __init__(self, seen: working.Seen) -> None:
        self.seen = seen

    def __len__(self) -> int:
        return len(self.seen.places)

    def __getitem__(self, layer: Any) -> Any:
        if isinstance(layer, slice):
            return [self[each] for each in range(len(self))[layer]]
        return statistics_of(self.seen, layer)


class LayeredChooser(PlainChooser):
    def __init__(self, guard: Guard, rule: LayeredRule, declared: Rule) -> None:
        super().__init__(guard, rule)
        if not isinstance(rule.layers, int | np.integer) or not 1 <= rule.layers <= 1000:
            raise guard.failure(ValueError(f"layers must be 1 to 1000, not {rule.layers!r}"))
        self.layers = int(rule.layers)
        self.heaviest = MAX_CONDITION * declared.ridge / declared.size.horizon
        self.largest_weight = None if type(rule).weight is LayeredRule.weight else 0.0

    def choose(self, seen: working.Seen, contexts: Floats) -> tuple[int, int]:
        chosen = self.guard(self.rule.choose, contexts.copy(), _Layers(seen))
        if not isinstance(chosen, tuple) or len(chosen) != 2:
            raise self.guard.failure(
                ValueError(f"choose() must return (arm, layer), not {chosen!r}")
            )
        arm = checked_index(self.guard, chosen[0], len(contexts), "return an arm from")
        return arm, checked_index(self.guard, chosen[1], self.layers, "return a layer from")

    def weigh(
        self, seen: working.Seen, layer: int, x: Floats, noise_level: float | None
    ) -> tuple[Floats, float]:
        if self.largest_weight is None:
            return x, 1.0
        statistics = statistics_of(seen, layer)
        weight = self.guard(lambda: float(self.rule.weight(x.copy(), statistics, noise_level)))
        if not 0 <= weight <= self.heaviest * (1 + 1e-9):
            limit = f"0 to {self.heaviest:.3g}, beyond which float64 loses the ridge"
            raise self.guard.failure(ValueError(f"weight() must return {limit}, not {weight}"))
        self.largest_weight = max(self.largest_weight, weight)
        return math.sqrt(weight) * x, math.sqrt(weight)
