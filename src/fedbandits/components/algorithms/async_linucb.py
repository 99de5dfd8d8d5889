from fedbandits.components.protocols.push import Push
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class AsyncLinUCB(NamedAlgorithm):
    """Async-LinUCB (Li and Wang 2022)."""

    rule, protocol = UCB, Push
    label, place, colour, marker = "Async-LinUCB", 50, "#CC79A7", "D"
