"""Hand each job to a worker process that stays alive for the next one.

Importing NumPy and numba and loading the compiled loop takes longer than a typical job. Rules run
in Snakemake's threads and wait here. Workers are pooled by a key: one pool serves the built-ins,
one the analysis, and one each set of plugins, so that no user's code can touch another's runs.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

from fedbandits.errors import FedbanditsError
from fedbandits.pipeline.steps import Failure, Request, StepResult

_THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
_MOST_IDLE = 6
# Kills the process $0 if its standard input closes without a line, as it does when the workflow
# dies. A worker cannot watch for that itself, since a plugin may be stuck outside Python.
_WATCHDOG = 'read -r line || kill -9 "$0"'


class StepError(FedbanditsError):
    """A step failed, or its worker died."""

    def __init__(self, message: str, is_bad_input: bool = False) -> None:
        super().__init__(message)
        self.is_bad_input = is_bad_input


class _Worker:
    """A process that runs steps one at a time, and is killed if the workflow dies."""

    def __init__(self, pool: tuple[str, ...]) -> None:
        """Start a worker process, and a watchdog that kills it if the workflow dies.

        `pool` labels the group of steps that may share this worker. Numerical libraries get one
        thread each, since several workers run at once.
        """
        self.pool = pool
        self.process = subprocess.Popen(
            # -P: a user's random.py in the current folder must not hide the library's.
            [sys.executable, "-P", "-m", "fedbandits.pipeline.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {f"{library}_NUM_THREADS": "1" for library in _THREADED_LIBRARIES},
        )
        self.watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def ask(self, request: Request) -> StepResult | Failure | None:
        """Have the worker run the step. The result is None if the worker has died."""
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply: StepResult | Failure = pickle.load(self.process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            return None
        return reply

    def close(self) -> None:
        """Let the worker process exit, and then stop the watchdog that would kill it on a crash."""
        self.process.communicate()
        self.watchdog.communicate(b"\n")


failures: list[StepError] = []  # for the closing message
_idle: list[_Worker] = []
_busy: set[_Worker] = set()
_lock = threading.Lock()


def run(request: Request) -> StepResult:
    """Run a step in a worker, and wait for its result. Raises `StepError` if it fails."""
    pool = request.step.pool
    worker = _idle_worker(pool) or _Worker(pool)
    _busy.add(worker)
    reply = worker.ask(request)
    _busy.discard(worker)
    if isinstance(reply, StepResult):
        _return_to_pool(worker)
        return reply
    reply = reply or Failure(_cause_of_death(worker, request))
    worker.close()  # a failure may have left it in any state
    failure = StepError(f"{reply.message}\nThe job's log is {request.log}", reply.is_bad_input)
    failures.append(failure)
    raise failure


def _cause_of_death(worker: _Worker, request: Request) -> str:
    """A message that says why the worker died during this request."""
    log = Path(request.log)
    status = worker.process.wait()
    if status in (-signal.SIGINT, -signal.SIGTERM):
        return "interrupted"
    job = f"{request.step.name} {log.stem}"
    if status == -signal.SIGKILL:
        return f"{job}: killed, most likely for lack of memory; try fewer cores at once"
    ending = f"by {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
    lines = log.read_text("utf-8", "replace").splitlines() if log.exists() else []
    last_line = f": {lines[-1]}" if lines and lines[-1] else ""
    return f"{job}: its process ended {ending}{last_line}"


def _idle_worker(pool: tuple[str, ...]) -> _Worker | None:
    """Take the most recently used idle worker that is still alive, or None if there is none.

    Only a worker with the same `pool` will do: that label keeps different plugins apart.
    """
    with _lock:
        for worker in [idle for idle in reversed(_idle) if idle.pool == pool]:
            _idle.remove(worker)
            if worker.process.poll() is None:
                return worker
            worker.close()
    return None


def _return_to_pool(worker: _Worker) -> None:
    """Mark the worker as idle. If too many are, close the one that has been idle longest."""
    with _lock:
        _idle.append(worker)
        if len(_idle) <= max(_MOST_IDLE, os.cpu_count() or 0):
            return
        longest_idle = _idle.pop(0)
    longest_idle.close()


@cache
def end_jobs_on_signals() -> None:
    """End every running job on SIGINT or SIGTERM, where Snakemake would wait for them.

    Python writes each signal's number to the wake-up pipe, whichever handler Snakemake installs.
    """
    if threading.current_thread() is not threading.main_thread():
        return  # the signals belong to the program that started Snakemake
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    threading.Thread(target=_watch_for_signals, args=[signals], daemon=True).start()


def _watch_for_signals(signals: int) -> None:
    """Read signal numbers from a pipe, and end the busy workers on SIGINT or SIGTERM."""
    while True:
        (number,) = os.read(signals, 1)
        if number in (signal.SIGINT, signal.SIGTERM):
            for worker in list(_busy):
                worker.process.terminate()


@atexit.register
def _close_idle_workers() -> None:
    while _idle:
        _idle.pop().close()
