"""A user writes one part, and the rest stays built in."""

import literal
import numpy as np
import pandas as pd
import pytest
from commands import ROOT, SMALL, small_study
from studies import tables_of

import fedbandits as fb
from fedbandits import conformance

PERIODIC, QUANTISER, WATCHER = (
    str(ROOT / f"examples/{name}.py") for name in ("periodic", "quantiser", "watcher")
)
PROBLEM = fb.Problem.generate(arrival="round_robin", **SMALL)


def pulls(algorithm, problem=PROBLEM, **options):
    return fb.simulate(problem, algorithm, record_pulls=True, **options).pulls


@pytest.mark.slow
@pytest.mark.parametrize("example", [PERIODIC, QUANTISER, WATCHER])
def test_an_example_conforms(example):
    kind = {PERIODIC: "trigger", QUANTISER: "channel"}.get(example)
    checks = (
        conformance.check_part(kind, example) if kind else conformance.check_environment(example)
    )
    assert {fault for _, fault in checks} == {None}


def test_a_periodic_trigger_fires_when_it_says():
    found = pulls("fedlinucb", trigger=PERIODIC, every=20)
    fired = found[found["exchanges"].diff() > 0]
    assert fired.index.tolist() == [60 * n + c for n in range(1, 11) for c in (-3, -2, -1)]


@pytest.mark.parametrize(
    ("algorithm", "test"),
    [
        ("async_fedsuplinucb", lambda state: state.gain > np.log(1.5) + 1e-9),
        ("sync_fedsuplinucb", lambda state: state.rounds_since_sync * state.gain > 0.5),
    ],
)
def test_the_determinant_test_as_a_users_trigger_keeps_the_run_and_its_audit(algorithm, test):
    class Determinant(fb.Trigger):
        def fires(self, state):
            return test(state)

    own = fb.simulate(PROBLEM, algorithm, trigger=Determinant, record_pulls=True)
    built_in = fb.simulate(PROBLEM, algorithm, threshold=0.5, record_pulls=True)
    pd.testing.assert_frame_equal(own.pulls, built_in.pulls)
    assert own.audit == pytest.approx(built_in.audit)


class Layers(fb.LayeredRule):
    """The literal reading of Algorithm 2, with robust weights, as a user's rule."""

    def __init__(self, setting):
        sizes = setting.horizon, setting.clients, setting.dim, setting.arms
        self.rule = literal.SLUCB(*sizes, 0.1, weights="robust", corruption_bound=3, weight_cap=0.3)
        self.layers = self.rule.layers

    def choose(self, contexts, statistics):
        return self.rule.choose(*zip(*((s.gram, s.b) for s in statistics), strict=True), contexts)

    def weight(self, context, statistics, noise_level):
        return self.rule.weight(statistics.gram, context, 0, noise_level)


@pytest.mark.slow
@pytest.mark.parametrize("network", [{}, {"delay": 5}])
@pytest.mark.parametrize("protocol", ["asynchronous", "synchronous", "push", "none"])
def test_a_users_layers_and_weights_under_every_protocol(protocol, network):
    options = {"protocol": protocol, **network} | ({} if protocol == "none" else {"threshold": 0.5})
    weights = {"weights": "robust", "corruption_bound": 3, "weight_cap": 0.3}
    pd.testing.assert_frame_equal(
        pulls("async_fedsuplinucb", rule=Layers, **options),
        pulls("async_fedsuplinucb", **options, **weights),
    )


def test_the_quantiser_saves_bits_and_tends_to_the_plain_run():
    plain, fine, coarse = (
        fb.simulate(PROBLEM, "fedlinucb", threshold=1, **options)
        for options in ({}, *({"channel": QUANTISER, "precision": bits} for bits in (40, 2)))
    )
    assert fine.theta == pytest.approx(plain.theta, abs=1e-8)
    assert np.abs(coarse.theta - plain.theta).max() > 1e-3
    assert coarse.totals["bits"] == coarse.totals["exchanges"] * (2 * 9 + 128 + 64 * 9)


def test_an_environment_hears_of_each_pull_before_the_next():
    class Spiteful(fb.Environment):
        """Whichever arm was pulled last is now the bad one."""

        last = 0

        def theta(self, rng):
            return np.array([1.0])

        def contexts(self, pulls, clients):
            return np.where(np.arange(2) == self.last, -1.0, 1.0).reshape(1, 2, 1)

        def observe(self, client, arm, reward):
            self.last = arm

    problem = fb.Problem.generate(Spiteful, horizon=50, clients=2, dim=1, arms=2, noise=0)
    assert pulls("linucb", problem)["arm"][4:].diff().dropna().abs().eq(1).all()


def test_an_environment_may_differ_by_client_and_corrupt_its_rewards():
    class Opposed(fb.Environment):
        def theta(self, rng):
            return np.array([[1.0], [-1.0]])

        def contexts(self, pulls, clients):
            return np.tile([[0.5], [-0.25]], (len(pulls), 1, 1))

        def pull_rewards(self, pulls, clients, means, noise):
            return means + 1

    problem = fb.Problem.generate(Opposed, "round_robin", 40, 2, 1, 2, 0.1)
    found = pulls("random", problem)
    means = np.where(found["arm"] == 0, 0.5, -0.25) * (1 - 2 * found["client"])
    assert found["reward"].iloc[-1] == pytest.approx(means.sum() + 40)
    assert found["regret"].iloc[-1] == pytest.approx(20 * (0.5 + 0.25) - means.sum())


@pytest.mark.parametrize(
    ("kind", "method", "answer", "cause"),
    [
        ("trigger", "fires", lambda state: "yes", "must return True or False"),
        ("channel", "carry", lambda message: 3, "must return a Message or None"),
        ("channel", "carry", lambda m: m.changed(A=-9 * m.A), "not positive definite"),
    ],
)
def test_a_faulty_part_is_stopped_at_its_pull(kind, method, answer, cause):
    part = type("Faulty", (getattr(fb, kind.title()),), {method: staticmethod(answer)})
    with pytest.raises(fb.PluginError, match=f"at pull 0: .*{cause}"):
        fb.simulate(PROBLEM, "fedlinucb", **{kind: part})


def test_parts_sweep_in_a_study_and_bits_tell_them_apart(here):
    sweeps = [
        {"channel": ["default", QUANTISER], "parameters": {"precision": [4, 16]}},
        {"trigger": PERIODIC, "parameters": {"every": 7}},
        {"environment": WATCHER, "loss": 0.5},
    ]
    tables = tables_of(small_study({"sweeps": sweeps}, seeds=1))
    runs = tables.runs.set_index(["task", "method"])
    assert len(runs) == 5
    assert runs["confidence_held"].notna().all()
    share = (runs["bits"] / runs["scalars"] / 64).sort_values().round(2).tolist()
    assert share == [0.64, 0.74, 1, 1, 1]
    assert (
        "in 1 of 1 runs"
        in tables.table("claims").set_index("claim")["measured"]["async-comm-bound"]
    )


def test_a_plugins_own_bits_keep_their_column(here):
    (here / "mine.py").write_text(
        "import fedbandits as fb\n"
        "class Mine(fb.Algorithm):\n"
        "    def __init__(self, setting, bits=8): super().__init__(setting); self.bits = bits\n"
        "    def choose(self, client, contexts): return 0\n"
        "    def update(self, client, context, reward): self.ledger.send(3, bits=3 * self.bits)\n"
    )
    study = small_study({"algorithm": "mine.py", "parameters": {"bits": [2, 8]}}, seeds=1)
    runs = tables_of(study).table("runs").sort_values("bits")
    assert runs[["bits", "bits_sent"]].to_numpy().tolist() == [[2, 3600], [8, 14400]]
