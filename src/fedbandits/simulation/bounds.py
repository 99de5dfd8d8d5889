"""The explicit bounds of docs/theory.md, from what a rule and a protocol declare."""

from collections.abc import Mapping, Sequence
from math import inf, log2
from typing import Any

from fedbandits.declarations.key import Size, Values
from fedbandits.declarations.protocol import Layer
from fedbandits.declarations.rule import Rule
from fedbandits.registry import catalog


def within(value: Any, bound: Any) -> Any:
    """Right runs do reach their limits, so rounding gets some slack."""
    return value <= bound * (1 + 1e-9) + 1e-9


class Bounds:
    """Each method takes a run's pulls in each layer, and gives None if nothing is proved."""

    def __init__(self, rule: str, protocol: str, size: Size, values: Values) -> None:
        declared = catalog.RULES.get(rule, Rule)
        self.rule = (declared if issubclass(declared, Rule) else Rule)(size, values)
        self.protocol = catalog.PROTOCOLS[protocol](size, values, self.rule.layers, self.rule.ridge)

    def doublings(self, pulls: float, heaviest: float = 1.0) -> float:
        """`L`: the most times that a layer's determinant can double."""
        d = self.rule.size.dim
        return d * log2(1 + heaviest * pulls / (d * self.rule.ridge))

    def on_exchanges(self, layers: Sequence[float], heaviest: float = 1.0) -> float | None:
        return self.protocol.exchange_bound([self.doublings(n, heaviest) for n in layers])

    def on_regret(self, layers: Sequence[float], exchanges: float) -> float | None:
        """For a run with so many exchanges, whose confidence intervals held."""
        if not self.protocol.pools_exactly(self.protocol.values):
            return None
        if self.rule.is_weighted or not (limits := self.rule.limits()):
            return None
        bound = 0.0
        for n, limit in zip(layers, limits, strict=True):
            rho = 2.0 if limit.per_width else min(2.0, limit.fixed)
            if limit.per_norm is None:
                bound += rho * n
                continue
            layer = Layer(n, self.doublings(n), limit.per_norm, rho)
            if (share := self.protocol.regret_bound(layer, exchanges)) is None:
                return None
            bound += share if n else 0
        return bound


def broken_inequality(run: Mapping[str, Any]) -> str | None:
    """The first proved inequality that a row of runs.csv breaks, in words."""
    if not within(run["exchanges"], run.get("exchange_bound", inf)):
        return f"{run['exchanges']:g} exchanges are above their bound, {run['exchange_bound']:g}"
    if not run.get("confidence_held"):
        return None
    if run["best_eliminated"]:
        return "the best arm was eliminated although every confidence interval held"
    if run["pulls_over_limit"]:
        return f"{run['pulls_over_limit']} pulls cost more than their limits"
    for name in ("certificate", "regret_bound"):
        if not within(run["regret"], run.get(name, inf)):
            return f"the regret, {run['regret']:g}, is above the {name}, {run[name]:g}"
    return None
