"""`tune`, and a study's own metrics and claims."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, SMALL, small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.pipeline.freezing import freeze
from fedbandits.report.cautions import warnings_of
from fedbandits.report.experiment import experiments_of
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.usefixtures("here")
WIDTHS = [0.01, 0.3, 30]


def regret(seed, **options):
    return fb.simulate(fb.Problem.generate(**SMALL, seed=seed), "fedlinucb", **options).totals[
        "regret"
    ]


def test_the_choice_is_the_best_on_seeds_that_are_not_reported():
    study = small_study(
        {"algorithm": ["fedlinucb", "random"], "tune": {"width": WIDTHS}}, first_seed=100
    )
    tables = tables_of(study)
    tuning, runs = tables.table("tuning"), tables.runs.query("algorithm == 'fedlinucb'")
    assert runs["seed"].tolist() == [100, 101, 102]
    assert len(tuning) == 9
    assert not set(tuning["seed"]) & set(runs["seed"])
    best = min(WIDTHS, key=lambda w: sum(regret(int(s), width=w) for s in set(tuning["seed"])))
    assert set(tuning.loc[tuning["chosen"], "width"]) == set(runs["width"]) == {best}
    assert runs["regret"].tolist() == pytest.approx([regret(s, width=best) for s in runs["seed"]])


@pytest.mark.parametrize(("widths", "warns"), [([3, 10, 30], True), ([0, 0.3, 30], False)])
def test_a_choice_at_the_edge_of_its_grid_is_pointed_out(widths, warns):
    experiment = {"algorithm": "fedlinucb", "environment": "risky", "arms": 2, "noise": 0.5}
    tables = tables_of(small_study(experiment | {"tune": {"beta": widths}}, tune_seeds=9))
    assert any("edge" in each for each in warnings_of(experiments_of(tables)[0])) == warns


def test_a_tuned_method_has_one_label_whatever_was_chosen():
    # On the first problem a width of 1 wins, and on the second a ridge of 1: the legacy values.
    grids = [{"width": [1, 30], "ridge": [0.5]}, {"width": [0.3], "ridge": [1, 1000]}]
    sweeps = [{"dim": dim, "tune": grid} for dim, grid in zip((2, 3), grids, strict=True)]
    cells = tables_of(small_study({"algorithm": "fedlinucb", "sweeps": sweeps})).summary
    assert cells["method"].tolist() == ["fedlinucb ridge=tuned width=tuned"] * 2


def test_on_data_it_tunes_on_the_early_rows_and_reports_on_the_rest():
    events = pd.read_csv(ROOT / "examples/events.csv")
    experiment = {"data": "d", "algorithm": "fedlinucb", "tune": {"width": WIDTHS}}
    study = small_study(
        experiment, datasets={"d": {"table": "d.csv"}}, defaults={"noise_scale": 0.1}
    )
    is_late = events["event"].isin(events["event"].unique()[400:])
    found = []
    for table in (events, events.assign(reward=events["reward"].mask(is_late, 0))):
        table.to_csv("d.csv", index=False)
        tables = tables_of(study | {"seeds": 1, "tune_seeds": 1})
        found.append(
            (tables.table("tuning")["reward"].tolist(), *tables.runs[["horizon", "reward"]].iloc[0])
        )
    assert found[0][0] == found[1][0]
    assert found[1][1:] == (1200, 0)


def test_the_example_metric_is_the_worst_clients_regret():
    tables = tables_of(small_study({}, metrics=f"{ROOT}/examples/metrics.py:worst_client", seeds=1))
    pulls = fb.simulate(fb.Problem.generate(**SMALL), record_pulls=True).pulls
    each = pulls.assign(step=np.diff([0, *pulls["regret"]])).groupby("client")["step"].sum()
    assert tables.runs["worst_client"][0] == pytest.approx(each.max())
    assert tables.summary["worst_client_mean"][0] == pytest.approx(each.max())


WITH_A_CLAIM = """\
import fedbandits as fb

class First(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        return 0

@fb.claim
def little_regret(runs):
    "Regret is small."
    return runs["regret"].max() < {}
"""


def test_a_claim_beside_a_rule_is_judged_and_editing_it_reruns_nothing():
    study, verdicts, jobs = small_study({"algorithm": "first.py"}), [], []
    for limit in (1, 1000):
        Path("first.py").write_text(WITH_A_CLAIM.format(limit))
        jobs.append(freeze(Plan(study)).jobs)
        verdicts.append(
            tables_of(study).table("claims").set_index("claim")["verdict"]["little-regret"]
        )
    assert verdicts == ["fails", "holds"]
    assert jobs[0] == jobs[1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"experiments": {"e": {"tune": {"widht": [1, 2]}}}}, "Did you mean 'width'?"),
        ({"experiments": {"e": {"tune": {"width": [1, -2]}}}}, "width"),
        ({"experiments": {"e": {"tune": {"width": []}}}}, "tune.width"),
        ({"metrics": "mine.py:regrte"}, "late"),
        ({"metrics": "mine.py:regret"}, "already a column"),
        ({"metrics": "absent.py:late"}, "absent.py"),
        ({"claims": "mine.py"}, "no function marked @fb.claim"),
        ({"figures": {"f": {"experiment": "x"}}}, "figures.f.experiment"),
        ({"figures": {"f": {"experiment": "e", "y": "regert"}}}, "Did you mean 'regret'?"),
        ({"figures": {"f": {"experiment": "e", "methods": ["linucb"]}}}, "random"),
        ({"figures": {"f": {"experiment": "e", "size": "big"}}}, "'column' or 'page'"),
    ],
)
def test_a_bad_key_is_refused_when_planning(keys, message):
    Path("mine.py").write_text("def late(run): return 0\ndef regret(run): return 0\n")
    with pytest.raises(fb.InputError, match=re.escape(message)):
        freeze(Plan(small_study() | keys))


@pytest.mark.parametrize(
    ("others", "grid"),
    [
        ({}, {"horizon": [100, 1000]}),
        ({}, {"noise": [0.1, 1]}),
        ({}, {"arrival": ["random", "zipf"]}),
        ({}, {"heterogeneity": [0, 1]}),
        ({}, {"loss": [0, 0.5]}),
        ({}, {"delay": [0, 5]}),
        ({"environment": "hard"}, {"rung": [1, 2]}),
        ({"channel": str(ROOT / "examples/quantiser.py")}, {"precision": [2, 8]}),
    ],
    ids=str,
)
def test_only_the_learners_own_keys_can_be_tuned(others, grid):
    with pytest.raises(fb.InputError, match=f"{next(iter(grid))} cannot be tuned"):
        Plan(small_study({"algorithm": "fedlinucb", "tune": grid, **others}))


def test_candidates_must_play_one_problem():
    experiment = {"algorithm": "fedlinucb", "tune": {"protocol": ["asynchronous", "synchronous"]}}
    with pytest.raises(fb.InputError, match="different problems"):
        Plan(small_study(experiment))
    assert len(Plan(small_study(experiment | {"arrival": "round_robin"})).cells) == 1
