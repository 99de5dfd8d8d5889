"""What the report says about saving exchanges on data."""

from contextlib import chdir

import numpy as np
import pytest
from commands import ROOT, small_study
from fedbandits.report.advice import savings_in_brief
from fedbandits.report.rankings import folded_tables
from studies import tables_of

import fedbandits as fb
from fedbandits.analysis.comparison_tables import savings_table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    plain = {"data": "sites", "algorithm": ["fedlinucb", "independent_linucb"]}
    study = small_study(
        experiments={"swept": plain | {"threshold": [0.1, 10]}, "plain": plain},
        datasets={"sites": {"table": str(ROOT / "examples/events.csv")}},
        defaults={"noise_scale": 0.1, "horizon": 200},
        seeds=4,
    )
    with chdir(tmp_path_factory.mktemp("savings")):
        return tables_of(study).folder


def with_rewards(folder, alone, swing=0, chance=100):
    """Sharing earns 200, or 198 at the threshold 10. Learning alone swings from seed to seed."""
    tables = fb.Tables(folder)
    runs, cells = tables.runs, tables.summary
    own = alone + np.where(runs["seed"] % 2, swing, -swing)
    runs["reward"] = np.where(
        runs["algorithm"] == "fedlinucb", 200 - 2 * runs["threshold"].eq(10), own
    )
    runs["random_reward"] = cells["random_reward_mean"] = chance
    cells["reward_mean"] = cells["cell"].map(runs.groupby("cell")["reward"].mean())
    savings_table(tables).to_csv(folder / "savings.csv", index=False)
    return tables


def table_of(tables, name):
    (folded,) = folded_tables(tables, {"name": name, "figure": "reward"})
    return folded.tables[0][1]


def test_a_finding_suggests_communicating_only_if_that_clearly_beats_learning_alone(folder):
    (clause,) = savings_in_brief(with_rewards(folder, alone=180, swing=1), "swept")
    assert clause.startswith("FedLinUCB keeps 98% of the best gain")
    assert savings_in_brief(with_rewards(folder, alone=180, swing=30), "swept") == []


def test_a_share_is_shown_only_where_a_threshold_was_chosen(folder):
    tables = with_rewards(folder, alone=150)
    assert "%" not in table_of(tables, "plain")
    *_, sharing, alone = table_of(tables, "swept").strip().splitlines()
    assert "98.0%" in sharing
    assert "%" not in alone


def test_a_method_that_gains_nothing_keeps_its_row(folder):
    text = table_of(with_rewards(folder, alone=90, chance=199), "swept")
    assert "| LinUCB alone | 0 | 90 (random: 199) | no gain over random play |" in text
    assert "times random" not in text
