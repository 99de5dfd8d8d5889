"""A table for a paper: the user's methods and measures, with intervals and paired differences."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.analysis.comparisons import comparison_groups
from fedbandits.analysis.ranking import paired_difference, tied_with, why_unranked
from fedbandits.errors import InputError, unknown
from fedbandits.figures.mathematics import check_mathematics
from fedbandits.report.formats import FORMATS
from fedbandits.report.grid import Formula, Grid, Name, Number, Row
from fedbandits.results.measures import Measure, usual_measure
from fedbandits.results.naming import method_places, method_words
from fedbandits.results.phrases import describe, varying
from fedbandits.results.selection import Methods, as_list, matching, picked, restricted
from fedbandits.results.tables import Tables
from fedbandits.stats.folds import FOLDED_MEASURES, has_folds
from fedbandits.stats.intervals import Estimate

_UNKNOWN = Estimate(*[float("nan")] * 3)


def table(
    results: str | Path,
    experiment: str,
    *,
    methods: Methods | None = (),
    measures: str | Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    reference: str | None = None,
    maximise: str | Sequence[str] = (),
    format: str = "markdown",
    math: bool = False,
) -> str:
    """A row for each cell. On each problem the best mean is marked: the least, or for rewards and
    the measures in `maximise` the most. `reference` adds the first measure's paired differences.
    With `math`, `$...$` in a method's label is mathematics.
    """
    if format not in FORMATS:
        raise InputError(f"format: {unknown('format', format, FORMATS)}")
    tables = Tables(results)
    runs = tables.runs_of(experiment)
    everyone = restricted(tables.cells(experiment), where or {})
    cells = _named(picked(everyone, methods or ()), math)
    shown = _measures(tables, experiment, as_list(measures), as_list(maximise))

    problems = [
        (title, rivals, cells[cells["cell"].isin(rivals["cell"])])
        for title, rivals in comparison_groups(everyone)
        if rivals["cell"].isin(cells["cell"]).any()
    ]
    grid = Grid([m.heading for m in shown], [])
    for title, rivals, own in problems:
        best = [_best(own, runs, measure) for measure in shown]
        against = _reference(rivals, reference) if reference else None
        for cell in own.to_dict("records"):
            numbers = [
                Number(_estimate(cell, measure), cell[measure.mean] == mean)
                for measure, mean in zip(shown, best, strict=True)
            ]
            if against is not None:
                numbers.append(Number(_difference(runs, cell, against, shown[0])))
            grid.rows.append(Row(title, _row_name(cell, own, math), numbers))
    if against is not None:
        is_listed = against["cell"] in set(cells["cell"])
        named = cells if is_listed else _named(picked(everyone, ()), math)
        same_problem = named[named["cell"].isin(rivals["cell"])]
        grid.measures.append(_difference_heading(shown[0], against["cell"], same_problem, math))
    return FORMATS[format](grid)


def _difference_heading(measure: Measure, reference: str, cells: pd.DataFrame, math: bool) -> str:
    name = _row_name(cells[cells["cell"] == reference].iloc[0], cells, math).text
    heading = f"{measure.heading} minus {name}"
    return Formula(heading) if isinstance(name, Formula) else heading


def _named(cells: pd.DataFrame, math: bool) -> pd.DataFrame:
    """In the table's order, with the columns `name_words` and `shown_name`."""
    for label in cells["given_label"].unique() if math else ():
        check_mathematics("methods", label)
    names = method_words(cells)
    words = [names[key] for key in zip(cells["pick"], cells["method"], strict=True)]
    cells = cells.assign(
        name_words=pd.Series(words, cells.index),
        shown_name=[", ".join(each) for each in words],
        method_place=method_places(cells),
    )
    return cells.sort_values(["pick", "method_place", "threshold"])


def _measures(
    tables: Tables, experiment: str, names: list[str], maximise: list[str]
) -> list[Measure]:
    own = tables.measure_of(experiment) or Measure(usual_measure(tables.cells(experiment)))
    for name in (*names, *maximise):
        if name not in tables.measures:
            raise InputError(f"measures: {unknown('measure', name, tables.measures)}")
    names = names or list(dict.fromkeys([own.name, "exchanges"]))
    measures = [tables.measure(name, experiment) for name in names]
    return [each._replace(maximise=each.maximise or each.name in maximise) for each in measures]


def _estimate(cell: Any, measure: Measure) -> Estimate:
    return Estimate(*(float(cell[f"{measure.name}_{end}"]) for end in ("mean", "low", "high")))


def _difference(runs: pd.DataFrame, cell: Any, other: Any, measure: Measure) -> Estimate:
    if pd.isna(cell[measure.mean]) or pd.isna(other[measure.mean]):
        return _UNKNOWN
    return paired_difference(runs, cell["cell"], other["cell"], measure.name)


def _best(cells: pd.DataFrame, runs: pd.DataFrame, measure: Measure) -> float | None:
    """On a log, a mean is marked only if the log can tell it from all the others."""
    if len(cells) < 2 or why_unranked(cells):
        return None
    best = cells.sort_values(measure.mean, ascending=not measure.more_is_better).iloc[0]
    own_runs = runs[runs["cell"].isin(cells["cell"])]
    is_replayed = measure.name in FOLDED_MEASURES and has_folds(own_runs)
    if is_replayed and tied_with(runs, best["cell"], cells["cell"], measure.name):
        return None
    return float(best[measure.mean])


def _reference(rivals: pd.DataFrame, selector: str) -> "pd.Series[Any]":
    """Of several cells, the one that is spelt exactly so, at its default threshold."""
    found = matching(rivals, selector, "reference")
    exact = found[found["method"] == selector]
    found = exact if len(exact) else found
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


def _row_name(cell: Any, rivals: pd.DataFrame, math: bool) -> Name:
    """Its method's name, and what tells it from other rows with that name."""
    same = rivals[rivals["shown_name"] == cell["shown_name"]]
    method, *details = cell["name_words"]
    details += filter(None, [describe(cell, varying(same, ["arrival", "threshold"]))])
    return Name(Formula(method) if math and cell["given_label"] else method, details)
