from fedbandits.components.protocols.batched import Batched
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class BatchedLinUCB(NamedAlgorithm):
    """LinUCB that exchanges on a fixed schedule."""

    rule, protocol = UCB, Batched
    label, place, colour, marker = "Batched LinUCB", 55, "#56B4E9", "p"
