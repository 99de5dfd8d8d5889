from fedbandits.components.protocols.asynchronous import Asynchronous
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.component import NamedAlgorithm


class AsyncFedSupLinUCB(NamedAlgorithm):
    """Asynchronous FedSupLinUCB (Fan et al. 2023)."""

    rule, protocol = SLUCB, Asynchronous
    label, place, colour, marker = "Async FedSupLinUCB", 10, "#0072B2", "o"
