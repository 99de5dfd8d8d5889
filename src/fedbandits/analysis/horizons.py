"""The horizon from which each bound says more than the trivial one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from fedbandits.declarations.key import Size
from fedbandits.registry.algorithm_spec import AlgorithmSpec, algorithm_spec
from fedbandits.registry.resolving import resolve
from fedbandits.results.grouping import series
from fedbandits.results.phrases import describe
from fedbandits.results.subjects import FEDSUPLINUCB, MAIN_TASK
from fedbandits.results.tables import Tables
from fedbandits.simulation.bounds import Bounds

COLUMNS = ["setting", "algorithm", "bound", "longest_run", "measured_from", "guaranteed_from"]
EXPERIMENTS = ("arrivals", "communication-growth")
_TRIVIAL = {"regret": ("regret_bound", "random_regret"), "exchanges": ("exchange_bound", "horizon")}


def horizons_table(tables: Tables) -> pd.DataFrame:
    """Build horizons.csv: from which horizon each of FedSupLinUCB's bounds beats the trivial one.

    The trivial bounds are random play's regret, and one exchange a pull. `measured_from` is among
    the horizons that were run. `guaranteed_from` is computed, and holds for any run.
    """
    runs = tables.runs
    runs = runs[runs["experiment"].isin(EXPERIMENTS) & runs["method"].isin(FEDSUPLINUCB)]
    runs = runs[runs["task"].eq(MAIN_TASK) & runs["fixed_threshold"].isna()]
    rows = [row for group in series(runs, "horizon", "arrival") for row in _rows(group)]
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(COLUMNS[:3])


def _rows(runs: pd.DataFrame) -> Iterator[list[Any]]:
    """Two rows of horizons.csv, for regret and for exchanges, from one algorithm's runs.

    Each says from which horizon the theorem's bound is below the trivial one: as measured in these
    runs, and as guaranteed for any run.
    """
    first = runs.iloc[0]
    setting = describe(first, ("task", "clients", "dim", "arms", "noise"))
    random_per_pull = runs["random_regret"].sum() / runs["horizon"].sum()
    for name, (bound, trivial) in _TRIVIAL.items():
        last_vacuous = runs.loc[runs[bound] >= runs[trivial], "horizon"].to_numpy().max(initial=0)
        measured = runs.loc[runs["horizon"] > last_vacuous, "horizon"].min()
        per_pull = random_per_pull if name == "regret" else 1.0
        worst = partial(_worst_case, algorithm_spec(first["algorithm"], {}), first, name)
        guaranteed = _crossing(worst, per_pull, int(first["clients"]))
        yield [setting, first["algorithm"], name, runs["horizon"].max(), measured, guaranteed]


def _worst_case(spec: AlgorithmSpec, cell: pd.Series, name: str, horizon: int) -> float:
    """The bound on `name`, regret or exchanges, at this horizon if every layer took all T pulls.

    That is above the bound's value in any run.
    """
    assert spec.rule
    assert spec.protocol
    size = Size(horizon, int(cell["clients"]), int(cell["dim"]), int(cell["arms"]), cell["noise"])
    values = resolve(spec.keys, size, {}, {}).built_in
    bounds = Bounds(spec.rule.name, spec.protocol.name, size, values)
    layers = [horizon] * bounds.rule.layers
    exchanges = bounds.on_exchanges(layers)
    assert exchanges is not None
    bound = exchanges if name == "exchanges" else bounds.on_regret(layers, exchanges)
    assert bound is not None
    return bound


def _crossing(bound: Callable[[int], float], trivial_per_pull: float, clients: int) -> float:
    """About the least horizon at which `bound(horizon)` is below `trivial_per_pull * horizon`.

    From there on a theorem's bound says something. Horizons are tried in whole rounds, in steps of
    1%. The result has two digits, or is NaN if there is none.
    """
    rounds = 2.0
    while rounds < 1e18:
        horizon = int(rounds) * clients
        if bound(horizon) < trivial_per_pull * horizon:
            return float(f"{horizon:.2g}")
        rounds *= 1.01
    return float("nan")
