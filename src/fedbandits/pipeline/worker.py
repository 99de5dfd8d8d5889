"""A worker process: it unpickles one step after another from standard input, and runs each."""

import contextlib
import os
import pickle
import signal
import traceback
from pathlib import Path

from fedbandits.errors import FedbanditsError, InputError, one_line
from fedbandits.pipeline.steps import CAUSE, Failure, Step, StepResult


def main() -> None:
    """Serve steps until the workflow closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Private copies of the pipes, which a plugin's print() or input() cannot reach.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while requests.peek(1):
        step, log = pickle.load(requests)
        pickle.dump(_attempt(step, log), replies)
        replies.flush()
    os._exit(0)  # without waiting for any threads that a plugin has started


def _attempt(step: Step, log: str) -> StepResult | Failure:
    """Run the step, with its output and any traceback going to the file `log`."""
    try:
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        with open(log, "w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        result = step.run()
        print(*result.notices, sep="\n", flush=True)
    except (Exception, SystemExit) as error:
        is_ours = isinstance(error, FedbanditsError)
        message = str(error) if is_ours else f"{step.name}: {one_line(error)}"
        with contextlib.suppress(OSError):  # the disk may be full
            traceback.print_exc()
            print(f"{CAUSE}{message}", flush=True)
        return Failure(message, is_bad_input=isinstance(error, InputError))
    return result


if __name__ == "__main__":
    main()
