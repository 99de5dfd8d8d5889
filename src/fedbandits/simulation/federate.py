"""A federation without the simulator."""

from typing import Any

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK
from fedbandits.errors import InputError
from fedbandits.federation.client import Client
from fedbandits.federation.server import Server
from fedbandits.simulation.assembly import Assembly, checked_recipe
from fedbandits.study.vocabulary import checked


def federate(
    algorithm: str | type = "async_fedsuplinucb",
    *,
    horizon: int,
    clients: int,
    dim: int,
    arms: int,
    federation: str = "",
    **options: Any,
) -> tuple[Server, list[Client]]:
    """A server and its clients, whose messages you carry. The options are those of `simulate`.

    Calls with the same arguments make the same federation, so each process can make its own party.
    `federation` names it, so that it refuses the messages of another with the same settings.
    """
    sizes = checked({"horizon": horizon, "clients": clients, "dim": dim, "arms": arms})
    size = Size(**sizes, noise=None, tells_noise=True, gives_rounds=True)
    made, given = checked_recipe(algorithm, options)
    if made.rule is None or made.protocol is None or made.protocol.is_one_learner:
        raise InputError(f"{made.name} is one learner, and has no clients and server to hand out")
    values = made.settle(size, given)
    values.refuse_objections()
    for key in ("channel", *(key.name for key in NETWORK)):
        if values.built_in.get(key):
            raise InputError(
                f"{key}: it is part of a simulated network, and here you are the network"
            )
    return Assembly(made, size, values, given.get("seed", 0)).federation(federation)
