"""One colour and marker for each algorithm and arrival pattern, in every figure.

The colours are Okabe and Ito's and Paul Tol's, chosen for colour-blind readers; markers and dashes
repeat the distinction for print.
"""

import itertools
import math
import zlib
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.colors import to_hex, to_rgb

from fedbandits.analysis.settings import within_budget
from fedbandits.declarations.key import Look
from fedbandits.registry.catalog import ALGORITHMS, ARRIVALS
from fedbandits.registry.keys import KEYS
from fedbandits.results.grouping import groups
from fedbandits.results.naming import method_names, method_places, users_parts
from fedbandits.results.options import has_look, options_of
from fedbandits.results.phrases import comma_joined, describe, varying

Style = dict[str, Any]

PROMINENT: Style = {"linewidth": 2.2, "zorder": 3}
_USERS = [("#6A3D9A", "p"), ("#EE3377", "h"), ("#BB00BB", "<"), ("#AA3311", "8")]
_SPARE = "#332288 #EE7733 #009988 #CC3311 #33BBEE #EE3377 #999933 #882255 #117733 #000000".split()  # noqa: SIM905
_DASHES = ["-", "-.", (0, (6, 2)), (0, (1, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (3, 3))]
_FILLS = ["full", "top", "right", "none", "bottom", "left"]
_MARKERS = "osD^vPX*"
_MOST_SHADES = 3  # of one hue that can be told apart


class _Family(NamedTuple):
    """The lines of one family differ only in their shade and dashes."""

    owner: str  # whose colour it has: a built-in algorithm, or a user's classes
    look: Look | None
    arrival: str


class Palette:
    """Styles for the lines of one figure, which differ in method and in the columns `keys`."""

    def __init__(self, cells: pd.DataFrame, keys: tuple[str, ...] = ("arrival",)) -> None:
        """Choose a style for every line. A method has a line for each value of the columns `keys`.

        An "owner" is the algorithm or class whose colour a method takes. The column `pick` has a
        method's place in the user's list.

        Lines of one algorithm (or user's class) share a colour, and differ in shade and dashes.
        """
        cells = _with_picks(cells)
        self.keys = ["pick", "method", *keys]
        self.names = method_names(cells)
        self.places = dict(zip(cells["method"], method_places(cells), strict=True))
        self.differing = _keys_that_differ(cells, keys)
        # If only one method is split by arrival, its lines take the arrivals' own colours.
        swept = [method for method, named in self.differing.items() if "arrival" in named]
        self.coloured_by_arrival = swept if len(swept) == 1 else []
        self.owners = _owners(cells)
        # The colour and marker of each owner.
        self.symbols = {
            name: (vars(each)["colour"], getattr(each, "marker", "o"))
            for name, each in ALGORITHMS.items()
            if "colour" in vars(each)
        }
        self.symbols |= _users_symbols(sorted(set(self.owners.values()) - set(self.symbols)))

        families: dict[_Family, dict[Any, Any]] = {}
        for line in self._lines(cells):
            first = line.iloc[0]
            families.setdefault(self._family(first), {}).setdefault(self._identity(first), first)
        self.used = [self.symbols[family.owner][0] for family in families]
        self.styles = {
            identity: self._style(first, variant, len(family))
            for family in families.values()
            for variant, (identity, first) in enumerate(family.items())
        }

    def lines(self, cells: pd.DataFrame) -> list[tuple[pd.DataFrame, Style]]:
        """The cells of each line, with its style, in a fixed order.

        Cells that could not meet their budget are left out, so that no figure draws them.
        """
        lines = self._lines(_with_picks(within_budget(cells)))
        return [(line, dict(self.styles[self._identity(line.iloc[0])])) for line in lines]

    def is_users(self, cell: Any) -> bool:
        """Whether the cell's method uses a plugin, and so has no built-in algorithm's colour."""
        return self.owners[cell["method"]] not in ALGORITHMS

    def _identity(self, cell: Any) -> tuple[str, ...]:
        """The values that tell this cell's line from every other, as a key for its style.

        They are its place in the user's list of methods (`pick`), its method, and any key that
        splits that method into several lines.
        """
        return tuple(str(cell[key]) for key in ("pick", "method", *self.differing[cell["method"]]))

    def _lines(self, cells: pd.DataFrame) -> list[pd.DataFrame]:
        """The cells of each line, in the legend's order."""
        ranked = cells.assign(_place=cells["method"].map(self.places))
        # The user's order (`pick`) comes first, then the usual order of methods, then other keys.
        _, _, *other_keys = self.keys
        ranked = ranked.sort_values(["pick", "_place", *other_keys], kind="stable")
        return list(groups(ranked, self.keys))

    def _family(self, cell: Any) -> _Family:
        """What this cell's line shares with those that differ from it only in shade and dashes.

        That is whose colour it takes, any line style that a mode such as `guided` has, and its
        arrival if its method played several.
        """
        options = options_of(cell).items()
        looks = [KEYS[key].looks[value] for key, value in options if has_look(key, value)]
        arrival = cell["arrival"] if "arrival" in self.differing[cell["method"]] else ""
        return _Family(self.owners[cell["method"]], next(filter(None, looks), None), arrival)

    def _style(self, cell: Any, variant: int, variants: int) -> Style:
        """Matplotlib's arguments for a cell's line: its colour, marker, dashes and label.

        `variants` lines share its base colour, and it is number `variant` of them, from 0. A few
        get shades of that colour, and more get spare colours and markers.
        """
        owner, look, arrival = self._family(cell)
        colour, marker = self.symbols[owner]
        dashes = _DASHES[variant % len(_DASHES)]
        fill = _FILLS[variant % len(_FILLS)]
        if look:  # a named mode, such as `guided`, has its own dashes and fill
            dashes, fill = look
        if arrival:
            dashes = ARRIVALS[arrival].dashes
            if cell["method"] in self.coloured_by_arrival:
                colour, marker = ARRIVALS[arrival].colour, ARRIVALS[arrival].marker
        if variants <= _MOST_SHADES:
            colour = _shade(colour, variant)
        elif variant:
            colour = self._spare_colour()
        # Where dashes or shades cannot tell the lines apart, all but the first change marker.
        if variant and (look or variants > _MOST_SHADES):
            marker = _MARKERS.replace(marker, "")[(variant - 1) % (len(_MARKERS) - 1)]
        name = self.names[cell["pick"], cell["method"]]
        details = describe(cell, self.differing[cell["method"]])
        return {
            "color": cell.get("given_colour") or colour,
            "marker": marker,
            "linestyle": dashes,
            "fillstyle": fill,
            "label": comma_joined(name, details),
            **(PROMINENT if self.is_users(cell) else {}),
        }

    def _spare_colour(self) -> str:
        """The spare colour that is furthest from all the colours in use."""
        colour = max(_SPARE, key=lambda spare: min(_distance(spare, each) for each in self.used))
        self.used.append(colour)
        return colour


def _with_picks(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells, with default columns for the user's order and labels if those are missing.

    `pick` is a method's place in the user's list, and `given_label` is the user's name for it.
    """
    return cells if "given_label" in cells else cells.assign(pick=0, given_label="")


def _keys_that_differ(cells: pd.DataFrame, keys: tuple[str, ...]) -> dict[str, list[str]]:
    """For each method, those of `keys` that vary on one problem, and so split it into lines."""
    differing: dict[str, list[str]] = {method: [] for method in cells["method"].unique()}
    for rows in groups(cells, ["pick", "method", "task"]):
        known = differing[rows["method"].iloc[0]]
        known += [key for key in varying(rows, keys) if key not in known]
    return differing


def _owners(cells: pd.DataFrame) -> dict[str, str]:
    """For each method, the name that decides its colour: its algorithm, with any plugin classes.

    `users_parts` lists a method's plugin classes. One that several algorithms always have, such
    as a shared channel, is left out, so that they keep their usual colours.
    """
    methods = cells.drop_duplicates("method").to_dict("records")
    extended = [row for row in methods if users_parts(row)]
    plain = {row["algorithm"] for row in methods if not users_parts(row)}
    algorithms = {row["algorithm"] for row in extended}
    common: set[str] = set()
    # Classes count as common only if no algorithm that has them also plays without any.
    if len(algorithms) > 1 and not algorithms & plain:
        common = set.intersection(*(set(users_parts(row)) for row in extended))
    owners = {}
    for row in methods:
        classes = [part for part in users_parts(row) if part not in {*common, row["algorithm"]}]
        owners[row["method"]] = " ".join([row["algorithm"], *classes])
    return owners


def _shade(colour: str, variant: int) -> str:
    """The colour itself for variant 0, a darker one for 1, and a lighter one for 2."""
    black, white = 0, 1
    towards, amount = [(black, 0), (black, 0.45), (white, 0.35)][variant]
    if variant == 1 and max(to_rgb(colour)) < 0.45:  # too dark to darken
        towards, amount = white, 0.55
    red, green, blue = (part + (towards - part) * amount for part in to_rgb(colour))
    return to_hex((red, green, blue))


def _distance(first: str, second: str) -> float:
    """The distance between two colours in RGB."""
    return math.dist(to_rgb(first), to_rgb(second))


def _users_symbols(names: list[str]) -> dict[str, tuple[str, str]]:
    """A colour and marker for each name, by its hash, so that they stay from figure to figure."""
    symbols: dict[str, tuple[str, str]] = {}
    more = zip(itertools.cycle(_SPARE), itertools.cycle(_MARKERS))
    for name in names:
        start = zlib.crc32(name.encode()) % len(_USERS)
        # If the name's own symbol is taken, try the others in turn, and then a spare one.
        order = itertools.chain(_USERS[start:], _USERS[:start], itertools.islice(more, 1))
        symbols[name] = next(
            (each for each in order if each not in symbols.values()), _USERS[start]
        )
    return symbols
