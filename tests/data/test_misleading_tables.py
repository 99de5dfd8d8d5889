"""Event tables whose units, scales, order or shape would mislead a learner."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.tables import TABLE, assert_same_arrays

from fedbandits.data.table import read_events, read_labels, read_log
from fedbandits.errors import InputError

CASES = Path(__file__).parents[1] / "fixtures/tables"


def two_arms(**columns):
    return pd.DataFrame({"event": 1, "client": "a", "reward": [0, 1], "x": [0.5, 0.25]} | columns)


def regret_of_linucb(events, beta=0.5):
    """In the table's units, for a learner that sees what the reader tells it to."""
    gram, moment, regret = np.eye(events.features.shape[1]), 0 * events.features[0], 0
    for rows in np.split(np.arange(len(events.rewards)), events.offsets[1:-1]):
        arms, rewards = events.features[rows], events.rewards[rows]
        solved = np.linalg.solve(gram, arms.T).T
        pulled = np.argmax(solved @ moment + beta * np.sqrt((solved * arms).sum(axis=1)))
        gram += np.outer(arms[pulled], arms[pulled])
        moment += arms[pulled] * rewards[pulled] / events.reward_unit
        regret += rewards.max() - rewards[pulled]
    return regret


@pytest.mark.parametrize(
    ("name", "unit", "rewards", "most_regret"),
    [("offset-rewards.csv", 5, [3, 5], 60), ("tiny-rewards.csv", 0.009, [0.001, 0.009], 0.12)],
)
def test_unusual_rewards_get_a_unit_and_keep_their_values(name, unit, rewards, most_regret):
    events = read_events(CASES / name)
    assert (events.reward_unit, events.rewards[:2].tolist()) == (unit, rewards)
    assert f"divided by {unit}" in events.description
    as_given = read_events(CASES / name, reward_unit=1)
    assert "divided" not in as_given.description
    assert regret_of_linucb(events, 1) < most_regret < regret_of_linucb(as_given, 1)


@pytest.mark.parametrize(
    ("largest", "given", "unit"),
    [(0, None, 1), (0.25, None, 1), (-2, None, 1), (0.24, None, 0.24), (-3, None, 3), (1, 8, 8)],
)
def test_the_unit_is_the_largest_size_outside_the_usual_range(largest, given, unit):
    assert read_events(two_arms(reward=[0, largest]), reward_unit=given).reward_unit == unit


def test_a_price_beside_a_share_is_scaled_by_its_own_size():
    path = CASES / "unscaled-column.csv"
    columns = pd.read_csv(path)[["quality", "price"]].to_numpy()
    columns = columns / columns.max(axis=0)
    events = read_events(path)
    np.testing.assert_allclose(events.features, columns / np.linalg.norm(columns, axis=1).max())
    assert "Scaled each feature by its own" in events.description
    assert regret_of_linucb(events) < 10 < regret_of_linucb(read_events(path, scale_columns=False))


@pytest.mark.parametrize(
    ("small", "option", "is_scaled"),
    [(1 / 60, None, False), (1 / 61, None, True), (0, None, False), (0.4, True, True)],
)
def test_columns_are_scaled_when_they_differ_over_30_fold_or_on_request(small, option, is_scaled):
    events = read_events(two_arms(x=[0.5, 0], y=[0, -small], z=0), scale_columns=option)
    expected = [[1, 0, 0], [0, -1, 0]] if is_scaled else [[0.5, 0, 0], [0, -small, 0]]
    assert events.features.tolist() == expected


@pytest.mark.parametrize("name", ["ties-winner-first", "ties-winner-last", "shared-features-only"])
def test_arms_that_look_alike_tie_by_the_seed_and_the_user_is_told(name):
    events = read_events(CASES / f"{name}.csv")
    assert events.ties_by_seed
    assert "No feature tells an event's arms apart" in events.description
    assert "Cross the features with `arm`" in events.description
    assert "No feature tells" not in read_events(two_arms(w=1)).description


def test_a_cost_is_minimised_only_when_named_as_one():
    path = CASES / "cost-column.csv"
    as_cost = read_events(path, columns={"cost": "cost"})
    assert as_cost.rewards[:2].tolist() == [-0.1, -0.9]
    assert "the cost is minimised" in as_cost.description
    as_reward = read_events(path, columns={"reward": "cost"})
    assert as_reward.rewards[:2].tolist() == [0.1, 0.9]
    assert "more reward is better" in as_reward.description
    with pytest.raises(InputError, match=r"no reward column.*`cost`"):
        read_events(path)


def test_a_costs_means_are_negated_too_and_a_reward_beside_it_is_no_feature():
    events = read_events(two_arms(spend=[1, 2], mean=[1.5, 0]), columns={"cost": "spend"})
    assert (events.rewards.tolist(), events.means.tolist()) == ([-1, -2], [-1.5, 0])
    assert events.features.tolist() == [[0.5], [0.25]]


@pytest.mark.parametrize("header", ["cost", "noise", "label", "propensity"])
def test_a_feature_may_have_the_name_of_a_role_that_nobody_asked_for(read, header):
    assert_same_arrays(read(TABLE.replace("price", header)), read(TABLE))


def test_noise_levels_follow_their_events_into_playing_order(read, refusal):
    table = "event,client,time,sd,reward,x\n1,a,2,0.5,1,0\n1,a,2,0.5,0,1\n2,a,1,0,1,0\n"
    named = {"columns": {"noise": "sd"}}
    assert read(table, **named).noise_levels.tolist() == [0, 0.5]
    assert read(table).noise_levels is None
    for bad, cause in (("-1", "below 0"), ("inf", "not a finite"), ("0.4", "one noise level")):
        message = refusal(table.replace("0.5,0,1", f"{bad},0,1"), **named)
        assert "row 3, column 'sd'" in message
        assert cause in message


@pytest.mark.parametrize("name", ["one-row-per-event.csv", "one-row-per-event-one-clash.csv"])
def test_a_log_given_as_events_is_refused_and_pointed_the_right_way(name):
    with pytest.raises(InputError, match=r"events have one row.*--logged \(`from_log`"):
        read_events(CASES / name)


@pytest.mark.parametrize(
    "content",
    [
        "arm,reward,x\n0,1,0.5\n",
        "event,client,reward,x\n1,a,1,0\n1,a,,0\n",
        "event,client,reward\n" + "".join(f"{min(i, 28)},c{i},1\n" for i in range(30)),
    ],
)
def test_other_forms_of_a_log_are_pointed_the_same_way(refusal, content):
    assert "--logged" in refusal(content)


def test_a_wrong_header_is_refused_listing_the_first_row():
    with pytest.raises(InputError, match=r"row 1: .* The columns are 'user', 'stamp', 'pool'\."):
        read_events(CASES / "wrong-header-named.tsv")


def test_ignored_columns_are_left_out_even_with_a_roles_name():
    events = read_events(two_arms(note="hi", time=[2, 1]), ignore=["Note", "time"])
    assert_same_arrays(events, read_events(two_arms()))
    assert "Not used: 'note', 'time'." in events.description


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("reader", [read_events, read_labels, read_log])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("JSON lines", two_arms().to_json(orient="records", lines=True).encode()),
        ("JSON", two_arms().to_json(orient="records", indent=1).encode()),
        ("JSON", two_arms().to_json().encode()),
        ("Vowpal Wabbit text", b"1:2:0.4 | a c\n3:0.5:0.2 | b d\n"),
        ("Vowpal Wabbit text", b"shared |User age=30\r\n0:-1:0.5 |Action id=4\r\n"),
        ("LIBSVM text", b"+1 1:0.5 3:-1e-3\n-1 2:1\n"),
        ("ARFF text", b"% made up\n@RELATION offers\n@ATTRIBUTE x NUMERIC\n"),
        ("XML", b'<?xml version="1.0"?>\n<rows/>'),
        ("a pickle", pickle.dumps([1, 2])),
        ("a single NumPy array", written(lambda file: np.save(file, np.eye(2)))),
        ("an Arrow or Feather file", written(two_arms().to_feather)),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_format_that_is_not_read_is_refused_as_what_it_is(tmp_path, reader, name, content):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"data\.csv: .* but {name}\."):
        reader(tmp_path / "data.csv")


@pytest.mark.parametrize("header", ["index", "line"])
def test_an_event_table_whose_row_numbers_became_a_feature_says_so(header):
    clean = pd.read_csv(CASES / "unscaled-column.csv")
    numbered = clean.reset_index(names=header)
    note = "seems only to number or date the rows"
    assert f"'{header}' {note}" in read_events(numbered).description
    assert note not in read_events(clean).description
    assert note not in read_events(numbered, features=[header, "price"]).description
