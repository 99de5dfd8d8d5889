"""A channel that sends each number of an upload in a few bits."""

import numpy as np

import fedbandits as fb


class Quantiser(fb.Channel):
    """Rounding `dA` itself could leave the server a matrix that is not positive definite.

    So round its symmetric root `R`, and the `z` with `db = R z`. The server gets `R R` and `R z`:
    the statistics of slightly different pulls.
    """

    def __init__(self, setting, precision=8):
        super().__init__(setting)
        if not 2 <= precision <= 52:
            raise ValueError(f"precision must be 2 to 52 bits, not {precision}")
        self.precision, self.steps = precision, 2 ** (precision - 1) - 1

    def rounded(self, values):
        step = np.abs(values).max() / self.steps
        return step * np.round(values / step) if step else values

    def carry(self, message):
        if message.to is not None or not message.layers:  # not a built-in protocol's upload
            return message
        A, b = message.A, message.b
        for layer in np.flatnonzero(message.pulls):
            values, axes = np.linalg.eigh(A[layer])
            is_real = values > 1e-10 * values.max()
            roots, axes = np.sqrt(values[is_real]), axes[:, is_real]
            R, z = (axes * roots) @ axes.T, (axes / roots) @ axes.T @ b[layer]
            R = self.rounded((R + R.T) / 2)
            A[layer], b[layer] = R @ R, R @ self.rounded(z)
        # Each layer also sends its two step sizes in full.
        return message.changed(A, b, bits=self.precision * message.scalars + 128 * len(A))
