"""Write `log.csv`: which of three offers a made-up policy showed each visitor, and any click.

Run it as `python examples/make_log.py [TARGET]`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

VISITS = 6000
SHARE_OF_VISITS = {"paris": 0.4, "tokyo": 0.3, "lagos": 0.2, "lima": 0.1}
PROPENSITIES = {"coupon": 0.5, "gift": 0.25, "shipping": 0.25}


def click_chances(age: np.ndarray, device: np.ndarray) -> np.ndarray:
    """For each visit and offer. The young like coupons, the old gifts, and phone users shipping."""
    old = (age - 18) / 60
    return np.column_stack([0.6 - 0.55 * old, 0.05 + 0.55 * old, 0.1 + 0.55 * (device == "phone")])


def make_log(seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    shops = rng.choice(list(SHARE_OF_VISITS), size=VISITS, p=list(SHARE_OF_VISITS.values()))
    age = rng.integers(18, 78, size=VISITS, endpoint=True)
    device = rng.choice(["laptop", "phone", "tablet"], size=VISITS)
    offers, propensities = np.array(list(PROPENSITIES)), np.array(list(PROPENSITIES.values()))
    shown = rng.choice(len(offers), size=VISITS, p=propensities)
    clicks = rng.random(VISITS) < click_chances(age, device)[np.arange(VISITS), shown]
    return pd.DataFrame(
        {
            "client": shops,
            "arm": offers[shown],
            "reward": clicks.astype(int),
            "propensity": propensities[shown],
            "age": age,
            "device": device,
        }
    )


if __name__ == "__main__":
    target = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("log.csv")
    make_log().to_csv(target, index=False, lineterminator="\n")
