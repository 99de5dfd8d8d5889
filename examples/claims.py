"""A claim: a function of an experiment's runs, which gets a verdict in the report."""

import fedbandits as fb


@fb.claim(experiment="rivals", criterion="The paired difference is at most 0, at each threshold.")
def thompson_matches_fedlinucb(runs):
    """With both tuned, Thompson sampling has no more regret than FedLinUCB."""
    parts = []
    for _, same in runs.groupby("threshold"):
        regret = same.pivot_table(index="seed", columns="algorithm", values="regret")
        parts.append((same, fb.mean_interval(regret["Thompson"] - regret["fedlinucb"])))
    return fb.judged("Thompson's regret minus FedLinUCB's is", parts, most=0)
