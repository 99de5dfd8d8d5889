"""Find a user's metrics."""

import inspect
from collections.abc import Callable
from typing import Any

from fedbandits.errors import InputError, unknown
from fedbandits.plugins.finding import defined_in, load_module


def find_function(reference: str) -> Callable[..., Any]:
    """Load the function `file.py:name` or `package.module:name`, or say which ones there are."""
    source, _, name = reference.rpartition(":")
    module = load_module(source or reference)
    if source and callable(found := getattr(module, name, None)):
        return found  # type: ignore[no-any-return]
    names = [member.__name__ for member in defined_in(module) if inspect.isfunction(member)]
    cause = unknown("function", name, names) if source else f"name one of: {', '.join(names)}"
    raise InputError(f"{reference}: {cause} (as in {source or reference}:name)")
