"""A key that a component takes. Its checks, flag, schema and documentation follow from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BeforeValidator, Field

Values = Mapping[str, Any]


class Size(NamedTuple):
    """What an algorithm may know of a problem in advance."""

    horizon: int
    clients: int
    dim: int
    arms: int
    noise: float | None  # unknown for data
    tells_noise: bool = False  # whether a client is told each pull's noise level
    corruption: float | None = None  # a bound on all the rewards' corruption; unknown for data
    gives_rounds: bool = False  # whether the problem says where rounds end, so any may be partial
    reward_unit: float = 1.0  # the learner sees rewards divided by this

    @property
    def told(self) -> dict[str, Any]:
        """What an algorithm knows beyond the horizon, clients, dim, arms and noise, by name.

        These are the fields after the first five, such as `reward_unit`. A stored run keeps them.
        """
        return dict(zip(self._fields[5:], self[5:], strict=True))


class Look(NamedTuple):
    """How a line shows one value of a key, in matplotlib's words."""

    dashes: Any
    fill: str


NO_LEGACY: Any = object()


@dataclass(frozen=True, eq=False)
class Key:
    """An option of a component, such as `ridge`: its type, its default and its help."""

    name: str
    kind: Any  # a type for pydantic
    help: str
    # A value, or a function of the problem's size and of the keys declared before this one.
    default: Any = None
    default_in_words: str = ""
    # What a component did before it had this key. At that value the key stays out of cells' ids.
    legacy: Any = NO_LEGACY
    # Returns why the key does not apply under these values, or None if it applies.
    why_inapplicable: Callable[[Size, Values], str | None] = lambda size, values: None
    # Why an algorithm that does not declare the key cannot take it.
    scope: str = ""
    # Another key that this one sets instead, and the function of (size, value) that gives it.
    sets: tuple[str, Callable[[Size, Any], Any]] | None = None
    # False for a key that describes the network or a guarantee, and is no choice of the learner's.
    is_tunable: bool = True
    # The line style of each value that names a method, as in `async_fedsuplinucb guided`.
    looks: Mapping[str, Look | None] = field(default_factory=dict)

    @property
    def described(self) -> str:
        """The key's help text, followed by its choices if it has a fixed set of them."""
        choices = get_args(self.kind) if get_origin(self.kind) is Literal else ()
        listed = " or ".join(f"`{choice}`" for choice in choices)
        return f"{self.help.removesuffix('.')}: {listed}." if choices else self.help

    def default_at(self, size: Size, values: Values) -> Any:
        """The key's default on a problem of this size, given the values of the earlier keys."""
        return self.default(size, values) if callable(self.default) else self.default


def as_number(value: Any) -> Any:
    """Prepare a value for pydantic: read text as a number if it is one, and refuse a bool."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def whole(least: int, most: int) -> Any:
    """pydantic's type for a whole number from `least` to `most`."""
    return Annotated[int, Field(ge=least, le=most), BeforeValidator(as_number)]


def real(**limits: Any) -> Any:
    """pydantic's type for a finite number within `limits`, such as `ge=0` or `lt=1`."""
    return Annotated[float, Field(allow_inf_nan=False, **limits), BeforeValidator(as_number)]
