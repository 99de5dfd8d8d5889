from fedbandits.components.protocols.push import Push
from fedbandits.components.rules.ucb import UCB
from fedbandits.declarations.component import NamedAlgorithm


class AsyncLinUCB(NamedAlgorithm):
    """Async-LinUCB (Li and Wang 2022)."""

    rule = UCB
    protocol = Push
    label = "Async-LinUCB"
    place = 50
    colour = "#CC79A7"
    marker = "D"
