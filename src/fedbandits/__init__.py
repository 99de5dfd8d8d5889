"""A replication of FedSupLinUCB, and a workbench for federated linear bandits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fedbandits.errors import BrokenBoundError, FedbanditsError, InputError, PluginError
from fedbandits.interfaces import Algorithm, ChoiceRule, Environment, Ledger, Setting, Statistics

if TYPE_CHECKING:
    from fedbandits.problems.problem import Problem
    from fedbandits.simulation.run import Run
    from fedbandits.simulation.simulate import simulate

__version__ = "1.0.0"
__all__ = [
    "Algorithm",
    "BrokenBoundError",
    "ChoiceRule",
    "Environment",
    "FedbanditsError",
    "InputError",
    "Ledger",
    "PluginError",
    "Problem",
    "Run",
    "Setting",
    "Statistics",
    "simulate",
]

# Loaded on first use, so that planning a study does not wait for NumPy and numba.
_LAZY = {"Problem": "problems.problem", "Run": "simulation.run", "simulate": "simulation.simulate"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
