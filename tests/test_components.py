"""A component is one file, and a new key breaks nothing. Each test edits a copy of the package."""

import json
import re
import shlex
import sys

import pandas as pd
import pytest
from commands import ROOT, call, copy_of_checkout, fedbandits, reproduce, small_study, write_study
from matplotlib.image import imread

import fedbandits as fb

ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
EVERY_KIND = {
    "algorithm": ["async_fedsuplinucb", "dislinucb", "random"],
    "environment": ["hard", "drifting", "siloed"],
}
DUMMY = """\
from fedbandits.declarations.component import Condition
from fedbandits.declarations.key import Key, real


class Dummy(Condition):
    keys = (Key("dummy", real(ge=0), "Multiplies the noise.", default=1.0, legacy=1.0),)

    def noise_levels(self, pulls, levels):
        return levels * self.values["dummy"]
"""
OWN_DUMMY = """\
import fedbandits as fb

class Own(fb.ChoiceRule):
    def __init__(self, setting, dummy=0):
        self.arm = -dummy

    def choose(self, contexts, statistics):
        return self.arm
"""
CALLER = """\
from fedbandits.kernels.deeper.down import down
from fedbandits.kernels.jit import from_python

@from_python
def up():
    return down()
"""
CALLEE = """\
from fedbandits.kernels.jit import kernel

@kernel
def down():
    return {}
"""


@pytest.fixture
def env(here):
    return copy_of_checkout(here)


def in_copy(env, code):
    env = {"PYTHONPATH": f"{env['PYTHONPATH']}:{ROOT / 'tests'}"}
    return call([sys.executable, "-c", f"import json, studies\n{code}"], env=env).stdout


def run_paths(env, study):
    return set(
        json.loads(in_copy(env, f"print(json.dumps(studies.freeze(studies.Plan({study})).jobs))"))
    )


@pytest.mark.slow
def test_the_worked_rule_runs_sweeps_plots_and_is_listed(here, env):
    path, source = re.search(r"```python\n# (\S+)\n(.*?)```", ARCHITECTURE, re.S).groups()
    (here / path).write_text(source)
    commands = re.search(r"```sh\n(.*?)```", ARCHITECTURE, re.S)[1].splitlines()
    listed, ran = (fedbandits(*shlex.split(line)[1:], env=env).stdout for line in commands)
    assert re.search(r"fading +Optimism that fades.*\n +takes: .*bonus", listed)
    same = fb.simulate(fb.Problem.generate(horizon=2000), "async_linucb", beta=5 / 25)
    assert f"{same.totals['scalars']:,}" in ran

    sweep = {"algorithm": "fading", "protocol": "push", "bonus": [0, 9], "threshold": [0.1, 1]}
    write_study(here, small_study(sweep))
    reproduce(here, env=env)
    summary = pd.read_csv("results/s/tables/summary.csv")
    assert summary.groupby("bonus")["regret_mean"].mean().is_monotonic_increasing
    assert len(summary) == 4
    assert imread(here / "results/s/figures/e.png").std() > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "reruns"),
    [
        ("components/rules/ucb.py", "dislinucb"),
        ("components/protocols/asynchronous.py", "async_fedsuplinucb"),
        ("declarations/subspaces.py", "drifting|siloed"),
        ("components/arrivals/zipf.py", "nothing"),
        ("kernels/pool.py", ""),
    ],
)
def test_an_edit_reruns_only_the_cells_that_use_it(here, env, edited, reruns):
    before = run_paths(env, small_study(EVERY_KIND))
    path = here / "src/fedbandits" / edited
    with path.open("a") as file:
        file.write("EDITED = True\n")
    stale = before - run_paths(env, small_study(EVERY_KIND))
    assert stale == {path for path in before if re.search(reruns, path)}


@pytest.mark.slow
def test_compiled_code_follows_subfolders(here, env):
    kernels = here / "src/fedbandits/kernels"
    (kernels / "deeper").mkdir()
    (kernels / "deeper/__init__.py").touch()
    (kernels / "up.py").write_text(CALLER)
    for number in ("1", "22"):
        (kernels / "deeper/down.py").write_text(CALLEE.format(number))
        assert in_copy(env, "from fedbandits.kernels.up import up; print(up())").strip() == number


@pytest.mark.slow
def test_a_new_key_changes_no_id_table_or_plugin(here, env):
    (here / "own.py").write_text(OWN_DUMMY)
    study = small_study({"algorithm": ["fedlinucb", "random"]})
    own = small_study({"algorithm": "own.py", "parameters": {"dummy": [0, -1]}}, name="own")
    run = f"studies.tables_of({study}); studies.tables_of({own})"
    in_copy(env, run)
    (here / "results").rename("before")

    (here / "src/fedbandits/components/conditions/dummy.py").write_text(DUMMY)
    swept = small_study({"algorithm": ["fedlinucb", "random"], "dummy": [1, 3]}, name="swept")
    in_copy(env, f"{run}; studies.tables_of({swept})")
    for table in here.glob("before/*/tables/*"):
        assert (
            table.read_bytes()
            == (here / "results" / table.relative_to(here / "before")).read_bytes()
        )
    assert sorted(pd.read_csv("results/swept/tables/summary.csv")["dummy"]) == [1, 1, 3, 3]
    said = fedbandits("compare", "before/s", "results/swept", env=env, status=1).stdout
    assert "of 4 cells, 2 identical" in said
    read = "print(*studies.Tables('before/s/tables').summary['dummy'])"
    assert in_copy(env, read).split() == ["1.0", "1.0"]


@pytest.mark.parametrize("key", ["rule", "protocol"])
def test_an_unknown_part_is_refused(key):
    with pytest.raises(fb.InputError, match=f"unknown {key} 'nope'"):
        fb.simulate(fb.Problem.generate(horizon=20), **{key: "nope"})


def test_reading_runs_and_tables_needs_no_numba():
    code = "import sys, fedbandits.simulation.store, fedbandits.results.gather; print(*sys.modules)"
    assert "numba" not in call([sys.executable, "-c", code]).stdout.split()
