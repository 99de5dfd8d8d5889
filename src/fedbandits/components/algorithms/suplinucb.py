from fedbandits.components.protocols.centralised import Centralised
from fedbandits.components.rules.suplinucb import SupLinUCB
from fedbandits.declarations.component import NamedAlgorithm


class CentralSupLinUCB(NamedAlgorithm):
    """One SupLinUCB that sees every pull (Chu et al. 2011)."""

    rule = SupLinUCB
    protocol = Centralised
    label = "SupLinUCB (central)"
    place = 70
    colour = "#882255"
    marker = "P"
