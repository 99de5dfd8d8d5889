import re
import runpy
from typing import get_args

import pytest
from commands import ROOT

import fedbandits as fb
from fedbandits.analysis.claims import CLAIMS
from fedbandits.study.manual import with_fresh_tables
from fedbandits.study.schema import FigureKind

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("config/*.md")])
PAGES += sorted(ROOT.glob("paper_results/**/REPORT.md"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_theory_page_lists_each_claim_under_its_experiment():
    theory = (ROOT / "docs/theory.md").read_text()
    for claim in CLAIMS:
        experiment = f"`{claim.experiment}`" if claim.experiment else "every run"
        assert re.search(rf"^\| {experiment} \|.*`{claim.id}`", theory, re.M), claim.id


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_tables_of_keys_and_components_are_the_declared_ones(page):
    assert with_fresh_tables(page.read_text()) == page.read_text(), "run `make docs`"


def test_each_kind_of_figure_is_described():
    table = (ROOT / "config/README.md").read_text().split("| kind of figure |")[1].split("\n\n")[0]
    assert {*re.findall(r"^\| `(.+?)`", table, re.M), "none"} == set(get_args(FigureKind))


@pytest.mark.parametrize(
    "page", sorted(ROOT.glob("paper_results/**/report.html")), ids=lambda page: page.parent.name
)
def test_a_published_page_finds_its_figures_and_the_other_pages(page):
    paths = re.findall(r'(?:src|href)="(?!data:)([^"#]+)"', page.read_text())
    assert any(path.endswith(".png") for path in paths)
    assert [path for path in paths if not (page.parent / path).exists()] == []


def test_what_is_published_is_small_enough_to_clone():
    files = [*ROOT.glob("figures/**/*.*"), *ROOT.glob("paper_results/**/*.*")]
    assert sum(file.stat().st_size for file in files) < 18e6


@pytest.mark.slow
def test_the_tutorial_shows_what_its_commands_print(here):
    follow = runpy.run_path(str(ROOT / "docs/site/follow_tutorial.py"))["follow"]
    page = (ROOT / "docs/tutorial.md").read_text()
    assert follow(page, here) == page, "run `make pictures`"
    # What the page says of those numbers.
    summary = fb.Tables("results/tutorial").summary.set_index("algorithm")
    regret = summary["regret_mean"]
    assert regret["fedlinucb"] < regret["EpsilonGreedy"] < regret["async_fedsuplinucb"] / 2
    assert summary["exchanges_mean"].max() <= 100
