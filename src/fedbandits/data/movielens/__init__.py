"""MovieLens as a bandit task, adapted from Li and Wang (2022)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fedbandits.data.movielens.features import film_features
    from fedbandits.data.movielens.fetch import download
    from fedbandits.data.movielens.likes import liked_events

__all__ = ["download", "film_features", "liked_events"]

# These functions are imported on first use, so that planning a study does not load NumPy.
_LAZY = {"download": "fetch", "film_features": "features", "liked_events": "likes"}


def __getattr__(name: str) -> Any:
    """Import one of this package's three functions when it is first used."""
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
