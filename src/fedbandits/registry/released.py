"""The names that the first release took. Never add to them.

A user's plugin may have any other name for itself or a parameter, and then wins over a built-in
component, key or column that came later.
"""

import re

KEYS = frozenset(
    {
        *("algorithm", "environment", "data", "arrival", "regroup", "horizon", "rounds"),
        *("clients", "dim", "arms", "noise", "gap", "rung", "rank", "leak", "threshold"),
        *("noise_scale", "delta", "beta", "explore", "sync_layers", "seed"),
    }
)
DATA_KEYS = frozenset(
    {"columns", "features", "decimal", "time_format", "movielens", "dim", "min_ratings"}
)
COLUMNS = re.compile(
    r"cell|experiment|seeds|pull|method|task|protocol|layer_pulls|certificate|worst_pull"
    r"|confidence_held|best_eliminated|pulls_over_limit|exchange_bound|regret_bound"
    r"|(default|tuned)_(threshold|gap)"
    r"|(random_)?(regret|reward|exchanges|messages|scalars)(_mean|_low|_high)?"
)
NAMES = {
    "algorithm": {
        *("async_fedsuplinucb", "sync_fedsuplinucb", "fedlinucb", "dislinucb", "async_linucb"),
        *("linucb", "suplinucb", "independent", "random"),
    },
    "environment": {"sphere", "cube", "hard", "drifting", "siloed"},
}

# The keys that were in a federation's identity at their legacy values, when messages had format 1.
LEGACY_KEYS_OF_MESSAGES = frozenset(
    {"ridge", "width", "weights", "weight_cap", "loss", "delay", "push_to"}
)
