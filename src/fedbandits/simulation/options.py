"""The built-in options of `simulate`, `steps` and `federate`, typed for editors and `help`.

A test holds these lists to the keys that the components declare.
"""

from collections.abc import Callable
from pathlib import Path
from textwrap import fill
from typing import Any, Literal, TypedDict, TypeVar, get_origin

from fedbandits.registry.keys import KEYS

Function = TypeVar("Function", bound=Callable[..., Any])


class FederationOptions(TypedDict, total=False):
    """The options of `federate`. An algorithm refuses those that it does not take."""

    rule: str | Path | type
    protocol: str
    trigger: str | Path | type
    threshold: float | None
    noise_scale: float | None
    delta: float
    ridge: float | Literal["noise"]
    width: float
    beta: float
    explore: Literal["widest", "guided", "lenient"]
    weights: Literal["uniform", "variance", "robust"]
    corruption_bound: float
    weight_cap: float
    sync_layers: Literal["all", "triggering"]
    push_to: Literal["all", "seen"]
    personal: bool
    batches: int
    schedule: Literal["geometric", "even"]
    privacy_epsilon: float
    privacy_delta: float
    seed: int | None


class SimulationOptions(FederationOptions, total=False):
    """The options of `simulate` and `steps`, which also simulate the network."""

    channel: str | Path | type
    loss: float
    delay: int
    record_pulls: bool
    block_size: int | None


def documents(options: type) -> Callable[[Function], Function]:
    """A decorator that lists these options, with their help, at `{options}` in a docstring."""
    entries = []
    for name, kind in options.__annotations__.items():
        if name in KEYS:
            shown = kind.__name__ if get_origin(kind) is None else str(kind)
            shown = shown.replace("typing.", "").replace("pathlib.", "")
            entries.append(f"{name} : {shown}")
            entries += [f"    {line}" for line in fill(KEYS[name].help, 88).splitlines()]

    def fill_in(function: Function) -> Function:
        """Replace `{options}` in the function's docstring with the options and their help."""
        docstring = function.__doc__ or ""
        # Python 3.13 and later strip a docstring's indentation.
        indent = docstring.partition("{options}")[0].rpartition("\n")[2]
        function.__doc__ = docstring.replace("{options}", f"\n{indent}".join(entries))
        return function

    return fill_in
