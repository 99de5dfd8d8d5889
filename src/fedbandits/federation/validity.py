"""Refuse a user's `FederatedAlgorithm` that could not run, before it is tried."""

import inspect

from fedbandits.errors import InputError
from fedbandits.federation.custom import Client, FederatedAlgorithm, Server

# A user's party must define the hook on the right, and not override the method on the left:
# the simulator would skip the override, while a party from `fb.federate` would run it.
_HOOK_FOR_METHOD = {
    "choose": "select",
    "learn": "update",
    "receive": "on_<kind>",
    "start": "on_start",
    "end_round": "on_round_end",
    "undelivered": "on_lost",
    "state_dict": "own_state",
    "load_state_dict": "load_own_state",
}
_WITHOUT_A_MESSAGE = ("on_start", "on_round_end")


def check_classes(algorithm: type[FederatedAlgorithm]) -> None:
    """Raise `InputError` if the algorithm's protocol, client or server is wrongly declared."""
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
    """Check the class that the algorithm names as its `role`, which is "client" or "server"."""
    party = getattr(algorithm, role, None)
    if not (isinstance(party, type) and issubclass(party, base)):
        raise InputError(f"{algorithm.__name__}: {role} should be a subclass of fb.{base.__name__}")
    for method, hook in _HOOK_FOR_METHOD.items():
        if hasattr(base, method) and getattr(party, method) is not getattr(base, method):
            raise InputError(f"{party.__name__}: {method}() is the library's; define {hook}()")
    if issubclass(party, Client) and party.forget is not Client.forget:
        raise InputError(f"{party.__name__}: forget() is the library's; give yours another name")
    _check_hooks(party)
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


def _check_hooks(party: type) -> None:
    """Refuse an `on_` method that takes no message: it is a misspelt hook, and would never run."""
    for name, method in inspect.getmembers(party, inspect.isfunction):
        is_for_messages = name.startswith("on_") and name not in _WITHOUT_A_MESSAGE
        if is_for_messages and not inspect.signature(method).parameters.keys() - {"self"}:
            raise InputError(
                f"{party.__name__}: {name}() takes no message, so nothing would call it; the only "
                f"hooks without one are {' and '.join(_WITHOUT_A_MESSAGE)}"
            )
