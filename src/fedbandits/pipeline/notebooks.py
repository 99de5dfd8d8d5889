"""Run a figure's notebook through papermill."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
import papermill
from jupyter_client.manager import AsyncKernelManager

from fedbandits.errors import FedbanditsError


def run_notebook(*, notebook: str, executed: str, parameters: dict[str, str]) -> None:
    # Otherwise a user's own kernel named python3 could be picked over this environment's.
    os.environ["JUPYTER_PATH"] = str(Path(sys.prefix) / "share" / "jupyter")
    os.environ["PYTHONSAFEPATH"] = "1"
    with tempfile.TemporaryDirectory(prefix="kernel-") as folder:
        os.environ["IPYTHONDIR"] = folder  # and their start-up files would change the figures
        # Parallel kernels can race for a TCP port, but not for a socket file.
        sockets = {"transport": "ipc", "ip": f"{folder}/s"} if len(folder) < 90 else {}
        try:
            papermill.execute_notebook(
                nbformat.read(notebook, as_version=4),  # type: ignore[no-untyped-call]
                executed,
                parameters,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                execution_timeout=3600,
                shutdown_kernel="immediate",
                kernel_manager_class=type("Manager", (AsyncKernelManager,), sockets),
            )
        except papermill.PapermillExecutionError as error:
            message = f"{error.ename}: {error.evalue}; the failed notebook is {executed}"
            raise FedbanditsError(message) from error
