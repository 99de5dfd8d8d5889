"""The report's Markdown as one HTML page."""

import base64
import itertools
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt

from fedbandits.analysis.claims.registry import VERDICTS
from fedbandits.report.verdicts import AS_EXPECTED, UNEXPECTED, anchor

TEMPLATES = jinja2.PackageLoader("fedbandits.report")
_BADGES = {**{verdict: verdict for verdict in VERDICTS}, AS_EXPECTED: "holds", UNEXPECTED: "fails"}


def page(markdown: str, title: str, folder: Path | None = None) -> str:
    """Given the Markdown's `folder`, the page holds its images, and otherwise links to them."""
    # The templates fold tables with HTML. Users' text has had its `<` escaped.
    parser = MarkdownIt("commonmark", {"html": True}).enable("table")
    tokens = parser.parse(markdown)
    for before, token in itertools.pairwise(tokens):
        if before.type == "heading_open":
            before.attrSet("id", anchor("".join(each.content for each in token.children or [])))
        _embed_and_mark(token.children or [], folder)
    body = parser.renderer.render(tokens, parser.options, {})
    body = body.replace("<table>", '<div class="wide"><table>').replace(
        "</table>", "</table></div>"
    )
    template = jinja2.Environment(loader=TEMPLATES, autoescape=True).get_template("page.html.jinja")
    return template.render(title=title, body=body) + "\n"


def _embed_and_mark(inline: list[Any], folder: Path | None) -> None:
    for place, token in enumerate(inline):
        if token.type == "image":
            token.attrSet("tabindex", "0")  # on a phone, a tap enlarges it
            if folder is not None:
                image = base64.b64encode((folder / token.attrs["src"]).read_bytes()).decode()
                token.attrSet("src", f"data:image/png;base64,{image}")
        elif token.type == "link_open" and token.attrs["href"].endswith("/REPORT.md"):
            token.attrSet("href", token.attrs["href"].replace("REPORT.md", "report.html"))
        elif token.type == "strong_open" and inline[place + 1].content in _BADGES:
            token.attrSet("class", f"verdict {_BADGES[inline[place + 1].content]}")
