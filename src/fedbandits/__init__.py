"""A replication of FedSupLinUCB, and a workbench for federated linear bandits."""

from importlib import import_module
from typing import TYPE_CHECKING

from fedbandits.compat import serve_old_modules
from fedbandits.errors import (
    BrokenBoundError,
    FedbanditsError,
    InputError,
    MessageError,
    PluginError,
)
from fedbandits.federation.channel import Channel
from fedbandits.federation.message import Message
from fedbandits.federation.symmetric import symmetric
from fedbandits.interfaces import (
    Algorithm,
    ChoiceRule,
    Environment,
    LayeredRule,
    Ledger,
    Setting,
    Statistics,
    Trigger,
    TriggerState,
)

if TYPE_CHECKING:
    from fedbandits.analysis.claims.registry import Finding, claim, judged
    from fedbandits.federation.custom import Client, FederatedAlgorithm, Server
    from fedbandits.figures.paper import figure
    from fedbandits.kernels.regression import Ridge
    from fedbandits.problems.problem import Problem
    from fedbandits.report.paper_table import table
    from fedbandits.results.tables import Tables
    from fedbandits.simulation.budget import within_budget
    from fedbandits.simulation.federate import federate
    from fedbandits.simulation.run import Run
    from fedbandits.simulation.simulate import simulate
    from fedbandits.stats.folds import replay_interval
    from fedbandits.stats.intervals import mean_interval

__version__ = "1.1.0"
__all__ = [
    "Algorithm",
    "BrokenBoundError",
    "Channel",
    "ChoiceRule",
    "Client",
    "Environment",
    "FedbanditsError",
    "FederatedAlgorithm",
    "Finding",
    "InputError",
    "LayeredRule",
    "Ledger",
    "Message",
    "MessageError",
    "PluginError",
    "Problem",
    "Ridge",
    "Run",
    "Server",
    "Setting",
    "Statistics",
    "Tables",
    "Trigger",
    "TriggerState",
    "claim",
    "federate",
    "figure",
    "judged",
    "mean_interval",
    "replay_interval",
    "simulate",
    "symmetric",
    "table",
    "within_budget",
]

# Loaded on first use, so that planning a study does not wait for NumPy and numba.
_LAZY = {
    **dict.fromkeys(("Client", "FederatedAlgorithm", "Server"), "federation.custom"),
    "Ridge": "kernels.regression",
    "Problem": "problems.problem",
    **dict.fromkeys(("Finding", "claim", "judged"), "analysis.claims.registry"),
    "mean_interval": "stats.intervals",
    "replay_interval": "stats.folds",
    "Tables": "results.tables",
    "figure": "figures.paper",
    "table": "report.paper_table",
    "Run": "simulation.run",
    "simulate": "simulation.simulate",
    "within_budget": "simulation.budget",
    "federate": "simulation.federate",
}


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


serve_old_modules()
