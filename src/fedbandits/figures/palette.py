"""One colour and marker for each algorithm and arrival pattern, in every figure.

The colours are Okabe and Ito's and Paul Tol's, chosen for colour-blind readers; markers and dashes
repeat the distinction for print.
"""

import itertools
import math
import zlib
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex, to_rgb

from fedbandits.analysis.grouping import groups
from fedbandits.analysis.labels import named_in, option_counts
from fedbandits.analysis.phrases import describe, method_name, shared_options, varying
from fedbandits.study.catalog import ALGORITHMS, ARRIVALS
from fedbandits.study.vocabulary import KEYS

_USERS = [("#6A3D9A", "p"), ("#EE3377", "h"), ("#33BBEE", "<"), ("#AA3311", "8")]
_SPARE = "#332288 #EE7733 #009988 #CC3311 #33BBEE #EE3377 #999933 #882255 #117733 #000000".split()  # noqa: SIM905
_DASHES = ["-", "-.", (0, (6, 2)), (0, (1, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (3, 3))]
_FILLS = ["full", "top", "right", "none", "bottom", "left"]
_MARKERS = "osD^vPX*"
_MOST_SHADES = 3  # of one hue that can be told apart


class Palette:
    """Styles for the lines of one figure, which differ in method and in the columns `keys`."""

    def __init__(self, cells: pd.DataFrame, keys: tuple[str, ...] = ("arrival",)) -> None:
        self.keys = ["method", *keys]
        self.telling: dict[str, list[str]] = {method: [] for method in cells["method"].unique()}
        for own in groups(cells, ["method", "task"]):
            known = self.telling[own["method"].iloc[0]]
            known += [key for key in varying(own, keys) if key not in known]
        swept = [method for method, differing in self.telling.items() if "arrival" in differing]
        self.coloured_by_arrival = swept if len(swept) == 1 else []
        self.marks = {
            name: (vars(each)["colour"], getattr(each, "marker", "o"))
            for name, each in ALGORITHMS.items()
            if "colour" in vars(each)
        }
        self.marks |= _users_styles(sorted(set(cells["algorithm"]) - set(self.marks)))
        self.unsaid = shared_options(cells)

        # Lines that only their variant tells apart: those of one algorithm, look and arrival.
        families: dict[Any, dict[str, Any]] = {}
        for line in self._lines(cells):
            first = line.iloc[0]
            families.setdefault(self._family(first), {}).setdefault(self.label(first), first)
        self.used = [self.marks[algorithm][0] for algorithm, _, _ in families]
        self.styles = {
            label: self._style(first, variant, len(family)) | {"label": label}
            for family in families.values()
            for variant, (label, first) in enumerate(family.items())
        }

    def lines(self, cells: pd.DataFrame) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
        """The cells of each line, with its style, in a fixed order."""
        return [(line, dict(self.styles[self.label(line.iloc[0])])) for line in self._lines(cells)]

    def label(self, cell: Any) -> str:
        words = method_name(cell, self.unsaid), describe(cell, self.telling[cell["method"]])
        return ", ".join(filter(None, words))

    def _lines(self, cells: pd.DataFrame) -> list[pd.DataFrame]:
        rank = {name: place for place, name in enumerate(ALGORITHMS)}
        firsts = cells.drop_duplicates("method").to_dict("records")
        in_order = sorted(firsts, key=_by_options)
        places = {
            "_rank": cells["algorithm"].map(rank).fillna(len(rank)),
            "_options": option_counts(cells),
            "_place": cells["method"].map({row["method"]: n for n, row in enumerate(in_order)}),
        }
        ranked = cells.assign(**places).sort_values([*places, *self.keys], kind="stable")
        return list(groups(ranked, self.keys))

    def _family(self, cell: Any) -> tuple[str, Any, str]:
        looks = [KEYS[key].looks.get(cell[key]) for key in named_in(cell) if key in KEYS]
        arrival = cell["arrival"] if "arrival" in self.telling[cell["method"]] else ""
        return cell["algorithm"], next(filter(None, looks), None), arrival

    def _style(self, cell: Any, variant: int, variants: int) -> dict[str, Any]:
        algorithm, look, arrival = self._family(cell)
        colour, marker = self.marks[algorithm]
        dashes, fill = _DASHES[variant % len(_DASHES)], _FILLS[variant % len(_FILLS)]
        if look:
            dashes, fill = look
        if arrival:
            dashes = ARRIVALS[arrival].dashes
            if cell["method"] in self.coloured_by_arrival:
                colour, marker = ARRIVALS[arrival].colour, ARRIVALS[arrival].marker
        if variants <= _MOST_SHADES:
            colour = _shade(colour, variant)
        elif variant:
            colour = max(
                _SPARE, key=lambda spare: min(_distance(spare, each) for each in self.used)
            )
            self.used.append(colour)
            marker = _MARKERS.replace(marker, "")[(variant - 1) % (len(_MARKERS) - 1)]
        return {"color": colour, "marker": marker, "linestyle": dashes, "fillstyle": fill}


def _by_options(cell: Any) -> list[Any]:
    """So that width=2 comes before width=10."""
    values = [(key, cell[key]) for key in named_in(cell)]
    keyed = [(k, 0, str(v)) if isinstance(v, str) else (k, v, "") for k, v in values]
    return [cell["algorithm"], keyed, cell["method"]]


def _shade(colour: str, variant: int) -> str:
    """Itself, then lighter, then darker."""
    towards, amount = [(0, 0), (1, 0.4), (0, 0.45)][variant]
    if variant == 2 and max(to_rgb(colour)) < 0.3:
        towards, amount = 1, 0.65
    red, green, blue = (part + (towards - part) * amount for part in to_rgb(colour))
    return to_hex((red, green, blue))


def _distance(first: str, second: str) -> float:
    return math.dist(to_rgb(first), to_rgb(second))


def _users_styles(names: list[str]) -> dict[str, tuple[str, str]]:
    """Chosen by name, so that an algorithm keeps its style from figure to figure."""
    styles: dict[str, tuple[str, str]] = {}
    more = zip(itertools.cycle(_SPARE), itertools.cycle(_MARKERS))
    for name in names:
        start = zlib.crc32(name.encode()) % len(_USERS)
        order = itertools.chain(_USERS[start:], _USERS[:start], itertools.islice(more, 1))
        styles[name] = next((each for each in order if each not in styles.values()), _USERS[start])
    return styles
