"""Logs whose order misleads a replay."""

import numpy as np
import pandas as pd
import pytest
from commands import small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.data.table import read_log
from fedbandits.data.table.shapes.log_order import order_warning

ROWS = 1500


def sound_log(chances=(1 / 3, 1 / 3, 1 / 3)):
    rng = np.random.default_rng(0)
    arm = rng.choice(3, ROWS, p=chances)
    reward = 1.0 * (rng.random(ROWS) < 0.3 + 0.1 * arm)
    columns = {"arm": arm, "reward": reward, "propensity": np.take(chances, arm)}
    return pd.DataFrame(columns).assign(client=rng.integers(4, size=ROWS))


def by_day_and_arm(log):
    return log.assign(time=np.arange(ROWS) // 30).sort_values(["time", "arm"])


def two_exports(log):
    """The first has most of arm 0's rows, though neighbours are seldom more alike for it."""
    is_early = np.random.default_rng(1).random(ROWS) < np.where(log["arm"] == 0, 0.66, 0.42)
    return pd.concat([log[is_early], log[~is_early]])


DISORDERS = {
    "by arm": (lambda log: log.sort_values("arm"), "predicts their arms"),
    "by arm, with times": (lambda log: log.assign(time=log["arm"]), "predicts their arms"),
    "by arm within each day": (by_day_and_arm, "predicts their arms"),
    "two exports": (two_exports, "predicts their arms"),
    "arms in turn": (lambda log: log.assign(arm=np.arange(ROWS) % 3), "predicts their arms"),
    "by reward": (lambda log: log.sort_values("reward"), "sorted by reward"),
    "by client and reward": (lambda log: log.sort_values(["client", "reward"]), "by reward"),
}


@pytest.mark.parametrize("name", DISORDERS)
def test_a_sorted_log_is_biased_until_it_is_shuffled(name):
    disorder, fault = DISORDERS[name]
    log = disorder(sound_log())
    problem = fb.Problem.from_log(log)
    assert problem.feed.is_biased
    assert fault in problem.description
    assert "`arrival: random`" in problem.description

    shuffled = fb.Problem.from_log(log, arrival="random")
    assert not shuffled.feed.is_biased
    assert "Warning" not in shuffled.description


@pytest.mark.slow
def test_a_study_marks_the_sorted_replay_and_not_the_shuffled_one(here):
    sound_log().sort_values("arm").to_csv("log.csv", index=False)
    experiment = {"data": "log", "algorithm": "linucb", "arrival": ["recorded", "random"]}
    datasets = {"log": {"table": "log.csv", "logged": True}}
    study = small_study(experiment, datasets=datasets, defaults={"noise_scale": 0.5})
    runs = tables_of(study).runs
    assert set(runs.loc[runs["biased_log"].eq(True), "arrival"]) == {"recorded"}
    shuffled = runs[runs["arrival"] == "random"]
    assert shuffled["pulls"].mean() == pytest.approx(ROWS / 3, rel=0.1)


def test_unequal_propensities_do_not_hide_the_sorting():
    log = sound_log((0.7, 0.2, 0.1))
    assert not fb.Problem.from_log(log).feed.is_biased
    assert fb.Problem.from_log(log.sort_values("arm")).feed.is_biased


def test_a_few_rows_that_repeat_their_arm_are_no_sorting():
    rng = np.random.default_rng(0)
    arms = np.repeat(rng.integers(30, size=10_000), 1 + (rng.random(10_000) < 0.05))
    assert not order_warning(arms, 30, np.full(len(arms), 1 / 30), rng.random(len(arms)))


def test_only_the_order_of_play_matters():
    log = sound_log().assign(time=np.arange(ROWS)).sort_values("arm")
    assert not fb.Problem.from_log(log).feed.is_biased


def test_the_shares_of_a_shuffled_log_are_disjoint_samples_of_all_its_arms():
    log = read_log(sound_log().assign(reward=np.arange(ROWS) / ROWS).sort_values("arm"))
    seen = []
    for seed, share in enumerate([{"to_share": 0.2}, {"from_share": 0.2}]):
        problem = fb.Problem.from_record(log, arrival="random", seed=seed, **share)
        rewards = np.concatenate([block.rewards for block in problem.blocks()]).reshape(-1, 3)
        assert np.isfinite(rewards).mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.08)
        seen.append(set(rewards[np.isfinite(rewards)]))
    assert len(seen[0] | seen[1]) == sum(map(len, seen)) == ROWS


def test_few_sound_logs_are_warned_of_even_if_the_logger_learns():
    rng = np.random.default_rng(0)
    warned = 0
    for trial in range(1000):
        rows = rng.integers(10, 600)
        arm_count = rng.integers(2, 8)
        # Every other logger moves from uniform play to arm 0, which pays most.
        greed = np.linspace(0, 0.9 * (trial % 2), rows)
        arms = np.where(rng.random(rows) < greed, 0, rng.integers(arm_count, size=rows))
        propensities = (1 - greed) / arm_count + greed * (arms == 0)
        rewards = 1.0 * (rng.random(rows) < rng.random() * np.where(arms == 0, 1, 0.2))
        warned += bool(order_warning(arms, arm_count, propensities, rewards))
    assert warned <= 3
