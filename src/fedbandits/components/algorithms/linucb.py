from fedbandits.components.protocols.centralised import Centralised
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class LinUCB(NamedAlgorithm):
    """One LinUCB that sees every pull (Abbasi-Yadkori et al. 2011)."""

    rule = UCB
    protocol = Centralised
    label = "LinUCB (central)"
    place = 60
    colour = "#000000"
    marker = "*"
