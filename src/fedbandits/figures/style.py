"""The fonts and sizes of every figure: the project's, with any style file of the user's on top."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style

from fedbandits.errors import InputError

Parameters = dict[Any, Any]  # some of Matplotlib's rcParams

STYLE: Parameters = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handlelength": 2.6,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",  # text stays text, which an editor can change
    "svg.hashsalt": "fedbandits",
    "text.parse_math": False,  # names come from users, and `$` must stay text
}
_FONT_SIZES = ("axes.titlesize", "legend.fontsize", "xtick.labelsize", "ytick.labelsize")
_USER_STYLE: ContextVar[Parameters | None] = ContextVar("user_style", default=None)


@contextmanager
def user_style(path: str | Path | None) -> Iterator[None]:
    """Figures drawn inside this block follow the `.mplstyle` file, if there is one."""
    token = _USER_STYLE.set(user_parameters() if path is None else _read(Path(path)))
    try:
        yield
    finally:
        _USER_STYLE.reset(token)


def _read(path: Path) -> Parameters:
    """The Matplotlib settings in a user's `.mplstyle` file. A bad or empty file is refused."""
    try:
        found = matplotlib.rc_params_from_file(path, fail_on_error=True, use_default_template=False)
    except OSError as error:
        raise InputError(f"style: cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"style: {path}: {error}") from None
    if not found:
        raise InputError(f"style: {path} sets nothing; a line looks like `font.size: 10`")
    return dict(found)


def user_parameters() -> Parameters:
    """What the user's style file sets, which is nothing outside `user_style`."""
    return _USER_STYLE.get() or {}


@contextmanager
def drawing_style(changes: Mapping[Any, Any] | None = None) -> Iterator[None]:
    """The project's style with `changes`, and the user's on top.

    If the user sets `font.size`, the sizes of titles, legends and ticks keep in step with it.
    """
    ours, theirs = STYLE | dict(changes or {}), user_parameters()
    factor = theirs.get("font.size", ours["font.size"]) / ours["font.size"]
    scaled = {key: factor * ours[key] for key in _FONT_SIZES if key in ours}
    with matplotlib.style.context(["default", ours | scaled | theirs]), blaming_style(theirs):
        yield


@contextmanager
def blaming_style(parameters: Parameters) -> Iterator[None]:
    """If a user's style sets any `parameters`, turn a failure to draw into an `InputError`.

    A style may need what the machine lacks, as `text.usetex` needs LaTeX.
    """
    try:
        yield
    except (RuntimeError, OSError, ValueError) as error:
        if not parameters or isinstance(error, InputError):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"style: cannot draw in this style: {cause}") from error


def font_size(points: float, usual: float = STYLE["font.size"]) -> float:
    """A size of so many points beside text of `usual` points, scaled to the current style."""
    return float(points * matplotlib.rcParams["font.size"] / usual)
