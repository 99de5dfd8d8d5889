"""The explicit bounds of docs/theory.md, from what a rule and a protocol declare."""

from collections.abc import Mapping, Sequence
from math import inf, log2
from typing import Any, NamedTuple

from fedbandits.components.protocols.asynchronous import Asynchronous
from fedbandits.components.protocols.synchronous import Synchronous
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.key import Size, Values
from fedbandits.declarations.protocol import Layer
from fedbandits.declarations.rule import Rule
from fedbandits.registry import catalog


def within(value: Any, bound: Any) -> Any:
    """Whether a number, or each in a column, is at most its bound, up to rounding errors."""
    return value <= bound * (1 + 1e-9) + 1e-9


class LayerPulls(NamedTuple):
    """How many pulls a layer took, and the most that it could have."""

    pulls: float
    bound: float


class Bounds:
    """The bounds for a built-in rule under a built-in protocol, on a problem of one size.

    The methods take a run's number of pulls in each layer, and give None if nothing is proved.
    """

    def __init__(self, rule: str, protocol: str, size: Size, values: Values) -> None:
        """Build the built-in rule and protocol of these names, from the keys' `values`.

        A rule that is no built-in `Rule` gets the base class, which declares no bound on regret.
        """
        declared = catalog.RULES.get(rule, Rule)
        self.rule = (declared if issubclass(declared, Rule) else Rule)(size, values)
        self.protocol = catalog.PROTOCOLS[protocol](size, values, self.rule.layers, self.rule.ridge)

    def doublings(self, pulls: float, heaviest: float = 1.0) -> float:
        """The most times that so many pulls can double the determinant of the Gram matrix `A`.

        `heaviest` is the largest weight of a pull. This is the elliptical potential lemma's bound,
        which docs/theory.md calls `L`, and on which the other bounds rest.
        """
        d = self.rule.size.dim
        return d * log2(1 + heaviest * pulls / (d * self.rule.ridge))

    def on_exchanges(self, layers: Sequence[float], heaviest: float = 1.0) -> float | None:
        """The proved bound on a run's exchanges, or None if the protocol has none.

        `layers` has the run's number of pulls in each layer, and `heaviest` is its largest weight.
        """
        return self.protocol.exchange_bound([self.doublings(n, heaviest) for n in layers])

    def on_pulls(self, layers: Sequence[float], exchanges: float) -> list[LayerPulls] | None:
        """For each layer but the last, its number of pulls and the proved bound on that number.

        `layers` has the run's number of pulls in each layer, and `exchanges` is how many it made.
        The bound holds even if a confidence interval failed. It is proved only for unweighted
        S-LUCB on exact sums, under the asynchronous or synchronous protocol, so any other run gets
        None.
        """
        rule, protocol = self.rule, self.protocol
        if not isinstance(rule, SLUCB) or not isinstance(protocol, Asynchronous | Synchronous):
            return None
        if rule.is_weighted or not protocol.pools_exactly(protocol.values):
            return None
        return [
            LayerPulls(n, protocol.pull_bound(self.doublings(n), least_norm, exchanges))
            for n, least_norm in zip(layers[:-1], rule.least_norms(), strict=True)
        ]

    def on_regret(self, layers: Sequence[float], exchanges: float) -> float | None:
        """The proved bound on the regret of a run whose confidence intervals held.

        `layers` has the run's number of pulls in each layer, and `exchanges` is how many it made.
        The result is the sum of a bound for each layer, or None if none is proved for this
        algorithm.
        """
        if not self.protocol.pools_exactly(self.protocol.values):
            return None
        if self.rule.is_weighted or not (limits := self.rule.limits()):
            return None
        bound = 0.0
        for n, limit in zip(layers, limits, strict=True):
            # `rho` is the most regret of one pull. Means lie in [-1, 1], so it is at most 2.
            rho = 2.0 if limit.per_width else min(2.0, limit.fixed)
            # Where regret has no bound in terms of `sqrt(x . A^-1 x)`, each pull may cost `rho`.
            if limit.per_norm is None:
                bound += rho * n
                continue
            layer = Layer(n, self.doublings(n), limit.per_norm, rho)
            if (layer_bound := self.protocol.regret_bound(layer, exchanges)) is None:
                return None
            bound += layer_bound if n else 0
        return bound


def broken_inequality(run: Mapping[str, Any]) -> str | None:
    """Describe the first proved inequality that a row of runs.csv breaks, or return None.

    A broken one means a bug. The bounds on exchanges and on a layer's pulls always apply, and the
    rest only if the audit found that every confidence interval held. The `certificate` is the
    audit's sum, over the pulls, of the most regret that each could have.
    """
    if not within(run["exchanges"], run.get("exchange_bound", inf)):
        return f"{run['exchanges']:g} exchanges are above their bound, {run['exchange_bound']:g}"
    if not within(pulls := run.get("tightest_layer_pulls", 0), run.get("layer_pull_bound", inf)):
        return f"a layer's {pulls:g} pulls are above their bound, {run['layer_pull_bound']:g}"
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
