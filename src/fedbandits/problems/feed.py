"""What a source of pulls hands to `Problem`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fedbandits.declarations.key import Size
from fedbandits.deferred import Floats, Ints
from fedbandits.problems.block import Stretch


@dataclass(frozen=True)
class Feed:
    size: Size
    stretches: Callable[[int], Iterator[Stretch]]  # given how many pulls each may hold
    description: str
    takes_turns: bool  # whether pull `t` is client `t mod M`
    keeps_bounds: Callable[[], bool]  # whether the bounds of docs/theory.md speak of it
    ties_by_seed: bool = False  # whether the order of a pull's arms must not decide a tie
    log_rows: int | None = None  # for a log: the rows that it offers, of which only some count
    # For a generated problem: the contexts that every pull offers, if its environment says so.
    fixed_contexts: Callable[[], Floats | None] | None = None
    log_folds: Ints | None = None  # for a log: the fold of each row that it offers
    client_names: tuple[str, ...] | None = None
    arm_names: tuple[str, ...] | None = None
