"""Logs that replay cannot judge, and `min_propensity`."""

import numpy as np
import pandas as pd
import pytest
from commands import small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.data.table import read_log
from fedbandits.report.experiment import experiments_of
from fedbandits.report.summary_line import summary_line

ROWS = 2000


def log_of(seed, logger):
    """`logger` gives each row's chances of three arms, from its feature `x` in (0, 1)."""
    rng = np.random.default_rng(seed)
    x = rng.random(ROWS)
    chances = np.broadcast_to(logger(x[:, None]), (ROWS, 3))
    arm = (rng.random((ROWS, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    return pd.DataFrame(
        {
            "x": x,
            "count": rng.poisson(0.3, ROWS),
            "shop": rng.choice(list("pqrs"), ROWS, p=[0.7, 0.2, 0.09, 0.01]),
            "arm": np.take(list("abc"), arm),
            "reward": 1.0 * (rng.random(ROWS) < 0.2 + 0.6 * (arm == 0)),
            "propensity": chances[np.arange(ROWS), arm],
        }
    )


def uniform(x):
    return np.full(3, 1 / 3)


def knowing(x):
    """Each arm is pulled equally often, so only the feature gives this logger away."""
    return np.where(x > 0.5, [0.5, 1 / 6, 1 / 3], [1 / 6, 0.5, 1 / 3])


def never_c_below_half(x):
    return np.where(x > 0.5, [0.25, 0.25, 0.5], [0.5, 0.5, 0])


def warnings_of(log, **options):
    lines = read_log(log, **options).description.splitlines()
    return [line for line in lines if line.startswith("Warning:")]


def test_a_logger_that_looked_at_a_feature_needs_its_propensities():
    log = log_of(0, knowing)
    (warning,) = warnings_of(log, ignore=["propensity"])
    assert "the features predict the arm ('x')" in warning
    assert warnings_of(log) == []


def test_an_arm_with_no_chance_in_some_situations_is_named():
    log = log_of(0, never_c_below_half)
    (warning,) = warnings_of(log)
    assert "the arm 'c' had no chance in some situations" in warning
    assert f"is {2 * log['arm'].eq('c').sum():,}, and should be near the log's 2,000" in warning


@pytest.mark.parametrize("logger", [uniform, knowing])
def test_at_most_one_sound_log_in_a_hundred_is_warned_of(logger):
    assert np.mean([bool(warnings_of(log_of(seed, logger))) for seed in range(200)]) <= 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("logger", "is_biased"), [(never_c_below_half, True), (knowing, False)])
def test_the_report_ranks_nothing_on_a_biased_log(here, logger, is_biased):
    log_of(0, logger).to_csv("log.csv", index=False)
    experiment = {"data": "log", "algorithm": ["linucb", "random"], "clients": 2}
    datasets = {"log": {"table": "log.csv", "logged": True}}
    defaults = {"noise_scale": 0.5, "width": 0.3}
    tables = tables_of(small_study(experiment, datasets=datasets, defaults=defaults))
    answer = summary_line(experiments_of(tables)[0])
    assert ("No method is clearly best" in answer, "biased" in answer) == (is_biased, is_biased)
    assert ("**" in fb.table(tables.folder, "e", measures=["reward_per_pull"])) != is_biased


def test_min_propensity_keeps_every_row_below_it_and_thins_the_others_less():
    log = log_of(0, lambda x: np.where(x > 0.1, [0.5, 0.25, 0.25], [0.5, 0.45, 0.05]))
    is_rare = log["propensity"] < 0.25
    log.loc[is_rare, "reward"] = 2
    problem = fb.Problem.from_log(log, min_propensity=0.25)
    offered = np.concatenate([block.rewards for block in problem.blocks()])
    assert np.sum(offered == 2) == is_rare.sum() > 0
    expected = np.minimum(1, 0.25 / log["propensity"]).sum()
    assert np.isfinite(offered).sum() == pytest.approx(expected, rel=0.04)
    assert problem.horizon == round(expected / 3)
    assert fb.Problem.from_log(log).horizon == 0.05 * ROWS
    assert f"{100 * is_rare.mean():.3g}% of the log" in problem.description
    assert "trades bias for rows" in problem.description


@pytest.mark.parametrize(("floor", "lost"), [(0.11, None), (0.8, 0.58)])
def test_a_floor_that_loses_much_of_random_play_is_warned_of(floor, lost):
    log = read_log(log_of(0, lambda x: np.array([0.8, 0.1, 0.1])), min_propensity=floor)
    assert log.is_biased == (lost is not None)
    # Each rare arm keeps an eighth of its pulls, so 1 - (1 + 2/8) / 3 of them are lost.
    assert ("lacks about 58%" in log.description) == (lost is not None)


@pytest.mark.parametrize("largest", [30, 30_000])
def test_one_reward_that_dwarfs_the_rest_is_warned_of(largest):
    table = log_of(0, lambda x: np.full(3, 1 / 3))
    table.loc[7, "reward"] = largest
    assert ("100 times any other" in read_log(table).description) == (largest > 100)
