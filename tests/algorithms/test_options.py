import numpy as np
import pytest
from commands import SMALL, fedbandits, small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.study.plan import Plan

ARRAYS = np.ones((4, 1, 1)), np.ones((4, 1)), [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ridge": 0}, "ridge: should be a number from 1e-8 to 1e6, or noise"),
        ({"ridge": "loud"}, "ridge: should be a number"),
        ({"width": -1}, "width: should be greater than or equal to 0"),
        ({"weights": "variance"}, "weights: variance needs each pull's noise level"),
        ({"weights": "robust"}, "corruption_bound: robust weights need it"),
        ({"weights": "robust", "weight_cap": 1}, "corruption_bound: robust weights need it"),
        ({"weight_cap": 1}, "weight_cap: it goes with weights: robust"),
        ({"push_to": "seen"}, "unknown parameter 'push_to'"),
        ({"beta": 1, "ridge": "noise", "noise_scale": None}, "noise_scale: fedlinucb needs it"),
    ],
)
def test_a_value_with_no_meaning_is_refused_by_name(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.simulate(fb.Problem.from_arrays(*ARRAYS), "fedlinucb", **{"noise_scale": 1} | options)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arrival": "click_leave", "participation": 0.5}, "participation: .*round_robin"),
        ({"participation": 0}, "participation: should be greater than 0"),
        ({"corruption_bound": 3}, "corruption_bound: .*weights: robust"),
        ({"horizon": 10**5, "ridge": 1e-8}, r"ridge: .* 1e\+13 times the ridge"),
        ({"horizon": 2 * 10**6, "weights": "variance"}, "ridge: "),
        ({"environment": "risky", "dim": 4, "gap": 0.6}, "gap: 0.6 is above 1 / sqrt"),
    ],
)
def test_and_in_a_study_before_any_job(keys, message):
    with pytest.raises(fb.InputError, match=message):
        Plan(small_study(keys))


def test_a_crossed_key_is_skipped_where_it_has_no_meaning():
    sweep = {"arrival": ["round_robin", "click_leave"], "participation": [1, 0.5]}
    assert len(Plan(small_study(sweep)).cells) == 3
    sweep = {"weights": ["uniform", "robust"], "corruption_bound": [1, 2]}
    assert len(Plan(small_study(sweep)).cells) == 3


def test_a_study_python_and_the_command_line_agree(here):
    problem = {"arrival": "round_robin", "participation": 0.5, "flipped": 9, "quiet_share": 0.5}
    options = {"ridge": "noise", "width": 0.5, "weights": "robust"}
    run = fb.simulate(fb.Problem.generate(**SMALL, **problem), "dislinucb", **options)
    assert run.parameters["corruption_bound"] == 18
    keys = {"algorithm": "dislinucb", **SMALL, **problem, **options}
    row = tables_of(small_study(keys, seeds=1)).runs.iloc[0]
    assert row["regret"] == pytest.approx(run.totals["regret"])
    assert row["method"] == "dislinucb robust ridge=noise width=0.5"
    assert "exchange_bound" not in row  # none is claimed for partial rounds
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in keys.items()]
    assert repr(run.totals["regret"]) in fedbandits("run", *flags, "--json").stdout


def test_rounds_that_are_given_need_not_take_turns():
    problem = fb.Problem.from_arrays(*ARRAYS, rounds=[0, 1, 2, 2])
    run = fb.simulate(problem, "dislinucb", threshold=0, beta=1, record_pulls=True)
    assert run.pulls["exchanges"].tolist() == [1, 2, 2, 4]


def test_weighted_runs_are_held_to_their_bounds_and_unlike_clients_are_not(here):
    sweeps = [{"weights": ["variance", "robust"], "flipped": 5}, {"heterogeneity": 2}]
    runs = tables_of(small_study({"sweeps": sweeps, "figure": "none"})).runs.set_index("weights")
    assert runs["largest_weight"].max() == pytest.approx(100)  # 1 / noise^2
    assert runs.loc[["variance", "robust"], "exchange_bound"].notna().all()
    assert runs.loc["uniform", "exchange_bound"].isna().all()
    assert runs.loc["uniform", "certificate"].notna().all()
    assert "regret_bound" not in runs
