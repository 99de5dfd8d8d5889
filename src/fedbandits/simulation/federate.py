"""A federation without the simulator."""

from typing import Any

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK
from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.federation.learner import checked_contexts
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.registry.keys import checked
from fedbandits.simulation.builder import RunBuilder, checked_spec


def federate(
    algorithm: str | type = "async_fedsuplinucb",
    *,
    horizon: int,
    clients: int,
    dim: int,
    arms: int,
    federation: str = "",
    fixed_contexts: Any = None,
    **options: Any,
) -> tuple[Any, list[Any]]:
    """A server and its clients, whose messages you carry. The options are those of `simulate`.

    Calls with the same arguments make the same federation, so each process can make its own party.
    `federation` names it, so that it refuses the messages of another with the same settings.
    The server is None for an algorithm that has none.
    """
    sizes = checked({"horizon": horizon, "clients": clients, "dim": dim, "arms": arms})
    size = Size(**sizes, noise=None, tells_noise=True, gives_rounds=True)
    spec, given = checked_spec(algorithm, options)
    is_one_learner = spec.rule is None or spec.protocol is None or spec.protocol.is_one_learner
    if is_one_learner and not spec.is_federated:
        raise InputError(f"{spec.name} is one learner, and has no clients and server to hand out")
    values = spec.resolve(size, given)
    values.refuse_inapplicable()
    for key in ("channel", *(key.name for key in NETWORK)):
        if values.built_in.get(key):
            raise InputError(
                f"{key}: it is part of a simulated network, and here you are the network"
            )
    fixed = _checked_fixed_contexts(spec, fixed_contexts, size)
    return RunBuilder(spec, size, values, given.get("seed", 0), fixed).federation(federation)


def _checked_fixed_contexts(spec: AlgorithmSpec, given: Any, size: Size) -> Floats | None:
    if not spec.needs_fixed_arms:
        return None
    if given is None:
        raise InputError(f"fixed_contexts: {spec.name} needs the array of its arms' contexts")
    contexts = checked_contexts("fixed_contexts", given, size.arms, size.dim)
    if len(contexts) != size.arms:
        raise InputError(f"fixed_contexts: should have {size.arms} rows, not {len(contexts)}")
    return contexts
