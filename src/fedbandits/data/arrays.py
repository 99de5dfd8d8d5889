"""Events given as arrays: contexts (T, K, d), rewards and means (T, K), and the rest (T,)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fedbandits.data.limits import check_size
from fedbandits.data.records import Events
from fedbandits.data.wording import NEEDS_EVERY_REWARD, counted
from fedbandits.errors import InputError

# A unit vector that was stored as float16 exceeds norm 1 by at most this much.
NORM_TOLERANCE = 1e-3


def check_arrays(
    contexts: ArrayLike,
    rewards: ArrayLike,
    clients: ArrayLike,
    means: ArrayLike | None = None,
    noise_levels: ArrayLike | None = None,
    rounds: ArrayLike | None = None,
    copy: bool = False,
) -> Events:
    """Check the arrays and return them as events, without scaling or renumbering anything.

    Unless `copy` is true, the result shares memory with inputs that are C-contiguous float64.
    """
    contexts = _numeric("contexts", contexts)
    if contexts.ndim != 3 or contexts.size == 0:
        raise InputError(
            "contexts must have the shape (T, K, d): events, arms and features, "
            f"each at least 1. Its shape is {contexts.shape}."
        )
    horizon, arms, dim = contexts.shape
    check_size("contexts", horizon * arms, dim)

    def floats(name: str, values: ArrayLike, *shape: int) -> NDArray[np.float64]:
        """The values as contiguous float64 of this shape, converted and copied in one step."""
        return _shaped(name, values, shape).astype(np.float64, order="C", copy=copy)

    contexts = floats("contexts", contexts, horizon, arms, dim)
    rewards = floats("rewards", rewards, horizon, arms)
    clients = _counted_from_0("clients", _shaped("clients", clients, (horizon,)))
    if means is not None:
        means = _finite("means", floats("means", means, horizon, arms)).reshape(-1)
    if noise_levels is not None:
        noise_levels = _noise_levels(floats("noise_levels", noise_levels, horizon))
    if rounds is not None:
        rounds = _rounds(_shaped("rounds", rounds, (horizon,)), clients)
    return Events(
        features=_within_unit_ball(contexts).reshape(-1, dim),
        rewards=_finite("rewards", rewards).reshape(-1),
        means=means,
        offsets=np.arange(horizon + 1, dtype=np.int64) * arms,
        clients=clients,
        description=(
            f"{counted(horizon, 'event')}, {counted(int(clients.max()) + 1, 'client')}, "
            f"{counted(dim, 'feature')}, {counted(arms, 'arm')} per event, "
            "played in the order given."
        ),
        noise_levels=noise_levels,
        rounds=rounds,
    )


def _numeric(name: str, values: ArrayLike) -> NDArray[Any]:
    """The values as an array of real numbers. Masked, ragged or other values are refused."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(
            f"{_first_flagged(name, np.ma.getmaskarray(values))} is masked: fill it in."
        )
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(
            f"{name} has rows of different lengths. "
            "For events with different numbers of arms, use an event table."
        ) from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, and its type is {array.dtype}.")
    return array


def _shaped(name: str, values: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    """The values as an array of real numbers, which must have this shape."""
    array = _numeric(name, values)
    if array.shape != shape:
        message = (
            f"{name} must have the shape {shape}, to match contexts. Its shape is {array.shape}."
        )
        events, *_ = shape
        # One reward for each event, and not one for each arm, suggests that this is a log.
        if name == "rewards" and array.shape in ((events,), (events, 1)):
            message += f" {NEEDS_EVERY_REWARD}"
        raise InputError(message)
    return array


def _finite(name: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same values, unless one is NaN or infinite, which is refused by its index."""
    is_bad = ~np.isfinite(values)
    if is_bad.any():
        value = values.flat[is_bad.argmax()]
        message = f"{_first_flagged(name, is_bad)} is {value}, not a finite number."
        is_nan = np.isnan(values)
        # One reward in each event, and NaN for the other arms, suggests that this is a log.
        if name == "rewards" and is_nan.any() and (np.count_nonzero(~is_nan, axis=1) == 1).all():
            message += f" {NEEDS_EVERY_REWARD}"
        raise InputError(message)
    return values


def _within_unit_ball(contexts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same contexts, unless one is not finite or has a norm above 1."""
    norms = np.sqrt(np.einsum("tkd,tkd->tk", contexts, contexts))
    if not np.isfinite(norms).all():
        # Either a value is not finite, or its square overflowed, which `hypot` avoids.
        norms = np.hypot.reduce(_finite("contexts", contexts), axis=2, initial=0.0)
    largest = norms.max()
    if largest > 1 + NORM_TOLERANCE:
        raise InputError(
            f"contexts must have norms of at most 1, and the largest norm is {largest:.6g}, "
            f"at {_first_flagged('contexts', norms == largest)}. Divide all contexts by it."
        )
    return contexts


def _counted_from_0(name: str, values: NDArray[Any]) -> NDArray[np.int64]:
    """A copy of the values as integers. Fractions and negative values are refused."""
    with np.errstate(invalid="ignore"):
        numbers = values.astype(np.int64)
    is_bad = (numbers != values) | (numbers < 0)
    if is_bad.any():
        raise InputError(
            f"{_first_flagged(name, is_bad)} is {values[is_bad.argmax()]}. "
            f"{name.capitalize()} are whole numbers, counted from 0."
        )
    return numbers


def _noise_levels(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same noise levels, unless one is negative or not finite."""
    levels = _finite("noise_levels", values)
    if (is_bad := levels < 0).any():
        raise InputError(
            f"{_first_flagged('noise_levels', is_bad)} is {levels[is_bad.argmax()]}, below 0."
        )
    return levels


def _rounds(values: NDArray[Any], clients: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each pull's round. Rounds must start at 0, never fall, and have no client twice."""
    rounds = _counted_from_0("rounds", values)
    if (is_bad := np.r_[rounds[0] != 0, np.diff(rounds) < 0]).any():
        raise InputError(
            f"{_first_flagged('rounds', is_bad)} is {rounds[is_bad.argmax()]}. "
            "Rounds start at 0 and never fall."
        )
    order = np.lexsort((clients, rounds))
    is_repeat = (np.diff(rounds[order]) == 0) & (np.diff(clients[order]) == 0)
    if is_repeat.any():
        pull = order[1:][is_repeat].min()
        raise InputError(
            f"rounds[{pull}] is {rounds[pull]}, a round in which client {clients[pull]} has "
            "already pulled. A client pulls at most once in a round."
        )
    return rounds


def _first_flagged(name: str, flags: NDArray[np.bool_]) -> str:
    """The first entry whose flag is true, written as in `rewards[3, 0]`."""
    index = np.unravel_index(flags.argmax(), flags.shape)
    return f"{name}[{', '.join(map(str, index))}]"
