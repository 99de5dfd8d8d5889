"""A flag for each key that a component declares."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, get_args, get_origin

from typer import Option

from fedbandits.registry.keys import KEYS, kind_of


def flag_of(name: str) -> str:
    """The flag for a key, such as `--noise-scale` for `noise_scale`."""
    return f"--{name.replace('_', '-')}"


def with_keys(
    command: Callable[..., None], names: Iterable[str], others: Mapping[str, Any]
) -> None:
    """Rewrite the signature of `command`, which takes `**keys`, so that Typer gives it more flags.

    It gets one for each key in `names`, and one for each Typer annotation in `others`.
    """
    *declared, _keys = inspect.signature(command).parameters.values()
    parameters = [_parameter(name) for name in names]
    parameters += [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in declared]
    parameters += [_optional(name, annotation) for name, annotation in others.items()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


def _parameter(name: str) -> inspect.Parameter:
    """The parameter from which Typer makes the flag for this key, with its type and help."""
    kind = kind_of(name)
    plain = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    annotation: Any = Annotated[
        (plain if plain in (int, float, bool) else str) | None,
        Option(flag_of(name), help=KEYS[name].described.replace("`", "")),
    ]
    return _optional(name, annotation)


def _optional(name: str, annotation: Any) -> inspect.Parameter:
    """A keyword-only parameter whose default is None."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=None, annotation=annotation)
