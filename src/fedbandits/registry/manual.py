"""The components and keys in words, for `fedbandits list` and for the tables in the docs."""

import re
from collections.abc import Iterator

from fedbandits import plugins
from fedbandits.declarations.key import Key
from fedbandits.errors import InputError
from fedbandits.registry import catalog
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.keys import DECLARATIONS, GENERAL, KEYS

Row = tuple[str, str, str]
_MARKED_TABLE = re.compile(r"(<!-- table of (\w+) -->\n)(?:\|.*\n)*")


def components(kind: str, installed: bool = True) -> Iterator[Row]:
    """Yield the name, summary and options of each component of this kind.

    With `installed`, those that other packages offer as entry points are listed too.
    """
    names = [*catalog.BUILT_IN.get(kind, ()), *(plugins.installed(kind) if installed else ())]
    for name in dict.fromkeys(names):
        try:
            component = catalog.find(kind, name)
            keys = algorithm_spec(name, {}).keys if kind == "algorithm" else component.keys
        except InputError as error:
            yield name, str(error), ""
            continue
        options = [f"`{key.name}`" for key in keys if key.name not in component.parameters]
        options += [f"`{key}={value!r}`" for key, value in component.parameters.items()]
        yield name, component.summary, ", ".join(options)


def every_key() -> Iterator[Row]:
    """Yield a row of the manual for each key: its name, its defaults, and its meaning.

    The meaning begins with the components that take the key, unless it is a general one.
    """
    for name, declared in DECLARATIONS.items():
        defaults = "; ".join(dict.fromkeys(map(_default_of, declared)))
        taken_by = "" if KEYS[name] in GENERAL else ", ".join(_components_taking(name))
        yield name, defaults, f"{taken_by}{': ' if taken_by else ''}{KEYS[name].described}"


def _default_of(key: Key) -> str:
    """A key's default, as text for the manual."""
    if key.default_in_words or key.default is None:
        return key.default_in_words or "none"
    return f"`{key.default}`" if isinstance(key.default, str) else f"{key.default:g}"


def _components_taking(name: str) -> Iterator[str]:
    """The names, in backticks, of the built-in components that take the key of this name."""
    for kind in ("environment", "arrival", "protocol", "rule"):
        for component in catalog.BUILT_IN[kind]:
            if any(key.name == name for key in catalog.built_in_ref(kind, component).keys):
                yield f"`{component}`"


def with_fresh_tables(page: str) -> str:
    """Rewrite the table after each mark in the page, such as `<!-- table of keys -->`."""

    def table(mark: re.Match[str]) -> str:
        """The matched comment, followed by an up-to-date Markdown table of what it names."""
        comment, subject = mark.groups()
        if subject == "keys":
            header = ("key", "default", "meaning")
            rows = every_key()
        else:
            kind = subject.removesuffix("s")
            header = (kind, "is", "takes")
            rows = components(kind, installed=False)
        lines = [" | ".join(header), " | ".join(["---"] * 3)]
        lines += [" | ".join([f"`{name}`", *rest]) for name, *rest in rows]
        return comment + "".join(f"| {line} |\n" for line in lines)

    return _MARKED_TABLE.sub(table, page)
