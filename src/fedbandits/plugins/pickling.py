"""Let a pickle name classes from users' files, which no `import` would find."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any

from fedbandits.plugins.finding import load_module
from fedbandits.plugins.guard import NEIGHBOURHOOD, file_of


class SourceFiles:
    """Unpickling this runs the files that define these classes."""

    def __init__(self, classes: Iterable[type]) -> None:
        """Keep the path of each class that came from a user's file, by its module's name."""
        self.paths = {
            cls.__module__: os.path.abspath(file_of(cls))
            for cls in classes
            if hasattr(sys.modules.get(cls.__module__), NEIGHBOURHOOD)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Make unpickling load the files."""
        return _run, (self.paths,)


def _run(paths: dict[str, str]) -> None:
    """Load each file under the module name by which a pickle knows its classes."""
    for name, path in paths.items():
        if name not in sys.modules:
            sys.modules[name] = load_module(path)
