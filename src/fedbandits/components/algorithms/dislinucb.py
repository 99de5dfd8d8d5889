from fedbandits.components.protocols.synchronous import Synchronous
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class DisLinUCB(NamedAlgorithm):
    """DisLinUCB (Wang et al. 2019)."""

    rule = UCB
    protocol = Synchronous
    label = "DisLinUCB"
    place = 40
    colour = "#E69F00"
    marker = "v"
