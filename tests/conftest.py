import gc
import os

import pytest
from hypothesis import settings

# Tests run side by side, and BLAS threads would only wait for each other.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
# As on users' machines. Otherwise each of the many processes would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The libraries keep many objects alive, and each full collection visits them all.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """The workflow's tests are all slow. They go first, so that no core idles at the end."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")
    for item in items:
        if item.path.parent.name == "workflow":
            item.add_marker("slow")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def _no_plugin_has_been_read():
    """A worker serves one set of plugins, while the tests' process serves them all."""
    from fedbandits.plugins import tracking

    tracking._read.clear()
