"""A tuned cell: whichever of its candidates does best on seeds that no reported run uses."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from fedbandits.errors import InputError
from fedbandits.files import digest
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.registry.budgets import Budget
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import KEYS, OF_ALGORITHMS
from fedbandits.registry.parameters import owners_by_name
from fedbandits.study.cells import Cell
from fedbandits.study.selecting import TUNED
from fedbandits.study.sources import Source


class Criterion(NamedTuple):
    """What tuning optimises: by default the least regret, or on a log the most reward a pull."""

    measure: str | None = None
    maximise: bool | None = None  # by default, only a reward is maximised


@dataclass(frozen=True)
class Candidate:
    """One combination of the values under `tune`."""

    values: dict[str, Any]  # the values of the tuned keys that it takes
    trial: Cell  # what is played to choose; on data, the early part
    reported: Cell  # what is played if it is chosen; on data, the rest
    searched: str | None = None  # under a budget, the key whose value its trial searches for

    @property
    def keys(self) -> list[str]:
        """The keys that tuning chooses: those under `tune`, and any adjusted to meet a budget."""
        return [*self.values, *filter(None, [self.searched])]


@dataclass(frozen=True)
class TunedCell:
    """A cell that plays the best of its candidates, among those within its budget if it has one."""

    id: str
    candidates: list[Candidate]
    criterion: Criterion
    budget: Budget | None

    @property
    def typical(self) -> Cell:
        """Its first candidate, which stands for it until tuning has chosen."""
        return self.candidates[0].reported


def tuned_cell(
    candidates: list[Candidate], seeds: int, criterion: Criterion, budget: Budget | None = None
) -> TunedCell:
    """Make a tuned cell from its candidates, dropping any that repeat another.

    Its id is a digest of all that decides the choice, including the number of tuning `seeds`. A
    candidate has two cells: its `trial` is played to choose, and `reported` once it is chosen.
    """
    by_id = {each.reported.id: each for each in reversed(candidates)}  # the first of equals stays
    distinct = list(reversed(by_id.values()))
    identity: list[Any] = [[each.trial.id for each in distinct], seeds]
    if criterion.measure or budget:  # left out otherwise, so that released ids stay
        identity += [criterion, budget]
    name = f"{distinct[0].reported.label}-tuned-{digest(identity)}"
    return TunedCell(name, distinct, criterion, budget)


def typical(cell: Cell | TunedCell) -> Cell:
    """A plain cell to stand for this one: itself, or for a tuned cell its first candidate."""
    return cell.typical if isinstance(cell, TunedCell) else cell


def planned_values(cell: Cell | TunedCell) -> dict[str, Any]:
    """A cell's keys and values, with its budget, and the word `tuned` for any yet to be chosen."""
    values = typical(cell).problem | typical(cell).options
    if isinstance(cell, TunedCell):
        first = cell.candidates[0]
        values |= dict.fromkeys(filter(None, [*first.values, first.searched]), TUNED)
        if cell.budget:
            values[cell.budget.unit] = cell.budget.limit
    return values


def variants(cell: Cell | TunedCell) -> list[Cell]:
    """The cells that tuning may choose, or the cell itself if it is not tuned."""
    return [each.reported for each in cell.candidates] if isinstance(cell, TunedCell) else [cell]


def refuse_unless_tunable(name: str, spec: AlgorithmSpec, played: ComponentRef | Source) -> None:
    """Refuse to tune a key of the problem or the network, which would only pick the easiest."""
    # The environment and the channel are not the learner's, and nor are their parameters.
    outside = [part for part in (played, spec.channel) if isinstance(part, ComponentRef)]
    if name in owners_by_name(outside):
        is_tunable = False
    elif name in spec.parameters or name not in KEYS:  # a misspelt name is refused later
        is_tunable = True
    else:
        is_tunable = name in OF_ALGORITHMS and KEYS[name].is_tunable
    if not is_tunable:
        raise InputError(
            f"tune: {name} cannot be tuned, as it is not the learner's to choose; sweep it instead"
        )
