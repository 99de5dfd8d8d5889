"""Call a user's code, and say where it went wrong."""

import sys
import traceback
from collections.abc import Callable
from typing import Any

from fedbandits.errors import PluginError
from fedbandits.plugins import tracking
from fedbandits.plugins.neighbours import Neighbourhood

NEIGHBOURHOOD = "__neighbourhood__"  # an attribute of a module that was loaded from a file


def file_of(plugin: Any) -> str:
    """`plugin` is a class or a function."""
    return str(getattr(sys.modules.get(plugin.__module__), "__file__", None) or plugin.__name__)


class Guard:
    def __init__(self, file: str, neighbourhood: Neighbourhood | None = None) -> None:
        self.file, self.neighbourhood = file, neighbourhood

    @classmethod
    def of(cls, plugin: Any) -> "Guard":
        return cls(
            file_of(plugin), getattr(sys.modules.get(plugin.__module__), NEIGHBOURHOOD, None)
        )

    @classmethod
    def of_module(cls, module: object) -> "Guard":
        return cls(str(getattr(module, "__file__", module)), getattr(module, NEIGHBOURHOOD, None))

    def __call__(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        home = self.neighbourhood
        if home and home is not Neighbourhood.active:
            home.enter()
        paths, modules = sys.path.copy(), len(sys.modules)
        outer, tracking.caller = tracking.caller, self.file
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
