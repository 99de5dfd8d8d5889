"""A symmetric matrix costs a user what it costs a built-in protocol, and arrives whole."""

import pickle

import numpy as np
import pytest
from commands import fedbandits
from federation.carrying import federation_for
from federation.test_own_protocols import GOSSIP, OWN, PROBLEM, TINY, algorithm_with, sending

import fedbandits as fb
from fedbandits.conformance import matrices_sent_whole

GRAM = np.array([[2.0, 1, 0], [1, 3, -1], [0, -1, 4]])


def sent(value):
    """The server, and a message to it that holds `A=value` and one more number."""
    server, clients = federation_for(TINY, algorithm_with(sending("note", A=value, n=1)))
    return server, *clients[0].learn(1, context=[1, 0])


@pytest.mark.parametrize("network", [{}, {"loss": 0.4}, {"loss": 0.4, "delay": 5}])
def test_the_example_pays_what_the_built_in_pays_for_each_message(network):
    for algorithm in (OWN, "fedlinucb"):
        totals = fb.simulate(PROBLEM, algorithm, threshold=0.2, **network).totals
        assert totals["messages"] > 20
        assert totals["bits"] == 64 * totals["scalars"] == 64 * totals["messages"] * (6 + 3)


@pytest.mark.parametrize(
    ("matrices", "scalars"),
    [
        (GRAM, 6),
        (GRAM.astype(int).tolist(), 6),
        (np.float32(GRAM), 6),
        (GRAM > 0, 6),
        (np.stack([GRAM, -GRAM]), 12),
        (np.zeros((0, 3, 3)), 0),
        ([[5.0]], 1),
    ],
)
def test_it_is_counted_by_its_upper_triangle_and_arrives_as_it_was(matrices, scalars):
    server, message = sent(fb.symmetric(matrices))
    by_bytes = fb.Message.from_bytes(message.to_bytes())
    for arrived in (message, by_bytes, message.changed(n=2), pickle.loads(pickle.dumps(message))):
        assert (arrived.scalars, arrived.bits) == (scalars + 1, 64 * (scalars + 1))
        np.testing.assert_array_equal(arrived["A"], np.array(matrices), strict=True)
        assert arrived["A"].flags.writeable
    assert server.receive(by_bytes) == []


def test_only_half_of_it_travels():
    whole, half = (len(sent(A)[1].to_bytes()) for A in (np.eye(40), fb.symmetric(np.eye(40))))
    assert whole - half == pytest.approx(8 * 40 * 39 / 2, abs=10)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_computed_inverse_is_accepted_and_arrives_alike_in_a_simulation_and_by_bytes(dtype):
    X = np.random.default_rng(0).normal(size=(30, 8))
    values, axes = np.linalg.eigh((X.T @ X).astype(dtype))
    inverse = axes / values @ axes.T
    assert (inverse != inverse.T).any()
    _, message = sent(fb.symmetric(inverse))
    np.testing.assert_array_equal(message["A"], fb.Message.from_bytes(message.to_bytes())["A"])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([[1, 2], [2.001, 1]], "not symmetric"),
        (np.stack([1e12 * np.eye(2), np.tri(2)]), "not symmetric"),
        (np.uint8([[0, 1], [2, 0]]), "not symmetric"),
        (np.ones((2, 3)), "square"),
        ([1, 2], "square"),
        (3, "square"),
        ([[np.nan]], "finite"),
        ("text", "array of numbers"),
    ],
)
def test_anything_else_is_refused(value, cause):
    with pytest.raises(fb.MessageError, match=cause):
        fb.symmetric(value)


def test_a_marked_matrix_cannot_change():
    gram = GRAM.copy()
    marked = fb.symmetric(gram)
    gram[0, 1] = 9
    with pytest.raises(ValueError, match="read-only"):
        marked.matrices[0, 1] = 9
    np.testing.assert_array_equal(sent(marked)[1]["A"], GRAM)


def test_a_change_that_spoils_the_symmetry_is_refused_and_not_cut_to_a_triangle():
    server, message = sent(fb.symmetric(GRAM))
    for call in (server.receive, fb.Message.to_bytes):
        with pytest.raises(fb.MessageError, match="not symmetric"):
            call(message.changed(A=np.tri(3)))


@pytest.mark.parametrize("mark", [fb.symmetric, np.array])
def test_a_channel_may_change_it_and_the_count_stays(mark):
    heard = []
    server = {"on_note": lambda self, message: heard.append(message["A"])}
    algorithm = algorithm_with(sending("note", A=fb.symmetric(GRAM)), server)

    def channel(change):
        carry = {"carry": lambda self, message: message.changed(A=change(message["A"]))}
        return type("Changing", (fb.Channel,), carry)

    run = fb.simulate(TINY, algorithm, channel=channel(lambda A: mark(2 * A)))
    assert (run.totals["scalars"], run.totals["bits"]) == (4 * 6, 4 * 6 * 64)
    np.testing.assert_array_equal(heard, [2 * GRAM] * 4)
    with pytest.raises(fb.PluginError, match="not symmetric"):
        fb.simulate(TINY, algorithm, channel=channel(np.triu))


def test_the_check_notes_only_what_is_always_symmetric_and_could_be_halved():
    def update(self, arm, x, reward):
        sometimes = np.outer(x, x) if reward > 0 else np.tri(len(x))
        arrays = {"whole": np.outer(x, x), "marked": fb.symmetric(GRAM), "sometimes": sometimes}
        self.send("note", **arrays, x=x, reward=reward, single=np.ones((3, 1, 1)))

    (note,) = matrices_sent_whole(algorithm_with({"update": update}))
    assert note.startswith("whole in each note is symmetric")
    for algorithm in (OWN, GOSSIP, "fedlinucb", "linucb", "phased_elimination"):
        assert matrices_sent_whole(algorithm) == []


def test_the_check_notes_a_matrix_that_is_resent_without_its_mark():
    resend = {"on_lost": lambda self, message: self.send("note", **message.arrays)}
    algorithm = algorithm_with(sending("note", A=fb.symmetric(GRAM)) | resend)
    assert len(matrices_sent_whole(algorithm)) == 1


@pytest.mark.slow
def test_the_command_prints_the_note_and_still_passes(tmp_path):
    with open(GOSSIP) as example:
        (tmp_path / "whole.py").write_text(example.read().replace("fb.symmetric", "np.array"))
    assert (
        "note    A in each news is symmetric" in fedbandits("check", tmp_path / "whole.py").stdout
    )
