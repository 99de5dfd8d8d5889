"""Protocols: whose statistics a client decides from, and when they are exchanged."""

import math
from typing import NamedTuple

import numpy as np

from fedbandits.algorithms.network import (
    SERVER,
    Network,
    download,
    gain,
    gain_with,
    local,
    record,
    synced,
    upload,
)
from fedbandits.algorithms.pool import add_pull, logdet
from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.compiled.jit import entry, inlined

NAMES = ("asynchronous", "synchronous", "push", "centralised", "none")
ASYNCHRONOUS, SYNCHRONOUS, PUSH, CENTRALISED, NONE = range(len(NAMES))
MESSAGES, SCALARS = range(2)
# Keeps rounding from deciding an exact tie, such as the first unit vector at C = 1.
_MARGIN = 1e-9


class Protocol(NamedTuple):
    kind: int
    limit: float  # ln(1 + C), or the synchronous D
    all_layers: bool  # whether an asynchronous trigger synchronises every layer
    layer_scalars: int  # the numbers in one layer's A and b
    rounds_since_sync: Ints  # (layers,): `round - last_s`
    flagged: Ints  # (layers,): the slides' CommLayers
    sent: Ints  # MESSAGES and SCALARS so far


def new_protocol(name: str, threshold: float, all_layers: bool, layers: int, dim: int) -> Protocol:
    return Protocol(
        kind=NAMES.index(name),
        limit=float(threshold) if name == "synchronous" else math.log1p(threshold) + _MARGIN,
        all_layers=all_layers,
        layer_scalars=dim * (dim + 1) // 2 + dim,
        rounds_since_sync=np.ones(layers, np.int64),
        flagged=np.zeros(layers, np.int64),
        sent=np.zeros(2, np.int64),
    )


@inlined
def view(protocol: Protocol, client: int) -> int:
    """The holder of the statistics that the client decides from."""
    if protocol.kind == CENTRALISED:
        return SERVER
    return synced(client) if protocol.kind == ASYNCHRONOUS else local(client)


@inlined
def _send(protocol: Protocol, messages: int, layers: int) -> None:
    protocol.sent[MESSAGES] += messages
    protocol.sent[SCALARS] += messages * layers * protocol.layer_scalars


@inlined
def _asynchronous(
    protocol: Protocol, network: Network, client: int, layer: int, x: Floats, reward: float
) -> None:
    """Algorithm 3: if `det(A + dA) / det(A) > 1 + C`, Sync this client."""
    triggered = gain_with(network, client, layer, x) > protocol.limit
    if not triggered:
        record(network, client, layer, x, reward)
        return
    first, stop = (0, len(protocol.flagged)) if protocol.all_layers else (layer, layer + 1)
    # This pull would be uploaded at once, so it goes straight to the server.
    add_pull(network.pool, SERVER, layer, x, reward)
    for s in range(first, stop):
        upload(network, client, s)
        download(network, client, s)
    _send(protocol, 2, stop - first)


@inlined
def _synchronous(protocol: Protocol, network: Network, client: int, layer: int) -> None:
    """Algorithm 4: if `(round - last_s) * gain > D`, Sync everyone's layer as the round ends."""
    clients, layers = network.unsent.shape
    if protocol.rounds_since_sync[layer] * gain(network, client, layer) > protocol.limit:
        protocol.flagged[layer] = 1
    if client < clients - 1:
        return
    for s in range(layers):
        if protocol.flagged[s]:
            for each in range(clients):
                upload(network, each, s)
            for each in range(clients):
                download(network, each, s)
            _send(protocol, 2 * clients, 1)
            protocol.rounds_since_sync[s] = protocol.flagged[s] = 0
        protocol.rounds_since_sync[s] += 1


@inlined
def _push(protocol: Protocol, network: Network, client: int, layer: int) -> None:
    """Li and Wang (2022): uploads and downloads have separate triggers."""
    if gain(network, client, layer) <= protocol.limit:
        return
    upload(network, client, layer)
    _send(protocol, 1, 1)
    for each in range(len(network.unsent)):
        unseen = logdet(network.pool, SERVER, layer) - logdet(network.pool, synced(each), layer)
        if unseen > protocol.limit:
            download(network, each, layer)
            _send(protocol, 1, 1)


@inlined
def learn(
    protocol: Protocol, network: Network, client: int, layer: int, x: Floats, reward: float
) -> None:
    """Add a pull to its layer, and communicate if the protocol says so."""
    if protocol.kind == ASYNCHRONOUS:
        _asynchronous(protocol, network, client, layer, x, reward)
    elif protocol.kind == CENTRALISED:
        if layer >= 0:  # SupLinUCB records some pulls nowhere
            add_pull(network.pool, SERVER, layer, x, reward)
        _send(protocol, 2, 1)
    else:
        record(network, client, layer, x, reward)
        if protocol.kind == SYNCHRONOUS:
            _synchronous(protocol, network, client, layer)
        elif protocol.kind == PUSH:
            _push(protocol, network, client, layer)


@entry
def slot_in_view(protocol: Protocol, network: Network, client: int) -> int:
    """For a choice rule written in Python, which has one layer."""
    return int(network.pool.slot[view(protocol, client), 0])


@entry
def learn_one(protocol: Protocol, network: Network, client: int, x: Floats, reward: float) -> None:
    """For a choice rule written in Python, which has one layer."""
    learn(protocol, network, client, 0, x, reward)
