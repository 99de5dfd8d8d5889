"""Write `events.csv`: made-up offers at five shops, with a reward that is linear in the features.

Run it as `python examples/make_events.py [TARGET]`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

EVENTS = 1600
NOISE = 0.1
SHARE_OF_VISITS = {"paris": 0.35, "tokyo": 0.25, "lagos": 0.2, "lima": 0.12, "oslo": 0.08}
THETA = {"price": -0.4, "quality": 0.7, "novelty": 0.2, "discount": 0.5}


def make_events(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    arms = rng.integers(2, 5, size=EVENTS, endpoint=True)
    shops = rng.choice(list(SHARE_OF_VISITS), size=EVENTS, p=list(SHARE_OF_VISITS.values()))
    # Four values of at most 0.5 have a norm of at most 1, so nothing needs scaling.
    features = rng.uniform(0, 0.5, size=(arms.sum(), len(THETA))).round(3)
    rewards = features @ list(THETA.values()) + rng.normal(0, NOISE, size=len(features))
    return pd.DataFrame(
        {
            "event": np.repeat(np.arange(1, EVENTS + 1), arms),
            "client": np.repeat(shops, arms),
            "reward": rewards.round(3),
            **dict(zip(THETA, features.T, strict=True)),
        }
    )


if __name__ == "__main__":
    target = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("events.csv")
    make_events().to_csv(target, index=False, lineterminator="\n")
