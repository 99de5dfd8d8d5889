"""`fb.rerun`, and the page of `fedbandits inspect`."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import ROOT, SMALL, small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.analysis.run_trace import RunTrace, chosen_cell, worst_seed
from fedbandits.report.run_page import run_page
from fedbandits.results.rerun import rerun, stored_run

pytestmark = pytest.mark.usefixtures("here")


def copy_examples(*names):
    for name in names:
        shutil.copy(ROOT / "examples" / name, name)


def test_a_tuned_plugins_run_is_played_again_from_a_moved_folder(here, monkeypatch):
    (here / "project").mkdir()
    monkeypatch.chdir("project")
    copy_examples("thompson.py", "periodic.py")
    experiment = {"algorithm": "thompson.py", "trigger": "periodic.py", "figure": "none"}
    runs = tables_of(small_study(experiment | {"tune": {"inflation": [30, 1]}})).runs
    monkeypatch.chdir(here)
    Path("project").rename("moved")
    cell, regret = runs.query("seed == 2")[["cell", "regret"]].iloc[0]
    steps = rerun("moved/results/s", cell, seed=2)
    assert sum(step.regret for step in steps) == pytest.approx(regret)

    plugin = Path("moved/thompson.py")
    plugin.write_text(plugin.read_text().replace("argmax", "argmin"))
    with pytest.raises(fb.FedbanditsError, match="the stored run's is"):
        list(rerun("moved/results/s", cell, seed=2))
    plugin.unlink()
    with pytest.raises(fb.InputError, match=r"needs the plugin thompson\.py"):
        rerun("moved/results/s", cell)


@pytest.mark.slow
@pytest.mark.parametrize(("table", "keys"), [("events.csv", {}), ("log.csv", {"logged": True})])
def test_data_is_found_where_it_was_or_where_the_user_says(table, keys):
    copy_examples(table)
    experiment = {"data": "d", "algorithm": "fedlinucb", "tune": {"width": [0.1, 1]}}
    study = small_study(experiment, datasets={"d": {"table": table, **keys}}, tune_seeds=1, seeds=1)
    (run,) = tables_of(study | {"defaults": {"noise_scale": 0.3}}).runs.itertuples()
    assert sum(step.reward for step in rerun("results/s", run.cell)) == pytest.approx(run.reward)

    Path(table).rename("elsewhere.csv")
    with pytest.raises(fb.InputError, match="data_path"):
        rerun("results/s", run.cell)
    page = run_page(stored_run(fb.Tables("results/s"), run.cell, 0, "elsewhere.csv"), False)
    assert "estimates" not in page  # data has no true model
    assert ("costliest" in page) == (not keys)
    Path("other.csv").write_text(Path("elsewhere.csv").read_text() + "\n")
    with pytest.raises(fb.InputError, match="differs from the data set"):
        rerun("results/s", run.cell, data_path="other.csv")


def test_a_wrong_cell_or_seed_or_older_tables_are_refused_at_once():
    tables = tables_of(small_study())
    cell = tables.summary["cell"][0]
    with pytest.raises(fb.InputError, match=f"Did you mean '{cell}'"):
        rerun("results/s", cell[:-1])
    with pytest.raises(fb.InputError, match="has the seeds 0 to 2, not 3"):
        rerun("results/s", cell, seed=3)
    with pytest.raises(fb.InputError, match="2 cells fit, which differ in algorithm"):
        chosen_cell(tables, None, "e", None, {})
    assert chosen_cell(tables, None, "e", "async_fedsuplinucb", {"dim": ["3"]}) == cell
    regrets = tables.runs.query("cell == @cell")["regret"].tolist()
    assert regrets[worst_seed(tables, cell)] == max(regrets)

    older = {key: value for key, value in tables.study.items() if key != "cells"}
    (tables.folder / "study.json").write_text(json.dumps(older))
    with pytest.raises(fb.InputError, match="an earlier release wrote it"):
        rerun("results/s", cell)


def test_a_trace_adds_up_to_the_recorded_pulls():
    problem = fb.Problem.generate(**SMALL | {"horizon": 1001})
    trace = RunTrace(problem)
    for step in fb.steps(problem, loss=0.3):
        trace.add(step)
    run = fb.simulate(problem, loss=0.3, record_pulls=True)
    pulls = run.pulls.assign(cost=np.diff(run.pulls["regret"], prepend=0))
    np.testing.assert_allclose(trace.regret.sum(axis=1), pulls.groupby("client")["cost"].sum())
    by_layer = {layer: sums.sum() for layer, sums in trace.layer_regret.items()}
    assert by_layer == pytest.approx(pulls.groupby("layer")["cost"].sum().to_dict())
    assert [each.pull for each in trace.costliest] == pulls.nlargest(10, "cost").index.tolist()
    assert trace.messages.sum() == run.totals["messages"]
    # A lost upload gets no download, so each exchange has two messages or one lost.
    assert 0 < trace.lost.sum() == trace.lost_messages
    assert (run.totals["messages"] - trace.lost_messages) % 2 == 0


@pytest.mark.slow
def test_the_page_has_the_sections_that_each_algorithm_can_tell():
    algorithms = ["async_fedsuplinucb", "linucb", "independent_linucb"]
    tables = tables_of(small_study({"algorithm": algorithms, "figure": "none"}, seeds=1))
    sections = {}
    for run in tables.runs.itertuples():
        page = run_page(stored_run(tables, run.cell, 0, None), True)
        words = ("pulls explored", "talked", "error of the", "costliest")
        sections[run.algorithm] = [word for word in words if word in page]
        if run.algorithm == "async_fedsuplinucb":
            explored = 1 - int(run.layer_pulls.split()[-1]) / run.horizon
            assert re.search(r"(\d+%) of the pulls explored", page)[1] == f"{explored:.0%}"
    assert sections == {
        "async_fedsuplinucb": ["pulls explored", "talked", "error of the", "costliest"],
        "linucb": ["costliest"],
        "independent_linucb": ["error of the", "costliest"],
    }
