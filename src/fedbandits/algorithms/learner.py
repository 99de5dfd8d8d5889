"""Put a choice rule and a protocol together, with their constants."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fedbandits.algorithms import rules
from fedbandits.algorithms.network import Network, new_network
from fedbandits.algorithms.protocols import Protocol, new_protocol
from fedbandits.study.catalog import Entry
from fedbandits.study.constants import s_lucb_alphas, s_lucb_wbars
from fedbandits.study.defaults import Size, layer_count


class Learner(NamedTuple):
    rule: rules.Rule
    work: rules.Decision
    protocol: Protocol
    network: Network


def new_learner(algorithm: Entry, size: Size, values: Mapping[str, Any]) -> Learner:
    layers = layer_count(algorithm, size)
    return Learner(
        _new_rule(str(algorithm.rule), layers, size, values),
        rules.new_decision(layers, size.arms, size.dim),
        *new_federation(algorithm, size, values),
    )


def new_federation(
    algorithm: Entry, size: Size, values: Mapping[str, Any]
) -> tuple[Protocol, Network]:
    name, layers = str(algorithm.protocol), layer_count(algorithm, size)
    all_layers = values.get("sync_layers") != "triggering"
    return (
        new_protocol(name, values.get("threshold", 0.0), all_layers, layers, size.dim),
        new_network(1 if name == "centralised" else size.clients, layers, size.dim),
    )


def _new_rule(name: str, layers: int, size: Size, values: Mapping[str, Any]) -> rules.Rule:
    if name == "s_lucb":
        alpha = s_lucb_alphas(size, layers, values["noise_scale"], values["delta"])
        wbar = s_lucb_wbars(size, layers)
    elif name == "suplinucb":
        alpha = [math.sqrt(math.log(2 * size.horizon * size.arms / values["delta"]) / 2)] * layers
        wbar = [2.0**-s for s in range(layers)]
    else:
        alpha, wbar = [values["beta"]], [0.0]
    return rules.Rule(
        kind=rules.NAMES.index(name),
        alpha=np.array(alpha, np.float64),
        wbar=np.array(wbar, np.float64),
        guided=values.get("explore") == "guided",
        accurate=1 / math.sqrt(size.horizon),
    )
