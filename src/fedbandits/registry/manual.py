"""The components and keys in words, for `fedbandits list` and for the tables in the docs."""

import re
from collections.abc import Iterator
from pathlib import Path

from fedbandits import plugins
from fedbandits.declarations.key import Key
from fedbandits.errors import InputError
from fedbandits.files import write_whole
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.keys import DECLARATIONS, GENERAL, KEYS

Row = tuple[str, str, str]
_MARKED = re.compile(r"(<!-- table of (\w+) -->\n)(?:\|.*\n)*")


def components(kind: str, installed: bool = True) -> Iterator[Row]:
    """Each component's name, its summary, and the keys and parameters that it takes."""
    names = [*catalog.BUILT_IN.get(kind, ()), *(plugins.installed(kind) if installed else ())]
    for name in dict.fromkeys(names):
        try:
            part = catalog.find(kind, name)
            keys = algorithm_spec(name, {}).keys if kind == "algorithm" else part.keys
        except InputError as error:
            yield name, str(error), ""
            continue
        taken = [f"`{key.name}`" for key in keys if key.name not in part.parameters]
        taken += [f"`{key}={value!r}`" for key, value in part.parameters.items()]
        yield name, part.summary, ", ".join(taken)


def every_key() -> Iterator[Row]:
    """Each key's name, its default, and its meaning."""
    for name, declared in DECLARATIONS.items():
        defaults = "; ".join(dict.fromkeys(map(_default_of, declared)))
        takers = "" if KEYS[name] in GENERAL else ", ".join(_takers_of(name))
        yield name, defaults, f"{takers}{': ' if takers else ''}{KEYS[name].described}"


def _default_of(key: Key) -> str:
    if key.default_in_words or key.default is None:
        return key.default_in_words or "none"
    return f"`{key.default}`" if isinstance(key.default, str) else f"{key.default:g}"


def _takers_of(name: str) -> Iterator[str]:
    for kind in ("environment", "arrival", "protocol", "rule"):
        for each in catalog.BUILT_IN[kind]:
            if any(key.name == name for key in catalog.built_in_ref(kind, each).keys):
                yield f"`{each}`"


def with_fresh_tables(page: str) -> str:
    """Rewrite the table after each mark in the page, such as `<!-- table of keys -->`."""

    def table(mark: re.Match[str]) -> str:
        if mark[2] == "keys":
            header = ("key", "default", "meaning")
            rows = every_key()
        else:
            header = (mark[2][:-1], "is", "takes")
            rows = components(mark[2][:-1], installed=False)
        lines = [" | ".join(header), " | ".join(["---"] * 3)]
        lines += [" | ".join([f"`{name}`", *rest]) for name, *rest in rows]
        return mark[1] + "".join(f"| {line} |\n" for line in lines)

    return _MARKED.sub(table, page)


if __name__ == "__main__":
    for path in [*Path("docs").glob("*.md"), Path("config/README.md")]:
        write_whole(path, with_fresh_tables(path.read_text("utf-8")))
