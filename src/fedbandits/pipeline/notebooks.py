"""Run a figure's notebook through papermill, in this process.

A kernel of its own would take longer to start than the figure takes to draw, and would need
sockets and a home folder.
"""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
import papermill
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from papermill.engines import Engine, papermill_engines
from traitlets.config import Config

from fedbandits.errors import FedbanditsError
from fedbandits.files import write_whole
from fedbandits.pipeline.cache.manifest import Manifest, keep_users_files

_new_output: Any = nbformat.v4.new_output


@cache
def _shell() -> Any:
    """An IPython shell with an empty profile, since a user's could change the figures."""
    config = Config(
        {"HistoryManager": {"enabled": False}, "InteractiveShell": {"colors": "nocolor"}}
    )
    with tempfile.TemporaryDirectory() as folder:
        return InteractiveShell.instance(config=config, ipython_dir=folder)


class _InThisProcess(Engine):  # type: ignore[misc]
    """A papermill engine that runs the cells in this process, up to the first that fails."""

    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, **_: Any) -> None:
        """Papermill's hook: run the cells in a reset IPython shell, up to the first that fails."""
        _shell().reset()
        for index, cell in enumerate(manager.nb.cells):
            manager.cell_start(cell, index)
            failed = cell.cell_type == "code" and _run_cell(cell, index)
            if failed:
                manager.cell_exception(cell, index)
            manager.cell_complete(cell, index)
            if failed:
                return


def _run_cell(cell: Any, index: int) -> bool:
    """Run a code cell, and store its outputs in it. Returns whether it failed."""
    with capture_output() as captured:
        result = _shell().run_cell(cell.source)
    streams = {"stdout": captured.stdout, "stderr": captured.stderr}
    cell.execution_count = index
    cell.outputs = [
        _new_output("stream", name=name, text=text) for name, text in streams.items() if text
    ]
    for shown in captured.outputs:
        cell.outputs.append(_new_output("display_data", data=shown.data, metadata=shown.metadata))
    if error := result.error_before_exec or result.error_in_exec:
        details = {"ename": type(error).__name__, "evalue": str(error), "traceback": []}
        cell.outputs.append(_new_output("error", **details))
    return bool(error)


papermill_engines.register("fedbandits", _InThisProcess)


def run_notebook(notebook: str, executed: str, parameters: dict[str, str]) -> list[str]:
    """Run a notebook with these parameters, and save it as `executed`, in `<results>/notebooks/`.

    Returns a notice if the user's edits to the earlier `executed` had to be copied to `kept/`.
    """
    target = Path(executed)
    results = target.parents[1]
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, target.name)
        failure = _execute(notebook, draft, parameters)
        notices = keep_users_files([target], results)
        write_whole(target, draft.read_bytes())
    Manifest(results).record([target])
    if failure:
        raise FedbanditsError("\n".join([f"{failure}; the failed notebook is {target}", *notices]))
    return notices


def _execute(notebook: str, executed: Path, parameters: dict[str, str]) -> str | None:
    """Run a notebook, and save it as `executed`. Returns the error, if a cell raised one."""
    try:
        papermill.execute_notebook(
            nbformat.read(notebook, as_version=4),  # type: ignore[no-untyped-call]
            str(executed),
            parameters,
            engine_name="fedbandits",
            progress_bar=False,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        return f"{error.ename}: {error.evalue}"
    return None
