"""Clauses on how a method's measure moves along a key, and where it passes a baseline."""

import pandas as pd

from fedbandits.analysis.ranking import LOSES, UNCLEAR, WINS, Judge
from fedbandits.report.sentences import as_it_goes, few_or_span, in_series, mean_of
from fedbandits.report.settings import among_values, at_each_value
from fedbandits.results.grouping import groups
from fedbandits.results.phrases import exact, in_prose, listed, noun_for

_VERBS = {WINS: "beats", UNCLEAR: "cannot be told from", LOSES: "loses to"}


def trends(judge: Judge, cells: pd.DataFrame, key: str) -> str:
    """For each method. All the cells take the key."""
    parts = [_trend(judge, line, key) for line in groups(cells, ["method"])]
    return f"{judge.measure.subject} {in_series(parts)}"


def as_key_rises(cells: pd.DataFrame, key: str) -> str:
    """With the key's ends, if they are the same for every method."""
    ends = cells.groupby("method")[key].agg(["min", "max"])
    if len(ends.drop_duplicates()) == 1:
        return as_it_goes(key, sorted(cells[key].unique()))
    return f"as {noun_for(key)} rises"


def _trend(judge: Judge, line: pd.DataFrame, key: str) -> str:
    points = [cells for _, cells in at_each_value(line, key)]
    first, last = judge.best(points[0]), judge.best(points[-1])
    start, end = mean_of(first, judge.measure), mean_of(last, judge.measure)
    change, name = judge.difference(last, first), in_prose(first)
    if len(points) == 1:
        said = f"is {start} for {name}"
    elif change.value == 0:
        said = f"starts and ends at {start} for {name}"
    elif change.low > 0 or change.high < 0:
        said = f"{'rises' if change.value > 0 else 'falls'} from {start} to {end} for {name}"
    else:
        said = f"goes from {start} to {end} for {name}, which we cannot tell from no change"
    if len(points) > 2 and judge.beats(pd.concat(points[1:-1]), pd.concat([points[0], points[-1]])):
        best = judge.best(line)
        said += f" (its best is {mean_of(best, judge.measure)}, at {exact(best[key])})"
    return said


def against_baseline(judge: Judge, line: pd.DataFrame, baseline: pd.DataFrame, key: str) -> str:
    """Such as `beats B (12) at 10 and loses to it at 1`. The baseline does not take the key."""
    values, points = zip(*at_each_value(line, key), strict=True)
    outcomes = [judge.outcome(cells, baseline) for cells in points]
    best = judge.best(baseline)
    name = f"{in_prose(best)} ({mean_of(best, judge.measure)})"
    parts: list[str] = []
    for outcome, verb in _VERBS.items():
        chosen = [value for value, each in zip(values, outcomes, strict=True) if each == outcome]
        if chosen:
            where = among_values(chosen, values, is_doubt=outcome == UNCLEAR)
            if outcome == UNCLEAR:
                means = [judge.best(points[values.index(v)])[judge.measure.mean] for v in chosen]
                where += f" (where it has {few_or_span(means)})"
            parts.append(f"{verb} {'it' if parts else name} {where}")
    return in_series(parts) if len(parts) == 2 else listed(parts)
