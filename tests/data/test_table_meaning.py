"""What a table's columns and rows mean."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from data.tables import TABLE, assert_same_arrays

from fedbandits.data.table import read_events

EXAMPLES = Path(__file__).parents[2] / "examples"
HEADER = "event,client,reward,x\n"


def test_rows_become_events(read):
    events = read(TABLE)
    assert events.features.tolist() == [[0.1, 0.5], [0.7, 0.1], [0.3, 0.3], [0.05, 0.6], [0.25, 0]]
    assert events.rewards.tolist() == [0.2, 0.9, -0.4, 0.1, 0.5]
    assert events.offsets.tolist() == [0, 2, 4, 5]
    assert events.clients.tolist() == [0, 1, 0]
    assert events.means is None
    assert events.description.splitlines() == [
        "events.csv: 3 events, 2 clients, 2 features, 1 to 2 arms per event, "
        "played in order of first appearance.",
        "Features: 'price', 'novelty'.",
        "Rewards run from -0.4 to 0.9.",
    ]


def test_events_with_1_5_and_3_arms_get_no_padding(read):
    rows = [f"{e},a,-{arm + 1},0.5\n" for e, arms in enumerate([1, 5, 3]) for arm in range(arms)]
    events = read(HEADER + "".join(rows))
    assert events.offsets.tolist() == [0, 1, 6, 9]
    assert events.rewards.tolist() == [-1, -1, -2, -3, -4, -5, -1, -2, -3]


def test_one_row_with_a_zero_context_is_a_table(read):
    events = read(HEADER + "1,a,1,0")
    assert events.features.tolist() == [[0.0]]
    assert "No event offers a choice" in events.description


def test_rows_of_an_event_need_not_be_adjacent(read):
    events = read(HEADER + "9,a,1,0\n2,b,2,0\n9,a,3,0\n")
    assert events.rewards.tolist() == [1, 3, 2]
    assert events.offsets.tolist() == [0, 2, 3]


def test_time_orders_events_and_numbers_clients_and_ties_keep_their_order(read):
    events = read("event,client,time,reward,mean,x\n1,a,10,1,4,0\n2,b,9,2,5,0\n3,c,9,3,6,0\n")
    assert events.rewards.tolist() == [2, 3, 1]
    assert events.means.tolist() == [5, 6, 4]
    assert events.clients.tolist() == [0, 1, 2]
    assert "in order of 'time'" in events.description


def test_ids_are_any_text(read):
    ids = ["007", "7", "7.0", "NA", "null", "nan", "../x", "a b; rm c", "$x_1$", "<b>", "=1+1"]
    events = read(HEADER + "".join(f"{name},{name},1,0\n" for name in ids))
    assert events.clients.tolist() == list(range(len(ids)))
    assert "'007' and '7' in 'event' are different ids" in events.description


def test_invisible_differences_make_no_new_id_and_the_user_is_told(read):
    events = read(HEADER + "1,S\u00e3o,1,0\n2, Sa\u0303o ,1,0\n3,s\u00e3o,1,0\n")
    assert events.clients.tolist() == [0, 0, 1]
    assert "count as one, such as 'São'" in events.description
    assert "'São' and 'são' in 'client' are different ids" in events.description


def test_raw_prices_are_scaled_by_one_factor_and_the_user_is_told(read):
    events = read("event,client,reward,size,price\n1,a,7,30,40\n1,a,8,3,4\n")
    assert events.features.tolist() == [[0.6, 0.8], [0.06, 0.08]]
    assert events.rewards.tolist() == [7, 8]
    assert "one factor, 1/50," in events.description
    assert "largest values were in 'price'" in events.description


def test_the_user_names_the_columns(read):
    renamed = TABLE.replace("event,client,reward", "Visit,Shop,Spend")
    columns = {"event": "visit", "client": "Shop", "reward": "SPEND"}
    assert_same_arrays(read(renamed, columns=columns), read(TABLE))


def test_named_features_come_in_the_order_named_and_the_rest_is_listed(read):
    events = read("event,client,reward,note,x,mean\n1,a,1,hi,0.1,0.2\n", features=["mean", "x"])
    assert events.features.tolist() == [[0.2, 0.1]]
    assert events.means is None
    assert "Not used: 'note'." in events.description


def test_an_unnamed_index_is_left_out_and_the_user_is_told(read):
    events = read(",event,client,reward,x\n0,1,a,1,0.5\n1,1,a,0,0.25\n")
    assert events.features.tolist() == [[0.5], [0.25]]
    assert "Left out column 1" in events.description


@pytest.mark.parametrize("value", ["", " ", "NaN", "inf", "-Infinity", "1e999", "n/a", "#DIV/0!"])
@pytest.mark.parametrize(("column", "old"), [("reward", "-0.4"), ("price", "0.30")])
def test_a_missing_or_infinite_number_is_refused_naming_row_and_column(refusal, value, column, old):
    assert refusal(TABLE.replace(old, value, 1)).startswith(f"events.csv, row 4, column '{column}'")


@pytest.mark.parametrize("gap", ["", "NA", "NaN"])
def test_a_logged_policy_is_refused(refusal, gap):
    message = refusal(HEADER + f"1,a,1,0\n1,a,{gap},0\n2,a,{gap},0\n2,a,0,0\n")
    assert "row 3, column 'reward'" in message
    assert "Every arm needs a reward" in message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (HEADER + "1,a,1,0\n1,b,1,0\n", "row 3, column 'client': event '1' has the client 'b'"),
        ("time," + HEADER + "5,1,a,1,0\n6,1,a,1,0\n", "has the time '6' here, but '5' at row 2"),
        ("arm," + HEADER + "k,1,a,1,0\nk,1,a,1,0\n", "already offers the arm 'k', at row 2"),
        (HEADER + "1,,1,0\n", "row 2, column 'client': is empty"),
        (HEADER + "1,a,1,red\n", "list those that are in the `features` option"),
        (HEADER + "1,a,1,1e200\n", "column 'x': reaches 1e+200"),
        ("event,client,reward\n1,a,1\n", "has no feature column"),
        ("event,clinet,reward,x\n1,a,1,0\n", "Did you mean 'clinet'?"),
        ("event,client,reward,x,x\n1,a,1,0,0\n", "columns 4 and 5 are both called 'x'"),
        ("event,client,Reward,REWARD,x\n1,a,1,0,0\n", "columns 3 and 4 are both called"),
        ("event,client,reward,x,\n1,a,1,0,0.5\n", "column 5 has values but no name"),
        (HEADER, "has a header but no rows"),
    ],
)
def test_a_table_that_makes_no_sense_is_refused(refusal, content, expected):
    message = refusal(content)
    assert message.startswith("events.csv")
    assert expected in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"columns": {"clinet": "client"}}, "Did you mean 'client'?"),
        ({"columns": {"time": "when"}}, "no time column 'when'"),
        ({"features": ["prize"]}, "Did you mean 'price'?"),
        ({"features": ["reward"]}, "named twice, as reward and as feature"),
        ({"features": "price"}, "must be a list"),
        ({"features": []}, "must be a list"),
        ({"ignore": "price"}, "must be a list"),
        *(({"reward_unit": bad}, "above 0") for bad in (0, -1, np.inf, np.nan, True, "2")),
        ({"scale_columns": "no"}, "true or false"),
        ({"decimal": ";"}, "decimal must be"),
        ({"time_format": "%Y"}, "there is no time column"),
    ],
)
def test_a_bad_option_is_refused(refusal, options, expected):
    assert expected in refusal(TABLE, **options)


def test_the_example_is_what_its_script_makes_and_is_linear():
    events = read_events(EXAMPLES / "events.csv")
    script = runpy.run_path(str(EXAMPLES / "make_events.py"))
    assert_same_arrays(events, read_events(script["make_events"]()))
    noise = events.rewards - events.features @ list(script["THETA"].values())
    assert np.std(noise) == pytest.approx(0.1, rel=0.05)
