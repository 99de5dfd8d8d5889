"""A trigger that counts pulls, in place of the determinant test."""

import fedbandits as fb


class Periodic(fb.Trigger):
    """Communicate when a layer has `every` unsent pulls."""

    def __init__(self, setting, every=10):
        super().__init__(setting)
        self.every = every

    def fires(self, state):
        return state.unsent >= self.every
