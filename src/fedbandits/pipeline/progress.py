"""Show how far a study has come, by watching its files appear. This works under any executor."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from fedbandits.pipeline.frozen_plan import FrozenPlan

_SECONDS_BETWEEN_LINES = 15
_SHARE_BEFORE_ESTIMATE = 0.03  # a pace timed over a smaller share can be out by hours


class Tracker:
    """Measures progress, with each job weighted by its estimated time."""

    def __init__(self, study: FrozenPlan) -> None:
        """Note the simulation jobs still to run, each with its estimated seconds."""
        self.jobs = len(study.jobs)
        self.waiting = {
            path: study.seconds_of(job)
            for path, job in study.jobs.items()
            if not os.path.exists(path)
        }
        self.work = sum(self.waiting.values())
        # The pace is timed from the first finished job, to leave out compiling and queueing.
        self.timed_from: float | None = None
        self.share_by_then = 0.0

    def measure(self) -> tuple[float, str]:
        """The share of the estimated work that is done, and a line of text about the progress."""
        self.waiting = {
            path: cost for path, cost in self.waiting.items() if not os.path.exists(path)
        }
        text = f"{self.jobs - len(self.waiting)} of {self.jobs} simulation jobs done"
        if not self.waiting:
            return 1.0, f"{text}; tables, figures and report"
        share = 1 - sum(self.waiting.values()) / self.work
        if self.timed_from is None and share > 0:
            self.timed_from = time.monotonic()
            self.share_by_then = share
        if self.timed_from is not None and share > self.share_by_then + _SHARE_BEFORE_ESTIMATE:
            pace = (time.monotonic() - self.timed_from) / (share - self.share_by_then)
            text += f", about {timedelta(seconds=round(pace * (1 - share)))} left"
        return share, text


@contextmanager
def showing_progress(study: FrozenPlan) -> Iterator[None]:
    """Show progress while the block runs: a bar on a terminal, and plain lines in a log."""
    tracker = Tracker(study)
    if not sys.stderr.isatty():
        with _repeating(
            lambda: print(tracker.measure()[1], file=sys.stderr), _SECONDS_BETWEEN_LINES
        ):
            yield
        return
    columns = BarColumn(bar_width=18), TextColumn("{task.description}")
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("", total=1)

        def update() -> None:
            share, text = tracker.measure()
            bar.update(task, completed=share, description=text, refresh=True)

        # An update looks for each waiting job's file, so large studies update less often.
        with _repeating(update, max(1, tracker.jobs / 1000)):
            yield


@contextmanager
def _repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` now, and then every `seconds` in a thread until the block ends."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            action()

    action()
    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
