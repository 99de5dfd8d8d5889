"""Why guided exploration has less regret when clients talk less.

A pull is *forced* if the most promising of the kept arms is not the one pulled, as it is no longer
wide. Run it as `python benchmarks/guided.py`: the main setting, at seed 0.
"""

import numpy as np

import fedbandits as fb
from fedbandits.simulation.decision import layers_of_decision

SIZES = {"horizon": 40_000, "clients": 20, "dim": 25, "arms": 20}


def pulls(**options):
    """Yields each pull's regret, and whether it was forced."""
    server, clients = fb.federate(**SIZES, noise_scale=0.01, **options)
    for block in fb.Problem.generate(arrival="round_robin", **SIZES).blocks(1):
        client = clients[block.clients[0]]
        arm = client.choose(block.contexts)
        layer, scored = client.chosen[1], layers_of_decision(client).to_numpy(float).T
        layers, arms, estimates, widths = scored[:4]
        kept = arms[layers == layer]
        promising = (layers == max(layer - 1, 0)) & np.isin(arms, kept)
        promise = (estimates if layer else estimates + widths)[promising]
        yield block.means.max() - block.means[arm], len(kept) > 0 and kept[promise.argmax()] != arm
        for upload in client.learn(block.rewards[arm]):
            client.receive(*server.receive(upload))


def main():
    print(
        "| explore | threshold | forced pulls | their regret | other regret "
        "|\n|---|--:|--:|--:|--:|"
    )
    for explore, threshold in (
        ("guided", 0.0025),
        ("guided", 1),
        ("guided", 10),
        ("lenient", 0.0025),
    ):
        regret, forced = map(
            np.array, zip(*pulls(explore=explore, threshold=threshold), strict=True)
        )
        sums = regret[forced].sum(), regret[~forced].sum()
        print(f"| {explore} | {threshold} | {forced.sum():,} | {sums[0]:.0f} | {sums[1]:.0f} |")


if __name__ == "__main__":
    main()
