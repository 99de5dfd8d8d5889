"""The working behind one decision of a built-in layered rule."""

import numpy as np
import pandas as pd

from fedbandits.errors import InputError
from fedbandits.federation.choosers import CompiledChooser
from fedbandits.federation.client import Client


def layers_of_decision(client: Client) -> pd.DataFrame:
    """Call it after `choose`. A row for each arm that was still kept in each layer scored."""
    chooser = client.chooser
    if client.chosen is None or not (
        isinstance(chooser, CompiledChooser) and chooser.rule.limits()
    ):
        raise InputError("this needs a client of FedSupLinUCB that has just chosen an arm")
    work, wbar, pulled_in = chooser.work, chooser.constants.wbar, client.chosen[1]
    rows = [
        (s, arm, work.r[s, arm], work.w[s, arm], wbar[s], work.w[s, arm] > wbar[s])
        for s in range(min(pulled_in + 1, len(wbar) - 1))
        for arm in np.flatnonzero(np.unpackbits(work.kept[s].astype(np.uint8), bitorder="little"))
    ]
    return pd.DataFrame(rows, columns=["layer", "arm", "estimate", "width", "wbar", "is_wide"])
