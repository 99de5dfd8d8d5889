"""Sphinx's settings. The site loads nothing from the network, so it also works from a folder."""

import re
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert
from pygments.lexers import TextLexer
from sphinx.util.logging import getLogger

import fedbandits

project = "fedbandits"
release = fedbandits.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
]

myst_enable_extensions = ["deflist", "dollarmath", "html_image"]
myst_heading_anchors = 4

templates_path = [str(Path(__file__).with_name("templates"))]
autodoc_member_order = "groupwise"
autodoc_typehints = "signature"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
python_maximum_signature_line_length = 80
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"fedbandits {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_math_renderer = "mathml"

# Corrections to the converter's MathML, so that these signs are spaced as TeX spaces them.
SPACING = {
    r"<mi>(ln|log|exp)</mi>": r'<mo lspace="0.17em" rspace="0.17em">\1</mo>',
    r"<mo([^>]*>(&#x0002F;|&#x0007C;))": r'<mo lspace="0" rspace="0"\1',  # / and |
    r"<mi>(&#x02AAF;|&#x02AB0;)</mi>": r"<mo>\1</mo>",  # \preceq and \succeq
}


def write_mathml(translator, node):
    """Write a formula as MathML, which browsers draw without any script."""
    is_block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if is_block else "inline")
    if "\\" in mathml:  # the converter passes on a command that it does not know
        getLogger(__name__).warning("cannot draw the formula %s", node.astext(), location=node)
    for pattern, replacement in SPACING.items():
        mathml = re.sub(pattern, replacement, mathml)
    translator.body.append(f'<div class="formula">{mathml}</div>' if is_block else mathml)
    raise nodes.SkipNode


def convert_backticks(app, what, name, thing, options, lines):
    """Docstrings put code in single backticks. Make it code, and a link if it is a public name."""

    def as_rst(span):
        code, ending = span.groups()
        ending = ending and rf"\ {ending}"  # as in a plural
        target = re.sub(r"^(fb|fedbandits)\.", "", code)
        # Elsewhere a plain word such as `table` is more often a parameter than the function.
        is_meant = what == "module" or code != target or code[0].isupper()
        if is_meant and target.split(".")[0] in fedbandits.__all__:
            return f":py:obj:`{code} <fedbandits.{target}>`{ending}"
        return f"``{code}``{ending}"

    text = re.sub(r"(?<![`:])`([^`\s][^`]*)`(?!`)(\w*)", as_rst, "\n".join(lines))
    lines[:] = text.split("\n")


def skip_tuple_fields(app, what, name, thing, skip, options):
    """A named tuple's docstring describes its fields, so leave out Python's stock text for each."""
    return skip or str(thing.__doc__).startswith("Alias for field number")


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.add_lexer("csv", TextLexer)
    app.connect("autodoc-process-docstring", convert_backticks, priority=400)  # before napoleon
    app.connect("autodoc-skip-member", skip_tuple_fields)
