"""The audit and the literal reading must bite."""

import json
import sys

from commands import ROOT, call

MUST_NOTICE = {
    "a wrong elimination margin": {"audit", "literal"},
    "statistics not zeroed after a Sync": {"literal"},
    "a pull added to the wrong layer": {"audit", "literal"},
    "a trigger that always fires": {"audit", "literal"},
}


def test_planted_bugs_are_caught_and_nothing_else_is(tmp_path):
    env = {"PYTHONPATH": str(ROOT / "tests"), "FEDBANDITS_CACHE": str(tmp_path / "cache")}
    script = ROOT / "tests/algorithms/planted_bugs.py"
    noticed = json.loads(call([sys.executable, script], cwd=tmp_path, env=env).stdout)
    assert noticed.pop("none") == {}
    for bug, checks in MUST_NOTICE.items():
        assert checks <= noticed[bug].keys(), bug
        if "audit" in checks:
            assert noticed[bug]["audit"].startswith("cell async_fedsuplinucb-sphere-T16000-M4-")
            assert ", seed " in noticed[bug]["audit"]
