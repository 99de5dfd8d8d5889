"""A worker process: reads one job a line on standard input, and answers with one line."""

import contextlib
import json
import os
import queue
import signal
import threading
import traceback
from pathlib import Path
from typing import Any, TextIO

from fedbandits.errors import FedbanditsError, InputError
from fedbandits.pipeline import steps
from fedbandits.pipeline.dispatch import Answer


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Private copies, so that a plugin's print() or input() cannot reach the conversation.
    questions, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    jobs: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions, jobs), daemon=True).start()
    while True:
        print(json.dumps(_attempt(*json.loads(jobs.get()))), file=answers, flush=True)


def _listen(questions: TextIO, jobs: "queue.SimpleQueue[str]") -> None:
    for line in questions:
        jobs.put(line)
    os._exit(0)  # the workflow has ended, or was killed: do not outlive it


def _attempt(step: str, log: str, arguments: dict[str, Any]) -> tuple[str, Answer | str]:
    """`done` with the answer, or `refused` or `failed` with the cause."""
    try:
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        with open(log, "w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        answer = getattr(steps, step)(**arguments) or Answer()
        print(*answer.notices, sep="\n", flush=True)
    except (Exception, SystemExit) as error:
        with contextlib.suppress(OSError):  # the disk may be full
            traceback.print_exc()
        message = str(error) if isinstance(error, FedbanditsError) else f"{step}: {error!r:.2000}"
        if isinstance(error, OSError):
            message = f"{step}: {error}"
        return "refused" if isinstance(error, InputError) else "failed", message
    return "done", answer


if __name__ == "__main__":
    main()
