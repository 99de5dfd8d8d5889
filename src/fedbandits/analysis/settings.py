"""Split an experiment into settings. Methods are ranked and paired only within a setting.

A setting is all that a method faces and does not choose: the problem, with any condition such as
lying clients; the order of arrival; the network's loss and delay; a budget of communication; and
a demand for privacy.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from fedbandits.registry.catalog import ARRIVALS
from fedbandits.results.grouping import PROBLEM, groups
from fedbandits.results.naming import for_display, in_problem_order
from fedbandits.results.options import unnamed
from fedbandits.results.phrases import budget_words, comma_joined, describe, option_word, varying

# A method that has no value of one of these keys has no network, and so is there at every value.
_NETWORK = ("loss", "delay")
# A method that has no value of one of these keys meets it only if it never communicates.
_DEMANDS = ("budget", "privacy_epsilon", "privacy_delta")


class Setting(NamedTuple):
    """The cells that faced the same problem, arrival, network, budget and demand for privacy."""

    title: str  # tells it from the experiment's other settings
    cells: pd.DataFrame  # those that may be ranked
    over_budget: pd.DataFrame  # those that could not meet the budget


def settings_of(cells: pd.DataFrame, alike: Sequence[str] = ()) -> list[Setting]:
    """Split an experiment's cells into settings, within which methods can be fairly compared.

    The cells of a setting share the problem, arrival, network, budget and privacy, and the columns
    `alike`. A cell may be in several: one that never communicates meets every budget.
    """
    keys = [*varying(cells, ["arrival"]), *constraints_of(cells), *varying(cells, alike)]
    problems = list(problems_of(cells))
    needs_problem = len(problems) > 1 or not keys
    # Each group of cells, after the words of its title. Each key splits the groups further.
    found = [([title] if needs_problem else [], problem) for title, problem in problems]
    for key in keys:
        found = [
            ([*words, word], subset)
            for words, group in found
            for word, subset in _at_each_value(group, key)
        ]
    return [
        Setting(comma_joined(*words), within_budget(group), group[group["over_budget"]])
        for words, group in found
    ]


def constraints_of(cells: pd.DataFrame) -> list[str]:
    """The keys of the network, budget and privacy that split these cells into settings.

    A budget always counts. The others count only if they have several values.
    """
    numeric = cells.select_dtypes("number")
    communicates = cells["exchanges_mean"] > 0
    keys = [key for key in _NETWORK if key in numeric and cells[key].nunique() > 1]
    if has_budget(cells):
        keys.append("budget")
    if "privacy_epsilon" in numeric:
        is_private = cells["privacy_epsilon"].notna()
        if cells.loc[communicates | is_private, "privacy_epsilon"].nunique(dropna=False) > 1:
            keys.append("privacy_epsilon")
        if "privacy_delta" in numeric and cells.loc[is_private, "privacy_delta"].nunique() > 1:
            keys.append("privacy_delta")
    return keys


def without_constraints(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells with the budget, network and privacy keys taken out of their methods' labels.

    Only keys that split the cells into settings go, since each setting's title gives those.
    """
    return unnamed(cells, *constraints_of(cells))


def has_budget(cells: pd.DataFrame) -> bool:
    """Whether the study gave any of these cells a budget of communication.

    It looks for the unit, since the column `budget` may instead hold a plugin's parameter.
    """
    return bool(cells["budget_unit"].notna().any())


def within_budget(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells without those that could not meet their budget."""
    return cells[~cells["over_budget"]]


def _at_each_value(cells: pd.DataFrame, key: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Split the cells by a key: yield each value in words, with the cells that played at it.

    A cell with no loss or delay has no network, and so joins every value of those. A cell with no
    budget or privacy joins every value only if it never communicates; otherwise it is in a last
    group.
    """
    if key not in (*_NETWORK, *_DEMANDS):
        subsets = sorted(groups(cells, [key]), key=lambda subset: _place(subset[key].iloc[0]))
        for subset in subsets:
            yield describe(subset.iloc[0], [key]), subset
        return
    # A `budget` without a unit is a plugin's parameter, and no limit on communication.
    values = cells[key].where(cells["budget_unit"].notna()) if key == "budget" else cells[key]
    is_blank = values.isna()
    fits_all = is_blank if key in _NETWORK else is_blank & cells["exchanges_mean"].eq(0)
    for value in sorted(values.dropna().unique()):
        has_value = values.eq(value)
        words = budget_words(cells[has_value]) if key == "budget" else option_word(key, value)
        yield words, cells[has_value | fits_all]
    if is_blank.all() or (is_blank & ~fits_all).any():
        yield {"budget": "no budget", "privacy_epsilon": "no privacy"}.get(key, ""), cells[is_blank]


def _place(value: Any) -> int:
    """A sort key that puts the built-in arrivals in their declared order, and all else last."""
    return list(ARRIVALS).index(value) if value in ARRIVALS else len(ARRIVALS)


def problems_of(
    cells: pd.DataFrame, keys: Sequence[str] = PROBLEM
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Split the cells into problems, each with a title that tells it from the others.

    The cells of a problem agree in the columns `keys`. Figures draw a panel for each.
    """
    differing = fewest_that_identify(cells, keys)
    # For each environment or data set (`task`), the options that its title should show.
    shown = for_display(cells).drop_duplicates("task").set_index("task")["task_options"]
    for problem in groups(in_problem_order(cells, list(keys)), keys):
        first = {**problem.iloc[0], "task_options": shown[problem["task"].iloc[0]]}
        yield describe(first, differing or keys[:1]), problem


def fewest_that_identify(cells: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """The columns among `keys` that a title needs in order to tell these cells' problems apart.

    A column is dropped if it is constant, or if the columns before it determine its value.
    """
    kept: list[str] = []
    count = 1
    for key in varying(cells, keys):
        count_with_key = len(cells[[*kept, key]].drop_duplicates())
        if count_with_key > count:
            kept.append(key)
            count = count_with_key
    return kept
