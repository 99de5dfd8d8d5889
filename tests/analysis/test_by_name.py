"""Any figure again by its name, in the user's own style."""

import re
from contextlib import chdir

import pytest
from commands import fedbandits, small_study
from matplotlib.text import Text
from studies import tables_of

import fedbandits as fb
from fedbandits.figures.by_name import redraw
from fedbandits.figures.output import save

CHOICES = {"experiment": "e", "x": "threshold", "ylabel": "Our loss", "caption": True}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    sweep = {"algorithm": "fedlinucb", "threshold": [0.1, 1, 10], "horizon": 60}
    with chdir(tmp_path_factory.mktemp("by_name")):
        return tables_of(small_study(sweep, figures={"main": CHOICES})).folder


@pytest.fixture
def style(tmp_path):
    (tmp_path / "s.mplstyle").write_text("font.size: 16\nfont.family: serif\nfigure.figsize: 9, 7")
    return tmp_path / "s.mplstyle"


def test_a_figure_of_the_study_is_redrawn_exactly_and_can_be_changed(results, tmp_path):
    fb.figure(results, **CHOICES, output=tmp_path / "first.pdf")
    save(redraw(results, "main"), tmp_path / "again.pdf")
    assert (tmp_path / "first.pdf").read_bytes() == (tmp_path / "again.pdf").read_bytes()
    assert redraw(results, "main", y="exchanges").axes[0].get_ylabel().startswith("Exchanges")
    (panel,) = redraw(results, "main", xlabel="C").axes
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("C", "Our loss")


def test_an_experiments_own_figure_can_keep_some_cells(results):
    (line,) = redraw(results, "e", where={"threshold": [1, 10]}).axes[0].lines
    kept = fb.Tables(results).summary.query("threshold >= 1").sort_values("threshold")
    assert line.get_ydata().tolist() == kept["regret_mean"].tolist()


@pytest.mark.parametrize("name", ["main", "e", "bounds"])
def test_a_style_reaches_every_text_and_no_later_figure(results, style, name):
    def texts(figure):
        return [text for text in figure.findobj(Text) if text.get_text()]

    figure = redraw(results, name, style)
    assert figure.get_size_inches().tolist() == [9, 7]
    assert {text.get_fontfamily()[0] for text in texts(figure)} == {"serif"}
    assert min(text.get_fontsize() for text in texts(figure)) >= 14
    assert max(text.get_fontsize() for text in texts(redraw(results, name))) < 10


@pytest.mark.slow
def test_the_command_keeps_the_text_of_an_svg(results, style, tmp_path):
    flags = "--name", "main", "--style", style, "--output", tmp_path / "f.svg"
    fedbandits("figure", results, *flags)
    assert re.search(r"<text[^>]*16px[^>]*>Our loss</text>", (tmp_path / "f.svg").read_text())


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("mian", {}, "Did you mean 'main'?"),
        ("e", {"x": "pull"}, "x: the figure e is of the kind comparison"),
        ("e", {"style": "absent.mplstyle"}, "style: cannot read absent.mplstyle"),
    ],
)
def test_a_wrong_name_or_change_is_refused(results, name, changes, message):
    with pytest.raises(fb.InputError, match=re.escape(message)):
        redraw(results, name, **changes)
