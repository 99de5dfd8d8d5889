from fedbandits.components.protocols.asynchronous import Asynchronous
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class FedLinUCB(NamedAlgorithm):
    """FedLinUCB (He et al. 2022)."""

    rule = UCB
    protocol = Asynchronous
    label = "FedLinUCB"
    place = 30
    colour = "#009E73"
    marker = "^"
