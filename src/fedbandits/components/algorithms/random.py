from fedbandits.components.protocols.none import Alone
from fedbandits.components.rules.uniform import Uniform
from fedbandits.declarations.component import NamedAlgorithm


class RandomPlay(NamedAlgorithm):
    """A uniformly random arm."""

    rule, protocol = Uniform, Alone
    label, place, colour, marker = "Random play", 90, "#777777", "H"
