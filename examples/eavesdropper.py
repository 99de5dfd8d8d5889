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
        self.has_seen_sums = False

    def carry(self, message):
        if message.kind == "upload" and message.layers:
            self.has_seen_sums = True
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
    """The share of pulls that the eavesdropper recovered exactly.

    A near miss counts for nothing, so this is no measure of how strong a privacy budget is. Nor
    does a weighted pull count, whose direction is given away but not its size.
    """
    if not getattr(run.channel, "has_seen_sums", False):
        return float("nan")
    sizes = np.abs(np.diff(run.pulls["reward"], prepend=0))
    clients = run.pulls["client"].to_numpy()
    unclaimed = {client: sizes[clients == client] for client in np.unique(clients)}
    right = 0
    for client, _, reward in run.channel.guesses:
        # A guess counts only if its client was really paid that reward, and each pull counts once.
        errors = np.abs(unclaimed[client] - abs(reward))
        if errors.min() < 1e-9:
            unclaimed[client][errors.argmin()] = np.inf
            right += 1
    return right / len(sizes)
