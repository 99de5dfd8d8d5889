"""The built-in environments. Each is written as a user's own would be."""

import math

import numpy as np

from fedbandits.compiled.arrays import Floats, Ints
from fedbandits.interfaces import Environment, Setting
from fedbandits.problems.directions import Directions


class Sphere(Environment):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.directions = Directions(setting.rng, setting.dim)

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        return self.directions.draw(len(pulls), self.setting.arms)


class Cube(Environment):
    def theta(self, rng: np.random.Generator) -> Floats:
        return np.full(self.setting.dim, 1 / math.sqrt(self.setting.dim))

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        side = 1 / math.sqrt(self.setting.dim)
        shape = len(pulls), self.setting.arms, self.setting.dim
        return self.setting.rng.uniform(-side, side, shape)


class Hard(Environment):
    """`d` two-armed bandits in a row: arms `+e_j` and `-e_j`, in random order."""

    def __init__(self, setting: Setting, gap: float) -> None:
        super().__init__(setting)
        self.gap = gap

    def theta(self, rng: np.random.Generator) -> Floats:
        return np.where(rng.random(self.setting.dim) < 0.5, -self.gap / 2, self.gap / 2)

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        dim = self.setting.dim
        signs = np.copysign(1.0, self.setting.rng.random(len(pulls)) - 0.5)
        first_arm = np.arange(len(pulls)) * 2 * dim + pulls * dim // self.setting.horizon
        contexts = np.zeros(len(pulls) * 2 * dim)
        contexts[first_arm], contexts[first_arm + dim] = signs, -signs
        return contexts.reshape(len(pulls), 2, dim)


class _InSubspaces(Environment):
    """Subspace `n` is spanned by the `rank` axes from `n * rank` on, wrapping around at `d`."""

    def __init__(self, setting: Setting, rank: int) -> None:
        super().__init__(setting)
        self.rank = rank
        self.directions = Directions(setting.rng, rank)

    def _draw_in(self, subspaces: Ints) -> Floats:
        count, arms, dim = len(subspaces), self.setting.arms, self.setting.dim
        directions = self.directions.draw(count, arms)
        contexts = np.zeros((count, arms, dim))
        for place in range(self.rank):
            axes = (subspaces * self.rank + place) % dim
            contexts[np.arange(count), :, axes] = directions[:, :, place]
        return contexts


class Drifting(_InSubspaces):
    """Phases of equal length, just enough of them to visit every axis."""

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        phases = math.ceil(self.setting.dim / self.rank)
        return self._draw_in(pulls * phases // self.setting.horizon)


class Siloed(_InSubspaces):
    """A client's own subspace or, with chance `leak`, another client's."""

    def __init__(self, setting: Setting, rank: int, leak: float) -> None:
        super().__init__(setting, rank)
        self.leak = leak

    def contexts(self, pulls: Ints, clients: Ints) -> Floats:
        leaks, places = self.setting.rng.random((len(pulls), 2)).T
        others = clients + 1 + (places * (self.setting.clients - 1)).astype(np.int64)
        return self._draw_in(np.where(leaks < self.leak, others % self.setting.clients, clients))


BUILT_IN: dict[str, type[Environment]] = {
    "sphere": Sphere,
    "cube": Cube,
    "hard": Hard,
    "drifting": Drifting,
    "siloed": Siloed,
}
