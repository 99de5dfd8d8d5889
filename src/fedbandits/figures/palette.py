"""One colour and marker for each algorithm and arrival pattern, in every figure.

The colours are Okabe and Ito's and Paul Tol's, chosen for colour-blind readers; markers and dashes
repeat the distinction for print.
"""

import zlib
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex, to_rgb

from fedbandits.analysis.grouping import groups
from fedbandits.analysis.labels import named_in, option_counts
from fedbandits.analysis.phrases import describe, shared_noise_scale, varying
from fedbandits.study.catalog import ALGORITHMS, ARRIVALS, RULES
from fedbandits.study.vocabulary import KEYS

_USERS = [("#6A3D9A", "p"), ("#EE3377", "h"), ("#33BBEE", "d"), ("#663333", "8")]
_VARIANTS = [("-", "full"), ("-.", "top"), ((0, (6, 2)), "right"), ((0, (1, 3)), "bottom")]


def algorithm_name(algorithm: str) -> str:
    declared = ALGORITHMS.get(algorithm) or RULES.get(algorithm)
    return getattr(declared, "label", "") or algorithm


def method_name(cell: Any, unsaid: str = "") -> str:
    options = " ".join(word for word in named_in(cell).values() if word != unsaid)
    return ", ".join(filter(None, [algorithm_name(cell["algorithm"]), options]))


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
        self.marks = {k: (v.colour, v.marker) for k, v in ALGORITHMS.items() if v.colour}
        self.marks |= _users_styles(sorted(set(cells["algorithm"]) - set(self.marks)))
        self.unsaid = shared_noise_scale(cells)
        self.variants: dict[Any, list[str]] = {}

    def lines(self, cells: pd.DataFrame) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
        """The cells of each line, with its style, in a fixed order."""
        rank = {name: place for place, name in enumerate(ALGORITHMS)}
        ranked = cells.assign(rank=cells["algorithm"].map(rank).fillna(len(rank)))
        ranked = ranked.assign(option_count=option_counts(cells))
        ranked = ranked.sort_values(["rank", "option_count", *self.keys], kind="stable")
        return [(line, self.style(line.iloc[0])) for line in groups(ranked, self.keys)]

    def style(self, cell: Any) -> dict[str, Any]:
        algorithm, method, telling = cell["algorithm"], cell["method"], self.telling[cell["method"]]
        colour, marker = self.marks[algorithm]
        label = ", ".join(filter(None, [method_name(cell, self.unsaid), describe(cell, telling)]))
        looks = [KEYS[key].looks.get(cell[key]) for key in named_in(cell) if key in KEYS]
        extension = next(filter(None, looks), None)
        arrival = cell["arrival"] if "arrival" in telling else ""
        seen = self.variants.setdefault((algorithm, extension, arrival), [])
        if label not in seen:
            seen.append(label)
        variant = seen.index(label)
        dashes, fill = _VARIANTS[variant % len(_VARIANTS)]
        if extension:
            dashes, fill = extension
        if arrival:
            dashes = ARRIVALS[arrival].dashes
            if method in self.coloured_by_arrival:
                colour, marker = ARRIVALS[arrival].colour, ARRIVALS[arrival].marker
        return {
            "label": label,
            "color": _lighter(colour, 1 - 0.6**variant),
            "marker": marker,
            "linestyle": dashes,
            "fillstyle": fill,
        }


def _lighter(colour: str, amount: float) -> str:
    red, green, blue = (part + (1 - part) * 0.8 * amount for part in to_rgb(colour))
    return to_hex((red, green, blue))


def _users_styles(names: list[str]) -> dict[str, tuple[str, str]]:
    """Chosen by name, so that an algorithm keeps its style from figure to figure."""
    styles: dict[str, tuple[str, str]] = {}
    for name in names:
        start = zlib.crc32(name.encode()) % len(_USERS)
        order = _USERS[start:] + _USERS[:start]
        styles[name] = next((each for each in order if each not in styles.values()), order[0])
    return styles
