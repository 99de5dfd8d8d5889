"""A table for a paper: the user's methods and measures, with intervals and paired differences."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.analysis.contests import contests
from fedbandits.analysis.grouping import by_seed
from fedbandits.analysis.intervals import Estimate
from fedbandits.analysis.labels import option_counts
from fedbandits.analysis.phrases import describe, method_name, shared_options, varying, words_for
from fedbandits.analysis.replay import (
    FOLDED_MEASURES,
    has_folds,
    paired_difference,
    tied_with,
    why_unranked,
)
from fedbandits.analysis.selection import Methods, matching, picked, usual_measure
from fedbandits.analysis.tables import Tables
from fedbandits.errors import InputError, unknown
from fedbandits.report.formats import FORMATS, Grid, Number

_MORE_IS_BETTER = ("reward", "reward_per_pull")


def table(
    results: str | Path,
    experiment: str,
    *,
    methods: Methods = (),
    measures: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    reference: str | None = None,
    maximise: Sequence[str] = (),
    format: str = "markdown",
) -> str:
    """A row for each cell. On each problem the best mean is marked: the least, or for rewards and
    the measures in `maximise` the most. `reference` adds the first measure's paired differences.
    """
    if format not in FORMATS:
        raise InputError(f"format: {unknown('format', format, FORMATS)}")
    tables = Tables(results)
    everyone = picked(tables.cells(experiment), (), where or {})
    cells = picked(everyone, methods, {})
    measures = list(measures) or [usual_measure(cells), "exchanges"]
    for name in (*measures, *maximise):
        if name not in tables.measures:
            raise InputError(f"measures: {unknown('measure', name, tables.measures)}")

    problems = [
        (title, each)
        for title, each in contests(everyone)
        if each["cell"].isin(cells["cell"]).any()
    ]
    runs = tables.runs_of(experiment)
    paired, unsaid = by_seed(runs, "cell", measures[0]), shared_options(cells)
    grid = Grid(
        ["Problem"] * (len(problems) > 1) + ["Method"], [words_for(name) for name in measures], []
    )
    for title, rivals in problems:
        own = cells[cells["cell"].isin(rivals["cell"])]
        own = own.assign(option_count=option_counts(own))
        own = own.sort_values(["pick", "algorithm", "option_count", "method", "threshold"])
        best = {
            name: _best(own, runs, name, name in (*_MORE_IS_BETTER, *maximise)) for name in measures
        }
        against = _reference(rivals, reference) if reference else None
        for _, cell in own.iterrows():
            numbers = [Number(_estimate(cell, m), cell[f"{m}_mean"] == best[m]) for m in measures]
            if against is not None and {cell["cell"], against["cell"]} <= set(paired):
                numbers.append(
                    Number(paired_difference(runs, cell["cell"], against["cell"], measures[0]))
                )
            elif against is not None:
                numbers.append(Number(Estimate(*[float("nan")] * 3)))
            grid.rows.append(([title] * (len(problems) > 1) + [_name(cell, own, unsaid)], numbers))
    if against is not None:
        given = cells.loc[cells["cell"] == against["cell"], "given_label"]
        name = next(iter(given), "") or method_name(against, unsaid)
        grid.measures.append(f"{grid.measures[0]} minus {name}")
    return FORMATS[format](grid)


def _estimate(cell: Any, measure: str) -> Estimate:
    return Estimate(*(float(cell[f"{measure}_{end}"]) for end in ("mean", "low", "high")))


def _best(cells: pd.DataFrame, runs: pd.DataFrame, measure: str, is_largest: bool) -> float | None:
    """On a log, a mean is marked only if the log can tell it from all the others."""
    if len(cells) < 2 or why_unranked(cells):
        return None
    best = cells.sort_values(f"{measure}_mean", ascending=not is_largest).iloc[0]
    is_replayed = measure in FOLDED_MEASURES and has_folds(runs[runs["cell"].isin(cells["cell"])])
    if is_replayed and tied_with(runs, best["cell"], cells["cell"], measure):
        return None
    return float(best[f"{measure}_mean"])


def _reference(rivals: pd.DataFrame, selector: str) -> "pd.Series[Any]":
    found = matching(rivals, selector, "reference")
    usual = found[found["default_threshold"].astype(bool)]
    if 1 not in (len(found), len(usual)):
        names = [
            f"{row['method']} threshold={row['threshold']:g}".removesuffix(" threshold=nan")
            for _, row in found.iterrows()
        ]
        raise InputError(
            f"reference: {selector!r} is several cells; name one of: {'; '.join(names)}"
        )
    return (found if len(found) == 1 else usual).iloc[0]


def _name(cell: Any, rivals: pd.DataFrame, unsaid: Sequence[str]) -> str:
    """Its label, and what tells it from other rows with that label."""
    if not cell["given_label"]:
        same = rivals[rivals["method"] == cell["method"]]
        parts = [method_name(cell, unsaid)]
    else:
        same = rivals[rivals["pick"] == cell["pick"]]
        options = method_name(cell, shared_options(same)).partition(", ")[2]
        parts = [cell["given_label"], options if same["method"].nunique() > 1 else ""]
    return ", ".join(
        filter(None, [*parts, describe(cell, varying(same, ["arrival", "threshold"]))])
    )
