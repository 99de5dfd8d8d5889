"""The explicit bounds of docs/theory.md, and the check that a run obeys them."""

from collections.abc import Mapping, Sequence
from math import inf, log, log1p, log2, sqrt
from typing import Any

from fedbandits.study.constants import s_lucb_alphas, s_lucb_wbars
from fedbandits.study.defaults import Size

BOUNDED_PROTOCOLS = ("asynchronous", "synchronous")
FEDSUPLINUCB = ("async_fedsuplinucb", "sync_fedsuplinucb")


def within(value: Any, bound: Any) -> Any:
    """Right runs do reach their limits, so rounding gets some slack."""
    return value <= bound * (1 + 1e-9) + 1e-9


def doublings(pulls: float, dim: int) -> float:
    """`L = d log2(1 + n / d)`: the most times that a layer's determinant can double."""
    return dim * log2(1 + pulls / dim)


def exchange_bound(protocol: str, size: Size, threshold: float, layers: Sequence[float]) -> float:
    """True of every run, under any choice rule. `layers` holds the pulls in each."""
    if threshold == 0:
        return inf
    M, Ls = size.clients, [doublings(n, size.dim) for n in layers]
    if protocol == "asynchronous":
        return sum((1 + L) * (M + 1 + 2 * log(2) / log1p(threshold)) for L in Ls)
    return M * sum(sqrt(size.horizon / M * L * log(2) / threshold) for L in Ls)


def regret_bound(
    protocol: str, size: Size, options: Mapping[str, Any], layers: Sequence[float], N: float
) -> float:
    """True of every FedSupLinUCB run, with `N` exchanges, whose confidence intervals held."""
    M, threshold = size.clients, options["threshold"]
    alphas = s_lucb_alphas(size, len(layers), options["noise_scale"], options["delta"])
    rhos = [2.0] + [min(2.0, 8 * wbar) for wbar in s_lucb_wbars(size, len(layers))[1:]]
    bound = rhos[-1] * layers[-1]
    for s, n in enumerate(layers[:-1]):
        if n == 0:
            continue
        L, scale = doublings(n, size.dim), (4 if s == 0 else 8) * alphas[s]
        if protocol == "asynchronous":
            bound += scale * sqrt(n * (threshold * (N + M) + 2 * L)) + M * (1 + L) * rhos[s]
        else:
            bound += scale * (sqrt(2 * n * L) + M * L * (1 + sqrt(threshold / log(2))))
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
