"""`fb.steps` shows the run that `fb.simulate` plays."""

import gc
import tracemalloc
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from commands import ROOT

import fedbandits as fb
from fedbandits.registry import catalog

EXAMPLES = ROOT / "examples"
SIZE = {"horizon": 240, "clients": 4, "dim": 3, "arms": 5, "noise": 0.1}
COUNTS = ["exchanges", "messages", "scalars", "bits"]


class Counting(fb.Algorithm):
    def choose(self, client, contexts):
        return int(np.argmax(contexts[:, 0]))

    def update(self, client, context, reward):
        self.ledger.send(2, bits=7)


class Greedy(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        return int(np.argmax((contexts @ statistics.theta).round(9)))


def finished(generator):
    """All the steps, and the run that the generator returns."""
    seen = []
    while True:
        try:
            seen.append(next(generator))
        except StopIteration as stop:
            return seen, stop.value


def checked_steps(problem, algorithm, **options):
    """The steps, once each has been compared with the pull that `simulate` records."""
    run = fb.simulate(problem, algorithm, record_pulls=True, **options)
    seen, returned = finished(fb.steps(problem, algorithm, **options))
    assert [step.pull for step in seen] == list(range(run.totals["pulls"]))
    for name in ("client", "arm", "layer"):
        assert [getattr(step, name) for step in seen] == run.pulls[name].tolist()
    for name in ("reward", "regret"):
        np.testing.assert_array_equal(np.cumsum([getattr(s, name) for s in seen]), run.pulls[name])
    np.testing.assert_array_equal([step.sent for step in seen], run.pulls[COUNTS])
    np.testing.assert_equal(returned.totals, run.totals)
    if seen[0].clients is not None:
        listed = np.cumsum([len(step.messages) for step in seen])
        assert listed.tolist() == run.pulls["messages"].tolist()
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", catalog.ALGORITHMS)
def test_every_built_in_takes_the_decisions_of_simulate(algorithm):
    environment = "fixed" if algorithm == "phased_elimination" else "sphere"
    problem = fb.Problem.generate(environment, "round_robin", **SIZE)
    seen = checked_steps(problem, algorithm, block_size=100)
    assert (seen[0].clients is None) == (algorithm in ("linucb", "suplinucb"))


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (Counting, {}),
        (Greedy, {}),
        (Greedy, {"protocol": "centralised"}),
        (EXAMPLES / "thompson.py", {"seed": 3}),
        (EXAMPLES / "gossip.py", {"loss": 0.2}),
        (EXAMPLES / "fedlinucb.py", {"loss": 0.3, "delay": 2}),
        ("fedlinucb", {"channel": EXAMPLES / "quantiser.py", "weights": "variance"}),
    ],
)
def test_users_classes_and_networks_take_the_decisions_of_simulate(algorithm, options):
    checked_steps(fb.Problem.generate(arrival="round_robin", **SIZE), algorithm, **options)


def test_an_environment_that_reacts_hears_of_each_pull():
    checked_steps(fb.Problem.generate(str(EXAMPLES / "watcher.py"), **SIZE), "fedlinucb")


@pytest.mark.parametrize("algorithm", ["fedlinucb", Greedy])
def test_a_table_keeps_its_arms_and_its_units(algorithm):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"event": np.repeat(range(80), 3), "client": np.repeat([0, 1] * 40, 3)})
    table["x"] = rng.integers(2, size=240) / 2  # so that arms tie
    table["y"] = 0.5
    table["reward"] = 1000 * table["x"] + 100 * rng.random(240)
    problem = fb.Problem.from_table(table)
    assert problem.size.reward_unit != 1
    seen = checked_steps(problem, algorithm, noise_scale=30)
    paid = table["reward"].to_numpy().reshape(80, 3)
    np.testing.assert_allclose([s.reward for s in seen], [paid[s.pull, s.arm] for s in seen])
    np.testing.assert_allclose([step.means for step in seen], paid)


def test_rows_of_a_log_that_do_not_count_are_no_steps():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"x": rng.random(600), "arm": rng.integers(3, size=600)})
    log["reward"] = rng.random(600)
    seen = checked_steps(fb.Problem.from_log(log, clients=3), "fedlinucb", noise_scale=0.3)
    assert 100 < len(seen) < 300
    assert all(np.isnan(step.regret) for step in seen)


def test_a_client_decides_from_the_uploads_that_arrived():
    problem = fb.Problem.generate(**SIZE)
    A, b, lost = np.eye(3), np.zeros(3), 0
    for step in fb.steps(problem, "fedlinucb", loss=0.4):
        for message, arrived in step.messages:
            lost += not arrived
            if arrived and message.to is None:
                A, b = A + message.A[0], b + message.b[0]
            elif arrived:
                np.testing.assert_allclose(step.clients[message.to].theta, np.linalg.solve(A, b))
    assert lost > 10


def test_writing_to_a_step_changes_no_run():
    problem = fb.Problem.generate("fixed", **SIZE)
    expected = list(fb.steps(problem, "fedlinucb"))
    for step, unspoilt in zip(fb.steps(problem, "fedlinucb"), expected, strict=True):
        assert step == unspoilt
        step.contexts[:] = step.means[:] = 0
        assert step != unspoilt


@pytest.mark.parametrize(
    "options", [{"treshold": 1}, {"ridge": -1}, {"block_size": 0}, {"protocol": "synchronous"}]
)
def test_bad_arguments_are_refused_at_the_call(options):
    with pytest.raises(fb.InputError):
        fb.steps(fb.Problem.generate(**SIZE), "fedlinucb", **options)


@pytest.mark.slow
def test_steps_that_have_passed_are_not_kept():
    problem = fb.Problem.generate(**SIZE | {"horizon": 1_000_000})
    steps = fb.steps(problem, "fedlinucb", threshold=0, block_size=100)
    next(steps)
    tracemalloc.start()
    held = []
    for count in (300, 3000):
        assert sum(1 for _ in islice(steps, count)) == count
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # Python's own caches fill a little. Keeping the messages alone would take megabytes.
    assert held[1] - held[0] < 100_000
