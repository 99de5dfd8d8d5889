from fedbandits.components.protocols.none import Alone
from fedbandits.components.rules.uniform import Uniform
from fedbandits.declarations.component import NamedAlgorithm


class RandomPlay(NamedAlgorithm):
    """A uniformly random arm."""

    rule = Uniform
    protocol = Alone
    label = "Random play"
    place = 90
    colour = "#777777"
    marker = "H"
