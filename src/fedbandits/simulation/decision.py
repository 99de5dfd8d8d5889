"""The working behind one decision of a built-in layered rule."""

import numpy as np
import pandas as pd

from fedbandits.errors import InputError
from fedbandits.federation.learner import DecisionId, Learner

_COLUMNS = ["layer", "arm", "estimate", "width", "wbar", "is_wide"]


def layers_of_decision(client: Learner, decision: DecisionId = None) -> pd.DataFrame:
    """Show how a client of FedSupLinUCB screened the arms for a decision that awaits its reward.

    Parameters
    ----------
    client : Client
        A client from `federate`, after its `choose` and before the matching `learn`.
    decision : str or int, optional
        The id that was given to `choose`. It can be left out if only one decision is open.

    Returns
    -------
    DataFrame
        A row for each arm that was still kept in each layer scored: its `layer`, `arm`, `estimate`
        and `width`, the layer's limit `wbar`, and `is_wide`, which says if the width is above it.

    Examples
    --------
    >>> import fedbandits as fb
    >>> from fedbandits.simulation.decision import layers_of_decision
    >>> server, clients = fb.federate(horizon=100, clients=2, dim=2, arms=2, noise_scale=0)
    >>> arm = clients[0].choose([[1, 0], [0, 0.25]])
    >>> layers_of_decision(clients[0])
       layer  arm  estimate  width      wbar  is_wide
    0      0    0       0.0   1.00  0.282843     True
    1      0    1       0.0   0.25  0.282843    False
    """
    # `_open` has the client's decisions that still await their rewards, by id.
    if not (isinstance(client, Learner) and client._open):
        raise InputError("this needs a client of FedSupLinUCB that has just chosen an arm")
    if decision is None and len(client._open) == 1:
        (decision,) = client._open
    screening = client._open[client._open_id("layers_of_decision", decision)].screening
    if screening is None:
        raise InputError(
            "this needs a client of FedSupLinUCB that has just chosen an arm: the layers of an old "
            "decision, or of one in a saved state, are not kept"
        )
    rows = []
    for layer, (estimates, widths, kept, wbar) in enumerate(zip(*screening, strict=True)):
        is_kept = np.unpackbits(kept.astype(np.uint8), bitorder="little")
        for arm in np.flatnonzero(is_kept):
            rows.append((layer, arm, estimates[arm], widths[arm], wbar, widths[arm] > wbar))
    return pd.DataFrame(rows, columns=_COLUMNS)
