"""Put any text into Markdown so that it stays text."""

import re
from collections.abc import Iterable
from typing import Any

_SPECIAL = re.compile(
    r"[\\`*\[\]<>|$&~#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word an underscore is harmless, and names have many
    r"|^[-+=](?!\d)"  # the start of a list or a rule
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


class Markdown(str):
    """Text that is already Markdown."""


def escaped(value: Any) -> str:
    """The value as one line of Markdown that shows it literally. `Markdown` is left as it is."""
    if isinstance(value, Markdown):
        return value
    text = _SPECIAL.sub(r"\\\g<0>", " ".join(str(value).split()))
    return _NUMBERED.sub(r"\1\\\2", text)


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Markdown:
    """A Markdown table, with every cell escaped."""
    lines = [[escaped(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return Markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
