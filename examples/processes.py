"""Run each client in a process of its own, and kill one. The parties share nothing but bytes."""

import os
import signal
import tempfile
from multiprocessing import Pipe, Process
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np

import fedbandits as fb

CLIENTS, PULLS_EACH, THETA = 3, 500, np.array([0.6, -0.8, 0, 0])
SETTINGS = {"horizon": CLIENTS * PULLS_EACH, "clients": CLIENTS, "dim": 4, "arms": 5}
SETTINGS |= {"algorithm": "async_fedsuplinucb", "noise_scale": 0.1, "threshold": 1}


def be_client(index, pipe, checkpoint):
    def exchange(messages):
        for message in messages:
            pipe.send_bytes(message.to_bytes())
            client.receive(fb.Message.from_bytes(pipe.recv_bytes()))

    client = fb.federate(**SETTINGS)[1][index]
    has_restarted = checkpoint.exists()
    if has_restarted:
        client.load_state_dict(dict(np.load(checkpoint)))
        exchange(client.rejoin())
    rng = np.random.default_rng([index, client.pulls])
    while client.pulls < PULLS_EACH:
        if client.pulls % 50 == 0:
            np.savez(checkpoint.with_suffix(".new.npz"), **client.state_dict())
            checkpoint.with_suffix(".new.npz").replace(checkpoint)  # a kill must not leave half
        if index == 0 and client.pulls == 140 and not has_restarted:
            os.kill(os.getpid(), signal.SIGKILL)  # 40 pulls after its last checkpoint
        contexts = rng.uniform(-0.5, 0.5, (5, 4))
        arm = client.choose(contexts)
        exchange(client.learn(contexts[arm] @ THETA + 0.1 * rng.standard_normal()))
    pipe.send_bytes(b"")  # goodbye


def be_server(folder):
    def start(index):
        ours, theirs = Pipe()
        process = Process(target=be_client, args=(index, theirs, folder / f"{index}.npz"))
        process.start()
        theirs.close()
        return ours, (index, process)

    server = fb.federate(**SETTINGS)[0]
    working = dict(start(index) for index in range(CLIENTS))
    while working:
        for pipe in wait(list(working)):
            try:
                data = pipe.recv_bytes()
            except EOFError:
                index, process = working.pop(pipe)
                process.join()
                if process.exitcode != -signal.SIGKILL:
                    raise
                print(f"Client {index} was killed, and starts again from its last checkpoint.")
                working.update([start(index)])
                continue
            if data:
                (download,) = server.receive(fb.Message.from_bytes(data))
                pipe.send_bytes(download.to_bytes())
            else:
                working.pop(pipe)[1].join()
    return server


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        server = be_server(Path(name))
    print(f"After {server.ledger.messages // 2} exchanges, theta is about {server.theta.round(2)}")
