"""Decorators that compile a function with numba, and a disk cache that is safe to share.

numba's own cache misses edits to callees in other files and races between processes. Here its
folder is named after all the compiled source and the processor, and is filled under a lock.
"""

import functools
import hashlib
import os
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from llvmlite import binding

from fedbandits.files import sha256_of

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_COMPILED_FOLDERS = ("compiled", "problems", "algorithms", "simulation")
# Without numba's runtime nothing can allocate, so no reference is ever counted.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    # Left unset, forceinline is inherited from the caller.
    options = {"no_cpython_wrapper": True, "forceinline": False, **_OPTIONS}
    return cast(Function, numba.njit(function, **options))


def inlined(function: Function) -> Function:
    """A kernel too small to be worth a call."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(function, **options))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    dispatcher = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal dispatcher
        if dispatcher is None:
            dispatcher = _load_or_compile(function, arguments)
        return dispatcher(*arguments)

    return cast(Function, call)


def _load_or_compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    folder = cache_folder()
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(function, cache=True, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = users_folder
    with FileLock(folder / f"{function.__name__}.lock"):
        dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
    # A second signature would be written outside the lock.
    dispatcher.disable_compile()
    return dispatcher


def cache_key(processor: str) -> str:
    sources = sorted(path for name in _COMPILED_FOLDERS for path in (_PACKAGE / name).glob("*.py"))
    parts = [sha256_of(sources), processor, numba.__version__, platform.python_version()]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


@functools.cache
def cache_folder() -> Path:
    """Under `$FEDBANDITS_CACHE`, else the user's cache, else a folder for this process alone."""
    processor = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    users_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    root = Path(os.environ.get("FEDBANDITS_CACHE") or Path(users_cache) / "fedbandits")
    folder = root / cache_key(processor)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="fedbandits-"))
    return folder
