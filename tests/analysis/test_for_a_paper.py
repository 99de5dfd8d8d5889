"""Figures and tables that go into a paper as they are."""

import io
import re
import shutil
from contextlib import chdir

import pandas as pd
import pytest
from commands import call, fedbandits, small_study
from matplotlib.text import Text
from scipy import stats
from studies import tables_of

import fedbandits as fb
from fedbandits.figures.by_name import redraw
from fedbandits.figures.output import save

AWKWARD = r"50% a_b & $x^2 {#1} ~ \end <|>"
WIDTHS = [0.03, 0.1, 0.3, 0.5, 1, 3]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    sweep = {"algorithm": ["fedlinucb", "random"], "width": WIDTHS, "threshold": [0.1, 10]}
    with chdir(tmp_path_factory.mktemp("paper")):
        return tables_of(small_study(sweep))


@pytest.mark.slow
@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"x": "width", "caption": True},
        {"x": "pull", "where": {"threshold": 10}, "y": "bits"},
        {"methods": {"fedlinucb width=0.1": 3 * f"{AWKWARD} ", "random": "Chance"}},
    ],
)
def test_at_column_size_nothing_is_clipped_or_under_seven_points(tables, choices):
    figure = fb.figure(tables.folder, "e", size="column", **choices)
    figure.savefig(io.BytesIO(), format="png")
    assert figure.get_figwidth() == 3.25
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.005)
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)
    texts = [text for text in figure.findobj(Text) if text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 7
    assert not any("mathdefault" in text.get_text() for text in texts)  # exponents are smaller


def test_the_chosen_methods_are_drawn_in_order_from_the_tables(tables):
    methods = {"random": "Chance", "fedlinucb width=0.3": "Ours"}
    figure = fb.figure(tables.folder, "e", x="scalars", y="reward", methods=methods)
    assert [text.get_text() for text in figure.legends[0].texts] == ["Chance", "Ours"]
    ours = tables.summary.query("width == 0.3").sort_values("threshold")
    points = ours[["scalars_mean", "reward_mean"]].to_numpy().tolist()
    assert figure.axes[0].lines[1].get_xydata().tolist() == points


def test_a_method_keeps_every_value_of_the_key_that_it_is_drawn_against(tables):
    figure = fb.figure(
        tables.folder, "e", x="width", methods=["fedlinucb"], where={"threshold": 10}
    )
    assert [line.get_xdata().tolist() for line in figure.axes[0].lines] == [WIDTHS]


def test_six_variants_differ_in_colour_and_in_marker(tables):
    *lines, _ = fb.figure(tables.folder, "e").axes[0].lines
    assert len({line.get_color() for line in lines}) == 6
    assert len({line.get_marker() for line in lines}) == 6


def test_a_style_that_needs_a_missing_latex_is_refused(tables, tmp_path, monkeypatch):
    style = tmp_path / "tex.mplstyle"
    style.write_text("text.usetex: True")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(fb.InputError, match="style: cannot draw in this style: "):
        fb.figure(tables.folder, "e", style=style)
    drawn = redraw(tables.folder, "e", style)  # this one lays its text out only when it is saved
    with pytest.raises(fb.InputError, match="style: cannot draw in this style: "):
        save(drawn, tmp_path / "e.pdf")
    assert not (tmp_path / "e.pdf").exists()


def test_each_kind_of_file(tables, tmp_path):
    for form, mark in (("pdf", b"/FontFile2"), ("svg", b"<svg"), ("png", b"\x89PNG")):
        fb.figure(tables.folder, "e", methods=["random"], output=tmp_path / f"f.{form}")
        assert mark in (tmp_path / f"f.{form}").read_bytes()
    assert b"/Type3" not in (tmp_path / "f.pdf").read_bytes()


def test_a_table_has_paired_differences_and_marks_the_best(tables):
    choices = {"where": {"threshold": 10}, "reference": "random", "measures": ["regret"]}
    found = pd.read_csv(io.StringIO(fb.table(tables.folder, "e", format="csv", **choices)))
    runs = tables.runs[tables.runs["threshold"].ne(0.1)]
    regret = runs.pivot(index="seed", columns="method", values="regret")
    interval = stats.ttest_rel(regret["fedlinucb"], regret["random"]).confidence_interval()
    assert found.iloc[WIDTHS.index(1), -3:-1].tolist() == pytest.approx([*interval], rel=1e-5)
    (best,) = re.findall(r"\*\*(.*?)\*\*", fb.table(tables.folder, "e", **choices))
    assert float(best) == pytest.approx(regret.mean().min(), rel=0.01)


@pytest.mark.slow
def test_the_command_keeps_each_value_of_a_key_and_writes_as_the_file_is_named(tables, tmp_path):
    flags = "--where", "width=0.1", "--where", "width=3", "--where", "threshold=10"
    fedbandits("table", tables.folder, *flags, "--output", tmp_path / "t.csv")
    names = ["FedLinUCB, width 0.1", "FedLinUCB, width 3", "Random play"]
    assert pd.read_csv(tmp_path / "t.csv")["Method"].tolist() == names
    fedbandits("table", tables.folder, "--output", tmp_path / "t.TEX")
    assert r"\begin{tabular}" in (tmp_path / "t.TEX").read_text()


def test_latex_says_a_shared_value_once_and_has_students_interval(tables):
    choices = {"methods": "fedlinucb", "where": {"width": 0.3}, "measures": "regret"}
    text = fb.table(tables.folder, "e", format="latex", **choices)
    assert text.count("width 0.3") == text.count("FedLinUCB") == 1
    regret = tables.runs.query("width == 0.3 and threshold == 10")["regret"]
    low, high = stats.ttest_1samp(regret, 0).confidence_interval()
    (half,) = re.findall(r"threshold 10 & .* \\pm (.*)\$", text)
    assert float(half) == pytest.approx((high - low) / 2, rel=0.05)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and pdftotext")
def test_a_users_text_compiles_as_text_in_latex(tables, tmp_path):
    methods = {"fedlinucb width=0.1": f"[{AWKWARD}", "random": "* Chance"}
    table = fb.table(tables.folder, "e", methods=methods, reference="random", format="latex")
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}\tiny"
    (tmp_path / "t.tex").write_text(f"{head}\n{table}\\end{{document}}\n")
    call(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path)
    shown = call(["pdftotext", "-layout", "t.pdf", "-"], cwd=tmp_path).stdout
    assert all(piece in shown for piece in ("[50%", "& $x", "{#1}", "\\end <|>", "* Chance"))


@pytest.mark.parametrize(
    ("make", "choices", "message"),
    [
        (fb.figure, {"x": "widht"}, "Did you mean 'width'?"),
        (fb.figure, {"methods": ["linucb"]}, "fedlinucb"),
        (fb.figure, {"where": {"threshold": 3}}, "0.1"),
        (fb.figure, {"output": "f.eps"}, "pdf"),
        (fb.table, {"measures": ["regert"]}, "Did you mean 'regret'?"),
        (fb.table, {"reference": "fedlinucb width=0.1"}, "several cells"),
        (fb.table, {"format": "tex"}, "latex"),
    ],
)
def test_a_bad_choice_is_refused_with_the_valid_ones(tables, make, choices, message):
    with pytest.raises(fb.InputError, match=re.escape(message)):
        make(tables.folder, "e", **choices)
