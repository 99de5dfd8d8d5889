"""Save a figure as PDF and PNG, with the same bytes each time, and show it in a notebook."""

import io
from pathlib import Path
from typing import Any

from IPython import display
from matplotlib import style
from matplotlib.figure import Figure
from PIL import Image

from fedbandits.figures.canvas import STYLE
from fedbandits.files import write_whole

_DOTS_PER_INCH = 160


def show(figure: Figure, output: str | None = None) -> Any:
    """The figure as an image for a notebook. With `output`, also written to `output`.pdf/.png."""
    pdf, raw, png = io.BytesIO(), io.BytesIO(), io.BytesIO()
    with style.context(["default", STYLE]):
        figure.savefig(raw, format="png", dpi=_DOTS_PER_INCH, pil_kwargs={"compress_level": 0})
        if output:
            figure.set_layout_engine("none")  # the layout is done, and is slow to repeat
            stable = {"CreationDate": None, "Creator": None, "Producer": None}
            figure.savefig(pdf, format="pdf", dpi=_DOTS_PER_INCH, metadata=stable)
    # A palette makes the file a third of the size, and plots have few colours.
    image = Image.open(raw).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png, "png")
    if output:
        write_whole(Path(f"{output}.pdf"), pdf.getvalue())
        write_whole(Path(f"{output}.png"), png.getvalue())
    return display.Image(png.getvalue(), width=900)  # type: ignore[no-untyped-call]
