"""A worker process: reads one job a line on standard input, and answers with one line."""

import contextlib
import fcntl
import json
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from fedbandits.errors import FedbanditsError, InputError, one_line
from fedbandits.pipeline import steps
from fedbandits.pipeline.answer import Answer


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _die_with_workflow(int(sys.argv[1]))
    # Private copies, so that a plugin's print() or input() cannot reach the conversation.
    questions, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in questions:
        print(json.dumps(_attempt(*json.loads(line))), file=answers, flush=True)
    os._exit(0)  # a plugin's threads must not keep it


def _die_with_workflow(lifeline: int) -> None:
    """The kernel sends SIGIO when the pipe closes, which ends even code that is stuck in C."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        os.read(lifeline, 1)
        os._exit(0)  # it had closed already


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
        message = str(error) if isinstance(error, FedbanditsError) else f"{step}: {one_line(error)}"
        with contextlib.suppress(OSError):  # the disk may be full
            traceback.print_exc()
            print(f"{steps.CAUSE}{message}", flush=True)
        return "refused" if isinstance(error, InputError) else "failed", message
    return "done", answer


if __name__ == "__main__":
    main()
