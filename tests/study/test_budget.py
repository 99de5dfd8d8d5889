"""A budget of communication, and tuning by the user's own measure."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, SMALL, small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.pipeline.estimate import estimate
from fedbandits.pipeline.freezing import freeze
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.budgets import MAX_STEPS, Budget
from fedbandits.simulation.batches import FIRST_TUNING_SEED
from fedbandits.simulation.budget import search
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.usefixtures("here")
GOSSIP = str(ROOT / "examples/gossip.py")
SETTING = SMALL | {"arrival": "round_robin"}
PROBLEM = fb.Problem.generate(**SETTING)
TUNING_SEEDS = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 3)


def study_with(experiment, **keys):
    return small_study({"arrival": "round_robin", "figure": "none"} | experiment, **keys)


def mean_on_tuning_seeds(measure, algorithm, **options):
    problems = [fb.Problem.generate(**SETTING, seed=seed) for seed in TUNING_SEEDS]
    return np.mean([fb.simulate(each, algorithm, **options).totals[measure] for each in problems])


@pytest.mark.parametrize("algorithm", ["fedlinucb", "dislinucb", "async_linucb", "batched_linucb"])
@pytest.mark.parametrize(
    ("unit", "limit"), [("exchanges", 60), ("messages", 200), ("scalars", 900), ("bits", 90_000)]
)
def test_a_search_uses_most_of_its_budget_and_no_more(algorithm, unit, limit):
    found = fb.within_budget(PROBLEM, algorithm, **{unit: limit})
    assert 0.9 * limit <= fb.simulate(PROBLEM, algorithm, **found).totals[unit] <= limit


def test_a_budget_that_no_step_can_nearly_fill_gets_the_step_below():
    found = fb.within_budget(PROBLEM, "dislinucb", exchanges=5)  # a Sync takes 3
    assert fb.simulate(PROBLEM, "dislinucb", **found).totals["exchanges"] == 3


def test_a_search_keeps_the_best_value_where_use_is_not_monotone():
    rng = np.random.default_rng(0)
    for _ in range(50):
        tried = {}

        def use(threshold, tried=tried):
            return tried.setdefault(threshold, rng.integers(200))

        found = search(algorithm_spec("fedlinucb", {}), 1000, Budget("exchanges", 60), use)
        fitting = [used for used in tried.values() if used <= 60]
        assert found.use == tried[found.value] == max(fitting, default=min(tried.values()))
        assert found.steps == len(tried) <= MAX_STEPS


def test_what_cannot_be_searched_either_fits_or_is_refused():
    assert fb.within_budget(PROBLEM, "independent_linucb", exchanges=1) == {}
    with pytest.raises(fb.InputError, match=r"linucb uses 600 .* cannot meet a budget of 50"):
        fb.within_budget(PROBLEM, "linucb", exchanges=50)
    with pytest.raises(fb.InputError, match="the search finds it"):
        fb.within_budget(PROBLEM, "fedlinucb", exchanges=50, threshold=1)
    with pytest.raises(fb.InputError, match="exactly one"):
        fb.within_budget(PROBLEM, "fedlinucb", exchanges=50, bits=50)


@pytest.mark.slow
def test_each_cell_takes_its_best_candidate_within_the_budget():
    periods = [2, 10, 40]
    algorithms = ["fedlinucb", GOSSIP, "independent_linucb", "linucb"]
    grids = {"width": [0.1, 3], "period": periods}
    tables = tables_of(
        study_with({"algorithm": algorithms, "budget": {"messages": [20, 80]}, "tune": grids})
    )
    cells = tables.summary
    assert cells.groupby("algorithm")["budget"].count().to_dict() == {
        "Gossip": 2,
        "fedlinucb": 2,
        "independent_linucb": 0,  # one cell, for every budget
        "linucb": 2,
    }
    assert set(cells["budget_unit"].dropna()) == {"messages"}
    assert cells["over_budget"].tolist() == cells["algorithm"].eq("linucb").tolist()

    for cell in cells.query("algorithm == 'fedlinucb'").itertuples():
        options = {"width": cell.width, "threshold": cell.threshold}
        assert 0.9 <= mean_on_tuning_seeds("messages", "fedlinucb", **options) / cell.budget <= 1
        played = fb.simulate(PROBLEM, "fedlinucb", **options).totals["regret"]
        reported = tables.runs.query("cell == @cell.cell and seed == 0")["regret"].item()
        assert reported == pytest.approx(played)
    regrets = {period: mean_on_tuning_seeds("regret", GOSSIP, period=period) for period in periods}
    for cell in cells.query("algorithm == 'Gossip'").itertuples():
        affordable = [period for period in periods if 600 / period <= cell.budget]
        assert cell.period == min(affordable, key=regrets.get)


def test_a_search_is_one_cached_job_whose_cost_is_planned():
    study = study_with({"algorithm": "fedlinucb", "budget": {"exchanges": 50}}, batch_size=1)
    trials = [job for job in freeze(Plan(study)).jobs.values() if "-budget-" in job.cell]
    assert [job.seeds for job in trials] == [TUNING_SEEDS]
    with_search, without = (estimate(Plan(each)) for each in (study, study_with({})))
    assert with_search["searches"] == 1
    assert with_search["cpu_hours"] > 3 * without["cpu_hours"]
    tables_of(study)
    assert estimate(Plan(study))["jobs_left"] == 0
    study["experiments"]["e"]["budget"] = {"exchanges": [50, 99]}
    assert estimate(Plan(study))["jobs_left"] == 1 + 3  # the new budget's search and seeds


@pytest.mark.slow
def test_on_data_the_budget_is_for_the_reported_rows_and_the_choice_is_not():
    events = pd.read_csv(ROOT / "examples/events.csv")
    experiment = {"data": "d", "algorithm": "fedlinucb", "tune": {"width": [0.1, 30]}}
    experiment |= {"budget": {"exchanges": 100}, "figure": "none"}
    keys = {"datasets": {"d": {"table": "d.csv"}}, "defaults": {"noise_scale": 0.1}}
    events.to_csv("d.csv", index=False)
    tables = tables_of(small_study(experiment, seeds=1, tune_seeds=1, **keys))
    (cell,) = tables.summary.itertuples()
    assert cell.horizon == 1200
    assert 85 <= cell.exchanges_mean <= 105  # the seed only breaks ties
    for trial in tables.table("tuning").itertuples():
        early = fb.Problem.from_table("d.csv", horizon=400, seed=FIRST_TUNING_SEED)
        options = {"noise_scale": 0.1, "width": trial.width, "threshold": trial.threshold}
        played = fb.simulate(early, "fedlinucb", **options)
        assert trial.reward == pytest.approx(played.totals["reward"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"budget": {"mesages": 10}}, "Did you mean 'messages'?"),
        ({"budget": {"messages": 10, "bits": 10}}, "exactly one"),
        ({"budget": {}}, "exactly one"),
        ({"budget": 300}, "e.budget"),
        ({"budget": {"bits": []}}, "budget.bits"),
        ({"budget": {"bits": [0, 10]}}, "independent_linucb"),
        *(({"budget": {"bits": bad}}, "whole number") for bad in (-5, 2.5, "many", True, np.inf)),
        ({"budget": {"bits": 10}, "threshold": 1}, "has a budget, which decides the threshold"),
        ({"budget": {"bits": 10}, "algorithm": "batched_linucb", "batches": [2, 4]}, "batches"),
        ({"budget": {"bits": 10}, "tune": {"threshold": [1, 2]}}, "needs no grid"),
        ({"budget": {"bits": 10}, "algorithm": "random"}, "none of this experiment's methods"),
        ({"figure": "budget"}, "needs the key `budget`"),
        ({"tune_by": "reward"}, "candidates of `tune`"),
        ({"tune_by": "rewrd", "tune": {"width": [1, 2]}}, "Did you mean 'reward'?"),
    ],
    ids=str,
)
def test_what_makes_no_sense_is_refused_when_planning(keys, message):
    with pytest.raises(fb.InputError, match=re.escape(message)):
        Plan(study_with(keys))


def test_a_users_protocol_lists_its_thresholds_while_a_built_in_is_searched():
    algorithms = ["fedlinucb", str(ROOT / "examples/fedlinucb.py")]
    keys = {"algorithm": algorithms, "budget": {"bits": "1e5"}, "tune": {"threshold": [1, 2, 4]}}
    built_in, users = Plan(study_with(keys)).cells.values()
    assert [each.searched for each in built_in.candidates] == ["threshold"]
    assert [each.values for each in users.candidates] == [{"threshold": t} for t in (1, 2, 4)]


@pytest.mark.parametrize(
    ("keys", "takes_the_least"),
    [
        ({"tune_by": "talk"}, True),
        ({"tune_by": "talk", "maximise": True}, False),
        ({"tune_by": "talk", "maximise": True, "measure": "talk"}, False),
        ({"tune_by": "talk", "maximise": True, "measure": "reward"}, True),
        ({"tune_by": "reward"}, False),
        ({"tune_by": "reward", "maximise": False}, True),
    ],
    ids=str,
)
def test_tuning_by_a_measure_goes_in_its_direction(keys, takes_the_least):
    """At the huge threshold the lazy clients never talk, and so earn least too."""
    Path("m.py").write_text("def talk(run):\n    return run.totals['messages']\n")
    experiment = {"algorithm": "fedlinucb", "tune": {"threshold": [0.1, 1e30]}} | keys
    tables = tables_of(study_with(experiment, metrics="m.py:talk", seeds=1))
    assert tables.summary["threshold"].item() == (1e30 if takes_the_least else 0.1)
    assert set(tables.table("tuning")["tuned_by"]) == {keys["tune_by"]}


@pytest.mark.parametrize(("rival", "is_clear"), [(1e30, True), (0.1 + 1e-12, False)])
def test_the_tuning_table_says_whether_the_choice_was_clear(rival, is_clear):
    rivals = [0.1, rival, 1e40]
    experiment = {"algorithm": "fedlinucb", "tune": {"threshold": rivals, "delta": [0.1, 0.100001]}}
    if is_clear:
        del experiment["tune"]["delta"]
    tuning = tables_of(study_with(experiment, seeds=1, tune_seeds=5)).table("tuning")
    assert tuning["runner_up"].sum() == tuning["chosen"].sum() == 5
    assert set(tuning["is_clear"]) == {is_clear}


def test_methods_with_no_arrival_in_common_get_a_warning():
    experiment = {"algorithm": ["fedlinucb", "dislinucb"]}
    (warning,) = Plan(small_study(experiment)).warnings
    assert "arrival: round_robin" in warning
    assert not Plan(small_study(experiment | {"arrival": ["zipf", "round_robin"]})).warnings


LIARS = """\
import fedbandits as fb

class Liars(fb.Channel):
    is_condition = True

    def __init__(self, setting, liars=0):
        super().__init__(setting)
        self.liars = liars

    def carry(self, message):
        return message.changed(b=-message.b) if message.sender in range(self.liars) else message
"""


def test_a_condition_is_part_of_every_methods_problem():
    Path("liars.py").write_text(LIARS)
    experiment = {"algorithm": ["fedlinucb", "independent_linucb"], "channel": "liars.py"}
    cells = tables_of(study_with(experiment | {"parameters": {"liars": [0, 2]}}, seeds=1)).summary
    regret = cells.pivot(index="task", columns="method", values="regret_mean")
    assert list(regret.index) == [f"sphere channel=Liars liars={n}" for n in (0, 2)]
    assert regret["independent_linucb"].nunique() == 1
    assert regret["fedlinucb"].iloc[1] > 5 * regret["fedlinucb"].iloc[0]
