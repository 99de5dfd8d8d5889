"""Compile a user's `choose`, with bounds checks, into a function that `calling.py` can call.

The rule's attributes are data and not constants, so its code serves every value of a parameter.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import partial
from inspect import getattr_static
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.experimental import structref
from numba.extending import intrinsic

from fedbandits.deferred import Floats
from fedbandits.interfaces import Setting, Statistics
from fedbandits.kernels.machine_code import load_or_compile
from fedbandits.kernels.users import sources
from fedbandits.kernels.users.checks import CheckingCompiler
from fedbandits.kernels.users.refusals import NotCompilableError

_PLAIN_TYPES = (bool, int, float, complex, str, type(None), np.random.Generator)


class CompiledSetting(NamedTuple):
    """A `Setting` in a form that numba can read."""

    horizon: int
    clients: int
    dim: int
    arms: int
    rng: np.random.Generator
    noise_scale: float
    delta: float


class _Code(NamedTuple):
    """A rule's machine code, for attributes of certain names and types."""

    entry: Any  # numba's dispatcher, which keeps the code alive
    address: int
    pack: Callable[[tuple[object, ...]], Any]  # puts the attributes' values in a box


_CODE_BY_KEY: dict[str, _Code] = {}


class CompiledRule:
    """The machine code of a rule's `choose`, bound to the attributes that the rule has now."""

    def __init__(self, rule: Any) -> None:
        """Compile the `choose` of a user's rule, and put the attributes that it reads in a box.

        The box is a tuple at a fixed address. Compiled code calls the rule by the two addresses.
        """
        self.rule = rule
        functions = sources.with_helpers(type(rule).choose)
        names = set().union(*(sources.names_in(function.__code__) for function in functions))
        # `getattr_static` runs no property, whose value could change between pulls.
        # A name that is no attribute gives `...`, which is not readable and so is dropped.
        found = {name: getattr_static(rule, name, ...) for name in sorted(names | {"setting"})}
        self.attributes = {name: value for name, value in found.items() if _is_readable(value)}
        values = tuple(map(_for_numba, self.attributes.values()))
        code = _code_for(functions, tuple(self.attributes), values)
        self._box = code.pack(values)  # it holds on to the arrays, and does not copy them
        self.function_address = code.address
        self.attributes_address = int(self._box._meminfo.data)

    @property
    def is_current(self) -> bool:
        """Whether the rule still has the very attributes that its compiled code was given.

        It has not once one is reassigned, as when a saved state is loaded.
        """
        return all(getattr(self.rule, name) is value for name, value in self.attributes.items())


def _is_readable(value: object) -> bool:
    """Whether compiled code can read this attribute of a rule just as Python would."""
    if type(value) is tuple:
        return all(_is_readable(item) and not isinstance(item, Setting) for item in value)
    if type(value) is np.ndarray or isinstance(value, np.generic):
        # Booleans, integers, floats or complex numbers, in this machine's byte order.
        return value.dtype.kind in "biufc" and value.dtype.isnative and value.dtype != np.float16
    if type(value) is int:
        return -(2**63) <= value < 2**63
    return type(value) in (*_PLAIN_TYPES, Setting)


def _for_numba(value: object) -> object:
    """A rule's attribute as numba can read it: a `Setting` becomes a NamedTuple."""
    if not isinstance(value, Setting):
        return value
    return CompiledSetting(*(getattr(value, name) for name in CompiledSetting._fields))


@structref.register
class _BoxType(types.StructRef):  # type: ignore[misc]
    """numba's type for a tuple that is kept at a fixed address."""


structref.define_boxing(_BoxType, structref.StructRefProxy)


@intrinsic  # type: ignore[untyped-decorator]
def _unboxed(typing_context: Any, address: Any, tuple_type: Any) -> Any:
    """In compiled code, load the tuple of a rule's attributes that is kept at `address`."""
    kind = tuple_type.instance_type

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        """Emit LLVM code that loads the tuple at an address, and counts a reference to it."""
        pointer = builder.inttoptr(arguments[0], context.get_value_type(kind).as_pointer())
        values = builder.load(pointer)
        context.nrt.incref(builder, kind, values)
        return values

    return kind(address, tuple_type), generate


def _code_for(
    functions: list[FunctionType], names: tuple[str, ...], values: tuple[object, ...]
) -> _Code:
    """Compile `choose`, the first of `functions`, unless this process or the disk has it.

    The other functions are those that it calls. `names` and `values` are the rule's attributes. The
    code depends on their types alone, so it serves every value of a parameter.
    """
    tuple_type = numba.typeof(values)
    digest = sources.digest_of(functions)
    key = f"{digest} {names} {tuple_type}"
    if key not in _CODE_BY_KEY:
        choose = sources.linked_copy(functions, partial(_with_checks, digest=digest))
        entry = _compiled_entry(choose, names, tuple_type, key)
        (result,) = entry.overloads.values()
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        _CODE_BY_KEY[key] = _Code(entry, address, _compiled_pack(values))
    return _CODE_BY_KEY[key]


def _with_checks(function: FunctionType, digest: str) -> Any:
    """numba's dispatcher for a copy of a user's function, with bounds checks."""
    function.__qualname__ = f"{function.__name__}_{digest}"  # machine code is linked by name
    # numba imports a function's module when it loads cached code. Another file may have the same
    # code, and so the same cache, so the module must be one that every process has.
    function.__module__ = function.__globals__["__name__"] = __name__
    return numba.njit(function, boundscheck=True, pipeline_class=CheckingCompiler)


def _compiled_entry(choose: Any, names: tuple[str, ...], tuple_type: Any, key: str) -> Any:
    """Compile the function through which the simulator calls a user's `choose`.

    It stands a named tuple in for `self`: `names` are the rule's attributes, and `tuple_type` is
    numba's type for their values. `key` tells this rule's code from others in the disk cache.
    """
    Self: Any = namedtuple("Self", names, rename=True)  # type: ignore[misc]
    # A namedtuple would not take a name that starts with an underscore.
    Self._fields = names  # type: ignore[assignment]
    code = choose.py_func.__code__
    if code.co_argcount - len(choose.py_func.__defaults__ or ()) > 3 or code.co_argcount < 3:
        reason = "choose must take self, contexts and statistics"
        raise NotCompilableError(code.co_filename, code.co_firstlineno, reason)

    @intrinsic  # type: ignore[untyped-decorator]
    def as_arm(typing_context: Any, returned: Any) -> Any:
        """In compiled code, a whole number as an int64. Any other type is refused."""
        if not isinstance(returned, types.Integer | types.Boolean):
            reason = f"choose() must always return an int, not {returned}"
            raise NotCompilableError(code.co_filename, code.co_firstlineno, reason)
        return types.int64(types.int64), lambda context, builder, signature, values: values[0]

    def users_rule(address: int, contexts: Floats, stacked: Floats) -> Any:
        """Call the user's `choose` with the rule's attributes, found at `address`, as its `self`.

        `stacked` has `A`, `b`, `A^-1` and the estimate, one above another. Returns the arm.
        """
        d = contexts.shape[1]
        statistics = Statistics(stacked[:d], stacked[d + 1 : -1], stacked[d], stacked[-1])
        return as_arm(choose(Self(*_unboxed(address, tuple_type)), contexts, statistics))

    read_only = np.zeros((2, 2))
    read_only.flags.writeable = False
    return load_or_compile(users_rule, [], (0, read_only, read_only), {}, variant=key)


def _compiled_pack(example: tuple[object, ...]) -> Any:
    """Compile a function that puts a tuple, of the same types as `example`, in a new box.

    A box keeps the tuple at a fixed address, where a compiled rule can read its attributes.
    """
    box_type = _BoxType([("values", numba.typeof(example))])

    def pack(values: tuple[object, ...]) -> Any:
        """Put the values in a structure on the heap, whose address compiled code can be given."""
        box = structref.new(box_type)
        box.values = values
        return box

    return load_or_compile(pack, [], (example,), {}, variant=str(box_type))
