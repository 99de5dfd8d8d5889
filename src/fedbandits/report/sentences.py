"""Say which method is best where, and how a measure moves. Nothing here says why."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from fedbandits.analysis.grouping import groups
from fedbandits.analysis.measures import MORE_IS_BETTER
from fedbandits.analysis.phrases import (
    algorithm_name,
    capitalised,
    exact,
    in_prose,
    listed,
    noun_for,
    number,
)
from fedbandits.analysis.ranking import LOSES, UNCLEAR, WINS, Judge, Ranking
from fedbandits.analysis.subjects import ALONE
from fedbandits.report.settings import Setting, among_settings, among_values, at_each_value

MOST_NAMED = 3  # methods or verdicts in one sentence
# Puts some of the points of a comparison, given by their places, into words.
Where = Callable[[list[int]], str]


def sentence(text: str) -> str:
    return f"{capitalised(text)}."


class Writer:
    """Sentences on one experiment. Its cells must come from `for_display`."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.measure = judge, judge.measure

    def value(self, cell: Any) -> str:
        return number(cell[self.measure.mean])

    def values(self, cells: Sequence[Any]) -> str:
        """Those of one or two cells, or else from the first cell's to the last one's."""
        ends = dict.fromkeys([self.value(cells[0]), self.value(cells[-1])])
        return (" and " if len(cells) == 2 else " to ").join(ends)

    @property
    def has_the_best(self) -> str:
        if self.measure.name in MORE_IS_BETTER:
            return f"earns the most {self.measure.noun}"
        if self.measure.name == "regret" and not self.measure.more_is_better:
            return f"has the least {self.measure.noun}"
        return f"has the {'highest' if self.measure.maximise else 'lowest'} {self.measure.noun}"

    def in_one_setting(self, cells: pd.DataFrame) -> list[str]:
        leaders, beaten = self.judge.ranking(cells)
        best, noun = leaders[0], self.measure.noun
        if len(leaders) > 1:
            said = f"we cannot tell {_rivals(leaders)}: {noun} is {self.values(leaders)}"
        elif beaten:
            said = f"{in_prose(best)} {self.has_the_best}, {self.value(best)}"
        else:
            said = f"{in_prose(best)} has {noun} {self.value(best)}"
        if len(leaders) == 1 and best["exchanges_mean"] > 0 and self.measure.name != "exchanges":
            said += f", with {number(best['exchanges_mean'])} exchanges"
        alone = [cell for cell in beaten[1:] if cell["algorithm"] == ALONE]
        shown = beaten if len(beaten) <= MOST_NAMED else [beaten[0], (alone or beaten[-1:])[0]]
        rest = [f"{self.value(cell)} for {in_prose(cell)}" for cell in shown]
        return [sentence(f"{said}, against {listed(rest)}" if rest else said)]

    def across_settings(self, settings: Sequence[Setting]) -> list[str]:
        groups_of_cells = [setting.cells for setting in settings]
        rankings = [self.judge.ranking(cells) for cells in groups_of_cells]
        if any(len(each.leaders) + len(each.beaten) == 1 for each in rankings):
            return [placed(self.in_one_setting(setting.cells), setting)[0] for setting in settings]
        where = _where_among(settings)
        return [
            sentence(self._leaders(rankings, where, in_order=False)),
            *self._against_alone(groups_of_cells, rankings, where),
        ]

    def within_budget(self, settings: Sequence[Setting]) -> list[str]:
        """Which method is best with few exchanges, if the best of all makes more."""
        budget = 10 ** math.floor(math.log10(max(settings[0].cells["horizon"].min() / 5, 1)))
        frugal = [each.cells[each.cells["exchanges_mean"] <= budget] for each in settings]
        most = max(self.judge.best(each.cells)["exchanges_mean"] for each in settings)
        has_rivals = [
            each["method"].nunique() > 1 and each["exchanges_mean"].any() for each in frugal
        ]
        if most <= budget or not all(has_rivals):
            return []
        rankings = [self.judge.ranking(each) for each in frugal]
        leaders = self._leaders(rankings, _where_among(settings), in_order=False)
        return [sentence(f"within {budget:,} exchanges, {leaders}".replace("  ", " "))]

    def along_key(self, cells: pd.DataFrame, key: str) -> list[str]:
        """Which method is best at each value of a key, and what becomes of the first to lead."""
        values, groups_of_cells = zip(*at_each_value(cells, key), strict=True)

        def where(places: list[int]) -> str:
            return among_values([values[place] for place in places], values)

        rankings = [self.judge.ranking(each) for each in groups_of_cells]
        said = [sentence(f"{_as_it_goes(key, values)}, {self._leaders(rankings, where)}")]
        first = rankings[0].leaders[0]
        overtaken = [cell for cell in rankings[-1].beaten if cell["method"] == first["method"]]
        behind = (overtaken if pd.notna(first[key]) else []) or rankings[-1].beaten[:1]
        said += [
            sentence(f"at {exact(values[-1])}, {in_prose(cell)} has {self.value(cell)}")
            for cell in behind
        ]
        return said + self._against_alone(groups_of_cells, rankings, where)

    def _leaders(self, rankings: list[Ranking], where: Where, in_order: bool = True) -> str:
        """A clause for each method that is clearly best somewhere, and one for the rest."""
        wins: dict[str, list[int]] = {}
        ties: dict[frozenset[str], list[int]] = {}
        for place, (leaders, _) in enumerate(rankings):
            if len(leaders) == 1:
                wins.setdefault(leaders[0]["method"], []).append(place)
            else:
                ties.setdefault(frozenset(each["method"] for each in leaders), []).append(place)

        def values_at(places: list[int]) -> str:
            cells = [rankings[place].leaders[0] for place in places]
            return self.values(cells) if in_order else listed(map(self.value, cells))

        clauses: list[str] = []
        for places in wins.values():
            name = in_prose(rankings[places[0]].leaders[0])
            verb = "" if clauses else f" {self.has_the_best}"
            clauses.append(f"{name}{verb} {where(places)} ({values_at(places)})")
        said = [", and ".join(clauses) if len(clauses) == 2 else listed(clauses)] if clauses else []
        noun = "" if clauses else f"{self.measure.noun} "
        if len(ties) > 2:
            places = sorted(place for each in ties.values() for place in each)
            said.append(f"we cannot tell which is best {where(places)} ({noun}{values_at(places)})")
        elif ties:
            unclear = [
                f"{_rivals(rankings[places[0]].leaders)} {where(places)} "
                f"({noun}{values_at(places)})"
                for places in ties.values()
            ]
            said.append(f"we cannot tell {', nor '.join(unclear)}")
        return "; ".join(said)

    def _against_alone(
        self, groups_of_cells: Sequence[pd.DataFrame], rankings: list[Ranking], where: Where
    ) -> list[str]:
        """Whether sharing pays, unless the sentences before have named learning alone."""
        named = [cell for each in rankings for cell in each.leaders] + rankings[-1].beaten[:1]
        if any(cell["algorithm"] == ALONE for cell in named):
            return []
        places, alone = [], []
        for place, cells in enumerate(groups_of_cells):
            own, sharing = cells[cells["algorithm"] == ALONE], cells[cells["exchanges_mean"] > 0]
            if len(own) and len(sharing) and self.judge.beats(sharing, own):
                places.append(place)
                alone.append(self.judge.best(own))
        if not places:
            return []
        alone.sort(key=lambda cell: cell[self.measure.mean])
        span = " to ".join(dict.fromkeys([self.value(alone[0]), self.value(alone[-1])]))
        place_words = "everywhere" if len(places) == len(groups_of_cells) else where(places)
        return [sentence(f"sharing beats learning alone ({span}) {place_words}")]

    def trends(self, cells: pd.DataFrame, key: str) -> list[str]:
        """How each method's measure moves along a key that it takes."""
        lines = list(groups(cells, ["method"]))
        clauses = [f"{self._trend(line, key)} for {in_prose(line.iloc[0])}" for line in lines]
        if len(lines) == 1 or cells.groupby("method")[key].agg(["min", "max"]).nunique().max() == 1:
            lead = _as_it_goes(key, sorted(cells[key].unique()))
        else:
            lead = f"as {noun_for(key)} rises"
        return [sentence(f"{lead}, {self.measure.noun} {listed(clauses)}")]

    def _trend(self, cells: pd.DataFrame, key: str) -> str:
        points = at_each_value(cells, key)
        best = [self.judge.best(each) for _, each in points]
        change = self.judge.difference(best[-1], best[0])
        ends = f"from {self.value(best[0])} to {self.value(best[-1])}"
        if len(points) == 1:
            said = f"is {self.value(best[0])}"
        elif change.value == 0:
            said = f"starts and ends at {self.value(best[0])}"
        elif change.low > 0 or change.high < 0:
            said = f"{'rises' if change.value > 0 else 'falls'} {ends}"
        else:
            said = f"goes {ends}, which we cannot tell from no change,"
        inner = cells[~cells[key].isin([points[0][0], points[-1][0]])]
        if len(inner) and self.judge.beats(inner, cells.drop(inner.index)):
            peak = self.judge.best(inner)
            said += f" (and is best at {exact(peak[key])}, with {self.value(peak)})"
        return said

    def against_baseline(self, cells: pd.DataFrame, baseline: pd.DataFrame, key: str) -> str:
        """Where along its key one method beats another, which does not take that key."""
        values, groups_of_cells = zip(*at_each_value(cells, key), strict=True)
        outcomes = [self.judge.outcome(each, baseline) for each in groups_of_cells]
        best = self.judge.best(baseline)
        name = f"{in_prose(best)} ({self.value(best)})"
        verbs = {WINS: "beats", UNCLEAR: "cannot be told from", LOSES: "loses to"}
        clauses: list[str] = []
        for outcome, verb in verbs.items():
            chosen = [v for v, each in zip(values, outcomes, strict=True) if each == outcome]
            if chosen:
                clauses.append(f"{verb} {'it' if clauses else name} {among_values(chosen, values)}")
        return listed(clauses)

    def tally(self, settings: Sequence[Setting]) -> list[str]:
        """For more settings than can be named: in how many each rival is clearly best."""
        everyone = pd.concat([setting.cells for setting in settings])
        by = "algorithm" if everyone["algorithm"].nunique() > 1 else "method"
        if everyone[by].nunique() == 1:
            cells = everyone.sort_values(self.measure.mean).to_dict("records")
            span = f"{self.measure.noun} of {self.values(cells)}"
            return [sentence(f"over {len(settings)} settings, {in_prose(cells[0])} has {span}")]
        won: dict[str, list[Any]] = {}
        for setting in settings:
            (best, *tied), beaten = self.judge.ranking(setting.cells, by, tests=len(settings))
            if beaten and not tied:
                name = algorithm_name(best["algorithm"]) if by == "algorithm" else in_prose(best)
                won.setdefault(name, []).append(best)
        clauses: list[str] = []
        for name, wins in sorted(won.items(), key=lambda item: -len(item[1])):
            verb = "" if clauses else f" {self.has_the_best}"
            clauses.append(f"{name}{verb} in {len(wins)}{_common_task(wins, everyone)}")
        said = [listed(clauses)] if clauses else []
        if unclear := len(settings) - sum(map(len, won.values())):
            said.append(f"in {unclear} we cannot tell which is best")
        return [sentence(f"of {len(settings)} settings, {'; '.join(said)}")]


def placed(sentences: list[str], setting: Setting) -> list[str]:
    """The sentences, with the first saying which setting they are about."""
    first, *rest = sentences
    if first.startswith(("As ", "We ")):
        first = f"{first[0].lower()}{first[1:]}"
    return [f"{capitalised(setting.place)}, {first}", *rest]


def _where_among(settings: Sequence[Setting]) -> Where:
    return lambda places: among_settings([settings[place] for place in places], settings)


def _as_it_goes(key: str, values: Sequence[float]) -> str:
    return f"as {noun_for(key)} goes from {exact(values[0])} to {exact(values[-1])}"


def _rivals(leaders: list[Any]) -> str:
    """Such as `A from B or C`."""
    first, *others = map(in_prose, leaders)
    rest = listed(others, "or") if len(others) < MOST_NAMED else f"{len(others)} others"
    return f"{first} from {rest}"


def _common_task(winners: list[Any], everyone: pd.DataFrame) -> str:
    environments = {cell["environment"] for cell in winners}
    is_confined = len(environments) == 1 < everyone["environment"].nunique()
    return f" ({'all ' * (len(winners) > 1)}on {environments.pop()})" if is_confined else ""
