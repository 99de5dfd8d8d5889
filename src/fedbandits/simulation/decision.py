"""The working behind one decision of a built-in layered rule."""

import numpy as np
import pandas as pd

from fedbandits.errors import InputError
from fedbandits.federation.gram.client import GramClient
from fedbandits.simulation.choosers import CompiledChooser


def layers_of_decision(client: GramClient) -> pd.DataFrame:
    """Call it after `choose`. A row for each arm that was still kept in each layer scored."""
    chooser = getattr(client, "chooser", None)
    if not (isinstance(chooser, CompiledChooser) and chooser.rule.limits() and client.chosen):
        raise InputError("this needs a client of FedSupLinUCB that has just chosen an arm")
    work, wbar, pulled_in = chooser.work, chooser.constants.wbar, client.chosen[1]
    rows = [
        (s, arm, work.r[s, arm], work.w[s, arm], wbar[s], work.w[s, arm] > wbar[s])
        for s in range(min(pulled_in + 1, len(wbar) - 1))
        for arm in np.flatnonzero(np.unpackbits(work.kept[s].astype(np.uint8), bitorder="little"))
    ]
    return pd.DataFrame(rows, columns=["layer", "arm", "estimate", "width", "wbar", "is_wide"])
