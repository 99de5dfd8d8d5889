import re

from commands import ROOT

PACKAGE = ROOT / "src/fedbandits"


def test_imports_follow_the_order_in_the_architecture_page():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    order = re.findall(r"`(\w+)`", " ".join(rows))
    backwards = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not own.startswith("__"):
            imported = re.findall(r"from fedbandits(?:\.| import )([a-z]\w+)", path.read_text())
            backwards += [(path, name) for name in imported if order.index(name) > order.index(own)]
    assert backwards == []
