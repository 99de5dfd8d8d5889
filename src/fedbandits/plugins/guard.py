"""Call a user's code, and say where it went wrong."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from fedbandits.deferred import np
from fedbandits.errors import PluginError
from fedbandits.interfaces import Setting
from fedbandits.plugins import tracking
from fedbandits.plugins.neighbours import Neighbourhood

Result = TypeVar("Result")
NEIGHBOURHOOD = "__neighbourhood__"  # an attribute of a module that was loaded from a file


def file_of(plugin: Callable[..., object]) -> str:
    """The file that defines a class or a function, or else its name."""
    return str(getattr(sys.modules.get(plugin.__module__), "__file__", None) or plugin.__name__)


class Guard:
    """Calls the code in one user's file. `neighbourhood` holds the modules beside that file."""

    def __init__(self, file: str, neighbourhood: Neighbourhood | None = None) -> None:
        """Prepare to call the code in a user's `file`, so that a failure names its line.

        `neighbourhood` holds the modules beside that file, which the code may import.
        """
        self.file = file
        self.neighbourhood = neighbourhood

    @classmethod
    def of(cls, plugin: Callable[..., object]) -> Guard:
        """A caller for a user's class or function, which reports failures by file and line."""
        module = sys.modules.get(plugin.__module__)
        return cls(file_of(plugin), getattr(module, NEIGHBOURHOOD, None))

    @classmethod
    def of_module(cls, module: object) -> Guard:
        """A caller for the code in a user's module, which reports failures by file and line."""
        return cls(str(getattr(module, "__file__", module)), getattr(module, NEIGHBOURHOOD, None))

    def __call__(self, function: Callable[..., Result], /, *arguments: Any, **named: Any) -> Result:
        """Call `function`, and turn any exception into a `PluginError` with the user's line.

        Meanwhile the modules beside the plugin can be imported, and the files it reads are tracked.
        """
        neighbourhood = self.neighbourhood
        if neighbourhood and neighbourhood is not Neighbourhood.active:
            neighbourhood.enter()
        paths_before = sys.path.copy()
        modules_before = len(sys.modules)
        outer_caller = tracking.caller
        tracking.caller = self.file
        try:
            return function(*arguments, **named)
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error
        finally:
            tracking.caller = outer_caller
            has_imported = len(sys.modules) != modules_before or len(sys.path) != len(paths_before)
            if neighbourhood and has_imported:
                neighbourhood.record_imports(paths_before, modules_before)

    def failure(self, error: BaseException) -> PluginError:
        """An error that names the user's file, its deepest line in the traceback, and the cause."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.file]
        place = f"{self.file}, line {lines[-1]}" if lines else self.file
        return PluginError(f"{place}: {type(error).__name__}: {error}")


class Plugin(NamedTuple):
    """An object of a user's class, with the setting that it was given."""

    instance: Any
    setting: Setting
    guard: Guard


def checked_index(guard: Guard, chosen: object, count: int, demand: str) -> int:
    """The index that a plugin chose, which must be a whole number below `count`.

    `demand` begins the error message, as in `choose() must return`.
    """
    if not isinstance(chosen, (int, np.integer)) or not 0 <= chosen < count:
        raise guard.failure(ValueError(f"{demand} 0 to {count - 1}, not {chosen!r}"))
    return int(chosen)
