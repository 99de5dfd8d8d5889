from math import log
from typing import ClassVar

from fedbandits.components.protocols.synchronous import Synchronous
from fedbandits.components.rules.s_lucb import SLUCB
from fedbandits.declarations.component import NamedAlgorithm
from fedbandits.declarations.key import Size, Values


def _default_threshold(size: Size, _: Values) -> float:
    """The theorem's `D = T_c ln(T_c) / (d^2 M)`."""
    rounds = max(size.horizon / size.clients, 1)
    return rounds * log(rounds) / (size.dim**2 * size.clients)


class SyncFedSupLinUCB(NamedAlgorithm):
    """Synchronous FedSupLinUCB (Fan et al. 2023)."""

    rule = SLUCB
    protocol = Synchronous
    defaults: ClassVar = {"threshold": _default_threshold}
    label = "Sync FedSupLinUCB"
    place = 20
    colour = "#D55E00"
    marker = "s"
