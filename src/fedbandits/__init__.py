"""A replication of FedSupLinUCB, and a workbench for federated linear bandits.

>>> import fedbandits as fb
>>> problem = fb.Problem.generate(horizon=1000, clients=4, dim=3, arms=5)
>>> run = fb.simulate(problem, "async_fedsuplinucb")
>>> run.totals["regret"] < run.random_regret
True

To simulate
    `Problem` is generated or read from data. `simulate` plays it, and returns a `Run`. `steps`
    plays it one `Step` at a time. `within_budget` finds the threshold for a budget.
To write your own
    A `ChoiceRule` or `LayeredRule` picks arms from `Statistics`. A `Trigger` says, from a
    `TriggerState`, when to communicate. A `Channel` changes each `Message` on its way. A
    `FederatedAlgorithm` has a `Client` and a `Server`, which may use `Ridge` and `symmetric`. An
    `Algorithm` plays all the parties, and keeps a `Ledger`. An `Environment` draws the contexts.
    Each is given a `Setting`. The decorator `compiled` makes a rule fast, and `depends_on`
    declares a file that it reads.
To deploy
    `federate` makes a server and its clients, whose messages you carry.
To read a study
    `Tables` opens its results, and `figure` and `table` present them. `mean_interval` and
    `replay_interval` give confidence intervals. `claim` declares a claim of your own, which
    returns a `Finding`, usually from `judged`. `rerun` plays one of its runs again.
Errors
    `InputError`, `MessageError`, `PluginError` and `BrokenBoundError` are all `FedbanditsError`s.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fedbandits.compat import serve_old_modules
from fedbandits.declarations.compiled import compiled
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
    from fedbandits.plugins.tracking import depends_on
    from fedbandits.problems.problem import Problem
    from fedbandits.report.paper_table import table
    from fedbandits.results.rerun import rerun
    from fedbandits.results.tables import Tables
    from fedbandits.simulation.budget import within_budget
    from fedbandits.simulation.federate import federate
    from fedbandits.simulation.run import Run
    from fedbandits.simulation.simulate import simulate
    from fedbandits.simulation.steps import Step, steps
    from fedbandits.stats.folds import replay_interval
    from fedbandits.stats.intervals import mean_interval

__version__ = "1.2.0"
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
    "Step",
    "Tables",
    "Trigger",
    "TriggerState",
    "claim",
    "compiled",
    "depends_on",
    "federate",
    "figure",
    "judged",
    "mean_interval",
    "replay_interval",
    "rerun",
    "simulate",
    "steps",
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
    "depends_on": "plugins.tracking",
    "rerun": "results.rerun",
    "Tables": "results.tables",
    "figure": "figures.paper",
    "table": "report.paper_table",
    "Run": "simulation.run",
    "simulate": "simulation.simulate",
    **dict.fromkeys(("Step", "steps"), "simulation.steps"),
    "within_budget": "simulation.budget",
    "federate": "simulation.federate",
}


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        """Import a public name on first use, so that importing the package stays quick."""
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    """List the package's names, with the public ones that are not yet imported."""
    return sorted({*globals(), *__all__})


serve_old_modules()
