"""Let a plugin import the modules beside it, even if another plugin has some of the same names.

Python has one `sys.path` and one `sys.modules`. So only the folder whose plugin was called last has
its entries there, and the others' are kept aside.
"""

import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType


class Neighbourhood:
    active: "Neighbourhood | None" = None

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.paths: list[str] = []  # the entries that its code put on sys.path
        self.modules: dict[str, ModuleType] = {}  # what its code imported from there
        self.contents: dict[str, bytes | None] = {}  # the source of each of those modules
        self.generation = 0  # rises when one of those modules is edited
        self._lent: list[str] = []

    def __reduce__(self) -> tuple[object, ...]:
        """A process has one neighbourhood for each folder, so copies of a plugin share it."""
        return around, (Path(self.folder),)

    def enter(self) -> None:
        if Neighbourhood.active:
            Neighbourhood.active._leave()
        Neighbourhood.active = self
        self._lent = [path for path in (*self.paths, self.folder) if path not in sys.path]
        # The plugin's folder goes last, so that a random.py in it does not hide the library's.
        sys.path[:0] = [path for path in self._lent if path != self.folder]
        if self.folder not in sys.path:
            sys.path.append(self.folder)
        sys.modules.update(self.modules)

    def adopt(self, paths_before: list[str], modules_before: int) -> None:
        """Record what a call of the plugin's code has added to `sys.path` and `sys.modules`."""
        added = [path for path in sys.path if path not in paths_before]
        self.paths = [*added, *self.paths]
        self._lent = [*added, *self._lent]
        roots = [os.path.abspath(path) for path in (*self.paths, self.folder)]
        for name, module in list(sys.modules.items())[modules_before:]:
            found = vars(module) if isinstance(module, ModuleType) else {}
            file = str(found.get("__file__") or next(iter(found.get("__path__") or []), ""))
            stem = os.path.abspath(file).removesuffix(".py").removesuffix(os.sep + "__init__")
            if file and stem in [os.path.join(root, *name.split(".")) for root in roots]:
                self.modules[name] = module
                self.contents[file] = _content(file)

    def forget_if_edited(self) -> None:
        """Drop its modules if one was edited, so that a running Python imports them again."""
        if any(_content(file) != content for file, content in self.contents.items()):
            if Neighbourhood.active is self:
                self._leave()
            self.paths = []
            self.modules = {}
            self.contents = {}
            self.generation += 1

    def _leave(self) -> None:
        sys.path[:] = [path for path in sys.path if path not in self._lent]
        for name in self.modules:
            sys.modules.pop(name, None)
        Neighbourhood.active = None


@cache
def around(folder: Path) -> Neighbourhood:
    return Neighbourhood(str(folder))


def _content(file: str) -> bytes | None:
    return Path(file).read_bytes() if os.path.isfile(file) else None
