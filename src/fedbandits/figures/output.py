"""Save a figure, with the same bytes each time, and show it in a notebook."""

import io
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from PIL import Image

from fedbandits.errors import InputError, unknown
from fedbandits.figures.style import STYLE, blaming_style
from fedbandits.files import write_whole

_DOTS_PER_INCH = 160
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
}


def _rendered(figure: Figure, form: str, **options: Any) -> io.BytesIO:
    """The figure as a file of this form (pdf, svg or png), with no date or version in it."""
    content = io.BytesIO()
    with style.context(["default", STYLE]), blaming_style(getattr(figure, "user_parameters", {})):
        figure.savefig(content, format=form, metadata=_METADATA[form], **options)
    return content


def save(figure: Figure, path: str | Path) -> None:
    """Write the figure for print, as PDF, SVG or PNG by the path's suffix.

    A PDF has its fonts embedded as TrueType.
    """
    if (form := Path(path).suffix.lower().removeprefix(".")) not in _METADATA:
        raise InputError(f"{path}: {unknown('kind of file', form, _METADATA)}")
    write_whole(path, _rendered(figure, form, dpi=300).getvalue())


def show(figure: Figure, output: str | None = None) -> Any:
    """Show a figure in a notebook, and save it if asked.

    Parameters
    ----------
    figure : Figure
        Any figure.
    output : str, optional
        A path without a suffix. The figure is written there as .pdf and as .png.

    Returns
    -------
    IPython.display.Image
        What the notebook displays.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> show(Figure(figsize=(1, 1))).format
    'png'
    """
    from IPython import display

    raw = _rendered(figure, "png", dpi=_DOTS_PER_INCH, pil_kwargs={"compress_level": 0})
    # A palette makes the file several times smaller, and plots have few colours.
    image, png = Image.open(raw).convert("RGB"), io.BytesIO()
    image = image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    image.save(png, "png", optimize=True)
    if output:
        figure.set_layout_engine("none")  # the layout is done, and is slow to repeat
        write_whole(f"{output}.pdf", _rendered(figure, "pdf", dpi=_DOTS_PER_INCH).getvalue())
        write_whole(f"{output}.png", png.getvalue())
    return display.Image(png.getvalue(), width=min(900, int(image.width / 1.6)))  # type: ignore[no-untyped-call]
