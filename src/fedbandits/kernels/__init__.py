"""What makes the built-in components fast: vector code, matrices, and their shared pool.

Components take the modules below from here, and numba is then loaded only when one is played.
"""

from typing import TYPE_CHECKING

from fedbandits.deferred import DeferredModule

__all__ = [
    "arm_sets",
    "directions",
    "local_statistics",
    "regression",
    "statistics",
    "weighing",
    "workspace",
]

if TYPE_CHECKING:
    from fedbandits.kernels import (
        arm_sets,
        directions,
        local_statistics,
        regression,
        statistics,
        weighing,
        workspace,
    )
else:
    globals().update({name: DeferredModule(f"{__name__}.{name}") for name in __all__})
