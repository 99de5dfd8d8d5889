"""Check each of S-LUCB's decisions against the true means, which the learner never sees."""

import math
from typing import NamedTuple

from fedbandits.algorithms.rules import Decision, Rule
from fedbandits.compiled.arrays import Floats
from fedbandits.compiled.jit import inlined
from fedbandits.compiled.lanes import (
    LANES,
    above,
    greatest,
    load,
    load_first,
    maximum,
    splat,
    where,
)

_SLACK = 1e-9
_FAILED, _ELIMINATED, _OVER_LIMIT, _CERTIFICATE, _WORST = range(5)
FINDINGS = 5


class Audit(NamedTuple):
    confidence_held: bool  # every interval that a decision used held its mean
    best_eliminated: bool
    pulls_over_limit: int
    certificate: float  # the sum of the pulls' limits
    worst_pull: float  # the largest regret of a pull, as a share of its limit

    @classmethod
    def of(cls, findings: Floats) -> "Audit":
        return cls(
            confidence_held=not findings[_FAILED],
            best_eliminated=bool(findings[_ELIMINATED]),
            pulls_over_limit=int(findings[_OVER_LIMIT]),
            certificate=float(findings[_CERTIFICATE]),
            worst_pull=float(findings[_WORST]),
        )


@inlined
def audit_pull(
    findings: Floats, rule: Rule, work: Decision, means: Floats, arm: int, layer: int
) -> None:
    scored_layers = min(layer + 1, len(rule.wbar) - 1)
    best_offered = best_kept = splat(-math.inf)
    missed = 0
    for first in range(0, len(means), LANES):
        mean, group = load_first(means, first, len(means) - first), first // LANES
        for s in range(scored_layers):
            error, width = load(work.r[s], first) - mean, load(work.w[s], first)
            allowed = width * splat(1 + _SLACK) + splat(_SLACK)
            used = work.kept[s, group] if s > 0 else work.offered[group]
            missed |= used & above(maximum(error, splat(0.0) - error), allowed)
        best_offered = where(work.offered[group], maximum(mean, best_offered), best_offered)
        best_kept = where(work.kept[layer, group], maximum(mean, best_kept), best_kept)
    best = greatest(best_offered)
    findings[_FAILED] += missed != 0
    findings[_ELIMINATED] += greatest(best_kept) < best - _SLACK

    limit = min(2.0, 4 * work.w[0, arm] if layer == 0 else 8 * rule.wbar[layer])
    regret = best - means[arm]
    findings[_OVER_LIMIT] += regret > limit * (1 + _SLACK) + _SLACK
    findings[_CERTIFICATE] += limit
    findings[_WORST] = max(findings[_WORST], regret / limit)
