from fedbandits.components.protocols.synchronous import Synchronous
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class DisLinUCB(NamedAlgorithm):
    """DisLinUCB (Wang et al. 2019)."""

    rule, protocol = UCB, Synchronous
    label, place, colour, marker = "DisLinUCB", 40, "#E69F00", "v"
