"""A channel that reads pulls out of uploads, and a metric that counts those it got right."""

import numpy as np

import fedbandits as fb


class Eavesdropper(fb.Channel):
    """A layer with one pull sends `dA = x x^T` and `db = r x`, which give `x` and `r` away.

    Only their common sign stays hidden. It changes no message.
    """

    def __init__(self, setting):
        super().__init__(setting)
        self.guesses = []  # each is a client, a context and a reward

    def carry(self, message):
        if message.kind == "upload" and message.layers:
            for dA, db, pulls in zip(message.A, message.b, message.pulls, strict=True):
                if pulls == 1:
                    self.guess(message.sender, dA, db)
        return message

    def guess(self, client, dA, db):
        axis = dA.diagonal().argmax()
        if dA[axis, axis] > 0:
            size = np.sqrt(dA[axis, axis])
            self.guesses.append((client, dA[axis] / size, db[axis] / size))


def given_away(run):
    """The share of pulls that the eavesdropper recovered exactly."""
    if not hasattr(run.channel, "guesses"):
        return float("nan")
    # A guess counts only if its client was really paid that reward.
    sizes = np.abs(np.diff(run.pulls["reward"], prepend=0))
    clients = run.pulls["client"].to_numpy()
    paid = {client: sizes[clients == client] for client in np.unique(clients)}
    # A lost upload is sent again, and must not count twice.
    distinct = {(client, x.tobytes(), abs(reward)) for client, x, reward in run.channel.guesses}
    right = sum(np.abs(paid[client] - size).min() < 1e-9 for client, _, size in distinct)
    return right / len(sizes)
