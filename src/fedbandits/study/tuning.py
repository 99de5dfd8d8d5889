"""A tuned cell: whichever of its candidates does best on seeds that no reported run uses."""

from dataclasses import dataclass
from typing import Any

from fedbandits.errors import InputError
from fedbandits.files import digest
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.registry.catalog import ComponentRef
from fedbandits.registry.keys import KEYS, OF_ALGORITHMS
from fedbandits.registry.parameters import owners_by_name
from fedbandits.study.cells import Cell
from fedbandits.study.sources import Source


@dataclass(frozen=True)
class Candidate:
    values: dict[str, Any]  # the values of the tuned keys that it takes
    trial: Cell  # what is played to choose; on data, the early part
    reported: Cell  # what is played if it is chosen; on data, the rest


@dataclass(frozen=True)
class TunedCell:
    id: str
    candidates: list[Candidate]

    @property
    def typical(self) -> Cell:
        return self.candidates[0].reported


def tuned_cell(candidates: list[Candidate], seeds: int) -> TunedCell:
    by_id = {each.reported.id: each for each in reversed(candidates)}  # the first of equals stays
    distinct = list(reversed(by_id.values()))
    label = distinct[0].reported.id.rpartition("-")[0]
    return TunedCell(
        f"{label}-tuned-{digest([[each.trial.id for each in distinct], seeds])}", distinct
    )


def typical(cell: Cell | TunedCell) -> Cell:
    return cell.typical if isinstance(cell, TunedCell) else cell


def variants(cell: Cell | TunedCell) -> list[Cell]:
    """The cells that tuning may choose, or the cell itself if it is not tuned."""
    return [each.reported for each in cell.candidates] if isinstance(cell, TunedCell) else [cell]


def refuse_unless_tunable(name: str, spec: AlgorithmSpec, played: ComponentRef | Source) -> None:
    """Tuning anything but the learner's own keys would only pick the easiest problem."""
    outside = [part for part in (played, spec.channel) if isinstance(part, ComponentRef)]
    if name in owners_by_name(outside):
        is_tunable = False
    elif name in spec.parameters or name not in KEYS:
        is_tunable = True
    else:
        is_tunable = name in OF_ALGORITHMS and KEYS[name].is_tunable
    if not is_tunable:
        raise InputError(
            f"tune: {name} cannot be tuned, as it is not the learner's to choose; sweep it instead"
        )
