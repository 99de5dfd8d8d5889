"""Plants bugs by wrapping the package's kernels, and prints which checks notice each.

Run in a process of its own, with an empty cache of compiled code.
"""

import json
from unittest.mock import patch

import literal
import numpy as np
import studies

import fedbandits as fb
from fedbandits.components.protocols.asynchronous import Asynchronous, State
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.kernels import arm_sets, statistics
from fedbandits.kernels.jit import inlined

SETTING = {"horizon": 16000, "clients": 4, "dim": 4, "arms": 5, "noise": 0.1}
choose, upload, at_least = SLUCB.choose, statistics.upload, arm_sets.select_at_least


@inlined
def keep_only_the_best(values, floor, arms, target):
    at_least(values, arm_sets.largest(values, arms), arms, target)


@inlined
def upload_and_keep(stats, client, layer):
    unsent = stats.unsent[client, layer]
    upload(stats, client, layer)
    stats.unsent[client, layer] = unsent


@inlined
def one_layer_too_deep(rule, view, work):
    arm, layer = choose(rule, view, work)
    return arm, min(layer + 1, len(rule.wbar) - 1)


def afresh(owner, name):
    """The same kernel, to be compiled again around the bug."""
    kernel = inlined(getattr(owner, name).function)
    kernel.name += "_with_a_bug"
    return patch.object(owner, name, staticmethod(kernel))


BUGS = {
    "none": [],
    "a wrong elimination margin": [
        patch.object(arm_sets, "select_at_least", keep_only_the_best),
        afresh(SLUCB, "choose"),
    ],
    "statistics not zeroed after a Sync": [
        patch.object(statistics, "upload", upload_and_keep),
        afresh(Asynchronous, "learn"),
    ],
    "a pull added to the wrong layer": [
        patch.object(SLUCB, "choose", staticmethod(one_layer_too_deep))
    ],
    "a trigger that always fires": [
        patch.object(Asynchronous, "state", lambda _: State(-1.0, True))
    ],
}


def noticed():
    found, problem = {}, fb.Problem.generate(**SETTING)
    pulls = fb.simulate(problem, record_pulls=True).pulls[literal.COLUMNS]
    if not np.array_equal(pulls, literal.replay(problem, "async_fedsuplinucb")):
        found["literal"] = "differs"
    try:
        studies.tables_of({"name": "s", "seeds": 3, "experiments": {"e": SETTING}})
    except fb.BrokenBoundError as error:
        found["audit"] = str(error)
    return found


if __name__ == "__main__":
    report = {}
    for bug, patches in BUGS.items():
        for each in patches:
            each.start()
        report[bug] = noticed()
        patch.stopall()
    print(json.dumps(report))
