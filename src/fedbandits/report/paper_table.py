"""A table for a paper: the user's methods and measures, with intervals and paired differences."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fedbandits.analysis.ranking import UNKNOWN, Cell, Judge, why_unranked
from fedbandits.analysis.settings import constraints_of, settings_of, within_budget
from fedbandits.errors import InputError, unknown
from fedbandits.figures.mathematics import check_mathematics
from fedbandits.report.formats import FORMATS
from fedbandits.report.grid import Formula, Grid, Name, Number, Row
from fedbandits.results.grouping import PROBLEM
from fedbandits.results.measures import COSTS, Measure, usual_measure
from fedbandits.results.naming import method_places, method_words
from fedbandits.results.options import unnamed
from fedbandits.results.phrases import describe, option_word, varying
from fedbandits.results.selection import Methods, as_list, matching, picked, restricted, selector_of
from fedbandits.results.tables import Tables
from fedbandits.stats.intervals import Estimate

_OVER_BUDGET = Number(UNKNOWN, if_blank="over budget")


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
    """Write a table for a paper from a finished study, with a row for each cell.

    In each setting the best mean is bold. On data, it is bold only if it is clearly best.

    Parameters
    ----------
    results : str or Path
        The study's results, such as `results/mine`.
    experiment : str
        The experiment's name.
    methods : str, list of str or dict, optional
        The methods in order, such as `"fedlinucb width=0.3"`, or a dict from each to its label.
        By default, all.
    measures : str or list of str, optional
        The columns. By default, the experiment's measure and the exchanges.
    where : dict, optional
        Keeps the cells that have each key's value, or one of a list of values.
    reference : str, optional
        A method. A last column then has the first measure's paired differences from it, in the
        settings that it played.
    maximise : str or list of str, optional
        Metrics of which more is better.
    format : {"markdown", "latex", "csv"}
        The table's form.
    math : bool
        Whether `$...$` in a label is mathematics.

    Returns
    -------
    str
        The table.

    Examples
    --------
    >>> import fedbandits as fb
    >>> print(fb.table("paper_results", "he-et-al", methods={"fedlinucb": "Theirs"}))
    | Method | Regret | Exchanges with the server |
    | --- | --- | --- |
    | Theirs | ... |
    """
    if format not in FORMATS:
        raise InputError(f"format: {unknown('format', format, FORMATS)}")
    tables = Tables(results)
    judge = Judge(tables.runs_of(experiment))
    all_cells = restricted(tables.cells(experiment), where or {})
    listed = _named(picked(all_cells, methods or ()), all_cells, math)
    shown = _measures(tables, experiment, as_list(measures), as_list(maximise))
    references = _references(all_cells, reference) if reference else {}

    grid = Grid([measure.heading for measure in shown], [])
    for setting in settings_of(all_cells):
        ranked = listed[listed["cell"].isin(setting.cells["cell"])]
        over_budget = listed[listed["cell"].isin(setting.over_budget["cell"])]
        best_means = [_mean_in_bold(ranked, judge, measure) for measure in shown]
        for measure, best in zip(shown, best_means, strict=True):
            if best is None and ranked[measure.mean].count() > 1:
                grid = grid._replace(note="Where no mean is bold, none is clearly best.")
        for cell in ranked.to_dict("records"):
            numbers = [
                Number(_estimate(cell, measure), cell[measure.mean] == best)
                for measure, best in zip(shown, best_means, strict=True)
            ]
            if reference:
                other = references.get(setting.title)
                numbers.append(Number(_difference(judge, cell, other, shown[0])))
            grid.rows.append(Row(setting.title, _row_name(cell, ranked, math), numbers))
        for cell in over_budget.to_dict("records"):
            method, details = _row_name(cell, over_budget, math)
            numbers = [
                Number(_estimate(cell, measure)) if measure.name in COSTS else _OVER_BUDGET
                for measure in shown
            ]
            numbers += [_OVER_BUDGET] if reference else []
            name = Name(method, [*details, "unable to meet the budget"])
            grid.rows.append(Row(setting.title, name, numbers))
    if reference:
        grid.measures.append(_difference_heading(shown[0], references, listed, all_cells, math))
    return FORMATS[format](grid)


def _difference_heading(
    measure: Measure,
    references: dict[str, Cell],
    listed: pd.DataFrame,
    all_cells: pd.DataFrame,
    math: bool,
) -> str:
    """The heading of the column of paired differences, such as `Regret minus FedLinUCB`.

    `references` has the cell to subtract in each setting. If it is among the table's `listed`
    cells, it has the name of its row. With `math`, a user's label may hold formulas.
    """
    reference = list(references.values())[-1]
    is_listed = reference["cell"] in set(listed["cell"])
    named = listed if is_listed else _named(picked(all_cells, ()), all_cells, math)
    cell = named[named["cell"] == reference["cell"]].iloc[0]
    setting = next(
        each for each in settings_of(all_cells) if cell["cell"] in set(each.cells["cell"])
    )
    name = _row_name(cell, named[named["cell"].isin(setting.cells["cell"])], math).text
    heading = ", ".join([f"{measure.heading} minus {name}", *reference["fixed_words"]])
    return Formula(heading) if isinstance(name, Formula) else heading


def _named(cells: pd.DataFrame, all_cells: pd.DataFrame, math: bool) -> pd.DataFrame:
    """Sort the cells into a table's order, and add each one's method in words.

    `name_words` has the name's phrases as a list, and `shown_name` has them joined.

    A name leaves out any budget, loss and so on that splits `all_cells` into settings, since each
    setting's title says it. With `math`, the formulas in the user's labels are checked.
    """
    cells = unnamed(cells, *constraints_of(all_cells))
    for label in cells["given_label"].unique() if math else ():
        check_mathematics("methods", label)
    names = method_words(cells)
    # `pick` is the place in the user's list of methods of the entry that selected the cell.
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
    """The table's measures: those named, or else the experiment's and the exchanges."""
    main = tables.measure_of(experiment) or Measure(usual_measure(tables.cells(experiment)))
    for name in (*names, *maximise):
        if name not in tables.measures:
            raise InputError(f"measures: {unknown('measure', name, tables.measures)}")
    names = names or list(dict.fromkeys([main.name, "exchanges"]))
    measures = [tables.measure(name, experiment) for name in names]
    return [each._replace(maximise=each.maximise or each.name in maximise) for each in measures]


def _estimate(cell: Any, measure: Measure) -> Estimate:
    """The cell's mean of the measure, with its 95% interval."""
    return Estimate(*(float(cell[f"{measure.name}_{end}"]) for end in ("mean", "low", "high")))


def _difference(judge: Judge, cell: Cell, other: Cell | None, measure: Measure) -> Estimate:
    """The cell's measure minus the other's. `other` is None where the reference did not play."""
    if other is None or pd.isna(cell[measure.mean]) or pd.isna(other[measure.mean]):
        return UNKNOWN
    return judge.difference(cell["cell"], other["cell"], measure.name)


def _mean_in_bold(cells: pd.DataFrame, judge: Judge, measure: Measure) -> float | None:
    """The mean to print in bold among one setting's cells, which is the best, or else None.

    None is bold if there is nothing to rank or, on data, if the lead may be the luck of the
    rows.
    """
    records = cells.to_dict("records")
    ranking = judge.ranking(records, measure, by="cell")
    if len(ranking.rivals) < 2 or why_unranked(records):
        return None
    may_be_luck_of_rows = cells["data"].notna().any() and measure.name not in COSTS
    if may_be_luck_of_rows and not ranking.is_clear:
        return None
    return float(ranking.rivals[0][measure.mean])


def _references(cells: pd.DataFrame, selector: str) -> dict[str, Cell]:
    """The cell that the others are compared with in each setting, by the setting's title.

    `selector` names its method. If it also fixes part of the setting, as `fedlinucb loss=0` does,
    that cell is the reference at every loss, which shows what loss costs. Each cell gains
    `fixed_words`, such as `["loss 0"]`, for the column's heading.
    """
    candidates = within_budget(matching(cells, selector, "reference"))
    named_keys = {word.partition("=")[0] for word in selector.split()}
    fixed = [key for key in constraints_of(cells) if key in named_keys]
    references = {}
    for setting in settings_of(cells):
        found = candidates[candidates["cell"].isin(setting.cells["cell"])]
        if fixed and len(setting.cells):
            others = [key for key in constraints_of(cells) if key not in fixed]
            found = _agreeing(candidates, setting.cells, [*PROBLEM, "arrival", *others])
        if len(found):
            cell = _only_cell(found, selector)
            words = [option_word(key, None if pd.isna(cell[key]) else cell[key]) for key in fixed]
            references[setting.title] = cell | {"fixed_words": words}
    if not references:
        raise InputError(f"reference: {selector!r} is unable to meet the budget")
    return references


def _agreeing(cells: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The cells whose values of these keys are those of one of `others`."""
    return cells.merge(others[keys].drop_duplicates(), on=keys)


def _only_cell(found: pd.DataFrame, selector: str) -> Cell:
    """The one cell that a user's selector means, among those `found` to match it.

    A method spelt exactly as the selector is preferred, and then the default threshold. Raises
    `InputError` if several are left.
    """
    exact = found[found["method"] == selector]
    if len(exact):
        found = exact
    at_default = found[found["default_threshold"].astype(bool)]
    for cells in (found, at_default):
        if len(cells) == 1:
            return cells.to_dict("records")[0]
    names = "; ".join(map(selector_of, found.to_dict("records")))
    raise InputError(f"reference: {selector!r} is several cells; name one of: {names}")


def _row_name(cell: Any, in_setting: pd.DataFrame, math: bool) -> Name:
    """The name of a cell's row, with its threshold if another cell `in_setting` has that name.

    With `math`, a label that the user gave may hold formulas.
    """
    namesakes = in_setting[in_setting["shown_name"] == cell["shown_name"]]
    method, *details = cell["name_words"]
    if threshold := describe(cell, varying(namesakes, ["threshold"])):
        details.append(threshold)
    return Name(Formula(method) if math and cell["given_label"] else method, details)
