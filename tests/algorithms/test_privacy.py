"""Private uploads: the noise's size, what can depend on a reward, and an eavesdropper."""

import copy
import pickle
import runpy
from math import sqrt

import literal
import numpy as np
import pytest
from algorithms.test_batched import batched
from commands import ROOT
from federation.carrying import federation_for
from scipy import integrate, stats

import fedbandits as fb
from fedbandits.federation.gram.privacy import noise_scale

TAU = {0.1: 65.2297, 1: 7.9139, 3: 2.9499, 10: 1.0604}  # at a delta of 1e-5
EAVESDROPPER = str(ROOT / "examples/eavesdropper.py")


class Recorder(fb.Channel):
    def __init__(self, setting):
        super().__init__(setting)
        self.uploads = []

    def carry(self, message):
        if message.kind == "upload":
            self.uploads.append(message)
        return message


def problem_with(**more):
    sizes = {"horizon": 800, "clients": 4, "dim": 5, "arms": 6, "noise": 1}
    return fb.Problem.generate(**{"arrival": "round_robin", **sizes, **more})


@pytest.mark.parametrize(("epsilon", "tau"), TAU.items())
def test_the_noise_gives_exactly_the_stated_delta(epsilon, tau):
    assert noise_scale(epsilon, 1e-5) == pytest.approx(tau, abs=1e-4)
    shift = sqrt(4.5) / noise_scale(epsilon, 1e-5)

    def excess(y):
        return max(stats.norm.pdf(y - shift) - np.exp(epsilon) * stats.norm.pdf(y), 0)

    start = epsilon / shift + shift / 2  # where the excess begins
    assert integrate.quad(excess, start, start + 20)[0] == pytest.approx(1e-5, rel=1e-4)


def test_no_two_pulls_are_further_apart_than_the_sensitivity():
    angle = np.linspace(0, np.pi, 3001)
    x, y = np.array([1, 0]), np.stack([np.cos(angle), np.sin(angle)], axis=1)
    in_A = ((np.outer(x, x) - y[:, :, None] * y[:, None]) ** 2).sum(axis=(1, 2))
    in_b = ((x + y) ** 2).sum(axis=1)  # rewards of 1 and -1
    assert (in_A + in_b).max() == pytest.approx(4.5, abs=1e-5)


@pytest.mark.parametrize(("rule", "reading"), [("ucb", literal.UCB), ("s_lucb", literal.SLUCB)])
def test_given_its_uploads_it_takes_the_literal_decisions_and_the_rest_is_noise(rule, reading):
    problem, d = problem_with(), 5
    options = {"rule": rule, "batches": 40, "schedule": "even", "privacy_epsilon": 10}
    run = fb.simulate(problem, "batched_linucb", channel=Recorder, record_pulls=True, **options)
    uploads, in_A, in_b = run.channel.uploads, [], []

    class Private(batched(200, 40, "even")):
        def sync(self, s, clients):
            draws = self.messages // 2 + self.M
            for upload in uploads[draws - self.M : draws]:
                in_A.append(upload.A[s] - self.dA[upload.sender, s])
                in_b.append(upload.b[s] - self.db[upload.sender, s])
            eigenvalues, axes = np.linalg.eigh(sum(upload.A[s] for upload in uploads[:draws]))
            raised = np.maximum(eigenvalues, 0) + 1 + noise_scale(10, 1e-5) * sqrt(2 * d * draws)
            self.A[:, s] = axes * raised @ axes.T
            self.b[:, s] = sum(upload.b[s] for upload in uploads[:draws])
            self.dA[:, s] = self.db[:, s] = 0

    clipped = (
        (client, contexts, np.clip(rewards, -1, 1), *rest)
        for client, contexts, rewards, *rest in literal.pulls_of(problem)
    )
    expected = literal.play((reading, Private), clipped, 800, 4, d, 6, threshold=0, noise_scale=1)
    np.testing.assert_array_equal(run.pulls[["arm", "layer"]], expected[:, :2])
    assert {upload.pulls for upload in uploads} == {(1,) * len(uploads[0].layers)}
    in_A, above = np.array(in_A), np.triu_indices(d, 1)
    np.testing.assert_allclose(in_A, in_A.transpose(0, 2, 1), atol=1e-12)
    for noise in (in_b, np.diagonal(in_A, axis1=1, axis2=2), sqrt(2) * in_A[:, *above]):
        assert stats.kstest(np.ravel(noise) / TAU[10], "norm").pvalue > 1e-3
        assert np.std(noise) == pytest.approx(TAU[10], rel=0.08)


@pytest.mark.parametrize("rule", ["ucb", "s_lucb"])
def test_neither_a_decision_nor_a_message_s_timing_depends_on_an_unsent_reward(rule):
    rng = np.random.default_rng(0)
    contexts = rng.uniform(-0.5, 0.5, (400, 4, 3))
    rewards = contexts[:, :, 0]
    changed = rewards.copy()
    changed[200:300] *= -1  # the third of four batches

    def played(rewards):
        problem = fb.Problem.from_arrays(contexts, rewards, np.arange(400) % 2)
        options = {"batches": 4, "schedule": "even", "privacy_epsilon": 100, "noise_scale": 0.1}
        run = fb.simulate(
            problem, "batched_linucb", rule=rule, channel=Recorder, record_pulls=True, **options
        )
        return run.pulls, [upload.header for upload in run.channel.uploads]

    (first, first_headers), (second, second_headers) = played(rewards), played(changed)
    np.testing.assert_array_equal(first[["arm", "layer"]][:300], second[["arm", "layer"]][:300])
    np.testing.assert_array_equal(first[["messages", "scalars"]], second[["messages", "scalars"]])
    assert first_headers == second_headers
    assert not first[["arm", "layer"]].equals(second[["arm", "layer"]])


def test_an_eavesdropper_recovers_ordinary_pulls_and_no_private_one():
    example = runpy.run_path(EAVESDROPPER)
    given_away = example["given_away"]

    class Both(Recorder, example["Eavesdropper"]):
        def carry(self, message):
            return example["Eavesdropper"].carry(self, super().carry(message))

    problem = problem_with(horizon=200, noise=0.1)
    options = {"channel": Both, "record_pulls": True}
    each_round = {"batches": 50, "schedule": "even"}
    ordinary = fb.simulate(problem, "batched_linucb", **options, **each_round)
    assert given_away(ordinary) == 49 / 50  # the last round is never sent
    private = fb.simulate(problem, "batched_linucb", privacy_epsilon=1, **options, **each_round)
    assert given_away(private) == 0
    (block,) = problem.blocks(200)

    def cosines(run):
        """Between each guessed context and the true one."""
        pulled = block.contexts.reshape(200, 6, 5)[np.arange(200), run.pulls["arm"]]
        guessed = np.array([x / np.linalg.norm(x) for _, x, _ in run.channel.guesses])
        sent = [upload.A[0].diagonal().max() > 0 for upload in run.channel.uploads]
        return np.abs((guessed * pulled[:196][sent]).sum(axis=1))

    np.testing.assert_allclose(cosines(ordinary), 1)
    # A blind guess in five dimensions has 3/8 on average.
    assert cosines(private).mean() == pytest.approx(3 / 8, abs=0.06)


def one_upload(server, client):
    (request,) = server.end_round()
    (upload,) = client.receive(request)
    return upload


def alone_with_a_server(epsilon):
    problem = problem_with(horizon=10, clients=1, dim=2, arms=1)
    options = {"batches": 10, "schedule": "even", "privacy_epsilon": epsilon}
    server, (client,) = federation_for(problem, "batched_linucb", **options)
    return server, client


def test_a_deployed_client_s_noise_does_not_come_from_the_seed_or_its_state():
    server, client = alone_with_a_server(1)
    restored = alone_with_a_server(1)[1]
    restored.load_state_dict(client.state_dict())
    twins = [client, copy.deepcopy(client), pickle.loads(pickle.dumps(client)), restored]
    noises = {one_upload(copy.deepcopy(server), twin).b.tobytes() for twin in twins}
    assert len(noises) == 4


@pytest.mark.parametrize("way", ["copy", "pickle", "state"])
def test_no_copy_of_a_client_releases_a_pull_again(way):
    server, client = alone_with_a_server(1e6)
    client.learn(1.0, context=[1, 0])
    client.choose([[0, 1]], decision="late")

    def restored(client):
        fresh = alone_with_a_server(1e6)[1]
        fresh.load_state_dict(client.state_dict())
        return fresh

    ways = {"copy": copy.copy, "pickle": lambda c: pickle.loads(pickle.dumps(c)), "state": restored}
    with pytest.warns(UserWarning, match="2 in all"):
        twin = ways[way](client)
    with pytest.raises(fb.InputError, match="not open"):
        twin.learn(1.0, decision="late")
    assert abs(one_upload(copy.deepcopy(server), twin).b[0, 0]) < 0.1
    assert one_upload(server, client).b[0, 0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("is_lost_once", [False, True])
def test_nothing_but_the_noisy_sums_tells_a_learnt_pull_from_a_forgotten_one(is_lost_once):
    def upload_after(clicks):
        server, client = alone_with_a_server(1)
        for is_click in clicks:
            client.choose([[1, 0]])
            client.learn(1.0) if is_click else client.forget()
        upload = one_upload(server, client)
        if is_lost_once:
            server.receive(*client.undelivered(upload))
            upload = one_upload(server, client)
        return upload.changed(A=0 * upload.A + 0, b=0 * upload.b + 0).to_bytes()

    assert len({upload_after(clicks) for clicks in ([], [0], [1], [1, 0, 1])}) == 1


def test_it_warns_when_most_rewards_are_clipped():
    server, client = alone_with_a_server(1e6)
    for _ in range(30):
        client.learn(4.5, context=[1, 0])
    with pytest.warns(UserWarning, match="clipped"):
        assert one_upload(server, client).b[0, 0] == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize(("environment", "loss"), [("fixed", 0), ("sphere", 0.5)])
def test_equal_pulls_each_count_as_given_away_and_a_resent_one_counts_once(environment, loss):
    given_away = runpy.run_path(EAVESDROPPER)["given_away"]
    problem = problem_with(environment=environment, noise=0)
    options = {"threshold": 0, "loss": loss, "channel": EAVESDROPPER, "record_pulls": True}
    share = given_away(fb.simulate(problem, "async_fedsuplinucb", **options))
    assert 0.2 < share < 1 if loss else share == 1


def test_a_lost_upload_keeps_its_noise_and_the_server_counts_both_draws():
    server, client = alone_with_a_server(1)
    lost = one_upload(server, client)
    lost = lost.changed(b=lost.b + 1e6)  # far beyond a fresh draw
    for passed in client.undelivered(lost):
        server.receive(passed)
    again = one_upload(server, client)
    np.testing.assert_allclose(again.b, 1e6, rtol=1e-3)
    (download,) = server.receive(again)
    least = max(np.linalg.eigvalsh(again.A[0])[0], 0) + 1 + TAU[1] * sqrt(2 * 2 * 2)
    assert np.linalg.eigvalsh(download.A[0])[0] == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "options", "reason"),
    [
        ("fedlinucb", {}, "by its timing"),
        ("batched_linucb", {"weights": "variance"}, "cannot go with weights"),
        ("batched_linucb", {"personal": True}, "personal"),
        ("batched_linucb", {"rule": str(ROOT / "examples/thompson.py")}, "built-in rule"),
    ],
)
def test_what_would_break_the_guarantee_is_refused(algorithm, options, reason):
    with pytest.raises(fb.InputError, match=reason):
        fb.simulate(problem_with(), algorithm, privacy_epsilon=1, **options)
