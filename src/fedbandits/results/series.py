"""Find what an experiment sweeps, and make each method one series along it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.results.grouping import PROBLEM, groups
from fedbandits.results.options import (
    LABELS,
    is_variant,
    options_of,
    relabelled,
    unnamed,
)
from fedbandits.results.phrases import BLANKS, comma_joined, describe, number, varying
from fedbandits.study.selecting import TUNED

# These set how often a method communicates. No method has both.
RATES = ("threshold", "batches")
SIZES = ("clients", "horizon", "dim", "noise", "arms")
TASK_NAMES = ("environment", "data")


def along_rate(cells: pd.DataFrame) -> pd.DataFrame:
    """Sort the cells from the most communication to the least, to draw each method as one line.

    A threshold or a number of batches sets how often a method communicates. Labels never have a
    fixed threshold, and here `batches` is taken out of them too, unless it was tuned.
    """
    order = {"threshold": True}  # whether each is sorted rising
    if "batches" in cells and pd.api.types.is_numeric_dtype(cells["batches"]):
        is_tuned = cells["tuned_keys"].astype(str).str.contains(r"\bbatches\b")
        cells = pd.concat([unnamed(cells[~is_tuned], "batches"), cells[is_tuned]])
        order["batches"] = False
    return cells.sort_values(list(order), ascending=list(order.values()))


def swept_rates(cells: pd.DataFrame) -> list[str]:
    """Which of `threshold` and `batches` some method has several values of, on one problem."""
    by_series = along_rate(cells).groupby(["method", *PROBLEM], dropna=False)
    columns = {"threshold": "fixed_threshold", "batches": "batches"}
    return [
        rate
        for rate, column in columns.items()
        if column in cells and by_series[column].nunique(dropna=False).max() > 1
    ]


def swept_options(cells: pd.DataFrame) -> dict[str, int]:
    """The numeric options, such as `width`, that these cells sweep, with a count for each.

    The count is the most values that the option has for one algorithm at one size of problem.
    """
    named = {
        key
        for row in cells.drop_duplicates(list(LABELS)).to_dict("records")
        for column in LABELS
        for key, value in options_of(row, column).items()
        if value != TUNED
    }
    alike = cells.groupby(["algorithm", "horizon", "clients", "dim"], dropna=False)
    counts = {
        str(key): int(alike[key].nunique().max())
        for key in cells.select_dtypes("number")
        if key in named
    }
    return {key: count for key, count in counts.items() if count > 1}


def swept_sizes(cells: pd.DataFrame) -> dict[str, int]:
    """The swept sizes, such as `dim`, each with the most values that it has in one environment."""
    alike = cells.groupby(["algorithm", "task"])
    counts = {key: int(alike[key].nunique().max()) for key in SIZES}
    return {key: count for key, count in counts.items() if count > 1}


def swept_key(cells: pd.DataFrame, otherwise: str = "horizon") -> str:
    """Find the key that an experiment sweeps.

    It is the numeric option with the most values; failing that a size, and then a threshold or
    a number of batches.

    Parameters
    ----------
    cells : DataFrame
        An experiment's rows of the summary, from `Tables.cells`.
    otherwise : str
        What to return if nothing is swept.

    Returns
    -------
    str
        The key.

    Examples
    --------
    >>> import fedbandits as fb
    >>> tables = fb.Tables("paper_results")
    >>> swept_key(tables.cells("cw-oful"))
    'flipped'
    """
    counts = {key: count for key, count in swept_options(cells).items() if key not in RATES}
    counts = counts or swept_sizes(cells) or dict.fromkeys(swept_rates(cells), 1)
    return max(counts, key=counts.__getitem__, default=otherwise)


def along(cells: pd.DataFrame, key: str) -> pd.DataFrame:
    """Relabel the cells without `key`, so that each method is one line in a plot against it.

    Options that are swept in step with the key leave the labels too. If a method also has cells
    that leave the key blank, such as those without privacy, they get a label of their own.
    """
    merged = unnamed(cells, key, *_moving_with(cells, key))
    # Where a blank has a meaning, such as `no privacy`, all of an algorithm's cells are compared.
    family = ["algorithm"] if key in BLANKS else list(LABELS)
    has_values = merged.groupby(family)[key].transform("count") > 0
    is_blank = merged[key].isna() & has_values
    blank = merged[is_blank]
    blank_labels = {
        row["method"]: (row["algorithm"], options_of(row) | {key: None})
        for row in blank.to_dict("records")
    }
    return pd.concat([merged[~is_blank], relabelled(blank, "method", blank_labels)])


def _moving_with(cells: pd.DataFrame, key: str) -> list[str]:
    """The other options that are swept in step with `key`, one value for each of its values.

    They have to leave the labels with it, or each point of a plot against `key` would be a line.
    """
    taking = cells[cells[key].notna()]
    named = {
        other
        for row in taking.drop_duplicates(list(LABELS)).to_dict("records")
        for column in LABELS
        for other, value in options_of(row, column).items()
        if other != key and value != TUNED and not is_variant(other, value)
    }
    moving = []
    for other in sorted(named):
        pairs = taking[[key, other]].dropna().drop_duplicates()
        if len(pairs) > 1 and pairs[key].is_unique and pairs[other].is_unique:
            moving.append(other)
    return moving


def problem_keys(cells: pd.DataFrame, key: str | None) -> list[str]:
    """The columns by which to split cells into panels, one for each problem, when `key` is swept.

    A column that has only one value at each value of `key` moves with it, and so splits nothing.
    """
    others = ["fixed_gap" if column == "gap" else column for column in PROBLEM if column != key]
    if key is None or key in RATES:
        return others
    most_values = cells.groupby(key, dropna=False)[others].nunique(dropna=False).max()
    # Environments and data sets (`task`) always get their own panels, unless they are the sweep.
    always = [] if key in TASK_NAMES else ["task"]
    return [column for column in others if column in always or most_values[column] > 1]


def client_sweeps(cells: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a title and the cells for each group in which only the number of clients is swept.

    A group holds fixed either the pulls per client, or the horizon.
    """
    cells = cells.assign(rounds=cells["horizon"] / cells["clients"])
    others = [key for key in PROBLEM if key not in ("horizon", "clients", "gap")] + ["fixed_gap"]
    for fixed, words in (("rounds", "pulls per client"), ("horizon", "pulls in all")):
        for sweep in groups(cells, [fixed, *others]):
            if sweep["clients"].nunique() > 1:
                first: Any = sweep.iloc[0]
                title = f"{number(first[fixed])} {words}"
                problem = describe(first, varying(cells, others))
                yield comma_joined(title, problem), sweep
