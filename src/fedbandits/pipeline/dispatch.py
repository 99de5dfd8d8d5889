"""Hand each job to a worker process that stays alive for the next one.

Importing NumPy and numba and loading the compiled loop takes longer than a typical job. Rules run
in Snakemake's threads and wait here, so there are never more workers than running jobs.
"""

import atexit
import json
import os
import queue
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from fedbandits.errors import FedbanditsError

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
_idle: "queue.LifoQueue[subprocess.Popen[str]]" = queue.LifoQueue()


class Answer(NamedTuple):
    notices: Sequence[str] = ()  # for the user, who is shown each once
    files: Sequence[str] = ()  # read or written, beyond the rule's inputs and outputs


class StepError(FedbanditsError):
    def __init__(self, message: str, is_bad_input: bool = False) -> None:
        super().__init__(message)
        self.is_bad_input = is_bad_input


# For the closing message.
failures: list[StepError] = []


def run(step: str, log: str, arguments: dict[str, Any]) -> Answer:
    """Call a function of `steps.py` in a worker, with its output going to the file `log`."""
    worker = _take()
    assert worker.stdin is not None
    assert worker.stdout is not None
    try:
        print(json.dumps([step, log, arguments]), file=worker.stdin, flush=True)
        answer = worker.stdout.readline()
    except BrokenPipeError:
        answer = ""
    if answer:
        _idle.put(worker)
        outcome, text = json.loads(answer)
    elif worker.wait() == -signal.SIGINT:
        outcome, text = "failed", "interrupted"
    else:
        outcome, text = "failed", f"{step}: the worker ended with status {worker.wait()}"
    if outcome != "done":
        failures.append(StepError(f"{text}\nThe job's log is {log}", outcome == "refused"))
        raise failures[-1]
    return Answer(*text)


def _take() -> "subprocess.Popen[str]":
    try:
        while (worker := _idle.get_nowait()).poll() is not None:
            pass
    except queue.Empty:
        return subprocess.Popen(
            # -P: a user's random.py in the current folder must not hide the library's.
            [sys.executable, "-P", "-m", "fedbandits.pipeline.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        )
    return worker


@atexit.register
def _dismiss() -> None:
    while not _idle.empty():
        _idle.get().communicate()
