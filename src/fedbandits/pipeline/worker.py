"""A worker process: reads one job a line on standard input, and answers with one line."""

import contextlib
import json
import os
import signal
import traceback
from pathlib import Path
from typing import Any

from fedbandits.errors import FedbanditsError, InputError, one_line
from fedbandits.pipeline import steps
from fedbandits.pipeline.step_result import StepResult


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Private copies of the pipes, which a plugin's print() or input() cannot reach.
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in requests:
        step, log, arguments = json.loads(line)
        print(json.dumps(_attempt(step, log, arguments)), file=replies, flush=True)
    os._exit(0)  # without waiting for any threads that a plugin has started


def _attempt(step: str, log: str, arguments: dict[str, Any]) -> tuple[str, StepResult | str]:
    """Returns "done" with the answer, or else "refused" (bad input) or "failed" with the cause."""
    try:
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        with open(log, "w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        answer = getattr(steps, step)(**arguments) or StepResult()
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
