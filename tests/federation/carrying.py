"""Play a problem through `fb.federate`, carrying every message as bytes."""

import literal
import numpy as np

import fedbandits as fb
from fedbandits.components.protocols.batched import BatchedServer


def federation_for(problem, algorithm, **options):
    sizes = {key: getattr(problem, key) for key in ("horizon", "clients", "dim", "arms")}
    options = {"noise_scale": problem.noise, "seed": problem.seed} | options
    return fb.federate(algorithm, **sizes, **options)


def play(problem, server, clients):
    """Returns a row a pull: the arm, and the messages and scalars so far."""
    rows, sent = [], np.zeros(2, int)

    def carry(messages):
        for message in messages:
            arrived = fb.Message.from_bytes(message.to_bytes())
            sent[:] += (1, arrived.scalars) if arrived.scalars else 0
            messages += (server if arrived.to is None else clients[arrived.to]).receive(arrived)

    parties = [*clients, *([server] if server else [])]
    carry([message for party in parties for message in party.start()])
    in_round = 0
    for client, contexts, rewards, level, ends_round in literal.pulls_of(problem):
        arm = clients[client].choose(contexts)
        carry(clients[client].learn(rewards[arm], noise_level=level))
        in_round += 1
        for party in parties if ends_round else ():
            told = {"pulls": in_round} if isinstance(party, BatchedServer) else {}
            carry(party.end_round(**told))
        in_round = 0 if ends_round else in_round
        rows.append((arm, *sent))
    return np.array(rows)
