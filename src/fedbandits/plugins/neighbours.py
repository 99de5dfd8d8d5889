"""Let a plugin import the modules beside it, even if another plugin has some of the same names.

Python has one `sys.path` and one `sys.modules`. So only the folder whose plugin was called last has
its entries there, and the others' are kept aside.
"""

import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from fedbandits.plugins.loading_reads import Stamp, stamp_of


class Neighbourhood:
    """A folder of plugins, with the modules that they imported from it."""

    active: "Neighbourhood | None" = None

    def __init__(self, folder: str) -> None:
        """Start an empty record of what the plugins in this folder import and read.

        It keeps their modules apart from another folder's of the same names, and shows any
        edits.
        """
        self.folder = folder
        self.paths: list[str] = []  # the entries that its code put on sys.path
        self.modules: dict[str, ModuleType] = {}  # what its code imported from there
        self.contents: dict[str, bytes | None] = {}  # the source of each of those modules
        self.data_files: dict[str, Stamp] = {}  # what its code read as it loaded
        self.generation = 0  # rises when one of those modules or files is edited
        self._added_paths: list[str] = []

    def __reduce__(self) -> tuple[object, ...]:
        """A process has one neighbourhood for each folder, so copies of a plugin share it."""
        return around, (Path(self.folder),)

    def enter(self) -> None:
        """Put this folder's paths and modules into `sys`, in place of the last folder's."""
        if Neighbourhood.active:
            Neighbourhood.active._leave()
        Neighbourhood.active = self
        self._added_paths = [path for path in (*self.paths, self.folder) if path not in sys.path]
        # The plugin's folder goes last, so that a random.py in it does not hide the library's.
        sys.path[:0] = [path for path in self._added_paths if path != self.folder]
        if self.folder not in sys.path:
            sys.path.append(self.folder)
        sys.modules.update(self.modules)

    def record_imports(self, paths_before: list[str], modules_before: int) -> None:
        """Record what a call of the plugin's code has added to `sys.path` and `sys.modules`.

        Only modules from the plugin's own folders are kept, so that they can be set aside while
        another folder's plugin runs. `modules_before` is how many were loaded before the call.
        """
        added = [path for path in sys.path if path not in paths_before]
        self.paths = [*added, *self.paths]
        self._added_paths = [*added, *self._added_paths]
        roots = [os.path.abspath(path) for path in (*self.paths, self.folder)]
        for name, module in list(sys.modules.items())[modules_before:]:
            attributes = vars(module) if isinstance(module, ModuleType) else {}
            # A namespace package has a folder, and no file.
            file = str(
                attributes.get("__file__") or next(iter(attributes.get("__path__") or []), "")
            )
            stem = os.path.abspath(file).removesuffix(".py").removesuffix(os.sep + "__init__")
            is_from_here = stem in [os.path.join(root, *name.split(".")) for root in roots]
            if file and is_from_here:
                self.modules[name] = module
                self.contents[file] = _content(file)

    def forget_if_edited(self) -> None:
        """Drop its modules if one, or a file that they read, was edited. They then load again."""
        is_edited = any(_content(file) != content for file, content in self.contents.items())
        if is_edited or any(stamp_of(file) != was for file, was in self.data_files.items()):
            if Neighbourhood.active is self:
                self._leave()
            self.paths = []
            self.modules = {}
            self.contents = {}
            self.data_files = {}
            self.generation += 1

    def _leave(self) -> None:
        """Take this folder's paths and modules out of `sys.path` and `sys.modules`."""
        sys.path[:] = [path for path in sys.path if path not in self._added_paths]
        for name in self.modules:
            sys.modules.pop(name, None)
        Neighbourhood.active = None


@cache
def around(folder: Path) -> Neighbourhood:
    """The record of what the plugins in this folder have imported. A process has one a folder."""
    return Neighbourhood(str(folder))


def _content(file: str) -> bytes | None:
    """A file's bytes, or None if it is no file."""
    return Path(file).read_bytes() if os.path.isfile(file) else None
