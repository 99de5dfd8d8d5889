import shutil

import pandas as pd
import pytest
from commands import ROOT, fedbandits, small_study
from scipy import stats
from studies import tables_of

from fedbandits.analysis.comparisons import on_pareto_front
from fedbandits.figures.search import search

FIELD = {"algorithm": ["async_fedsuplinucb", "fedlinucb", "dislinucb", "linucb", "random"]}
FIELD |= {"threshold": [0.1, 10]}
IN_TURNS = {"arrival": "round_robin"}
pytestmark = pytest.mark.usefixtures("here")


def test_the_pareto_front_by_hand():
    cells = pd.DataFrame({"scalars_mean": [0, 1, 1, 2, 3, 3], "regret_mean": [9, 5, 6, 5, 1, 1]})
    assert on_pareto_front(cells, "scalars").tolist() == [True, True, False, False, True, True]


def test_differences_are_paired_and_budgets_are_kept():
    tables = tables_of(small_study(FIELD | IN_TURNS, seeds=5))
    differences = tables.table("differences")
    assert len(differences) == 8
    for row in differences[differences["cell"] != differences["reference"]].itertuples():
        own, other = (
            tables.runs[tables.runs["cell"] == c].regret for c in (row.cell, row.reference)
        )
        interval = stats.ttest_rel(own, other).confidence_interval()
        assert (row.difference_low, row.difference_high) == pytest.approx(interval, rel=1e-4)
    budgets = tables.table("budgets")
    assert budgets["method"].iloc[0] == "random"
    for row in budgets.itertuples():
        affordable = tables.summary[tables.summary[f"{row.unit}_mean"] <= row.budget]
        best = affordable.sort_values("regret_mean").iloc[0]
        assert (row.regret_mean, row.regret_low) == (best["regret_mean"], best["regret_low"])
        rivals = affordable[affordable["method"] != row.method]
        assert row.runner_up_mean == pytest.approx(rivals["regret_mean"].min(), nan_ok=True)
    # Every cell that is best at some budget is listed, whether or not at a power of ten.
    front = tables.summary[on_pareto_front(tables.summary, "exchanges")]
    assert set(budgets.query("unit == 'exchanges'")["regret_mean"]) == set(front["regret_mean"])


def test_on_data_the_cheapest_cell_that_keeps_the_reward_is_named():
    datasets = {"sites": {"table": str(ROOT / "examples/events.csv")}}
    experiment = FIELD | {"data": "sites", "noise_scale": 0.1, "regroup": True}
    tables = tables_of(small_study(experiment, datasets=datasets, defaults={}, seeds=1))
    cells = tables.summary
    gain = cells["reward_mean"] - cells["random_reward_mean"]
    answer = tables.table("savings").query("scope == 'all'").iloc[0]
    assert answer["exchanges_mean"] == cells["exchanges_mean"][gain >= 0.95 * gain.max()].min()
    assert 0.95 <= answer["share"] <= 1
    assert tables.table("claims")["claim"].tolist() == ["async-comm-bound"]
    assert "leaves out" in tables.study["data"][0]


def test_the_search_figure_shows_each_cells_own_ratio():
    sweep = {"algorithm": ["fedlinucb", "linucb"], "arrival": ["random", "zipf"], "noise": [0.1, 1]}
    cells = tables_of(small_study(sweep | {"noise_scale": 0.1})).cells("e")
    regret = cells.pivot(index=["noise", "arrival"], columns="algorithm", values="regret_mean")
    (panel,) = search(cells).axes
    shown = [float(text.get_text()) for text in panel.texts]
    assert shown == pytest.approx((regret["linucb"] / regret["fedlinucb"]).tolist(), rel=0.05)


def test_a_parameter_named_like_a_result_still_tells_cells_apart():
    summary = tables_of(small_study()).table("summary").iloc[[0, 0]].assign(prior_mean=[0, 1])
    summary.to_csv("a.csv", index=False)
    summary.assign(regret_mean=summary["regret_mean"] + [1e4, 0]).to_csv("b.csv", index=False)
    assert "1 identical" in fedbandits("compare", "a.csv", "b.csv", status=1).stdout


def moved(by):
    def change(summary):
        half = summary["regret_high"] - summary["regret_mean"]
        return summary.assign(
            **{n: summary[n] + by * half for n in summary if n.startswith("regret")}
        )

    return change


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        (None, 0, "identical (of 2 cells, 2 identical"),
        (moved(0.5), 3, "equal within the seeds' intervals (of 2"),
        (moved(3), 1, "different: regret"),
        (lambda summary: summary.iloc[:1], 1, "only in results/s"),
        (lambda summary: summary.drop(columns="regret_mean"), 2, "no column regret_mean"),
        (
            lambda summary: summary.assign(reward_mean=None),
            2,
            "line 2: reward_mean is not a number",
        ),
    ],
)
def test_did_i_get_the_same(change, status, words):
    shutil.copytree(tables_of(small_study()).folder, "other")
    if change:
        change(pd.read_csv("other/summary.csv")).to_csv("other/summary.csv", index=False)
    done = fedbandits("compare", "results/s", "other", status=status)
    assert words in done.stdout + done.stderr


def test_only_the_common_cells_can_be_compared():
    tables_of(small_study({"algorithm": ["fedlinucb", "random"]}))
    tables_of(small_study({"algorithm": "fedlinucb", "ridge": [1, "noise"]}, name="t"))
    assert (
        "of 1 cells, 1 identical"
        in fedbandits("compare", "--common", "results/s", "results/t").stdout
    )
    assert "no cell in common" in fedbandits("compare", "--common", "results/s", status=2).stderr
