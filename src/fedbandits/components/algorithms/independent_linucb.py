from fedbandits.components.protocols.none import Alone
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class IndependentLinUCB(NamedAlgorithm):
    """Each client runs LinUCB alone."""

    rule, protocol = UCB, Alone
    label, place, colour, marker = "LinUCB alone", 75, "#663300", "d"
