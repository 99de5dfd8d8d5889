"""One colour and marker for each algorithm and arrival pattern, in every figure.

The colours are Okabe and Ito's and Paul Tol's, chosen for colour-blind readers; markers and dashes
repeat the distinction for print.
"""

import zlib
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex, to_rgb

from fedbandits.analysis.labels import describe, shared_noise_scale, varying
from fedbandits.analysis.tables import groups

ALGORITHMS = {
    "async_fedsuplinucb": ("Async FedSupLinUCB", "#0072B2", "o"),
    "sync_fedsuplinucb": ("Sync FedSupLinUCB", "#D55E00", "s"),
    "fedlinucb": ("FedLinUCB", "#009E73", "^"),
    "dislinucb": ("DisLinUCB", "#E69F00", "v"),
    "async_linucb": ("Async-LinUCB", "#CC79A7", "D"),
    "linucb": ("LinUCB (central)", "#000000", "*"),
    "suplinucb": ("SupLinUCB (central)", "#882255", "P"),
    "independent": ("Independent clients", "#999933", "X"),
    "random": ("Random play", "#777777", "H"),
}
ARRIVALS: dict[str, tuple[str, str, Any]] = {
    "random": ("#332288", "o", "-"),
    "round_robin": ("#56B4E9", "<", "--"),
    "click_leave": ("#117733", ">", ":"),
    "uniform": ("#AA4499", "p", "-."),
    "zipf": ("#DDCC77", "h", (0, (5, 1, 1, 1, 1, 1))),
    "recorded": ("#44AA99", "d", "-"),
}
_USERS = [("#6A3D9A", "p"), ("#EE3377", "h"), ("#33BBEE", "d"), ("#663333", "8")]
_EXTENSIONS = {"guided": ("--", "none"), "triggering": (":", "left")}
_VARIANTS = [("-", "full"), ("-.", "top"), ((0, (6, 2)), "right"), ((0, (1, 3)), "bottom")]


def method_name(method: str) -> str:
    algorithm, _, options = method.partition(" ")
    name = ALGORITHMS[algorithm][0] if algorithm in ALGORITHMS else algorithm
    return f"{name}, {options}" if options else name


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
        self.users = _users_styles(sorted(set(cells["algorithm"]) - set(ALGORITHMS)))
        self.unsaid = shared_noise_scale(cells)
        self.variants: dict[tuple[str, str], list[str]] = {}

    def lines(self, cells: pd.DataFrame) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
        """The cells of each line, with its style, in a fixed order."""
        rank = {name: place for place, name in enumerate(ALGORITHMS)}
        ranked = cells.assign(rank=cells["algorithm"].map(rank).fillna(len(rank)))
        ranked = ranked.assign(option_count=cells["method"].str.count(" "))
        ranked = ranked.sort_values(["rank", "option_count", *self.keys], kind="stable")
        return [(line, self.style(line.iloc[0])) for line in groups(ranked, self.keys)]

    def style(self, cell: Any) -> dict[str, Any]:
        algorithm, method, telling = cell["algorithm"], cell["method"], self.telling[cell["method"]]
        colour, marker = self.users.get(algorithm) or ALGORITHMS[algorithm][1:]
        name = method_name(" ".join(word for word in method.split() if word != self.unsaid))
        label = ", ".join(filter(None, [name, describe(cell, telling)]))
        extension = next((word for word in _EXTENSIONS if word in method.split()), "")
        arrival = cell["arrival"] if "arrival" in telling else ""
        seen = self.variants.setdefault((algorithm, extension + arrival), [])
        if label not in seen:
            seen.append(label)
        variant = seen.index(label)
        dashes, fill = _VARIANTS[variant % len(_VARIANTS)]
        if extension:
            dashes, fill = _EXTENSIONS[extension]
        if arrival:
            dashes = ARRIVALS[arrival][2]
            if method in self.coloured_by_arrival:
                colour, marker = ARRIVALS[arrival][:2]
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
