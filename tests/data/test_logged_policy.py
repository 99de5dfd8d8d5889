"""Logs with one row for each decision of a policy."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.tables import assert_same_arrays

from fedbandits.data.table import read_log
from fedbandits.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
LOG = "arm,reward,propensity,x\nb,1,0.5,1\na,0,0.25,2\nc,0.5,0.25,4\nb,0,0.5,8\n"


@pytest.fixture
def reader():
    return read_log


def log_of(counts, **columns):
    arms = np.repeat(np.arange(len(counts)), counts)
    return pd.DataFrame({"arm": arms, "reward": 1, "x": np.arange(len(arms)) % 2} | columns)


def test_rows_become_decisions_and_few_of_them_count(read):
    log = read(LOG)
    assert (log.arms.tolist(), log.arm_count, log.width) == ([1, 0, 2, 1], 3, 2)
    assert log.rewards.tolist() == [1, 0, 0.5, 0]
    assert log.propensities.tolist() == [0.5, 0.25, 0.25, 0.5]
    assert "About 1 of the 4 rows will count" in log.description
    assert "about 0.5 rewards other than 0" in log.description
    assert "too few to tell algorithms apart" in log.description


@pytest.mark.parametrize(("rows", "is_too_few"), [(99, True), (100, False)])
def test_a_hundred_rewards_are_enough(rows, is_too_few):
    log = read_log(log_of([rows, rows]))
    assert (log.expected_pulls, log.has_too_few_payouts) == (rows, is_too_few)
    assert ("too few" in log.description) == is_too_few


def test_the_user_names_the_columns_and_the_decimal_mark_covers_them_all(read):
    renamed = LOG.replace("arm,reward,propensity", "item,click,p").replace(",", ";")
    columns = {"arm": "item", "reward": "click", "propensity": "p"}
    assert_same_arrays(read(renamed.replace(".", ","), columns=columns), read(LOG))


def test_time_orders_every_array_alike():
    frame = log_of([2, 3], reward=[0, 1, 2, 0, 1], propensity=[0.1, 0.2, 0.3, 0.4, 0.5])
    frame = frame.assign(client=list("aabcb"), x=[1, 2, 4, 8, 16])
    timed, turned = read_log(frame.assign(time=[5, 4, 3, 2, 1])), read_log(frame[::-1])
    for name in ("arms", "rewards", "propensities", "clients", "numbers"):
        assert getattr(timed, name).tolist() == getattr(turned, name).tolist()


def test_without_propensities_the_logger_is_assumed_uniform_unless_the_counts_deny_it():
    even, lopsided = read_log(log_of([45, 55, 52, 48])), read_log(log_of([20, 80, 50, 50]))
    assert set(even.propensities) == set(lopsided.propensities) == {0.25}
    assert "assumed uniform" in even.description
    assert "Warning" not in even.description
    assert "from 20 to 80, contradict a uniform logger" in lopsided.description


def test_propensities_under_another_name_or_for_other_arms_are_pointed_out():
    assert "If 'pscore' holds the propensity" in read_log(log_of([3, 3], pscore=0.5)).description
    assert "every propensity is 0.1" in read_log(log_of([3, 3], propensity=0.1)).description


@pytest.mark.parametrize("value", ["0", "-0.1", "1.01", "25", "25%", "", "NaN"])
def test_a_bad_propensity_is_refused_by_row_and_column(refusal, value):
    message = refusal(LOG.replace("0.25", value, 1))
    assert message.startswith("events.csv, row 3, column 'propensity'")


def test_a_missing_arm_is_refused_by_row_and_column(refusal):
    assert refusal(LOG.replace("c,", ",")).startswith("events.csv, row 4, column 'arm'")


def test_costs_and_units_are_as_in_event_tables():
    frame = log_of([1, 1], spend=[10, 40])
    log = read_log(frame, columns={"cost": "spend"})
    assert (log.rewards.tolist(), log.reward_unit) == ([-10, -40], 40)
    assert read_log(frame, columns={"cost": "spend"}, reward_unit=1).reward_unit == 1
    with pytest.raises(InputError, match="a reward or a cost, not both"):
        read_log(frame, columns={"cost": "spend", "reward": "reward"})


@pytest.mark.parametrize("components", [None, 2])
def test_a_log_needs_no_features(read, components):
    log = read("arm,reward\na,1\nb,0\n", components=components)
    assert log.vectors([1, 0]).tolist() == [[1], [1]]


def test_the_example_is_what_its_script_makes_and_its_propensities_are_true():
    log = read_log(EXAMPLES / "log.csv")
    assert_same_arrays(log, read_log(runpy.run_path(str(EXAMPLES / "make_log.py"))["make_log"]()))
    weights = np.bincount(log.arms, weights=1 / log.propensities) / len(log.arms)
    np.testing.assert_allclose(weights, 1, atol=0.06)
    assert not log.has_too_few_payouts
