from fedbandits.components.protocols.batched import Batched
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class BatchedLinUCB(NamedAlgorithm):
    """LinUCB that exchanges on a fixed schedule."""

    rule = UCB
    protocol = Batched
    label = "Batched LinUCB"
    place = 55
    colour = "#56B4E9"
    marker = "p"
