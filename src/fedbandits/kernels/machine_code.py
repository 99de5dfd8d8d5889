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
    variant: str = "",
) -> Any:
    """Compile a function for the types of these arguments, or load it from the disk cache.

    `kernels` has the module and the name of each kernel that the function is a closure over, and
    `variant` stands for anything else in its closure. `options` are numba's. Returns numba's
    dispatcher, which accepts only those types.
    """
    if numba.config.DISABLE_JIT:
        raise InputError("NUMBA_DISABLE_JIT is set, but the simulator must be compiled: unset it")
    names = [f"{module}.{name}" for module, name in kernels]
    modules = [function.__module__, *(module for module, _ in kernels)]
    source = digest_of_modules(modules_behind(modules, with_searched=False))
    # Machine code is linked by name, so closures over different kernels need different names.
    function.__qualname__ = f"{function.__name__}_{_short_hash([*names, source, variant])}"
    folder = cache_folder() / function.__qualname__
    dispatcher = numba.njit(function, **options)
    with locked_if_possible(folder.with_suffix(".lock")), _without_garbage_collection():
        dispatcher._cache = _Cache(function)
        # A cache that does not match its saved checksum, the `seal`, may be damaged: empty it.
        if _checksum_of(folder) != _stored_checksum(folder):
            with suppress(OSError):
                folder.mkdir(exist_ok=True)
                dispatcher._cache.flush()
        dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
        if dispatcher.stats.cache_misses:
            with suppress(OSError):
                write_whole(folder / "seal", _checksum_of(folder))
    # A second signature would be written outside the lock.
    dispatcher.disable_compile()
    return dispatcher


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which would visit the compiler's millions of objects often."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _checksum_of(folder: Path) -> str:
    """A checksum of the files that numba's cache has in this folder."""
    return sha256_of(sorted(folder.glob("*.nb[ic]")))  # its index and its code


def _stored_checksum(folder: Path) -> str | None:
    """The checksum that was saved when the folder was filled, or None if there is none."""
    with suppress(OSError, ValueError):
        return (folder / "seal").read_text("ascii")
    return None


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """Tells numba to cache a function in a folder of its name, which all checkouts share."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.folder = cache_folder() / function.__qualname__

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> "_Locator":
        """Make the locator of a function's cache. The source file that numba passes is unused."""
        return cls(function)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def get_source_stamp(self) -> int:
        """numba's mark of a source's version: constant, as the folder's name has its digest."""
        return 0

    def get_disambiguator(self) -> str:
        """numba's suffix for functions of one name: constant, as each has a folder to itself."""
        return "0"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache of a function, in the folder that `_Locator` gives."""

    _impl_class = type("Impl", (caching.CompileResultCacheImpl,), {"_locator_classes": [_Locator]})

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """The key of compiled code in numba's cache: the argument types and the processor.

        numba's own key also has the closure, for which the name of the cache's folder stands here.
        """
        return signature, codegen.magic_tuple()

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Write the code compiled for this signature to the cache, if the disk allows."""
        with suppress(OSError):  # a full disk costs only a compilation next time
            super().save_overload(signature, compiled)


def _short_hash(texts: list[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]


def cache_key(processor: str) -> str:
    """The name of the cache's folder for this processor, numba and Python."""
    return _short_hash([processor, numba.__version__, platform.python_version()])


@functools.cache
def cache_folder() -> Path:
    """The folder of compiled code, under `$FEDBANDITS_CACHE` or else the user's cache.

    If that cannot be written to, it is a temporary folder for this process alone.
    """
    processor = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    folder = users_cache() / cache_key(processor)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="fedbandits-"))
    return folder
