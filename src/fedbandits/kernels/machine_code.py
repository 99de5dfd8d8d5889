"""A disk cache of compiled functions that is safe to share, and that mends itself.

numba's own cache misses edits to callees in other files, races between processes, and trusts what
it finds. Here a function's folder is named after all its source and the processor, is filled under
a lock, and is filled again if its files are not those that were written.
"""

import functools
import gc
import hashlib
import platform
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core import caching

from fedbandits.code_digests import digest_of_modules, modules_behind
from fedbandits.errors import InputError
from fedbandits.files import locked_if_possible, sha256_of, users_cache, write_whole


def load_or_compile(
    function: Callable[..., Any],
    kernels: list[tuple[str, str]],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """The function's machine code for the types of these arguments.

    `kernels` has the module and the name of each kernel that it is a closure over.
    """
    if numba.config.DISABLE_JIT:
        raise InputError("NUMBA_DISABLE_JIT is set, but the simulator must be compiled: unset it")
    names = [f"{module}.{name}" for module, name in kernels]
    modules = [function.__module__, *(module for module, _ in kernels)]
    source = digest_of_modules(modules_behind(modules, with_searched=False))
    # Machine code is linked by name, so closures over different kernels need different names.
    function.__qualname__ = f"{function.__name__}_{_short_hash([*names, source])}"
    folder = cache_folder() / function.__qualname__
    dispatcher = numba.njit(function, **options)
    with locked_if_possible(folder.with_suffix(".lock")), _without_garbage_collection():
        dispatcher._cache = _Cache(function)
        if _seal_of(folder) != _read_seal(folder):
            with suppress(OSError):
                folder.mkdir(exist_ok=True)
                dispatcher._cache.flush()
        dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
        if dispatcher.stats.cache_misses:
            with suppress(OSError):
                write_whole(folder / "seal", _seal_of(folder))
    # A second signature would be written outside the lock.
    dispatcher.disable_compile()
    return dispatcher


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The compiler makes millions of objects that stay alive, and each collection visits them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _seal_of(folder: Path) -> str:
    return sha256_of(sorted(folder.glob("*.nb[ic]")))


def _read_seal(folder: Path) -> str | None:
    with suppress(OSError, ValueError):
        return (folder / "seal").read_text("ascii")
    return None


class _Place(caching._CacheLocator):  # type: ignore[misc]
    """Locates machine code by its source alone, so that checkouts and installs share it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.folder = cache_folder() / function.__qualname__

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> "_Place":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = type("Impl", (caching.CompileResultCacheImpl,), {"_locator_classes": [_Place]})

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs only a compilation next time
            super().save_overload(signature, compiled)


def _short_hash(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def cache_key(processor: str) -> str:
    return _short_hash([processor, numba.__version__, platform.python_version()])


@functools.cache
def cache_folder() -> Path:
    """Under `$FEDBANDITS_CACHE`, else the user's cache, else a folder for this process alone."""
    processor = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    folder = users_cache() / cache_key(processor)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="fedbandits-"))
    return folder
