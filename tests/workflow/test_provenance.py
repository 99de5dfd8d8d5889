"""What a study shows is what this study, this code and this data give."""

import shutil
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from commands import ROOT, fedbandits, reproduce, small_study, stored_runs, write_study
from studies import gather, simulate_all

import fedbandits as fb
from fedbandits.pipeline import folder, steps
from fedbandits.pipeline.cache.manifest import Manifest
from fedbandits.pipeline.cache.receipts import Receipts
from fedbandits.pipeline.freezing import freeze
from fedbandits.simulation import job
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.usefixtures("here")
RESULTS = Path("results/s")
RULE = """\
import fedbandits as fb
{early}
class {name}(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        {late}
        return helper.ARM
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def tables_now(**options):
    reproduce(Path(), "--", RESULTS / "tables/claims.csv", **options)
    return {path.name: path.read_bytes() for path in RESULTS.glob("tables/*")}


def test_each_plugin_has_its_own_helper_wherever_and_whenever_it_imports_it():
    beside = "import sys, os; sys.path.insert(0, os.path.dirname(__file__) + '/../lib')\n"
    plugins = {
        "A": ("a/rule.py", "import helper", "", "a/helper.py"),
        "B": ("b/rule.py", "", "import helper", "b/helper.py"),
        "C": ("b/other.py", beside + "import far as helper", "", "lib/far.py"),
        "D": ("site/pack/rule.py", "", "from . import helper", "site/pack/helper.py"),
    }
    for arm, (name, (file, early, late, helper)) in enumerate(plugins.items()):
        write(file, RULE.format(name=name, early=early, late=late))
        write(helper, f"ARM = {arm}\n")
    write("site/pack/__init__.py", "")
    names = ["a/rule.py", "b/rule.py", "b/other.py", "pack.rule:D"]
    write_study(Path(), small_study({"algorithm": names}, seeds=1))

    def regrets():
        tables_now(env={"PYTHONPATH": f"{Path('site').absolute()}:{ROOT / 'src'}"})
        return pd.read_csv(RESULTS / "tables/runs.csv").set_index("algorithm")["regret"]

    first, before = regrets(), stored_runs(RESULTS)
    assert first.nunique() == 4
    for name, arm in (("B", 3), ("D", 0)):
        write(plugins[name][3], f"ARM = {arm}\n")
    write("lib/far.py", "ARM = 1\n")
    assert regrets()[[*"ABCD"]].tolist() == first[[*"ADBA"]].tolist()
    assert {path.parts[-3][0] for path in stored_runs(RESULTS).keys() - before} == {*"BCD"}

    assert fedbandits("clean").stdout.count("has changed since") == 3
    assert len(stored_runs(RESULTS)) == 7
    fedbandits("clean", "--remove")
    assert {path.parts[-3][0] for path in before.keys() & stored_runs(RESULTS)} == {"A"}
    assert len(stored_runs(RESULTS)) == 4


def test_data_that_changes_after_planning_is_refused():
    shutil.copy(ROOT / "examples/events.csv", "d.csv")
    experiment = {"data": "d", "noise_scale": 0.1}
    study = freeze(Plan(small_study(experiment, datasets={"d": {"table": "d.csv"}})))
    write("d.csv", Path("d.csv").read_text().replace("0.1", "0.2"))
    with pytest.raises(fb.InputError, match="has changed since the study was planned"):
        steps.ReadTable(study.data["d"]["arguments"], "table.npz").run()
    assert not Path("table.npz").exists()


def test_the_versions_of_the_stored_runs_are_the_ones_reported(monkeypatch):
    study = Plan(small_study({}, batch_size=1))
    with monkeypatch.context() as patch:
        older = job._versions() | {"numpy": "1.9"}
        patch.setattr(job, "_versions", lambda: older)
        first = Path(next(iter(simulate_all(study).jobs)))
    kept = first.read_bytes()
    submitted = simulate_all(study)
    first.write_bytes(kept)
    gather(submitted)
    assert f'"1.9","{version("numpy")}"' in "".join((RESULTS / "compute.json").read_text().split())


def test_another_study_of_the_same_name_is_told_and_leaves_no_stale_figure(capsys):
    for name in ("old", "new"):
        study = freeze(Plan(small_study(experiments={name: {}}), origin=f"{name}.yaml"))
        folder.prepare(study, Receipts(study, ROOT / "notebooks"))
        for file in (f"figures/{name}.png", "figures/mine.png"):
            write(RESULTS / file, "")
        Manifest(RESULTS).record([RESULTS / f"figures/{name}.png"])
    assert "old.yaml has the name s too" in capsys.readouterr().err
    assert {path.name for path in RESULTS.glob("figures/*")} == {"new.png", "mine.png"}
