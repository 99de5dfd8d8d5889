"""A tuned cell: whichever of its candidates does best on seeds that no reported run uses."""

from dataclasses import dataclass
from typing import Any

from fedbandits.study.cells import Cell
from fedbandits.study.sources import digest


@dataclass(frozen=True)
class Candidate:
    values: dict[str, Any]  # of the tuned keys that it takes
    trial: Cell  # on data, it plays the early part
    reported: Cell  # and this the rest


@dataclass(frozen=True)
class TunedCell:
    id: str
    candidates: list[Candidate]

    @property
    def typical(self) -> Cell:
        return self.candidates[0].reported


def tuned_cell(candidates: list[Candidate], seeds: int) -> TunedCell:
    distinct = list({each.reported.id: each for each in reversed(candidates)}.values())[::-1]
    label = distinct[0].reported.id.rpartition("-")[0]
    return TunedCell(
        f"{label}-tuned-{digest([[each.trial.id for each in distinct], seeds])}", distinct
    )


def typical(cell: Cell | TunedCell) -> Cell:
    return cell.typical if isinstance(cell, TunedCell) else cell


def variants(cell: Cell | TunedCell) -> list[Cell]:
    """Each cell that it may turn out to be."""
    return [each.reported for each in cell.candidates] if isinstance(cell, TunedCell) else [cell]
