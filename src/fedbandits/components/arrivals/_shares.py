from fedbandits.declarations.key import Values
from fedbandits.deferred import Ints, np


def equal_shares(values: Values) -> Ints:
    """How many pulls each client would make if the clients took turns."""
    each, extra = divmod(int(values["horizon"]), int(values["clients"]))
    return each + (np.arange(values["clients"]) < extra)
