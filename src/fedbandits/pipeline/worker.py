"""A worker process: it unpickles one step after another from standard input, and runs each."""

import contextlib
import os
import pickle
import signal
import traceback
from pathlib import Path

from fedbandits.errors import FedbanditsError, InputError, one_line
from fedbandits.files import observing_writes, sha256_of
from fedbandits.pipeline.cache.manifest import Manifest, keep_users_files
from fedbandits.pipeline.steps import CAUSE, Failure, Request, StepResult


def main() -> None:
    """Serve steps until the workflow closes the pipe."""
    # Ctrl-C ends the worker at once, even inside compiled code.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Private copies of the pipes, which a plugin's print() or input() cannot reach.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while requests.peek(1):
        pickle.dump(_attempt(pickle.load(requests)), replies)
        replies.flush()
    os._exit(0)  # without waiting for any threads that a plugin has started


def _attempt(request: Request) -> StepResult | Failure:
    """Run the step, with its output and any traceback going to the request's log."""
    try:
        Path(request.log).parent.mkdir(parents=True, exist_ok=True)
        with open(request.log, "w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        result = _run_recording_outputs(request)
        print(*result.notices, sep="\n", flush=True)
    except (Exception, SystemExit) as error:
        is_ours = isinstance(error, FedbanditsError)
        message = str(error) if is_ours else f"{request.step.name}: {one_line(error)}"
        with contextlib.suppress(OSError):  # the disk may be full
            traceback.print_exc()
            print(f"{CAUSE}{message}", flush=True)
        return Failure(message, is_bad_input=isinstance(error, InputError))
    return result


def _run_recording_outputs(request: Request) -> StepResult:
    """Run the step, and enter each of its outputs in the manifest of the workflow's files.

    A file of the user's that an output would overwrite is first copied to `kept/`, and the result
    gains a notice that says so.
    """
    outputs = set(map(Path, request.outputs))
    notices: list[str] = []

    def before_replacing(target: Path, new_file: Path) -> None:
        """Back up a user's file that an output is about to replace, and record the new one."""
        if target in outputs:
            notices.extend(keep_users_files([target], request.results))
            Manifest(request.results).append({target: sha256_of([new_file])})

    with observing_writes(before_replacing):
        result = request.step.run()
    return result._replace(notices=[*notices, *result.notices])


if __name__ == "__main__":
    main()
