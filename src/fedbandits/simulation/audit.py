"""Check each of S-LUCB's decisions against the true means, which the learner never sees."""

from typing import NamedTuple

import numpy as np

from fedbandits.algorithms.arm_sets import largest
from fedbandits.algorithms.rules import Decision, Rule
from fedbandits.compiled.arrays import Floats
from fedbandits.compiled.jit import inlined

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
    findings: Floats, rule: Rule, work: Decision, means: Floats, arm: int, layer: int, kept: int
) -> None:
    last_layer = len(rule.wbar) - 1
    failures = 0
    for s in range(min(layer + 1, last_layer)):
        r, w = work.r[s], work.w[s]
        for scored in work.scored[s, : work.scored_count[s]]:
            a = np.uint64(scored)
            failures += abs(r[a] - means[a]) > w[a] * (1 + _SLACK) + _SLACK
    findings[_FAILED] += failures

    best = largest(means, work.scored[0, : work.scored_count[0]])
    findings[_ELIMINATED] += largest(means, work.kept[:kept]) < best - _SLACK

    limit = min(2.0, 4 * work.w[0, arm] if layer == 0 else 8 * rule.wbar[layer])
    regret = best - means[arm]
    findings[_OVER_LIMIT] += regret > limit * (1 + _SLACK) + _SLACK
    findings[_CERTIFICATE] += limit
    findings[_WORST] = max(findings[_WORST], regret / limit)
