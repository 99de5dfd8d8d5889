"""Figures and tables of experiments that sweep privacy, batches, or a metric."""

import io
import shutil
from contextlib import chdir

import pandas as pd
import pytest
from commands import ROOT, call, small_study
from matplotlib.colors import to_hex
from studies import tables_of

import fedbandits as fb
from fedbandits.figures.bounds import against_bounds
from fedbandits.figures.comparison import comparison
from fedbandits.figures.sweep import sweep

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


def test_a_cell_without_privacy_is_a_level_line(folder):
    lines = {line.get_label(): line for line in fb.figure(folder, "privacy").axes[0].lines}
    assert list(lines) == ["Batched LinUCB", "Batched LinUCB, no privacy", "LinUCB alone"]
    assert lines["Batched LinUCB"].get_xdata().tolist() == [1, 3, 10]


def test_a_default_can_be_named(folder):
    def rows(**choices):
        return pd.read_csv(io.StringIO(fb.table(folder, "privacy", format="csv", **choices)))

    headers = rows(reference="batched_linucb privacy_epsilon=default").columns
    assert "Regret minus Batched LinUCB, no privacy" in headers
    kept = rows(where={"privacy_epsilon": "default"})["Method"]
    assert [name.partition(",")[0] for name in kept] == ["Batched LinUCB", "LinUCB alone"]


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


def test_an_experiment_can_be_about_a_metric(folder):
    tables = fb.Tables(folder)
    cells = tables.cells("exposure").sort_values("threshold")
    panel = sweep(cells, measure=tables.measure_of("exposure")).axes[0]
    assert panel.get_ylabel() == "The share given away"
    assert panel.lines[0].get_ydata().tolist() == cells["given_away_mean"].tolist()


def test_a_metric_keeps_its_words_in_other_experiments(folder):
    assert "| The share given away |" in fb.table(folder, "rates", measures="given_away")
