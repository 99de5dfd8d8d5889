"""The sentences on what an experiment found."""

import io
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, call, small_study
from fedbandits.report.advice import federation_answers
from fedbandits.report.experiments import finding
from fedbandits.report.leaders import tally
from fedbandits.report.settings import settings_of
from matplotlib.colors import to_hex
from studies import tables_of

import fedbandits as fb
from fedbandits.analysis.ranking import UNCLEAR, WINS, Judge
from fedbandits.figures.bounds import against_bounds
from fedbandits.figures.comparison import comparison
from fedbandits.figures.sweep import sweep
from fedbandits.report.render import write_report
from fedbandits.results.measures import REGRET

EAVESDROPPER = ROOT / "examples/eavesdropper.py"
ALONE = "independent_linucb"
EXPERIMENTS = {
    "unlike": {"algorithm": ["fedlinucb", ALONE], "heterogeneity": [0, 0.1, 1, 3]},
    "privacy": {"algorithm": ["batched_linucb", ALONE], "privacy_epsilon": [10, 1, 3, "default"]},
    "rates": {
        "algorithm": ["batched_linucb", "fedlinucb"],
        "batches": [16, 2, 4],
        "threshold": [0.1, 10],
    },
    "both": {
        "algorithm": ["batched_linucb", ALONE],
        "batches": [2, 4],
        "privacy_epsilon": [1, 10, "default"],
    },
    "exposure": {
        "algorithm": "fedlinucb",
        "channel": str(EAVESDROPPER),
        "threshold": [0.001, 100],
        "measure": "given_away",
        "measure_label": "the share given away",
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    study = small_study(metrics=[f"{EAVESDROPPER}:given_away"], experiments=EXPERIMENTS, seeds=4)
    study["defaults"] = study["defaults"] | {"horizon": 120, "arrival": "round_robin"}
    with chdir(tmp_path_factory.mktemp("findings")):
        return tables_of(study).folder


def with_regret(folder, regret, spread=0.01):
    """The tables, with each run's regret set by a formula, and noise of that size."""
    tables = fb.Tables(folder)
    runs, cells = tables.runs, tables.summary
    runs["regret"] = regret(runs) + np.random.default_rng(0).normal(0, spread, len(runs))
    cells["regret_mean"] = cells["cell"].map(runs.groupby("cell")["regret"].mean())
    return tables


def said(tables, name):
    (experiment,) = (each for each in tables.study["experiments"] if each["name"] == name)
    return finding(tables, experiment).full


def crossing(runs):
    """Sharing has regret 10, 20, 110 and 310, and learning alone 110."""
    tie = np.where(runs["seed"] % 2, 0.1, -0.1)
    return np.where(runs["algorithm"] == ALONE, 110 + tie, 10 + 100 * runs["heterogeneity"])


def test_it_says_where_the_order_changes_and_where_it_cannot_tell(folder):
    text = said(with_regret(folder, crossing, spread=0), "unlike")
    assert text == (
        "As heterogeneity goes from 0 to 3, FedLinUCB has the least regret at 0 and 0.1, and "
        "LinUCB alone at 3; we cannot tell whether FedLinUCB or LinUCB alone does at 1 (110 "
        "against 110). Regret goes from 10 to 310 for FedLinUCB, and from 110 to 110 for "
        "LinUCB alone."
    )


def test_the_advice_to_federate_follows_the_interval(folder):
    answers = federation_answers(with_regret(folder, crossing), "unlike")
    advice = [answer.partition(": ")[2].partition(".")[0] for answer in answers]
    assert advice == ["federate", "federate", "cannot tell", "do not federate"]


def test_a_cell_without_privacy_is_a_baseline(folder):
    def regret(runs):
        private = (300 / runs["privacy_epsilon"]).fillna(20)
        return private.where(runs["algorithm"] != ALONE, 150)

    assert said(with_regret(folder, regret), "privacy") == (
        "As the privacy budget ε goes from 1 to 10, regret falls from 300 to 30 for Batched "
        "LinUCB. It beats LinUCB alone (150) at 3 and 10, and loses to it at 1. It loses to "
        "Batched LinUCB with no privacy (20) throughout."
    )
    lines = {line.get_label(): line for line in fb.figure(folder, "privacy").axes[0].lines}
    assert list(lines) == ["Batched LinUCB", "Batched LinUCB, no privacy", "LinUCB alone"]
    assert lines["Batched LinUCB"].get_xdata().tolist() == [1, 3, 10]


def test_the_advice_to_federate_answers_for_each_privacy_budget(folder):
    def regret(runs):
        private = (300 / runs["privacy_epsilon"]).fillna(20)
        return private.where(runs["algorithm"] != ALONE, 50)

    (answer,) = federation_answers(with_regret(folder, regret), "privacy")
    assert answer.startswith("On sphere, without privacy: federate.")
    assert answer.endswith("With privacy: do not federate at ε = 1 and 3; federate at ε = 10.")


def test_a_sweep_says_that_it_takes_the_best_rate_and_a_doubt_has_both_means(folder):
    def regret(runs):
        swing = np.where(runs["seed"] % 2, 20, -20) * runs["privacy_epsilon"].eq(10)
        private = (300 / runs["privacy_epsilon"]).fillna(20) + swing + 8 / runs["batches"]
        return private.where(runs["algorithm"] != ALONE, 150)

    text = said(with_regret(folder, regret, spread=0), "both")
    assert text.startswith("At each method's best number of batches, as the privacy budget ε")
    assert "told from Batched LinUCB with no privacy (22) at 10 (where it has 32)" in text


def test_a_default_can_be_named(folder):
    def rows(**choices):
        return pd.read_csv(io.StringIO(fb.table(folder, "privacy", format="csv", **choices)))

    headers = rows(reference="batched_linucb privacy_epsilon=default").columns
    assert "Regret minus Batched LinUCB, no privacy" in headers
    kept = rows(where={"privacy_epsilon": "default"})["Method"]
    assert [name.partition(",")[0] for name in kept] == ["Batched LinUCB", "LinUCB alone"]


def test_a_count_of_wins_says_when_it_chose_among_variants():
    published = fb.Tables(ROOT / "paper_results/search")
    cells = published.cells("search")
    cells = cells[cells["dim"].eq(64) & cells["horizon"].eq(256_000) & cells["noise"].eq(0.01)]
    judge = Judge(published.runs_of("search"), REGRET)
    _, note = tally(judge, settings_of(cells, None, ["ridge"]))
    assert "the best variant of Async FedSupLinUCB in each setting" in note
    one_variant = cells[cells["explore"].ne("guided")]
    assert len(tally(judge, settings_of(one_variant, None, ["ridge"]))) == 1


def test_runs_that_all_meet_their_bound_leave_a_mark(folder):
    runs = fb.Tables(folder).distinct_runs.query("algorithm == 'batched_linucb'")
    (median,) = against_bounds(runs.assign(exchanges=runs["exchange_bound"])).axes[0].lines
    assert median.get_xdata().tolist() == [1]
    assert to_hex(median.get_markeredgecolor()) != "#ffffff"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_usual_tables_fit_a_column(folder, tmp_path):
    tables = [fb.table(folder, name, format="latex") for name in ("unlike", "both", "rates")]
    tables.append(fb.table(ROOT / "paper_results/field", "comparison", format="latex"))
    head = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    body = "".join(f"\\noindent\n{table}\n" for table in tables)
    (tmp_path / "t.tex").write_text(f"{head}\n{body}\\end{{document}}\n")
    log = call(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path).stdout
    assert "Overfull \\hbox" not in log


def test_batches_are_a_schedules_threshold(folder):
    tables = fb.Tables(folder)
    cells = tables.cells("rates")
    lines = {line.get_label(): line for line in comparison(cells).axes[0].lines}
    batched = cells.dropna(subset="batches").sort_values("batches", ascending=False)
    assert lines["Batched LinUCB"].get_xdata().tolist() == batched["exchanges_mean"].tolist()
    assert said(tables, "rates").startswith("At each method's best threshold or number of batches")


def test_an_experiment_can_be_about_a_metric(folder):
    tables = fb.Tables(folder)
    cells = tables.cells("exposure").sort_values("threshold")
    assert "goes from 0.001 to 100, the share given away falls from" in said(tables, "exposure")
    panel = sweep(cells, measure=tables.measure_of("exposure")).axes[0]
    assert panel.get_ylabel() == "The share given away"
    assert panel.lines[0].get_ydata().tolist() == cells["given_away_mean"].tolist()


def test_a_metric_keeps_its_words_in_other_experiments(folder):
    assert "| The share given away |" in fb.table(folder, "rates", measures="given_away")


def test_a_study_that_replicates_nothing_has_no_section_on_it(folder):
    results = Path(folder).parent
    (results / "figures").mkdir()
    for name in (*EXPERIMENTS, "bounds"):
        (results / f"figures/{name}.png").touch()
    write_report(results=results, compute=results / "compute.json")
    report = (results / "REPORT.md").read_text()
    assert "replicate" not in report
    assert "<details><summary>No run broke a bound" in report
    first_screen = report[: report.index("![")]
    assert all(f"(#experiment-{name})" in first_screen for name in EXPERIMENTS)
    assert not {"=", "_"} & set(first_screen)  # no label leaks


def outcomes(advantage, trials=120):
    """Of a method with four thresholds, against a rival with one."""
    cells = pd.DataFrame({"cell": list("abcde"), "exchanges_mean": 1})
    runs = cells.merge(pd.DataFrame({"seed": range(6)}), how="cross")
    rng = np.random.default_rng(0)
    for _ in range(trials):
        runs["regret"] = rng.normal(size=len(runs)) + advantage * runs["cell"].eq("e")
        cells["regret_mean"] = runs.groupby("cell")["regret"].mean().to_numpy()
        yield Judge(runs, REGRET).outcome(cells[:4], cells[4:])


def test_equal_methods_seldom_have_a_winner_though_the_best_threshold_is_picked():
    assert np.mean([each != UNCLEAR for each in outcomes(0)]) <= 0.05
    assert set(outcomes(10, trials=5)) == {WINS}


def test_a_trade_off_over_many_settings_says_how_far_the_threshold_moves_regret(here):
    sweep = {"algorithm": ["fedlinucb", "async_linucb"], "threshold": [1, 4], "figure": "trade-off"}
    settings = {"horizon": 60, "dim": [2, 3, 4], "arrival": ["random", "round_robin", "uniform"]}
    study = small_study(sweep | settings, seeds=2)
    tables = with_regret(tables_of(study).folder, lambda runs: 10 * runs["threshold"], spread=0)
    assert "and its regret by a factor of 4." in said(tables, "e")
