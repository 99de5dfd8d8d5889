"""The algorithms and the problem that the claims and comparisons are about."""

from typing import Any

from fedbandits.components.algorithms import async_fedsuplinucb, fedlinucb, sync_fedsuplinucb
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
MAIN_TASK = Sphere.name
CENTRAL = tuple(name for name, each in catalog.PAIRS.items() if each.protocol.is_one_learner)
BLIND = tuple(
    name
    for name, each in catalog.PAIRS.items()
    if issubclass(each.rule, Rule) and each.rule.is_blind
)


def method(algorithm: str, **options: Any) -> str:
    """The label of that algorithm with these options, in the order of their declarations."""
    return label(algorithm, options)
