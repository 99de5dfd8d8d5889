"""Every key of one simulation: those that describe any problem, and those of the components.

Study files, Python calls and the command line are all checked against these.
"""

import operator
from collections.abc import Mapping
from functools import cache, reduce
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fedbandits.declarations.key import NO_LEGACY, Key, real, whole
from fedbandits.errors import InputError, unknown
from fedbandits.registry import catalog

MAX_HORIZON = 999_999_999  # NumPy's hypergeometric sampler stops here
MAX_SEED = 2**63 - 1
MEASURES = ("regret", "reward", "exchanges", "messages", "scalars", "bits")
LOG_MEASURES = ("pulls", "reward_per_pull")
REWARDS = ("reward", "reward_per_pull")  # the measures of which more is better
RECORDED = "recorded"  # the arrival that keeps the order of the data
DEALT_CLIENTS = 8  # for a table without a client column
_NAMED = "A name from `fedbandits list`, a `.py` file, or an entry point."

# The defaults of these keys are the main setting.
SIZES = (
    Key("horizon", whole(1, MAX_HORIZON), "T, the number of pulls in all.", 40_000),
    Key("clients", whole(1, 1_000_000), "M, the number of clients.", 20),
    Key("dim", whole(1, 10_000), "d, the length of a context.", 25),
    Key("arms", whole(1, 1_000_000), "K, the number of arms on offer at each pull.", 20),
    Key("noise", real(ge=0, le=1e6), "The standard deviation of the reward noise.", 0.01),
)
MAIN_SETTING = {key.name: key.default for key in SIZES}
# Each of these keys replaces one component of the named algorithm.
PARTS = (
    Key("rule", str, f"Replaces the algorithm's choice rule. {_NAMED}"),
    Key("protocol", str, "Replaces the algorithm's protocol."),
    Key(
        "trigger",
        str,
        "Your own test of when to communicate, as a `.py` file or an entry point.",
        scope="it replaces a determinant test, which only the asynchronous, synchronous and "
        "push protocols have",
    ),
    Key(
        "channel",
        str,
        "Your own channel for uploads and downloads, named likewise.",
        is_tunable=False,
    ),
)
GENERAL = (
    Key("algorithm", str, _NAMED, "async_fedsuplinucb"),
    *PARTS,
    Key("environment", str, _NAMED, "sphere"),
    Key("data", str, "A data set from the study's `datasets`, played instead of an environment."),
    Key(
        "arrival",
        str,
        "The order of the clients.",
        "random",
        f"`random`; on data `{RECORDED}`",
    ),
    Key("regroup", bool, "Regroup data into rounds, for synchronous algorithms.", False, "false"),
    *SIZES,
    Key(
        "skew",
        real(ge=1e-3, le=1e6),
        "Deal labelled rows out by label, with this Dirichlet parameter. Lower is more skewed.",
    ),
    Key(
        "rounds",
        whole(1, MAX_HORIZON),
        "Instead of `horizon`: T_c, the pulls per client.",
        sets=("horizon", lambda size, rounds: rounds * size.clients),
    ),
)
SEED = Key("seed", whole(0, MAX_SEED), "Fixes the problem and the algorithm's draws.", 0)


def _keys_of(kind: str) -> list[Key]:
    """The keys of every built-in component of this kind, such as `rule`."""
    return [key for name in catalog.BUILT_IN[kind] for key in catalog.built_in_ref(kind, name).keys]


def _declarations() -> dict[str, list[Key]]:
    """Every declaration of each key, by the key's name."""
    declared = {key.name: [key] for key in GENERAL}
    for kind in ("environment", "arrival", "condition", "protocol", "rule"):
        for key in _keys_of(kind):
            declared.setdefault(key.name, []).append(key)
    return declared


DECLARATIONS = _declarations()  # several components may declare one name
KEYS = {name: declared[0] for name, declared in DECLARATIONS.items()}
LEGACY = {name: key.legacy for name, key in KEYS.items() if key.legacy is not NO_LEGACY}
OF_ALGORITHMS = {key.name for key in PARTS} | {
    key.name for kind in ("rule", "protocol") for key in _keys_of(kind)
}


def kind_of(name: str) -> Any:
    """pydantic's type for a key: the union of its types in all the components that declare it."""
    kinds = {id(key.kind): key.kind for key in DECLARATIONS.get(name, [SEED])}
    return reduce(operator.or_, kinds.values())


def checked(values: dict[str, Any]) -> dict[str, Any]:
    """Check the values of built-in keys, and convert each to its key's type. None is left out."""
    for name in values.keys() - {*KEYS, SEED.name}:
        raise InputError(unknown("key", name, KEYS))
    given = {name: value for name, value in values.items() if value is not None}
    return {name: _valid(name, value, _adapter(name)) for name, value in given.items()}


def checked_for(key: Key, value: Any) -> Any:
    """Check a value against one component's own declaration of a key, and return it.

    Where several components declare a name, the value has so far passed only the union of their
    types. Otherwise it has been checked already, and is returned as it is.
    """
    is_shared = any(other.kind is not key.kind for other in DECLARATIONS.get(key.name, []))
    return _valid(key.name, value, TypeAdapter(key.kind)) if is_shared else value


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    """pydantic's validator for the key of this name."""
    return TypeAdapter(kind_of(name))


def _valid(name: str, value: Any, adapter: TypeAdapter[Any]) -> Any:
    """The value as `adapter` converts it, or else an `InputError` that names the key."""
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise InputError(f"{name}: {explain(error.errors()[0])}") from None


def explain(fault: Mapping[str, Any]) -> str:
    """Word one of pydantic's errors as a clause, such as `should be a number, but is 'x'`."""
    reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{reason[0].lower()}{reason[1:]}, but is {fault['input']!r:.80}"


_TRUTH = TypeAdapter(bool)
_NUMBER = TypeAdapter(real())


def like_default(name: str, value: Any, default: Any) -> Any:
    """Convert the value of a plugin's parameter to the type of its default.

    A fraction stays a float, even if the default is an integer.
    """
    if isinstance(default, str):
        return str(value)
    if isinstance(default, bool):
        return _valid(name, value, _TRUTH)
    number = _valid(name, value, _NUMBER)
    return int(number) if isinstance(default, int) and number.is_integer() else number
