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
from fedbandits.pipeline.cache.manifest import Manifest, keep_copies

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
    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, **_: Any) -> None:
        _shell().reset()
        for place, cell in enumerate(manager.nb.cells):
            manager.cell_start(cell, place)
            failed = cell.cell_type == "code" and _run(cell, place)
            if failed:
                manager.cell_exception(cell, place)
            manager.cell_complete(cell, place)
            if failed:
                return


def _run(cell: Any, place: int) -> bool:
    with capture_output() as captured:
        result = _shell().run_cell(cell.source)
    streams = {"stdout": captured.stdout, "stderr": captured.stderr}
    cell.execution_count = place
    cell.outputs = [_new_output("stream", name=k, text=text) for k, text in streams.items() if text]
    for shown in captured.outputs:
        cell.outputs.append(_new_output("display_data", data=shown.data, metadata=shown.metadata))
    if error := result.error_before_exec or result.error_in_exec:
        details = {"ename": type(error).__name__, "evalue": str(error), "traceback": []}
        cell.outputs.append(_new_output("error", **details))
    return bool(error)


papermill_engines.register("fedbandits", _InThisProcess)


def run_notebook(notebook: str, executed: str, parameters: dict[str, str]) -> list[str]:
    """`executed` lies in `<results>/notebooks/`. Returns a notice if the user had changed it."""
    target = Path(executed)
    results = target.parents[1]
    manifest = Manifest(results)
    notices = [] if manifest.made(target) else keep_copies([target], results)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, target.name)
        failure = _execute(notebook, draft, parameters)
        write_whole(target, draft.read_bytes())
    manifest.record([target])
    if failure:
        raise FedbanditsError("\n".join([f"{failure}; the failed notebook is {target}", *notices]))
    return notices


def _execute(notebook: str, executed: Path, parameters: dict[str, str]) -> str | None:
    """Returns the error, if a cell raised one."""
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
