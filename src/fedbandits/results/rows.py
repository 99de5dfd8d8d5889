"""Turn one cell's stored runs into its rows of the tidy tables."""

import math
from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from fedbandits.deferred import Floats
from fedbandits.errors import BrokenBoundError
from fedbandits.registry.keys import LEGACY, LOG_MEASURES, MEASURES
from fedbandits.results.csv_files import rounded
from fedbandits.simulation.bounds import Bounds, broken_inequality
from fedbandits.simulation.store import Header, StoredRuns
from fedbandits.stats.folds import (
    FOLD_COLUMNS,
    fold_interval,
    folds_of,
    is_log,
    without_each_fold,
)
from fedbandits.stats.intervals import half_width, jackknife_variance, mean_band

CELL_COLUMNS = (
    *("cell", "experiment", "algorithm", "environment", "arrival", "horizon", "clients", "dim"),
    *("arms", "noise", "noise_scale", "threshold", "explore"),
)
CURVE_POINTS = 100
_ALSO_AVERAGED = ("random_regret", "random_reward")

Row = dict[str, Any]


def cell_columns(header: Header, shown: Container[str] = ()) -> Row:
    """The columns that describe a cell, from the header of its stored runs.

    They give its problem, its algorithm, their options, any budget, and flags for a log that is too
    small or biased. A key at its legacy value gets a column only if it is in `shown`.
    """
    columns = {
        **dict.fromkeys(CELL_COLUMNS),
        "cell": header.cell,
        "algorithm": header.algorithm,
        "environment": "data",
        **header.problem,
        **header.options,
    }
    columns |= {"tuned_keys": " ".join(header.tuned)} if header.tuned else {}
    if header.budget:
        columns |= {"budget": header.budget["limit"], "budget_unit": header.budget["unit"]}
        columns["over_budget"] = header.budget["use"] > header.budget["limit"]
    columns |= {"too_few_rows": True} if header.is_too_small else {}
    if header.is_biased:
        columns.setdefault("biased_log", True)
    columns |= {k: v for k, v in header.legacy.items() if k in shown and k not in columns}
    return {name: rounded(value, 10) for name, value in columns.items()}


def _measure_names(bits_name: str) -> list[str]:
    """The column names of the built-in measures, with `bits_name` in place of `bits`.

    That is `bits_sent` if a plugin has a parameter called `bits`.
    """
    return [bits_name if name == "bits" else name for name in MEASURES]


def _measures(stored: StoredRuns, bits_name: str) -> dict[str, Any]:
    """Each built-in measure's running totals, with a row for each seed and a column a checkpoint.

    They are keyed by the measure's column in the tables, which for the bits is `bits_name`.
    """
    curves = {**stored.curves, "exchanges": stored.curves["messages"] / 2}
    return {
        column: curves[name]
        for name, column in zip(MEASURES, _measure_names(bits_name), strict=True)
    }


def run_rows(stored: StoredRuns, bits_name: str = "bits") -> list[Row]:
    """A cell's rows of runs.csv: each seed's totals, audit results and theoretical bounds.

    A run that breaks a proved bound shows a bug, and raises `BrokenBoundError`. `bits_name` is the
    column for the bits sent.
    """
    header = stored.header
    rows = []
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
        for column in FOLD_COLUMNS:
            if column in run:
                row[column] = " ".join(f"{value:.12g}" for value in run[column])
        rows.append({name: rounded(value) for name, value in row.items()})
    return rows


def _bounds_of(header: Header) -> Bounds | None:
    """The theoretical bounds on regret and exchanges for a cell's runs, or None if none is claimed.

    A plugin's parameters (`header.own`) are left out, so that none is taken for a built-in key.
    """
    # Nothing is proved about an algorithm that brings its own protocol.
    if header.rule is None or header.protocol is None or not header.bounds_claimed:
        return None
    options = {key: value for key, value in header.options.items() if key not in header.own}
    return Bounds(header.rule, header.protocol, header.size, LEGACY | options)


def _bounds_on(run: Row, bounds: Bounds) -> Row:
    """The columns that give one run's theoretical bounds, from its pulls in each layer.

    Any run may have a bound on exchanges. An audited run, which has a `certificate`, also gets one
    on regret, and one on the pulls of the layer that came nearest to its bound.
    """
    layers = run["layer_pulls"]
    found = {"exchange_bound": bounds.on_exchanges(layers, run.get("largest_weight", 1.0))}
    if "certificate" in run:
        found["regret_bound"] = bounds.on_regret(layers, run["exchanges"])
        if pulls := bounds.on_pulls(layers, run["exchanges"]):
            tightest = max(pulls, key=lambda layer: layer.pulls / max(layer.bound, 1))
            found["tightest_layer_pulls"], found["layer_pull_bound"] = tightest
    return {name: bound for name, bound in found.items() if bound is not None}


def summary_row(runs: list[Row], bits_name: str, metrics: list[str]) -> Row:
    """The mean and the 95% interval of each measure and metric, over one cell's runs.

    On data, the intervals of reward and regret also cover the luck of the rows, by their folds.
    `bits_name` is the column of the bits sent.
    """
    row: Row = {"seeds": len(runs)}
    names = (*_measure_names(bits_name), *_ALSO_AVERAGED, *metrics)
    bands = mean_band([[run[name] for name in names] for run in runs])
    for name, mean, low, high in zip(names, *(band.tolist() for band in bands), strict=True):
        row[f"{name}_mean"] = rounded(mean)
        if name not in _ALSO_AVERAGED:
            row[f"{name}_low"], row[f"{name}_high"] = rounded(low), rounded(high)
    if folds := folds_of(runs):
        row["folds_of_rows"] = folds["pulls"].shape[-1]
        for name in ("reward", *LOG_MEASURES) if is_log(folds) else ("reward", "regret"):
            estimate = fold_interval([folds], name)
            row[f"{name}_low"] = rounded(estimate.low)
            row[f"{name}_high"] = rounded(estimate.high)
    return row


def curve_rows(stored: StoredRuns, runs: list[Row], bits_name: str) -> pd.DataFrame:
    """A cell's rows of curves.csv: each measure's mean and 95% interval over time.

    `runs` are the rows of runs.csv of the seeds to average, which are the first ones stored. At
    most `CURVE_POINTS` checkpoints are kept, always with the last.
    """
    seeds = len(runs)
    # Only on a log does the number of pulls differ between seeds.
    pulls = stored.curves["pull"][:seeds].mean(axis=0)
    # Evenly spaced checkpoints, counted back from the last so that it is among them.
    kept = np.arange(len(pulls) - 1, -1, -math.ceil(len(pulls) / CURVE_POINTS))[::-1]
    folds = folds_of(runs)
    columns = {"cell": stored.header.cell, "seeds": seeds, "pull": pulls[kept]}
    for name, curve in _measures(stored, bits_name).items():
        band: tuple[Floats, ...] = mean_band(curve[:seeds, kept])
        if name in ("reward", "regret") and name in folds:
            shares = (kept + 1) / len(pulls)
            band = _band_on_data(curve[:seeds, kept], without_each_fold(folds, name), shares)
        for end, values in zip(("mean", "low", "high"), band, strict=True):
            columns[f"{name}_{end}"] = [rounded(value) for value in values.tolist()]
    return pd.DataFrame(columns)


def _band_on_data(curves: Floats, without_fold: Floats, shares: Floats) -> tuple[Floats, ...]:
    """The mean of a curve on data, and the ends of an interval for the luck of seeds and rows.

    `curves` has a row for each seed. `without_fold` has the final total with each fold left out,
    which gives the rows' variance. That is scaled by `shares`, the share of the data played by each
    checkpoint.
    """
    errors = [(jackknife_variance(without_fold) * shares, len(without_fold))]
    if (seeds := len(curves)) > 1:
        errors.append((curves.var(axis=0, ddof=1) / seeds, seeds))
    mean = curves.mean(axis=0)
    half = half_width(errors)
    return mean, mean - half, mean + half
