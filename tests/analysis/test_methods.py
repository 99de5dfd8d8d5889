"""A method keeps its keys and values from the cell to the legend, and nothing is dropped."""

import io
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from commands import call, small_study
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex
from studies import tables_of

import fedbandits as fb
from fedbandits.figures.axes import REACHES_ZERO
from fedbandits.pipeline.freezing import freeze
from fedbandits.report.latex import as_latex
from fedbandits.study.plan import Plan

PARTS = """
import numpy as np
import fedbandits as fb

class Mine(fb.ChoiceRule):
    def __init__(self, setting, budget=1.0, note=""): pass
    def choose(self, contexts, statistics): return int(np.argmax(contexts @ statistics.theta))

class Wire(fb.Channel):
    def __init__(self, setting, budget=1.0): pass
    def carry(self, message): return message

def erratic(run): return 1000.0 ** (run.totals["regret"] * 1e6 % 3)

def nothing(): return 0
"""
BUDGETS = [0.2, 1, 5, 25]
MINE = {"algorithm": "p.py:Mine", "channel": "p.py:Wire", "threshold": 1}
SWEEPS = [MINE | {"parameters": {"budget": BUDGETS}}, {"algorithm": ["fedlinucb", "random"]}]


def study(sweeps=SWEEPS, **keys):
    Path("p.py").write_text(PARTS)
    return small_study({"sweeps": sweeps, "horizon": 60}, **{"metrics": ["p.py:erratic"]} | keys)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("methods")):
        return tables_of(study()).folder


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def rows(results, **choices):
    text = fb.table(results, "e", format="csv", **choices)
    return pd.read_csv(io.StringIO(text))["Method"].tolist()


def test_a_method_is_one_curve_along_a_parameter_that_two_classes_share(results):
    figure = fb.figure(results, "e", x="budget", methods={"Mine": "Ours"})
    (line,) = figure.axes[0].lines
    assert line.get_xdata().tolist() == BUDGETS
    assert legend(figure) == ["Ours"]


def test_it_has_a_row_for_each_value_in_order_with_the_default_shown(results):
    assert rows(results, methods={"Mine": "Ours"}) == [f"Ours, budget {each}" for each in BUDGETS]
    own = [f"Mine, Wire, budget {each}" for each in BUDGETS]
    assert rows(results) == ["FedLinUCB", "Random play", *own]


def test_a_method_without_the_key_is_a_level_line(results):
    figure = fb.figure(results, "e")
    assert legend(figure)[:3] == ["FedLinUCB", "Random play", "Mine, Wire"]
    regret = fb.Tables(results).summary.set_index("method").loc["fedlinucb", "regret_mean"]
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0.2, regret], [25, regret]]


def test_a_level_line_is_a_point_where_the_axis_has_one_value(results):
    lines = fb.figure(results, "e", x="budget", where={"budget": 5}).axes[0].lines
    assert [line.get_marker() not in ("", "None") for line in lines] == [True] * 3


def test_a_users_method_stands_out(results):
    *others, mine = fb.figure(results, "e").axes[0].lines
    assert all(mine.get_linewidth() > 1.5 * line.get_linewidth() for line in others)
    assert mine.get_color() not in [line.get_color() for line in others]


@pytest.mark.slow
def test_two_methods_with_one_label_are_both_in_the_legend(results):
    figure = fb.figure(results, "e", methods={"fedlinucb": "Base", "random": "Base"})
    assert legend(figure)[:2] == ["Base (FedLinUCB)", "Base (Random play)"]


def test_where_takes_a_list_and_the_reference_is_named_in_full(results):
    choices = {"methods": {"Mine": "Ours"}, "where": {"budget": [25, 1]}}
    assert rows(results, **choices) == ["Ours, budget 1", "Ours, budget 25"]
    table = fb.table(results, "e", reference="Mine budget=25", **choices)
    assert "minus Ours, budget 25 |" in table


def test_one_method_needs_no_list(results):
    assert rows(results, methods="fedlinucb", measures="regret") == ["FedLinUCB"]


def test_the_algorithm_can_be_an_axis(results):
    panel = fb.figure(results, "e", x="algorithm", where={"budget": 5}).axes[0]
    names = [label.get_text() for label in panel.get_xticklabels()]
    drawn = {names[int(line.get_xdata()[0])]: line.get_ydata()[0] for line in panel.lines}
    regrets = fb.Tables(results).summary.query("budget == 5 or budget != budget")
    regrets = regrets.set_index("algorithm")["regret_mean"]
    assert drawn == {
        "FedLinUCB": regrets["fedlinucb"],
        "Random play": regrets["random"],
        "Mine": regrets["Mine"],
    }


def test_labels_scales_and_colours_can_be_set(results):
    figure = fb.figure(
        results,
        "e",
        methods={"Mine": r"$\epsilon$-UCB", "fedlinucb": "Theirs"},
        xlabel="Budget",
        ylabel="Loss",
        xscale="linear",
        yscale="log",
        colours={r"$\epsilon$-UCB": "red", "fedlinucb": "#123456"},
        math=True,
    )
    (panel,) = figure.axes
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("Budget", "Loss")
    assert (panel.get_xscale(), panel.get_yscale()) == ("linear", "log")
    assert [to_hex(line.get_color()) for line in panel.lines] == ["#ff0000", "#123456"]
    assert figure.legends[0].texts[0].get_parse_math()


def test_an_interval_below_zero_is_no_block_on_a_log_axis(results):
    assert (fb.Tables(results).summary.query("algorithm == 'Mine'")["erratic_low"] < 0).all()
    figure = fb.figure(results, "e", y="erratic", methods="Mine", yscale="log")
    assert not any(isinstance(each, PolyCollection) for each in figure.axes[0].collections)
    assert REACHES_ZERO in legend(figure)


def test_a_figure_that_the_user_saves_has_no_type_3_font(results):
    saved = io.BytesIO()
    fb.figure(results, "e", xlabel=r"$\epsilon$", math=True).savefig(saved, format="pdf")
    assert b"/FontFile2" in saved.getvalue()
    assert b"/Type3" not in saved.getvalue()


def test_a_text_that_looks_like_a_formula_stays_in_its_label(here):
    tables = tables_of(study([{"algorithm": "p.py:Mine", "parameters": {"note": ["=1+1", "a b"]}}]))
    assert rows(tables.folder) == ["Mine, note =1+1", "Mine, note a b"]


def test_numbers_beside_a_word_are_still_numbers(here):
    tables = tables_of(study([{"algorithm": "fedlinucb", "ridge": ["noise", 10, 1, 2]}]))
    names = ["ridge 1", "ridge 2", "ridge 10", "noise-scaled ridge"]
    assert rows(tables.folder) == [f"FedLinUCB, {name}" for name in names]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and pdftotext")
def test_symbols_and_mathematics_compile(results, tmp_path):
    plain = fb.table(results, "e", methods={"Mine": "Δ ≥ ϵ − 1 --- é ² `a"}, format="latex")  # noqa: RUF001
    asked = fb.table(results, "e", methods={"Mine": r"$\epsilon$-UCB"}, format="latex", math=True)
    assert r"{$\epsilon$-UCB}" in asked
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{head}\n{plain}\n{asked}\\end{{document}}\n")
    call(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path)
    shown = call(["pdftotext", "t.pdf", "-"], cwd=tmp_path).stdout
    assert all(piece in shown for piece in ("≥", "---", "-UCB"))


def test_a_character_that_pdflatex_lacks_is_named():
    with pytest.warns(UserWarning, match="pdflatex has no 中"):
        assert as_latex("中") == "{[U+4E2D]}"


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"x": "bugdet"}, "figures.f.x: unknown axis 'bugdet'. Did you mean 'budget'?"),
        ({"x": "pull", "y": "erratic"}, "only at the end of a run"),
        ({"methods": ["linucb"]}, "figures.f.methods: unknown method 'linucb'"),
        ({"where": {"budget": 3}}, "figures.f.where: unknown budget"),
        ({"colours": {"Mine": "bleu"}}, "'bleu' is no colour"),
        ({"xlabel": r"$\epsilom$", "math": True}, "cannot read the mathematics"),
        ({"x": "algorithm", "xscale": "log"}, "cannot be log"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused_by_the_plan(here, figure, message):
    with pytest.raises(fb.InputError, match=re.escape(message)):
        freeze(Plan(study(figures={"f": {"experiment": "e"} | figure})))


def test_too_many_panels_and_bad_measures_are_refused_by_the_plan(here):
    crowded = [{"dim": [2, 3, 4, 5, 6, 7, 8], "threshold": [1, 2]}]
    with pytest.raises(fb.InputError, match="7 problems, which differ in dim"):
        freeze(Plan(study(crowded, figures={"f": {"experiment": "e"}})))
    with pytest.raises(fb.InputError, match="must take one argument"):
        Plan(study(metrics=["p.py:nothing"]))
    with pytest.raises(fb.InputError, match=r"experiments\.e\.measure: unknown measure 'regert'"):
        Plan(small_study({"measure": "regert"}))
