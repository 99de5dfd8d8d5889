from fedbandits.components.protocols.none import Alone
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class IndependentLinUCB(NamedAlgorithm):
    """Each client runs LinUCB alone."""

    rule = UCB
    protocol = Alone
    label = "LinUCB alone"
    place = 75
    colour = "#663300"
    marker = "d"
