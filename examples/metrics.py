"""A metric: a function of one run, which becomes a column of the tables."""

import numpy as np


def worst_client(run):
    """The regret of the client that has the most."""
    regrets = np.diff(run.pulls["regret"], prepend=0)
    return np.bincount(run.pulls["client"], weights=regrets).max()
