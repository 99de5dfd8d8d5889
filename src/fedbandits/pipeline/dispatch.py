"""Hand each job to a worker process that stays alive for the next one.

Importing NumPy and numba and loading the compiled loop takes longer than a typical job. Rules run
in Snakemake's threads and wait here. A worker serves one trade: the built-ins, the analysis, or one
set of plugins, so that no user's code can touch another's runs.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from fedbandits.errors import FedbanditsError
from fedbandits.pipeline.answer import Answer

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
_MOST_IDLE = 6


class StepError(FedbanditsError):
    def __init__(self, message: str, is_bad_input: bool = False) -> None:
        super().__init__(message)
        self.is_bad_input = is_bad_input


class _Worker:
    def __init__(self, trade: str) -> None:
        # It dies when this pipe closes: see `worker.py`.
        theirs, self.lifeline = os.pipe()
        self.trade = trade
        self.process = subprocess.Popen(
            # -P: a user's random.py in the current folder must not hide the library's.
            [sys.executable, "-P", "-m", "fedbandits.pipeline.worker", str(theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[theirs],
            text=True,
            env=os.environ | {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        )
        os.close(theirs)

    def ask(self, question: Any) -> str:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        try:
            print(json.dumps(question), file=self.process.stdin, flush=True)
        except BrokenPipeError:
            return ""
        return str(self.process.stdout.readline())

    def dismiss(self) -> None:
        self.process.communicate()
        os.close(self.lifeline)


failures: list[StepError] = []  # for the closing message
_idle: list[_Worker] = []
_busy: set[_Worker] = set()
_lock = threading.Lock()


def run(step: str, log: str, arguments: dict[str, Any], trade: str) -> Answer:
    """Call a function of `steps.py` in a worker, with its output going to the file `log`."""
    worker = _take(trade)
    answer = worker.ask([step, log, arguments])
    _busy.discard(worker)
    outcome, said = json.loads(answer) if answer else ("failed", _death_of(worker, step, log))
    if outcome == "done":
        _rest(worker)
        return Answer(*said)
    worker.dismiss()  # a failure may have left it in any state
    failures.append(StepError(f"{said}\nThe job's log is {log}", outcome == "refused"))
    raise failures[-1]


def _death_of(worker: _Worker, step: str, log: str) -> str:
    status = worker.process.wait()
    if status in (-signal.SIGINT, -signal.SIGTERM):
        return "interrupted"
    name = Path(log).stem
    if status == -signal.SIGKILL:
        return f"{step} {name}: killed, most likely for lack of memory; try fewer cores at once"
    last = Path(log).read_text("utf-8", "replace").splitlines()[-1:] if Path(log).exists() else []
    ending = f"by {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
    return ": ".join([f"{step} {name}: its process ended {ending}", *filter(None, last)])


def _take(trade: str) -> _Worker:
    with _lock:
        fit = [each for each in _idle if each.trade == trade and each.process.poll() is None]
        if fit:
            _idle.remove(fit[-1])
    worker = fit[-1] if fit else _Worker(trade)
    _busy.add(worker)
    return worker


def _rest(worker: _Worker) -> None:
    with _lock:
        _idle.append(worker)
        spare = _idle.pop(0) if len(_idle) > max(_MOST_IDLE, os.cpu_count() or 0) else None
    if spare:
        spare.dismiss()


def interrupt() -> None:
    """End every running job, even one that is stuck outside Python."""
    for worker in list(_busy):
        worker.process.terminate()


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().dismiss()
