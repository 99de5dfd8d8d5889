"""What the report knows of one experiment."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from fedbandits.analysis.claims import in_reading_order
from fedbandits.analysis.findings import SettingResult, results_of
from fedbandits.analysis.ranking import Cell
from fedbandits.analysis.settings import has_budget, within_budget, without_constraints
from fedbandits.figures.costs import cost_column
from fedbandits.results.grouping import CONTENDER, PROBLEM
from fedbandits.results.measures import Measure
from fedbandits.results.naming import for_display
from fedbandits.results.phrases import contender, in_prose, method_name
from fedbandits.results.series import RATES, along_rate, swept_key
from fedbandits.results.tables import Tables

Claim = dict[Any, Any]  # a row of claims.csv


class Range(NamedTuple):
    """One method's means of the measure and of the communication, over its cells."""

    method: str
    results: list[float]
    costs: list[float]


class Experiment:
    """An experiment's description, results, claims and tuning, each worked out once."""

    def __init__(self, tables: Tables, described: dict[str, Any], claims: list[Claim]) -> None:
        """Gather one experiment's cells and claims from a finished study's tables.

        `described` is its entry in study.json, and `claims` are all of the study's.
        """
        self.tables, self.described = tables, described
        self.name: str = described["name"]
        self.figure: str = described["figure"]
        self.cells = tables.cells(self.name)
        self.claims = [claim for claim in claims if claim["experiment"] == self.name]

    @cached_property
    def results(self) -> list[SettingResult]:
        """The experiment's results in each of its settings: the cells, and how the methods rank."""
        return results_of(self.tables, self.described)

    @cached_property
    def comparisons(self) -> list[SettingResult]:
        """The results of the settings in which several methods played."""
        return [result for result in self.results if result.compares_methods]

    @cached_property
    def is_about_ranges(self) -> bool:
        """Whether the report should say how far the results range, and not which method is best.

        That is so of worst cases, of an experiment with nothing to compare, and of up to three
        methods that are followed as a size or their communication grows.
        """
        sweeps_rate = self.figure == "sweep" and swept_key(self.cells) in RATES
        methods = {self.method(cell) for cell in self.cells.to_dict("records")}
        follows_a_trend = self.figure in ("growth", "trade-off") or (
            sweeps_rate and "measure" in self.described
        )
        return self.is_worst_case or not self.comparisons or (follows_a_trend and len(methods) <= 3)

    @cached_property
    def is_worst_case(self) -> bool:
        """Whether the experiment sweeps the gap between arms, to find each method's worst case."""
        return (
            self.figure in ("worst-case", "worst-sweep") and self.cells["fixed_gap"].nunique() > 1
        )

    @cached_property
    def ranges(self) -> list[Range]:
        """For each method, its cells' means of the measure and of the communication.

        The report quotes their least and greatest. In a worst-case experiment, only the cells at
        the gap with the most regret count.
        """
        cells, measure = within_budget(self.cells), self.results[0].measure
        if self.is_worst_case:  # keep each method's cell at the gap where its regret is largest
            keys = [key for key in (*PROBLEM, *CONTENDER) if key != "gap"]
            cells = cells.sort_values("regret_mean").drop_duplicates(keys, keep="last").sort_index()
        by_method: dict[str, list[Cell]] = defaultdict(list)
        for cell in cells.to_dict("records"):
            by_method[self.method_in_prose(cell)].append(cell)
        return [
            Range(
                method,
                results=[cell[measure.mean] for cell in played],
                costs=[cell[self.cost.mean] for cell in played],
            )
            for method, played in by_method.items()
        ]

    @property
    def range_heading(self) -> str:
        """The heading for the measure, where the report gives its range for each method."""
        return "Worst-case regret" if self.is_worst_case else self.results[0].measure.heading

    @cached_property
    def cost(self) -> Measure:
        """The communication to show beside each result, in the unit of any budget."""
        unit = self.cells["budget_unit"].dropna().iloc[0] if has_budget(self.cells) else None
        name = cost_column(self.cells, unit)
        # The second argument is the label, so that `bits_sent` reads `bits`.
        return Measure(name, name.removesuffix("_sent"))

    @cached_property
    def choices(self) -> list[dict[Any, Any]]:
        """For each tuned cell, a row of tuning.csv that has the chosen candidate."""
        tuning = self.tables.table("tuning")
        chosen = tuning[tuning["chosen"].eq(True) & tuning["cell"].isin(self.cells["cell"])]
        return chosen.drop_duplicates("cell").to_dict("records")

    @cached_property
    def shown(self) -> dict[str, Cell]:
        """The experiment's cells by id, each with just the options that its name should show.

        Whatever a setting's title says, such as the budget, is left out.
        """
        cells = for_display(along_rate(without_constraints(self.cells)))
        return {cell["cell"]: cell for cell in cells.to_dict("records")}

    def method(self, cell: Cell) -> str:
        """The cell's method, for a table: `FedLinUCB, personal`."""
        return method_name(self.shown[cell["cell"]])

    def method_in_prose(self, cell: Cell) -> str:
        """The cell's method, for a sentence: `personal FedLinUCB`."""
        return in_prose(self.shown[cell["cell"]])

    def contender(self, cell: Cell) -> str:
        """The cell's method and threshold: `personal FedLinUCB at threshold 0.3`."""
        return contender(self.shown[cell["cell"]])


def claims_of(tables: Tables) -> list[Claim]:
    """The study's claims in reading order. A text that is blank, or newer than the table, is ''."""
    claims: pd.DataFrame = in_reading_order(tables.table("claims"))
    texts = ("remark", "details", "control", "cause")
    return [
        claim | {name: claim[name] if pd.notna(claim.get(name)) else "" for name in texts}
        for claim in claims.to_dict("records")
    ]


def experiments_of(tables: Tables) -> list[Experiment]:
    """The study's experiments, in the order of its file."""
    claims = claims_of(tables)
    return [Experiment(tables, described, claims) for described in tables.study["experiments"]]
