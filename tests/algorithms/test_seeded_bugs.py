"""The audit and the literal reading must bite: plant real bugs in a copy of the source."""

import json
import sys

import pytest
from commands import ROOT, call, copy_of_checkout

# The file, the right code, the wrong code, and the checks that must notice.
BUGS = {
    "a wrong elimination margin": (
        "rules.py",
        "largest(r[s], kept[s]) - 2 * wbar[s]",
        "largest(r[s], kept[s]) - 0 * wbar[s]",
        {"audit", "literal"},
    ),
    "statistics not zeroed after a Sync": (
        "network.py",
        "        network.unsent[client, layer] = 0\n",
        "",
        {"literal"},
    ),
    "a pull added to the wrong layer": (
        "rules.py",
        "return highest(w[s], wide), s\n",
        "return highest(w[s], wide), s + 1\n",
        {"audit", "literal"},
    ),
    "a trigger that always fires": (
        "protocols.py",
        "triggered = gain_with(network, client, layer, x) > protocol.limit",
        "triggered = True",
        {"audit", "literal"},
    ),
}
PROBE = """
import json
import numpy as np
import fedbandits as fb
import literal, studies

setting = dict(horizon=16000, clients=4, dim=4, arms=5, noise=0.1)
noticed = {}
problem = fb.Problem.generate(**setting)
pulls = fb.simulate(problem, record_pulls=True).pulls[literal.COLUMNS]
if not np.array_equal(pulls, literal.replay(problem, "async_fedsuplinucb")):
    noticed["literal"] = "differs"
try:
    studies.tables_of({"name": "s", "seeds": 3, "experiments": {"e": setting}})
except fb.BrokenBoundError as error:
    noticed["audit"] = str(error)
print(json.dumps(noticed))
"""


def probe(folder, source, **env):
    env["PYTHONPATH"] = f"{source}:{ROOT / 'tests'}"
    return json.loads(call([sys.executable, "-c", PROBE], cwd=folder, env=env).stdout)


def test_nothing_is_noticed_in_the_real_source(tmp_path):
    assert probe(tmp_path, ROOT / "src") == {}


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(bug, tmp_path):
    file, right, wrong, checks = BUGS[bug]
    copy_of_checkout(tmp_path)
    path = tmp_path / "src/fedbandits/algorithms" / file
    assert path.read_text().count(right) == 1
    path.write_text(path.read_text().replace(right, wrong))
    noticed = probe(tmp_path, tmp_path / "src", FEDBANDITS_CACHE=str(tmp_path / "cache"))
    assert checks <= noticed.keys()
    if "audit" in checks:
        assert noticed["audit"].startswith("cell async_fedsuplinucb-sphere-T16000-M4-")
        assert ", seed " in noticed["audit"]
