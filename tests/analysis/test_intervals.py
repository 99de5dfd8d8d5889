"""Intervals cover the truth as often as they say, from three seeds on."""

import numpy as np
import pandas as pd
import pytest
from commands import ROOT

from fedbandits import Ridge
from fedbandits.analysis.agreement import DIFFERENT, compare
from fedbandits.errors import InputError
from fedbandits.results.phrases import with_interval
from fedbandits.results.tables import Tables
from fedbandits.stats import intervals

TRIALS = 2000
SIZES = np.array([1, 4, 16, 64])
MEANS = 10 * np.sqrt(SIZES)
# How to estimate each from a row a seed, and its true value.
STATISTICS = {
    "mean": (lambda rows: intervals.mean_interval(rows[:, 0]), 10),
    "ratio": (lambda rows: intervals.ratio_interval(rows[:, :2], intervals.ratio), 0.5),
    "exponent": (
        lambda rows: intervals.jackknife(rows, lambda m: intervals.exponent(SIZES, m)),
        0.5,
    ),
    "spread of equals": (lambda rows: intervals.spread_interval((rows / MEANS)[:, :3]), 1),
}


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [3, 5, 20])
@pytest.mark.parametrize("name", STATISTICS)
def test_coverage(name, seeds):
    """Regrets are positive, a little skewed, and alike for one seed."""
    estimate, truth = STATISTICS[name]
    rng = np.random.default_rng(0)
    draws = rng.gamma(25, 1 / 25, (TRIALS, seeds, 4)) * rng.gamma(100, 1 / 100, (TRIALS, seeds, 1))
    found = np.array([estimate(rows) for rows in draws * MEANS])
    assert 0.93 <= np.mean((found[:, 1] <= truth) & (truth <= found[:, 2])) <= 0.985


def test_what_no_seed_changes_has_no_interval():
    assert with_interval(*intervals.mean_interval([-0.173] * 5)) == "-0.173"


@pytest.mark.parametrize("level", [95, -0.5, float("nan"), "0.95", None])
@pytest.mark.parametrize("samples", [[1], [1, 2, 3]])
def test_a_level_that_is_no_share_is_refused(samples, level):
    with pytest.raises(InputError, match="level: should be a share"):
        intervals.mean_interval(samples, level)
    with pytest.raises(InputError, match="level: should be a share"):
        intervals.jackknife(np.c_[samples, samples], intervals.ratio, level)


@pytest.mark.parametrize("samples", [3, [[1, 2], [3, 4]], ["a"], [[1], [1, 2]], {"a": 1}])
def test_samples_that_are_no_list_of_numbers_are_refused(samples):
    with pytest.raises(InputError, match="samples: should"):
        intervals.mean_interval(samples)


def summary_of(runs):
    rows = []
    for (cell, experiment), own in runs.groupby(["cell", "experiment"]):
        row = {"cell": cell, "experiment": experiment, "name": cell, "seeds": len(own)}
        for measure in ("regret", "reward", "exchanges", "messages", "scalars"):
            ends = [f"{measure}_{end}" for end in ("mean", "low", "high")]
            row |= zip(ends, intervals.mean_interval(own[measure]), strict=True)
        rows.append(row)
    return pd.DataFrame(rows)


def test_the_published_even_and_odd_seeds_agree_but_not_with_a_worse_cell(tmp_path):
    runs = Tables(ROOT / "paper_results").table("runs")
    even, odd = (summary_of(runs[runs["seed"] % 2 == rest]) for rest in (0, 1))
    is_worse = odd["experiment"] == "arrivals"
    worse = odd.assign(regret_mean=odd["regret_mean"] * (1 + 0.2 * is_worse))
    for name, summary in (("even", even), ("odd", odd), ("worse", worse)):
        summary.to_csv(tmp_path / name, index=False)
    assert compare(tmp_path / "even", tmp_path / "odd").outcome != DIFFERENT
    assert compare(tmp_path / "even", tmp_path / "worse").outcome == DIFFERENT


@pytest.mark.parametrize(
    ("seeds", "spread", "regret", "is_different"),
    [(3, 4, 201, False), (3, 4, 300, True), (3, 0, 201, True), (20, 4, 200.1, True)],
    ids=["a tie by chance", "far apart", "no seed changes the cell", "too many ties for chance"],
)
def test_a_measure_on_which_all_seeds_tie(tmp_path, seeds, spread, regret, is_different):
    runs = pd.DataFrame({"exchanges": 1000 + spread * (np.arange(seeds) % 3)})
    runs = runs.assign(cell="a", experiment="e", reward=5, messages=2, scalars=9)
    summary_of(runs.assign(regret=200)).to_csv(tmp_path / "first", index=False)
    summary_of(runs.assign(regret=regret)).to_csv(tmp_path / "second", index=False)
    assert (compare(tmp_path / "first", tmp_path / "second").outcome == DIFFERENT) == is_different


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [(1, 1), (1, 10), (2, 10)])
def test_samples_of_one_distribution_are_seldom_different(tmp_path, seeds):
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(100):
        for name, count in zip("ab", seeds, strict=True):
            runs = pd.DataFrame({"regret": rng.normal(100, 10, count), "cell": "c"})
            runs = runs.assign(experiment="e", reward=5, exchanges=1, messages=2, scalars=9)
            summary_of(runs).to_csv(tmp_path / name, index=False)
        outcomes.append(compare(tmp_path / "a", tmp_path / "b").outcome)
    assert outcomes.count(DIFFERENT) <= 5
    assert "cannot tell" in outcomes or 1 not in seeds


def test_a_test_without_power_does_not_call_far_means_equal(tmp_path):
    runs = pd.DataFrame({"regret": [8, 10, 12] * 6, "cell": np.arange(18) // 3, "experiment": "e"})
    runs = runs.assign(reward=5, exchanges=1, messages=2, scalars=9)
    summary_of(runs).to_csv(tmp_path / "a", index=False)
    summary_of(runs.assign(regret=100 * runs["regret"])).to_csv(tmp_path / "b", index=False)
    assert compare(tmp_path / "a", tmp_path / "b").outcome == "cannot tell"


def test_a_blank_metric_cannot_be_judged_and_text_is_refused(tmp_path):
    runs = pd.DataFrame({"regret": [1, 2, 3], "cell": "c", "experiment": "e"})
    summary = summary_of(runs.assign(reward=5, exchanges=1, messages=2, scalars=9))
    for name, value in (("number", 1), ("blank", None), ("text", "high")):
        metric = {f"own_{end}": value for end in ("mean", "low", "high")}
        summary.assign(**metric).to_csv(tmp_path / name, index=False)
    assert "own is blank" in compare(tmp_path / "number", tmp_path / "blank").describe()
    summary.to_csv(tmp_path / "none", index=False)
    assert "only one side has" in compare(tmp_path / "number", tmp_path / "none").describe()
    assert compare(tmp_path / "blank", tmp_path / "blank").outcome == "identical"
    with pytest.raises(ValueError, match="line 2: own_mean is not a number"):
        compare(tmp_path / "number", tmp_path / "text")


def test_a_masked_value_is_not_taken_for_a_number():
    masked = np.ma.array([1, 999.0], mask=[0, 1])
    with pytest.raises(InputError, match="masked"):
        intervals.mean_interval(masked)
    with pytest.raises(InputError, match="masked"):
        Ridge(2).add(masked, 1)
