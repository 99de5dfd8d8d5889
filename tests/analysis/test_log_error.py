"""Intervals and rankings on logs, where every seed replays the same rows."""

import numpy as np
import pandas as pd
import pytest
from commands import small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.data.table import read_log
from fedbandits.stats.folds import fold_interval, folds_by_cell

CHANCE = 0.3
UNIFORM = [1 / 3] * 3
LOPSIDED = [0.5, 0.3, 0.2]
LEARNER = {"noise_scale": 0.5, "width": 0.3}


def log_of(seed, logger=UNIFORM, rows=1500, edge=0.0):
    """Every arm pays 1 with the same chance, but for the `edge` of the arm that suits `x`."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(rows)
    arm = rng.choice(3, rows, p=logger)
    reward = 1.0 * (rng.random(rows) < CHANCE + edge * (arm == (x > 0)))
    return pd.DataFrame({"x": x, "arm": arm, "reward": reward, "propensity": np.take(logger, arm)})


def replays(log, algorithm, seeds, **options):
    record = read_log(log)
    problems = [fb.Problem.from_record(record, clients=2, seed=seed) for seed in range(seeds)]
    return [fb.simulate(problem, algorithm, **options) for problem in problems]


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def study_of(log, name="s", seeds=4):
    log.to_csv(f"{name}.csv", index=False)
    experiment = {"data": "log", "algorithm": ["linucb", "independent_linucb"], "clients": 4}
    datasets = {"log": {"table": f"{name}.csv", "logged": True}}
    study = small_study(experiment, name=name, seeds=seeds, datasets=datasets, defaults=LEARNER)
    return tables_of(study)


@pytest.mark.slow
@pytest.mark.parametrize("logger", [UNIFORM, LOPSIDED], ids=["uniform", "lopsided"])
def test_on_logs_of_pure_noise_intervals_hold_the_truth_and_find_no_difference(logger):
    covered, by_seeds_alone, no_difference = [], [], []
    for seed in range(60):
        log = log_of(seed, logger)
        learner = replays(log, "linucb", 6, **LEARNER)
        covered.append(holds(fb.replay_interval(learner), CHANCE))
        no_difference.append(holds(fb.replay_interval(learner, replays(log, "random", 6)), 0))
        rates = [run.totals["reward"] / run.totals["pulls"] for run in learner]
        by_seeds_alone.append(holds(fb.mean_interval(rates), CHANCE))
    assert np.mean(covered) >= 0.9 > np.mean(by_seeds_alone)
    assert np.mean(no_difference) >= 0.9


@pytest.mark.slow
def test_on_logs_of_pure_noise_a_study_holds_the_truth_and_seldom_names_a_winner(here):
    covered, ranked, marked = [], [], []
    for seed in range(20):
        tables = study_of(log_of(seed), f"s{seed}")
        cells = tables.summary
        covered += [
            *cells["reward_per_pull_low"].le(CHANCE) & cells["reward_per_pull_high"].ge(CHANCE)
        ]
        ranked.append(tables.table("findings")["is_clear"].item())
        marked.append("**" in fb.table(tables.folder, "e", measures=["reward_per_pull"]))
    assert np.mean(covered) >= 0.9
    assert np.mean(ranked) <= 0.1
    assert np.mean(marked) <= 0.1


def test_a_fixed_choice_has_the_binomial_error_of_the_rows_that_it_counts():
    class First(fb.ChoiceRule):
        def choose(self, *_):
            return 0

    halves = []
    for seed in range(12):
        estimate = fb.replay_interval(replays(log_of(seed, rows=900), First, 1, noise_scale=1))
        halves.append(estimate.high - estimate.value)
    student = 2.093  # with 19 degrees of freedom
    assert np.mean(halves) == pytest.approx(student * np.sqrt(0.3 * 0.7 / 300), rel=0.12)


def test_a_real_gain_is_seen_and_every_table_has_the_same_interval(here):
    log = log_of(0, LOPSIDED, rows=6000, edge=0.4)
    tables = study_of(log)
    assert len(tables.table("savings"))
    for cell in tables.summary.to_dict("records"):
        expected = fold_interval(folds_by_cell(tables.runs, [cell["cell"]]), "reward_per_pull")
        found = [cell[f"reward_per_pull_{end}"] for end in ("mean", "low", "high")]
        assert found == pytest.approx(expected)
        assert cell["reward_per_pull_low"] > CHANCE + 0.4 / 3
        last = tables.curves("e").query("cell == @cell['cell']").iloc[-1]
        assert last["reward_low"] == pytest.approx(cell["reward_low"])


def test_the_folds_add_up_to_the_run_at_any_block_size():
    log = log_of(0)
    (whole,) = replays(log, "linucb", 1, **LEARNER)
    (cut,) = replays(log, "linucb", 1, block_size=7, **LEARNER)
    np.testing.assert_array_equal(whole.folds, cut.folds)
    totals = [len(log), log["reward"].sum(), whole.totals["pulls"], whole.totals["reward"]]
    assert np.sum(whole.folds, axis=1).tolist() == totals


def test_only_paired_runs_on_a_log_have_a_replay_interval():
    generated = fb.simulate(fb.Problem.generate(horizon=20), "random")
    with pytest.raises(fb.InputError, match="runs on a log"):
        fb.replay_interval([generated])
    with pytest.raises(fb.InputError, match="same log"):
        fb.replay_interval(replays(log_of(0), "random", 2), replays(log_of(0), "random", 3))
