"""Put any text into Markdown so that it stays text."""

import re
from collections.abc import Iterable
from typing import Any

# An underscore inside a word is harmless, and names are easier to read without a backslash.
_SPECIAL = re.compile(
    r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )|^---|(?<=^\d)[.)](?= )"
)


class Markdown(str):
    """Text that is already Markdown."""


def escaped(value: Any) -> str:
    if isinstance(value, Markdown):
        return value
    return _SPECIAL.sub(r"\\\g<0>", " ".join(str(value).split()))


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Markdown:
    lines = [[escaped(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return Markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
