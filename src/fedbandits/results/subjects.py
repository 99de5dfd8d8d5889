"""The algorithms and the problem that the claims and comparisons are about."""

from typing import Any

from fedbandits.components.algorithms import async_fedsuplinucb, fedlinucb, sync_fedsuplinucb
from fedbandits.components.algorithms.independent import Independent
from fedbandits.components.algorithms.independent_linucb import IndependentLinUCB
from fedbandits.components.environments.sphere import Sphere
from fedbandits.declarations.rule import Rule
from fedbandits.registry import catalog
from fedbandits.results.options import label

ASYNC = async_fedsuplinucb.AsyncFedSupLinUCB.name
SYNC = sync_fedsuplinucb.SyncFedSupLinUCB.name
FEDSUPLINUCB = ASYNC, SYNC
FEDLINUCB = fedlinucb.FedLinUCB.name
ALONE = IndependentLinUCB.name
S_LUCB_ALONE = Independent.name
MAIN_TASK = Sphere.name
# The algorithms in which one learner sees every pull.
CENTRAL = tuple(name for name, pair in catalog.PAIRS.items() if pair.protocol.is_one_learner)
# The algorithms that ignore the contexts and rewards: random play.
BLIND = tuple(
    name
    for name, pair in catalog.PAIRS.items()
    if issubclass(pair.rule, Rule) and pair.rule.is_blind
)


def method(algorithm: str, **options: Any) -> str:
    """The label that the tables give this algorithm with these options: `fedlinucb width=0.3`.

    Give the options in the order in which they are declared.
    """
    return label(algorithm, options)
