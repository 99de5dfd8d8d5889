import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fedbandits as fb
from fedbandits.data.records import Ratings

CLIENTS = [0, 0, 1, 0, 2, 1, 2, 0]


def played(**options):
    """The events' numbers, in the order of play."""
    problem = fb.Problem.from_arrays(np.zeros((8, 1, 1)), np.arange(8)[:, None], CLIENTS, **options)
    return [int(reward) for block in problem.blocks(3) for reward in block.rewards], problem


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({}, [0, 1, 2, 3, 4, 5, 6, 7]),
        ({"horizon": 3}, [0, 1, 2]),
        ({"arrival": "click_leave"}, [0, 1, 3, 7, 2, 5, 4, 6]),
        ({"arrival": "round_robin"}, [0, 2, 4, 1, 5, 6, 3, 7]),
        ({"regroup": True}, [0, 2, 4, 1, 5, 6]),
    ],
)
def test_orders_of_play(options, order):
    assert played(**options)[0] == order


def test_a_shuffle_depends_on_the_seed():
    first, second = (played(arrival="random", seed=seed)[0] for seed in (0, 1))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(8))


def test_regrouping_says_what_it_left_out():
    problem = played(regroup=True)[1]
    assert "2 rounds, which leaves out 2 of the 8 events" in problem.description
    assert fb.simulate(problem, "sync_fedsuplinucb", noise_scale=1).totals["pulls"] == 6


def test_a_horizon_longer_than_the_data():
    with pytest.raises(fb.InputError, match="9 is longer than the data, which has 8 events"):
        played(horizon=9)


def test_a_table_says_what_was_understood(capsys):
    table = pd.DataFrame({"event": [1, 1], "client": "a", "reward": [0, 1], "price": [10, 40]})
    assert fb.simulate(fb.Problem.from_table(table), "linucb", beta=1).totals["reward"] == 1
    said = capsys.readouterr()
    assert said.out == ""
    assert "1 event" in said.err
    assert "40" in said.err


def ratings():
    """Ten items, told apart by their one feature; the client rated 0, 3, 4 and 9, and likes 3."""
    events = np.zeros(6000, np.int64)
    rated = np.array([0, 3, 4, 9])
    return Ratings(np.arange(10)[:, None] / 10, events + 3, events, rated, np.array([0, 4]), "")


def test_the_liked_item_hides_among_distinct_unrated_ones():
    problem = fb.Problem.from_record(ratings(), arms=4)
    (block,) = problem.blocks(6000)
    offered = np.rint(block.contexts * 10).astype(int).reshape(-1, 4)
    np.testing.assert_array_equal(block.rewards.reshape(-1, 4), offered == 3)
    assert (np.diff(np.sort(offered)) > 0).all()
    counts = np.bincount(offered.reshape(-1), minlength=10)
    assert counts[[0, 3, 4, 9]].tolist() == [0, 6000, 0, 0]
    assert stats.chisquare(counts[[1, 2, 5, 6, 7, 8]]).pvalue > 1e-3
    assert stats.chisquare((offered == 3).sum(axis=0)).pvalue > 1e-3
    in_pieces = np.concatenate([piece.contexts for piece in problem.blocks(77)])
    np.testing.assert_array_equal(in_pieces, block.contexts)


def test_more_arms_than_unrated_items():
    with pytest.raises(fb.InputError, match="only 6 unrated items, so at most 7"):
        fb.Problem.from_record(ratings(), arms=8)
