"""Write a study's report as Markdown, and as one HTML page that needs no other file."""

import base64
import itertools
import json
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt

from fedbandits.analysis.claims import controls, in_reading_order
from fedbandits.analysis.claims.registry import VERDICTS
from fedbandits.analysis.phrases import number
from fedbandits.analysis.tables import Tables
from fedbandits.files import write_whole
from fedbandits.report import alone, findings, rankings
from fedbandits.report.markdown import escaped

_LIBRARIES = ("fedbandits", "numpy", "numba", "scipy", "pandas", "matplotlib", "snakemake")
_TEMPLATES = jinja2.PackageLoader("fedbandits.report")


def write_report(*, results: str, compute: str) -> None:
    folder = Path(results)
    tables = Tables(folder / "tables")
    markdown = _markdown(tables, json.loads(Path(compute).read_bytes())["cpu_seconds"])
    write_whole(folder / "REPORT.md", markdown)
    write_whole(folder / "report.html", _page(markdown, tables.study["title"], folder))


def _markdown(tables: Tables, cpu_seconds: dict[str, float]) -> str:
    claims = in_reading_order(tables.table("claims")).fillna({"remark": ""})
    tested = claims[claims["group"] != controls.GROUP]
    environment = jinja2.Environment(
        loader=_TEMPLATES,
        finalize=escaped,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    text = environment.get_template("report.md.jinja").render(
        study=tables.study,
        tables=tables,
        findings=findings,
        rankings=rankings,
        alone=alone,
        number=number,
        groups=[(group, rows) for group, rows in claims.groupby("group", sort=False)],
        claims=claims.to_dict("records"),
        tested=tested.to_dict("records"),
        controls=claims[claims["group"] == controls.GROUP].to_dict("records"),
        runs=tables.distinct_runs,
        cpu_minutes=sum(cpu_seconds.values()) / 60,
        processors=", ".join(sorted(cpu_seconds)),
        versions=", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
        python=platform.python_version(),
    )
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def _page(markdown: str, title: str, folder: Path) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(markdown)
    for before, token in itertools.pairwise(tokens):
        if before.type == "heading_open":
            before.attrSet("id", re.sub(r"[^\w-]", "", token.content.lower().replace(" ", "-")))
        _embed_and_mark(token.children or [], folder)
    body = parser.renderer.render(tokens, parser.options, {})
    body = body.replace("<table>", '<div class="wide"><table>').replace(
        "</table>", "</table></div>"
    )
    template = jinja2.Environment(loader=_TEMPLATES, autoescape=True).get_template(
        "page.html.jinja"
    )
    return template.render(title=title, body=body) + "\n"


def _embed_and_mark(inline: list[Any], folder: Path) -> None:
    for place, token in enumerate(inline):
        if token.type == "image":
            image = base64.b64encode((folder / token.attrs["src"]).read_bytes()).decode()
            token.attrSet("src", f"data:image/png;base64,{image}")
        elif token.type == "strong_open" and inline[place + 1].content in VERDICTS:
            token.attrSet("class", f"verdict {inline[place + 1].content}")
