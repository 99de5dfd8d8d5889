"""The decorator that asks for a user's rule to be compiled. It loads nothing itself."""

from collections.abc import Callable
from inspect import isfunction
from typing import Any, TypeVar

from fedbandits.errors import InputError

Method = TypeVar("Method", bound=Callable[..., Any])
_MARK = "_fedbandits_compiles"


def compiled(choose: Method) -> Method:
    """Have numba compile a `ChoiceRule`'s `choose`, so that it runs inside the simulator's loop.

    The method may read the rule's numbers, texts and arrays, and `self.setting` with its `rng`. It
    may change the rule's arrays in place, but not assign to an attribute. `contexts` and
    `statistics` are read-only. What numba cannot compile is refused, with its line, before the
    first pull. To debug the method, remove the decorator.

    Parameters
    ----------
    choose : function
        The method `choose(self, contexts, statistics)`.

    Returns
    -------
    function
        The same method, marked. If you call it yourself, it runs as plain Python.

    Examples
    --------
    >>> import fedbandits as fb
    >>> class Greedy(fb.ChoiceRule):
    ...     @fb.compiled
    ...     def choose(self, contexts, statistics):
    ...         return (contexts @ statistics.theta).argmax()
    """
    if not (isfunction(choose) and choose.__name__ == "choose"):
        raise InputError(
            "@fb.compiled goes directly above the method choose of an fb.ChoiceRule. The "
            "functions that it calls are compiled with it, and need no decorator"
        )
    setattr(choose, _MARK, True)
    return choose


def has_compiled_choose(cls: type) -> bool:
    """Whether the class's `choose`, its own or inherited, has the decorator `compiled`."""
    return hasattr(getattr(cls, "choose", None), _MARK)
