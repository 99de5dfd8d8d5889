"""Turn one cell's stored runs into its rows of the tidy tables."""

import math
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis import bounds
from fedbandits.analysis.intervals import mean_band
from fedbandits.analysis.tables import CELL_COLUMNS, MEASURES, rounded
from fedbandits.errors import BrokenBoundError
from fedbandits.simulation.store import Header, StoredRuns
from fedbandits.study.defaults import Size

CURVE_POINTS = 100
_ALSO_AVERAGED = ("random_regret", "random_reward")

Row = dict[str, Any]


def cell_columns(header: Header) -> Row:
    columns = {
        **dict.fromkeys(CELL_COLUMNS),
        "cell": header.cell,
        "algorithm": header.algorithm,
        "environment": "data",
        **header.problem,
        **header.options,
    }
    return {name: rounded(value, 10) for name, value in columns.items()}


def _measures(stored: StoredRuns) -> dict[str, Any]:
    curves = {**stored.curves, "exchanges": stored.curves["messages"] / 2}
    return {name: curves[name] for name in MEASURES}


def run_rows(stored: StoredRuns) -> list[Row]:
    """Each run's totals, audit and bounds. A broken inequality is a bug, and is raised."""
    header, rows = stored.header, []
    totals = {name: curve[:, -1].tolist() for name, curve in _measures(stored).items()}
    for place, run in enumerate(stored.runs):
        row = {"seed": run["seed"], **{name: totals[name][place] for name in MEASURES}, **run}
        row |= _bounds(header, run["layer_pulls"], row["exchanges"], "certificate" in run)
        if fault := bounds.broken_inequality(row):
            raise BrokenBoundError(
                f"cell {header.cell}, seed {run['seed']}: {fault}. This is proved impossible "
                "(docs/theory.md), so the simulation has a bug."
            )
        row["layer_pulls"] = " ".join(map(str, run["layer_pulls"]))
        rows.append({name: rounded(value) for name, value in row.items()})
    return rows


def _bounds(header: Header, layers: list[int], exchanges: float, audited: bool) -> Row:
    protocol, size = str(header.protocol), Size.of(header.problem)
    # Nothing is proved about an algorithm that brings its own protocol.
    if header.rule is None or protocol not in bounds.BOUNDED_PROTOCOLS:
        return {}
    threshold = header.options["threshold"]
    row = {"exchange_bound": bounds.exchange_bound(protocol, size, threshold, layers)}
    if audited:
        row["regret_bound"] = bounds.regret_bound(protocol, size, header.options, layers, exchanges)
    return row


def summary_row(runs: list[Row]) -> Row:
    row: Row = {"seeds": len(runs)}
    names = (*MEASURES, *_ALSO_AVERAGED)
    bands = mean_band([[run[name] for name in names] for run in runs])
    for name, mean, low, high in zip(names, *(band.tolist() for band in bands), strict=True):
        row[f"{name}_mean"] = rounded(mean)
        if name in MEASURES:
            row[f"{name}_low"], row[f"{name}_high"] = rounded(low), rounded(high)
    return row


def curve_rows(stored: StoredRuns, seeds: int) -> pd.DataFrame:
    pulls = stored.curves["pull"][0]
    kept = np.arange(len(pulls) - 1, -1, -math.ceil(len(pulls) / CURVE_POINTS))[::-1]
    columns = {"cell": stored.header.cell, "seeds": seeds, "pull": pulls[kept]}
    for name, curve in _measures(stored).items():
        for end, values in zip(
            ("mean", "low", "high"), mean_band(curve[:seeds, kept]), strict=True
        ):
            columns[f"{name}_{end}"] = [rounded(value) for value in values.tolist()]
    return pd.DataFrame(columns)
