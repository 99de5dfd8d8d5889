"""A damaged, repeated or foreign message is refused, and changes nothing."""

from dataclasses import replace

import numpy as np
import pytest

import fedbandits as fb

SETTINGS = {"horizon": 100, "clients": 2, "dim": 2, "arms": 2, "noise_scale": 0.1, "threshold": 0}
CONTEXTS = [[0.6, 0], [0, 0.8]]


def with_an_upload(**changes):
    server, clients = fb.federate("fedlinucb", **SETTINGS | changes)
    assert clients[0].choose(CONTEXTS) == 1
    (upload,) = clients[0].learn(0.5)
    return server, clients, upload


def test_an_exchange_by_hand():
    server, clients, upload = with_an_upload()
    np.testing.assert_allclose(upload.A, [[[0, 0], [0, 0.64]]])
    assert (upload.to, upload.scalars, upload.bits) == (None, 5, 320)
    (download,) = server.receive(upload)
    assert clients[download.to].receive(download) == []
    assert server.theta == pytest.approx([0, 0.4 / 1.64])


def test_every_flipped_bit_and_every_cut_is_noticed():
    data = with_an_upload()[2].to_bytes()
    cut = [data[:length] for length in range(len(data))]
    whole = int.from_bytes(data)
    flipped = [(whole ^ 1 << bit).to_bytes(len(data)) for bit in range(8 * len(data))]
    for damaged in (*cut, *flipped, data + b"\0", "text", None):
        with pytest.raises(fb.MessageError):
            fb.Message.from_bytes(damaged)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: with_an_upload(threshold=0.01)[2], "other settings"),
        (lambda _: with_an_upload(federation="theirs")[2], "another name"),
        (lambda m: replace(m, to=1), "is for client 1"),
        (lambda m: replace(m, sender=2), "the message"),
        (lambda m: replace(m, kind="flag"), "takes no flag"),
        (lambda m: replace(m, layers=(1,)), "layers"),
        (lambda m: m.changed(b=m.b * np.nan), "finite"),
        (lambda m: m.changed(b=m.b[:, :1]), "shapes"),
        (lambda m: m.changed(A=-9 * m.A), "positive definite"),
        (lambda m: m.changed(A=[[[1, 1], [0, 1]]]), "symmetric"),
        (lambda m: m.changed(b=[[1e308, 0]]), "at most"),
        (lambda m: m.changed(bits=np.inf), "bits must be"),
        (lambda m: m.to_bytes(), "expected a Message"),
    ],
)
def test_a_bad_upload_leaves_room_for_the_good_one(spoil, cause):
    server, _, upload = with_an_upload()
    with pytest.raises(fb.MessageError, match=cause):
        server.receive(spoil(upload))
    assert server.receive(upload) == with_an_upload()[0].receive(upload)


def test_nothing_is_taken_twice_or_by_another_client():
    server, clients, upload = with_an_upload()
    (download,) = server.receive(upload)
    theta = server.theta
    clients[0].receive(download)
    for party, message in ((server, upload), (clients[0], download), (clients[1], download)):
        with pytest.raises(fb.MessageError):
            party.receive(message)
    np.testing.assert_array_equal(server.theta, theta)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda client: client.learn(1), "choose an arm first"),
        (lambda client: client.choose([[1, 1], [0, 0]]), "norms of at most 1"),
        (lambda client: client.choose([[1, 0, 0]]), "rows of 2 numbers"),
        (lambda client: client.learn(np.nan * client.choose(CONTEXTS)), "finite"),
    ],
)
def test_a_client_refuses_misuse(misuse, cause):
    with pytest.raises(fb.InputError, match=cause):
        misuse(fb.federate(**SETTINGS)[1][0])
