"""Figures and the report, on awkward studies and awkward text."""

import html
import io
import re
from pathlib import Path

import nbformat
import pytest
from commands import ROOT, small_study
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.image import imread
from studies import tables_of

from fedbandits import InputError
from fedbandits.analysis.checks import claims_on
from fedbandits.figures.by_name import KINDS
from fedbandits.figures.output import show
from fedbandits.figures.trade_off import trade_off
from fedbandits.report.markdown import escaped, table
from fedbandits.report.render import write_report
from fedbandits.results.tables import Tables

TOUR = ROOT / "notebooks/tour.ipynb"
NOTEBOOKS = sorted(set(ROOT.glob("notebooks/*.ipynb")) - {TOUR})
AWKWARD = "../x a b; rm c $x_{1$ <b> =1+1 ![i](x.png) | _a_"
every_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
STUDIES = {
    "one run of random play": small_study({"algorithm": "random"}, seeds=1),
    "no regret and one pull": small_study({"horizon": 1, "clients": 1, "arms": 1}, seeds=2),
    "a mixture": small_study(
        {
            "algorithm": ["async_fedsuplinucb", "dislinucb", "independent"],
            "environment": ["sphere", "hard"],
            "threshold": [0, 1e9],
        }
    ),
}


def draw_small(figure, _):
    """In place of `show`, whose files take most of a notebook's time."""
    image = io.BytesIO()
    figure.set_layout_engine("none")
    figure.savefig(image, format="png", dpi=20)
    image.seek(0)
    assert imread(image).std() > 0


def run_cells(notebook, **parameters):
    scope = {}
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "code":
            assert cell.outputs == []
            exec(cell.source, scope)
            if "parameters" in cell.metadata.get("tags", []):
                scope.update(parameters)
    return scope


@pytest.mark.slow
def test_the_tour_explains_its_decision_and_ends_at_the_trade_off(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    scope = run_cells(TOUR)
    last = scope["layers"][scope["layers"]["layer"] == scope["layers"]["layer"].max()]
    decisive = "width" if last["is_wide"].any() else "estimate"
    assert last.loc[last[decisive].idxmax(), "arm"] == scope["arm"]
    assert scope["table"]["exchanges"].is_monotonic_decreasing


def test_a_notebook_shows_each_verdicts_measurement_whole():
    tables = Tables(ROOT / "paper_results")
    measured = tables.table("claims").query("experiment == 'bounds'")["measured"]
    assert measured.str.len().max() > 50
    shown = html.unescape(claims_on(tables, "bounds")._repr_html_())
    assert all(sentence in shown for sentence in measured)


def test_a_wrong_experiment_lists_the_right_ones(monkeypatch):
    monkeypatch.chdir(TOUR.parent)
    for notebook in (each for each in NOTEBOOKS if each.stem != "bounds"):
        with pytest.raises(InputError, match=r"unknown experiment 'x'.*Valid choices: \w"):
            run_cells(notebook, experiment="x")


@pytest.mark.slow
@every_notebook
def test_a_notebook_runs_on_the_published_tables_and_its_figure_can_be_redrawn(
    notebook, monkeypatch, tmp_path
):
    monkeypatch.chdir(notebook.parent)
    scope = run_cells(notebook, output=str(tmp_path / "figure"))
    again = show(KINDS[notebook.stem](scope["tables"], scope["experiment"]))
    assert again.data == (tmp_path / "figure.png").read_bytes()
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_every_kind_of_figure_draws_any_experiment(study, here):
    folder = tables_of(STUDIES[study]).folder
    for notebook in NOTEBOOKS:
        run_cells(notebook, folder=folder, experiment="e", output=None, show=draw_small)


def test_the_trade_off_plots_the_tables_values(here):
    cells = tables_of(small_study({"threshold": [0.1, 1, 10]})).cells("e").sort_values("threshold")
    (line,) = trade_off(cells).axes[0].lines
    assert (
        line.get_xydata().tolist() == cells[["exchanges_mean", "regret_mean"]].to_numpy().tolist()
    )


@pytest.mark.slow
def test_a_users_text_stays_text_in_figures_and_the_report(here):
    Path("rule.py").write_text(
        "import fedbandits as fb\n"
        "class Rule(fb.ChoiceRule):\n"
        "    def __init__(self, setting, note='none'): pass\n"
        "    def choose(self, contexts, statistics): return 0\n"
    )
    experiment = {"algorithm": "rule.py", "threshold": [1, 2], "parameters": {"note": AWKWARD}}
    tables = tables_of(small_study(experiment, title=AWKWARD, description=AWKWARD))
    assert set(tables.summary["note"]) == {AWKWARD}
    for name in ("e", "bounds"):
        show(trade_off(tables.cells("e")), f"results/s/figures/{name}")
    write_report(results="results/s", compute="results/s/compute.json")
    page = Path("results/s/report.html").read_text()
    assert "<b>" not in page
    assert html.unescape(page).count(AWKWARD) >= 4
    assert page.count("<img") == 2
    assert not re.search(r'(src|href)="(?!data:|#)', page)


@given(st.text(alphabet="ab12 *_`[]()<>!|$&#-+=~.:;\\\n", min_size=1).filter(str.strip))
def test_any_text_survives_markdown(text):
    parser, plain = MarkdownIt("commonmark").enable("table"), " ".join(text.split())
    assert html.unescape(parser.render(escaped(text))) == f"<p>{plain}</p>\n"
    assert f"<td>{plain}</td>" in html.unescape(parser.render(table(["h"], [[text]])))
