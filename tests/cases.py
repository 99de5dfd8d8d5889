"""Small problems, with any of the options that an algorithm takes."""

from hypothesis import strategies as st

import fedbandits as fb
from fedbandits.registry.algorithm_spec import algorithm_spec

WEIGHTS = [
    {},
    {"weights": "variance"},
    {"weights": "robust", "corruption_bound": 20},
    {"weights": "robust", "corruption_bound": 3, "weight_cap": 0.3},
]
OPTIONS = {
    "explore": ["lenient", "widest", "guided"],
    "ridge": ["noise", 1, 0.01, 4],
    "width": [1, 0.3],
    "beta": [None, 0.7],
    "push_to": ["seen", "all"],
    "sync_layers": ["all", "triggering"],
    "threshold": [None, 0.05, 2],
}
PROBLEMS = {
    "environment": ["sphere", "risky", "drifting"],
    "clients": [4, 1, 7],
    "dim": [3, 9],
    "noise": [0.1, 0.02, 1],
    "quiet_share": [0, 0.5],
    "flipped": [0, 30],
    "heterogeneity": [0, 0.3],
    "seed": range(50),
}


def _one_of_each(choices):
    return st.fixed_dictionaries({key: st.sampled_from(values) for key, values in choices.items()})


@st.composite
def with_options(draw):
    """A function from an algorithm to a problem that it can play, and its options."""
    shape, options = draw(_one_of_each(PROBLEMS)), draw(_one_of_each(OPTIONS))
    options |= draw(st.sampled_from(WEIGHTS))
    arrival = draw(st.sampled_from(["click_leave", "zipf", 1, 0.6, 0.1]))

    def case(algorithm):
        made = algorithm_spec(algorithm, {})
        order = {"arrival": "round_robin", "participation": arrival}
        if isinstance(arrival, str):
            order = {"arrival": "round_robin" if made.needs_rounds else arrival}
        arms = 2 if shape["environment"] == "risky" else 5
        problem = fb.Problem.generate(horizon=252, arms=arms, **shape, **order)
        taken = {key.name for key in made.keys}
        return problem, {k: v for k, v in options.items() if k in taken and v is not None}

    return case
