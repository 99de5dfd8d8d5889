"""Each shape of data, played to its end, against a truth that is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, small_study
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from studies import tables_of

import fedbandits as fb
from fedbandits.registry import catalog
from fedbandits.report.experiment import experiments_of
from fedbandits.report.summary_line import summary_line

CASES = Path(__file__).parents[1] / "fixtures/tables"
THOMPSON = str(ROOT / "examples/thompson.py")


def played(table, noise_scale=0.1, seed=0, **options):
    problem = fb.Problem.from_table(table, seed=seed, **options)
    return fb.simulate(problem, "fedlinucb", noise_scale=noise_scale, record_pulls=True)


@pytest.mark.parametrize(
    ("name", "noise_scale", "most"),
    [("offset-rewards", 0.1, 0.3), ("tiny-rewards", 0.001, 0.15), ("unscaled-column", 0.1, 0.2)],
)
def test_odd_units_are_learnt_and_reported_as_given(name, noise_scale, most):
    run = played(CASES / f"{name}.csv", noise_scale)
    best = pd.read_csv(CASES / f"{name}.csv").groupby("event")["reward"].max().sum()
    assert run.totals["regret"] < most * run.random_regret
    assert run.totals["regret"] + run.totals["reward"] == pytest.approx(best)


@pytest.mark.parametrize("name", ["ties-winner-first", "ties-winner-last"])
def test_the_order_of_rows_gives_no_answer_away(name):
    rewards = [played(CASES / f"{name}.csv", seed=seed).totals["reward"] for seed in range(20)]
    assert np.mean(rewards) == pytest.approx(50, abs=5)


def test_a_cost_is_kept_low():
    run = played(CASES / "cost-column.csv", columns={"cost": "cost"})
    assert run.totals["regret"] < 0.3 * run.random_regret


def events(seed):
    """Half of the arms have a twin, so ties are common."""
    rng = np.random.default_rng(seed)
    x = rng.choice([-0.6, 0.1, 0.7], (240, 2))
    table = pd.DataFrame({"event": np.arange(240) // 4, "a": x[:, 0], "b": x[:, 1]})
    noise = 0.2 * rng.standard_normal(240)
    return table.assign(client=table["event"] % 3, reward=x @ [0.8, -0.5] + noise)


@settings(max_examples=10)
@given(st.integers(0, 99), st.sampled_from([1e-6, 0.01, 7]), st.sampled_from([0.1, 300, 1e5]))
def test_two_multiples_of_the_rewards_give_the_same_decisions(seed, one, other):
    table = events(seed)
    first, second = (
        played(table.assign(reward=table["reward"] * unit), 0.2 * unit) for unit in (one, other)
    )
    assert first.pulls["arm"].equals(second.pulls["arm"])
    assert first.totals["reward"] / one == pytest.approx(second.totals["reward"] / other)


@settings(max_examples=3)
@given(st.integers(0, 99))
def test_sorting_an_events_rows_by_reward_leaves_the_expected_reward(seed):
    means = []
    for order in (True, False):
        table = events(seed).sort_values(["event", "reward"], ascending=[True, order])
        rewards = [played(table, seed=each).totals["reward"] for each in range(25)]
        means.append((np.mean(rewards), np.var(rewards) / 25))
    assert abs(means[0][0] - means[1][0]) < 4 * np.sqrt(means[0][1] + means[1][1])


def labelled(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 2))
    scores = x @ [[1, -1, 0], [0, 0, 1]] + [0.5, 0, 0] + 0.5 * rng.standard_normal((rows, 3))
    return pd.DataFrame({"u": x[:, 0], "v": x[:, 1], "label": scores.argmax(axis=1)})


def logged(rows, chances, seed=0):
    """The logger favours the right answer with `chances[0]`, which would flatter a naive replay."""
    table, rng = labelled(rows, seed), np.random.default_rng(seed + 1000)
    away = rng.choice(3, rows, p=chances)
    arm = (table.pop("label") + away) % 3
    return table.assign(arm=arm, reward=1.0 * (away == 0), propensity=np.take(chances, away))


@pytest.mark.parametrize("chances", [[1 / 3] * 3, [0.7, 0.2, 0.1]], ids=["uniform", "lopsided"])
@pytest.mark.parametrize("algorithm", ["fedlinucb", "random"])
def test_a_replayed_log_is_unbiased(chances, algorithm):
    options = {"noise_scale": 0.3} | ({"width": 0.3} if algorithm == "fedlinucb" else {})
    truth, found = [], []
    for seed in range(8):
        live = fb.Problem.from_labels(labelled(500, seed), clients=4, seed=seed)
        log = fb.Problem.from_log(
            logged(round(500 / chances[2]), chances, seed), clients=4, seed=seed
        )
        assert log.horizon == 500
        for shares, problem in ((truth, live), (found, log)):
            totals = fb.simulate(problem, algorithm, **options).totals
            shares.append(totals["reward"] / totals["pulls"])
        assert totals["pulls"] == pytest.approx(500, abs=80)
        assert np.isnan(totals["regret"])
    assert np.mean(found) == pytest.approx(np.mean(truth), abs=0.03)


@pytest.mark.parametrize("algorithm", [*catalog.PAIRS, THOMPSON])
def test_both_shapes_play_under_every_algorithm_at_any_block_size(algorithm):
    for make, table in (
        (fb.Problem.from_labels, labelled(90)),
        (fb.Problem.from_log, logged(300, [1 / 3] * 3)),
    ):
        problem = make(table, clients=3, regroup=True)
        whole, cut = (
            fb.simulate(problem, algorithm, noise_scale=0.3, block_size=size, record_pulls=True)
            for size in (None, 7)
        )
        assert len(whole.pulls) > 40
        pd.testing.assert_frame_equal(whole.pulls, cut.pulls)


def test_a_small_skew_gives_each_client_few_classes():
    digits = load_digits(as_frame=True).frame
    commonest = []
    for skew in (0.03, None):
        problem = fb.Problem.from_labels(digits, "target", components=2, clients=8, skew=skew)
        (block,) = problem.blocks(len(digits))
        counts = pd.crosstab(block.clients, block.rewards.reshape(-1, 10).argmax(axis=1))
        commonest.append(counts.max().sum() / len(digits))
    assert commonest[0] > 0.8 > 0.25 > commonest[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "words"), [(3000, "clearly ahead"), (150, "No method is clearly best")]
)
def test_a_log_is_ranked_only_if_enough_of_it_counts(here, rows, words):
    logged(rows, [1 / 3] * 3).to_csv("log.csv", index=False)
    experiment = {"data": "log", "algorithm": ["fedlinucb", "independent_linucb"], "threshold": 1}
    datasets = {"log": {"table": "log.csv", "logged": True, "clients": 30}}
    tables = tables_of(small_study(experiment, datasets=datasets, defaults={"noise_scale": 0.1}))
    answer = summary_line(experiments_of(tables)[0])
    assert words in answer
    assert tables.summary["regret_mean"].isna().all()
