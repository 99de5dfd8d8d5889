from fedbandits.components.protocols.centralised import Centralised
from fedbandits.components.rules.suplinucb import SupLinUCB
from fedbandits.declarations.component import NamedAlgorithm


class CentralSupLinUCB(NamedAlgorithm):
    """One SupLinUCB that sees every pull (Chu et al. 2011)."""

    rule, protocol = SupLinUCB, Centralised
    label, place, colour, marker = "SupLinUCB (central)", 70, "#882255", "P"
