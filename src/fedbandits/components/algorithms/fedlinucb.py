from fedbandits.components.protocols.asynchronous import Asynchronous
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class FedLinUCB(NamedAlgorithm):
    """FedLinUCB (He et al. 2022)."""

    rule, protocol = UCB, Asynchronous
    label, place, colour, marker = "FedLinUCB", 30, "#009E73", "^"
