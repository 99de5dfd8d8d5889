"""Put any text into LaTeX so that it stays text, and pdflatex compiles it with no package."""

import re
import unicodedata
import warnings

from fedbandits.figures.mathematics import pieces

_TEXT = {character: f"\\{character}" for character in "&%$#_{}"}
_TEXT |= {character: f"{{{character}}}" for character in "[]*"}  # after \\ they would be options
_TEXT |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
# The letters and marks that LaTeX reads from UTF-8 in its default fonts.
_KNOWN = "ßæÆœŒøØłŁı¡¿§¶†‡…–—‘’“”©®™£€"  # noqa: RUF001
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_GREEK = r"""
    \alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi
    \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega
"""
_CAPITAL_GREEK = r"""
    A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma \Sigma T \Upsilon \Phi X \Psi
    \Omega
"""
_SYMBOLS = r"""
    ϵ \epsilon  ϑ \vartheta  ϕ \phi  ϱ \varrho  µ \mu  ∆ \Delta  ℓ \ell  − -  × \times  · \cdot
    ⋅ \cdot  ± \pm  ÷ \div  ≥ \geq  ≤ \leq  ≠ \neq  ≈ \approx  ∼ \sim  ≡ \equiv  ≪ \ll  ≫ \gg
    ∝ \propto  ∞ \infty  √ \surd  ∑ \sum  ∏ \prod  ∂ \partial  ∇ \nabla  ∈ \in  ⊂ \subset  ∪ \cup
    ∩ \cap  ∅ \emptyset  → \rightarrow  ← \leftarrow  ↔ \leftrightarrow  ↑ \uparrow  ↓ \downarrow
    ⇒ \Rightarrow  ‖ \|  ′ \prime  ° {}^\circ  • \bullet  ∗ \ast  ⋆ \star  ★ \star  ⊤ \top  ✓ \surd
""".split()  # noqa: RUF001, SIM905
_MATH = dict(zip(_SYMBOLS[::2], _SYMBOLS[1::2], strict=True))
_MATH |= {chr(0x3B1 + place): name for place, name in enumerate(_GREEK.split())}
_MATH |= {chr(0x391 + place): name for place, name in enumerate(_CAPITAL_GREEK.split())}
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def as_latex(text: str, math: bool = False) -> str:
    """The text for LaTeX. With `math`, what stands between `$` signs stays mathematics."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not math:
        return _plain(text)
    # The pieces are plain text and formulas in turn, so the odd ones are formulas.
    return "".join(
        _formula(piece) if place % 2 else _plain(piece.replace(r"\$", "$"))
        for place, piece in enumerate(pieces(text))
    )


def _plain(text: str) -> str:
    """The text with each character escaped, and no two dashes or quotes joined into one."""
    # LaTeX joins `--` into one dash and `''` into one quote, unless `{}` stands between them.
    return re.sub(r"([-'])(?=\1)", r"\1{}", "".join(map(_character, text)))


def _formula(text: str) -> str:
    """A formula as written, with `%`, `&`, `#` and characters beyond ASCII made safe."""
    text = re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", text)
    return "".join(each if each.isascii() else rf"\mbox{{{_character(each)}}}" for each in text)


def _character(character: str) -> str:
    """LaTeX that prints one character. One that pdflatex lacks becomes its code, with a warning."""
    if " " <= character <= "~" or character in _KNOWN:
        return _TEXT.get(character, character)
    if character in _MATH:
        return f"${_MATH[character]}$"
    if character in _ACCENTS:  # one that no letter was composed with
        return rf"\{_ACCENTS[character]}{{}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if marks and letter.isascii() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            letter = rf"\{_ACCENTS[mark]}{{{letter}}}"
        return letter
    if (simpler := unicodedata.normalize("NFKC", character)) != character:
        script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")
        return f"{script}{{{''.join(map(_character, simpler))}}}"
    code = f"U+{ord(character):04X}"
    warnings.warn(f"pdflatex has no {character}, so the table has [{code}] for it", stacklevel=2)
    return f"{{[{code}]}}"
