"""A flag for each key that a component declares."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, get_args, get_origin

from typer import Option

from fedbandits.registry.keys import KEYS, kind_of


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def with_keys(
    command: Callable[..., None], names: Iterable[str], others: Mapping[str, Any]
) -> None:
    """Give `command`, which takes `**keys`, a flag for each key and each of the `others`."""
    *own, _ = inspect.signature(command).parameters.values()
    parameters = [*map(_parameter, names), *(each.replace(kind=each.KEYWORD_ONLY) for each in own)]
    parameters += [_optional(name, annotation) for name, annotation in others.items()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}


def _parameter(name: str) -> inspect.Parameter:
    kind = kind_of(name)
    plain = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    annotation: Any = Annotated[
        (plain if plain in (int, float, bool) else str) | None,
        Option(flag_of(name), help=KEYS[name].described.replace("`", "")),
    ]
    return _optional(name, annotation)


def _optional(name: str, annotation: Any) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=None, annotation=annotation)
