"""Draw any of a finished study's figures again, by its name, from the tables alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from fedbandits.errors import InputError, unknown
from fedbandits.figures.bounds import against_bounds
from fedbandits.figures.budget import budget
from fedbandits.figures.clients import against_clients
from fedbandits.figures.comparison import comparison
from fedbandits.figures.coverage import coverage
from fedbandits.figures.exploration import exploration
from fedbandits.figures.over_time import constants, over_time
from fedbandits.figures.paper import figure
from fedbandits.figures.rates import growth, worst_case
from fedbandits.figures.search import search
from fedbandits.figures.style import user_style
from fedbandits.figures.sweep import sweep
from fedbandits.figures.trade_off import reward, trade_off
from fedbandits.figures.worst_sweep import worst_sweep
from fedbandits.results.selection import restricted
from fedbandits.results.tables import Tables

# How each kind of figure is drawn from the tables and an experiment's name, as its notebook does.
KINDS: dict[str, Callable[[Tables, str], Figure]] = {
    "bounds": lambda tables, _: against_bounds(tables.distinct_runs),
    "budget": lambda tables, name: budget(tables.cells(name), tables.measure_of(name)),
    "clients": lambda tables, name: against_clients(tables.cells(name)),
    "comparison": lambda tables, name: comparison(tables.cells(name)),
    "constants": lambda tables, name: constants(tables.curves(name), tables.runs_of(name)),
    "coverage": lambda tables, name: coverage(tables.runs_of(name)),
    "exploration": lambda tables, name: exploration(tables.cells(name), tables.runs_of(name)),
    "growth": lambda tables, name: growth(tables.cells(name), tables.runs_of(name)),
    "over-time": lambda tables, name: over_time(tables.curves(name)),
    "reward": lambda tables, name: reward(tables.cells(name)),
    "search": lambda tables, name: search(tables.cells(name)),
    "sweep": lambda tables, name: sweep(tables.cells(name), None, tables.measure_of(name)),
    "trade-off": lambda tables, name: trade_off(tables.cells(name), None, tables.measure_of(name)),
    "worst-case": lambda tables, name: worst_case(tables.cells(name)),
    "worst-sweep": lambda tables, name: worst_sweep(tables.cells(name)),
}


def redraw(
    results: str | Path, name: str, style: str | Path | None = None, **changes: Any
) -> Figure:
    """Draw the figure of this name under the study's `figures`, or else that experiment's own.

    `style` is a `.mplstyle` file. `changes` are arguments of `fedbandits.figure`. A figure under
    `figures` takes them all, and an experiment's own takes only `where`.
    """
    tables = Tables(results)
    for_paper = tables.study.get("figures", {})
    if name in for_paper:
        choices = {key: value for key, value in for_paper[name].items() if key != "formats"}
        for axis in {"x", "y"} & changes.keys():
            if changes[axis] != choices.get(axis):  # the old words would mislabel the new measure
                choices |= {f"{axis}label": None, f"{axis}scale": None}
        return figure(results, style=style, **choices | changes)

    kinds = {each["name"]: each["figure"] for each in tables.study["experiments"]}
    kinds = {"bounds": "bounds"} | kinds
    if name not in kinds:
        drawn = [each for each, kind in kinds.items() if kind in KINDS]
        raise InputError(f"name: {unknown('figure', name, [*for_paper, *drawn])}")
    instead = f"To make a figure of your own, use --experiment {name} in place of --name."
    if kinds[name] not in KINDS:
        raise InputError(f"name: the experiment {name} has no figure. {instead}")
    if refused := [key for key in changes if key != "where" or name == "bounds"]:
        raise InputError(
            f"{refused[0]}: the figure {name} is of the kind {kinds[name]}, which cannot take it. "
            + (instead if name != "bounds" else "")
        )
    if "where" in changes:
        _keep_only(tables, restricted(tables.cells(name), changes["where"])["cell"].tolist())
    with user_style(style):
        return KINDS[kinds[name]](tables, name)


def _keep_only(tables: Tables, cells: list[str]) -> None:
    """Drop all other cells from the tables in memory. The files do not change."""
    tables.summary = tables.summary[tables.summary["cell"].isin(cells)]
    tables.runs = tables.runs[tables.runs["cell"].isin(cells)]
