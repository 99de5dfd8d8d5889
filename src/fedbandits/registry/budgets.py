"""A budget of communication, and the key that a search moves to meet it."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from fedbandits.declarations.key import as_number
from fedbandits.errors import InputError
from fedbandits.registry.algorithm_spec import AlgorithmSpec

UNITS = ("exchanges", "messages", "scalars", "bits")
SEARCHED_KEYS = ("threshold", "batches")
MAX_STEPS = 12
TYPICAL_STEPS = 7  # for estimates of cost; `benchmarks/budgets.py` measures it
MAX_LIMIT = 10**18


class Budget(NamedTuple):
    """The most that a method may send in a run, on average."""

    unit: str
    limit: int


def checked_budget(given: Mapping[str, object]) -> Budget:
    """The budget in a mapping such as `{"exchanges": 200}`."""
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise InputError(f"budget: give exactly one of {', '.join(UNITS)}, not {found}")
    ((unit, value),) = given.items()
    limit = None if isinstance(value, bool) else as_number(value)
    if limit == 0:
        raise InputError(
            f"budget: 0 {unit} allow no communication; add the algorithm independent_linucb, "
            "which learns alone and fits every budget"
        )
    if not (isinstance(limit, Real) and 1 <= float(limit) <= MAX_LIMIT and limit % 1 == 0):
        raise InputError(f"budget: {unit} should be a whole number from 1 to 1e18, not {value!r}")
    return Budget(unit, int(float(limit)))


def searched_key(spec: AlgorithmSpec) -> str | None:
    """The key that sets how often a built-in protocol communicates, if it has one.

    A user's protocol or trigger has none: its candidates are listed under `tune`.
    """
    if spec.rule is None or spec.protocol is None or spec.trigger:
        return None
    return next((key.name for key in spec.protocol.keys if key.name in SEARCHED_KEYS), None)
