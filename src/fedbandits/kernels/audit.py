"""Check each decision of a screening rule against the true means, which the learner never sees."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fedbandits.deferred import Floats
from fedbandits.kernels.jit import at_every_pull, inlined
from fedbandits.kernels.lanes import (
    LANES,
    above,
    greatest,
    load,
    load_first,
    maximum,
    splat,
    where,
)
from fedbandits.kernels.workspace import Workspace

_SLACK = 1e-9  # allows for rounding
FINDINGS = 5
_FAILED, _ELIMINATED, _OVER_LIMIT, _CERTIFICATE, _WORST = range(FINDINGS)


class Auditor(NamedTuple):
    """The limits that each pull's regret is checked against, and the findings so far.

    A pull in layer `s` may have a regret of `min(2, per_width[s] w_0 + fixed[s])`, where `w_0` is
    its arm's width in layer 0. `per_width` and `fixed` are empty if the run is not audited.
    """

    per_width: Floats
    fixed: Floats
    findings: Floats


def new_auditor(limits: Sequence[tuple[float, float, object]]) -> Auditor:
    """An auditor with its tallies at zero, given each layer's limit on the regret of one pull.

    A limit begins with `(per_width, fixed)`, and allows `per_width` times the arm's width in layer
    0, plus `fixed`. With no limits, the auditor checks nothing.
    """
    per_width = np.array([limit[0] for limit in limits], float)
    fixed = np.array([limit[1] for limit in limits], float)
    return Auditor(per_width, fixed, np.zeros(FINDINGS))


@at_every_pull
def audit_one(audit: Auditor, work: Workspace, means: Floats, arm: int, layer: int) -> None:
    """Check the pull that a rule has just chosen against the true `means`, and tally the result.

    `work` has the rule's estimates and widths. This wraps the kernel `audit_pull`, which only
    compiled code can call.
    """
    audit_pull(audit, work, means, arm, layer)


@inlined
def audit_pull(audit: Auditor, work: Workspace, means: Floats, arm: int, layer: int) -> None:
    """Check the pull that a rule has just chosen, and add to the tallies in `audit.findings`.

    It checks that each confidence interval held its arm's true mean, that the best arm was not
    eliminated, and that the pull's regret is within its layer's limit. `work` has each layer's
    estimates `r`, widths `w`, and bit masks of the arms `kept`. Arms are checked `LANES` at a time.
    """
    findings = audit.findings
    scored_layers = min(layer + 1, len(audit.fixed) - 1)  # the last layer is never scored
    best_offered = best_kept = splat(-math.inf)
    missed = 0  # not 0 once any confidence interval has missed its mean
    for first in range(0, len(means), LANES):
        mean = load_first(means, first, len(means) - first)
        group = first // LANES
        for s in range(scored_layers):
            error = load(work.r[s], first) - mean
            width = load(work.w[s], first)
            allowed = width * splat(1 + _SLACK) + splat(_SLACK)
            used = work.kept[s, group] if s > 0 else work.offered[group]
            missed |= used & above(maximum(error, splat(0.0) - error), allowed)
        best_offered = where(work.offered[group], maximum(mean, best_offered), best_offered)
        best_kept = where(work.kept[layer, group], maximum(mean, best_kept), best_kept)
    best = greatest(best_offered)
    if missed:
        findings[_FAILED] += 1
    if greatest(best_kept) < best - _SLACK:
        findings[_ELIMINATED] += 1

    # Means lie in [-1, 1], so no pull's regret is above 2.
    limit = min(2.0, audit.per_width[layer] * work.w[0, arm] + audit.fixed[layer])
    regret = best - means[arm]
    if regret > limit * (1 + _SLACK) + _SLACK:
        findings[_OVER_LIMIT] += 1
    findings[_CERTIFICATE] += limit
    findings[_WORST] = max(findings[_WORST], regret / limit)
