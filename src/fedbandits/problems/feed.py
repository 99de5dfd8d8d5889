"""What a source of pulls hands to `Problem`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fedbandits.compat import HasRenamedAttributes
from fedbandits.declarations.key import Size
from fedbandits.deferred import Floats, Ints
from fedbandits.problems.block import Batch


@dataclass(frozen=True)
class Feed(HasRenamedAttributes):
    """A source of pulls. Its functions are partials and not lambdas, so that it can be pickled."""

    size: Size
    # The argument is the most pulls that a batch may hold.
    batches: Callable[[int], Iterator[Batch]]
    description: str
    # Clients take turns if pull `t` is client `t mod M`.
    takes_turns: bool
    # This says whether the bounds of docs/theory.md apply to the problem.
    keeps_bounds: Callable[[], bool]
    # If this is true, the order of a pull's arms must not decide a tie.
    ties_by_seed: bool = False
    # A log offers this many rows, of which only some count.
    log_rows: int | None = None
    # This is true of a log whose replay misleads, as its description warns.
    is_biased: bool = False
    # This gives the contexts that every pull offers, if an environment declares them.
    fixed_contexts: Callable[[], Floats | None] | None = None
    # This gives the true model of a generated problem, or None if it has no single one.
    theta: Callable[[], Floats | None] | None = None
    # On data, each row that is offered is in one of these folds.
    row_folds: Ints | None = None
    client_names: tuple[str, ...] | None = None
    arm_names: tuple[str, ...] | None = None
