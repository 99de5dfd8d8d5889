"""The report's sentences on whether to federate, and how little communication is enough."""

from collections import defaultdict
from typing import Any

import pandas as pd

from fedbandits.analysis.comparison_tables import NEARLY_ALL, learners_on_data, unranked_problems
from fedbandits.analysis.ranking import LOSES, UNCLEAR, WINS, Judge
from fedbandits.report.rankings import Names, percent, tuned_choices
from fedbandits.report.sentences import span
from fedbandits.report.settings import Setting, at_each_value, settings_of
from fedbandits.results.measures import REGRET, Measure
from fedbandits.results.naming import for_display
from fedbandits.results.phrases import capitalised, contender, exact, listed, number, with_interval
from fedbandits.results.series import along_rate
from fedbandits.results.subjects import ALONE, CENTRAL
from fedbandits.results.tables import Tables
from fedbandits.stats.folds import has_folds

_ADVICE = {WINS: "federate", LOSES: "do not federate", UNCLEAR: "cannot tell"}


def federation_answers(tables: Tables, experiment: str) -> list[str]:
    """For each generated problem on which LinUCB clients also learnt alone, and each network."""
    cells = tables.cells(experiment)
    cells = cells[cells["data"].isna() & ~cells["algorithm"].isin(CENTRAL)]
    if ALONE not in set(cells["algorithm"]):
        return []
    judge, answers = Judge(tables.runs_of(experiment), REGRET), []
    for setting in settings_of(along_rate(cells), None):
        shown = for_display(setting.cells)
        alone, sharing = shown[shown["algorithm"] == ALONE], shown[shown["exchanges_mean"] > 0]
        if len(alone) and len(sharing):
            answers.append(_federate_or_not(judge, setting, sharing, alone))
    return answers


def _federate_or_not(
    judge: Judge, setting: Setting, sharing: pd.DataFrame, alone: pd.DataFrame
) -> str:
    shared, own = judge.best(sharing), judge.best(alone)
    saved = judge.difference(own, shared)
    change = f"a saving of {with_interval(*saved)}"
    if saved.value < 0:
        change = f"a loss of {with_interval(-saved.value, -saved.high, -saved.low)}"
    place = capitalised(setting.place)
    private = sharing[sharing["privacy_epsilon"].notna()]
    if len(private) and pd.isna(shared["privacy_epsilon"]):
        place += ", without privacy"
    said = (
        f"{place}: {_ADVICE[judge.outcome(sharing, alone)]}. Regret is "
        f"{number(own['regret_mean'])} alone, and {number(shared['regret_mean'])} with "
        f"{contender(shared)}: {change}."
    )
    if len(private) and sharing["privacy_epsilon"].nunique(dropna=False) > 1:
        said += f" With privacy: {_at_each_budget(judge, private, alone)}."
    return said


def _at_each_budget(judge: Judge, private: pd.DataFrame, alone: pd.DataFrame) -> str:
    """Privacy is a demand and not a choice, so the best budget cannot answer for the others."""
    budgets = defaultdict(list)
    for epsilon, cells in at_each_value(private, "privacy_epsilon"):
        budgets[_ADVICE[judge.outcome(cells, alone)]].append(exact(epsilon))
    return "; ".join(f"{advice} at ε = {listed(own)}" for advice, own in budgets.items())


def _savings(tables: Tables, experiment: str) -> list[dict[Any, Any]]:
    """For each problem on data, the cheapest cell that keeps nearly all of the best gain."""
    savings = tables.table("savings")
    rows = savings[savings["experiment"].eq(experiment) & savings["scope"].eq("all")]
    unranked = [title for title, _, _ in unranked_problems(tables, experiment)]
    return rows[~rows["problem"].isin(unranked)].to_dict("records")


def scope_of_intervals(tables: Tables, experiment: str) -> str:
    """What chance the intervals cover, for each kind of data in the experiment."""
    runs = tables.runs_of(experiment)
    on_data = runs[runs["data"].notna()]
    are_logs = {has_folds(each) for _, each in on_data.groupby("data", observed=True)}
    scopes = {
        False: "Intervals are for these rows: they cover the seeds, and not another draw of data.",
        True: "On a log, intervals of reward include the log's own sampling error.",
    }
    return " ".join(scopes[is_log] for is_log in sorted(are_logs))


def _beats_silence(runs: pd.DataFrame, cells: pd.DataFrame, chosen: str) -> bool:
    """Whether the chosen cell clearly earns more than each of those that never communicate."""
    runs = runs[runs["cell"].isin(cells["cell"])]
    is_log = cells["regret_mean"].isna().all()
    judge = Judge(runs, Measure("reward_per_pull" if is_log else "reward"))
    silent = cells[cells["exchanges_mean"] == 0]
    return judge.beats(cells[cells["cell"] == chosen], silent, tests=len(cells) - len(silent))


def savings_in_brief(tables: Tables, experiment: str) -> list[str]:
    """One clause for all the problems on which communication pays, and some can be saved."""
    rows = _savings(tables, experiment)
    learners, runs = learners_on_data(tables, experiment), tables.runs_of(experiment)
    saving = [
        row
        for row in rows
        if 0 < row["exchanges_mean"] < row["best_exchanges"]
        and _beats_silence(runs, learners[row["problem"]], row["cell"])
    ]
    if not saving:
        return []
    names = Names(tables, experiment)
    who = dict.fromkeys(names.method(row["cell"]) for row in saving)
    where = f"in {len(saving)} of the {len(rows)} settings, " if len(saving) < len(rows) else ""
    shares = dict.fromkeys(f"{end(row['share'] for row in saving):.0%}" for end in (min, max))
    return [
        f"{where}{listed(who, 'or')} keeps {' to '.join(shares)} of the best gain over random "
        f"play with {span(row['exchanges_mean'] for row in saving)} exchanges for "
        f"{span(row['horizon'] for row in saving)} events"
    ]


def savings_answers(tables: Tables, experiment: str) -> list[str]:
    """For each problem on data: how little communication keeps nearly all of the reward."""
    names = Names(tables, experiment)
    return [_enough(row, names) for row in _savings(tables, experiment)]


def _enough(row: Any, names: Names) -> str:
    cell = names.cells.loc[[row["cell"]]]
    where = capitalised(Setting(row["problem"], cell).place)
    spent = f"{number(row['exchanges_mean'])} exchanges for {number(row['horizon'])} events"
    keeps = f"{names[row['cell']]} keeps {percent(row)} of the best gain over random play"
    if row["exchanges_mean"] == 0:
        return f"{where}, {keeps}, and never communicates."
    said = f"{where}, {keeps}, with {spent}."
    if row["exchanges_mean"] < row["best_exchanges"]:
        said += f" The best takes {number(row['best_exchanges'])}."
    else:
        said += f" Nothing that was tried has a mean of {NEARLY_ALL:.0%} with fewer."
    if pd.notna(tied := row.get("tied_cell")):
        exchanges = number(names.cells.loc[tied, "exchanges_mean"])
        return f"{said} The log cannot tell it from {names[tied]}, which takes {exchanges}."
    if pd.isna(row["share_alone"]):
        return f"{said} Add {ALONE} to see what learning alone would keep."
    return f"{said} Learning alone keeps {row['share_alone']:.0%}."


def edge_warnings(tables: Tables) -> list[str]:
    warnings = []
    for experiment in tables.study["experiments"]:
        choices = tuned_choices(tables, experiment["name"])
        if at_edge := [each for each in choices if each["edges"]]:
            values = {f"{key} {each['values'][key]}" for each in at_edge for key in each["edges"]}
            warnings.append(
                f"In the experiment {experiment['name']}, {len(at_edge)} of {len(choices)} tuned "
                f"cells chose a value at the edge of its grid ({listed(sorted(values))}). A wider "
                "grid may do better."
            )
    return warnings
