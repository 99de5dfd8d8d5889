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
) -> Events:
    """Check the arrays and return them as events, without scaling or renumbering anything.

    The result shares memory with inputs that are C-contiguous float64.
    """
    contexts = _numeric("contexts", contexts)
    if contexts.ndim != 3 or contexts.size == 0:
        raise InputError(
            "contexts must have the shape (T, K, d): events, arms and features, "
            f"each at least 1. Its shape is {contexts.shape}."
        )
    horizon, arms, dim = contexts.shape
    check_size("contexts", horizon * arms, dim)
    rewards = _shaped("rewards", rewards, (horizon, arms))
    clients = _counted_from_0("clients", _shaped("clients", clients, (horizon,)))
    if means is not None:
        means = _finite("means", _shaped("means", means, (horizon, arms))).reshape(-1)
    if noise_levels is not None:
        noise_levels = _noise_levels(_shaped("noise_levels", noise_levels, (horizon,)))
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
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{_place(name, np.ma.getmaskarray(values))} is masked: fill it in.")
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
    array = _numeric(name, values)
    if array.shape != shape:
        message = (
            f"{name} must have the shape {shape}, to match contexts. Its shape is {array.shape}."
        )
        events, *_ = shape
        if name == "rewards" and array.shape in ((events,), (events, 1)):
            message += f" {NEEDS_EVERY_REWARD}"
        raise InputError(message)
    return array


def _finite(name: str, values: NDArray[Any]) -> NDArray[np.float64]:
    bad = ~np.isfinite(values)
    if bad.any():
        message = f"{_place(name, bad)} is {values.flat[bad.argmax()]}, not a finite number."
        is_nan = np.isnan(values)
        if name == "rewards" and is_nan.any() and (np.count_nonzero(~is_nan, axis=1) == 1).all():
            message += f" {NEEDS_EVERY_REWARD}"
        raise InputError(message)
    return np.ascontiguousarray(values, dtype=np.float64)


def _within_unit_ball(values: NDArray[Any]) -> NDArray[np.float64]:
    contexts = np.ascontiguousarray(values, dtype=np.float64)
    norms = np.sqrt(np.einsum("tkd,tkd->tk", contexts, contexts))
    if not np.isfinite(norms).all():
        norms = np.hypot.reduce(_finite("contexts", contexts), axis=2, initial=0.0)
    largest = norms.max()
    if largest > 1 + NORM_TOLERANCE:
        raise InputError(
            f"contexts must have norms of at most 1, and the largest norm is {largest:.6g}, "
            f"at {_place('contexts', norms == largest)}. Divide all contexts by it."
        )
    return contexts


def _counted_from_0(name: str, values: NDArray[Any]) -> NDArray[np.int64]:
    with np.errstate(invalid="ignore"):
        numbers = np.ascontiguousarray(values, dtype=np.int64)
    bad = (numbers != values) | (numbers < 0)
    if bad.any():
        raise InputError(
            f"{_place(name, bad)} is {values[bad.argmax()]}. "
            f"{name.capitalize()} are whole numbers, counted from 0."
        )
    return numbers


def _noise_levels(values: NDArray[Any]) -> NDArray[np.float64]:
    levels = _finite("noise_levels", values)
    if (bad := levels < 0).any():
        raise InputError(f"{_place('noise_levels', bad)} is {levels[bad.argmax()]}, below 0.")
    return levels


def _rounds(values: NDArray[Any], clients: NDArray[np.int64]) -> NDArray[np.int64]:
    rounds = _counted_from_0("rounds", values)
    if (bad := np.r_[rounds[0] != 0, np.diff(rounds) < 0]).any():
        raise InputError(
            f"{_place('rounds', bad)} is {rounds[bad.argmax()]}. Rounds start at 0 and never fall."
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


def _place(name: str, flags: NDArray[np.bool_]) -> str:
    index = np.unravel_index(flags.argmax(), flags.shape)
    return f"{name}[{', '.join(map(str, index))}]"
