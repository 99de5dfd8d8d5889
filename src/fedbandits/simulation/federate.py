"""A federation without the simulator."""

from typing import Any

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK
from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.federation.learner import checked_contexts
from fedbandits.simulation.assembly import Assembly, checked_recipe
from fedbandits.study.recipe import Recipe
from fedbandits.study.vocabulary import checked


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
    recipe, given = checked_recipe(algorithm, options)
    is_one_learner = (
        recipe.rule is None or recipe.protocol is None or recipe.protocol.is_one_learner
    )
    if is_one_learner and not recipe.is_federated:
        raise InputError(f"{recipe.name} is one learner, and has no clients and server to hand out")
    values = recipe.resolve(size, given)
    values.refuse_inapplicable()
    for key in ("channel", *(key.name for key in NETWORK)):
        if values.built_in.get(key):
            raise InputError(
                f"{key}: it is part of a simulated network, and here you are the network"
            )
    fixed = _checked_fixed_contexts(recipe, fixed_contexts, size)
    return Assembly(recipe, size, values, given.get("seed", 0), fixed).federation(federation)


def _checked_fixed_contexts(recipe: Recipe, given: Any, size: Size) -> Floats | None:
    if not recipe.needs_fixed_arms:
        return None
    if given is None:
        raise InputError(f"fixed_contexts: {recipe.name} needs the array of its arms' contexts")
    contexts = checked_contexts("fixed_contexts", given, size.arms, size.dim)
    if len(contexts) != size.arms:
        raise InputError(f"fixed_contexts: should have {size.arms} rows, not {len(contexts)}")
    return contexts
