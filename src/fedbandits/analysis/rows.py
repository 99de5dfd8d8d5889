"""Turn one cell's stored runs into its rows of the tidy tables."""

import math
from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.analysis.bounds import Bounds, broken_inequality
from fedbandits.analysis.csv_files import rounded
from fedbandits.analysis.intervals import mean_band
from fedbandits.errors import BrokenBoundError
from fedbandits.simulation.store import Header, StoredRuns
from fedbandits.study.vocabulary import LEGACY, MEASURES

CELL_COLUMNS = (
    *("cell", "experiment", "algorithm", "environment", "arrival", "horizon", "clients", "dim"),
    *("arms", "noise", "noise_scale", "threshold", "explore"),
)
CURVE_POINTS = 100
_ALSO_AVERAGED = ("random_regret", "random_reward")

Row = dict[str, Any]


def cell_columns(header: Header, shown: Container[str] = ()) -> Row:
    """A key at its legacy value gets a column only if it is among those `shown`."""
    columns = {
        **dict.fromkeys(CELL_COLUMNS),
        "cell": header.cell,
        "algorithm": header.algorithm,
        "environment": "data",
        **header.problem,
        **header.options,
    }
    columns |= {"tuned_keys": " ".join(header.tuned)} if header.tuned else {}
    columns |= {"too_few_rows": True} if header.is_too_small else {}
    columns |= {k: v for k, v in header.legacy.items() if k in shown and k not in columns}
    return {name: rounded(value, 10) for name, value in columns.items()}


def _names(bits_name: str) -> list[str]:
    return [bits_name if name == "bits" else name for name in MEASURES]


def _measures(stored: StoredRuns, bits_name: str) -> dict[str, Any]:
    curves = {**stored.curves, "exchanges": stored.curves["messages"] / 2}
    return {column: curves[name] for name, column in zip(MEASURES, _names(bits_name), strict=True)}


def run_rows(stored: StoredRuns, bits_name: str = "bits") -> list[Row]:
    """Each run's totals, audit and bounds. A broken inequality is a bug, and is raised."""
    header, rows = stored.header, []
    bounds = _bounds_of(header)
    totals = {name: curve[:, -1].tolist() for name, curve in _measures(stored, bits_name).items()}
    for place, run in enumerate(stored.runs):
        row = {"seed": run["seed"], **{name: totals[name][place] for name in totals}, **run}
        row |= _bounds_on(row, bounds) if bounds else {}
        if not header.bounds_claimed:
            row["bounds_claimed"] = False
        elif fault := broken_inequality(row):
            raise BrokenBoundError(
                f"cell {header.cell}, seed {run['seed']}: {fault}. This is proved impossible "
                "(docs/theory.md), so the simulation has a bug."
            )
        row["layer_pulls"] = " ".join(map(str, run["layer_pulls"]))
        rows.append({name: rounded(value) for name, value in row.items()})
    return rows


def _bounds_of(header: Header) -> Bounds | None:
    # Nothing is proved about an algorithm that brings its own protocol.
    if header.rule is None or header.protocol is None or not header.bounds_claimed:
        return None
    options = {key: value for key, value in header.options.items() if key not in header.own}
    return Bounds(header.rule, header.protocol, header.size, LEGACY | options)


def _bounds_on(run: Row, bounds: Bounds) -> Row:
    layers = run["layer_pulls"]
    found = {"exchange_bound": bounds.on_exchanges(layers, run.get("largest_weight", 1.0))}
    if "certificate" in run:
        found["regret_bound"] = bounds.on_regret(layers, run["exchanges"])
    return {name: bound for name, bound in found.items() if bound is not None}


def summary_row(runs: list[Row], bits_name: str, metrics: list[str]) -> Row:
    row: Row = {"seeds": len(runs)}
    names = (*_names(bits_name), *_ALSO_AVERAGED, *metrics)
    bands = mean_band([[run[name] for name in names] for run in runs])
    for name, mean, low, high in zip(names, *(band.tolist() for band in bands), strict=True):
        row[f"{name}_mean"] = rounded(mean)
        if name not in _ALSO_AVERAGED:
            row[f"{name}_low"], row[f"{name}_high"] = rounded(low), rounded(high)
    return row


def curve_rows(stored: StoredRuns, seeds: int, bits_name: str) -> pd.DataFrame:
    pulls = stored.curves["pull"][:seeds].mean(axis=0)  # they differ only in a log
    kept = np.arange(len(pulls) - 1, -1, -math.ceil(len(pulls) / CURVE_POINTS))[::-1]
    columns = {"cell": stored.header.cell, "seeds": seeds, "pull": pulls[kept]}
    for name, curve in _measures(stored, bits_name).items():
        for end, values in zip(
            ("mean", "low", "high"), mean_band(curve[:seeds, kept]), strict=True
        ):
            columns[f"{name}_{end}"] = [rounded(value) for value in values.tolist()]
    return pd.DataFrame(columns)
