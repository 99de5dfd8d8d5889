"""Labels in which the user has asked that `$...$` be mathematics."""

import re
import textwrap

from matplotlib.mathtext import MathTextParser

from fedbandits.errors import InputError

_FORMULA = re.compile(r"((?<!\\)\$.+?(?<!\\)\$)")


def pieces(text: str) -> list[str]:
    """Plain text and formulas in turn, starting with plain text. Formulas keep their `$`."""
    return _FORMULA.split(text)


def check_mathematics(place: str, text: str) -> None:
    """Raise `InputError`, naming `place`, unless Matplotlib can read the text's formulas."""
    # The even pieces are the text outside formulas, where any `$` must be escaped.
    if re.search(r"(?<!\\)\$", "".join(pieces(text)[::2])):
        raise InputError(
            rf"{place}: {text!r} has a $ with no partner; write \$ for the sign itself"
        )
    try:
        MathTextParser("path").parse(text)
    except ValueError as error:
        # Matplotlib's last line reads `SomeError: cause, found ...`. Keep just the cause.
        cause = str(error).strip().splitlines()[-1].partition(": ")[2].partition(", found")[0]
        raise InputError(f"{place}: cannot read the mathematics in {text}: {cause}") from None


def wrapped(text: str, width: int, math: bool) -> str:
    """The text in lines of at most `width` characters. With `math`, no formula is broken."""
    if not (math and _FORMULA.search(text)):
        return textwrap.fill(text, width)
    joined = _FORMULA.sub(lambda formula: formula[0].replace(" ", "\0"), text)
    lines = textwrap.fill(joined, width, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")
