"""Modules that load on first use, so that planning a study waits for neither NumPy nor numba."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any


class DeferredModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        """Import the real module when one of its names is first used, and keep that name's value.

        Special names such as `__file__` are refused, so that mere inspection loads nothing.
        """
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(import_module(self.__name__), name)
        setattr(self, name, value)
        return value


if TYPE_CHECKING:
    import numpy as np
    from numpy.random import Generator
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]
    Ints = NDArray[np.int64]
else:
    np = DeferredModule("numpy")
    Floats = Ints = Generator = Any

__all__ = ["DeferredModule", "Floats", "Generator", "Ints", "np"]
