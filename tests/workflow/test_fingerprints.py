"""A step's fingerprint follows the code that the step runs."""

import json
import sys
from functools import partial
from pathlib import Path

import pytest
from commands import ROOT, call, copy_of_checkout, small_study

from fedbandits.files import users_cache

pytestmark = pytest.mark.usefixtures("here")
PLAYED = {"data": "d", "algorithm": "linucb", "beta": 1, "regroup": True}
STUDY = small_study(
    experiments={"e": {"algorithm": "fedlinucb", "tune": {"width": [0.1, 1]}}, "d": PLAYED},
    datasets={"d": {"sklearn": "iris"}},
    defaults={"horizon": 60, "clients": 3},
)
# Prints the package's files whose functions a step calls, and that its fingerprint leaves out.
UNCOVERED = """
import json, sys, studies
from fedbandits import code_digests
from fedbandits.pipeline import steps
from fedbandits.pipeline.cache import fingerprints

ALWAYS = "fedbandits.compat"  # its finder is asked at every import
called = {}
def watched(name):
    real = getattr(steps, name).run
    def run(step):
        modules = set()
        def note(frame, event, _):
            if event == "call" and frame.f_code.co_flags & 1:  # a function, and no class body
                modules.add(frame.f_globals.get("__name__", ""))
        sys.setprofile(note)
        answer = real(step)
        sys.setprofile(None)
        covered = []
        with monkey(covered):
            if name == "Simulate":
                fingerprints.of_run(step.cell["modules"], False)
            else:
                fingerprints.of_step(name)
        ours = {each for each in modules if each.startswith("fedbandits.")}
        called.setdefault(name, set()).update(ours - set(covered) - {steps.__name__, ALWAYS})
        return answer
    getattr(steps, name).run = run

from unittest.mock import patch
def monkey(covered):
    return patch.object(fingerprints, "digest_of_modules", covered.extend)

for name in ("ReadTable", "Simulate", "Tune", "Gather", "Conclude"):
    watched(name)
studies.tables_of(STUDY)
print(json.dumps({name: sorted(modules) for name, modules in called.items()}))
"""


def python(code, path):
    env = {"PYTHONPATH": f"{path}:{ROOT / 'tests'}"}
    return json.loads(call([sys.executable, "-c", code], env=env).stdout)


def test_every_function_that_a_step_calls_is_in_its_fingerprint():
    uncovered = python(f"STUDY = {STUDY}\n{UNCOVERED}", ROOT / "src")
    assert uncovered == {
        name: [] for name in ("ReadTable", "Simulate", "Tune", "Gather", "Conclude")
    }


@pytest.mark.parametrize(
    ("file", "rerun"),
    [
        ("results/choosing.py", {"tuned"}),
        ("data/table/reader.py", {"data"}),
        ("components/environments/sphere.py", {"tuned", "trial"}),
        ("components/rules/s_lucb.py", set()),
        ("stats/intervals.py", set()),
        ("plugins/guard.py", {"tuned", "trial", "data"}),
    ],
)
def test_an_edit_reruns_the_simulations_that_depend_on_it(here, file, rerun):
    source = copy_of_checkout(here)["PYTHONPATH"]
    code = f"import json, studies; print(json.dumps(studies.freeze(studies.Plan({STUDY})).jobs))"
    before = python(code, source)
    path = Path(source, "fedbandits", file)
    path.write_text(path.read_text() + "EDITED = True\n")
    new = python(code, source).keys() - before.keys()
    kinds = {"tuned" if "-tuned-" in p else "data" if "linucb-d-" in p else "trial" for p in new}
    assert kinds == rerun


def test_an_edit_to_what_a_metric_calls_reruns_its_cells(here):
    source = copy_of_checkout(here)["PYTHONPATH"]
    Path("m.py").write_text(
        "import fedbandits as fb\ndef low(run):\n    return fb.mean_interval([1, 2]).low\n"
    )
    study = small_study(metrics=["m.py:low"])
    code = f"import json, studies; print(json.dumps(studies.freeze(studies.Plan({study})).jobs))"
    before = python(code, source)
    path = Path(source, "fedbandits/stats/intervals.py")
    path.write_text(path.read_text().replace("LEVEL = 0.95", "LEVEL = 0.9"))
    assert not before.keys() & python(code, source).keys()


def test_summaries_kept_on_disk_change_no_digest_even_if_damaged(here):
    code = "from fedbandits.pipeline.cache import fingerprints as f; print(f.of_step('Tune'))"
    digest = partial(call, [sys.executable, "-c", code], env={"FEDBANDITS_CACHE": "cache"})
    fresh = digest().stdout
    kept = sorted(Path("cache/sources").iterdir())
    assert len(kept) > 10
    for path, damage in zip(kept, ["", '{"meaning": "', "[]", '{"other": 1}'], strict=False):
        path.write_text(damage)
    assert digest().stdout == fresh


def test_planning_loads_neither_numpy_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "fedbandits", "plan", "quick"]
    loaded = {line.rpartition("|")[2].strip() for line in call(command).stderr.splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"numpy", "numba"}


def test_compiled_code_that_a_plugin_loads_is_not_among_its_inputs():
    code = (
        "import json, fedbandits as fb\n"
        "from fedbandits.plugins import Guard, tracking\n"
        "tracking.start({})\n"
        "Guard('mine.py')(lambda: fb.Ridge(2))\n"
        "print(json.dumps([*tracking.inputs()]))"
    )
    inputs = [Path(path).resolve() for path in python(code, ROOT / "src")]
    assert not [path for path in inputs if users_cache().resolve() in path.parents]
