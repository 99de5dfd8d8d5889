"""The federations whose parties are kept, pickled and saved, in `fixtures/format-3/parties/`."""

import numpy as np

import fedbandits as fb

SIZES = {"horizon": 120, "clients": 2, "dim": 2, "arms": 3}
CASES = {
    "asynchronous": ("async_fedsuplinucb", {}),
    "synchronous": ("sync_fedsuplinucb", {}),
    "push": ("async_linucb", {"weights": "robust", "corruption_bound": 1}),
    "batched": ("batched_linucb", {}),
    "private": ("batched_linucb", {"privacy_epsilon": 10, "batches": 2, "schedule": "even"}),
    "personal": ("fedlinucb", {"personal": True}),
    "personal-synchronous": ("dislinucb", {"personal": True}),
    "alone": ("independent", {"rule": "suplinucb", "noise_scale": None}),
    "random": ("random", {"noise_scale": None}),
    "elimination": ("phased_elimination", {}),
    "users-protocol": ("fedlinucb.py", {}),
    "users-rule": ("thompson.py", {"trigger": "periodic.py", "every": 3}),
}
_rng = np.random.default_rng(0)
CONTEXTS = _rng.uniform(-0.7, 0.7, (120, 3, 2))
REWARDS = CONTEXTS @ [0.6, -0.8] + 0.1 * _rng.uniform(-1, 1, (120, 3))


def new_parties(case):
    """The clients, and then the server."""
    algorithm, options = CASES[case]
    options = {"noise_scale": 0.1, "fixed_contexts": CONTEXTS[0]} | options
    server, clients = fb.federate(algorithm, **SIZES, **options)
    return [*clients, server]


def carry(parties, messages):
    for message in messages:
        messages += parties[-1 if message.to is None else message.to].receive(message)


def play(case, parties, pulls):
    """Returns the arms."""
    arms = []
    for t in pulls:
        row = 0 if case == "elimination" else t
        client = parties[t % 2]
        arms.append(client.choose(CONTEXTS[row]))
        carry(parties, client.learn(REWARDS[row, arms[-1]]))
        for party in parties if t % 2 else ():
            carry(parties, party.end_round())
    return arms
