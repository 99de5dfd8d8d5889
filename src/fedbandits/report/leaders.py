"""Clauses on which method is best where. None says why."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from fedbandits.analysis.ranking import Judge, Ranking
from fedbandits.report.sentences import (
    MOST_NAMED,
    Detail,
    as_it_goes,
    few_or_span,
    has_the_best,
    in_series,
    led_by,
    mean_of,
    span,
)
from fedbandits.report.settings import Setting, among_settings, among_values, at_each_value
from fedbandits.results.measures import Measure
from fedbandits.results.phrases import algorithm_name, in_prose, listed, noun_for, number
from fedbandits.results.series import SIZES
from fedbandits.results.subjects import ALONE

# Puts some of the points of a comparison, given by their indices, into words.
Where = Callable[[list[int]], str]


def in_one_setting(judge: Judge, cells: pd.DataFrame) -> list[str]:
    leaders, beaten = judge.ranking(cells)
    best, measure = leaders[0], judge.measure
    if len(beaten) > MOST_NAMED:
        alone = [cell for cell in beaten[1:] if cell["algorithm"] == ALONE]
        beaten = [beaten[0], alone[0] if alone else beaten[-1]]
    values = few_or_span([cell[measure.mean] for cell in leaders])
    if beaten:
        others = [f"{mean_of(cell, measure)} for {in_prose(cell)}" for cell in beaten]
        values += f", against {listed(others)}"
    if len(leaders) > 1:
        return [f"we cannot tell {_which_of(leaders)} {has_the_best(measure)} ({values})"]
    result = f"{has_the_best(measure)} ({values})" if beaten else f"has {measure.noun} {values}"
    if best["exchanges_mean"] > 0 and measure.name != "exchanges":
        result += f", and makes {number(best['exchanges_mean'])} exchanges"
    return [f"{in_prose(best)} {result}"]


def across_settings(judge: Judge, settings: Sequence[Setting]) -> list[str]:
    groups = [setting.cells for setting in settings]
    if any(cells["method"].nunique() == 1 for cells in groups):
        return [led_by(each.place, in_one_setting(judge, each.cells))[0] for each in settings]
    rankings = [judge.ranking(cells) for cells in groups]
    said = [_leaders_of_settings(judge, settings, rankings)]
    if any(cell["algorithm"] == ALONE for each in rankings for cell in each.leaders):
        return said
    return said + _sharing_pays(
        judge, groups, lambda indices: among_settings([settings[i] for i in indices], settings)
    )


def within_budget(judge: Judge, settings: Sequence[Setting]) -> list[str]:
    """Which method is best with few exchanges, if the best of all makes more."""
    budget = 10 ** math.floor(math.log10(max(settings[0].cells["horizon"].min() / 5, 1)))
    frugal = [each.cells[each.cells["exchanges_mean"] <= budget] for each in settings]
    most = max(judge.best(each.cells)["exchanges_mean"] for each in settings)
    has_rivals = [each["method"].nunique() > 1 and each["exchanges_mean"].any() for each in frugal]
    if most <= budget or not all(has_rivals):
        return []
    rankings = [judge.ranking(each) for each in frugal]
    leaders = _leaders_of_settings(judge, settings, rankings)
    return [f"within {budget:,} exchanges, {leaders}"]


def least_data(judge: Judge, cells: pd.DataFrame) -> list[str]:
    """Which of the methods that communicate clearly sends the fewest scalars."""
    talking = cells[cells["scalars_mean"] > 0]
    if talking["method"].nunique() < 2:
        return []
    (best, *tied), beaten = Judge(judge.runs, Measure("scalars")).ranking(talking)
    if tied:
        return []
    return [
        f"{in_prose(best)} sends the fewest scalars ({number(best['scalars_mean'])}, against "
        f"{number(beaten[0]['scalars_mean'])} for {in_prose(beaten[0])})"
    ]


def along_key(judge: Judge, cells: pd.DataFrame, key: str) -> list[str]:
    """Which method is best at each value of a key, and how the measure of each such one moves."""
    values, groups = zip(*at_each_value(cells, key), strict=True)

    rankings = [judge.ranking(each) for each in groups]
    winners = [each.leaders[0] for each in rankings if len(each.leaders) == 1]

    def where(indices: list[int]) -> str:
        return among_values([values[index] for index in indices], values, is_doubt=not winners)

    runners_up = [*rankings[-1].leaders, *rankings[-1].beaten]
    methods = list(dict.fromkeys(cell["method"] for cell in winners))
    if len(methods) < 2:
        methods = list(dict.fromkeys([*methods, *(cell["method"] for cell in runners_up)]))[:2]
    lines = [cells[cells["method"] == method] for method in methods[:MOST_NAMED]]
    ends = _end_to_end(judge, lines, key)
    said = [
        f"{as_it_goes(key, values)}, {_leaders(judge, rankings, where, where)}",
        Detail(ends) if winners else ends,
    ]
    if any(line["algorithm"].eq(ALONE).any() for line in lines):
        return said
    return said + _sharing_pays(judge, groups, where)


def _end_to_end(judge: Judge, lines: Sequence[pd.DataFrame], key: str) -> str:
    """Such as `regret goes from 3 to 40 for A, and is 12 for B`."""
    parts, last_verb = [], ""
    for line in lines:
        points = [cells for _, cells in at_each_value(line, key)] or [line]
        first, last = (mean_of(judge.best(points[end]), judge.measure) for end in (0, -1))
        verb, values = ("is", first) if len(points) == 1 else ("goes", f"from {first} to {last}")
        words = f"{values} for {in_prose(line.iloc[0])}"
        parts.append(words if verb == last_verb else f"{verb} {words}")
        last_verb = verb
    return f"{judge.measure.subject} {in_series(parts)}"


def _leaders_of_settings(judge: Judge, settings: Sequence[Setting], rankings: list[Ranking]) -> str:
    def where(indices: list[int]) -> str:
        return among_settings([settings[index] for index in indices], settings)

    def with_means(indices: list[int]) -> str:
        """Such as `on sphere (22.4) and hard (6.26)`."""
        means = [mean_of(rankings[index].leaders[0], judge.measure) for index in indices]
        return among_settings([settings[index] for index in indices], settings, means)

    return _leaders(judge, rankings, with_means, where)


def _leaders(judge: Judge, rankings: list[Ranking], where: Where, where_tied: Where) -> str:
    """Each method that is clearly best somewhere, and then the points at which none is."""
    wins: dict[str, list[int]] = defaultdict(list)
    ties: dict[frozenset[str], list[int]] = defaultdict(list)
    for index, (leaders, _) in enumerate(rankings):
        if len(leaders) == 1:
            wins[in_prose(leaders[0])].append(index)
        else:
            ties[frozenset(cell["method"] for cell in leaders)].append(index)
    verb = has_the_best(judge.measure)
    parts = [
        f"{name} {where(indices)}" if place else f"{name} {verb} {where(indices)}"
        for place, (name, indices) in enumerate(wins.items())
    ]
    said = [in_series(parts)] if parts else []
    unclear = [(_which_of(rankings[indices[0]].leaders), indices) for indices in ties.values()]
    if len(unclear) > 2:
        unclear = [("which method", sorted(index for each in ties.values() for index in each))]
    doubts = []
    for place, (which, indices) in enumerate(unclear):
        means = _tied_means(judge, [rankings[index] for index in indices])
        words = [which, "does" if wins or place else verb, where_tied(indices), f"({means})"]
        doubts.append(" ".join(filter(None, words)))
    if doubts:
        said.append(f"we cannot tell {', nor '.join(doubts)}")
    return "; ".join(said)


def _tied_means(judge: Judge, rankings: list[Ranking]) -> str:
    """Such as `12 against 14`, in the order of `_which_of`; for unnamed methods, their range."""
    means: dict[str, list[float]] = defaultdict(list)
    for ranking in rankings:
        for cell in ranking.leaders:
            means[cell["method"]].append(cell[judge.measure.mean])
    if len(means) > MOST_NAMED or any(len(own) < len(rankings) for own in means.values()):
        return span(mean for own in means.values() for mean in own)
    if len(rankings) > MOST_NAMED:
        return " against ".join(map(span, means.values()))
    points = zip(*means.values(), strict=True)
    return ", then ".join(f"{number(first)} against {few_or_span(rest)}" for first, *rest in points)


def _which_of(leaders: list[Any]) -> str:
    """Such as `whether A or B`."""
    if len(leaders) > MOST_NAMED:
        return f"which of {len(leaders)} methods"
    return f"whether {listed(map(in_prose, leaders), 'or')}"


def _sharing_pays(judge: Judge, groups: Sequence[pd.DataFrame], where: Where) -> list[str]:
    indices = []
    for index, cells in enumerate(groups):
        alone, sharing = cells[cells["algorithm"] == ALONE], cells[cells["exchanges_mean"] > 0]
        if len(alone) and len(sharing) and judge.beats(sharing, alone):
            indices.append(index)
    if not indices:
        return []
    place = "everywhere" if len(indices) == len(groups) else where(indices)
    return [Detail(f"the best federated method beats learning alone {place}")]


def tally(judge: Judge, settings: Sequence[Setting]) -> list[str]:
    """For more settings than can be named: in how many each rival is clearly best."""
    everyone = pd.concat([setting.cells for setting in settings])
    lead = f"{len(settings)} settings{_what_differs(settings)}"
    rival = "algorithm" if everyone["algorithm"].nunique() > 1 else "method"
    if everyone[rival].nunique() == 1:
        values = f"{judge.measure.noun} of {span(everyone[judge.measure.mean])}"
        return [f"over {lead}, {in_prose(everyone.iloc[0])} has {values}"]
    wins: dict[str, list[Any]] = defaultdict(list)
    for setting in settings:
        (best, *tied), beaten = judge.ranking(setting.cells, rival, tests=len(settings))
        if beaten and not tied:
            name = algorithm_name(best["algorithm"]) if rival == "algorithm" else in_prose(best)
            wins[name].append(best)
    verb = has_the_best(judge.measure)
    if not wins:
        return [f"over {lead}, we cannot tell which method {verb} in any"]
    parts = [
        f"{name}{'' if place else f' {verb}'} in {len(won)}{_common_task(won, everyone)}"
        for place, (name, won) in enumerate(sorted(wins.items(), key=lambda item: -len(item[1])))
    ]
    unclear = len(settings) - sum(map(len, wins.values()))
    rest = f"; in the other {unclear} no method is clearly best" if unclear else ""
    return [f"of {lead}, {in_series(parts)}{rest}", *_on_variants(settings, rival)]


def _on_variants(settings: Sequence[Setting], rival: str) -> list[str]:
    """Why a count may be below that of a claim, which tests one variant and chooses nothing."""
    counts = pd.concat([each.cells.groupby(rival)["method"].nunique() for each in settings])
    names = [algorithm_name(name) for name in counts[counts > 1].index.unique()]
    if not names:
        return []
    return [
        f"these counts take the best variant of {listed(names)} in each setting, and allow for "
        "that choice with a stricter test, so a claim on one variant may count more wins"
    ]


def _what_differs(settings: Sequence[Setting]) -> str:
    """Such as ` that differ in the problem and the horizon`."""
    keys = ["task", *SIZES, "arrival", "ridge", "loss", "delay"]
    values = pd.DataFrame([setting.cells[keys].mode().iloc[0] for setting in settings])
    nouns = [noun_for(key) for key in keys if values[key].nunique() > 1]
    return f" that differ in {listed(nouns)}" if nouns else ""


def _common_task(winners: list[Any], everyone: pd.DataFrame) -> str:
    environments = {cell["environment"] for cell in winners}
    if len(environments) > 1 or everyone["environment"].nunique() == 1:
        return ""
    return f" ({'all on' if len(winners) > 1 else 'on'} {environments.pop()})"
