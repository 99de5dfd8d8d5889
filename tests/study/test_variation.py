"""Some of a study's experiments alone, or with a key replaced."""

import re
from pathlib import Path

import pytest
from commands import ROOT, small_study

import fedbandits as fb
from fedbandits.study.plan import Plan
from fedbandits.study.tuning import planned_values
from fedbandits.study.variation import variation

pytestmark = pytest.mark.usefixtures("here")
THOMPSON = str(ROOT / "examples/thompson.py")
EXPERIMENTS = {
    "swept": {"dim": [2, 3], "sweeps": [{"algorithm": "fedlinucb", "dim": 4}, {"rounds": 50}]},
    "tuned": {"algorithm": "fedlinucb", "tune": {"width": [0.1, 1]}, "tune_by": "reward"},
    "drift": {"algorithm": THOMPSON, "environment": "drifting", "rank": 2, "dim": 6},
}
FIGURES = {"f": {"experiment": "swept"}, "g": {"experiment": "tuned"}}


def varied(experiments=(), name=None, **values):
    plan = Plan(small_study(experiments=EXPERIMENTS, figures=FIGURES, publish=True))
    return variation(plan, experiments, values, name)


def test_an_experiment_alone_has_its_cells_in_a_folder_of_its_own():
    whole, alone = varied(), varied(["tuned"])
    assert list(alone.cells) == [cell.id for cell in whole.experiments[1].cells]
    assert list(alone.study.figures) == ["g"]
    assert not alone.study.publish
    assert len({whole.study.name, alone.study.name, varied(["tuned"], dim=5).study.name}) == 3
    assert varied(["tuned"]).study.name == alone.study.name
    assert varied(["tuned"], "mine").study.name == "mine"


@pytest.mark.parametrize(
    ("key", "value"),
    [("dim", 6), ("horizon", 900), ("width", 0.5), ("environment", "cube"), ("inflation", 3)],
)
def test_a_key_is_replaced_in_every_cell_that_takes_it(key, value):
    cells = [cell.values | {"environment": cell.played} for cell in varied(**{key: value}).played]
    assert {cell[key] for cell in cells if key in cell} == {value}


def test_only_the_experiments_that_changed_say_so():
    plan = varied(dim=6)
    assert [each.get("changed") for each in plan.outline()["experiments"]] == [
        {"dim": 6},
        {"dim": 6},
        None,
    ]
    assert list(Plan(plan.content).cells) == list(plan.cells)  # as config.json would run


@pytest.mark.parametrize(
    ("experiments", "values", "message"),
    [
        (["swpet"], {}, "Did you mean 'swept'?"),
        ([], {"dimm": 3}, "Did you mean 'dim'?"),
        ([], {"dim": -3}, "dim: should be greater"),
        (["tuned"], {"inflation": 3}, "unknown key 'inflation'"),
        (["tuned"], {"batches": 3}, "batches applies to no cell"),
    ],
)
def test_a_mistake_is_refused(experiments, values, message):
    with pytest.raises(fb.InputError, match=re.escape(message)):
        varied(experiments, **values)


@pytest.mark.parametrize(
    ("given", "budget"), [(50, {"bits": [50]}), ({"messages": [8, 4]}, {"messages": [4, 8]})]
)
def test_a_budget_is_replaced_where_there_is_one(given, budget):
    experiments = {"with": {"budget": {"bits": 999}}, "without": {}}
    plan = variation(Plan(small_study(experiments=experiments)), [], {"budget": given}, None)
    assert [each.budget for each in plan.experiments] == [budget, None]
    with pytest.raises(fb.InputError, match="has a budget to replace"):
        varied(budget=5)


def test_a_part_of_a_study_cannot_take_the_whole_ones_name():
    with pytest.raises(fb.InputError, match="whose results these would replace"):
        varied(["tuned"], varied().study.name)


def test_the_outline_lists_the_experiments_that_were_left_out():
    assert varied(["tuned"]).outline()["omitted"] == ["swept", "drift"]
    assert "omitted" not in varied().outline()


def test_a_planned_cell_shows_no_value_that_tuning_has_yet_to_choose():
    experiment = {"algorithm": "fedlinucb", "tune": {"width": [0.1, 1]}, "budget": {"messages": 40}}
    (cell,) = Plan(small_study(experiment)).cells.values()
    values = planned_values(cell)
    assert (values["width"], values["threshold"], values["messages"]) == ("tuned", "tuned", 40)


def test_a_control_that_names_no_claim_is_refused():
    Path("c.py").write_text(
        "import fedbandits as fb\n"
        "@fb.claim(control='random_learns')\ndef mine(runs): return True\n"
        "@fb.claim\ndef random_learns(runs): return True\n"
    )
    with pytest.raises(fb.InputError, match=r"mine: control: .*random-learns"):
        Plan(small_study(claims=["c.py"]))
