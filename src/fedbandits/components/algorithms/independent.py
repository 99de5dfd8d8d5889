from fedbandits.components.protocols.none import Alone
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.component import NamedAlgorithm


class Independent(NamedAlgorithm):
    """Each client runs S-LUCB alone."""

    rule = SLUCB
    protocol = Alone
    label = "S-LUCB alone"
    place = 80
    colour = "#999933"
    marker = "X"
