"""The tables in an experiment's section of the report."""

from typing import NamedTuple

import pandas as pd

from fedbandits.analysis.findings import SettingResult
from fedbandits.analysis.ranking import Cell
from fedbandits.analysis.savings import NEARLY_ALL
from fedbandits.report.cautions import edges_of
from fedbandits.report.experiment import Experiment
from fedbandits.report.markdown import Markdown, escaped, table
from fedbandits.results.measures import Measure
from fedbandits.results.phrases import (
    capitalised,
    comma_joined,
    describe,
    exact,
    number,
    rate_words,
    span,
    with_interval,
)
from fedbandits.study.selecting import tuned_keys

_MOST_OPEN_ROWS = 12  # rows of a table that is shown open
_MOST_FOLDED_ROWS = 120  # of a table that is folded

_YES_OR_NO: dict[object, str] = {True: "yes", False: "no"}

Row = dict[str, str]  # the text under each heading


class Folded(NamedTuple):
    """A table that the report folds away."""

    title: str
    explanation: str
    table: Markdown


def main_table(experiment: Experiment) -> Markdown:
    """A row for each method in each setting. If that is long, a row for each setting or method."""
    if not _is_long(experiment):
        return _table(_method_rows(experiment), _MOST_FOLDED_ROWS, "summary.csv")
    if experiment.is_about_ranges:
        return _table(_range_rows(experiment), _MOST_OPEN_ROWS, "summary.csv")
    rows = [_finding_row(experiment, result) for result in experiment.comparisons]
    return _table(rows, _MOST_OPEN_ROWS, "findings.csv")


def folded_tables(experiment: Experiment) -> list[Folded]:
    """The tables that a reader can unfold: every method, tuning's choices, and savings on data."""
    found = []
    if _is_long(experiment) and len(experiment.results) <= _MOST_OPEN_ROWS:
        every_method = _table(_method_rows(experiment), _MOST_FOLDED_ROWS, "summary.csv")
        found.append(Folded("Every method in each setting", "", every_method))
    if rows := _tuning_rows(experiment):
        how = "Chosen on seeds that no reported run uses and, on data, on an early part of it."
        tuning = _table(rows, _MOST_FOLDED_ROWS, "tuning.csv")
        found.append(Folded("The values that tuning chose", how, tuning))
    if rows := _savings_rows(experiment):
        how = (
            f"The cheapest threshold that keeps {NEARLY_ALL:.0%} of the method's best gain over "
            "random play. It is picked on the runs that are reported, which flatters it a little."
        )
        savings = _table(rows, _MOST_FOLDED_ROWS, "savings.csv")
        found.append(Folded("The fewest exchanges for each method", how, savings))
    return found


def _is_long(experiment: Experiment) -> bool:
    """Whether a row for each method in each setting is too long a table to show unfolded.

    A ranking in a single setting is always shown whole.
    """
    if len(experiment.results) == 1 and not experiment.is_about_ranges:
        return False
    return (
        sum(len(_listed_cells(experiment, result)) for result in experiment.results)
        > _MOST_OPEN_ROWS
    )


def _range_rows(experiment: Experiment) -> list[Row]:
    """The range of each method's measure and communication."""
    return [
        {
            "Method": capitalised(method),
            experiment.range_heading: span(results),
            capitalised(experiment.cost.noun): span(costs),
        }
        for method, results, costs in experiment.ranges
    ]


def _table(rows: list[Row], most: int, file: str) -> Markdown:
    """A Markdown table of the first `most` rows, without empty columns.

    If some rows are cut, a note sends the reader to `file`, which has them all.
    """
    shown = rows[:most]
    headings = dict.fromkeys(heading for row in shown for heading in row)
    used = [heading for heading in headings if any(row.get(heading) for row in shown)]
    text = table(used, ([row.get(heading, "") for heading in used] for row in shown))
    if len(rows) > most:
        return Markdown(f"{text}\n\nThese are the first {most} of {len(rows)} rows; see `{file}`.")
    return text


def _listed_cells(experiment: Experiment, result: SettingResult) -> list[Cell]:
    """The cells of one setting that get a row in the report, with any over the budget last.

    In a ranking they are each method's best cell, and then one for each method that is not ranked.
    If the experiment is about how far results range, they are all its cells.
    """
    cells = [cell for cell in result.cells if not cell["over_budget"]]
    if experiment.is_about_ranges:
        cells.sort(key=lambda cell: (experiment.method(cell), -cell["exchanges_mean"]))
    else:
        # `rival` is a cell's method, whatever its threshold or number of batches.
        ranked = {cell["rival"] for cell in result.ranking.rivals}
        unranked = {cell["rival"]: cell for cell in cells if cell["rival"] not in ranked}
        cells = [*result.ranking.rivals, *unranked.values()]
    return [*cells, *(cell for cell in result.cells if cell["over_budget"])]


def _method_rows(experiment: Experiment) -> list[Row]:
    """The report's table rows for each method in each setting: its measure and communication.

    A clear best is bold. A yardstick is central learning, which is shown but not ranked. `At`
    has the threshold or the number of batches.
    """
    rows, cost = [], experiment.cost
    for result in experiment.results:
        best = result.ranking.rivals[0]["cell"] if result.ranking.is_clear else None
        yardsticks = {cell["cell"] for cell in result.yardsticks}
        for place, cell in enumerate(_listed_cells(experiment, result)):
            estimate = _estimate(cell, result.measure)
            if cell["cell"] == best and not experiment.is_about_ranges:
                estimate = Markdown(f"**{escaped(estimate)}**")
            names_setting = place == 0 and len(experiment.results) > 1
            remark = " (not ranked)" if cell["cell"] in yardsticks else ""
            rows.append(
                {
                    "Setting": result.title if names_setting else "",
                    "Method": experiment.method(cell) + remark,
                    result.measure.heading: estimate,
                    capitalised(cost.noun): number(cell[cost.mean]),
                    "At": rate_words(experiment.shown[cell["cell"]]),
                }
            )
    return rows


def _estimate(cell: Cell, measure: Measure) -> str:
    """The cell's mean with its 95% interval, or why it has none to show."""
    if cell["over_budget"]:
        return "unable to meet the budget"
    return with_interval(*(cell[f"{measure.name}_{end}"] for end in ("mean", "low", "high")))


def _finding_row(experiment: Experiment, result: SettingResult) -> Row:
    """One setting's row in the report: the best method against the runner-up.

    `Clear?` says whether the lead is beyond chance, and `Alone` is the result of not communicating.
    """
    measure, cost = result.measure, experiment.cost
    best, runner_up = result.ranking.rivals[:2]

    def of_both(column: str) -> str:
        """A column's values for the best method and the runner-up, as in `12 against 15`."""
        return f"{number(best[column])} against {number(runner_up[column])}"

    return {
        "Setting": result.title,
        "Best": capitalised(experiment.contender(best)),
        "Runner-up": capitalised(experiment.contender(runner_up)),
        measure.heading: of_both(measure.mean),
        capitalised(cost.noun): of_both(cost.mean),
        "Clear?": _YES_OR_NO[result.ranking.is_clear],
        "Alone": number(result.alone_mean) if pd.notna(result.alone_mean) else "",
    }


def _tuning_rows(experiment: Experiment) -> list[Row]:
    """The values that each tuned cell chose, and how sure that choice is."""
    titles: dict[str, list[str]] = {}
    for result in experiment.results:
        for cell in result.cells:
            titles.setdefault(cell["cell"], []).append(result.title)
    rows = []
    for choice in sorted(experiment.choices, key=lambda each: list(titles).index(each["cell"])):
        cell = experiment.shown[choice["cell"]]
        is_everywhere = len(titles[cell["cell"]]) == len(experiment.results)
        values = [f"{key} {exact(cell[key])}" for key in tuned_keys(cell) if pd.notna(cell[key])]
        fixed: list[str] = ["threshold"] if pd.notna(cell["fixed_threshold"]) else []
        rows.append(
            {
                "Setting": "" if is_everywhere else "; ".join(titles[cell["cell"]]),
                "Method": comma_joined(experiment.method(cell), describe(cell, fixed)),
                "Chosen": ", ".join(values),
                "Told from the runner-up?": _YES_OR_NO.get(choice.get("is_clear"), ""),
                "At the edge of its grid": ", ".join(edges_of(choice)),
            }
        )
    return rows


def _savings_rows(experiment: Experiment) -> list[Row]:
    """Table rows on how few exchanges keep nearly all of a method's reward above random play's.

    They come from savings.csv, and only for methods that tried several thresholds on data.
    """
    if experiment.cells["data"].isna().all():
        return []
    savings = experiment.tables.table("savings")
    savings = savings[savings["experiment"].eq(experiment.name) & savings["scope"].eq("method")]
    thresholds = experiment.cells.groupby("method")["fixed_threshold"].nunique()
    return [
        {
            "Setting": row["problem"] if savings["problem"].nunique() > 1 else "",
            "Method": capitalised(experiment.contender(row)),
            "Exchanges": number(row["exchanges_mean"]),
            "Exchanges at its best": number(row["best_exchanges"]),
            "Gain kept, in %": with_interval(
                *(100 * row[column] for column in ("share", "share_low", "share_high"))
            ),
        }
        for row in savings.to_dict("records")
        if thresholds[row["method"]] > 1
    ]
