"""The report's Markdown as one HTML page."""

import base64
import itertools
from pathlib import Path
from typing import NamedTuple

import jinja2
from markdown_it import MarkdownIt
from markdown_it.token import Token

from fedbandits.analysis.claims.registry import VERDICTS
from fedbandits.report.verdicts import AS_EXPECTED, UNEXPECTED, anchor

TEMPLATES = jinja2.PackageLoader("fedbandits.report")
_BADGES = {**{verdict: verdict for verdict in VERDICTS}, AS_EXPECTED: "holds", UNEXPECTED: "fails"}


class _Heading(NamedTuple):
    """An entry in the list of contents."""

    tag: str
    anchor: str
    text: str


def page(markdown: str, title: str, folder: Path | None = None) -> str:
    """Render a report's Markdown as an HTML page, with a list of contents.

    If `folder` is given, the images are read from it and embedded. Otherwise the page links to
    them.
    """
    # The templates fold tables with HTML. Users' text has had its `<` escaped.
    parser = MarkdownIt("commonmark", {"html": True}).enable("table")
    tokens = parser.parse(markdown)
    contents = []
    for before, token in itertools.pairwise(tokens):
        if before.type == "heading_open":
            text = "".join(child.content for child in token.children or [])
            before.attrSet("id", anchor(text))
            entry = "Summary" if before.tag == "h1" else text.removeprefix("Experiment: ")
            if before.tag != "h4":
                contents.append(_Heading(before.tag, anchor(text), entry))
        _adapt_to_page(token.children or [], folder)
    body = parser.renderer.render(tokens, parser.options, {})
    body = body.replace("<table>", '<div class="wide"><table>')
    body = body.replace("</table>", "</table></div>")
    template = jinja2.Environment(loader=TEMPLATES, autoescape=True).get_template("page.html.jinja")
    return template.render(title=title, contents=contents, body=body) + "\n"


def _adapt_to_page(inline: list[Token], folder: Path | None) -> None:
    """Embed the images from `folder`, link to other reports' pages, and colour the verdicts."""
    for place, token in enumerate(inline):
        if token.type == "image":
            token.attrSet("tabindex", "0")  # so that a tap or a click can enlarge it
            if folder is not None:
                image = base64.b64encode((folder / str(token.attrs["src"])).read_bytes()).decode()
                token.attrSet("src", f"data:image/png;base64,{image}")
        elif token.type == "link_open" and str(token.attrs["href"]).endswith("/REPORT.md"):
            token.attrSet("href", str(token.attrs["href"]).replace("REPORT.md", "report.html"))
        elif token.type == "strong_open" and inline[place + 1].content in _BADGES:
            token.attrSet("class", f"verdict {_BADGES[inline[place + 1].content]}")
