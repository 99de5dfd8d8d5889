"""What the search for a budget costs, and how much of the budget it uses.

Run it as `python benchmarks/budgets.py`. With `--regret` it also plays 20 other seeds at each value
that it finds.
"""

import sys
from statistics import fmean

import fedbandits as fb
from fedbandits.registry.algorithm_spec import algorithm_spec
from fedbandits.registry.budgets import Budget, searched_key
from fedbandits.simulation.batches import FIRST_TUNING_SEED
from fedbandits.simulation.budget import search

HORIZON = 8000
SETTING = {"horizon": HORIZON, "clients": 10, "dim": 10, "arms": 10, "noise": 0.05}
METHODS = {
    "fedlinucb": {},
    "dislinucb": {},
    "async_linucb": {},
    "batched_linucb": {},
    "async_fedsuplinucb": {"explore": "lenient"},
    "sync_fedsuplinucb": {"explore": "lenient"},
}


def mean(measure, environment, seeds, algorithm, **options):
    problems = (fb.Problem.generate(environment, "round_robin", **SETTING, seed=s) for s in seeds)
    return fmean(fb.simulate(each, algorithm, **options).totals[measure] for each in problems)


def row(environment, algorithm, limit):
    options = METHODS[algorithm]
    spec = algorithm_spec(algorithm, options)
    seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 3)

    def use(**searched):
        return mean("exchanges", environment, seeds, algorithm, **options, **searched)

    found = search(spec, HORIZON, Budget("exchanges", limit), use)
    cells = [environment, algorithm, limit, f"{found.value:g}", f"{found.use:.0f}", found.steps]
    if "--regret" in sys.argv:
        played = options | {searched_key(spec): found.value}
        cells.append(f"{mean('regret', environment, range(20), algorithm, **played):.3g}")
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return found.steps, found.use / limit


def main():
    columns = ["problem", "algorithm", "exchanges", "found", "used", "steps"]
    columns += ["regret"] if "--regret" in sys.argv else []
    print("|", " | ".join(columns), "|\n|" + "---|" * len(columns))
    steps, shares = zip(
        *(
            row(environment, algorithm, limit)
            for environment in ("sphere", "drifting")
            for algorithm in METHODS
            for limit in (50, 200, 1000)
        ),
        strict=True,
    )
    print(f"\n{len(steps)} searches took {fmean(steps):.1f} steps each, and at most {max(steps)}.")
    print(f"They used from {min(shares):.0%} to {max(shares):.0%} of their budgets.")


if __name__ == "__main__":
    main()
