"""Build the manual into site/. Any warning, such as a broken link, fails the build.

Sphinx reads a temporary copy of the repository's Markdown, laid out as the repository is, so the
same links work in both. The references are added to that copy from the code.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from references import with_references, with_terms
from sphinx.cmd.build import build_main

from fedbandits.study.manual import with_fresh_tables

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = ("README.md", "config/README.md", "docs/*.md", "paper_results/**/REPORT.md")
LINKED_FOLDERS = ("docs/pictures", "figures", "paper_results")
LINK_TO_CODE = re.compile(r"\]\(([^):#]+\.(?:py|yaml))\)")


def copy_page(page: Path, source: Path) -> None:
    """Copy a page into `source`. Each file of code that it links to becomes a page there too."""
    text = with_references(with_fresh_tables(page.read_text("utf-8")))
    if page.name == "glossary.md":
        text = with_terms(text)
    for link in LINK_TO_CODE.findall(text):
        code = (page.parent / link).resolve()
        name = code.relative_to(ROOT).as_posix()
        listing = f"````{code.suffix[1:]}\n{code.read_text('utf-8')}````"
        write(source / f"{name}.md", f"---\norphan: true\n---\n# `{name}`\n\n{listing}\n")
    write(source / page.relative_to(ROOT), LINK_TO_CODE.sub(r"](\1.md)", text))


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        for folder in LINKED_FOLDERS:
            shutil.copytree(ROOT / folder, source / folder)
        for pattern in PAGES:
            for page in ROOT.glob(pattern):
                copy_page(page, source)
        shutil.copy(HERE / "index.md", source)
        options = ["--quiet", "--fail-on-warning", f"--conf-dir={HERE}"]
        options += [f"--doctree-dir={scratch}/doctrees"]
        return build_main([*options, str(source), str(ROOT / "site")])


if __name__ == "__main__":
    sys.exit(main())
