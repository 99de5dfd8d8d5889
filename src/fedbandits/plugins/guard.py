"""Call a user's code, and say where it went wrong."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from fedbandits.deferred import np
from fedbandits.errors import PluginError
from fedbandits.interfaces import Setting
from fedbandits.plugins import tracking
from fedbandits.plugins.neighbours import Neighbourhood

NEIGHBOURHOOD = "__neighbourhood__"  # an attribute of a module that was loaded from a file


def file_of(plugin: Any) -> str:
    """`plugin` is a class or a function."""
    return str(getattr(sys.modules.get(plugin.__module__), "__file__", None) or plugin.__name__)


class Guard:
    def __init__(self, file: str, neighbourhood: Neighbourhood | None = None) -> None:
        self.file = file
        self.neighbourhood = neighbourhood

    @classmethod
    def of(cls, plugin: Any) -> Guard:
        module = sys.modules.get(plugin.__module__)
        return cls(file_of(plugin), getattr(module, NEIGHBOURHOOD, None))

    @classmethod
    def of_module(cls, module: object) -> Guard:
        return cls(str(getattr(module, "__file__", module)), getattr(module, NEIGHBOURHOOD, None))

    def __call__(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        home = self.neighbourhood
        if home and home is not Neighbourhood.active:
            home.enter()
        paths = sys.path.copy()
        modules = len(sys.modules)
        outer = tracking.caller
        tracking.caller = self.file
        try:
            return function(*arguments, **named)
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error
        finally:
            tracking.caller = outer
            if home and (len(sys.modules) != modules or len(sys.path) != len(paths)):
                home.adopt(paths, modules)

    def failure(self, error: BaseException) -> PluginError:
        """Names the file, its deepest line in the traceback, and the exception."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.file]
        place = f"{self.file}, line {lines[-1]}" if lines else self.file
        return PluginError(f"{place}: {type(error).__name__}: {error}")


class Plugin(NamedTuple):
    """An object of a user's class, with the setting that it was given."""

    instance: Any
    setting: Setting
    guard: Guard


def checked_index(guard: Guard, chosen: Any, count: int, demand: str) -> int:
    """`demand` begins the error, as in `choose() must return`."""
    if not isinstance(chosen, (int, np.integer)) or not 0 <= chosen < count:
        raise guard.failure(ValueError(f"{demand} 0 to {count - 1}, not {chosen!r}"))
    return int(chosen)
