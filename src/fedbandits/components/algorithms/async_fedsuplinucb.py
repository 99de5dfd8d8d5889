from fedbandits.components.protocols.asynchronous import Asynchronous
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.component import NamedAlgorithm


class AsyncFedSupLinUCB(NamedAlgorithm):
    """Asynchronous FedSupLinUCB (Fan et al. 2023)."""

    rule = SLUCB
    protocol = Asynchronous
    label = "Async FedSupLinUCB"
    place = 10
    colour = "#0072B2"
    marker = "o"
