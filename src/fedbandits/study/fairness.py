"""An experiment's budgets and its criterion for tuning, and whether its methods can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fedbandits.errors import InputError, unknown
from fedbandits.registry.budgets import SEARCHED_KEYS, UNITS, Budget, checked_budget
from fedbandits.study.cells import Cell
from fedbandits.study.schema import Experiment
from fedbandits.study.sweeps import Cross
from fedbandits.study.tuning import Criterion, TunedCell, typical

_COLUMNS = {"budget", "budget_unit", "budget_used", "over_budget"}


def budgets_of(experiment: Experiment, place: str, crosses: Iterable[Cross]) -> list[Budget]:
    """The experiment's communication budgets, one for each limit that it lists.

    A budget decides the threshold, so it is refused if one of the sweeps, `crosses`, sets that too.
    `place` is the experiment's key in the study file, for an error.
    """
    if experiment.budget is None:
        return []
    try:
        for unit in experiment.budget.keys() - {*UNITS}:
            raise InputError(f"budget: {unknown('unit', unit, UNITS)}")
        if len(experiment.budget) != 1:
            checked_budget(experiment.budget)  # refuses it
        ((unit, limits),) = experiment.budget.items()
        budgets = [checked_budget({unit: limit}) for limit in limits]
    except InputError as error:
        raise InputError(f"{place}.{error}") from None
    for axis in (axis for cross in crosses for axis in cross.axes.values()):
        is_set = not axis.is_tuned and any(value is not None for value in axis.values)
        if axis.name in SEARCHED_KEYS and is_set and not axis.is_parameter:
            raise InputError(
                f"{axis.place}: {place} has a budget, which decides the {axis.name}. Leave it "
                f"out, or set `{axis.name}: default` in the experiment; for a protocol of your "
                "own, list its candidates under `tune`"
            )
    return budgets


def refuse_idle_budget(cells: Sequence[Cell | TunedCell], place: str) -> None:
    """Refuse a budget that no method could spend."""
    if all(typical(cell).spec.never_communicates for cell in cells):
        raise InputError(f"{place}.budget: none of this experiment's methods communicates")


def refuse_clashing_parameters(parameters: Iterable[str]) -> None:
    """Refuse a plugin's parameter that has the name of a column which budgets add to the tables."""
    for name in sorted(_COLUMNS & {*parameters}):
        raise InputError(
            f"budget: a class of yours has a parameter {name!r}, and the tables have one column "
            "of that name; rename the parameter to use it in a study with a budget"
        )


def criterion_of(experiment: Experiment, place: str, is_tuned: bool) -> Criterion:
    """The measure that tuning optimises, and in which direction, from the experiment's `tune_by`.

    `is_tuned` says whether it has a `tune`, and `place` is its key in the study file, for an error.
    """
    if experiment.tune_by is None:
        return Criterion()
    if not is_tuned and experiment.changed:  # `--set` has fixed all that was tuned
        return Criterion()
    if not is_tuned:
        raise InputError(f"{place}.tune_by: it chooses among the candidates of `tune`; give some")
    # `maximise` describes the experiment's `measure`, so it holds for `tune_by` only if that is the
    # same measure, or the only one named.
    is_its_measure = experiment.measure in (None, experiment.tune_by)
    return Criterion(experiment.tune_by, experiment.maximise if is_its_measure else None)


def arrival_warning(experiment: str, cells: Sequence[Cell | TunedCell]) -> str | None:
    """A warning if some of an experiment's methods share no order of arrival with the others."""
    arrivals: dict[str, set[str]] = defaultdict(set)
    for cell in map(typical, cells):
        arrivals[cell.spec.name].add(cell.problem["arrival"])
    if set.intersection(*arrivals.values()):
        return None
    played = "; ".join(f"{name} plays {', '.join(sorted(own))}" for name, own in arrivals.items())
    return (
        f"experiments.{experiment}: its methods share no order of arrival ({played}), so they are "
        "not all ranked together. With `arrival: round_robin` all face the same pulls."
    )
