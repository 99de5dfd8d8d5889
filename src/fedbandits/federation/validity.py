"""Refuse a user's `FederatedAlgorithm` that could not run, before it is tried."""

import inspect

from fedbandits.errors import InputError
from fedbandits.federation.own import Client, FederatedAlgorithm, Server

# The simulator would pass over a method of one of these names, and `fb.federate` would call it.
_INSTEAD = {
    "choose": "select",
    "learn": "update",
    "receive": "on_<kind>",
    "start": "on_start",
    "end_round": "on_round_end",
    "undelivered": "on_lost",
}


def check_classes(algorithm: type[FederatedAlgorithm]) -> None:
    name = algorithm.__name__
    if algorithm.protocol not in (None, "asynchronous", "synchronous"):
        raise InputError(
            f"{name}: protocol should be 'synchronous' or left out, not {algorithm.protocol!r}"
        )
    _check_party(algorithm, "client", Client)
    if algorithm.server is not None:
        _check_party(algorithm, "server", Server)


def _check_party(
    algorithm: type[FederatedAlgorithm], role: str, base: type[Client | Server]
) -> None:
    party = getattr(algorithm, role, None)
    if not (isinstance(party, type) and issubclass(party, base)):
        raise InputError(f"{algorithm.__name__}: {role} should be a subclass of fb.{base.__name__}")
    for method, hook in _INSTEAD.items():
        if hasattr(base, method) and getattr(party, method) is not getattr(base, method):
            raise InputError(f"{party.__name__}: {method}() is the library's; define {hook}()")
    if inspect.isabstract(party):
        missing = ", ".join(sorted(vars(party)["__abstractmethods__"]))
        raise InputError(f"{party.__name__} must define {missing}")
    try:
        inspect.signature(party).bind()
    except TypeError:
        raise InputError(
            f"{party.__name__}: __init__ gets no arguments; set up in on_start(), and give "
            f"parameters to {algorithm.__name__}"
        ) from None
    if party.on_round_end is not base.on_round_end and algorithm.protocol != "synchronous":
        raise InputError(
            f"{algorithm.__name__}: on_round_end needs rounds, so set protocol = 'synchronous'"
        )
