"""A federation without the simulator."""

from typing import Any, Unpack, overload

from numpy.typing import ArrayLike

from fedbandits.declarations.key import Size
from fedbandits.declarations.protocol import NETWORK
from fedbandits.deferred import Floats
from fedbandits.errors import InputError
from fedbandits.federation.learner import Learner, checked_contexts
from fedbandits.federation.party import Party
from fedbandits.registry.algorithm_spec import AlgorithmSpec
from fedbandits.registry.catalog import Reference
from fedbandits.registry.keys import checked
from fedbandits.simulation.builder import RunBuilder, checked_spec
from fedbandits.simulation.options import FederationOptions, documents


@overload
def federate(
    algorithm: Reference = ...,
    *,
    horizon: int,
    clients: int,
    dim: int,
    arms: int,
    federation: str = ...,
    fixed_contexts: ArrayLike | None = ...,
    **options: Unpack[FederationOptions],
) -> tuple[Party | None, list[Learner]]: ...
@overload  # for the parameters of a user's class
def federate(
    algorithm: Reference = ...,
    *,
    horizon: int,
    clients: int,
    dim: int,
    arms: int,
    federation: str = ...,
    fixed_contexts: ArrayLike | None = ...,
    **options: Any,
) -> tuple[Party | None, list[Learner]]: ...
@documents(FederationOptions)
def federate(
    algorithm: Reference = "async_fedsuplinucb",
    *,
    horizon: int,
    clients: int,
    dim: int,
    arms: int,
    federation: str = "",
    fixed_contexts: ArrayLike | None = None,
    **options: Any,
) -> tuple[Party | None, list[Learner]]:
    """Make a server and its clients, for you to give them pulls and carry their messages.

    Calls with the same arguments make the same federation, so each process can make its own party.

    Parameters
    ----------
    algorithm : str, Path or type
        As for `simulate`. It must have parties, which a centralised or whole `Algorithm` has not.
    horizon : int
        The number of pulls expected in all, on which confidence widths depend.
    clients : int
        The number of clients.
    dim : int
        The length of a context.
    arms : int
        The most arms that any pull offers.
    federation : str
        A name, so that the parties refuse the messages of another with the same settings.
    fixed_contexts : array of shape (arms, dim), optional
        The arms, for an algorithm that needs the same ones at every pull.
    **options
        `seed`, the parameters of your own classes, and the built-in options below. Most algorithms
        need `noise_scale`.

    Other Parameters
    ----------------
    {options}

    Returns
    -------
    server : Server or None
        None for an algorithm whose clients are peers.
    clients : list of Client
        In the order of their numbers.

    Examples
    --------
    >>> import fedbandits as fb
    >>> server, clients = fb.federate(horizon=100, clients=2, dim=2, arms=2, noise_scale=0.1)
    >>> arm = clients[0].choose([[1, 0], [0, 1]])
    >>> (upload,) = clients[0].learn(0.5)
    >>> (download,) = server.receive(upload)
    >>> clients[0].receive(download)
    []
    """
    sizes = checked({"horizon": horizon, "clients": clients, "dim": dim, "arms": arms})
    # The true noise is unknown, but the caller can give noise levels and say when rounds end.
    size = Size(**sizes, noise=None, tells_noise=True, gives_rounds=True)
    spec, given = checked_spec(algorithm, options)
    if not spec.has_parties:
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


def _checked_fixed_contexts(
    spec: AlgorithmSpec, given: ArrayLike | None, size: Size
) -> Floats | None:
    """The given contexts as a checked array, or None if the algorithm needs no fixed arms."""
    if not spec.needs_fixed_arms:
        return None
    if given is None:
        raise InputError(f"fixed_contexts: {spec.name} needs the array of its arms' contexts")
    contexts = checked_contexts("fixed_contexts", given, size.arms, size.dim)
    if len(contexts) != size.arms:
        raise InputError(f"fixed_contexts: should have {size.arms} rows, not {len(contexts)}")
    return contexts
