"""The summary that an experiment will have, without its results, for checks before any job."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from fedbandits.declarations.key import Size
from fedbandits.registry.keys import LOG_MEASURES, MAIN_SETTING, MEASURES
from fedbandits.registry.resolving import defaults_beside
from fedbandits.results.csv_files import rounded
from fedbandits.results.labels import options_by_label, series_columns
from fedbandits.results.rows import CELL_COLUMNS
from fedbandits.results.tables import with_series_columns
from fedbandits.study.cells import Cell
from fedbandits.study.cost import expected_size
from fedbandits.study.expand import ExpandedExperiment
from fedbandits.study.tuning import TunedCell, typical


class _Planned(NamedTuple):
    """The part of a stored run's header that its labels are made from."""

    algorithm: str
    problem: dict[str, Any]
    options: dict[str, Any]
    defaults: dict[str, Any]
    own: list[str]
    tuned: list[str]
    size: Size
    conditions: list[str]
    budget: dict[str, Any] | None


def _planned(listed: Cell | TunedCell) -> _Planned:
    """Predict the header of this cell's stored runs, so that it can be labelled before it runs.

    A header says how a cell was played. Its `own` lists the parameters of the user's plugins, and
    `tuned` the keys that tuning chooses.
    """
    cell = typical(listed)  # for a tuned cell, one of its candidates
    size = expected_size(cell)
    played = {"environment": cell.scenario.environment.name} if cell.scenario else {}
    played |= {"data": cell.source.name} if cell.source else {}
    sizes = {key: getattr(size, key) for key in MAIN_SETTING}
    options = cell.resolved.identifying
    plugin_parameters = list(cell.resolved.parameters)
    if cell.scenario:
        plugin_parameters += cell.scenario.values.parameters
    budget = listed.budget if isinstance(listed, TunedCell) else None
    return _Planned(
        algorithm=cell.spec.name,
        problem=played | sizes | cell.problem,
        options=options,
        defaults=_defaults(cell),
        own=plugin_parameters,
        tuned=listed.candidates[0].keys if isinstance(listed, TunedCell) else [],
        size=size,
        conditions=[name for name in cell.spec.condition_names if name in options],
        budget=budget._asdict() if budget else None,
    )


def _defaults(cell: Cell) -> dict[str, Any]:
    """The default of each of the cell's options, so that its label can leave those out.

    A generated problem (a `scenario`) has a known size. On data the size is only an estimate, so
    any option that the study did not give counts as being at its default.
    """
    if cell.scenario:
        usual = defaults_beside(cell.spec.keys, cell.scenario.size, cell.resolved.built_in)
    else:
        usual = defaults_beside(cell.spec.keys, expected_size(cell), cell.resolved.built_in)
        usual |= {k: v for k, v in cell.resolved.identifying.items() if k not in cell.options}
    return usual | cell.spec.parameter_defaults


def _stand_in_results(cell: Cell, metrics: Iterable[str]) -> dict[str, float]:
    """Placeholder results for a cell that has not run: 1 for each mean and interval's end.

    Regret is blank on a log, where it cannot be known.
    """
    known = dict.fromkeys([*MEASURES, "bits_sent", *metrics], 1.0)
    if cell.source and cell.source.options.logged:
        known |= dict.fromkeys(LOG_MEASURES, 1.0) | {"regret": math.nan}
    ends = ("mean", "low", "high")
    return {f"{name}_{end}": value for name, value in known.items() for end in ends}


def planned_summary(experiment: ExpandedExperiment, metrics: Iterable[str]) -> pd.DataFrame:
    """The experiment's rows of summary.csv, with 1 in place of every result.

    It lets a study's figures be checked before anything is simulated.
    """
    headers: list[Any] = [_planned(listed) for listed in experiment.cells]
    cells, results = [], []
    for listed, header in zip(experiment.cells, headers, strict=True):
        columns = dict.fromkeys(CELL_COLUMNS, math.nan) | {"environment": "data"}
        columns |= typical(listed).values | header.problem | header.options
        columns |= {"cell": listed.id, "algorithm": header.algorithm}
        columns |= {"tuned_keys": " ".join(header.tuned)}
        if header.budget:
            columns |= {"budget": header.budget["limit"], "budget_unit": header.budget["unit"]}
        cells.append(
            {
                key: math.nan if value is None else rounded(value, 10)
                for key, value in columns.items()
            }
        )
        results.append({"seeds": experiment.seeds} | _stand_in_results(typical(listed), metrics))
    parts = [pd.DataFrame(rows) for rows in (cells, series_columns(headers), results)]
    return with_series_columns(pd.concat(parts, axis=1), options_by_label([headers]))
