"""Split an experiment into the settings in which its methods compete, and name those in words."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from fedbandits.analysis.comparisons import comparison_groups
from fedbandits.declarations.protocol import NETWORK
from fedbandits.results.options import unnamed
from fedbandits.results.phrases import exact, listed, option_word
from fedbandits.results.series import client_sweeps, problem_keys


class Setting(NamedTuple):
    title: str
    cells: pd.DataFrame

    @property
    def place(self) -> str:
        """Such as `on sphere`, `on drifting with rank 5`, or `with random arrival`."""
        cell = self.cells.iloc[0]
        start, _, rest = self.title.partition(", ")
        if start not in (cell["environment"], cell["data"]):
            return f"with {self.title}"
        return f"on {start} with {rest}" if rest else f"on {start}"


def settings_of(cells: pd.DataFrame, swept: str | None, alike: Sequence[str] = ()) -> list[Setting]:
    """Cells with the same problem, arrival and network, apart from the key that is `swept`.

    They also agree in the keys `alike`. Loss and delay are suffered and not chosen, so a perfect
    network must not win for all.
    """
    found = []
    if swept == "clients" and cells["horizon"].nunique() > 1:
        found = list(client_sweeps(cells))
    if not found or {cell for _, each in found for cell in each["cell"]} != set(cells["cell"]):
        found = list(comparison_groups(cells, keys=problem_keys(cells, swept)))
    settings = [Setting(title, each) for title, each in found]
    for key in [*alike, *(key.name for key in NETWORK if key.name != swept)]:
        settings = [part for setting in settings for part in _split(setting, key)]
    return settings


def _split(setting: Setting, key: str) -> Iterator[Setting]:
    if setting.cells[key].nunique() < 2:
        yield setting
        return
    for value, cells in at_each_value(unnamed(setting.cells, key), key):
        yield Setting(f"{setting.title}, {option_word(key, value)}", cells)


def at_each_value(cells: pd.DataFrame, key: str) -> list[tuple[float, pd.DataFrame]]:
    """In rising order. A cell that does not take the key is there at every value."""
    values = sorted(cells[key].dropna().unique().tolist())
    return [(value, cells[cells[key].eq(value) | cells[key].isna()]) for value in values]


def among_values(chosen: Sequence[float], values: Sequence[float], is_doubt: bool = False) -> str:
    """Such as `at 0`, `from 0.1 to 1` or `throughout`. A doubt is worded with a negative."""
    if len(chosen) == len(values):
        return "at any value" if is_doubt else "throughout"
    stretches, singles = [], []
    for is_chosen, run in itertools.groupby(values, chosen.__contains__):
        words = [exact(value) for value in run]
        if is_chosen and len(words) > 2:
            stretches.append(f"from {words[0]} to {words[-1]}")
        elif is_chosen:
            singles += words
    return listed([*([f"at {listed(singles)}"] if singles else []), *stretches])


def among_settings(
    chosen: Sequence[Setting], settings: Sequence[Setting], means: Sequence[str] = ()
) -> str:
    """Such as `on sphere (22.4) and hard (6.26)`. If there is one setting, it is not named."""
    notes = [f" ({mean})" for mean in means] or [""] * len(chosen)
    if len(settings) == 1:
        return notes[0].strip()
    first, *others = (setting.place + note for setting, note in zip(chosen, notes, strict=True))
    if any("," in setting.title for setting in chosen):
        return listed([first, *others])
    preposition = first.partition(" ")[0]
    return listed([first, *(place.removeprefix(f"{preposition} ") for place in others)])
