from fedbandits.components.protocols.none import Alone
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.component import NamedAlgorithm


class Independent(NamedAlgorithm):
    """Each client runs S-LUCB alone."""

    rule, protocol = SLUCB, Alone
    label, place, colour, marker = "S-LUCB alone", 80, "#999933", "X"
