from fedbandits.components.protocols.centralised import Centralised
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class LinUCB(NamedAlgorithm):
    """One LinUCB that sees every pull (Abbasi-Yadkori et al. 2011)."""

    rule, protocol = UCB, Centralised
    label, place, colour, marker = "LinUCB (central)", 60, "#000000", "*"
