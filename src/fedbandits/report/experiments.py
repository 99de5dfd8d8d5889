"""What one experiment found, in a few plain sentences that are made from its tables."""

from typing import Any

import pandas as pd

from fedbandits.analysis import series
from fedbandits.analysis.comparison_tables import unranked_problems
from fedbandits.analysis.grouping import CONTENDER, PROBLEM, audited
from fedbandits.analysis.measures import Measure
from fedbandits.analysis.naming import for_display, method_places
from fedbandits.analysis.phrases import in_prose, listed, number
from fedbandits.analysis.ranking import Judge
from fedbandits.analysis.subjects import ALONE, BLIND, CENTRAL
from fedbandits.analysis.tables import Tables
from fedbandits.report import advice
from fedbandits.report.sentences import MOST_NAMED, Writer, placed, sentence
from fedbandits.report.settings import Setting, settings_of

_MOST_SETTINGS = 6  # that are named


def finding(tables: Tables, experiment: dict[str, Any]) -> str:
    name = experiment["name"]
    cells, runs = tables.cells(name), tables.runs_of(name)
    if experiment["figure"] == "coverage" and len(audited(runs)):
        return _coverage(audited(runs))
    own = tables.measure_of(name)
    said = []
    # Generated problems, tables of events and logs each have a measure of their own.
    for measure, part in [(own, cells)] if own else _by_usual_measure(cells):
        ranked, remarks = _rankable(tables, name, part, measure, is_usual=own is None)
        if experiment["figure"] == "worst-case" and cells["tuned_gap"].nunique() > 1:
            ranked = _worst_cases(ranked)
            measure = measure._replace(label="worst-case regret")
        if len(ranked):
            writer = Writer(Judge(runs[runs["cell"].isin(ranked["cell"])], measure))
            said += _sentences(writer, ranked, experiment["figure"], is_usual=own is None)
        said += remarks
    if own is None:
        said += advice.savings_in_brief(tables, name)
    if experiment["seeds"] == 1 and any("cannot" in each for each in said):
        said.append("One seed gives no interval over seeds.")
    return " ".join(said)


def _by_usual_measure(cells: pd.DataFrame) -> list[tuple[Measure, pd.DataFrame]]:
    names = pd.Series("regret", cells.index).where(cells["data"].isna(), "reward")
    names = names.where(cells["regret_mean"].notna(), "reward_per_pull")
    return [(Measure(str(name)), part) for name, part in cells.groupby(names)]


def _rankable(
    tables: Tables, experiment: str, cells: pd.DataFrame, measure: Measure, is_usual: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The cells that can be ranked, and sentences on the others."""
    remarks = []
    unranked = list(unranked_problems(tables, experiment)) if is_usual else []
    for title, group, reason in unranked:
        if group["cell"].isin(cells["cell"]).any():
            remarks.append(
                sentence(
                    f"{Setting(title, group).place}, we cannot tell which method is best: {reason}"
                )
            )
            cells = cells[~cells["cell"].isin(group["cell"])]
    is_blank = cells[measure.mean].isna()
    if is_blank.any():
        names = dict.fromkeys(map(in_prose, for_display(cells)[is_blank].to_dict("records")))
        who = listed(names) if len(names) <= MOST_NAMED else f"{len(names)} methods"
        remarks.append(sentence(f"the {measure.noun} has no value in some cells, of {who}"))
    return cells[~is_blank], remarks


def _worst_cases(cells: pd.DataFrame) -> pd.DataFrame:
    """For each method and size, the cell whose gap hurts most."""
    keys = [key for key in (*PROBLEM, *CONTENDER) if key != "gap"]
    worst = cells.sort_values("regret_mean").drop_duplicates(keys, keep="last")
    return worst.assign(gap=float("nan"), tuned_gap=float("nan"))


def _ranked(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells to rank. Central learning and random play are there only if little else is."""
    for yardsticks in ([*CENTRAL, *BLIND], BLIND):
        rest = cells[~cells["algorithm"].isin(yardsticks)]
        if rest["method"].nunique() > 1:
            return for_display(rest)
    return for_display(cells)


def _sentences(writer: Writer, cells: pd.DataFrame, kind: str, is_usual: bool) -> list[str]:
    """`kind` is that of the experiment's figure."""
    cells = cells.iloc[method_places(cells).argsort(kind="stable")]
    by_rate = series.along_rate(cells).loc[cells.index]
    key = series.swept_key(cells, "")
    if key in series.RATES and is_usual and by_rate["method"].nunique() > 1:
        key = ""  # each method competes at its best threshold
    if key:
        swept = _ranked(series.along(cells if key in series.RATES else by_rate, key))
        sweeps = settings_of(swept, key)
        if len(sweeps) == 1:
            return _on_sweep(writer, swept, key, kind)
        if len(sweeps) == 2:
            parts = [placed(_on_sweep(writer, each.cells, key, kind), each) for each in sweeps]
            return [*parts[0], *parts[1]]
    settings = settings_of(_ranked(by_rate), None, alike=["ridge"] if kind == "search" else [])
    has_long_titles = any("," in each.title for each in settings)
    if len(settings) > (2 if has_long_titles else _MOST_SETTINGS):
        return writer.tally(settings)
    if len(settings) == 1:
        said = writer.in_one_setting(settings[0].cells)
    else:
        said = writer.across_settings(settings)
    return said + (writer.within_budget(settings) if kind in ("comparison", "trade-off") else [])


def _on_sweep(writer: Writer, cells: pd.DataFrame, key: str, kind: str) -> list[str]:
    taking, others = cells[cells[key].notna()], cells[cells[key].isna()]
    if taking[key].nunique() < 2:
        return writer.in_one_setting(cells)
    methods = taking["method"].nunique()
    if kind == "growth" and methods <= MOST_NAMED:
        on_exchanges = Writer(
            Judge(writer.judge.runs, Measure("exchanges", "the number of exchanges"))
        )
        return [*on_exchanges.trends(taking, key), *writer.trends(taking, key)]
    # A key that some federated method does without is a choice, and not a condition that all face.
    is_choice = key in series.RATES or (others["exchanges_mean"] > 0).any()
    if methods > (MOST_NAMED + 1 if is_choice else 1):
        return writer.along_key(cells, key)
    said = writer.trends(taking, key)
    best = writer.judge.best(taking)
    line = taking[taking["method"] == best["method"]]
    clauses = [
        writer.against_baseline(line, each, key) for each in _baselines(writer, others, best)
    ]
    subject = "it" if methods == 1 else in_prose(best)
    return [*said, sentence(f"{subject} {'; it '.join(clauses)}")] if clauses else said


def _baselines(writer: Writer, others: pd.DataFrame, cell: Any) -> list[pd.DataFrame]:
    """Of the methods that do not take the key: learning alone, and the best of the nearest."""
    alone = others[others["algorithm"] == ALONE]
    rest = others.drop(alone.index)
    siblings = rest[rest["algorithm"] == cell["algorithm"]]
    return [
        each[each["method"] == writer.judge.best(each)["method"]]
        for each in (alone, siblings if len(siblings) else rest)
        if len(each)
    ]


def _coverage(runs: pd.DataFrame) -> str:
    shares = runs.assign(held=runs["confidence_held"].eq(True)).groupby("cell")["held"].mean()
    promised = 1 - runs.groupby("cell")["delta"].first()
    kept = int((shares >= promised).sum())
    ends = dict.fromkeys(f"{number(100 * share)}%" for share in (shares.min(), shares.max()))
    return sentence(
        f"every confidence interval held in {' to '.join(ends)} of a cell's runs, which is at "
        f"least the promised share in {kept} of {len(shares)} cells"
    )
