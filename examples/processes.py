"""Run each client in a process of its own. They and the server share nothing but bytes."""

from multiprocessing import Pipe, Process
from multiprocessing.connection import wait

import numpy as np

import fedbandits as fb

CLIENTS, PULLS_EACH, THETA = 3, 500, np.array([0.6, -0.8, 0, 0])
SETTINGS = {"horizon": CLIENTS * PULLS_EACH, "clients": CLIENTS, "dim": 4, "arms": 5}
SETTINGS |= {"algorithm": "async_fedsuplinucb", "noise_scale": 0.1, "threshold": 1}


def be_client(index, pipe):
    client, rng = fb.federate(**SETTINGS)[1][index], np.random.default_rng(index)
    for _ in range(PULLS_EACH):
        contexts = rng.uniform(-0.5, 0.5, (5, 4))
        arm = client.choose(contexts)
        for upload in client.learn(contexts[arm] @ THETA + 0.1 * rng.standard_normal()):
            pipe.send_bytes(upload.to_bytes())
            client.receive(fb.Message.from_bytes(pipe.recv_bytes()))
    pipe.send_bytes(b"")  # goodbye


def be_server(pipes):
    server, working = fb.federate(**SETTINGS)[0], list(pipes)
    while working:
        for pipe in wait(working):
            if data := pipe.recv_bytes():
                for download in server.receive(fb.Message.from_bytes(data)):
                    pipes[download.to].send_bytes(download.to_bytes())
            else:
                working.remove(pipe)
    return server


if __name__ == "__main__":
    ends = [Pipe() for _ in range(CLIENTS)]
    for index, (_, theirs) in enumerate(ends):
        Process(target=be_client, args=(index, theirs)).start()
        theirs.close()
    server = be_server([ours for ours, _ in ends])
    print(f"After {server.ledger.messages // 2} exchanges, theta is about {server.theta.round(2)}")
