"""Call a user's compiled rule by its address, so that one loop serves every such rule."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fedbandits.deferred import Floats, Ints
from fedbandits.kernels.jit import at_every_pull, inlined, kernel
from fedbandits.kernels.lanes import LANES, load, load_first, store
from fedbandits.kernels.workspace import View

# What `Call.last` holds: the pull's place in its block, its number of arms, and the arm chosen.
PULL, OFFERED, CHOSEN = range(3)
_MATRIX = types.Array(types.float64, 2, "C")


class ArmOutOfRangeError(IndexError):
    """A compiled rule returned an arm that was not offered."""


class Call(NamedTuple):
    """Where a user's compiled rule is, and the arguments of its latest call.

    The rule sees copies, which are contiguous, and from which an error can be traced afterwards.
    """

    function: int  # the address of the rule's machine code
    attributes: int  # the address of the rule's numbers and arrays
    contexts: Floats  # (arms, d)
    statistics: Floats  # (2 d + 2, d): A, b, A^-1 and the estimate, one above another
    last: Ints
    tie_draws: Floats  # if ties are broken at random, a uniform draw for each pull of the block


def new_call(function: int, attributes: int, arms: int, dim: int) -> Call:
    """What compiled code needs to call a user's rule: two addresses, and arrays for the arguments.

    `function` is the address of the rule's machine code, and `attributes` that of its attributes.
    The arrays will hold the contexts, and `A`, `b`, `A^-1` and the estimate one above another.
    `last` will record the latest call, for error messages. Ties are not broken at random.
    """

    def room(rows: int) -> Floats:
        """A zeroed matrix with spare memory after it, as rows are written in whole SIMD vectors."""
        return np.zeros(rows * dim + LANES)[: rows * dim].reshape(rows, dim)

    last = np.zeros(3, np.int64)
    return Call(function, attributes, room(arms), room(2 * dim + 2), last, np.empty(0))


@intrinsic  # type: ignore[untyped-decorator]
def _call_at(typing_context: Any, function: Any, state: Any, contexts: Any, statistics: Any) -> Any:
    """Call the function that numba compiled at an address, and pass on any exception."""
    signature = types.int64(types.int64, types.int64, _MATRIX, _MATRIX)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        """Emit LLVM code that calls the address `values[0]` on the other values, for an arm.

        An exception in the callee is passed on to the caller.
        """
        convention = context.call_conv
        kinds = signature.args[1:]
        pointer_type = convention.get_function_type(types.int64, kinds).as_pointer()
        callee = builder.inttoptr(values[0], pointer_type)
        status, arm = convention.call_function(builder, callee, types.int64, kinds, values[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return arm

    return signature, generate


@kernel
def _copy_unpadded(padded: Floats, target: Floats, first_row: int) -> None:
    """Copy a matrix, without its padding, into `target` from the row `first_row` on."""
    d = target.shape[1]
    for row in range(len(padded)):
        for column in range(0, d, LANES):
            vector = load(padded, row * padded.shape[1] + column)
            store(target, (first_row + row) * d + column, vector)


@inlined
def _are_equal(left: Floats, right: Floats) -> bool:
    column = 0
    while column < len(left) and left[column] == right[column]:
        column += 1
    return column == len(left)


@kernel
def _identical_arm(contexts: Floats, arm: int, draw: float) -> int:
    """One of the arms whose context equals that of `arm`, picked by a uniform draw from 0 to 1."""
    identical = 0
    for other in range(len(contexts)):
        identical += _are_equal(contexts[other], contexts[arm])
    to_skip = int(draw * identical)
    for other in range(len(contexts)):
        if _are_equal(contexts[other], contexts[arm]):
            if to_skip == 0:
                return other
            to_skip -= 1
    return arm


@at_every_pull
def identical_arm_of(contexts: Floats, arm: int, draw: float) -> int:
    """One of the arms whose context equals that of `arm`, picked by a uniform draw from 0 to 1.

    So the seed breaks such ties. This wraps a kernel, which only compiled code can call.
    """
    return _identical_arm(contexts, arm, draw)


@inlined
def choose(call: Call, grams: Floats, view: View, contexts: Floats, pull: int) -> int:
    """Ask the user's rule for an arm at this pull of a block, on copies of what it may see.

    `call` has the address of the compiled rule, and the arrays for the copies. `call.last` records
    this call, for error messages. `view.places[0]` is the index of the client's statistics in
    `grams` and `view.inverses`. With `tie_draws`, a random arm with the same context is returned.
    """
    offered, d = contexts.shape
    for place in range(0, contexts.size, LANES):
        store(call.contexts, place, load_first(contexts, place, contexts.size - place))
    _copy_unpadded(grams[view.places[0]], call.statistics, 0)
    _copy_unpadded(view.inverses[view.places[0]], call.statistics, d + 1)

    call.last[PULL] = pull
    call.last[OFFERED] = offered
    arm: int = _call_at(call.function, call.attributes, call.contexts[:offered], call.statistics)
    call.last[CHOSEN] = arm
    if not 0 <= arm < offered:
        raise ArmOutOfRangeError
    return _identical_arm(contexts, arm, call.tie_draws[pull]) if len(call.tie_draws) else arm


@at_every_pull
def choose_one(call: Call, grams: Floats, inverses: Floats, places: Ints, contexts: Floats) -> int:
    """Ask a user's compiled rule for an arm at a single pull, from Python.

    `call` has the rule's address. `grams[places[0]]` has the client's `A` and `b`, and
    `inverses[places[0]]` has its `A^-1` and estimate.
    """
    return choose(call, grams, View(inverses, places), contexts, 0)
