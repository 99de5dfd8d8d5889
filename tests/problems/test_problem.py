"""What a `Problem` tells of itself, and what it refuses to become."""

import numpy as np
import pytest

import fedbandits as fb

SIZES = {"horizon": 50, "clients": 3, "dim": 6, "seed": 4}


@pytest.mark.parametrize(
    "options",
    [{}, {"environment": "siloed"}, {"flipped": 10}, {"heterogeneity": 0.5, "clients": 1}],
)
def test_theta_gives_the_mean_of_every_arm(options):
    problem = fb.Problem.generate(**SIZES | options)
    problem.theta[:] = 0
    (block,) = problem.blocks()
    np.testing.assert_allclose(block.contexts @ problem.theta, block.means, atol=1e-12)


def test_theta_is_none_where_there_is_no_single_model():
    class Drifting(fb.Environment):
        def contexts(self, pulls, clients):
            return np.zeros((len(pulls), self.setting.arms, self.setting.dim))

        def pull_means(self, pulls, clients, contexts, means):
            return means + pulls[:, None]

    for options in ({"heterogeneity": 0.5}, {"switches": 1}, {"environment": Drifting}):
        assert fb.Problem.generate(**SIZES | options).theta is None
    assert fb.Problem.from_arrays(np.zeros((2, 2, 1)), np.ones((2, 2)), [0, 1]).theta is None
