"""What one experiment found, in a few plain sentences that are made from its tables."""

from typing import Any, NamedTuple

import pandas as pd

from fedbandits.analysis.comparison_tables import unranked_problems
from fedbandits.analysis.ranking import Judge
from fedbandits.report import advice, leaders
from fedbandits.report.sentences import MOST_NAMED, Detail, led_by, sentence, span
from fedbandits.report.settings import Setting, settings_of
from fedbandits.report.trends import against_baseline, as_key_rises, trends
from fedbandits.results import series
from fedbandits.results.grouping import CONTENDER, PROBLEM, audited, groups
from fedbandits.results.measures import Measure
from fedbandits.results.naming import for_display, method_places, shared_options
from fedbandits.results.options import options_of
from fedbandits.results.phrases import in_prose, listed, number, option_word
from fedbandits.results.subjects import ALONE, BLIND, CENTRAL
from fedbandits.results.tables import Tables
from fedbandits.study.selecting import TUNED

_MOST_SETTINGS = 6  # that are named


class FindingText(NamedTuple):
    full: str
    brief: str


def finding(tables: Tables, experiment: dict[str, Any]) -> FindingText:
    clauses = _all_clauses(tables, experiment)
    main = [clause for clause in clauses if not isinstance(clause, Detail)]
    return FindingText(" ".join(map(sentence, clauses)), " ".join(map(sentence, main)))


def _all_clauses(tables: Tables, experiment: dict[str, Any]) -> list[str]:
    name, kind = experiment["name"], experiment["figure"]
    cells, runs = tables.cells(name), tables.runs_of(name)
    if kind == "coverage" and len(audited(runs)):
        return [_coverage(audited(runs))]
    own = tables.measure_of(name)
    said = []
    for measure, part in [(own, cells)] if own else _by_usual_measure(cells):
        remarks: list[str] = []
        if own is None:
            part, remarks = _without_unranked(tables, name, part)
        remarks += _on_blanks(part, measure)
        part = part[part[measure.mean].notna()]
        if kind == "worst-case" and cells["fixed_gap"].nunique() > 1:
            part, measure = _worst_cases(part), measure._replace(label="worst-case regret")
        if len(part):
            judge = Judge(runs[runs["cell"].isin(part["cell"])], measure)
            clauses = _clauses(judge, part, kind, is_usual=own is None)
            said += led_by(_conditions(tables, part), clauses)
        said += remarks
    if own is None:
        said += advice.savings_in_brief(tables, name)
    if experiment["seeds"] == 1 and any("cannot" in each for each in said):
        said.append("one seed gives no interval")
    return said


def _by_usual_measure(cells: pd.DataFrame) -> list[tuple[Measure, pd.DataFrame]]:
    """Generated problems, tables of events and logs each have a measure of their own."""
    names = pd.Series("regret", cells.index).where(cells["data"].isna(), "reward")
    names = names.where(cells["regret_mean"].notna(), "reward_per_pull")
    return [(Measure(str(name)), part) for name, part in cells.groupby(names)]


def _without_unranked(
    tables: Tables, experiment: str, cells: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The cells of the problems on which methods can be ranked, and a clause for each other one."""
    remarks = []
    for title, group, reason in unranked_problems(tables, experiment):
        if not group["cell"].isin(cells["cell"]).any():
            continue
        is_all = len(group) == len(tables.cells(experiment))
        place = "" if is_all else Setting(title, group).place
        remarks += led_by(place, [f"we cannot tell which method is best: {reason}"])
        cells = cells[~cells["cell"].isin(group["cell"])]
    return cells, remarks


def _on_blanks(cells: pd.DataFrame, measure: Measure) -> list[str]:
    is_blank = cells[measure.mean].isna()
    if not is_blank.any():
        return []
    shown = for_display(series.along(cells, series.swept_key(cells))).loc[cells.index]
    names = dict.fromkeys(map(in_prose, shown[is_blank].to_dict("records")))
    who = listed(names) if len(names) <= MOST_NAMED else f"{len(names)} methods"
    return [f"{measure.subject} has no value in {is_blank.sum()} of {len(cells)} cells, for {who}"]


def _conditions(tables: Tables, cells: pd.DataFrame) -> str:
    """What was tuned, and what all these cells share that the study's first experiment lacks."""
    usual = _shared_values(tables.cells(tables.study["experiments"][0]["name"]))
    shared = _shared_values(cells)
    tuned = [key.replace("_", " ") for key, value in shared.items() if value == TUNED]
    words = [f"tuned {listed(tuned)}"] if tuned else []
    words += [
        option_word(key, value)
        for key, value in shared.items()
        if value not in (TUNED, usual.get(key)) and key != "regroup"
    ]
    parts = ["in rounds"] if shared.get("regroup") else []
    return " ".join([*parts, f"with {listed(words)}"] if words else parts)


def _shared_values(cells: pd.DataFrame) -> dict[str, Any]:
    tasks = cells.drop_duplicates("task")
    of_task = options_of(tasks.iloc[0], "task") if len(tasks) == 1 else {}
    return of_task | shared_options(cells)


def _worst_cases(cells: pd.DataFrame) -> pd.DataFrame:
    """For each method and size, the cell whose gap hurts most."""
    keys = [key for key in (*PROBLEM, *CONTENDER) if key != "gap"]
    worst = cells.sort_values("regret_mean").drop_duplicates(keys, keep="last")
    return worst.assign(gap=float("nan"), fixed_gap=float("nan"))


def _ranked(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells to rank. Central learning and random play are there only if little else is."""
    for yardsticks in ([*CENTRAL, *BLIND], BLIND):
        rest = cells[~cells["algorithm"].isin(yardsticks)]
        if rest["method"].nunique() > 1:
            return for_display(rest)
    return for_display(cells)


def _clauses(judge: Judge, cells: pd.DataFrame, kind: str, is_usual: bool) -> list[str]:
    """`kind` is that of the experiment's figure."""
    cells = cells.iloc[method_places(cells).argsort(kind="stable")]
    by_rate = series.along_rate(cells).loc[cells.index]
    key = series.swept_key(cells, "")
    lead = _at_best_rates(cells)
    if key in series.RATES and is_usual and by_rate["method"].nunique() > 1:
        key = ""
    if key:
        swept = _ranked(series.along(cells if key in series.RATES else by_rate, key))
        sweeps = settings_of(swept, key)
        sweep_lead = "" if key in series.RATES else lead
        if len(sweeps) == 1:
            return led_by(sweep_lead, _on_sweep(judge, swept, key, kind))
        if len(sweeps) == 2:
            parts = [led_by(each.place, _on_sweep(judge, each.cells, key, kind)) for each in sweeps]
            return led_by(sweep_lead, [*parts[0], *parts[1]])
    settings = settings_of(_ranked(by_rate), None, alike=["ridge"] if kind == "search" else [])
    has_long_titles = any("," in each.title for each in settings)
    if len(settings) > (2 if has_long_titles else _MOST_SETTINGS):
        ranges = _over_thresholds(judge, cells) if kind == "trade-off" else []
        return [*ranges, *led_by(lead, leaders.tally(judge, settings))]
    if len(settings) == 1:
        said = leaders.in_one_setting(judge, settings[0].cells)
        if kind == "comparison" and not series.swept_rates(cells):
            said += leaders.least_data(judge, settings[0].cells)
    else:
        said = leaders.across_settings(judge, settings)
    if kind in ("comparison", "trade-off"):
        said += leaders.within_budget(judge, settings)
    return led_by(lead, said)


def _over_thresholds(judge: Judge, cells: pd.DataFrame) -> list[str]:
    """How far the threshold moves each method, where there are too many settings to name."""
    columns = ["exchanges_mean", judge.measure.mean]
    positive = cells[(cells[columns] > 0).all(axis=1)]
    lines = [line for line in groups(positive, (*PROBLEM, "method", "arrival")) if len(line) > 1]
    if not lines or judge.measure.name == "exchanges":
        return []
    exchanges, measured = (
        span(line[column].max() / line[column].min() for line in lines) for column in columns
    )
    return [
        f"over the thresholds tried, a method's exchanges vary by a factor of {exchanges}, and its "
        f"{judge.measure.noun} by a factor of {measured}"
    ]


def _at_best_rates(cells: pd.DataFrame) -> str:
    nouns = {"threshold": "threshold", "batches": "number of batches"}
    rates = [nouns[rate] for rate in series.swept_rates(cells)]
    return f"at each method's best {listed(rates, 'or')}" if rates else ""


def _on_sweep(judge: Judge, cells: pd.DataFrame, key: str, kind: str) -> list[str]:
    taking, others = cells[cells[key].notna()], cells[cells[key].isna()]
    if taking[key].nunique() < 2:
        return leaders.in_one_setting(judge, cells)
    if key == "skew" and len(others):  # no skew is another problem, and so no baseline
        return [*_on_sweep(judge, taking, key, kind), *leaders.in_one_setting(judge, others)]
    methods = taking["method"].nunique()
    said = [f"{as_key_rises(taking, key)}, {trends(judge, taking, key)}"]
    if (kind == "growth" or key in series.RATES) and judge.measure.name != "exchanges":
        of_exchanges = trends(Judge(judge.runs, Measure("exchanges")), taking, key)
        said.append(Detail(of_exchanges))
    if kind == "growth" and methods <= MOST_NAMED:
        return said
    # A key that some federated method does without is a choice, and not a condition that all face.
    is_choice = key in series.RATES or (others["exchanges_mean"] > 0).any()
    if methods > (MOST_NAMED + 1 if is_choice else 1):
        return leaders.along_key(judge, cells, key)
    line = _best_line(judge, taking)
    for place, baseline in enumerate(_baselines(judge, others, line.iloc[0])):
        outcome = against_baseline(judge, line, baseline, key)
        subject = "it" if methods == len(said) == 1 else in_prose(line.iloc[0])
        said.append(Detail(f"it {outcome}") if place else f"{subject} {outcome}")
    return said


def _best_line(judge: Judge, cells: pd.DataFrame) -> pd.DataFrame:
    """The cells of the method with the best median."""
    medians = cells.groupby("method")[judge.measure.mean].median()
    best = medians.idxmax() if judge.measure.more_is_better else medians.idxmin()
    return cells[cells["method"] == best]


def _baselines(judge: Judge, others: pd.DataFrame, cell: Any) -> list[pd.DataFrame]:
    """Of the methods that do not take the key: learning alone, and the best of the nearest."""
    alone = others[others["algorithm"] == ALONE]
    rest = others.drop(alone.index)
    siblings = rest[rest["algorithm"] == cell["algorithm"]]
    return [
        each[each["method"] == judge.best(each)["method"]]
        for each in (alone, siblings if len(siblings) else rest)
        if len(each)
    ]


def _coverage(runs: pd.DataFrame) -> str:
    shares = runs.assign(held=runs["confidence_held"].eq(True)).groupby("cell")["held"].mean()
    promised = 1 - runs.groupby("cell")["delta"].first()
    kept = int((shares >= promised).sum())
    ends = dict.fromkeys(f"{number(100 * share)}%" for share in (shares.min(), shares.max()))
    return (
        f"every confidence interval held in {' to '.join(ends)} of a cell's runs, which is at "
        f"least the promised share in {kept} of {len(shares)} cells"
    )
