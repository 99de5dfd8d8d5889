"""The report's sentences on whether to federate, and how little communication is enough."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fedbandits.analysis.contests import contests
from fedbandits.analysis.grouping import by_seed, series
from fedbandits.analysis.intervals import mean_interval
from fedbandits.analysis.labels import unnamed
from fedbandits.analysis.phrases import contender, describe, number, with_interval
from fedbandits.analysis.standings import NEARLY_ALL, unranked_logs
from fedbandits.analysis.subjects import ALONE
from fedbandits.analysis.tables import Tables
from fedbandits.declarations.protocol import NETWORK
from fedbandits.report.rankings import Names, percent, tuned_choices

FEDERATE_OR_NOT = (
    "LinUCB clients that learn alone, against whichever method that communicates is best on these "
    "same seeds:"
)


def federation_answers(tables: Tables, experiment: str) -> list[str]:
    """For each generated problem on which LinUCB clients also learnt alone, and each network."""
    cells = tables.cells(experiment)
    cells, answers = cells[cells["data"].isna()], []
    regret = by_seed(tables.runs_of(experiment), "cell", "regret")
    for title, contest in contests(cells) if len(cells) else ():
        ranked = contest.sort_values(["regret_mean", "cell"])
        alone, sharing = ranked[ranked["algorithm"] == ALONE], ranked[ranked["exchanges_mean"] > 0]
        if len(alone) and len(sharing):
            answers += [
                _answer(", ".join(filter(None, [title, network])), alone.iloc[0], best, regret)
                for network, best in _best_on_each_network(sharing)
            ]
    return answers


def _best_on_each_network(ranked: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    """Loss and delay are suffered and not chosen, so a perfect network must not win for all."""
    keys = [key.name for key in NETWORK if ranked[key.name].fillna(0).ne(0).any()]
    firsts = ranked.drop_duplicates(keys).sort_values(keys) if keys else ranked.head(1)
    for _, best in unnamed(firsts, *keys).iterrows():
        yield describe(best, keys), best


def _answer(title: str, alone: Any, sharing: Any, regret: pd.DataFrame) -> str:
    saved = mean_interval(regret[alone["cell"]] - regret[sharing["cell"]])
    # One seed gives no interval, and is then taken at its word.
    advice = "federate" if saved.value > 0 and not saved.low <= 0 else "do not federate"
    return (
        f"{title}: {advice}. Regret is {number(alone['regret_mean'])} alone, and "
        f"{number(sharing['regret_mean'])} with {contender(sharing)}: "
        + (
            f"a saving of {with_interval(*saved)}."
            if saved.value >= 0
            else f"a loss of {with_interval(-saved.value, -saved.high, -saved.low)}."
        )
    )


def savings_answers(tables: Tables) -> list[str]:
    """For each problem on data: how little communication keeps nearly all of the reward."""
    savings = tables.table("savings")
    answers = [
        _enough(row, Names(tables, row["experiment"]))
        for row in savings.to_dict("records")
        if row["scope"] == "all"
    ]
    return answers + [
        f"In {experiment} ({title}), the algorithms are not ranked: {reason}."
        for experiment, title, reason in unranked_logs(tables)
    ]


def _enough(row: Any, names: Names) -> str:
    where, chosen = f"In {row['experiment']} ({row['problem']})", names[row["cell"]]
    spent = f"{number(row['exchanges_mean'])} exchanges for {number(row['horizon'])} events"
    if row["exchanges_mean"] == 0:
        return (
            f"{where}, do not federate: {chosen} never communicates, and keeps {percent(row)} of "
            "the best gain over random play."
        )
    if pd.notna(tied := row.get("tied_cell")):
        return (
            f"{where}, {chosen} keeps {percent(row)} of the best gain over random play, with "
            f"{spent}. The log cannot tell it from {names[tied]}, which takes "
            f"{number(names.cells.loc[tied, 'exchanges_mean'])} exchanges."
        )
    alone = f"Learning alone keeps {row['share_alone']:.0%}."
    if pd.isna(row["share_alone"]):
        alone = f"Add {ALONE} to see what learning alone would keep."
    if (row["method"], row["exchanges_mean"]) == (row["best_method"], row["best_exchanges"]):
        return (
            f"{where}, {chosen} earns the most, with {spent}. Nothing that was tried keeps "
            f"{NEARLY_ALL:.0%} of its gain over random play with fewer. {alone}"
        )
    return (
        f"{where}, {spent} are enough: {chosen} keeps {percent(row)} of the best gain over random "
        f"play, which takes {number(row['best_exchanges'])} exchanges. {alone}"
    )


def edge_warnings(tables: Tables) -> list[str]:
    warnings = []
    for experiment in tables.study["experiments"]:
        choices = tuned_choices(tables, experiment["name"])
        if at_edge := [each for each in choices if each["edges"]]:
            values = {f"{key} = {each['values'][key]}" for each in at_edge for key in each["edges"]}
            warnings.append(
                f"In {experiment['name']}, {len(at_edge)} of {len(choices)} tuned cells chose a "
                f"value at the edge of its grid ({', '.join(sorted(values))}). A wider grid may "
                "do better."
            )
    return warnings


def guided_note(tables: Tables, experiment: str) -> str | None:
    """Where guided exploration clearly does better with less communication, why."""
    cells, regret = tables.cells(experiment), by_seed(tables.runs_of(experiment), "cell", "regret")
    for sweep in series(
        cells[cells["explore"].eq("guided") & cells["data"].isna()], "tuned_threshold"
    ):
        keen = sweep.nlargest(1, "exchanges_mean").iloc[0]
        best = sweep.nsmallest(1, "regret_mean").iloc[0]
        if mean_interval(0.8 * regret[keen["cell"]] - regret[best["cell"]]).low > 0:
            return (
                f"Guided exploration does better with less communication: on {keen['task']}, "
                f"regret is {number(keen['regret_mean'])} with {number(keen['exchanges_mean'])} "
                f"exchanges, and {number(best['regret_mean'])} with "
                f"{number(best['exchanges_mean'])}. Nearly all of its regret comes from pulls at "
                "which the most promising arm is no longer wide, so that it must pull a poorer "
                "one. With stale statistics the promising arm looks wide for longer, and far "
                "fewer pulls are forced. Lenient exploration is hardly ever forced. "
                "benchmarks/guided.py counts such pulls in the main setting."
            )
    return None
